/* The memory of the fast form. Its arithmetic is in moments_forward.h and moments_backward.h. */
#include "inference/chain/moments.h"

static double *allocate(size_t count) {
  return g_aligned_alloc0(count + TD_WIDEST, sizeof(double), TD_WIDEST * sizeof(double));
}

/* Untouched pages of the tape cost nothing, so evidence alone stays small. */
static double *reserve(size_t count) {
  return g_aligned_alloc(count + TD_WIDEST, sizeof(double), TD_WIDEST * sizeof(double));
}

static size_t padded(size_t count) {
  return (count + TD_WIDEST - 1) / TD_WIDEST * TD_WIDEST;
}

static size_t tape_size(const TdMoments *moments) {
  return moments->state_room + moments->update_room + padded(TD_LANES + 1);
}

void td_moments_choose_tape(TdMoments *moments, size_t tape) {
  moments->states = moments->tapes + tape * tape_size(moments);
  moments->updates = moments->states + moments->state_room;
  moments->update_ends = (size_t *)(moments->updates + moments->update_room);
}

TdMoments *td_moments_new(const TdChainPlan *plan, size_t most_rows, size_t tape_bytes) {
  size_t size = plan->size;
  TdMoments *moments = g_new0(TdMoments, 1);
  moments->kernels = (size <= TD_NARROW_CHAIN ? TD_BEST(td_narrow_moments) : TD_BEST(td_wide_moments))(size);
  moments->size = size;
  moments->carried = plan->carried;
  size_t stride = moments->kernels.stride;
  size_t states = 0;
  size_t updates = 0;
  size_t coefficients = 0;
  size_t observations = 0;
  size_t span = 0;
  for (const TdSegment *segment = plan->segments; segment < plan->segments + plan->segment_count; segment++) {
    size_t rows = MIN(most_rows, (size_t)(segment->last - segment->first + 1));
    states = MAX(states, rows * segment->layer_count + 1);
    updates = MAX(updates, rows * segment->observed.count);
    coefficients = MAX(coefficients, (segment->observed.varying ? rows : 1) * segment->observed.count * stride);
    observations = MAX(observations, segment->observed.count);
    span = MAX(span, segment->asked.span);
  }
  moments->room = allocate(TD_MOMENT_ROOM * (stride + 1) * stride);
  moments->identity = allocate(stride * stride);
  for (size_t slot = 0; slot < stride; slot++)
    moments->identity[slot * (stride + 1)] = 1;
  moments->matrix = allocate(coefficients);
  moments->matrix_adjoints = allocate(coefficients);
  moments->state_room = padded(states * (size + 1) * stride);
  moments->update_room = padded(updates * td_update_size(stride, moments->kernels.width));
  moments->tape_count = MAX(1, tape_bytes / sizeof(double) / tape_size(moments));
  moments->tapes = reserve(moments->tape_count * tape_size(moments));
  moments->present = g_new(guint32, observations + 1);
  moments->posteriors = allocate((span + 2) * span * moments->kernels.width);
  moments->gathered = allocate(2 * size * moments->kernels.width);
  return moments;
}

void td_moments_free(TdMoments *moments) {
  double *blocks[] = {moments->room,  moments->identity,   moments->matrix,  moments->matrix_adjoints,
                      moments->tapes, moments->posteriors, moments->gathered};
  for (size_t index = 0; index < G_N_ELEMENTS(blocks); index++)
    g_aligned_free(blocks[index]);
  g_free(moments->present);
  g_free(moments);
}

void td_moments_gather(TdMoments *moments, const TdRowBlock *block) {
  const TdForms *observed = &block->segment->observed;
  size_t stride = moments->kernels.stride;
  size_t lanes = observed->varying ? block->count : 1;
  memset(moments->matrix, 0, lanes * observed->count * stride * sizeof(double));
  for (size_t number = 0; number < observed->count; number++)
    for (size_t index = 0; index < observed->forms[number].count; index++) {
      const TdSparseEntry *entry = &observed->forms[number].entries[index];
      for (size_t lane = 0; lane < lanes; lane++)
        moments->matrix[(lane * observed->count + number) * stride + entry->column] =
            td_register_get(&entry->value, lane);
    }
}

void td_moments_scatter(TdMoments *moments, const TdRowBlock *block) {
  const TdForms *observed = &block->segment->observed;
  size_t stride = moments->kernels.stride;
  size_t lanes = observed->varying ? block->count : 1;
  if (!observed->learned)
    return;
  for (size_t number = 0; number < observed->count; number++)
    for (size_t index = 0; index < observed->forms[number].count; index++) {
      const TdSparseEntry *entry = &observed->forms[number].entries[index];
      for (size_t lane = 0; lane < lanes; lane++)
        td_register_add_adjoint(&entry->value, lane,
                                moments->matrix_adjoints[(lane * observed->count + number) * stride + entry->column]);
    }
  memset(moments->matrix_adjoints, 0, lanes * observed->count * stride * sizeof(double));
}
