/* Test functions, as objectives for `optimize` and `compare`. doc/experiments.md gives their ranges and optima. */
#include <glib.h>
#include <math.h>
#include <tidings/plugin/objective.h>

#define HARTMANN_INPUTS 6
#define USUAL_LATENTS 3
#define PLUME_OUTPUTS 12

static bool check_counts(const TdObjective *objective, const TdEvaluation *evaluation, size_t inputs, size_t outputs,
                         TdFault *fault) {
  return (evaluation->input_count == inputs && evaluation->output_count == outputs) ||
         td_fault(fault, "%s has %zu inputs and %zu output%s, but the study has %zu and %zu",
                  objective->descriptor.name, inputs, outputs, outputs == 1 ? "" : "s", evaluation->input_count,
                  evaluation->output_count);
}

static double square(double value) {
  return value * value;
}

static bool evaluate_branin(const TdObjective *objective, const TdEvaluation *evaluation, TdFault *fault) {
  if (!check_counts(objective, evaluation, 2, 1, fault))
    return false;
  const double *x = evaluation->inputs;
  double valley = x[1] - 5.1 * square(x[0] / (2 * G_PI)) + 5 * x[0] / G_PI - 6;
  evaluation->outputs[0] = square(valley) + 10 * (1 - 1 / (8 * G_PI)) * cos(x[0]) + 10;
  return true;
}

/* Hartmann's function of the inputs, taken in a circle from the one at `shift`. */
static double hartmann(const double *x, size_t shift) {
  static const struct {
    double depth;
    double steepness[HARTMANN_INPUTS];
    double centre[HARTMANN_INPUTS];
  } wells[] = {
      {1.0, {10, 3, 17, 3.5, 1.7, 8}, {0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886}},
      {1.2, {0.05, 10, 17, 0.1, 8, 14}, {0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991}},
      {3.0, {3, 3.5, 1.7, 10, 17, 8}, {0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650}},
      {3.2, {17, 8, 0.05, 10, 0.1, 14}, {0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381}},
  };
  double value = 0;
  for (size_t well = 0; well < G_N_ELEMENTS(wells); well++) {
    double distance = 0;
    for (size_t input = 0; input < HARTMANN_INPUTS; input++)
      distance +=
          wells[well].steepness[input] * square(x[(input + shift) % HARTMANN_INPUTS] - wells[well].centre[input]);
    value -= wells[well].depth * exp(-distance);
  }
  return value;
}

static bool evaluate_hartmann(const TdObjective *objective, const TdEvaluation *evaluation, TdFault *fault) {
  if (!check_counts(objective, evaluation, HARTMANN_INPUTS, 1, fault))
    return false;
  evaluation->outputs[0] = hartmann(evaluation->inputs, 0);
  return true;
}

/* Output d is Σ_q W[d, q] hartmann(x shifted by q). W[d, q] is exp(2 sin(d q)), over its row's sum. */
static bool evaluate_mix(const TdObjective *objective, const TdEvaluation *evaluation, TdFault *fault) {
  bool counted = evaluation->input_count == HARTMANN_INPUTS + 1;
  if (!counted && !check_counts(objective, evaluation, HARTMANN_INPUTS, evaluation->output_count, fault))
    return false;
  double count = counted ? evaluation->inputs[HARTMANN_INPUTS] : USUAL_LATENTS;
  if (!(count >= 1 && count <= HARTMANN_INPUTS) || count != floor(count))
    return td_fault(fault, "the seventh input of %s counts the functions in the mix, so must be 1 to %d",
                    objective->descriptor.name, HARTMANN_INPUTS);
  double latents[HARTMANN_INPUTS];
  for (size_t latent = 0; latent < (size_t)count; latent++)
    latents[latent] = hartmann(evaluation->inputs, latent);
  for (size_t output = 0; output < evaluation->output_count; output++) {
    double sum = 0;
    double total = 0;
    for (size_t latent = 0; latent < (size_t)count; latent++) {
      double weight = exp(2 * sin((double)((output + 1) * (latent + 1))));
      sum += weight * latents[latent];
      total += weight;
    }
    evaluation->outputs[output] = sum / total;
  }
  return true;
}

/* The concentration at a distance from a unit mass that has diffused along a channel for some time. */
static double plume(double diffusivity, double distance, double time) {
  double spread = 4 * diffusivity * time;
  return time > 0 ? exp(-square(distance) / spread) / sqrt(G_PI * spread) : 0;
}

/* One decaying spill beside a wall that reflects it: 4 times, and within each, 3 places. */
static bool evaluate_environmental(const TdObjective *objective, const TdEvaluation *evaluation, TdFault *fault) {
  if (!check_counts(objective, evaluation, 4, PLUME_OUTPUTS, fault))
    return false;
  const double *x = evaluation->inputs;
  double mass = x[0], diffusivity = x[1], source = x[2], decay = x[3];
  double *output = evaluation->outputs;
  for (int time = 15; time <= 60; time += 15)
    for (int place = 0; place < 3; place++)
      *output++ = mass * exp(-time / decay) *
                  (plume(diffusivity, 1.5 * place - source, time) + plume(diffusivity, 1.5 * place + source, time));
  return true;
}

/* The two spills of Bliznyuk and others (2008): 3 places, and within each, 4 times. */
static bool evaluate_spill(const TdObjective *objective, const TdEvaluation *evaluation, TdFault *fault) {
  static const double places[] = {0, 1, 2.5};
  if (!check_counts(objective, evaluation, 4, PLUME_OUTPUTS, fault))
    return false;
  const double *x = evaluation->inputs;
  double mass = x[0], diffusivity = x[1], second_place = x[2], second_time = x[3];
  double *output = evaluation->outputs;
  for (const double *place = places; place < places + G_N_ELEMENTS(places); place++)
    for (int time = 15; time <= 60; time += 15)
      *output++ =
          mass * (plume(diffusivity, *place, time) + plume(diffusivity, *place - second_place, time - second_time));
  return true;
}

#define OBJECTIVE(name, evaluate, summary)                                                                             \
  &(const TdObjective){{sizeof(TdObjective), TD_KIND_OBJECTIVE, name, summary}, evaluate}.descriptor

TD_PLUGIN(OBJECTIVE("branin", evaluate_branin, "Branin's function: 2 inputs, 1 output, 3 equal minima."),
          OBJECTIVE("hartmann6", evaluate_hartmann, "Hartmann's function: 6 inputs, 1 output, 6 local minima."),
          OBJECTIVE("hartmann6_mix", evaluate_mix, "Mixes of hartmann6 on permuted inputs: 6 inputs, any outputs."),
          OBJECTIVE("environmental", evaluate_environmental, "A decaying pollutant: 4 inputs, 12 outputs."),
          OBJECTIVE("spill", evaluate_spill, "A pollutant spilt twice: 4 inputs, 12 outputs."));
