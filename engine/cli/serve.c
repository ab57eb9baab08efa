#include "cli/study.h"

#include <errno.h>
#include <stdio.h>

/* Keeps one byte more than a request may have, which is enough to refuse it. False at the end of the input. */
static bool read_line(GString *line) {
  g_string_truncate(line, 0);
  int byte = 0;
  while ((byte = getchar_unlocked()) != EOF && byte != '\n')
    if (line->len <= TD_MOST_REQUEST_BYTES)
      g_string_append_c(line, (char)byte);
  return byte != EOF || line->len > 0;
}

static bool run(Cli *cli, GError **error) {
  g_autofree char *database = NULL;
  const GOptionEntry options[] = {OPTION_DATABASE(&database), G_OPTION_ENTRY_NULL};
  g_autoptr(TdStudy) study = cli_parse(cli, options, 1, 1, error) ? cli_open_study(cli, database, error) : NULL;
  if (!study)
    return false;
  g_autoptr(TdWriter) writer = td_writer_new_stdout();
  g_autoptr(GString) line = g_string_new(NULL);
  while (read_line(line)) {
    cli_stage_done(cli, STAGE_READ);
    td_study_answer(study, line->str, line->len, writer);
    cli_stage_done(cli, STAGE_FIT);
    if (!td_writer_flush(writer, error))
      return false;
    cli_stage_done(cli, STAGE_WRITE);
  }
  return !ferror(stdin) || td_fail(error, TD_ERROR_FAILED, "cannot read standard input: %s", g_strerror(errno));
}

const Command serve_command = {"serve", "STUDY", "Answer ask, tell and predict requests, one JSON line each",
                               "echo '{\"op\": \"ask\"}' | tidings serve reaction.study", run};
