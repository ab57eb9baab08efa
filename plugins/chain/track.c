#include "plugins/chain/track.h"

#include <math.h>
#include <stdlib.h>

typedef enum { USE_EMPTY_STOP, USE_FILLED_STOP, USE_ADDED } Use;

typedef struct {
  double time;
  size_t index;
} Timed;

static int compare_timed(const void *left, const void *right) {
  const Timed *one = left, *other = right;
  return one->time != other->time ? (one->time > other->time ? 1 : -1)
                                  : (one->index > other->index) - (one->index < other->index);
}

static Timed *sort_times(const double *times, size_t count) {
  Timed *sorted = g_new(Timed, count + 1);
  for (size_t index = 0; index < count; index++)
    sorted[index] = (Timed){times[index], index};
  qsort(sorted, count, sizeof *sorted, compare_timed);
  return sorted;
}

void track_clear(Track *track) {
  series_clear(&track->rows);
  g_clear_pointer(&track->uses, g_byte_array_unref);
  g_clear_pointer(&track->trial_times, g_array_unref);
  g_clear_pointer(&track->values, g_free);
  g_clear_pointer(&track->inference, td_inference_free);
}

typedef enum { EDIT_INSERT, EDIT_REPLACE, EDIT_REMOVE } Edit;

/* Repeats an edit of the rows in the inference. One that cannot take it is dropped, and planned anew when needed. */
static void mirror(Track *track, Edit edit, size_t row) {
  if (!track->inference)
    return;
  bool done = track->live;
  if (done && edit == EDIT_REMOVE) {
    done = td_inference_remove(track->inference, row, NULL);
  } else if (done) {
    size_t outputs = track->rows.outputs, position = row;
    bool y_first = td_model_data(track->hosted->model, 0)->output;
    g_autofree double *cells = g_new(double, outputs + 1);
    cells[y_first ? outputs : 0] = series_time(&track->rows, row);
    memcpy(cells + !y_first, series_values(&track->rows, row), outputs * sizeof *cells);
    done = edit == EDIT_REPLACE ? td_inference_replace(track->inference, row, cells, NULL)
                                : td_inference_insert(track->inference, cells, &position, NULL) && position == row;
  }
  if (!done)
    g_clear_pointer(&track->inference, td_inference_free);
}

static void insert_row(Track *track, size_t row, double time, const double *values, Use use) {
  series_insert(&track->rows, row, time, values);
  g_byte_array_set_size(track->uses, track->uses->len + 1);
  memmove(track->uses->data + row + 1, track->uses->data + row, track->uses->len - 1 - row);
  track->uses->data[row] = use;
  mirror(track, EDIT_INSERT, row);
}

static void fill_stop(Track *track, size_t row, const double *values) {
  series_set(&track->rows, row, values);
  track->uses->data[row] = values ? USE_FILLED_STOP : USE_EMPTY_STOP;
  mirror(track, EDIT_REPLACE, row);
}

static void place_trial(Track *track, double time, const double *values) {
  size_t end = series_rows_until(&track->rows, time);
  if (end && series_time(&track->rows, end - 1) == time && track->uses->data[end - 1] == USE_EMPTY_STOP)
    fill_stop(track, end - 1, values);
  else
    insert_row(track, end, time, values, USE_ADDED);
}

/* Merging in order of time adds each row at the end. */
void track_reset(Track *track, const double *stops, size_t stop_count, const Series *trials) {
  track_clear(track);
  track->rows = series_new(trials->outputs);
  track->uses = g_byte_array_new();
  track->trial_times = g_array_copy(trials->times);
  size_t count = series_count(trials);
  g_autofree Timed *sorted = sort_times((const double *)(void *)trials->times->data, count);
  for (size_t stop = 0, next = 0; stop < stop_count || next < count;)
    if (stop < stop_count && (next == count || stops[stop] <= sorted[next].time)) {
      insert_row(track, series_count(&track->rows), stops[stop++], NULL, USE_EMPTY_STOP);
    } else {
      place_trial(track, sorted[next].time, series_values(trials, sorted[next].index));
      next++;
    }
}

void track_add(Track *track, double time, const double *values) {
  g_array_append_val(track->trial_times, time);
  place_trial(track, time, values);
}

/* The latest trial is the last of the rows at its time. */
void track_truncate(Track *track, size_t count) {
  for (size_t trial = track->trial_times->len; trial > count; trial--) {
    size_t row = series_rows_until(&track->rows, g_array_index(track->trial_times, double, trial - 1)) - 1;
    if (track->uses->data[row] == USE_FILLED_STOP) {
      fill_stop(track, row, NULL);
      continue;
    }
    series_remove(&track->rows, row);
    g_byte_array_remove_index(track->uses, row);
    mirror(track, EDIT_REMOVE, row);
  }
  g_array_set_size(track->trial_times, count);
}

static bool read_f(TdInference *inference, const Series *rows, TdPosterior *f, GError **error) {
  if (!td_inference_posterior(inference, "f", f, error))
    return false;
  return (f->by_row && f->shape.rank <= 2 && td_shape_count(&f->shape) == series_count(rows) * rows->outputs) ||
         td_fail(error, TD_ERROR_FAILED, "the model's f must have the shape of y: %zu value%s for each row",
                 rows->outputs, rows->outputs == 1 ? "" : "s");
}

bool track_solve(Track *track, const double *values, GError **error) {
  size_t size = track->hosted->value_count * sizeof *values;
  if (!track->inference || (size && memcmp(values, track->values, size) != 0)) {
    td_inference_free(track->inference);
    g_free(track->values);
    track->values = g_memdup2(values, size);
    track->inference = hosted_plan(track->hosted, &track->rows, values, SHOW_F | LIVE, NULL);
    track->live = track->inference != NULL;
  }
  if (!track->inference)
    track->inference = hosted_plan(track->hosted, &track->rows, values, SHOW_F, error);
  return track->inference && td_inference_evidence(track->inference, &track->log_evidence, error) &&
         read_f(track->inference, &track->rows, &track->f, error);
}

Series track_evidence_rows(const Track *track) {
  if (!track->live || !td_inference_blank_rows_are_free(track->inference))
    return series_copy(&track->rows);
  Series rows = series_new(track->rows.outputs);
  for (size_t row = 0; row < series_count(&track->rows); row++)
    if (row == 0 || track->uses->data[row] != USE_EMPTY_STOP)
      series_append(&rows, series_time(&track->rows, row), series_values(&track->rows, row));
  return rows;
}

Series track_first_trials(const Track *track, size_t most) {
  size_t count = MIN(most, track->trial_times->len);
  g_autofree Timed *sorted = sort_times((const double *)(void *)track->trial_times->data, count);
  Series rows = series_new(track->rows.outputs);
  for (size_t index = 0; index < count; index++) {
    size_t row = series_rows_until(&track->rows, nextafter(sorted[index].time, -INFINITY));
    series_append(&rows, sorted[index].time, series_values(&track->rows, row));
  }
  if (count == 0)
    series_append(&rows, series_time(&track->rows, 0), NULL);
  return rows;
}

/* A mixture's covariance is that of its parts, plus that of their means. */
static void mix_rows(const TdPosterior *f, size_t outputs, const Blend *blend, const size_t *rows, double *mean,
                     double *covariance) {
  size_t square = outputs * outputs;
  memset(mean, 0, outputs * sizeof *mean);
  for (size_t part = 0; part < blend->count; part++)
    for (size_t output = 0; output < outputs; output++)
      mean[output] += blend->weights[part] * f->mean[rows[part] * outputs + output];
  if (!covariance)
    return;
  if (blend->count == 1 && outputs > 1) {
    memcpy(covariance, f->covariance + rows[0] * square, square * sizeof *covariance);
    return;
  }
  memset(covariance, 0, square * sizeof *covariance);
  for (size_t part = 0; part < blend->count; part++) {
    const double *own = f->mean + rows[part] * outputs;
    for (size_t one = 0, cell = 0; one < outputs; one++)
      for (size_t other = 0; other < outputs; other++, cell++) {
        double within = outputs > 1 ? f->covariance[rows[part] * square + cell] : pow(f->sd[rows[part]], 2);
        covariance[cell] += blend->weights[part] * (within + (own[one] - mean[one]) * (own[other] - mean[other]));
      }
  }
}

/* Stops, and returns false, at a time that has no row. */
static bool copy_posterior(const Series *series, const TdPosterior *f, size_t count, const Blend *blends, double *mean,
                           double *covariance) {
  size_t outputs = series->outputs;
  for (size_t index = 0; index < count; index++) {
    size_t rows[MOST_BLENDED];
    for (size_t part = 0; part < blends[index].count; part++) {
      rows[part] = series_rows_until(series, blends[index].times[part]);
      if (rows[part] == 0 || series_time(series, --rows[part]) != blends[index].times[part])
        return false;
    }
    mix_rows(f, outputs, &blends[index], rows, mean + index * outputs,
             covariance ? covariance + index * outputs * outputs : NULL);
  }
  return true;
}

/* Only a point on a sole input can lie between the rows, and it has one time. */
static Series rows_with_times(const Series *rows, size_t count, const Blend *blends) {
  g_autofree double *times = g_new(double, count);
  for (size_t index = 0; index < count; index++)
    times[index] = blends[index].times[0];
  g_autofree Timed *sorted = sort_times(times, count);
  Series merged = series_new(rows->outputs);
  for (size_t row = 0, next = 0; row < series_count(rows) || next < count;)
    if (row < series_count(rows) && (next == count || series_time(rows, row) <= sorted[next].time)) {
      series_append(&merged, series_time(rows, row), series_values(rows, row));
      row++;
    } else {
      double time = sorted[next++].time;
      if (!series_count(&merged) || series_time(&merged, series_count(&merged) - 1) < time)
        series_append(&merged, time, NULL);
    }
  return merged;
}

/* Times between the rows get an inference of their own, which leaves the track to other threads. */
bool track_predict(const Track *track, size_t count, const Blend *blends, double *mean, double *covariance,
                   GError **error) {
  if (copy_posterior(&track->rows, &track->f, count, blends, mean, covariance))
    return true;
  g_auto(Series) rows = rows_with_times(&track->rows, count, blends);
  g_autoptr(TdInference) inference = hosted_plan(track->hosted, &rows, track->values, SHOW_F, error);
  TdPosterior f;
  return inference && read_f(inference, &rows, &f, error) &&
         (copy_posterior(&rows, &f, count, blends, mean, covariance) ||
          td_fail(error, TD_ERROR_FAILED, "a point is not a number"));
}
