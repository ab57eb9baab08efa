/* What the tests of studies share. */
#pragma once

#include "tests/support/test.h"

#include <math.h>

#define UNIT_SQUARE "input a in 0..1\ninput b in 0..1\noutput y\nminimize y\n"

/* A study with the host that it needs. */
typedef struct {
  TdHost *host;
  TdStudy *study;
  TdWriter *answer;
} Trying;

/* In memory. */
Trying trying(const char *text);
/* The file s.study in the test's folder, with its trials in s.db. */
Trying trying_stored(const char *text);
void trying_clear(Trying *trying);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trying, trying_clear)

/* Sends a request in which ' stands for ", and gives the answer in the same spelling, without spaces.
 * It lasts until the next. */
const char *say(Trying *trying, const char *format, ...) G_GNUC_PRINTF(2, 3);

const TdTrial *ask_one(Trying *trying);
void tell_one(Trying *trying, const TdResult *result);

/* Writes a point's outputs, or returns false to fail the trial. */
typedef bool (*Truth)(const double *point, double *outputs);
void run_trials(Trying *trying, Truth truth, size_t count);

/* 0 at (0.3, 0.7). */
bool bowl(const double *point, double *outputs);

double best_objective(const Trying *trying);
/* The least distance between the points of the trials from number `first` on. */
double least_distance(const Trying *trying, size_t first);
