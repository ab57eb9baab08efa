/* The layers that are drawn as pixels: clouds of very many points, and heat maps. */
#include "plugins/plot/marks.h"

/* A heat map has steps of colour, whose edges read as contours. */
#define LEVELS 20

/* Pixels that cover a box: 0xAARRGGBB, with the colour already multiplied by the opacity. */
typedef struct {
  Box box;
  int width;
  int height;
  cairo_surface_t *surface;
  guint32 *pixels; /* NULL if cairo has no memory for them. */
} Raster;

static Raster raster_new(Box box) {
  Raster raster = {.box = box,
                   .width = (int)ceil((box.right - box.left) * RESOLUTION),
                   .height = (int)ceil((box.bottom - box.top) * RESOLUTION)};
  raster.surface = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, raster.width, raster.height);
  cairo_surface_flush(raster.surface);
  raster.pixels = (guint32 *)cairo_image_surface_get_data(raster.surface);
  return raster;
}

/* Also passes a failed surface's status on to the page. */
static void raster_finish(const Page *page, Raster *raster) {
  cairo_surface_mark_dirty(raster->surface);
  cairo_save(page->cairo);
  cairo_translate(page->cairo, raster->box.left, raster->box.top);
  cairo_scale(page->cairo, 1 / RESOLUTION, 1 / RESOLUTION);
  cairo_set_source_surface(page->cairo, raster->surface, 0, 0);
  cairo_paint(page->cairo);
  cairo_restore(page->cairo);
  cairo_surface_destroy(raster->surface);
}

/* Counts the points that cover each pixel, each point being three pixels square. Returns the greatest count. */
static guint32 count_points(Raster *raster, const Area *area, const TdLayer *layer) {
  guint32 greatest = 0;
  for (size_t index = 0; index < layer->count; index++) {
    double x = (scale_place(&area->x, layer->x[index]) - area->box.left) * RESOLUTION;
    double y = (scale_place(&area->y, layer->y[index]) - area->box.top) * RESOLUTION;
    if (!(x >= 0 && x <= raster->width && y >= 0 && y <= raster->height))
      continue;
    for (int row = MAX((int)y - 1, 0); row < MIN((int)y + 2, raster->height); row++)
      for (int column = MAX((int)x - 1, 0); column < MIN((int)x + 2, raster->width); column++) {
        guint32 count = ++raster->pixels[row * raster->width + column];
        greatest = MAX(greatest, count);
      }
  }
  return greatest;
}

/* Opacity grows with the logarithm of the count, so that a lone outlier and the densest part both show. */
void cloud_draw(const Page *page, const Area *area, const TdLayer *layer) {
  Raster raster = raster_new(area->box);
  guint32 greatest = raster.pixels ? count_points(&raster, area, layer) : 0;
  double growth = 1 / log(MAX(greatest, 2));
  for (int index = 0; greatest && index < raster.width * raster.height; index++)
    if (raster.pixels[index]) {
      double opacity = 0.55 + 0.45 * growth * log(raster.pixels[index]);
      raster.pixels[index] = (guint32)lround(255 * opacity) << 24 | colour_blend(0, colour_of(layer->colour), opacity);
    }
  raster_finish(page, &raster);
}

Scale heat_map_scale(const TdLayer *layer) {
  static const TdAxis axis = {.scale = TD_SCALE_LINEAR};
  Range range = EMPTY_RANGE;
  range_include(&range, axis.scale, layer->count * layer->rows, layer->values);
  Scale scale = scale_new(&axis, range, 0);
  scale.end = 1;
  return scale;
}

static guint32 level_colour(int level) {
  return 0xff000000 | colour_ramp((double)level / (LEVELS - 1));
}

/* A pixel lies `share` of the way from one node of the grid to the next. */
typedef struct {
  size_t before;
  size_t after;
  double share;
} Between;

/* Locates each of `pixels` pixels that start at `edge`. Categories have nothing between them, so take the nearest. */
static Between *locate(const Scale *scale, size_t count, const double *nodes, double edge, int pixels) {
  Between *located = g_new0(Between, pixels);
  for (int pixel = 0; pixel < pixels; pixel++) {
    double place = edge + (pixel + 0.5) / RESOLUTION;
    size_t before = 0;
    while (before + 2 < count && (place - scale_place(scale, nodes[before + 1])) * (scale->end - scale->start) > 0)
      before++;
    size_t after = MIN(before + 1, count - 1);
    double start = scale_place(scale, nodes[before]);
    double share = fmin(fmax((place - start) / (scale_place(scale, nodes[after]) - start), 0), 1);
    size_t nearest = share < 0.5 ? before : after;
    located[pixel] =
        scale->axis->scale == TD_SCALE_CATEGORY ? (Between){nearest, nearest, 0} : (Between){before, after, share};
  }
  return located;
}

static double interpolate(const double *values, Between between) {
  return (1 - between.share) * values[between.before] + between.share * values[between.after];
}

void heat_map_draw(const Page *page, const Area *area, const TdLayer *layer) {
  Raster raster = raster_new(area->box);
  Scale colours = heat_map_scale(layer);
  guint32 palette[LEVELS];
  for (int level = 0; level < LEVELS; level++)
    palette[level] = level_colour(level);
  g_autofree Between *columns = locate(&area->x, layer->count, layer->x, area->box.left, raster.width);
  g_autofree Between *rows = locate(&area->y, layer->rows, layer->y, area->box.top, raster.height);
  for (int row = 0; raster.pixels && row < raster.height; row++)
    for (int column = 0; column < raster.width; column++) {
      double ends[] = {interpolate(layer->values + rows[row].before * layer->count, columns[column]),
                       interpolate(layer->values + rows[row].after * layer->count, columns[column])};
      double share = scale_place(&colours, interpolate(ends, (Between){0, 1, rows[row].share}));
      if (!isnan(share))
        raster.pixels[row * raster.width + column] = palette[CLAMP((int)(share * LEVELS), 0, LEVELS - 1)];
    }
  raster_finish(page, &raster);
}

void heat_map_draw_key(const Page *page, Box box) {
  /* Each level runs to the top, under the next, which leaves no seams. */
  for (int level = 0; level < LEVELS; level++) {
    double height = (box.bottom - box.top) * (LEVELS - level) / LEVELS;
    page_set_colour(page, level_colour(level) & 0xffffff, 1);
    cairo_rectangle(page->cairo, box.left, box.top, box.right - box.left, height);
    cairo_fill(page->cairo);
  }
}
