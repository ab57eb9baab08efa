/* One trial being run, by a command, a plugin or the study's formulas. */
#pragma once

#include "study/ledger.h"

#include <tidings/plugin/objective.h>
#include <tidings/study_io.h>

/* What all the jobs of a loop share. */
typedef struct {
  const TdPlan *plan;
  const TdLoop *loop;
  const TdObjective *objective;
  gint stop; /* Atomic. */
} TdWork;

/* Finds what is to run the trials, and checks what can be checked before the first. */
bool td_work_prepare(TdWork *work, const TdPlan *plan, const TdLoop *loop, GError **error);

/* A job has its own copy of all that it needs of its trial, so it may run on any thread. */
typedef struct {
  size_t trial;
  size_t candidate;
  double *point;
  char **arguments;
  char *input;

  double *outputs;
  char *notes;
  char *failure;
  bool stopped;
  GError *error; /* It could not be started, which is no fault of the trial. */
} TdJob;

TdJob *td_job_new(const TdWork *work, const TdRecord *record);
void td_job_free(TdJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdJob, td_job_free)

void td_job_run(TdJob *job, const TdWork *work);
