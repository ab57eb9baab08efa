/* What the tests of surrogates share: a small task, and data for it. */
#pragma once

#include "tests/support/test.h"

enum { SAMPLE_INPUTS = 2, SAMPLE_OUTPUTS = 3, SAMPLE_ROWS = 30, SAMPLE_CANDIDATES = 45 };
#define SAMPLE_NOISE 0.02 /* Its sd. */

/* Inputs in 0..10 and -1..1, and smooth, correlated outputs with a little noise. A fifth of the cells are missing.
 * The first candidates are the rows of the data. */
typedef struct {
  TdHost *host;
  TdSurrogateTask task;
  double points[SAMPLE_CANDIDATES][SAMPLE_INPUTS];
  double truth[SAMPLE_CANDIDATES][SAMPLE_OUTPUTS];
  double values[SAMPLE_ROWS][SAMPLE_OUTPUTS];
} Sample;

/* With a pool or without. */
Sample *sample_new(bool pool);
void sample_free(Sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

/* A surrogate that has been given the first `rows` rows. */
TdSurrogate *sample_surrogate(const Sample *sample, const char *spec, size_t rows);

/* Each ends the test if it fails. */
TdSurrogate *must_make(const TdSurrogateTask *task, const char *spec);
void must_condition(TdSurrogate *surrogate);
void must_fit(TdSurrogate *surrogate, TdFitEffort effort);
void must_predict(const TdSurrogate *surrogate, TdPoints points, TdPrediction prediction);

/* An element of a hyperparameter. */
double hyperparameter_of(const TdSurrogate *surrogate, size_t output, const char *name, size_t element);

/* Checks an objective's gradient at x against central differences. */
void check_gradient(double (*objective)(const double *x, double *gradient, void *user), void *user, size_t size,
                    const double *x);

bool same_numbers(size_t count, const double *left, const double *right);
