/* The renderer `graphviz`: lays out and draws a graph in the DOT language. */
#include <glib.h>
#include <gvc.h>
#include <tidings/plugin/renderer.h>

#define PNG_DOTS_PER_INCH 144
/* Graphviz would shrink a PNG that is larger by itself, and say so on standard error. */
#define PNG_MOST_INCHES "100,100"

/* Graphviz keeps its state in globals, so one thread uses it at a time, and one context serves the process. */
G_LOCK_DEFINE_STATIC(graphviz);
static GVC_t *context;

static bool lay_out_and_draw(Agraph_t *graph, TdPictureFormat format, const TdPictureSink *sink, TdFault *fault) {
  static const char *const names[] = {[TD_PICTURE_PNG] = "png", [TD_PICTURE_SVG] = "svg", [TD_PICTURE_PDF] = "pdf"};
  if (format == TD_PICTURE_PNG) {
    agsafeset(graph, "dpi", G_STRINGIFY(PNG_DOTS_PER_INCH), "");
    agsafeset(graph, "size", PNG_MOST_INCHES, "");
  }
  if (gvLayout(context, graph, "dot") != 0)
    return td_fault(fault, "Graphviz cannot lay out the graph");
  char *bytes = NULL;
  unsigned length = 0;
  bool drawn = gvRenderData(context, graph, names[format], &bytes, &length) == 0 && length > 0;
  if (drawn)
    sink->write(sink->user, bytes, length);
  gvFreeRenderData(bytes);
  gvFreeLayout(context, graph);
  return drawn || td_fault(fault, "this Graphviz cannot draw %s", names[format]);
}

static bool draw_graph(const char *dot, TdPictureFormat format, const TdPictureSink *sink, TdFault *fault) {
  G_LOCK(graphviz);
  agerrlevel_t printed = agseterr(AGMAX);
  if (!context)
    context = gvContext();
  Agraph_t *graph = agmemread(dot);
  bool drawn = graph ? lay_out_and_draw(graph, format, sink, fault) : td_fault(fault, "the graph is not valid DOT");
  if (graph)
    agclose(graph);
  agseterr(printed);
  G_UNLOCK(graphviz);
  return drawn;
}

static const TdRenderer graphviz = {
    .descriptor = {sizeof(TdRenderer), TD_KIND_RENDERER, "graphviz", "Draws graphs as PNG, SVG or PDF, with Graphviz."},
    .draw_graph = draw_graph,
};

TD_PLUGIN(&graphviz.descriptor);
