/* The kernel variance * exp(-step / length) * cos(2 pi step / period), as the state (value, quadrature).
 * A step turns the state and damps it by d = exp(-step / length), and adds noise of variance * (1 - d^2) to each. */
#include "nodes/process.h"

#include <math.h>

#define INLINE static inline __attribute__((always_inline))

/* The lanes of one process. */
typedef struct {
  const double *length;
  const double *variance;
  const double *period;
  double z[TD_LANES]; /* step / length */
  double angle[TD_LANES];
  double decay[TD_LANES];
  double cosine[TD_LANES];
  double sine[TD_LANES];
} Lanes;

static bool bind(TdBinding *binding, TdFault *fault) {
  return td_process_bind(&td_oscillator_node, 2, binding, fault);
}

static TdEntry structure(const TdBinding *binding, TdPart part, size_t row, size_t column) {
  size_t processes = binding->output.sizes[0] / 2;
  bool used =
      part == TD_PART_TRANSITION ? row % processes == column % processes : part == TD_PART_COVARIANCE && row == column;
  return used ? TD_ENTRY_ANY : TD_ENTRY_ZERO;
}

INLINE void scale_steps(const TdBinding *binding, const TdLinearBlock *block, size_t process, Lanes *lanes) {
  const double *step = td_process_lanes(binding, block, PROCESS_STEP, process, td_process_endless);
  lanes->length = td_process_lanes(binding, block, PROCESS_LENGTH, process, NULL);
  lanes->period = td_process_lanes(binding, block, PROCESS_PERIOD, process, NULL);
  lanes->variance = td_process_lanes(binding, block, PROCESS_VARIANCE, process, td_process_ones);
  for (size_t lane = 0; lane < block->count; lane++) {
    double z = step[lane] / lanes->length[lane];
    lanes->z[lane] = z > PROCESS_ENDLESS ? PROCESS_ENDLESS : z;
    lanes->angle[lane] = z > PROCESS_ENDLESS ? 0 : 2 * M_PI * step[lane] / lanes->period[lane];
    lanes->decay[lane] = -lanes->z[lane];
  }
  td_vector_exp(block->count, lanes->decay, lanes->decay);
  td_vector_cos(block->count, lanes->angle, lanes->cosine);
  td_vector_sin(block->count, lanes->angle, lanes->sine);
}

/* The lanes of one process's entries. The stationary state has no transition, whose lanes are then `absent`. */
typedef struct {
  double *transition[2][2];
  double *noise[2];
} Entries;

INLINE Entries find_entries(const TdBinding *binding, const TdLinearBlock *block, size_t process, double *absent) {
  size_t size = binding->output.sizes[0];
  size_t states[] = {process, size / 2 + process};
  Entries entries;
  for (size_t row = 0; row < 2; row++) {
    for (size_t column = 0; column < 2; column++)
      entries.transition[row][column] =
          binding->given[PROCESS_PREVIOUS] ? block->transition[states[row] * size + states[column]] : absent;
    entries.noise[row] = block->covariance[states[row] * (size + 1)];
  }
  return entries;
}

TD_VECTORIZED static bool evaluate(const TdBinding *binding, const TdLinearBlock *block, TdFault *fault) {
  for (size_t process = 0; process < binding->output.sizes[0] / 2; process++) {
    Lanes lanes;
    double unused[TD_LANES];
    scale_steps(binding, block, process, &lanes);
    Entries entries = find_entries(binding, block, process, unused);
    TD_INDEPENDENT for (size_t lane = 0; lane < block->count; lane++) {
      double decay = lanes.decay[lane];
      entries.transition[0][0][lane] = entries.transition[1][1][lane] = decay * lanes.cosine[lane];
      entries.transition[1][0][lane] = decay * lanes.sine[lane];
      entries.transition[0][1][lane] = -decay * lanes.sine[lane];
      entries.noise[0][lane] = entries.noise[1][lane] =
          lanes.variance[lane] * td_process_tail(1, 2 * lanes.z[lane], decay * decay);
    }
  }
  return td_process_check(&td_oscillator_node, binding, block, fault);
}

TD_VECTORIZED static void adjoint(const TdBinding *binding, const TdLinearBlock *block, const TdLinearBlock *adjoints) {
  double zeros[TD_LANES] = {0};
  double unused[TD_LANES] = {0};
  Lanes lanes = {0};
  for (size_t process = 0; process < binding->output.sizes[0] / 2; process++) {
    scale_steps(binding, block, process, &lanes);
    Entries entries = find_entries(binding, adjoints, process, zeros);
    double *step = td_process_lanes(binding, adjoints, PROCESS_STEP, process, unused);
    double *length = td_process_lanes(binding, adjoints, PROCESS_LENGTH, process, unused);
    double *period = td_process_lanes(binding, adjoints, PROCESS_PERIOD, process, unused);
    double *variance = td_process_lanes(binding, adjoints, PROCESS_VARIANCE, process, unused);
    TD_INDEPENDENT for (size_t lane = 0; lane < block->count; lane++) {
      double decay = lanes.decay[lane];
      double along = entries.transition[0][0][lane] + entries.transition[1][1][lane];
      double across = entries.transition[1][0][lane] - entries.transition[0][1][lane];
      double noise = entries.noise[0][lane] + entries.noise[1][lane];
      double z =
          decay * (2 * noise * lanes.variance[lane] * decay - along * lanes.cosine[lane] - across * lanes.sine[lane]);
      double angle = decay * (across * lanes.cosine[lane] - along * lanes.sine[lane]);
      step[lane] += z / lanes.length[lane] + angle * 2 * M_PI / lanes.period[lane];
      length[lane] -= z * lanes.z[lane] / lanes.length[lane];
      period[lane] -= angle * lanes.angle[lane] / lanes.period[lane];
      variance[lane] += noise * td_process_tail(1, 2 * lanes.z[lane], decay * decay);
    }
  }
}

static const TdLinearRules rules = {.structure = structure, .evaluate = evaluate, .adjoint = adjoint};

const TdNode td_oscillator_node = {
    .descriptor = {sizeof(TdNode), TD_KIND_NODE, "oscillator",
                   "A step of damped cycles: their values, then their quadratures."},
    .ports = {PROCESS_PORTS, {"period", TD_PORT_NAMED}},
    .bind = bind,
    .linear = &rules,
};
