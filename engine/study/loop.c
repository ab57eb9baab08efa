/* The whole loop. This thread asks and tells, while others run the trials. */
#include "study/job.h"
#include "study/json.h"
#include "study/presence.h"
#include "study/study.h"

#include <stdatomic.h>

enum { DEFAULT_FAILURES = 10, STOP_CHECK_MICROSECONDS = 50000 };

typedef struct {
  TdStudy *study;
  TdWork work;
  TdPresence *presence;
  GThreadPool *workers;
  GAsyncQueue *finished; /* TdJob */
  size_t running;
  size_t failures; /* In a row. */
  bool exhausted;
  /* The queues' locks already order a job's passing between threads. Counting says so where ThreadSanitizer sees it. */
  atomic_uint handovers;
} Runner;

static void run_job(void *job, void *user) {
  Runner *runner = user;
  runner->handovers++;
  td_job_run(job, &runner->work);
  runner->handovers++;
  g_async_queue_push(runner->finished, job);
}

static TdRecord *find_orphan(const Runner *runner) {
  const TdLedger *ledger = runner->study->ledger;
  for (size_t index = 0; index < td_ledger_count(ledger); index++) {
    TdRecord *record = td_ledger_at(ledger, index);
    if (record->runner && !td_presence_is_alive(runner->presence, record->runner))
      return record;
  }
  return NULL;
}

/* The trials that are done, or that some runner is working on. */
static size_t count_promised(const Runner *runner) {
  const TdLedger *ledger = runner->study->ledger;
  size_t count = 0;
  for (size_t index = 0; index < td_ledger_count(ledger); index++) {
    const TdRecord *record = td_ledger_at(ledger, index);
    count += record->trial.state == TD_TRIAL_DONE ||
             (record->runner && td_presence_is_alive(runner->presence, record->runner));
  }
  return count;
}

/* Within a change: takes a dead runner's trial, or a new one. `*taken` stays NULL if none is wanted or left. */
static bool take_trial(Runner *runner, TdRecord **taken, GError **error) {
  TdLedger *ledger = runner->study->ledger;
  if (count_promised(runner) >= runner->work.loop->trials)
    return true;
  TdRecord *record = find_orphan(runner);
  if (!record) {
    const TdTrial *trial = NULL;
    size_t made = 0;
    if (!td_study_add_asks(runner->study, 1, &trial, &made, error))
      return false;
    runner->exhausted = made == 0;
    record = made ? td_ledger_at(ledger, trial->number - 1) : NULL;
  }
  if (record) {
    td_ledger_touch(ledger, record);
    record->runner = td_ledger_text(ledger, td_presence_name(runner->presence));
  }
  *taken = record;
  return true;
}

static bool start_job(Runner *runner, bool *started, GError **error) {
  TdRecord *record = NULL;
  if (!td_study_begin(runner->study, error) ||
      !td_study_finish(runner->study, take_trial(runner, &record, error), error))
    return false;
  *started = record != NULL;
  if (!record)
    return true;
  TdJob *job = td_job_new(&runner->work, record);
  runner->running++;
  runner->handovers++;
  if (runner->workers)
    g_thread_pool_push(runner->workers, job, NULL);
  else
    run_job(job, runner);
  return true;
}

/* A trial that was told or cancelled by hand meanwhile keeps what was said. */
static bool store_result(TdStudy *study, const TdJob *job, GError **error) {
  if (!td_study_begin(study, error))
    return false;
  TdResult result = {
      .trial = job->trial, .outputs = job->failure ? NULL : job->outputs, .failure = job->failure, .notes = job->notes};
  bool pending = td_study_trial(study, job->trial)->state == TD_TRIAL_PENDING;
  return td_study_finish(study, !pending || td_study_apply(study, &result, error), error);
}

/* A costly result that cannot be stored can then still be told by hand. Returns false. */
static bool mention_outputs(const TdStudy *study, const TdJob *job, GError **error) {
  g_autoptr(TdWriter) writer = td_writer_new_memory();
  td_json_outputs(writer, td_study_space(study), job->outputs, true);
  if (!job->failure)
    g_prefix_error(error, "trial %zu gave %s, which is not stored: ", job->trial, td_writer_text(writer, NULL));
  return false;
}

static bool finish_job(Runner *runner, TdJob *finished, GError **error) {
  const TdLoop *loop = runner->work.loop;
  g_autoptr(TdJob) job = finished;
  runner->handovers++;
  runner->running--;
  if (job->error) {
    g_propagate_error(error, g_steal_pointer(&job->error));
    return false;
  }
  /* A scheduler that ends the whole job signals the commands too. That is not their failure. */
  if (job->stopped || (job->failure && loop->stop && *loop->stop))
    return true;
  if (!store_result(runner->study, job, error))
    return mention_outputs(runner->study, job, error);
  if (loop->progress)
    loop->progress(runner->study, td_study_trial(runner->study, job->trial), loop->user);
  runner->failures = job->failure ? runner->failures + 1 : 0;
  size_t most = loop->most_failures ? loop->most_failures : DEFAULT_FAILURES;
  return runner->failures < most ||
         td_fail(error, TD_ERROR_FAILED, "stopped after %zu failure%s in a row. The last, of trial %zu: %s", most,
                 most == 1 ? "" : "s", job->trial, job->failure);
}

/* Results come first, so that each ask knows all it can. */
static bool drive(Runner *runner, TdLoopEnd *end, GError **error) {
  const TdLoop *loop = runner->work.loop;
  bool wanted = true;
  while (!loop->stop || !*loop->stop) {
    bool can_start = wanted && runner->running < MAX(loop->jobs, 1);
    if (!can_start && runner->running == 0) {
      *end = runner->exhausted ? TD_LOOP_EXHAUSTED : TD_LOOP_FINISHED;
      return true;
    }
    TdJob *job = can_start ? g_async_queue_try_pop(runner->finished)
                           : g_async_queue_timeout_pop(runner->finished, STOP_CHECK_MICROSECONDS);
    wanted |= job != NULL;
    if (job ? !finish_job(runner, job, error) : can_start && !start_job(runner, &wanted, error))
      return false;
  }
  *end = TD_LOOP_STOPPED;
  return true;
}

bool td_study_optimize(TdStudy *study, const TdLoop *loop, TdLoopEnd *end, GError **error) {
  Runner runner = {.study = study};
  if (!td_work_prepare(&runner.work, study->plan, loop, error))
    return false;
  g_autoptr(TdPresence) presence = td_presence_new(study->store ? td_store_path(study->store) : NULL, error);
  if (!presence)
    return false;
  g_autoptr(GAsyncQueue) finished = g_async_queue_new();
  runner.presence = presence;
  runner.finished = finished;
  if (loop->jobs > 1 || (loop->command && loop->command[0]))
    runner.workers = g_thread_pool_new(run_job, &runner, (int)MAX(loop->jobs, 1), false, NULL);
  bool driven = drive(&runner, end, error);
  /* However the loop ended, a result that still comes is kept if it can be. */
  if (!driven || *end == TD_LOOP_STOPPED)
    g_atomic_int_set(&runner.work.stop, true);
  while (runner.running > 0)
    finish_job(&runner, g_async_queue_pop(finished), NULL);
  if (runner.workers)
    g_thread_pool_free(runner.workers, false, true);
  return driven;
}
