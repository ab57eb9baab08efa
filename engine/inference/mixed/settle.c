/* Decides which sites to refine, and from what start. */
#include "inference/mixed/marginal.h"
#include "inference/mixed/sweep.h"
#include <math.h>

/* A stream with more changed rows than this sweeps them all together. */
#define MOST_SINGLE_ROWS 32

/* The early rows of a stream were refined when little was known. So all the rows are swept again whenever the readings
 * have grown by this factor, until there are this many. */
#define REFRESH_GROWTH 1.25
#define LAST_REFRESH 1024

/* Sites are kept as the start for new parameters that are this close, and otherwise begin again. */
#define NEAR 0.2

/* A linearisation needs the earlier rows to know where it is, so those sites start as a filter, one row at a time. */
static bool can_filter(const TdMixed *mixed) {
  return (mixed->approximations & TD_BY_SIGMA_POINTS) && mixed->core->class->limit;
}

static bool filter_rows(TdMixed *mixed, TdRange range, GError **error) {
  TdMethod *core = mixed->core;
  bool done = true;
  for (gint64 row = range.first; done && row <= range.last && core->class->limit(core, row); row++) {
    if (!mixed->pending || *td_array_row(mixed->pending, (size_t)row) > 0)
      done = td_mixed_converge(mixed, row, true, true, error);
  }
  core->class->limit(core, TD_ENDLESS);
  return done;
}

static bool is_near(const TdMixed *mixed) {
  const double *values = td_mixed_inputs(mixed);
  for (size_t index = 0; index < mixed->graph->values->len; index++)
    if (!(fabs(values[index] - mixed->solved_values[index]) <= NEAR * fabs(mixed->solved_values[index]) + 1e-4))
      return false;
  return true;
}

static bool settle_batch(TdMixed *mixed, GError **error) {
  bool fresh = !mixed->started || !is_near(mixed);
  mixed->started = false;
  mixed->warm = !fresh;
  if (fresh && !td_mixed_start(mixed, TD_WHOLE_RANGE, false, error))
    return false;
  bool filter =
      fresh && can_filter(mixed) && filter_rows(mixed, (TdRange){1, (gint64)td_rows_count(mixed->rows), false}, NULL);
  /* Under a flat prior the first rows alone may be improper. */
  if (fresh && !filter && can_filter(mixed) && !td_mixed_start(mixed, TD_WHOLE_RANGE, false, error))
    return false;
  if (!td_mixed_converge(mixed, TD_EVERYTHING, fresh && !filter, false, error))
    return false;
  mixed->started = mixed->method.status.converged;
  for (size_t index = 0; index < mixed->graph->values->len; index++)
    mixed->solved_values[index] = td_mixed_inputs(mixed)[index];
  return true;
}

static double *pending_at(const TdMixed *mixed, gint64 row) {
  return td_array_row(mixed->pending, (size_t)row);
}

static bool start_pending(TdMixed *mixed, TdRange range, size_t *count, GError **error) {
  if (!mixed->started && !td_mixed_start(mixed, td_range_of_row(TD_STATIC_ONLY), false, error))
    return false;
  for (gint64 row = range.first, end; row <= range.last; row = end + 1) {
    for (end = row; end <= range.last && *pending_at(mixed, end) > 0; end++)
      ++*count;
    if (end > row && !td_mixed_start(mixed, (TdRange){row, end - 1, false}, false, error))
      return false;
  }
  return true;
}

static bool refine_stream(TdMixed *mixed, GError **error) {
  TdTally *tally = &mixed->tally;
  TdRange range = {MAX(mixed->unsettled.first, mixed->folded + 1),
                   MIN(mixed->unsettled.last, (gint64)td_rows_count(mixed->rows)), false};
  size_t count = 0;
  if (!start_pending(mixed, range, &count, error))
    return false;
  bool together = !mixed->started || mixed->unsettled.statics || count > MOST_SINGLE_ROWS;
  bool filter = together && count > 0 && can_filter(mixed);
  if (filter && !filter_rows(mixed, range, error))
    return false;
  for (gint64 row = range.first; !together && row <= range.last; row++)
    if (*pending_at(mixed, row) > 0 && !td_mixed_converge(mixed, row, true, false, error))
      return false;
  if (together || (td_mixed_iterates(mixed) && tally->readings > REFRESH_GROWTH * tally->refreshed &&
                   tally->refreshed < LAST_REFRESH)) {
    if (!td_mixed_converge(mixed, TD_EVERYTHING, together && !filter && (size_t)(range.last - mixed->folded) <= count,
                           false, error))
      return false;
    tally->refreshed = tally->readings;
  }
  for (gint64 row = range.first; row <= range.last; row++)
    *pending_at(mixed, row) = 0;
  mixed->started = true;
  mixed->unsettled = (TdRange){TD_ENDLESS, 0, false};
  return td_mixed_update_beliefs(mixed, mixed->unsettled, &(double){0}, error);
}

static TdRange reopen_all(TdMixed *mixed) {
  TdRange range = {mixed->folded + 1, (gint64)td_rows_count(mixed->rows), false};
  td_mixed_reopen(mixed, range);
  mixed->started = mixed->unbounded = false;
  return range;
}

/* Leaves every site vague and pending. False if the core is proper even so, as no flat start is then to blame. */
static bool wait_for_rows(TdMixed *mixed) {
  double evidence = 0;
  mixed->method.status.converged = false;
  return start_pending(mixed, reopen_all(mixed), &(size_t){0}, NULL) &&
         td_mixed_update_beliefs(mixed, (TdRange){TD_ENDLESS, 0, false}, &(double){0}, NULL) &&
         mixed->core->class->evidence(mixed->core, &evidence, NULL) && isnan(evidence);
}

/* Valid rows can leave a flat start unsettled, as counts of 0 do. All the rows are then tried together, with each new
 * one, until they settle it. */
static bool settle_stream(TdMixed *mixed, GError **error) {
  g_autoptr(GError) cause = NULL;
  mixed->unbounded = false;
  bool done = refine_stream(mixed, &cause);
  if (!done && mixed->unbounded && mixed->started) {
    g_clear_error(&cause);
    reopen_all(mixed);
    done = refine_stream(mixed, &cause);
  }
  if (done || (mixed->unbounded && wait_for_rows(mixed)))
    return true;
  g_propagate_error(error, g_steal_pointer(&cause));
  return false;
}

bool td_mixed_settle(TdMixed *mixed, GError **error) {
  if (!mixed->settled && mixed->sites->len > 0 &&
      !(td_mixed_prepare(mixed, error) &&
        (mixed->graph->live ? settle_stream(mixed, error) : settle_batch(mixed, error))))
    return false;
  mixed->settled = true;
  return true;
}
