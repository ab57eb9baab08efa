/* The renderer `plot`: lays a figure's panels out in a grid, and draws them with cairo. */
#include "plugins/plot/frame.h"
#include "plugins/plot/legend.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>

#define BORDER 7
#define COLUMN_GAP 12
#define ROW_GAP 10
/* The longest side that cairo's images and PDF's pages can both have, in points. */
#define LONGEST_SIDE 13000

typedef struct {
  const TdFigure *figure;
  size_t columns;
  Frame *frames;
  Size size;
  Box legend;
} Layout;

static void layout_clear(Layout *layout) {
  for (size_t index = 0; index < layout->figure->panel_count; index++)
    frame_clear(&layout->frames[index]);
  g_free(layout->frames);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_clear)

/* The first panel that has this one's range of y. */
static size_t y_owner(const TdFigure *figure, size_t index) {
  const char *label = figure->panels[index].y.label;
  for (size_t other = 0; figure->shared_y && label && other < index; other++)
    if (g_strcmp0(figure->panels[other].y.label, label) == 0)
      return other;
  return index;
}

static Frame *make_frames(const Page *page, const TdFigure *figure, size_t columns) {
  size_t count = figure->panel_count;
  g_autofree Range *x = g_new(Range, count);
  g_autofree Range *y = g_new(Range, count);
  for (size_t index = 0; index < count; index++) {
    x[index] = y[index] = EMPTY_RANGE;
    panel_include(&figure->panels[index], &x[figure->shared_x ? 0 : index], &y[y_owner(figure, index)]);
  }
  Frame *frames = g_new(Frame, count);
  for (size_t index = 0; index < count; index++)
    frames[index] = frame_new(page, &figure->panels[index], (Size){figure->panel_width, figure->panel_height},
                              x[figure->shared_x ? 0 : index], y[y_owner(figure, index)],
                              !figure->shared_x || index + columns >= count);
  return frames;
}

/* The margins that line a frame up with its column and its row. Only the last row's panels have nothing below. */
static Box common_margins(const Layout *layout, size_t index) {
  Box margins = {0, 0, 0, 0};
  for (size_t other = 0; other < layout->figure->panel_count; other++) {
    const Box *own = &layout->frames[other].margins;
    if (other % layout->columns == index % layout->columns) {
      margins.left = fmax(margins.left, own->left);
      margins.right = fmax(margins.right, own->right);
    }
    if (other / layout->columns == index / layout->columns) {
      margins.top = fmax(margins.top, own->top);
      bool hangs_into_blank = layout->figure->shared_x && other + layout->columns >= layout->figure->panel_count &&
                              other / layout->columns < (layout->figure->panel_count - 1) / layout->columns;
      margins.bottom = fmax(margins.bottom, hangs_into_blank ? 0 : own->bottom);
    }
  }
  return margins;
}

/* Gives each frame the figure's height for its data, and returns the bottom of the last row. */
static double place_frames(Layout *layout, double top) {
  const TdFigure *figure = layout->figure;
  double bottom = top;
  for (size_t index = 0; index < figure->panel_count; index++) {
    size_t column = index % layout->columns;
    top = column == 0 && index > 0 ? bottom + ROW_GAP : top;
    Box margins = common_margins(layout, index);
    double left = BORDER + column * (figure->panel_width + COLUMN_GAP);
    Box box = {.left = left + margins.left, .top = top + margins.top};
    box.right = fmax(left + figure->panel_width - margins.right, box.left + 1);
    box.bottom = box.top + figure->panel_height;
    area_place(&layout->frames[index].area, box);
    bottom = box.bottom + margins.bottom;
  }
  for (size_t index = 0; index < figure->panel_count; index++)
    layout->frames[index].margins.left = common_margins(layout, index).left;
  return bottom;
}

static Text title_of(const Layout *layout) {
  return (Text){layout->figure->title, TEXT_LABEL, layout->legend.right - layout->legend.left};
}

static Layout layout_new(const Page *page, const TdFigure *figure) {
  Layout layout = {.figure = figure, .columns = CLAMP(figure->columns, 1, figure->panel_count)};
  layout.frames = make_frames(page, figure, layout.columns);
  layout.size.width = 2 * BORDER + layout.columns * (figure->panel_width + COLUMN_GAP) - COLUMN_GAP;
  layout.legend = (Box){.left = BORDER + common_margins(&layout, 0).left, .right = layout.size.width - BORDER};
  layout.legend.top = BORDER + (figure->title ? text_size(page, title_of(&layout)).height + 3 : 0);
  double height = legend_flow(page, figure, layout.legend.left, 0, layout.legend.right - layout.legend.left);
  layout.legend.bottom = layout.legend.top + height + (height > 0 ? 5 : 2);
  layout.size.height = ceil(place_frames(&layout, layout.legend.bottom) + BORDER);
  return layout;
}

static void draw(const Page *page, const Layout *layout) {
  const Box *legend = &layout->legend;
  page_set_colour(page, colour_of(TD_COLOUR_WHITE), 1);
  cairo_paint(page->cairo);
  text_draw(page, title_of(layout), (Anchor){legend->left, BORDER, 0, 0, 0});
  legend_flow(page, layout->figure, legend->left, legend->top, legend->right - legend->left);
  for (size_t index = 0; index < layout->figure->panel_count; index++)
    frame_draw(page, &layout->frames[index]);
}

static cairo_status_t write_to_sink(void *closure, const unsigned char *bytes, unsigned length) {
  const TdPictureSink *sink = closure;
  sink->write(sink->user, bytes, length);
  return CAIRO_STATUS_SUCCESS;
}

static cairo_surface_t *surface_new(TdPictureFormat format, Size size, const TdPictureSink *sink) {
  if (format == TD_PICTURE_SVG)
    return cairo_svg_surface_create_for_stream(write_to_sink, (void *)sink, size.width, size.height);
  if (format == TD_PICTURE_PDF)
    return cairo_pdf_surface_create_for_stream(write_to_sink, (void *)sink, size.width, size.height);
  cairo_surface_t *image =
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)(size.width * RESOLUTION), (int)(size.height * RESOLUTION));
  cairo_surface_set_device_scale(image, RESOLUTION, RESOLUTION);
  return image;
}

static bool draw_figure(const TdFigure *figure, TdPictureFormat format, const TdPictureSink *sink, TdFault *fault) {
  if (figure->panel_count == 0 || !(figure->panel_width >= 50 && figure->panel_height >= 20))
    return td_fault(fault, "a figure needs a panel of at least 50 by 20 points");
  double rows = ceil((double)figure->panel_count / MAX(figure->columns, 1));
  if (rows * figure->panel_height > LONGEST_SIDE || figure->columns * figure->panel_width > LONGEST_SIDE)
    return td_fault(fault, "%zu panels do not fit on a page, whose sides are at most %d points", figure->panel_count,
                    LONGEST_SIDE);
  g_auto(Page) page = page_new();
  g_auto(Layout) layout = layout_new(&page, figure);
  cairo_surface_t *surface = surface_new(format, layout.size, sink);
  page.cairo = cairo_create(surface);
  draw(&page, &layout);
  cairo_status_t status = cairo_status(page.cairo);
  if (!status && format == TD_PICTURE_PNG)
    status = cairo_surface_write_to_png_stream(surface, write_to_sink, (void *)sink);
  cairo_surface_finish(surface);
  status = status ? status : cairo_surface_status(surface);
  cairo_surface_destroy(surface);
  return !status || td_fault(fault, "%s", cairo_status_to_string(status));
}

static const TdRenderer plot = {
    .descriptor = {sizeof(TdRenderer), TD_KIND_RENDERER, "plot", "Draws figures as PNG, SVG or PDF, with cairo."},
    .draw_figure = draw_figure,
};

TD_PLUGIN(&plot.descriptor);
