#include "plugins/plot/marks.h"

/* With more points than this, symbols become a cloud of pixels. */
#define MOST_SYMBOLS 3000
/* Cairo's time for a stroke grows faster than its crossings, so long lines go in pieces. */
#define COLUMNS_IN_STROKE 32
#define BAR_WIDTH 0.7

void area_place(Area *area, Box box) {
  area->box = box;
  area->x.start = box.left;
  area->x.end = box.right;
  area->y.start = box.bottom;
  area->y.end = box.top;
}

/* A run of points within one column of pixels. Its first, least, greatest and last values draw the same pixels as the
 * whole run does (Jugel and others, 2014). */
typedef struct {
  double x;
  double first;
  double least;
  double greatest;
  double last;
  bool after_gap;
} Column;

/* Reduces the points (x, one) and (x, other) to an array of Column, in places on the page. */
static GArray *reduce(const Area *area, const TdLayer *layer, const double *one, const double *other) {
  GArray *columns = g_array_new(FALSE, FALSE, sizeof(Column));
  Column *open = NULL;
  bool gap = true;
  for (size_t index = 0; index < layer->count; index++) {
    double x = scale_place(&area->x, layer->x[index]);
    double first = scale_place(&area->y, one[index]);
    double last = other == one ? first : scale_place(&area->y, other[index]);
    if (isnan(x + first + last)) {
      gap = true;
      continue;
    }
    if (!open || fabs(x - open->x) >= 1 / RESOLUTION) {
      g_array_append_val(columns, ((Column){x, first, first, first, last, gap}));
      open = &g_array_index(columns, Column, columns->len - 1);
    }
    open->least = MIN(open->least, MIN(first, last));
    open->greatest = MAX(open->greatest, MAX(first, last));
    open->last = last;
    gap = false;
  }
  return columns;
}

static void set_stroke(const Page *page, double width, TdDash dash) {
  static const double patterns[TD_DASH_COUNT][4] = {{0}, {4, 3, 4, 3}, {0.1, 2.6, 0.1, 2.6}, {5, 2.6, 0.1, 2.6}};
  cairo_set_line_width(page->cairo, width);
  cairo_set_line_cap(page->cairo, CAIRO_LINE_CAP_ROUND);
  cairo_set_line_join(page->cairo, CAIRO_LINE_JOIN_ROUND);
  cairo_set_dash(page->cairo, patterns[dash % TD_DASH_COUNT], dash % TD_DASH_COUNT ? 4 : 0, 0);
}

static void draw_line(const Page *page, const Area *area, const TdLayer *layer) {
  g_autoptr(GArray) columns = reduce(area, layer, layer->y, layer->y);
  cairo_t *cairo = page->cairo;
  set_stroke(page, layer->count > MOST_SYMBOLS ? 0.7 : 1.3, layer->dash);
  for (guint index = 0; index < columns->len; index++) {
    const Column *column = &g_array_index(columns, Column, index);
    if (column->after_gap)
      cairo_move_to(cairo, column->x, column->first);
    else if (layer->mark == TD_MARK_STEPS)
      cairo_line_to(cairo, column->x, column[-1].last);
    cairo_line_to(cairo, column->x, column->first);
    if (column->least < column->greatest) {
      cairo_line_to(cairo, column->x, column->first < column->last ? column->least : column->greatest);
      cairo_line_to(cairo, column->x, column->first < column->last ? column->greatest : column->least);
      cairo_line_to(cairo, column->x, column->last);
    }
    if (layer->dash == TD_DASH_SOLID && layer->count > MOST_SYMBOLS && index % COLUMNS_IN_STROKE == 0) {
      cairo_stroke(cairo);
      cairo_move_to(cairo, column->x, column->last);
    }
  }
  cairo_stroke(cairo);
}

static void draw_band(const Page *page, const Area *area, const TdLayer *layer) {
  g_autoptr(GArray) reduced = reduce(area, layer, layer->low, layer->high);
  const Column *columns = (const Column *)reduced->data;
  for (guint start = 0, end = 0; start < reduced->len; start = end) {
    cairo_new_sub_path(page->cairo);
    for (; end == start || (end < reduced->len && !columns[end].after_gap); end++)
      cairo_line_to(page->cairo, columns[end].x, columns[end].least);
    /* A column by itself still gets a pixel's width. */
    double width = end == start + 1 ? 1 / RESOLUTION : 0;
    cairo_line_to(page->cairo, columns[end - 1].x + width, columns[end - 1].least);
    cairo_line_to(page->cairo, columns[end - 1].x + width, columns[end - 1].greatest);
    for (guint index = end; index-- > start;)
      cairo_line_to(page->cairo, columns[index].x, columns[index].greatest);
  }
  page_set_colour(page, colour_of(layer->colour), area->bands > 2 ? 0.2 / sqrt(area->bands) : 0.22);
  cairo_fill(page->cairo);
}

static void draw_intervals(const Page *page, const Area *area, const TdLayer *layer) {
  /* Whiskers come in any order, so each column of pixels keeps the span of all that fall in it. */
  size_t count = (size_t)((area->box.right - area->box.left) * RESOLUTION) + 1;
  g_autofree Range *spans = g_new(Range, count);
  for (size_t column = 0; column < count; column++)
    spans[column] = EMPTY_RANGE;
  for (size_t index = 0; index < layer->count; index++) {
    double column = (scale_place(&area->x, layer->x[index]) - area->box.left) * RESOLUTION;
    double ends[] = {scale_place(&area->y, layer->low[index]), scale_place(&area->y, layer->high[index])};
    if (column >= 0 && column < (double)count)
      range_include(&spans[(size_t)column], TD_SCALE_LINEAR, 2, ends);
  }
  for (size_t column = 0; column < count; column++)
    if (spans[column].low < spans[column].high) {
      cairo_move_to(page->cairo, area->box.left + (column + 0.5) / RESOLUTION, spans[column].low);
      cairo_rel_line_to(page->cairo, 0, spans[column].high - spans[column].low);
    }
  set_stroke(page, layer->count > 30 ? 0.7 : 1.3, TD_DASH_SOLID);
  page_set_colour(page, colour_of(layer->colour), 0.55);
  cairo_stroke(page->cairo);
}

static void draw_star(const Page *page, double x, double y) {
  for (int corner = 0; corner < 10; corner++) {
    double reach = corner % 2 ? 2.3 : 5.4;
    cairo_line_to(page->cairo, x + reach * sin(corner * G_PI / 5), y - reach * cos(corner * G_PI / 5));
  }
  cairo_close_path(page->cairo);
  cairo_save(page->cairo);
  page_set_colour(page, colour_of(TD_COLOUR_WHITE), 1);
  cairo_set_line_width(page->cairo, 1.6);
  cairo_stroke_preserve(page->cairo);
  cairo_restore(page->cairo);
  cairo_fill(page->cairo);
}

static void draw_symbol(const Page *page, TdSymbol symbol, double x, double y, double radius) {
  cairo_t *cairo = page->cairo;
  if (symbol == TD_SYMBOL_STAR) {
    draw_star(page, x, y);
  } else if (symbol == TD_SYMBOL_CROSS) {
    for (int side = -1; side <= 1; side += 2) {
      cairo_move_to(cairo, x - 1.2 * radius, y - 1.2 * side * radius);
      cairo_line_to(cairo, x + 1.2 * radius, y + 1.2 * side * radius);
    }
    cairo_stroke(cairo);
  } else if (symbol == TD_SYMBOL_RING) {
    cairo_arc(cairo, x, y, radius, 0, 2 * G_PI);
    cairo_save(cairo);
    page_set_colour(page, colour_of(TD_COLOUR_WHITE), 1);
    cairo_fill_preserve(cairo);
    cairo_restore(cairo);
    cairo_stroke(cairo);
  } else {
    cairo_arc(cairo, x, y, radius, 0, 2 * G_PI);
    cairo_fill(cairo);
  }
}

static void draw_points(const Page *page, const Area *area, const TdLayer *layer) {
  if (layer->count > MOST_SYMBOLS) {
    cloud_draw(page, area, layer);
    return;
  }
  double radius = CLAMP(5.5 / pow(layer->count + 1, 0.25), 0.8, 2.1);
  set_stroke(page, 0.45 * radius, TD_DASH_SOLID);
  for (size_t index = 0; index < layer->count; index++) {
    double x = scale_place(&area->x, layer->x[index]);
    double y = scale_place(&area->y, layer->y[index]);
    if (x > area->box.left - 0.01 && x < area->box.right + 0.01 && y > area->box.top - 0.01 &&
        y < area->box.bottom + 0.01)
      draw_symbol(page, layer->symbol, x, y, radius);
  }
}

static void draw_bars(const Page *page, const Area *area, const TdLayer *layer) {
  double base = area->y.axis->scale == TD_SCALE_LOG ? area->box.bottom : scale_place(&area->y, 0);
  for (size_t index = 0; index < layer->count; index++) {
    double left = scale_place(&area->x, layer->x[index] - BAR_WIDTH / 2);
    double right = scale_place(&area->x, layer->x[index] + BAR_WIDTH / 2);
    double top = scale_place(&area->y, layer->y[index]);
    if (!isnan(left + right + top))
      cairo_rectangle(page->cairo, left, top, right - left, base - top);
  }
  cairo_fill(page->cairo);
}

static void draw_rules(const Page *page, const Area *area, const TdLayer *layer) {
  const Box *box = &area->box;
  for (size_t index = 0; index < layer->count; index++) {
    double place = layer->x ? scale_place(&area->x, layer->x[index]) : scale_place(&area->y, layer->y[index]);
    if (isnan(place))
      continue;
    cairo_move_to(page->cairo, layer->x ? place : box->left, layer->x ? box->top : place);
    cairo_line_to(page->cairo, layer->x ? place : box->right, layer->x ? box->bottom : place);
  }
  set_stroke(page, 0.9, layer->dash);
  cairo_stroke(page->cairo);
}

void layer_draw(const Page *page, const Area *area, const TdLayer *layer) {
  static void (*const painters[])(const Page *, const Area *, const TdLayer *) = {
      [TD_MARK_LINE] = draw_line,     [TD_MARK_STEPS] = draw_line,          [TD_MARK_BAND] = draw_band,
      [TD_MARK_POINTS] = draw_points, [TD_MARK_INTERVALS] = draw_intervals, [TD_MARK_BARS] = draw_bars,
      [TD_MARK_RULES] = draw_rules,   [TD_MARK_HEAT_MAP] = heat_map_draw};
  if (layer->count == 0)
    return;
  const Box *box = &area->box;
  cairo_save(page->cairo);
  /* A symbol on the edge is drawn whole. */
  if (layer->mark != TD_MARK_POINTS) {
    cairo_rectangle(page->cairo, box->left, box->top, box->right - box->left, box->bottom - box->top);
    cairo_clip(page->cairo);
  }
  page_set_colour(page, colour_of(layer->colour), 1);
  painters[layer->mark](page, area, layer);
  cairo_restore(page->cairo);
}
