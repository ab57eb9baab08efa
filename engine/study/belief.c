#include "study/belief.h"

#include <tidings/numerics.h>

/* Limits the points of a call where their covariances would be large. */
#define MOST_COVARIANCES 1000000

/* In mirrored pairs, and scaled to variance 1, so that the first moments are exact. */
static double *make_normals(const TdPlan *plan) {
  size_t cells = plan->space.cell_count;
  size_t half = TD_SAMPLES / 2;
  g_autofree double *uniforms = g_new(double, half *cells);
  td_random_design(td_random_stream(0, 0, "normals"), cells, 0, half, uniforms);
  double *normals = g_new(double, cells *TD_SAMPLES);
  for (size_t cell = 0; cell < cells; cell++) {
    double *row = normals + cell * TD_SAMPLES;
    double squares = 0;
    for (size_t sample = 0; sample < half; sample++) {
      row[sample] = td_normal_quantile(uniforms[sample * cells + cell]);
      squares += row[sample] * row[sample];
    }
    for (size_t sample = 0; sample < half; sample++) {
      row[sample] /= sqrt(squares / (double)half);
      row[half + sample] = -row[sample];
    }
  }
  return normals;
}

TdBeliever *td_believer_new(const TdForecast *forecast, bool joint) {
  const TdPlan *plan = forecast->plan;
  size_t cells = plan->space.cell_count;
  TdBeliever *believer = g_new0(TdBeliever, 1);
  believer->forecast = forecast;
  believer->joint = joint && td_surrogate_type(forecast->surrogate)->coupled;
  believer->most_points = believer->joint ? CLAMP(MOST_COVARIANCES / (cells * cells), 1, TD_LANES) : TD_LANES;
  for (size_t index = 0; index < plan->criterion_count; index++)
    believer->sampled |= !plan->criteria[index].linear;
  believer->at_means = td_evaluator_new_criteria(plan, false);
  if (believer->sampled) {
    believer->at_samples = td_evaluator_new_criteria(plan, false);
    believer->normals = make_normals(plan);
    believer->samples = g_new(double, TD_LANES *TD_SAMPLES);
  }
  if (believer->joint) {
    believer->factor = g_new(double, cells *cells);
    believer->outputs.covariance = g_new(double, believer->most_points *cells *cells);
  }
  believer->outputs.mean = g_new(double, TD_LANES *cells);
  believer->outputs.variance = g_new(double, TD_LANES *cells);
  believer->outputs.mean_gradient = g_new(double, cells * plan->space.input_count);
  believer->outputs.variance_gradient = g_new(double, cells * plan->space.input_count);
  believer->means = g_new(double, plan->criterion_count *TD_LANES);
  believer->variances = g_new(double, plan->criterion_count *TD_LANES);
  believer->by_means = g_new(double, cells);
  believer->by_variances = g_new(double, cells);
  return believer;
}

void td_believer_free(TdBeliever *believer) {
  if (!believer)
    return;
  td_evaluator_free(believer->at_means);
  td_evaluator_free(believer->at_samples);
  double *arrays[] = {believer->normals,
                      believer->factor,
                      believer->outputs.mean,
                      believer->outputs.mean_gradient,
                      believer->outputs.variance,
                      believer->outputs.variance_gradient,
                      believer->samples,
                      believer->outputs.covariance,
                      believer->means,
                      believer->variances,
                      believer->by_means,
                      believer->by_variances};
  for (size_t index = 0; index < G_N_ELEMENTS(arrays); index++)
    g_free(arrays[index]);
  g_free(believer);
}

bool td_believer_has_gradient(const TdBeliever *believer) {
  return !believer->joint && td_surrogate_type(believer->forecast->surrogate)->gradients;
}

/* wᵀΣw */
static double linear_variance(const TdBeliever *believer, const TdCriterion *criterion, size_t point) {
  size_t cells = believer->forecast->width;
  double sum = 0;
  for (size_t row = 0; row < criterion->cell_count; row++) {
    size_t cell = point * cells + criterion->cells[row];
    double weight = criterion->weights[row];
    sum += weight * weight * believer->outputs.variance[cell];
    for (size_t column = 0; believer->joint && column < row; column++)
      sum += 2 * weight * criterion->weights[column] *
             believer->outputs.covariance[cell * cells + criterion->cells[column]];
  }
  return fmax(sum, 0);
}

/* The lower Cholesky factor of a covariance that may be singular: a direction with no variance left gets zeros. */
static void factor_covariance(size_t size, const double *covariance, double *factor) {
  for (size_t row = 0; row < size; row++) {
    for (size_t column = 0; column <= row; column++) {
      double rest = covariance[row * size + column];
      for (size_t inner = 0; inner < column; inner++)
        rest -= factor[row * size + inner] * factor[column * size + inner];
      if (column == row)
        factor[row * size + row] = rest > 1e-12 * covariance[row * size + row] ? sqrt(rest) : 0;
      else
        factor[row * size + column] = factor[column * size + column] > 0 ? rest / factor[column * size + column] : 0;
    }
  }
}

static void add_scaled(double *restrict target, double scale, const double *restrict source) {
  for (size_t sample = 0; sample < TD_SAMPLES; sample++)
    target[sample] += scale * source[sample];
}

static void sample_outputs(TdBeliever *believer, size_t point) {
  size_t cells = believer->forecast->width;
  if (believer->joint)
    factor_covariance(cells, believer->outputs.covariance + point * cells * cells, believer->factor);
  for (size_t cell = 0; cell < cells; cell++) {
    double *values = td_evaluator_cell(believer->at_samples, cell)->values;
    double mean = believer->outputs.mean[point * cells + cell];
    for (size_t sample = 0; sample < TD_SAMPLES; sample++)
      values[sample] = mean;
    if (!believer->joint)
      add_scaled(values, sqrt(believer->outputs.variance[point * cells + cell]), believer->normals + cell * TD_SAMPLES);
    for (size_t source = 0; believer->joint && source <= cell; source++)
      add_scaled(values, believer->factor[cell * cells + source], believer->normals + source * TD_SAMPLES);
  }
}

/* A sample at which the criterion cannot be computed counts as the worst of the others. */
static void summarise(TdBeliever *believer, size_t criterion, size_t point) {
  double room[TD_SAMPLES];
  double *samples = criterion == 0 ? believer->samples + point * TD_SAMPLES : room;
  double worst = INFINITY;
  for (size_t sample = 0; sample < TD_SAMPLES; sample++) {
    samples[sample] = td_evaluator_root(believer->at_samples, criterion, sample);
    worst = isfinite(samples[sample]) && samples[sample] < worst ? samples[sample] : worst;
  }
  double sum = 0;
  for (size_t sample = 0; sample < TD_SAMPLES; sample++)
    sum += samples[sample] = isfinite(samples[sample]) ? samples[sample] : worst;
  double mean = sum / TD_SAMPLES;
  double squares = 0;
  for (size_t sample = 0; sample < TD_SAMPLES; sample++)
    squares += (samples[sample] - mean) * (samples[sample] - mean);
  believer->means[criterion * TD_LANES + point] = mean;
  believer->variances[criterion * TD_LANES + point] = squares / TD_SAMPLES;
}

bool td_believer_run(TdBeliever *believer, size_t count, const double *points, const size_t *candidates, bool gradient,
                     GError **error) {
  const TdPlan *plan = believer->forecast->plan;
  size_t inputs = plan->space.input_count;
  size_t cells = plan->space.cell_count;
  TdPrediction wanted = believer->outputs;
  if (gradient) {
    memset(believer->by_means, 0, cells * sizeof(double));
    memset(believer->by_variances, 0, cells * sizeof(double));
  } else {
    wanted.mean_gradient = wanted.variance_gradient = NULL;
  }
  if (!td_forecast_predict(believer->forecast, count, points, candidates, &wanted, error))
    return false;
  for (size_t point = 0; point < count; point++) {
    td_evaluator_set_point(believer->at_means, point, 1, points + point * inputs, td_candidate_at(candidates, point));
    td_evaluator_set_outputs(believer->at_means, point, wanted.mean + point * cells);
  }
  td_evaluator_run(believer->at_means, count, NULL);
  for (size_t point = 0; point < count; point++) {
    if (believer->sampled) {
      td_evaluator_set_point(believer->at_samples, 0, TD_SAMPLES, points + point * inputs,
                             td_candidate_at(candidates, point));
      sample_outputs(believer, point);
      td_evaluator_run(believer->at_samples, TD_SAMPLES, NULL);
    }
    for (size_t index = 0; index < plan->criterion_count; index++) {
      if (!plan->criteria[index].linear) {
        summarise(believer, index, point);
        continue;
      }
      believer->means[index * TD_LANES + point] = td_evaluator_root(believer->at_means, index, point);
      believer->variances[index * TD_LANES + point] = linear_variance(believer, &plan->criteria[index], point);
    }
  }
  return true;
}

/* Σ adjoints · factors over the lanes that have a weight; the others may hold NaN. `factors` may be NULL for ones. */
static double sum_adjoints(const TdRegister *variable, size_t lanes, const double *weights, const double *factors) {
  double sum = 0;
  for (size_t lane = 0; lane < lanes; lane++)
    if (weights[lane] != 0)
      sum += variable->adjoints[lane] * (factors ? factors[lane] : 1);
  return sum;
}

void td_believer_pull(TdBeliever *believer, size_t index, double by_mean, double by_variance, const double *by_samples,
                      double *gradient) {
  const TdPlan *plan = believer->forecast->plan;
  const TdCriterion *criterion = &plan->criteria[index];
  TdEvaluator *evaluator = criterion->linear ? believer->at_means : believer->at_samples;
  size_t lanes = criterion->linear ? 1 : TD_SAMPLES;
  double weights[TD_SAMPLES] = {by_mean};
  for (size_t sample = 0; !criterion->linear && sample < lanes; sample++) {
    double deviation = td_evaluator_root(evaluator, index, sample) - believer->means[index * TD_LANES];
    double weight = (by_mean + 2 * by_variance * deviation) / TD_SAMPLES + (by_samples ? by_samples[sample] : 0);
    weights[sample] = isfinite(deviation) ? weight : 0;
  }
  td_evaluator_differentiate(evaluator, index, lanes, weights);
  for (size_t input = 0; criterion->by_inputs && input < plan->space.input_count; input++) {
    const TdRegister *variable = &evaluator->variables[input];
    gradient[input] +=
        sum_adjoints(variable, lanes, weights, NULL) * (plan->space.inputs[input].log ? variable->values[0] : 1);
  }
  for (size_t place = 0; place < criterion->cell_count; place++) {
    size_t cell = criterion->cells[place];
    const TdRegister *variable = td_evaluator_cell(evaluator, cell);
    double variance = believer->outputs.variance[cell];
    believer->by_means[cell] += sum_adjoints(variable, lanes, weights, NULL);
    if (criterion->linear)
      believer->by_variances[cell] += by_variance * criterion->weights[place] * criterion->weights[place];
    else if (variance > 0)
      believer->by_variances[cell] +=
          sum_adjoints(variable, lanes, weights, believer->normals + cell * TD_SAMPLES) / (2 * sqrt(variance));
  }
}

void td_believer_finish(const TdBeliever *believer, double *gradient) {
  size_t inputs = believer->forecast->plan->space.input_count;
  for (size_t cell = 0; cell < believer->forecast->width; cell++)
    for (size_t input = 0; input < inputs; input++)
      gradient[input] += believer->by_means[cell] * believer->outputs.mean_gradient[cell * inputs + input] +
                         believer->by_variances[cell] * believer->outputs.variance_gradient[cell * inputs + input];
}
