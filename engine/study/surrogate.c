/* Keeps a surrogate's observations, and gives every surrogate the whole of TdPoints and TdPrediction. */
#include "study/spec.h"

#include <math.h>

/* Points are passed on in batches whose covariances take about this many numbers. */
#define BATCH_NUMBERS (1 << 22)

struct TdSurrogate {
  TdSpec *spec;
  const TdSurrogateType *type;
  void *model;
  TdSurrogateTask task;
  GPtrArray *copies; /* What the task points to. */
  GArray *points, *values;
  size_t count;
  size_t unchanged;
  bool ready; /* Conditioned on the observations as they are. */
};

static void *copy(TdSurrogate *surrogate, const void *memory, size_t bytes) {
  void *kept = g_memdup2(memory, bytes);
  g_ptr_array_add(surrogate->copies, kept);
  return kept;
}

static const char *copy_name(TdSurrogate *surrogate, const char *name) {
  return name ? copy(surrogate, name, strlen(name) + 1) : "unnamed";
}

static void copy_task(TdSurrogate *surrogate, const TdSurrogateTask *task) {
  TdSurrogateInput *inputs = copy(surrogate, task->inputs, task->input_count * sizeof *inputs);
  for (size_t input = 0; input < task->input_count; input++)
    inputs[input].name = copy_name(surrogate, inputs[input].name);
  const char **names = g_new(const char *, task->output_count);
  g_ptr_array_add(surrogate->copies, names);
  for (size_t output = 0; output < task->output_count; output++)
    names[output] = copy_name(surrogate, task->output_names ? task->output_names[output] : NULL);
  surrogate->task = *task;
  surrogate->task.inputs = inputs;
  surrogate->task.output_names = names;
  surrogate->task.candidates =
      copy(surrogate, task->candidates, task->candidate_count * task->input_count * sizeof(double));
  surrogate->task.threads = task->threads ? task->threads : td_host_threads(task->host);
}

static bool check_task(const TdSurrogateTask *task, GError **error) {
  if (!task->input_count || !task->output_count)
    return td_fail(error, TD_ERROR_USAGE, "a surrogate needs at least one input and one output");
  for (const TdSurrogateInput *input = task->inputs; input < task->inputs + task->input_count; input++)
    if (!input->categories && !(input->lower <= input->upper && isfinite(input->upper - input->lower)))
      return td_fail(error, TD_ERROR_USAGE, "the bounds of input %td must be finite and in order",
                     input - task->inputs + 1);
  return true;
}

TdSurrogate *td_surrogate_from_spec(const TdSurrogateTask *task, TdSpec *spec, GError **error) {
  if (!check_task(task, error))
    return NULL;
  g_autoptr(TdSurrogate) surrogate = g_new0(TdSurrogate, 1);
  surrogate->spec = td_spec_ref(spec);
  surrogate->type = (const TdSurrogateType *)td_spec_descriptor(spec);
  surrogate->copies = g_ptr_array_new_with_free_func(g_free);
  surrogate->points = g_array_new(FALSE, FALSE, task->input_count * sizeof(double));
  surrogate->values = g_array_new(FALSE, FALSE, task->output_count * sizeof(double));
  copy_task(surrogate, task);
  TdFault fault = {0};
  surrogate->model = surrogate->type->create(&surrogate->task, td_spec_settings(spec), &fault);
  if (!surrogate->model) {
    td_spec_fail(spec, &fault, error);
    return NULL;
  }
  return g_steal_pointer(&surrogate);
}

TdSurrogate *td_surrogate_new(const TdSurrogateTask *task, const char *spec, GError **error) {
  g_autoptr(TdSpec) parsed = td_spec_parse(task->host, TD_KIND_SURROGATE, spec, error);
  return parsed ? td_surrogate_from_spec(task, parsed, error) : NULL;
}

void td_surrogate_free(TdSurrogate *surrogate) {
  if (!surrogate)
    return;
  if (surrogate->model)
    surrogate->type->destroy(surrogate->model);
  td_spec_unref(surrogate->spec);
  g_ptr_array_unref(surrogate->copies);
  g_array_unref(surrogate->points);
  g_array_unref(surrogate->values);
  g_free(surrogate);
}

const TdSurrogateType *td_surrogate_type(const TdSurrogate *surrogate) {
  return surrogate->type;
}

size_t td_surrogate_count(const TdSurrogate *surrogate) {
  return surrogate->count;
}

static void note_change(TdSurrogate *surrogate, size_t row) {
  surrogate->unchanged = MIN(surrogate->unchanged, row);
  surrogate->ready = false;
}

void td_surrogate_add(TdSurrogate *surrogate, const double *point, const double *values) {
  g_array_append_vals(surrogate->points, point, 1);
  g_array_append_vals(surrogate->values, values, 1);
  note_change(surrogate, surrogate->count++);
}

void td_surrogate_amend(TdSurrogate *surrogate, size_t row, const double *values) {
  size_t bytes = surrogate->task.output_count * sizeof(double);
  if (row >= surrogate->count || memcmp(surrogate->values->data + row * bytes, values, bytes) == 0)
    return;
  memcpy(surrogate->values->data + row * bytes, values, bytes);
  note_change(surrogate, row);
}

void td_surrogate_truncate(TdSurrogate *surrogate, size_t count) {
  if (count >= surrogate->count)
    return;
  surrogate->count = count;
  g_array_set_size(surrogate->points, count);
  g_array_set_size(surrogate->values, count);
  note_change(surrogate, count);
}

double *td_surrogate_save(const TdSurrogate *surrogate, size_t *count) {
  *count = surrogate->type->save ? surrogate->type->save(surrogate->model, NULL) : 0;
  double *state = g_new0(double, *count + 1);
  if (*count)
    surrogate->type->save(surrogate->model, state);
  return state;
}

bool td_surrogate_restore(TdSurrogate *surrogate, size_t count, const double *state) {
  for (size_t index = 0; index < count; index++)
    if (!isfinite(state[index]))
      return false;
  if (surrogate->type->restore ? !surrogate->type->restore(surrogate->model, count, state) : count > 0)
    return false;
  surrogate->ready = false;
  return true;
}

static bool fail_with(const TdSurrogate *surrogate, const TdFault *fault, GError **error) {
  return td_fail(error, TD_ERROR_FAILED, "%s: %s", surrogate->type->descriptor.name, fault->message);
}

static bool check_new_rows(const TdSurrogateTask *task, const TdObservations *observations, GError **error) {
  for (size_t row = observations->unchanged; row < observations->count; row++) {
    for (size_t input = 0; input < task->input_count; input++)
      if (!isfinite(observations->points[row * task->input_count + input]))
        return td_fail(error, TD_ERROR_FAILED, "the input '%s' of observation %zu is not a finite number",
                       task->inputs[input].name, row + 1);
    for (size_t output = 0; output < task->output_count; output++)
      if (isinf(observations->values[row * task->output_count + output]))
        return td_fail(error, TD_ERROR_FAILED, "the output '%s' of observation %zu is infinite",
                       task->output_names[output], row + 1);
  }
  return true;
}

/* Fits too, unless `effort` is NULL. */
static bool update(TdSurrogate *surrogate, const TdFitEffort *effort, GError **error) {
  const TdSurrogateType *type = surrogate->type;
  TdObservations observations = {surrogate->count, (const double *)(void *)surrogate->points->data,
                                 (const double *)(void *)surrogate->values->data, surrogate->unchanged};
  if (!check_new_rows(&surrogate->task, &observations, error))
    return false;
  TdFault fault = {0};
  surrogate->ready = effort && type->fit ? type->fit(surrogate->model, &observations, *effort, &fault)
                                         : type->condition(surrogate->model, &observations, &fault);
  surrogate->unchanged = surrogate->ready ? surrogate->count : 0;
  return surrogate->ready || fail_with(surrogate, &fault, error);
}

bool td_surrogate_condition(TdSurrogate *surrogate, GError **error) {
  return surrogate->ready || update(surrogate, NULL, error);
}

bool td_surrogate_fit(TdSurrogate *surrogate, TdFitEffort effort, GError **error) {
  return update(surrogate, &effort, error);
}

bool td_surrogate_fantasize(TdSurrogate *surrogate, const double *point, GError **error) {
  g_autofree double *mean = g_new(double, surrogate->task.output_count);
  if (!td_surrogate_condition(surrogate, error) ||
      !td_surrogate_predict(surrogate, &(TdPoints){.count = 1, .points = point}, &(TdPrediction){.mean = mean}, error))
    return false;
  td_surrogate_add(surrogate, point, mean);
  return td_surrogate_condition(surrogate, error);
}

/* Gives `points` coordinates, in `*room`, if it has only candidates. */
static bool locate(const TdSurrogate *surrogate, TdPoints *points, double **room, GError **error) {
  const TdSurrogateTask *task = &surrogate->task;
  if (!surrogate->ready)
    return td_fail(error, TD_ERROR_USAGE, "the surrogate has changed since it was last conditioned or fitted");
  for (size_t point = 0; points->candidates && point < points->count; point++)
    if (points->candidates[point] >= task->candidate_count)
      return td_fail(error, TD_ERROR_USAGE, "there is no candidate %zu", points->candidates[point]);
  if (points->points || !points->count)
    return true;
  if (!points->candidates)
    return td_fail(error, TD_ERROR_USAGE, "give either points or candidates");
  points->points = *room = g_new(double, points->count * task->input_count);
  for (size_t point = 0; point < points->count; point++)
    memcpy(*room + point * task->input_count, task->candidates + points->candidates[point] * task->input_count,
           task->input_count * sizeof(double));
  return true;
}

/* Copies between variances and the diagonals of covariances, each entry being `width` numbers. */
static void match_diagonals(bool coupled, size_t count, size_t outputs, size_t width, double *variance,
                            double *covariance) {
  if (!variance || !covariance)
    return;
  if (!coupled)
    memset(covariance, 0, count * outputs * outputs * width * sizeof(double));
  for (size_t cell = 0; cell < count * outputs; cell++) {
    double *alone = variance + cell * width;
    double *joint = covariance + (cell * outputs + cell % outputs) * width;
    memcpy(coupled ? alone : joint, coupled ? joint : alone, width * sizeof(double));
  }
}

/* Gives `*own` room in `*room` if it has none but `other` is wanted. */
static void provide(double **own, const double *other, size_t count, double **room) {
  if (!*own && other)
    *own = *room = g_new(double, count);
}

static bool predict_batch(const TdSurrogate *surrogate, const TdPoints *points, TdPrediction both, TdFault *fault) {
  size_t inputs = surrogate->task.input_count;
  size_t outputs = surrogate->task.output_count;
  size_t cells = points->count * outputs;
  bool coupled = surrogate->type->coupled;
  g_autofree double *values = NULL;
  g_autofree double *gradients = NULL;
  TdPrediction asked = {.mean = both.mean, .mean_gradient = both.mean_gradient};
  if (coupled) {
    provide(&both.covariance, both.variance, cells * outputs, &values);
    provide(&both.covariance_gradient, both.variance_gradient, cells * outputs * inputs, &gradients);
    asked.covariance = both.covariance;
    asked.covariance_gradient = both.covariance_gradient;
  } else {
    provide(&both.variance, both.covariance, cells, &values);
    provide(&both.variance_gradient, both.covariance_gradient, cells * inputs, &gradients);
    asked.variance = both.variance;
    asked.variance_gradient = both.variance_gradient;
  }
  if (!surrogate->type->predict(surrogate->model, points, &asked, fault))
    return false;
  match_diagonals(coupled, points->count, outputs, 1, both.variance, both.covariance);
  match_diagonals(coupled, points->count, outputs, inputs, both.variance_gradient, both.covariance_gradient);
  return true;
}

static double *advance(double *array, size_t count) {
  return array ? array + count : NULL;
}

bool td_surrogate_predict(const TdSurrogate *surrogate, const TdPoints *points, const TdPrediction *prediction,
                          GError **error) {
  bool gradients = prediction->mean_gradient || prediction->variance_gradient || prediction->covariance_gradient;
  if (gradients && !surrogate->type->gradients)
    return td_fail(error, TD_ERROR_FAILED, "the surrogate %s has no gradients", surrogate->type->descriptor.name);
  TdPoints all = *points;
  g_autofree double *room = NULL;
  if (!locate(surrogate, &all, &room, error))
    return false;
  size_t inputs = surrogate->task.input_count;
  size_t outputs = surrogate->task.output_count;
  size_t most = 1 + BATCH_NUMBERS / (outputs * (surrogate->type->coupled ? outputs : 1) * (gradients ? inputs : 1));
  for (size_t first = 0; first < all.count; first += most) {
    TdPoints batch = {MIN(most, all.count - first), all.points + first * inputs,
                      all.candidates ? all.candidates + first : NULL};
    size_t cell = first * outputs;
    TdPrediction part = {prediction->mean + cell,
                         advance(prediction->variance, cell),
                         advance(prediction->covariance, cell * outputs),
                         advance(prediction->mean_gradient, cell * inputs),
                         advance(prediction->variance_gradient, cell * inputs),
                         advance(prediction->covariance_gradient, cell * outputs * inputs)};
    TdFault fault;
    fault.message[0] = '\0';
    if (!predict_batch(surrogate, &batch, part, &fault))
      return fail_with(surrogate, &fault, error);
  }
  return true;
}

bool td_surrogate_draw(const TdSurrogate *surrogate, const TdPoints *points, uint64_t seed, double *values,
                       GError **error) {
  if (!surrogate->type->draw)
    return td_fail(error, TD_ERROR_FAILED, "the surrogate %s cannot draw from its joint posterior",
                   surrogate->type->descriptor.name);
  TdPoints all = *points;
  g_autofree double *room = NULL;
  TdFault fault = {0};
  return locate(surrogate, &all, &room, error) &&
         (surrogate->type->draw(surrogate->model, &all, seed, values, &fault) || fail_with(surrogate, &fault, error));
}

double td_surrogate_log_likelihood(const TdSurrogate *surrogate) {
  return surrogate->ready && surrogate->type->log_likelihood ? surrogate->type->log_likelihood(surrogate->model) : NAN;
}

double td_surrogate_noise(const TdSurrogate *surrogate, size_t output) {
  return surrogate->ready && surrogate->type->noise ? surrogate->type->noise(surrogate->model, output) : 0;
}

void td_surrogate_hyperparameters(const TdSurrogate *surrogate, TdHyperparameterVisitor visit, void *user) {
  if (surrogate->ready && surrogate->type->hyperparameters)
    surrogate->type->hyperparameters(surrogate->model, visit, user);
}
