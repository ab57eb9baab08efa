/* Matérn processes of smoothness order - 1/2, as the state (value, slope, curvature).
 *
 * With rate = sqrt(2 order - 1) / length and z = rate * step, state k in units of rate^k follows dx/dz = F x + noise
 * on its last element, where F's last row is minus the binomial coefficients. So the transition is A(z) = exp(F z),
 * and the noise is the integral of intensity * h h', h being A's last column. */
#include "nodes/process.h"

#include <math.h>

#define MOST_ORDER 3
#define INLINE static inline __attribute__((always_inline))
#define EACH(index, count) _Pragma("GCC unroll 3") for (size_t index = 0; (index) < (count); (index)++)

typedef struct {
  double transition[MOST_ORDER][MOST_ORDER];
  double noise[MOST_ORDER][MOST_ORDER]; /* The lower triangle. */
} Step;

static const double intensities[MOST_ORDER] = {2, 4, 16.0 / 3};
static const double binomials[MOST_ORDER][MOST_ORDER] = {{1}, {1, 2}, {1, 3, 3}};

/* Each entry of the noise is written so that nothing cancels as z goes to 0. */
INLINE Step unit_step(size_t order, double z, double e) {
  double tail = td_process_tail(2 * (int)order - 1, 2 * z, e * e);
  if (order == 1)
    return (Step){{{e}}, {{tail}}};
  if (order == 2)
    return (Step){{{e * (1 + z), e * z}, {-e * z, e * (1 - z)}}, {{tail}, {2 * z * z * e * e, tail + 4 * z * e * e}}};
  double half = z * z / 2;
  double value = e * half;
  double slope = e * (z - half);
  double slope_noise = tail * (1.0 / 3) + e * e * z * z * z * (4 - z) * (4.0 / 9);
  double q = intensities[2];
  return (Step){{{e * (1 + z + half), e * z * (1 + z), value},
                 {-value, e * (1 + z - z * z), slope},
                 {-slope, e * z * (z - 3), e * (1 - 2 * z + half)}},
                {{tail},
                 {q / 2 * value * value, slope_noise},
                 {q * value * slope - slope_noise, q / 2 * slope * slope, tail + q * e * e * z * (1 - z + z * z)}}};
}

/* The lanes of one process. */
typedef struct {
  const double *length;
  const double *variance;
  double rate[TD_LANES];
  double z[TD_LANES];
  double decay[TD_LANES];
} Lanes;

INLINE void scale_steps(size_t order, const TdBinding *binding, const TdLinearBlock *block, size_t count,
                        size_t process, Lanes *lanes) {
  const double *step = td_process_lanes(binding, block, PROCESS_STEP, process, td_process_endless);
  lanes->length = td_process_lanes(binding, block, PROCESS_LENGTH, process, NULL);
  lanes->variance = td_process_lanes(binding, block, PROCESS_VARIANCE, process, td_process_ones);
  for (size_t lane = 0; lane < count; lane++) {
    lanes->rate[lane] = sqrt(2.0 * order - 1) / lanes->length[lane];
    double z = lanes->rate[lane] * step[lane];
    lanes->z[lane] = z > PROCESS_ENDLESS ? PROCESS_ENDLESS : z;
    lanes->decay[lane] = -lanes->z[lane];
  }
  if (count == 1)
    lanes->decay[0] = exp(lanes->decay[0]);
  else
    td_vector_exp(count, lanes->decay, lanes->decay);
}

/* rate^power, for powers from -2 to 4. */
INLINE double scale(size_t order, const Lanes *lanes, size_t lane, int power) {
  double base = power < 0 ? lanes->length[lane] * (1 / sqrt(2.0 * order - 1)) : lanes->rate[lane];
  double square = base * base;
  return power == 0                  ? 1
         : power == 1 || power == -1 ? base
         : power == 3                ? square * base
         : power == 4                ? square * square
                                     : square;
}

/* The lanes of one process's entries. The stationary state has no transition, whose lanes are then `absent`. */
typedef struct {
  double *transition[MOST_ORDER][MOST_ORDER];
  double *noise[MOST_ORDER][MOST_ORDER];
} Entries;

INLINE Entries find_entries(size_t order, const TdBinding *binding, const TdLinearBlock *block, size_t process,
                            double *absent) {
  size_t size = binding->output.sizes[0];
  Entries entries;
  EACH(row, order) EACH(column, order) {
    size_t place = (row * (size / order) + process) * size + column * (size / order) + process;
    entries.transition[row][column] = binding->given[PROCESS_PREVIOUS] ? block->transition[place] : absent;
    entries.noise[row][column] = block->covariance[place];
  }
  return entries;
}

INLINE void fill(size_t order, const TdBinding *binding, const TdLinearBlock *block, size_t count) {
  for (size_t process = 0; process < binding->output.sizes[0] / order; process++) {
    Lanes lanes;
    double unused[TD_LANES];
    scale_steps(order, binding, block, count, process, &lanes);
    Entries entries = find_entries(order, binding, block, process, unused);
    TD_INDEPENDENT for (size_t lane = 0; lane < count; lane++) {
      Step step = unit_step(order, lanes.z[lane], lanes.decay[lane]);
      EACH(row, order) EACH(column, order) {
        entries.transition[row][column][lane] =
            step.transition[row][column] * scale(order, &lanes, lane, (int)row - (int)column);
        if (column <= row)
          entries.noise[row][column][lane] =
              step.noise[row][column] * lanes.variance[lane] * scale(order, &lanes, lane, (int)(row + column));
      }
    }
  }
}

/* The adjoints of z, of log(rate) where it scales the entries, and of the variance. */
typedef struct {
  double z, log_rate, variance;
} Pull;

INLINE Pull pull_back(size_t order, const Lanes *lanes, const Entries *adjoints, size_t lane) {
  Step step = unit_step(order, lanes->z[lane], lanes->decay[lane]);
  Pull pull = {0};
  EACH(row, order) EACH(column, order) {
    double weight = adjoints->transition[row][column][lane] * scale(order, lanes, lane, (int)row - (int)column);
    double slope = row + 1 < order ? step.transition[(row + 1) % MOST_ORDER][column] : 0;
    EACH(inner, order) slope -= row + 1 < order ? 0 : binomials[order - 1][inner] * step.transition[inner][column];
    pull.z += weight * slope;
    pull.log_rate += weight * step.transition[row][column] * ((double)row - (double)column);
    if (column > row)
      continue;
    weight = adjoints->noise[row][column][lane] * scale(order, lanes, lane, (int)(row + column));
    pull.variance += weight * step.noise[row][column];
    weight *= lanes->variance[lane];
    pull.z += weight * intensities[order - 1] * step.transition[row][order - 1] * step.transition[column][order - 1];
    pull.log_rate += weight * step.noise[row][column] * (double)(row + column);
  }
  return pull;
}

INLINE void add_adjoints(size_t order, const TdBinding *binding, const TdLinearBlock *block,
                         const TdLinearBlock *adjoints) {
  double zeros[TD_LANES] = {0};
  double unused[TD_LANES] = {0};
  for (size_t process = 0; process < binding->output.sizes[0] / order; process++) {
    Lanes lanes;
    scale_steps(order, binding, block, block->count, process, &lanes);
    Entries entries = find_entries(order, binding, adjoints, process, zeros);
    double *step = td_process_lanes(binding, adjoints, PROCESS_STEP, process, unused);
    double *length = td_process_lanes(binding, adjoints, PROCESS_LENGTH, process, unused);
    double *variance = td_process_lanes(binding, adjoints, PROCESS_VARIANCE, process, unused);
    TD_INDEPENDENT for (size_t lane = 0; lane < block->count; lane++) {
      Pull pull = pull_back(order, &lanes, &entries, lane);
      step[lane] += pull.z * lanes.rate[lane];
      length[lane] -= (pull.log_rate + pull.z * lanes.z[lane]) / lanes.length[lane];
      variance[lane] += pull.variance;
    }
  }
}

static TdEntry structure(size_t order, const TdBinding *binding, TdPart part, size_t row, size_t column) {
  size_t processes = binding->output.sizes[0] / order;
  return part != TD_PART_OFFSET && row % processes == column % processes ? TD_ENTRY_ANY : TD_ENTRY_ZERO;
}

/* The callbacks and the descriptor for one order. A single lane, as in a stream, gets a copy without the loops. */
#define DEFINE(name, order, summary)                                                                                   \
  static bool name##_bind(TdBinding *binding, TdFault *fault) {                                                        \
    return td_process_bind(&td_##name##_node, order, binding, fault);                                                  \
  }                                                                                                                    \
  static TdEntry name##_structure(const TdBinding *binding, TdPart part, size_t row, size_t column) {                  \
    return structure(order, binding, part, row, column);                                                               \
  }                                                                                                                    \
  TD_VECTORIZED static bool name##_evaluate(const TdBinding *binding, const TdLinearBlock *block, TdFault *fault) {    \
    if (block->count == 1)                                                                                             \
      fill(order, binding, block, 1);                                                                                  \
    else                                                                                                               \
      fill(order, binding, block, block->count);                                                                       \
    return td_process_check(&td_##name##_node, binding, block, fault);                                                 \
  }                                                                                                                    \
  TD_VECTORIZED static void name##_adjoint(const TdBinding *binding, const TdLinearBlock *block,                       \
                                           const TdLinearBlock *adjoints) {                                            \
    add_adjoints(order, binding, block, adjoints);                                                                     \
  }                                                                                                                    \
  static const TdLinearRules name##_rules = {false, name##_structure, name##_evaluate, name##_adjoint};                \
  const TdNode td_##name##_node = {.descriptor = {sizeof(TdNode), TD_KIND_NODE, #name, summary},                       \
                                   .ports = {PROCESS_PORTS},                                                           \
                                   .bind = name##_bind,                                                                \
                                   .linear = &name##_rules}

DEFINE(matern12, 1, "A step of Matérn-1/2 processes: their values.");
DEFINE(matern32, 2, "A step of Matérn-3/2 processes: their values, then their slopes.");
DEFINE(matern52, 3, "A step of Matérn-5/2 processes: their values, slopes and curvatures.");
