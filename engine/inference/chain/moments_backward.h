/* The backward pass of the fast form, with the marginals and the gradient that it gives on its way.
 *
 * The duals (u, W) are the evidence's derivatives in the forward message: u in its mean, and (u u' - W) / 2 in its
 * covariance. So each factor's gradient is local. */
#pragma once

#include "inference/chain/moments_algebra.h"

/* A marginal variance is trusted down to this share of the filtered variances that it was subtracted from. */
#define LEAST_MARGINAL_SHARE 1e-4

/* Lane `place` of the posteriors gets m + P u and P - P W P, over the slots that queries read; then P's diagonal. */
TD_INLINE void find_posterior(Shape shape, TdMoments *moments, const TdForms *asked, const double *state,
                              const double *duals, size_t place, double *work) {
  size_t span = asked->span;
  double *posteriors = moments->posteriors + place;
  double *shrinkage = work + shape.stride;
  combine_rows(shape, shape.size, duals, row_of(shape, state, 0), span, work);
  EACH(slot, shape.size) {
    if (slot >= span)
      break;
    posteriors[slot * WIDTH] = state[slot] + work[slot];
    posteriors[(span + slot) * WIDTH] = row_of(shape, state, slot)[slot];
  }
  EACH(slot, shape.size) {
    if (slot >= span)
      break;
    if (!asked->reads[slot])
      continue;
    const double *row = row_of(shape, state, slot);
    combine_rows(shape, shape.size, row, row_of(shape, duals, 0), shape.stride, work);
    combine_rows(shape, shape.size, work, row_of(shape, state, 0), slot + 1, shrinkage);
    EACH(other, slot + 1) posteriors[((slot + 2) * span + other) * WIDTH] = row[other] - shrinkage[other];
  }
}

/* With no later rows, the posterior is the filtered state. */
TD_INLINE void copy_posterior(Shape shape, TdMoments *moments, size_t span, const double *state, size_t place) {
  double *posteriors = moments->posteriors + place;
  for (size_t slot = 0; slot < span; slot++) {
    posteriors[slot * WIDTH] = state[slot];
    posteriors[(span + slot) * WIDTH] = row_of(shape, state, slot)[slot];
    for (size_t other = 0; other <= slot; other++)
      posteriors[((slot + 2) * span + other) * WIDTH] = row_of(shape, state, slot)[other];
  }
}

TD_INLINE Vector load_lanes(const TdRegister *source, size_t start) {
  return source->mask ? AT(source->values + start, 0) : spread(source->values[0]);
}

/* The covariance of two forms, whose coefficients are gathered, for a vector of lanes. */
TD_INLINE Vector bilinear(const double *covariances, size_t span, const TdForm *left, const double *left_values,
                          const TdForm *right, const double *right_values) {
  Vector sum = spread(0);
  for (size_t first = 0; first < left->count; first++) {
    size_t row = left->entries[first].column;
    Vector inner = spread(0);
    for (size_t second = 0; second < right->count; second++) {
      size_t column = right->entries[second].column;
      inner += AT(right_values, second) * AT(covariances, MAX(row, column) * span + MIN(row, column));
    }
    sum += AT(left_values, first) * inner;
  }
  return sum;
}

/* A form's variance. Its columns rise, so only the lower triangle is read. */
TD_INLINE Vector quadratic(const double *covariances, size_t span, const TdForm *form, const double *values) {
  Vector sum = spread(0);
  for (size_t first = 0; first < form->count; first++) {
    const double *row = covariances + form->entries[first].column * span * WIDTH;
    Vector inner = 0.5 * AT(values, first) * AT(row, form->entries[first].column);
    for (size_t second = 0; second < first; second++)
      inner += AT(values, second) * AT(row, form->entries[second].column);
    sum += AT(values, first) * inner;
  }
  return 2 * sum;
}

/* The lanes `start + low` to `start + high` of a block. */
typedef struct {
  size_t start;
  size_t low;
  size_t high;
} Lanes;

TD_INLINE void store_lanes(double *target, gint64 step, Lanes lanes, const Vector *values) {
  if (WIDTH > 1 && lanes.high - lanes.low == WIDTH - 1)
    EACH_VECTOR(lane, WIDTH) target[step * (gint64)lane] = lane_of(values, lane);
  else
    for (size_t lane = lanes.low; lane <= lanes.high; lane++)
      target[step * (gint64)(lane - lanes.low)] = lane_of(values, lane);
}

TD_INLINE void answer_covariances(TdMoments *moments, const TdRowBlock *block, TdAnswer *answers, const TdForm *form,
                                  Lanes lanes, Vector variance) {
  const TdPiece *query = form->piece;
  size_t span = block->segment->asked.span;
  gint64 index = block->first + (gint64)(lanes.start + lanes.low);
  double *other_values = moments->gathered + moments->size * WIDTH;
  for (const TdForm *other = form - form->number; other <= form; other++) {
    Vector covariance = variance;
    if (other < form) {
      for (size_t entry = 0; entry < other->count; entry++)
        AT(other_values, entry) = load_lanes(&other->entries[entry].value, lanes.start);
      covariance = bilinear(moments->posteriors + 2 * span * WIDTH, span, form, moments->gathered, other, other_values);
    }
    double *covariances = answers[query->answer].covariances;
    gint64 count = (gint64)query->count;
    store_lanes(covariances + td_query_place(query, answers, form->number, index) * count + other->number,
                query->step * count, lanes, &covariance);
    store_lanes(covariances + td_query_place(query, answers, other->number, index) * count + form->number,
                query->step * count, lanes, &covariance);
  }
}

/* Queries are answered for a vector of rows at a time. False if too much cancelled. */
TD_INLINE bool answer_lanes(TdMoments *moments, const TdRowBlock *block, TdAnswer *answers, Lanes lanes) {
  const TdForms *asked = &block->segment->asked;
  const double *posteriors = moments->posteriors;
  double least[WIDTH] = {0};
  for (const TdForm *form = asked->forms; form < asked->forms + asked->count; form++) {
    if (!answers[form->piece->answer].means)
      continue;
    Vector mean = load_lanes(&form->offset, lanes.start);
    Vector filtered = spread(0);
    for (size_t entry = 0; entry < form->count; entry++) {
      Vector value = AT(moments->gathered, entry) = load_lanes(&form->entries[entry].value, lanes.start);
      mean += value * AT(posteriors, form->entries[entry].column);
      filtered += value * value * AT(posteriors, asked->span + form->entries[entry].column);
    }
    Vector variance = load_lanes(&form->numbers[0], lanes.start) +
                      quadratic(posteriors + 2 * asked->span * WIDTH, asked->span, form, moments->gathered);
    Vector deviation;
    for (size_t lane = 0; lane < WIDTH; lane++) {
      double value = lane_of(&variance, lane);
      double margin = (lane_of(&filtered, lane) > 0 ? value : 0) - LEAST_MARGINAL_SHARE * lane_of(&filtered, lane);
      least[lane] = margin < least[lane] ? margin : least[lane];
      ((double *)&deviation)[lane] = sqrt(value < 0 ? 0 : value);
    }
    const TdPiece *query = form->piece;
    gint64 place = td_query_place(query, answers, form->number, block->first + (gint64)(lanes.start + lanes.low));
    store_lanes(answers[query->answer].means + place, query->step, lanes, &mean);
    store_lanes(answers[query->answer].deviations + place, query->step, lanes, &deviation);
    if (query->joint)
      answer_covariances(moments, block, answers, form, lanes, variance);
  }
  bool trusted = true;
  for (size_t lane = lanes.low; lane <= lanes.high; lane++)
    trusted &= least[lane] == 0;
  return trusted;
}

/* What the gradient of a row's observations needs: the smoothed mean, and the state after the one at hand. */
typedef struct {
  double *smoothed;
  double *state;
} Local;

/* With gain g: e = innovation / s - g . u and a = 1 / s + g' W g are the observation's own duals. Then u += e c, and
 * W <- (I - c g') W (I - g c') + c c' / s, which is W - c v' - v c' for v = W g - a c / 2. */
TD_INLINE void unobserve(Shape shape, TdMoments *moments, const TdForms *observed, size_t lane, const double *gain,
                         double *duals, double *work, const Local *local) {
  const TdInnovation *innovation = (const TdInnovation *)(gain + shape.stride);
  size_t place = matrix_place(shape, observed, lane, innovation->observation);
  const double *coefficients = moments->matrix + place;
  combine_rows(shape, shape.size, gain, row_of(shape, duals, 0), shape.stride, work);
  double precision = innovation->precision + dot(shape, shape.size, gain, work);
  double residual = innovation->weighted - dot(shape, shape.size, gain, duals);
  if (local) {
    const TdForm *form = &observed->forms[innovation->observation];
    td_register_add_adjoint(&form->offset, lane, residual);
    td_register_add_adjoint(&form->numbers[TD_OBSERVED_VALUE], lane, -residual);
    td_register_add_adjoint(&form->numbers[TD_OBSERVED_VARIANCE], lane, (residual * residual - precision) / 2);
  }
  if (local && observed->learned) {
    double *adjoint = work + shape.stride;
    combine_rows(shape, shape.size, work, row_of(shape, local->state, 0), shape.stride, adjoint);
    add_scaled(shape, residual, local->smoothed, adjoint);
    add_scaled(shape, -1, gain, adjoint);
    add_scaled(shape, 1, adjoint, moments->matrix_adjoints + place);
    add_outer(shape, shape.size, 1 / innovation->precision, gain, gain, row_of(shape, local->state, 0));
  }
  add_scaled(shape, residual, coefficients, duals);
  add_scaled(shape, -0.5 * precision, coefficients, work);
  EACH_STRIP(start, shape) {
    Vector pulled[MOST_VECTORS];
    Vector direction[MOST_VECTORS];
    EACH_VECTOR(vector, shape.vectors) {
      pulled[vector] = AT(work + start, vector);
      direction[vector] = AT(coefficients + start, vector);
    }
    EACH(row, shape.size) {
      double weights[] = {coefficients[row], work[row]};
      double *target = row_of(shape, duals, row) + start;
      if (row < observed->span || (!DENSE && shape.vectors == 1))
        EACH_VECTOR(vector, shape.vectors)
      AT(target, vector) = AT(target, vector) - weights[0] * pulled[vector] - weights[1] * direction[vector];
      else EACH_VECTOR(vector, shape.vectors) if (start + vector * WIDTH < observed->span) AT(target, vector) -=
          weights[1] * direction[vector];
    }
  }
}

TD_INLINE void smooth_mean(Shape shape, const double *state, const double *duals, double *smoothed) {
  combine_rows(shape, shape.size, duals, row_of(shape, state, 0), shape.stride, smoothed);
  add_scaled(shape, 1, state, smoothed);
}

/* For x' = A x + b + noise, with the duals (u, W) of x': b gets u, the noise gets (u u' - W) / 2, and A gets
 * u (smoothed x)' - W A P. */
TD_INLINE void unstep(Shape shape, TdMoments *moments, const TdLayer *layer, size_t lane, const double *before,
                      double *duals, double *work, double *product, double *extra) {
  if (before) {
    copy_rows(shape, 1, duals, extra);
    EACH(row, shape.size) {
      td_register_add_adjoint(&layer->offsets[row], lane, duals[row]);
      EACH_ENTRY(entry, USUAL_PER_ROW(shape), layer->covariance, row) {
        size_t column = column_of(shape, layer->covariance, entry);
        td_register_add_adjoint(&layer->covariance.entries[entry].value, lane,
                                (duals[row] * duals[column] - row_of(shape, duals, row)[column]) / 2);
      }
    }
  }
  sandwich(shape, moments, layer->transposed, NULL, lane, duals, work, product);
  if (!before)
    return;
  double *smoothed = extra + shape.stride;
  smooth_mean(shape, before, duals, smoothed);
  EACH(row, shape.size) EACH_ENTRY(entry, USUAL_PER_ROW(shape), layer->transition, row) {
    size_t column = column_of(shape, layer->transition, entry);
    const TdRegister *value = &layer->transition.entries[entry].value;
    if (value->adjoints)
      td_register_add_adjoint(value, lane,
                              extra[row] * smoothed[column] -
                                  dot(shape, shape.size, product + row * shape.stride, row_of(shape, before, column)));
  }
}

TD_INLINE bool backward(Shape shape, TdMoments *moments, const TdRowBlock *block, const TdBackwardJob *job,
                        bool gradient) {
  ROOM(duals, 0);
  ROOM(work, 1);
  ROOM(product, 2);
  ROOM(extra, 3);
  ROOM(restored, 4);
  const TdSegment *segment = block->segment;
  const TdForms observed = segment->observed;
  bool trusted = true;
  if (!gradient && job->vague && job->lowest + 1 == block->count && !job->earlier) {
    size_t place = job->lowest % WIDTH;
    copy_posterior(shape, moments, segment->asked.span,
                   taped_state(shape, moments, block->count * segment->layer_count), place);
    return answer_lanes(moments, block, job->answers, (Lanes){job->lowest - place, place, place});
  }
  load_message(shape, job->later, duals);
  for (size_t lane = block->count; lane-- > 0;) {
    const double *filtered = taped_state(shape, moments, (lane + 1) * segment->layer_count);
    if (!gradient && job->answers && lane >= job->lowest && lane <= job->highest) {
      size_t place = lane % WIDTH;
      find_posterior(shape, moments, &segment->asked, filtered, duals, place, extra);
      if (place == 0 || lane == job->lowest)
        trusted &= answer_lanes(moments, block, job->answers,
                                (Lanes){lane - place, place, MIN(WIDTH - 1, job->highest - (lane - place))});
      if (lane == job->lowest && !job->earlier)
        return trusted;
    }
    Local local = {extra + 2 * shape.stride, restored};
    double smoothed[TD_NARROW_CHAIN];
    local.smoothed = DENSE ? smoothed : local.smoothed;
    if (gradient && observed.learned) {
      copy_rows(shape, shape.size + 1, filtered, restored);
      smooth_mean(shape, filtered, duals, local.smoothed);
    }
    for (size_t update = moments->update_ends[lane + 1]; update-- > moments->update_ends[lane];)
      unobserve(shape, moments, &observed, lane, moments->updates + update * td_update_size(shape.stride, WIDTH), duals,
                extra, gradient ? &local : NULL);
    for (size_t layer = segment->layer_count; layer-- > 0;)
      if (!segment->layers[layer].identity)
        unstep(shape, moments, &segment->layers[layer], lane,
               gradient ? taped_state(shape, moments, lane * segment->layer_count + layer) : NULL, duals, work, product,
               extra);
  }
  return (!job->earlier || store_message(shape, duals, job->earlier)) && trusted;
}

/* The kernels for one shape, which may name `moments`. */
#define DEFINE_KERNELS(name, shape)                                                                                    \
  static TdForwardResult forward_##name(TdMoments *moments, const TdRowBlock *block, bool taped,                       \
                                        TdMessage *outgoing) {                                                         \
    return taped ? forward(shape, moments, block, true, outgoing) : forward(shape, moments, block, false, outgoing);   \
  }                                                                                                                    \
  static bool backward_##name(TdMoments *moments, const TdRowBlock *block, const TdBackwardJob *job) {                 \
    return job->gradient ? backward(shape, moments, block, job, true) : backward(shape, moments, block, job, false);   \
  }                                                                                                                    \
  static bool is_sound_##name(TdMoments *moments, const TdMessage *message, const TdMessage *duals) {                  \
    return is_sound(shape, moments, message, duals);                                                                   \
  }
#define KERNELS(name)                                                                                                  \
  { 0, WIDTH, forward_##name, backward_##name, is_sound_##name }
