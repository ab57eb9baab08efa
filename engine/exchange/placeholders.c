/* Made-up data. Only the model knows how many columns it can take and which values its nodes and indices allow, so a
 * few likely kinds are tried in turn. */
#include "exchange/layout.h"

#include <math.h>

#define ROWS 100

typedef enum { FILL_ONE_OR_TWO, FILL_ZERO_OR_ONE, FILL_FRACTIONS, FILL_ONES, FILL_COUNT } Fill;

static double invent(Fill fill, GRand *random) {
  double fraction = g_rand_double_range(random, 0.01, 0.99);
  return fill == FILL_FRACTIONS ? fraction : fill == FILL_ONES ? 1 : round(fraction) + (fill == FILL_ONE_OR_TWO);
}

static size_t choose_width(const TdFeed *feed, size_t free_width) {
  if (!feed->declaration->matrix || feed->declaration->columns)
    return MAX(feed->declaration->columns, 1);
  g_auto(GStrv) names = feed->bind ? td_feed_split(feed) : NULL;
  return names ? g_strv_length(names) : free_width;
}

static TdInference *attempt(const TdLayout *layout, TdSetup *setup, size_t free_width, Fill fill, GError **error) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (const TdFeed *feed = layout->feeds; feed < layout->feeds + layout->count; feed++) {
    size_t width = choose_width(feed, free_width);
    double *values = g_try_new(double, MIN(width, SIZE_MAX / ROWS) * ROWS);
    if (!values) {
      td_fail(error, TD_ERROR_FAILED, "'%s' has too many columns", feed->declaration->name);
      return NULL;
    }
    for (size_t cell = 0; cell < ROWS * width; cell++)
      values[cell] = feed->declaration->sorted ? (double)cell + 1 : invent(fill, random);
    g_autoptr(GBytes) bytes = g_bytes_new_take(values, ROWS * width * sizeof(double));
    if (!td_setup_data(setup, feed->declaration->name, bytes, width, error))
      return NULL;
  }
  return td_inference_new(setup, error);
}

/* The line in `FILE:LINE:COLUMN: error`, or 0. */
static guint64 line_of(const GError *error) {
  g_autoptr(GRegex) place = g_regex_new(":(\\d+):\\d+: error: ", G_REGEX_RAW, 0, NULL);
  g_auto(GStrv) parts = g_regex_split_full(place, error->message, -1, 0, 0, 2, NULL);
  return parts && parts[0] && parts[1] ? g_ascii_strtoull(parts[1], NULL, 10) : 0;
}

static bool has_free_width(const TdLayout *layout) {
  for (const TdFeed *feed = layout->feeds; feed < layout->feeds + layout->count; feed++)
    if (!choose_width(feed, 0))
      return true;
  return false;
}

/* If nothing works, the attempt that got furthest through the model is the likeliest to have met its own fault. */
TdInference *td_layout_try_placeholders(const TdLayout *layout, TdSetup *setup, GError **error) {
  static const size_t widths[] = {3, 2, 1, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  g_autoptr(GError) furthest = NULL;
  for (Fill fill = 0; fill < (layout->count ? FILL_COUNT : 1); fill++)
    for (size_t index = 0; index < (has_free_width(layout) ? G_N_ELEMENTS(widths) : 1); index++) {
      g_autoptr(GError) cause = NULL;
      TdInference *inference = attempt(layout, setup, widths[index], fill, &cause);
      if (inference)
        return inference;
      if (!furthest || line_of(cause) > line_of(furthest)) {
        g_clear_error(&furthest);
        furthest = g_steal_pointer(&cause);
      }
    }
  g_propagate_error(error, g_steal_pointer(&furthest));
  return NULL;
}
