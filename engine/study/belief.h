/* The posterior of the objective and of each requirement's margin, from that of the outputs.
 *
 * A linear criterion is Gaussian. Any other is sampled, at the same quasi-random normals at every point, so that it is
 * a smooth function of the point. Each thread needs its own TdBeliever. */
#pragma once

#include "study/evaluator.h"
#include "study/forecast.h"

enum { TD_SAMPLES = TD_LANES };

typedef struct {
  const TdForecast *forecast;
  bool joint;         /* The outputs' covariance is used. */
  bool sampled;       /* Some criterion is not linear. */
  size_t most_points; /* In one call. */
  TdEvaluator *at_means;
  TdEvaluator *at_samples;
  double *normals; /* [cell][sample] */
  double *factor;  /* Of one point's covariance. */
  TdPrediction outputs;

  /* The results. A criterion that cannot be computed has a mean that is not finite. */
  double *means;     /* [criterion][TD_LANES] */
  double *variances; /* Likewise. */
  double *samples;   /* [point][sample]: of the objective, if it is not linear. */

  double *by_means, *by_variances; /* [cell]: the adjoints of one point's outputs. */
} TdBeliever;

/* With `joint` off, the outputs are taken as independent even where the surrogate couples them. */
TdBeliever *td_believer_new(const TdForecast *forecast, bool joint);
void td_believer_free(TdBeliever *believer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdBeliever, td_believer_free)

/* Whether td_believer_pull can be used. */
bool td_believer_has_gradient(const TdBeliever *believer);

/* `candidates` may be NULL. `gradient` is for one point, and prepares for the two calls below. */
bool td_believer_run(TdBeliever *believer, size_t count, const double *points, const size_t *candidates, bool gradient,
                     GError **error);

/* Takes in a function's derivatives in one criterion's mean, variance and samples, which may be NULL. */
void td_believer_pull(TdBeliever *believer, size_t criterion, double by_mean, double by_variance,
                      const double *by_samples, double *gradient);
/* Then completes that function's gradient in the point's coordinates. It must have been 0 before the first pull. */
void td_believer_finish(const TdBeliever *believer, double *gradient);
