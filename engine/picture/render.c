/* Calling the renderers, and saving what they draw. */
#include <tidings/pictures.h>
#include <tidings/writer.h>

static bool has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && g_ascii_strcasecmp(dot, extension) == 0;
}

const char *td_picture_extension(TdPictureFormat format) {
  static const char *const extensions[] = {
      [TD_PICTURE_PNG] = ".png", [TD_PICTURE_SVG] = ".svg", [TD_PICTURE_PDF] = ".pdf"};
  return extensions[format];
}

bool td_picture_format(const char *path, TdPictureFormat *format, GError **error) {
  for (*format = TD_PICTURE_PNG; *format <= TD_PICTURE_PDF; (*format)++)
    if (has_extension(path, td_picture_extension(*format)))
      return true;
  return td_fail(error, TD_ERROR_USAGE, "cannot tell a picture's format from the name %s; end it in .png, .svg or .pdf",
                 path);
}

static void append_bytes(void *array, const void *bytes, size_t length) {
  g_byte_array_append(array, bytes, length);
}

/* Draws the figure if there is one, and else the graph. */
static GBytes *render(TdHost *host, const TdFigure *figure, const char *dot, TdPictureFormat format, GError **error) {
  const TdDescriptor *descriptor = td_host_find(host, TD_KIND_RENDERER, figure ? "plot" : "graphviz", error);
  if (!descriptor)
    return NULL;
  const TdRenderer *renderer = (const TdRenderer *)descriptor;
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  const TdPictureSink sink = {append_bytes, bytes};
  TdFault fault = {.message = "it does not draw this kind of picture"};
  if (figure ? renderer->draw_figure && renderer->draw_figure(figure, format, &sink, &fault)
             : renderer->draw_graph && renderer->draw_graph(dot, format, &sink, &fault))
    return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
  td_fail(error, TD_ERROR_FAILED, "the renderer %s failed: %s", descriptor->name, fault.message);
  return NULL;
}

GBytes *td_plot_render(const TdPlot *plot, TdHost *host, TdPictureFormat format, GError **error) {
  return render(host, td_plot_figure(plot), NULL, format, error);
}

GBytes *td_dot_render(TdHost *host, const char *dot, TdPictureFormat format, GError **error) {
  return render(host, NULL, dot, format, error);
}

/* Takes the picture. NULL gives false. */
static bool save(GBytes *picture, const char *path, GError **error) {
  g_autoptr(GBytes) taken = picture;
  return taken && td_file_replace(path, g_bytes_get_data(taken, NULL), g_bytes_get_size(taken), error);
}

bool td_plot_save(const TdPlot *plot, TdHost *host, const char *path, GError **error) {
  TdPictureFormat format;
  return td_picture_format(path, &format, error) && save(td_plot_render(plot, host, format, error), path, error);
}

bool td_dot_save(TdHost *host, const char *dot, const char *path, GError **error) {
  if (g_str_equal(path, "-") || has_extension(path, ".dot") || has_extension(path, ".gv"))
    return td_file_replace(path, dot, strlen(dot), error);
  TdPictureFormat format;
  if (!td_picture_format(path, &format, NULL))
    return td_fail(error, TD_ERROR_USAGE,
                   "cannot tell a graph's format from the name %s; end it in .dot, .svg, .png or .pdf", path);
  return save(td_dot_render(host, dot, format, error), path, error);
}
