/* The surrogate `chain`: a declared model of t, y and f, run along a route through the inputs. */
#include <tidings/plugin.h>

#include "plugins/chain/route.h"
#include "plugins/chain/track.h"

#include <math.h>

#define FEW_TRIALS 10        /* Until there are more, every trial changes the start values a good deal. */
#define DUE_GROWTH 1.15      /* By default a refit is due when the trials have grown by this factor. */
#define FRESH_GROWTH 1.5     /* A refit starts afresh each time they pass a power of this. */
#define WARM_ITERATIONS 25   /* The other refits go on from the last. */
#define FRESH_ITERATIONS 200 /* In a search, which has no use for the last digits. */
#define MOST_EDITS 64        /* An edit may move every later row, so more cost more than starting again. */
#define NOISE_TRIALS 8

enum { OPTION_MODEL, OPTION_TUNE_EVERY, OPTION_STANDARDIZE, OPTION_COUNT };

static const TdOption options[] = {
    {"model", TD_OPTION_TEXT, 0, NULL, "lmc",
     "A shipped model or a path, with t, y and f. Its constants and parameters are options too"},
    {"tune_every", TD_OPTION_COUNT, 0, "auto", "auto",
     "Trials between fits; 0 never fits. Given parameters are fixed with auto, and otherwise only the start"},
    {"standardize", TD_OPTION_WORD, 0, "false|true", "false",
     "Give the model outputs of mean 0 and sd 1, if its parameters do not follow the data"},
    {0}};

/* The state is these, then the model's values, then each output's shift and scale. */
enum { STATE_TRIALS, STATE_VARIETY, STATE_VALUES };

typedef struct {
  const TdSurrogateTask *task;
  gssize tune_every; /* -1: auto. */
  bool standardize;
  Hosted hosted;
  Route *route;
  Track track;
  bool track_holds; /* The track has the trials of the last call, in the units of the present state. */
  bool tuned;       /* Otherwise the state holds start values, which follow the data. */
  size_t state_count;
  double *state;
  GMutex noise_lock;
  double *noise; /* Found when first asked for, or NULL. */
} Chain;

static double *values_in(double *state) {
  return state + STATE_VALUES;
}

static double *units_in(const Chain *chain, double *state) {
  return values_in(state) + chain->hosted.value_count;
}

static double shift_of(const Chain *chain, size_t output) {
  return units_in(chain, chain->state)[2 * output];
}

static double scale_of(const Chain *chain, size_t output) {
  return units_in(chain, chain->state)[2 * output + 1];
}

static bool report(const GError *error, TdFault *fault) {
  return td_fault(fault, "%s", error->message);
}

static void destroy(void *surrogate) {
  Chain *chain = surrogate;
  track_clear(&chain->track);
  hosted_clear(&chain->hosted);
  route_free(chain->route);
  g_mutex_clear(&chain->noise_lock);
  g_free(chain->state);
  g_free(chain->noise);
  g_free(chain);
}

static void reset_track(Chain *chain, const Series *trials) {
  size_t count;
  const double *stops = route_stops(chain->route, &count);
  track_reset(&chain->track, stops, count, trials);
}

static bool prepare(Chain *chain, const TdSettings *settings, GError **error) {
  chain->route = route_new(chain->task, error);
  if (!chain->route)
    return false;
  g_auto(Series) none = series_new(chain->task->output_count);
  reset_track(chain, &none);
  if (!hosted_load(&chain->hosted, chain->task->host, settings->folder, settings->items[OPTION_MODEL].word,
                   &chain->track.rows, error))
    return false;
  chain->state_count = STATE_VALUES + chain->hosted.value_count + 2 * chain->task->output_count;
  chain->state = g_new0(double, chain->state_count);
  return true;
}

static void *create(const TdSurrogateTask *task, const TdSettings *settings, TdFault *fault) {
  const TdSetting *tune_every = &settings->items[OPTION_TUNE_EVERY];
  Chain *chain = g_new(Chain, 1);
  *chain = (Chain){.task = task,
                   .tune_every = tune_every->word ? -1 : (gssize)tune_every->values[0],
                   .standardize = settings->items[OPTION_STANDARDIZE].choice,
                   .hosted = {.given = settings->items + OPTION_COUNT, .given_count = settings->count - OPTION_COUNT},
                   .track = {.hosted = &chain->hosted}};
  g_mutex_init(&chain->noise_lock);
  g_autoptr(GError) error = NULL;
  if (prepare(chain, settings, &error))
    return chain;
  report(error, fault);
  destroy(chain);
  return NULL;
}

/* The trials from `first` up to `end`, in the model's units. */
static Series list_trials(const Chain *chain, const TdObservations *observations, size_t first, size_t end) {
  size_t outputs = chain->task->output_count;
  Series trials = series_new(outputs);
  for (size_t trial = first; trial < end; trial++) {
    Blend place = route_locate(chain->route, observations->points + trial * chain->task->input_count);
    series_append(&trials, place.times[0], NULL);
    for (size_t output = 0; output < outputs; output++)
      series_values(&trials, trial - first)[output] =
          (observations->values[trial * outputs + output] - shift_of(chain, output)) / scale_of(chain, output);
  }
  return trials;
}

static void follow_trials(Chain *chain, const TdObservations *observations) {
  bool moved = route_follow(chain->route, observations);
  size_t kept = observations->unchanged;
  if (moved || !chain->track_holds || chain->track.trial_times->len + observations->count - 2 * kept > MOST_EDITS)
    kept = 0;
  g_auto(Series) trials = list_trials(chain, observations, kept, observations->count);
  if (kept == 0) {
    reset_track(chain, &trials);
  } else {
    track_truncate(&chain->track, kept);
    for (size_t trial = 0; trial < series_count(&trials); trial++)
      track_add(&chain->track, series_time(&trials, trial), series_values(&trials, trial));
  }
  chain->track_holds = true;
  if (kept < NOISE_TRIALS)
    g_clear_pointer(&chain->noise, g_free);
}

static Spread output_spread(const Chain *chain, const TdObservations *observations, size_t output) {
  return observations->count ? spread_of(observations->values + output, observations->count, chain->task->output_count)
                             : (Spread){0};
}

/* Rises when an output is first seen, and again when it first varies. Either makes the old parameters useless. */
static size_t variety_of(const Chain *chain, const TdObservations *observations) {
  size_t outputs = chain->task->output_count, variety = 0;
  for (size_t output = 0; output < outputs; output++) {
    double first = NAN;
    bool varies = false;
    for (size_t trial = 0; trial < observations->count && !varies; trial++) {
      double value = observations->values[trial * outputs + output];
      first = isnan(first) ? value : first;
      varies = value < first || value > first;
    }
    variety += !isnan(first) + varies;
  }
  return variety;
}

static void choose_units(Chain *chain, const TdObservations *observations) {
  double *units = units_in(chain, chain->state);
  for (size_t output = 0; output < chain->task->output_count; output++, units += 2) {
    Spread spread = chain->standardize ? output_spread(chain, observations, output) : (Spread){0};
    double scale = spread.deviation > 0 ? spread.deviation : 1;
    chain->track_holds &= units[0] == spread.mean && units[1] == scale;
    units[0] = spread.mean;
    units[1] = scale;
  }
}

static bool take_start_values(Chain *chain, const TdObservations *observations, GError **error) {
  choose_units(chain, observations);
  follow_trials(chain, observations);
  g_clear_pointer(&chain->noise, g_free);
  return hosted_start(&chain->hosted, &chain->track.rows, values_in(chain->state), error);
}

static bool solve(Chain *chain, GError **error) {
  return track_solve(&chain->track, values_in(chain->state), error);
}

static bool condition(void *surrogate, const TdObservations *observations, TdFault *fault) {
  Chain *chain = surrogate;
  g_autoptr(GError) error = NULL;
  if (chain->tuned)
    follow_trials(chain, observations);
  return ((chain->tuned || take_start_values(chain, observations, &error)) && solve(chain, &error)) ||
         report(error, fault);
}

/* Lists the fixed parameters, and returns the number of elements of the others. */
static size_t list_fixed(const Chain *chain, GPtrArray *fixed) {
  size_t free_count = 0;
  for (size_t index = 0; index < td_inference_parameter_count(chain->hosted.prototype); index++) {
    const TdParameter *parameter = td_inference_parameter(chain->hosted.prototype, index);
    if (chain->tune_every == 0 || (chain->tune_every < 0 && hosted_is_given(&chain->hosted, parameter->name)))
      g_ptr_array_add(fixed, (char *)parameter->name);
    else
      free_count += td_shape_count(&parameter->shape);
  }
  g_ptr_array_add(fixed, NULL);
  return free_count;
}

/* A search that has no more cells than numbers to learn would fit them exactly, and stop exploring. */
static bool learn(Chain *chain, const TdObservations *observations, size_t most_iterations, GError **error) {
  g_autoptr(GPtrArray) fixed = g_ptr_array_new();
  size_t free_count = list_fixed(chain, fixed);
  size_t cells = spread_of(observations->values, observations->count * chain->task->output_count, 1).count;
  if (free_count == 0 || observations->count < 3 || (chain->task->priors && cells < 2 * free_count))
    return true;
  if (!solve(chain, error))
    return false;
  g_auto(Series) rows = track_evidence_rows(&chain->track);
  TdFitOptions fitting = {.fixed = (const char *const *)fixed->pdata, .most_iterations = most_iterations};
  g_clear_pointer(&chain->noise, g_free);
  return hosted_fit(&chain->hosted, &rows, &fitting, values_in(chain->state), error);
}

typedef enum { TUNE_NOT, TUNE_WARM, TUNE_FRESH } Tuning;

static Tuning tuning_due(const Chain *chain, const TdObservations *observations, TdFitEffort effort) {
  double trials = (double)observations->count, before = chain->state[STATE_TRIALS];
  if (!chain->tuned || (double)variety_of(chain, observations) != chain->state[STATE_VARIETY] ||
      (before < FEW_TRIALS && trials > before))
    return TUNE_FRESH;
  if (chain->tune_every < 0)
    return effort == TD_FIT_FULL || trials >= DUE_GROWTH * before ? TUNE_FRESH : TUNE_NOT;
  if (chain->tune_every == 0 || trials < before + (double)chain->tune_every)
    return TUNE_NOT;
  return floor(log(trials) / log(FRESH_GROWTH)) > floor(log(before) / log(FRESH_GROWTH)) ? TUNE_FRESH : TUNE_WARM;
}

static bool tune(Chain *chain, const TdObservations *observations, Tuning tuning, GError **error) {
  chain->tuned = false;
  if (tuning == TUNE_WARM)
    follow_trials(chain, observations);
  else if (!take_start_values(chain, observations, error))
    return false;
  size_t iterations = tuning == TUNE_WARM ? WARM_ITERATIONS : chain->task->priors ? FRESH_ITERATIONS : 0;
  if (!learn(chain, observations, iterations, error))
    return false;
  chain->state[STATE_TRIALS] = (double)observations->count;
  chain->state[STATE_VARIETY] = (double)variety_of(chain, observations);
  chain->tuned = true;
  return true;
}

static bool fit(void *surrogate, const TdObservations *observations, TdFitEffort effort, TdFault *fault) {
  Chain *chain = surrogate;
  Tuning tuning = tuning_due(chain, observations, effort);
  if (tuning == TUNE_NOT)
    return condition(chain, observations, fault);
  g_autoptr(GError) error = NULL;
  return (tune(chain, observations, tuning, &error) && solve(chain, &error)) || report(error, fault);
}

static size_t save(const void *surrogate, double *state) {
  const Chain *chain = surrogate;
  if (state && chain->tuned)
    memcpy(state, chain->state, chain->state_count * sizeof *state);
  return chain->tuned ? chain->state_count : 0;
}

static bool could_have_saved(const Chain *chain, size_t count, const double *state) {
  if (count != chain->state_count || state[STATE_TRIALS] < 0 || !hosted_allows(&chain->hosted, state + STATE_VALUES))
    return false;
  const double *units = state + STATE_VALUES + chain->hosted.value_count;
  for (size_t output = 0; output < chain->task->output_count; output++, units += 2)
    if (chain->standardize ? units[1] <= 0 : units[0] != 0 || units[1] != 1)
      return false;
  return true;
}

static bool restore(void *surrogate, size_t count, const double *state) {
  Chain *chain = surrogate;
  if (count && !could_have_saved(chain, count, state))
    return false;
  chain->tuned = count > 0;
  if (count && memcmp(chain->state, state, count * sizeof *state) != 0) {
    memcpy(chain->state, state, count * sizeof *state);
    chain->track_holds = false;
  }
  return true;
}

static void restore_units(const Chain *chain, size_t count, double *mean, double *covariance) {
  size_t outputs = chain->task->output_count;
  for (size_t point = 0; point < count; point++)
    for (size_t output = 0; output < outputs; output++, mean++) {
      *mean = shift_of(chain, output) + scale_of(chain, output) * *mean;
      for (size_t other = 0; covariance && other < outputs; other++)
        *covariance++ *= scale_of(chain, output) * scale_of(chain, other);
    }
}

static bool predict(const void *surrogate, const TdPoints *points, const TdPrediction *prediction, TdFault *fault) {
  const Chain *chain = surrogate;
  g_autofree Blend *blends = g_new(Blend, points->count);
  for (size_t point = 0; point < points->count; point++)
    blends[point] = points->candidates ? route_locate_candidate(chain->route, points->candidates[point])
                                       : route_locate(chain->route, points->points + point * chain->task->input_count);
  g_autoptr(GError) error = NULL;
  if (!track_predict(&chain->track, points->count, blends, prediction->mean, prediction->covariance, &error))
    return report(error, fault);
  if (chain->standardize)
    restore_units(chain, points->count, prediction->mean, prediction->covariance);
  return true;
}

static double log_likelihood(const void *surrogate) {
  const Chain *chain = surrogate;
  const Series *rows = &chain->track.rows;
  double total = chain->track.log_evidence;
  for (size_t output = 0; chain->standardize && output < rows->outputs; output++)
    total -= (double)spread_of(series_values(rows, 0) + output, series_count(rows), rows->outputs).count *
             log(scale_of(chain, output));
  return total;
}

/* A model need not have a parameter for it, so it is measured beside the first few trials. */
static double noise(const void *surrogate, size_t output) {
  Chain *chain = (Chain *)surrogate;
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&chain->noise_lock);
  if (!chain->noise) {
    chain->noise = g_new0(double, chain->task->output_count);
    g_auto(Series) rows = track_first_trials(&chain->track, NOISE_TRIALS);
    hosted_noise(&chain->hosted, &rows, values_in(chain->state), chain->noise, NULL);
  }
  return chain->noise[output] * scale_of(chain, output) * scale_of(chain, output);
}

static void hyperparameters(const void *surrogate, TdHyperparameterVisitor visit, void *user) {
  const Chain *chain = surrogate;
  for (size_t index = 0; index < td_inference_parameter_count(chain->hosted.prototype); index++) {
    const TdParameter *parameter = td_inference_parameter(chain->hosted.prototype, index);
    visit(&(TdHyperparameter){TD_ALL_OUTPUTS, parameter->name, parameter->shape,
                              values_in(chain->state) + parameter->offset},
          user);
  }
  for (size_t output = 0; chain->standardize && output < chain->task->output_count; output++) {
    visit(&(TdHyperparameter){output, "shift", {0}, units_in(chain, chain->state) + 2 * output}, user);
    visit(&(TdHyperparameter){output, "scale", {0}, units_in(chain, chain->state) + 2 * output + 1}, user);
  }
}

static const TdSurrogateType chain_type = {
    .descriptor = {sizeof(TdSurrogateType), TD_KIND_SURROGATE, "chain",
                   "A declared model along the nearest-neighbour chain: exact on one input, and O(N)"},
    .options = options,
    .open_options = true,
    .coupled = true,
    .create = create,
    .destroy = destroy,
    .condition = condition,
    .fit = fit,
    .save = save,
    .restore = restore,
    .predict = predict,
    .log_likelihood = log_likelihood,
    .noise = noise,
    .hyperparameters = hyperparameters};

TD_PLUGIN(&chain_type.descriptor);
