/* Map, filter, take and combine-latest. Each passes its inputs' batches on, and differs only in what it does with a
 * value. The callbacks hold a reference to the output, as whoever they call may drop the last other one. */
#include "stream/observable.h"

typedef struct Operator Operator;

typedef struct {
  Operator *owner;
  TdObservable *observable;
  TdSubscription *subscription;
  bool completed;
  /* Its latest value, for combine-latest; NULL before the first. */
  GArray *values;
  GArray *deviations;
} Input;

struct Operator {
  TdObservable *output;
  size_t input_count;
  Input *inputs;
  void (*next)(Operator *self, Input *input, const TdValue *value);
  size_t open_batches;
  bool changed; /* A combination is owed. */
  TdMapFunction map;
  TdFilterFunction keep;
  void *user;
  size_t count; /* Of a map's numbers, or of the values still to take. */
  double *result;
};

static void emit_combination(Operator *self) {
  self->changed = false;
  for (size_t index = 0; index < self->input_count; index++)
    if (!self->inputs[index].values)
      return;
  g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
  g_autoptr(GArray) deviations = g_array_new(false, false, sizeof(double));
  for (const Input *input = self->inputs; input < self->inputs + self->input_count; input++) {
    g_array_append_vals(values, input->values->data, input->values->len);
    g_array_append_vals(deviations, input->deviations->data, input->deviations->len);
  }
  td_observable_deliver(self->output, &(TdValue){.count = values->len,
                                                 .values = (const double *)(void *)values->data,
                                                 .sd = (const double *)(void *)deviations->data});
}

static void on_begin_batch(void *user) {
  Operator *self = ((Input *)user)->owner;
  if (self->open_batches++ == 0)
    td_subject_begin_batch(self->output);
}

static void on_end_batch(void *user) {
  Operator *self = ((Input *)user)->owner;
  if (--self->open_batches)
    return;
  g_autoptr(TdObservable) output = td_observable_ref(self->output);
  if (self->changed)
    emit_combination(self);
  td_subject_end_batch(output);
}

static void on_next(const TdValue *value, void *user) {
  Input *input = user;
  TdObservable *output = td_observable_ref(input->owner->output);
  input->owner->next(input->owner, input, value);
  td_observable_unref(output);
}

static void on_error(const GError *error, void *user) {
  td_subject_fail(((Input *)user)->owner->output, error);
}

static void on_complete(void *user) {
  Input *input = user;
  Operator *self = input->owner;
  input->completed = true;
  for (size_t index = 0; index < self->input_count; index++)
    if (!self->inputs[index].completed)
      return;
  td_subject_complete(self->output);
}

static void disconnect_inputs(void *state) {
  Operator *self = state;
  self->changed = false;
  for (Input *input = self->inputs; input < self->inputs + self->input_count; input++) {
    g_clear_pointer(&input->subscription, td_subscription_free);
    g_clear_pointer(&input->values, g_array_unref);
    g_clear_pointer(&input->deviations, g_array_unref);
  }
}

/* An input that has already ended may end the output in the middle of this. */
static void connect_inputs(void *state) {
  static const TdObserver observer = {on_next, on_error, on_complete, on_begin_batch, on_end_batch};
  Operator *self = state;
  for (Input *input = self->inputs; input < self->inputs + self->input_count; input++)
    input->subscription = td_observable_subscribe(input->observable, &observer, input);
  if (!td_observable_has_subscribers(self->output))
    disconnect_inputs(self);
}

static void free_operator(void *state) {
  Operator *self = state;
  for (size_t index = 0; index < self->input_count; index++)
    td_observable_unref(self->inputs[index].observable);
  g_free(self->inputs);
  g_free(self->result);
  g_free(self);
}

static TdObservable *operator_new(size_t count, TdObservable *const *inputs, Operator settings) {
  static const TdProducer producer = {connect_inputs, disconnect_inputs, free_operator};
  Operator *self = g_memdup2(&settings, sizeof settings);
  self->input_count = count;
  self->inputs = g_new(Input, count);
  for (size_t index = 0; index < count; index++)
    self->inputs[index] = (Input){.owner = self, .observable = td_observable_ref(inputs[index])};
  self->output = td_observable_new(&producer, self);
  return self->output;
}

static void map_next(Operator *self, G_GNUC_UNUSED Input *input, const TdValue *value) {
  self->map(value, self->result, self->user);
  td_subject_emit(self->output, self->count, self->result);
}

TdObservable *td_observable_map(TdObservable *input, size_t count, TdMapFunction function, void *user) {
  return operator_new(
      1, &input,
      (Operator){.next = map_next, .map = function, .user = user, .count = count, .result = g_new0(double, count)});
}

static void filter_next(Operator *self, G_GNUC_UNUSED Input *input, const TdValue *value) {
  if (self->keep(value, self->user))
    td_observable_deliver(self->output, value);
}

TdObservable *td_observable_filter(TdObservable *input, TdFilterFunction keep, void *user) {
  return operator_new(1, &input, (Operator){.next = filter_next, .keep = keep, .user = user});
}

static void take_next(Operator *self, G_GNUC_UNUSED Input *input, const TdValue *value) {
  if (self->count == 0)
    return;
  self->count--;
  td_observable_deliver(self->output, value);
  if (self->count == 0)
    td_subject_complete(self->output);
}

TdObservable *td_observable_take(TdObservable *input, size_t count) {
  TdObservable *output = operator_new(1, &input, (Operator){.next = take_next, .count = count});
  if (count == 0)
    td_subject_complete(output);
  return output;
}

/* NULL numbers are zeros. */
static void keep_numbers(GArray **kept, size_t count, const double *numbers) {
  if (!*kept)
    *kept = g_array_new(false, true, sizeof(double));
  g_array_set_size(*kept, 0);
  if (numbers)
    g_array_append_vals(*kept, numbers, count);
  else
    g_array_set_size(*kept, count);
}

static void combine_next(Operator *self, Input *input, const TdValue *value) {
  keep_numbers(&input->values, value->count, value->values);
  keep_numbers(&input->deviations, value->count, value->sd);
  self->changed = true;
  if (!self->open_batches)
    emit_combination(self);
}

TdObservable *td_observable_combine_latest(size_t count, TdObservable *const *inputs) {
  TdObservable *output = operator_new(count, inputs, (Operator){.next = combine_next});
  if (count == 0)
    td_subject_complete(output);
  return output;
}
