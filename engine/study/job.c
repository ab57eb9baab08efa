#include "study/job.h"

#include "study/command.h"
#include "study/process.h"

#include <tidings/numerics/random.h>

static bool check_command(const TdSpace *space, const char *const *command, GError **error) {
  g_auto(GStrv) arguments = td_command_expand(space, command, NULL, error);
  if (!arguments)
    return false;
  g_autofree char *found = g_find_program_in_path(command[0]);
  if (found || strchr(command[0], '{'))
    return true;
  const char *hint = !g_file_test(command[0], G_FILE_TEST_IS_REGULAR) ? "there is no such program"
                     : strchr(command[0], '/')                        ? "the file is not executable"
                                                                      : "write ./ before a program in this folder";
  return td_fail(error, TD_ERROR_FAILED, "cannot start '%s': %s", command[0], hint);
}

bool td_work_prepare(TdWork *work, const TdPlan *plan, const TdLoop *loop, GError **error) {
  *work = (TdWork){.plan = plan, .loop = loop};
  bool command = loop->command && loop->command[0];
  if (command && loop->objective)
    return td_fail(error, TD_ERROR_USAGE, "give a command or an objective, not both");
  if (command)
    return check_command(&plan->space, loop->command, error);
  if (loop->timeout > 0)
    return td_fail(error, TD_ERROR_USAGE, "only a command can have a timeout");
  if (loop->objective) {
    work->objective = (const TdObjective *)td_host_find(plan->host, TD_KIND_OBJECTIVE, loop->objective, error);
    return work->objective && (work->objective->evaluate ||
                               td_fail(error, TD_ERROR_FAILED, "objective '%s' has no function", loop->objective));
  }
  return plan->formulas ||
         td_fail(error, TD_ERROR_USAGE, "nothing runs the trials: give a command after --, or an --objective");
}

TdJob *td_job_new(const TdWork *work, const TdRecord *record) {
  const TdSpace *space = &work->plan->space;
  TdJob *job = g_new0(TdJob, 1);
  job->trial = record->trial.number;
  job->candidate = record->candidate;
  job->point = g_memdup2(record->point, space->input_count * sizeof(double));
  job->outputs = g_new(double, space->cell_count);
  for (size_t cell = 0; cell < space->cell_count; cell++)
    job->outputs[cell] = NAN;
  if (work->loop->command && work->loop->command[0]) {
    job->arguments = td_command_expand(space, work->loop->command, &record->trial, NULL);
    job->input = td_command_input(space, &record->trial);
  }
  return job;
}

void td_job_free(TdJob *job) {
  if (!job)
    return;
  g_free(job->point);
  g_strfreev(job->arguments);
  g_free(job->input);
  g_free(job->outputs);
  g_free(job->notes);
  g_free(job->failure);
  g_clear_error(&job->error);
  g_free(job);
}

static void run_command(TdJob *job, const TdWork *work) {
  g_auto(TdProcessEnd) end = {0};
  if (!td_process_run(&(TdProcess){job->arguments, job->input, work->loop->timeout, &work->stop}, &end, &job->error))
    return;
  job->stopped = end.stopped;
  g_autoptr(GError) cause = NULL;
  if (end.failure || !td_command_read(&work->plan->space, end.last_line, job->outputs, &job->notes, &cause))
    job->failure = g_strconcat(cause ? cause->message : end.failure, *end.errors ? ": " : "", end.errors, NULL);
}

static void run_objective(TdJob *job, const TdWork *work) {
  const TdSpace *space = &work->plan->space;
  TdRandom random = td_random_stream(work->plan->method.seed, job->trial, "objective");
  TdEvaluation evaluation = {space->input_count, job->point, space->cell_count, job->outputs, td_random_bits(&random)};
  TdFault fault = {0};
  if (!work->objective->evaluate(work->objective, &evaluation, &fault))
    job->failure = g_strdup(fault.message);
}

static void run_formulas(TdJob *job, const TdPlan *plan) {
  g_autoptr(TdEvaluator) evaluator = td_evaluator_new(plan, plan->space.cell_count, plan->formulas);
  td_evaluator_set_point(evaluator, 0, 1, job->point, job->candidate);
  g_autoptr(GError) cause = NULL;
  if (!td_evaluator_run(evaluator, 1, &cause))
    job->failure = g_strdup(cause->message);
  for (size_t cell = 0; cell < plan->space.cell_count; cell++)
    job->outputs[cell] = td_evaluator_root(evaluator, cell, 0);
}

static char *find_fault(const TdSpace *space, const double *outputs) {
  bool measured = false;
  for (size_t cell = 0; cell < space->cell_count; cell++) {
    if (isinf(outputs[cell]))
      return g_strdup_printf("output '%s' is infinite", space->cell_names[cell]);
    measured |= !isnan(outputs[cell]);
  }
  return measured ? NULL : g_strdup("no output is a number");
}

void td_job_run(TdJob *job, const TdWork *work) {
  if (job->arguments)
    run_command(job, work);
  else if (work->objective)
    run_objective(job, work);
  else
    run_formulas(job, work->plan);
  if (!job->failure)
    job->failure = find_fault(&work->plan->space, job->outputs);
}
