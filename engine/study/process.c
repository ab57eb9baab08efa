#include "study/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  KEPT_OUTPUT = 1 << 20,
  KEPT_ERRORS = 1000,
  SHORTEST_WAIT = 20, /* Microseconds, like the next two. */
  LONGEST_WAIT = 50000,
  GRACE = 3000000, /* From SIGTERM to SIGKILL. */
};

/* The end of what a pipe has given. */
typedef struct {
  int descriptor; /* -1 once closed. */
  size_t kept;
  GString *text;
} Tail;

typedef struct {
  GPid pid;
  Tail tails[2]; /* Standard output and standard error. */
  gint64 wait;
} Child;

void td_process_end_clear(TdProcessEnd *end) {
  g_free(end->failure);
  g_free(end->last_line);
  g_free(end->errors);
}

/* Runs in the child. A command does not outlive a runner that is killed, since its trial will be run again. */
static void detach(G_GNUC_UNUSED void *user) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/* The input is a file in memory, so that a command which does not read it neither blocks us nor raises SIGPIPE. */
static bool start(const TdProcess *process, Child *child, GError **error) {
  int input = memfd_create("trial", MFD_CLOEXEC);
  ssize_t length = (ssize_t)strlen(process->input);
  g_autoptr(GError) cause = NULL;
  if (input < 0 || pwrite(input, process->input, length, 0) != length)
    td_fail(&cause, TD_ERROR_FAILED, "%s", g_strerror(errno));
  else
    g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)process->arguments, NULL,
                                     G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, detach,
                                     NULL, input, -1, -1, NULL, NULL, 0, &child->pid, NULL, &child->tails[0].descriptor,
                                     &child->tails[1].descriptor, &cause);
  if (input >= 0)
    close(input);
  return !cause || td_fail(error, TD_ERROR_FAILED, "cannot start '%s': %s", process->arguments[0], cause->message);
}

static void close_tail(Tail *tail) {
  if (tail->descriptor >= 0)
    close(tail->descriptor);
  tail->descriptor = -1;
}

static void read_tail(Tail *tail) {
  char buffer[1 << 16];
  ssize_t length = read(tail->descriptor, buffer, sizeof buffer);
  if (length > 0)
    g_string_append_len(tail->text, buffer, length);
  else if (length == 0 || errno != EINTR)
    close_tail(tail);
  if (tail->text->len > 2 * tail->kept)
    g_string_erase(tail->text, 0, (gssize)(tail->text->len - tail->kept));
}

/* Waits for output for at most so long, and returns whether some came. */
static bool read_tails(Child *child, gint64 microseconds) {
  struct pollfd pipes[] = {{child->tails[0].descriptor, POLLIN, 0}, {child->tails[1].descriptor, POLLIN, 0}};
  if (ppoll(pipes, 2, &(struct timespec){0, 1000 * microseconds}, NULL) <= 0)
    return false;
  for (size_t index = 0; index < 2; index++)
    if (pipes[index].revents)
      read_tail(&child->tails[index]);
  return true;
}

/* Waits a moment, and returns whether the child has ended. It is not reaped, so its number still names its group. */
static bool has_ended(Child *child) {
  child->wait = read_tails(child, child->wait) ? SHORTEST_WAIT : MIN(2 * child->wait, LONGEST_WAIT);
  siginfo_t info = {0};
  return waitid(P_PID, child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

static void end_group(Child *child) {
  kill(-child->pid, SIGTERM);
  gint64 deadline = g_get_monotonic_time() + GRACE;
  while (!has_ended(child) && g_get_monotonic_time() < deadline)
    continue;
  kill(-child->pid, SIGKILL);
}

static char *describe_status(int status) {
  if (WIFSIGNALED(status))
    return g_strdup_printf("ended by signal %d (%s)", WTERMSIG(status), g_strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) ? g_strdup_printf("exit status %d", WEXITSTATUS(status)) : NULL;
}

static void keep_texts(const Child *child, TdProcessEnd *end) {
  const GString *output = child->tails[0].text;
  size_t last = output->len;
  while (last > 0 && g_ascii_isspace(output->str[last - 1]))
    last--;
  size_t first = last;
  while (first > 0 && output->str[first - 1] != '\n' && output->str[first - 1] != '\r')
    first--;
  end->last_line = g_strchug(g_utf8_make_valid(output->str + first, (gssize)(last - first)));
  const GString *errors = child->tails[1].text;
  size_t length = MIN(errors->len, KEPT_ERRORS);
  end->errors = g_strstrip(g_utf8_make_valid(errors->str + errors->len - length, (gssize)length));
}

bool td_process_run(const TdProcess *process, TdProcessEnd *end, GError **error) {
  g_autoptr(GString) output = g_string_new(NULL);
  g_autoptr(GString) errors = g_string_new(NULL);
  Child child = {.tails = {{-1, KEPT_OUTPUT, output}, {-1, KEPT_ERRORS, errors}}, .wait = SHORTEST_WAIT};
  if (!start(process, &child, error))
    return false;
  gint64 started = g_get_monotonic_time();
  bool late = false;
  while (!late && !end->stopped && !has_ended(&child)) {
    late = process->timeout > 0 && (double)(g_get_monotonic_time() - started) > process->timeout * G_USEC_PER_SEC;
    end->stopped = g_atomic_int_get(process->stop);
  }
  if (late || end->stopped)
    end_group(&child);
  /* What it left in the pipes. Anything that it started may keep them open, and keep writing. */
  for (size_t reads = 0; reads < 32 && read_tails(&child, 0); reads++)
    continue;
  close_tail(&child.tails[0]);
  close_tail(&child.tails[1]);
  int status = 0;
  while (waitpid(child.pid, &status, 0) < 0 && errno == EINTR)
    continue;
  end->failure = late ? g_strdup("timed out") : describe_status(status);
  keep_texts(&child, end);
  return true;
}
