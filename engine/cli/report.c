#include "cli/study.h"

#include <stdio.h>

/* The study's path with .html for its extension. */
static char *usual_output(const char *study) {
  size_t length = strlen(study) - (g_str_has_suffix(study, ".study") ? strlen(".study") : 0);
  return g_strdup_printf("%.*s.html", (int)length, study);
}

static bool run(Cli *cli, GError **error) {
  g_autofree char *database = NULL;
  g_autofree char *output = NULL;
  const GOptionEntry options[] = {{"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
                                   "Where to write the page (default: beside the study; - is standard output)", "FILE"},
                                  OPTION_DATABASE(&database),
                                  G_OPTION_ENTRY_NULL};
  g_autoptr(TdStudy) study = cli_parse(cli, options, 1, 1, error) ? cli_open_study(cli, database, error) : NULL;
  if (!study)
    return false;
  g_autofree char *path = output ? g_strdup(output) : usual_output(cli->arguments[0]);
  g_autoptr(TdWriter) writer = td_writer_new_file(path, error);
  g_autofree char *title = g_path_get_basename(cli->arguments[0]);
  g_autofree char *page = writer ? td_study_report(study, title, error) : NULL;
  if (!page)
    return false;
  cli_stage_done(cli, STAGE_FIT);
  td_write_text(writer, page);
  if (!td_writer_finish(writer, error))
    return false;
  cli_stage_done(cli, STAGE_WRITE);
  if (!output)
    fprintf(stderr, "The report is in %s\n", path);
  return true;
}

const Command report_command = {"report", "STUDY [-o FILE]", "Write a study's progress and findings as one HTML page",
                                "tidings report reaction.study -o reaction.html", run};
