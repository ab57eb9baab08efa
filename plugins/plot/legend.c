#include "plugins/plot/legend.h"

#include "plugins/plot/marks.h"

#define ROW_HEIGHT 14
#define KEY_WIDTH 20
#define KEY_HEIGHT 9
#define KEY_GAP 4
#define ENTRY_GAP 12

/* Draws a layer's mark in small, by the code that draws it in full. */
static void draw_key(const Page *page, const TdLayer *layer, Box box) {
  static const TdAxis unit = {.low = 0, .high = 1};
  static const double middle[] = {0.5, 0.5}, across[] = {0, 1}, bottom[] = {0, 0}, top[] = {1, 1};
  Area area = {.x = scale_new(&unit, EMPTY_RANGE, 0), .y = scale_new(&unit, EMPTY_RANGE, 0)};
  area_place(&area, box);
  bool wide = layer->mark == TD_MARK_LINE || layer->mark == TD_MARK_STEPS || layer->mark == TD_MARK_BAND;
  TdLayer key = *layer;
  key.count = wide ? 2 : 1;
  key.x = wide ? across : layer->x ? middle : NULL;
  key.y = layer->mark == TD_MARK_BARS ? top : middle;
  key.low = bottom;
  key.high = top;
  layer_draw(page, &area, &key);
}

/* One array of layers for each label, in order of first use. A layer that looks like an earlier one is left out. */
static GPtrArray *gather_entries(const TdFigure *figure) {
  GPtrArray *entries = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  g_autoptr(GHashTable) by_label = g_hash_table_new(g_str_hash, g_str_equal);
  for (const TdPanel *panel = figure->panels; panel < figure->panels + figure->panel_count; panel++)
    for (size_t index = 0; index < panel->layer_count; index++) {
      const TdLayer *layer = &panel->layers[index];
      if (!layer->label || layer->count == 0 || layer->mark == TD_MARK_HEAT_MAP)
        continue;
      GPtrArray *entry = g_hash_table_lookup(by_label, layer->label);
      if (!entry) {
        entry = g_ptr_array_new();
        g_ptr_array_add(entries, entry);
        g_hash_table_insert(by_label, (char *)layer->label, entry);
      }
      bool seen = false;
      for (guint other = 0; other < entry->len; other++)
        seen |= ((const TdLayer *)entry->pdata[other])->mark == layer->mark;
      if (!seen)
        g_ptr_array_add(entry, (TdLayer *)layer);
    }
  return entries;
}

double legend_flow(const Page *page, const TdFigure *figure, double left, double top, double width) {
  g_autoptr(GPtrArray) entries = gather_entries(figure);
  double x = left;
  double y = top + ROW_HEIGHT / 2.0;
  for (guint index = 0; index < entries->len; index++) {
    GPtrArray *entry = entries->pdata[index];
    Text label = {((const TdLayer *)entry->pdata[0])->label, TEXT_LABEL, width - KEY_WIDTH - KEY_GAP};
    double needed = KEY_WIDTH + KEY_GAP + text_size(page, label).width;
    if (x > left && x + needed > left + width) {
      x = left;
      y += ROW_HEIGHT;
    }
    for (guint layer = 0; page->cairo && layer < entry->len; layer++)
      draw_key(page, entry->pdata[layer], (Box){x, y - KEY_HEIGHT / 2.0, x + KEY_WIDTH, y + KEY_HEIGHT / 2.0});
    if (page->cairo)
      text_draw(page, label, (Anchor){x + KEY_WIDTH + KEY_GAP, y, 0, 0.5, 0});
    x += needed + ENTRY_GAP;
  }
  return entries->len ? y + ROW_HEIGHT / 2.0 - top : 0;
}
