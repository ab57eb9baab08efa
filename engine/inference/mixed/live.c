#include "inference/mixed/live.h"

#include "inference/mixed/site.h"
#include <math.h>

/* The rows, as they are before an edit, whose sites it changes. Among the first rows, a move can change which statement
 * a row belongs to, or a cell that every row reads. */
static TdRange affected_rows(const TdMixed *mixed, TdEdit edit, gint64 row) {
  gint64 count = (gint64)td_rows_count(mixed->rows);
  if (row <= mixed->fixed_rows)
    return (TdRange){mixed->fixed_rows < TD_ENDLESS ? mixed->folded + 1 : row, count, false};
  return (TdRange){row, MIN(row + mixed->site_reach - (edit == TD_EDIT_INSERTED), count), false};
}

void td_mixed_reopen(TdMixed *mixed, TdRange range) {
  for (size_t number = 0; number < mixed->sites->len; number++)
    td_site_retract(mixed->sites->pdata[number], range);
  for (gint64 each = range.first; each <= range.last; each++) {
    *td_array_row(mixed->pending, (size_t)each) = 1;
    for (size_t number = 0; number < mixed->beliefs->len; number++)
      if (((TdBeliefs *)mixed->beliefs->pdata[number])->attached)
        td_beliefs_forget(mixed, mixed->beliefs->pdata[number], each);
  }
  mixed->unsettled.first = MIN(mixed->unsettled.first, range.first);
  mixed->unsettled.last = MAX(mixed->unsettled.last, range.last);
}

void td_mixed_editing(TdMethod *method, TdEdit edit, gint64 row) {
  TdMixed *mixed = (TdMixed *)method;
  mixed->settled = false;
  if (!mixed->pending)
    return;
  td_mixed_reopen(mixed, affected_rows(mixed, edit, row));
  mixed->unsettled.last += edit == TD_EDIT_INSERTED;
}

static bool has_reading(const TdMixed *mixed, gint64 row) {
  for (size_t number = 0; number < mixed->graph->data->len; number++) {
    const TdArray *array = mixed->graph->data->pdata[number];
    for (size_t column = 0; td_model_data(mixed->graph->model, number)->output && column < array->width; column++)
      if (!isnan(td_array_row(array, (size_t)row)[column]))
        return true;
  }
  return false;
}

void td_mixed_edited(TdMethod *method, TdEdit edit, gint64 row) {
  TdMixed *mixed = (TdMixed *)method;
  if (mixed->core)
    mixed->core->class->edited(mixed->core, edit, row);
  if (mixed->discrete)
    td_discrete_invalidate(mixed->discrete, row <= TD_HEAD_ROWS ? 1 : row);
  mixed->tally.readings += edit != TD_EDIT_REMOVED && has_reading(mixed, row);
  mixed->prepared &= row > mixed->fixed_rows;
}

bool td_mixed_fold(TdMethod *method, gint64 *row, GError **error) {
  TdMixed *mixed = (TdMixed *)method;
  *row -= *row % TD_LANES;
  if (*row > mixed->folded && !td_mixed_settle(mixed, error))
    return false;
  /* Rows that wait for a flat start to be settled are still to be refined. */
  if (*row <= mixed->folded || (mixed->pending && !mixed->started)) {
    *row = mixed->folded;
    return true;
  }
  if ((mixed->core && !mixed->core->class->fold(mixed->core, row, error)) ||
      (mixed->discrete && !td_discrete_fold(mixed->discrete, *row, error)))
    return false;
  mixed->folded = *row;
  return true;
}

enum { TALLY_NUMBERS = sizeof(TdTally) / sizeof(double) };

void td_mixed_save(TdMethod *method, GArray *numbers) {
  TdMixed *mixed = (TdMixed *)method;
  g_array_append_vals(numbers, &(double){mixed->started}, 1);
  g_array_append_vals(numbers, &mixed->tally, TALLY_NUMBERS);
  for (size_t number = 0; number < mixed->arrays->len; number++) {
    const TdArray *array = mixed->arrays->pdata[number];
    g_array_append_vals(numbers, array->values, array->rows * array->width);
  }
  if (mixed->discrete && mixed->discrete->class->save)
    mixed->discrete->class->save(mixed->discrete->solver, numbers);
  if (mixed->core)
    mixed->core->class->save(mixed->core, numbers);
}

static bool take(const double **numbers, size_t *left, size_t count, void *target) {
  if (count > *left)
    return false;
  if (target)
    memcpy(target, *numbers, count * sizeof(double));
  *numbers += count;
  *left -= count;
  return true;
}

bool td_mixed_restore(TdMethod *method, gint64 folded, const double *numbers, size_t count) {
  TdMixed *mixed = (TdMixed *)method;
  double started;
  if (!take(&numbers, &count, 1, &started) || !take(&numbers, &count, TALLY_NUMBERS, &mixed->tally))
    return false;
  for (size_t number = 0; number < mixed->arrays->len; number++) {
    const TdArray *array = mixed->arrays->pdata[number];
    if (!take(&numbers, &count, array->rows * array->width, array->values))
      return false;
  }
  if (mixed->discrete && mixed->discrete->class->restore) {
    size_t used = mixed->discrete->class->restore(mixed->discrete->solver, folded, numbers, count);
    if (used == 0 || !take(&numbers, &count, used, NULL))
      return false;
    td_discrete_invalidate(mixed->discrete, 0);
  }
  mixed->started = started == 1;
  mixed->prepared = mixed->settled = false;
  mixed->folded = folded;
  mixed->unsettled = (TdRange){1, TD_ENDLESS, false};
  return mixed->core ? mixed->core->class->restore(mixed->core, folded, numbers, count) : count == 0;
}
