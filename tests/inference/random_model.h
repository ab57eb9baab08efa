/* Random linear-Gaussian models, each both as a model file and as a dense Gaussian.
 *
 * A model has statics s[3], and up to three row variables of one or two scalars, x0, x1 and x2. Their means mix lags,
 * each other, statics, a static picked by the data, and covariates; their noises may be singular or absent. The two
 * outputs y have the means f. Coefficients and noises are multiplied by the parameters p. */
#pragma once

#include "tests/inference/dense.h"

#include <tidings/tidings.h>

#define RANDOM_PARAMETERS 4
#define RANDOM_VARIABLES 3
#define RANDOM_STATICS 3

/* The columns of a row: group, parent, u, y1 and y2. */
enum { RANDOM_GROUP, RANDOM_PARENT, RANDOM_COVARIATE, RANDOM_OUTPUT, RANDOM_WIDTH = RANDOM_OUTPUT + 2 };

typedef enum {
  RANDOM_LOOPS = 1,     /* Without this, each mean has one summand, so the graph is a tree. */
  RANDOM_IRREGULAR = 2, /* Rows also depend on an earlier row that the data name, so they are no chain. */
  RANDOM_SHARP = 4,     /* Outputs have a noise variance near 1e-12. */
  RANDOM_WIDE = 8,      /* Priors have a variance near 1e12. */
  RANDOM_FLAT = 16,     /* Some priors are flat. */
  RANDOM_EXACT = 32,    /* The first output has no noise, and reads a scalar that has some. */
} RandomTraits;

typedef struct RandomModel RandomModel;

RandomModel *random_model_new(guint32 seed, unsigned traits);
void random_model_free(RandomModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RandomModel, random_model_free)

const char *random_model_text(const RandomModel *model);
double random_model_least_noise(const RandomModel *model);

/* Rows drawn from the model, a third of whose outputs are missing. */
GArray *random_model_draw(RandomModel *model, size_t rows);

/* Shows s, f, y and every x. */
TdInference *random_model_infer(const RandomModel *model, TdHost *host, const GArray *rows, bool live, GError **error);

/* The dense answer. `places` maps each shown name to the dense variable of each of its elements. */
typedef struct {
  double evidence;
  GHashTable *places;
  double *means;
  double *variances;
  bool improper;
} RandomAnswer;

RandomAnswer random_model_solve(const RandomModel *model, const GArray *rows, const double *parameters, bool marginals);
void random_answer_clear(RandomAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RandomAnswer, random_answer_clear)
