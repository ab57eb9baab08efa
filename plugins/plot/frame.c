#include "plugins/plot/frame.h"

#define TICK_LENGTH 3
#define GAP 3
#define KEY_GAP 6
#define KEY_WIDTH 7
#define WIDEST_TICK_LABEL 100
#define SLANT (G_PI / 4)
#define GRID_COLOUR 0xe8e8e8
#define AXIS_COLOUR 0x444444

/* The least distances between labelled ticks. */
#define X_SPACING 42
#define Y_SPACING 21
#define CATEGORY_SPACING 12

void panel_include(const TdPanel *panel, Range *x, Range *y) {
  for (size_t index = 0; index < panel->layer_count; index++) {
    const TdLayer *layer = &panel->layers[index];
    Range own = EMPTY_RANGE;
    range_include(&own, panel->x.scale, layer->count, layer->x);
    double beside = layer->mark == TD_MARK_BARS ? 0.5 : 0;
    range_include(x, panel->x.scale, 2, (const double[]){own.low - beside, own.high + beside});
    range_include(y, panel->y.scale, layer->mark == TD_MARK_HEAT_MAP ? layer->rows : layer->count, layer->y);
    range_include(y, panel->y.scale, layer->count, layer->low);
    range_include(y, panel->y.scale, layer->count, layer->high);
    if (layer->mark == TD_MARK_BARS)
      range_include(y, panel->y.scale, 1, (const double[]){0});
  }
}

static Text tick_text(const Tick *tick) {
  return (Text){tick->label, TEXT_TICK, WIDEST_TICK_LABEL};
}

static Size largest_label(const Page *page, const GArray *ticks) {
  Size largest = {0, 0};
  for (guint index = 0; index < ticks->len; index++) {
    Size size = text_size(page, tick_text(&g_array_index(ticks, Tick, index)));
    largest = (Size){fmax(largest.width, size.width), fmax(largest.height, size.height)};
  }
  return largest;
}

/* Whether the labels would touch, side by side on an axis of this length. */
static bool crowded(const Page *page, Scale scale, double length, const GArray *ticks) {
  scale.end = scale.start + length;
  double taken = -INFINITY;
  for (guint index = 0; index < ticks->len; index++) {
    const Tick *tick = &g_array_index(ticks, Tick, index);
    double half = text_size(page, tick_text(tick)).width / 2 + 1.5 * GAP;
    if (tick->label && scale_place(&scale, tick->value) - half < taken)
      return true;
    taken = tick->label ? scale_place(&scale, tick->value) + half : taken;
  }
  return false;
}

static void choose_x_ticks(const Page *page, Frame *frame, double length) {
  const Scale *scale = &frame->area.x;
  bool categories = scale->axis->scale == TD_SCALE_CATEGORY;
  int most = (int)(length / (categories ? CATEGORY_SPACING : X_SPACING)) + 2;
  frame->x_ticks = scale_ticks(scale, most);
  frame->slanted = categories && crowded(page, *scale, length, frame->x_ticks);
  while (!categories && most > 2 && crowded(page, *scale, length, frame->x_ticks)) {
    g_array_unref(frame->x_ticks);
    frame->x_ticks = scale_ticks(scale, --most);
  }
}

static double line_height(const Page *page, const char *text, TextStyle style) {
  return text ? text_size(page, (Text){text, style, WIDEST_TICK_LABEL}).height + GAP : 0;
}

static double x_ticks_height(const Page *page, const Frame *frame) {
  Size size = largest_label(page, frame->x_ticks);
  return TICK_LENGTH + GAP + (frame->slanted ? size.width * sin(SLANT) + size.height * cos(SLANT) / 2 : size.height);
}

/* Makes room for labels of x that reach past the ends of the axis. */
static void allow_overhang(const Page *page, Frame *frame, double length) {
  Scale scale = frame->area.x;
  scale.end = scale.start + length;
  for (guint index = 0; index < frame->x_ticks->len; index++) {
    const Tick *tick = &g_array_index(frame->x_ticks, Tick, index);
    double width = text_size(page, tick_text(tick)).width;
    double place = scale_place(&scale, tick->value) - scale.start;
    frame->margins.left = fmax(frame->margins.left, (frame->slanted ? width * cos(SLANT) : width / 2) - place);
    frame->margins.right = fmax(frame->margins.right, (frame->slanted ? 0 : width / 2) + place - length);
  }
}

static const TdLayer *find_layer(const TdPanel *panel, TdMark mark) {
  for (size_t index = 0; index < panel->layer_count; index++)
    if (panel->layers[index].mark == mark && panel->layers[index].count > 0)
      return &panel->layers[index];
  return NULL;
}

Frame frame_new(const Page *page, const TdPanel *panel, Size room, Range x, Range y, bool x_labelled) {
  Frame frame = {.panel = panel, .room = room, .x_labelled = x_labelled};
  for (size_t index = 0; index < panel->layer_count; index++)
    frame.area.bands += panel->layers[index].mark == TD_MARK_BAND;
  frame.heat_map = find_layer(panel, TD_MARK_HEAT_MAP);
  frame.area.x = scale_new(&panel->x, x, frame.heat_map ? 0 : fmin(0.04, 8 / room.width));
  frame.area.y = scale_new(&panel->y, y, frame.heat_map ? 0 : 0.05);
  if (find_layer(panel, TD_MARK_BARS) && y.low == 0 && panel->y.low == panel->y.high)
    frame.area.y.range.low = 0;
  int most = (int)(room.height / (panel->y.scale == TD_SCALE_CATEGORY ? CATEGORY_SPACING : Y_SPACING)) + 1;
  frame.y_ticks = scale_ticks(&frame.area.y, MIN(most, panel->y.scale == TD_SCALE_CATEGORY ? most : 9));
  frame.margins.top = line_height(page, panel->title, TEXT_HEADING);
  frame.margins.left =
      line_height(page, panel->y.label, TEXT_LABEL) + largest_label(page, frame.y_ticks).width + GAP + TICK_LENGTH;
  if (frame.heat_map) {
    Scale colours = heat_map_scale(frame.heat_map);
    frame.key_ticks = scale_ticks(&colours, 7);
    frame.margins.right = KEY_GAP + KEY_WIDTH + TICK_LENGTH + GAP + largest_label(page, frame.key_ticks).width;
  }
  /* Labels that overhang shorten the axis, which may crowd them, so the choice is made twice. */
  const Box least = frame.margins;
  for (int pass = 0; pass < 2; pass++) {
    double length = fmax(room.width - frame.margins.left - frame.margins.right, room.width / 3);
    g_clear_pointer(&frame.x_ticks, g_array_unref);
    frame.margins = least;
    choose_x_ticks(page, &frame, length);
    allow_overhang(page, &frame, length);
  }
  if (x_labelled)
    frame.margins.bottom = x_ticks_height(page, &frame) + line_height(page, panel->x.label, TEXT_LABEL);
  return frame;
}

void frame_clear(Frame *frame) {
  g_clear_pointer(&frame->x_ticks, g_array_unref);
  g_clear_pointer(&frame->y_ticks, g_array_unref);
  g_clear_pointer(&frame->key_ticks, g_array_unref);
}

static void stroke(const Page *page, guint32 colour, double x, double y, double across, double down) {
  page_set_colour(page, colour, 1);
  cairo_set_line_width(page->cairo, 0.6);
  cairo_move_to(page->cairo, x, y);
  cairo_rel_line_to(page->cairo, across, down);
  cairo_stroke(page->cairo);
}

static double tick_length(const Tick *tick) {
  return tick->label ? TICK_LENGTH : TICK_LENGTH / 2.0;
}

static void draw_x_ticks(const Page *page, const Frame *frame) {
  const Box *box = &frame->area.box;
  for (guint index = 0; index < frame->x_ticks->len; index++) {
    const Tick *tick = &g_array_index(frame->x_ticks, Tick, index);
    double x = scale_place(&frame->area.x, tick->value);
    double y = box->bottom + TICK_LENGTH + GAP;
    if (tick->label && frame->panel->x.scale != TD_SCALE_CATEGORY)
      stroke(page, GRID_COLOUR, x, box->top, 0, box->bottom - box->top);
    stroke(page, AXIS_COLOUR, x, box->bottom, 0, tick_length(tick));
    if (frame->x_labelled)
      text_draw(page, tick_text(tick), frame->slanted ? (Anchor){x, y, 1, 0.5, SLANT} : (Anchor){x, y - 1, 0.5, 0, 0});
  }
}

/* Ticks on the left (`side` -1) or the right (1) of an upright edge, with grid lines of width `grid` behind it. */
static void draw_y_ticks(const Page *page, const Scale *scale, const GArray *ticks, double edge, int side,
                         double grid) {
  for (guint index = 0; index < ticks->len; index++) {
    const Tick *tick = &g_array_index(ticks, Tick, index);
    double y = scale_place(scale, tick->value);
    if (tick->label && grid > 0)
      stroke(page, GRID_COLOUR, edge, y, grid, 0);
    stroke(page, AXIS_COLOUR, edge, y, side * tick_length(tick), 0);
    text_draw(page, tick_text(tick), (Anchor){edge + side * (TICK_LENGTH + GAP), y, side < 0, 0.5, 0});
  }
}

static void draw_key(const Page *page, const Frame *frame) {
  Box box = frame->area.box;
  box.left = box.right + KEY_GAP;
  box.right = box.left + KEY_WIDTH;
  Scale colours = heat_map_scale(frame->heat_map);
  colours.start = box.bottom;
  colours.end = box.top;
  heat_map_draw_key(page, box);
  draw_y_ticks(page, &colours, frame->key_ticks, box.right, 1, 0);
}

void frame_draw(const Page *page, const Frame *frame) {
  const TdPanel *panel = frame->panel;
  const Box *box = &frame->area.box;
  double width = box->right - box->left;
  double height = box->bottom - box->top;
  draw_y_ticks(page, &frame->area.y, frame->y_ticks, box->left, -1, width);
  draw_x_ticks(page, frame);
  stroke(page, AXIS_COLOUR, box->left, box->top, 0, height + 0.3);
  stroke(page, AXIS_COLOUR, box->left, box->bottom, width, 0);
  for (size_t index = 0; index < panel->layer_count; index++)
    layer_draw(page, &frame->area, &panel->layers[index]);
  if (frame->heat_map)
    draw_key(page, frame);
  text_draw(page, (Text){panel->title, TEXT_HEADING, width + frame->margins.right},
            (Anchor){box->left, box->top - GAP - 1, 0, 1, 0});
  text_draw(page, (Text){panel->y.label, TEXT_LABEL, height},
            (Anchor){box->left - frame->margins.left, box->top + height / 2, 0.5, 0, G_PI / 2});
  if (frame->x_labelled)
    text_draw(page, (Text){panel->x.label, TEXT_LABEL, width},
              (Anchor){box->left + width / 2, box->bottom + x_ticks_height(page, frame) + GAP, 0.5, 0, 0});
}
