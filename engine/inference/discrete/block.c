#include "inference/discrete/block.h"

#include <math.h>
#include <tidings/vector.h>

/* A link within the block. */
typedef struct {
  size_t first; /* The lanes where it stands. */
  size_t end;
  bool in_transition;
  double *weights;
} Stretch;

struct TdChainBlock {
  TdDiscrete *system;
  const TdStates *states;
  const TdDiscreteSteps *kernels;
  TdStepBlock steps;
  Stretch *stretches;
  gint64 row;
  size_t lanes;
  bool in_logs;         /* The filtered and predicted messages are logs, as they would underflow. */
  bool transition_kept; /* It holds at any row with the same links. */
  double transition_peak;
};

#define AT(array, state) (block->steps.array + (state)*TD_STATE_STRIDE)

TdChainBlock *td_chain_block_new(TdDiscrete *system, const TdStates *states) {
  TdChainBlock *block = g_new0(TdChainBlock, 1);
  size_t size = states->size;
  *block = (TdChainBlock){.system = system, .states = states, .kernels = TD_BEST(td_discrete_steps)};
  block->stretches = g_new0(Stretch, states->link_count);
  TdStepBlock *steps = &block->steps;
  steps->size = size;
  steps->stride = (size + TD_WIDEST - 1) / TD_WIDEST * TD_WIDEST;
  double *memory = g_aligned_alloc0(steps->stride * (6 * TD_STATE_STRIDE + 4 * size + 2), sizeof(double), 64);
  double **arrays[] = {&steps->likelihoods, &steps->log_likelihoods, &steps->filtered,  &steps->predicted,
                       &steps->smoothed,    &steps->ratios,          &steps->transition};
  for (size_t index = 0; index < G_N_ELEMENTS(arrays); index++)
    *arrays[index] = memory + index * size * TD_STATE_STRIDE;
  steps->work = steps->transition + 2 * size * steps->stride;
  steps->log_transition = steps->work + 2 * steps->stride;
  return block;
}

void td_chain_block_free(TdChainBlock *block) {
  for (size_t number = 0; number < block->states->link_count; number++)
    g_free(block->stretches[number].weights);
  g_aligned_free(block->steps.likelihoods);
  g_free(block->stretches);
  g_free(block);
}

void td_chain_block_invalidate(TdChainBlock *block) {
  block->transition_kept = false;
}

static TdIndices indices_of(const TdChainBlock *block, const TdLink *link, TdRange range) {
  return td_range_indices(range, block->system->graph, block->system->rows, &link->origin);
}

static bool add_static_link(TdChainBlock *block, const TdLink *link, double *message, GError **error) {
  TdPotential *potential = link->potential;
  for (gint64 index = link->origin.plate.first; index <= link->origin.plate.last; index++) {
    if (!td_potential_run(potential, index, 1, error) || !td_potential_check(block->system, potential, 0, error))
      return false;
    for (size_t state = 0; state < block->states->kept; state++)
      message[state] += potential->registers[link->after[state]].values[0];
    if (isinf(td_log_sum_exp(block->states->kept, message)))
      return td_potential_fail_impossible(potential, index, error);
  }
  return true;
}

bool td_chain_block_start(TdChainBlock *block, double *message, GError **error) {
  const TdStates *states = block->states;
  for (size_t state = 0; state < states->size; state++)
    message[state] = state < states->kept ? 0 : -INFINITY;
  for (const TdLink *link = states->links; link < states->links + states->link_count; link++)
    if (!link->by_row && link->potential->logs && !add_static_link(block, link, message, error))
      return false;
  message[states->size] = td_log_sum_exp(states->size, message);
  for (size_t state = 0; state < states->size; state++)
    message[state] -= message[states->size];
  return true;
}

static void add_log_likelihoods(TdChainBlock *block, const TdLink *link, const Stretch *stretch) {
  for (size_t state = 0; state < block->steps.size; state++) {
    const TdRegister *logs = &link->potential->registers[link->after[state]];
    if (logs->mask)
      block->kernels->add(stretch->end - stretch->first, logs->values, AT(log_likelihoods, state) + stretch->first);
    else
      for (size_t lane = stretch->first; lane < stretch->end; lane++)
        AT(log_likelihoods, state)[lane] += logs->values[0];
  }
}

static bool evaluate_links(TdChainBlock *block, GError **error) {
  TdRange range = {block->row, block->row + (gint64)block->lanes - 1, false};
  memset(block->steps.log_likelihoods, 0, block->steps.size * TD_STATE_STRIDE * sizeof(double));
  for (size_t number = 0; number < block->states->link_count; number++) {
    const TdLink *link = &block->states->links[number];
    Stretch *stretch = &block->stretches[number];
    TdIndices indices = indices_of(block, link, range);
    size_t count = td_indices_count(indices);
    stretch->first = count ? (size_t)(indices.first + link->shift - block->row) : 0;
    stretch->end = stretch->first + count;
    if (count == 0 || !link->potential->logs)
      continue;
    if (!td_potential_run(link->potential, indices.first, count, error))
      return false;
    if (!link->before)
      add_log_likelihoods(block, link, stretch);
  }
  return true;
}

static bool stands_at(const Stretch *stretch, size_t lane) {
  return lane >= stretch->first && lane < stretch->end;
}

static void build_transition(TdChainBlock *block, size_t lane) {
  TdStepBlock *steps = &block->steps;
  size_t size = steps->size;
  double *logs = steps->log_transition;
  for (size_t pair = 0; pair < size * size; pair++)
    logs[pair] = block->states->follows[pair] ? 0 : -INFINITY;
  for (size_t number = 0; number < block->states->link_count; number++) {
    const TdLink *link = &block->states->links[number];
    for (size_t before = 0; link->before && block->stretches[number].in_transition && before < size; before++)
      for (size_t after = 0; after < size; after++)
        logs[before * size + after] +=
            td_register_get(&link->potential->registers[link->before[before] + link->after[after]],
                            lane - block->stretches[number].first);
  }
  double peak = -INFINITY;
  for (size_t pair = 0; pair < size * size; pair++)
    peak = MAX(peak, logs[pair]);
  double *chances = logs + size * size;
  for (size_t pair = 0; pair < size * size; pair++)
    chances[pair] = logs[pair] - peak;
  td_vector_exp(size * size, chances, chances);
  for (size_t before = 0; before < size; before++)
    for (size_t after = 0; after < size; after++)
      steps->transition[(size + after) * steps->stride + before] = steps->transition[before * steps->stride + after] =
          chances[before * size + after];
  block->transition_peak = peak;
}

/* Makes the transition that of `lane`, and returns the lanes around it where it is the same. */
static Stretch take_transition(TdChainBlock *block, size_t lane) {
  Stretch run = {.end = block->lanes};
  bool shared = true;
  for (size_t number = 0; number < block->states->link_count; number++) {
    const TdLink *link = &block->states->links[number];
    Stretch *stretch = &block->stretches[number];
    if (!link->before || !link->potential->logs)
      continue;
    block->transition_kept &= stretch->in_transition == stands_at(stretch, lane);
    stretch->in_transition = stands_at(stretch, lane);
    shared &= !stretch->in_transition || link->potential->shared;
    size_t edges[] = {stretch->first, stretch->end};
    for (size_t edge = 0; edge < 2; edge++)
      if (edges[edge] <= lane)
        run.first = MAX(run.first, edges[edge]);
      else
        run.end = MIN(run.end, edges[edge]);
  }
  if (!block->transition_kept)
    build_transition(block, lane);
  block->transition_kept = shared;
  return shared ? run : (Stretch){.first = lane, .end = lane + 1};
}

static bool forward_scaled(TdChainBlock *block, const double *before, double *after) {
  TdStepBlock *steps = &block->steps;
  size_t last = block->lanes - 1;
  double evidence = 0;
  td_vector_exp(steps->size, before, steps->work);
  for (size_t state = 0; state < steps->size; state++)
    AT(filtered, state)[0] = steps->work[state];
  block->kernels->scale(steps, block->lanes);
  for (size_t lane = 0, end; lane < block->lanes; lane = end) {
    end = take_transition(block, lane).end;
    if (!block->kernels->forward(steps, lane, end))
      return false;
    evidence += block->transition_peak * (double)(end - lane);
  }
  if (!after)
    return true;
  double logs[TD_LANES];
  td_vector_log(block->lanes, steps->inverses, logs);
  evidence += block->kernels->sum(block->lanes, steps->peaks) - block->kernels->sum(block->lanes, logs);
  for (size_t state = 0; state < steps->size; state++)
    steps->work[state] = AT(predicted, state)[last];
  td_vector_log(steps->size, steps->work, after);
  for (size_t state = 0; state < steps->size; state++)
    after[state] += AT(log_likelihoods, state)[last] - steps->peaks[last] + logs[last];
  after[steps->size] = before[steps->size] + evidence;
  return true;
}

static bool fail_at_lane(const TdChainBlock *block, size_t lane, GError **error) {
  const TdLink *last = block->states->links;
  for (size_t number = 0; number < block->states->link_count; number++) {
    const TdLink *link = &block->states->links[number];
    if (!link->potential->logs || !stands_at(&block->stretches[number], lane))
      continue;
    if (!td_potential_check(block->system, link->potential, lane - block->stretches[number].first, error))
      return false;
    last = link;
  }
  return td_potential_fail_impossible(last->potential, block->row + (gint64)lane - last->shift, error);
}

static bool forward_in_logs(TdChainBlock *block, const double *before, double *after, GError **error) {
  TdStepBlock *steps = &block->steps;
  size_t size = steps->size;
  for (size_t state = 0; state < size; state++)
    AT(filtered, state)[0] = before[state];
  after[size] = before[size];
  for (size_t lane = 0; lane < block->lanes; lane++) {
    take_transition(block, lane);
    for (size_t state = 0; state < size; state++) {
      for (size_t source = 0; source < size; source++)
        steps->work[source] = AT(filtered, source)[lane] + steps->log_transition[source * size + state];
      AT(predicted, state)[lane] = td_log_sum_exp(size, steps->work);
      after[state] = AT(predicted, state)[lane] + AT(log_likelihoods, state)[lane];
    }
    double total = td_log_sum_exp(size, after);
    if (!isfinite(total))
      return fail_at_lane(block, lane, error);
    after[size] += total;
    for (size_t state = 0; state < size; state++)
      AT(filtered, state)[lane + 1] = after[state] -= total;
  }
  return true;
}

bool td_chain_block_forward(TdChainBlock *block, gint64 row, size_t lanes, const double *before, double *after,
                            GError **error) {
  block->row = row;
  block->lanes = lanes;
  if (!evaluate_links(block, error))
    return false;
  block->in_logs = !forward_scaled(block, before, after);
  g_autofree double *unwanted = block->in_logs && !after ? g_new(double, block->steps.size + 1) : NULL;
  return !block->in_logs || forward_in_logs(block, before, after ? after : unwanted, error);
}

static double *clear_weights(TdChainBlock *block, size_t number) {
  size_t count = block->states->links[number].potential->domain.assignments * TD_LANES;
  Stretch *stretch = &block->stretches[number];
  if (!stretch->weights)
    stretch->weights = g_new(double, count + TD_LANES);
  return memset(stretch->weights, 0, count * sizeof(double));
}

static double pair_from_logs(const TdChainBlock *block, size_t before, size_t after, size_t lane) {
  double smoothed = AT(smoothed, after)[lane + 1];
  double log_share = AT(filtered, before)[lane] + block->steps.log_transition[before * block->steps.size + after];
  return smoothed == 0 || isinf(log_share) ? 0 : smoothed * exp(log_share - AT(predicted, after)[lane]);
}

static void backward_in_logs(TdChainBlock *block, Stretch run) {
  for (size_t lane = run.end; lane-- > run.first;)
    for (size_t before = 0; before < block->steps.size; before++) {
      AT(smoothed, before)[lane] = 0;
      for (size_t after = 0; after < block->steps.size; after++)
        AT(smoothed, before)[lane] += pair_from_logs(block, before, after, lane);
    }
}

static void add_pair_weights(TdChainBlock *block, const TdLink *link, double *weights, Stretch run) {
  size_t size = block->steps.size;
  for (size_t before = 0; before < size; before++)
    for (size_t after = 0; after < size; after++) {
      double *sums = weights + (link->before[before] + link->after[after]) * TD_LANES;
      if (block->in_logs)
        for (size_t lane = run.first; lane < run.end; lane++)
          sums[lane] += pair_from_logs(block, before, after, lane);
      else
        block->kernels->add_products(run.end - run.first, block->steps.transition[before * block->steps.stride + after],
                                     AT(filtered, before) + run.first, AT(ratios, after) + run.first, sums + run.first);
    }
}

static bool is_visited(const TdChainBlock *block, size_t number) {
  return block->states->links[number].potential->wanted && block->stretches[number].end > 0;
}

static bool visit_link(TdChainBlock *block, size_t number, TdRange range, TdWeightVisitor visitor, GError **error) {
  const TdLink *link = &block->states->links[number];
  double *weights = block->stretches[number].weights;
  for (size_t state = 0; !link->before && state < block->steps.size; state++)
    block->kernels->add(block->lanes, AT(smoothed, state) + 1, weights + link->after[state] * TD_LANES);
  range = (TdRange){MAX(range.first, block->row), MIN(range.last, block->row + (gint64)block->lanes - 1), false};
  TdIndices indices = indices_of(block, link, range);
  return td_indices_count(indices) == 0 || visitor(link->potential, indices.first, td_indices_count(indices),
                                                   weights + (indices.first + link->shift - block->row), error);
}

bool td_chain_block_backward(TdChainBlock *block, double *posterior, TdRange range, TdWeightVisitor visitor,
                             GError **error) {
  const TdStates *states = block->states;
  for (size_t state = 0; state < states->size; state++)
    AT(smoothed, state)[block->lanes] = posterior[state];
  for (size_t number = 0; number < states->link_count; number++)
    if (is_visited(block, number))
      clear_weights(block, number);
  for (Stretch run = {.first = block->lanes}; run.first > 0;) {
    run = take_transition(block, run.first - 1);
    if (block->in_logs)
      backward_in_logs(block, run);
    else
      block->kernels->backward(&block->steps, run.first, run.end);
    for (size_t number = 0; number < states->link_count; number++)
      if (is_visited(block, number) && states->links[number].before)
        add_pair_weights(block, &states->links[number], block->stretches[number].weights, run);
  }
  double total = 0;
  for (size_t state = 0; state < states->size; state++)
    total += AT(smoothed, state)[0];
  for (size_t state = 0; state < states->size; state++)
    posterior[state] = AT(smoothed, state)[0] / total;
  for (size_t number = 0; number < states->link_count; number++)
    if (is_visited(block, number) && !visit_link(block, number, range, visitor, error))
      return false;
  return true;
}

bool td_chain_block_visit_statics(TdChainBlock *block, const double *posterior, TdWeightVisitor visitor,
                                  GError **error) {
  for (size_t number = 0; number < block->states->link_count; number++) {
    const TdLink *link = &block->states->links[number];
    if (link->by_row || !link->potential->wanted)
      continue;
    double *weights = clear_weights(block, number);
    for (size_t state = 0; state < block->steps.size; state++)
      weights[link->after[state] * TD_LANES] += posterior[state];
    for (gint64 index = link->origin.plate.first; index <= link->origin.plate.last; index++)
      if (!visitor(link->potential, index, 1, weights, error))
        return false;
  }
  return true;
}
