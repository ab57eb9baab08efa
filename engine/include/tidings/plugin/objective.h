/* Objectives: functions that a study can run in its own process, in place of a command. */
#pragma once

#include <tidings/plugin/descriptor.h>

/* One trial. The counts are the study's; an objective that cannot take them fails with a fault that says so. */
typedef struct {
  size_t input_count;
  const double *inputs; /* In the order of the study file, in its units. A category is its place in the list, from 0. */
  size_t output_count;
  double *outputs; /* In order, with vectors spread out. Each starts as NaN, which means "not measured". */
  uint64_t seed;   /* Follows from the study's seed and the trial's number: for objectives that draw noise. */
} TdEvaluation;

/* Kind TD_KIND_OBJECTIVE. */
typedef struct TdObjective TdObjective;
struct TdObjective {
  TdDescriptor descriptor;
  /* Returning false fails the trial, with the fault as its reason. May run on several threads at once. */
  bool (*evaluate)(const TdObjective *objective, const TdEvaluation *evaluation, TdFault *fault);
};
