#include "picture/curve.h"

#include <math.h>

#define MOST_BLACK_DOTS 400
#define MOST_DISCRETE 16

double *td_numbers_gather(size_t count, const double *numbers, size_t stride) {
  double *gathered = g_new(double, count);
  for (size_t index = 0; index < count; index++)
    gathered[index] = numbers[index * MAX(stride, 1)];
  return gathered;
}

double *td_numbers_count(size_t count, double first) {
  double *numbers = g_new(double, count);
  for (size_t index = 0; index < count; index++)
    numbers[index] = first + (double)index;
  return numbers;
}

typedef struct {
  const double *numbers;
  int sign;
} Ranking;

static int compare_places(const void *left, const void *right, void *user) {
  const Ranking *ranking = user;
  double one = ranking->numbers[*(const size_t *)left];
  double other = ranking->numbers[*(const size_t *)right];
  if (isnan(one) || isnan(other))
    return !isnan(other) - !isnan(one);
  return ranking->sign * ((one > other) - (one < other));
}

size_t *td_numbers_rank(size_t count, const double *numbers, bool greatest_first) {
  size_t *places = g_new(size_t, count);
  for (size_t index = 0; index < count; index++)
    places[index] = index;
  g_qsort_with_data(places, (int)count, sizeof *places, compare_places, &(Ranking){numbers, greatest_first ? -1 : 1});
  return places;
}

static void add_band(TdPlot *plot, const TdCurve *curve) {
  g_autofree double *low = g_new(double, curve->count);
  g_autofree double *high = g_new(double, curve->count);
  for (size_t index = 0, place = 0; index < curve->count; index++, place += MAX(curve->stride, 1)) {
    low[index] = curve->mean[place] - TD_BAND_SDS * curve->sd[place];
    high[index] = curve->mean[place] + TD_BAND_SDS * curve->sd[place];
  }
  td_plot_layer(plot, &(TdLayer){curve->discrete ? TD_MARK_INTERVALS : TD_MARK_BAND, curve->label, curve->colour,
                                 .count = curve->count, .x = curve->x, .low = low, .high = high});
}

void td_plot_curve(TdPlot *plot, const TdCurve *curve) {
  if (curve->sd)
    add_band(plot, curve);
  g_autofree double *mean = td_numbers_gather(curve->count, curve->mean, curve->stride);
  td_plot_layer(plot, &(TdLayer){curve->discrete ? TD_MARK_POINTS : TD_MARK_LINE, curve->label, curve->colour,
                                 curve->dash, .count = curve->count, .x = curve->x, .y = mean});
}

void td_plot_data(TdPlot *plot, const char *label, size_t count, const double *x, const double *y, size_t stride) {
  g_autofree double *gathered = td_numbers_gather(count, y, stride);
  unsigned colour = count > MOST_BLACK_DOTS ? TD_COLOUR_GREY : TD_COLOUR_BLACK;
  td_plot_layer(plot, &(TdLayer){TD_MARK_POINTS, label, colour, .count = count, .x = x, .y = gathered});
}

static char *title_if_cut(size_t panels) {
  return panels > TD_MOST_PANELS ? g_strdup_printf("The first %d panels of %zu", TD_MOST_PANELS, panels) : NULL;
}

TdPlot *td_plot_new_pairs(size_t pairs) {
  g_autofree char *title = title_if_cut(2 * pairs);
  return td_plot_new(&(TdFigure){.title = title, .columns = 2});
}

TdPlot *td_plot_new_grid(size_t panels, TdSharing sharing) {
  g_autofree char *title = title_if_cut(panels);
  TdFigure figure = {.title = title, .shared_x = sharing == TD_SHARE_X, .shared_y = sharing == TD_SHARE_Y};
  if (figure.shared_x) {
    figure.columns = 1 + (panels > 8) + (panels > 24);
    figure.panel_height = panels == 1 ? 180 : panels == 2 ? 115 : 80;
  } else {
    figure.columns = panels == 1 ? 1 : panels == 2 || panels == 4 ? 2 : 3;
    figure.panel_width = panels == 1 ? 320 : 0;
    figure.panel_height = figure.columns == 3 ? 105 : 0;
  }
  return td_plot_new(&figure);
}

TdAxis td_input_axis(const TdInput *input) {
  if (input->kind == TD_INPUT_CATEGORY)
    return (TdAxis){input->name, TD_SCALE_CATEGORY, .category_count = input->choice_count, .categories = input->labels};
  return (TdAxis){.label = input->name,
                  .scale = input->log                        ? TD_SCALE_LOG
                           : input->kind == TD_INPUT_INTEGER ? TD_SCALE_WHOLE
                                                             : TD_SCALE_LINEAR};
}

double td_scatter_offset(size_t index) {
  const double golden = (sqrt(5) - 1) / 2;
  return (index % 2 ? 1 : -1) * (0.1 + 0.2 * fmod(golden * (double)index, 1));
}

void td_input_scatter(const TdInput *input, size_t count, double *values) {
  for (size_t index = 0; input->kind == TD_INPUT_CATEGORY && index < count; index++)
    values[index] += td_scatter_offset(index);
}

static double value_at(const TdInput *input, double share) {
  if (input->choice_count > 0) {
    size_t choice = (size_t)lround(share * (double)(input->choice_count - 1));
    return input->kind == TD_INPUT_ORDERED ? input->levels[choice] : (double)choice;
  }
  double value =
      input->log ? input->low * pow(input->high / input->low, share) : input->low + share * (input->high - input->low);
  return CLAMP(input->kind == TD_INPUT_INTEGER ? round(value) : value, input->low, input->high);
}

TdInputGrid td_input_grid(const TdInput *input, size_t wanted) {
  TdInputGrid grid = {0};
  size_t steps = input->kind == TD_INPUT_CATEGORY ? TD_MOST_GRID : CLAMP(wanted, 2, TD_MOST_GRID);
  for (size_t step = 0; step < steps; step++) {
    double value = value_at(input, (double)step / (double)(steps - 1));
    if (grid.count == 0 || value > grid.values[grid.count - 1])
      grid.values[grid.count++] = value;
  }
  grid.discrete = input->kind == TD_INPUT_CATEGORY || grid.count <= MOST_DISCRETE;
  return grid;
}

double *td_slice_points(size_t width, const double *base, size_t across, const TdInputGrid *columns, size_t down,
                        const TdInputGrid *rows) {
  size_t count = columns->count * (rows ? rows->count : 1);
  double *points = g_new(double, count *width);
  for (size_t index = 0; index < count; index++) {
    double *point = memcpy(points + index * width, base, width * sizeof *base);
    point[across] = columns->values[index % columns->count];
    if (rows)
      point[down] = rows->values[index / columns->count];
  }
  return points;
}

void td_plot_map(TdPlot *plot, const TdInputGrid *columns, const TdInputGrid *rows, const double *values,
                 size_t stride) {
  g_autofree double *gathered = td_numbers_gather(columns->count * rows->count, values, stride);
  td_plot_layer(plot, &(TdLayer){TD_MARK_HEAT_MAP, .count = columns->count, .x = columns->values, .y = rows->values,
                                 .rows = rows->count, .values = gathered});
}
