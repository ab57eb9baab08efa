/* A small model with gaps, and batch answers to hold streams against. */
#pragma once

#include "tests/support/test.h"

enum { FIXTURE_OUTPUTS = 2, FIXTURE_WIDTH = 3 };

extern const char fixture_model_text[];

typedef struct {
  double cells[FIXTURE_WIDTH]; /* t, y1, y2 */
} FixtureRow;

typedef struct {
  TdHost *host;
  TdModel *model;
} Fixture;

Fixture fixture_new(void);
void fixture_clear(Fixture *fixture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, fixture_clear)

/* It shows f. */
TdSetup *fixture_setup(const Fixture *fixture);

/* It shows f and y. */
TdInference *fixture_inference(const Fixture *fixture, const FixtureRow *rows, size_t count, bool live);

/* Each output is missing one time in four. */
FixtureRow fixture_draw_row(GRand *random, double time);

/* Checks a marginal of `name` against that at rows[index] in a batch run, and returns the batch's log evidence. */
double fixture_check_marginal(const Fixture *fixture, const FixtureRow *rows, size_t count, size_t index,
                              const char *name, const TdPosterior *marginal);
