/* The commands, in the order that --help lists them: those on models, those on studies, then those on either.
 * Each is `const Command NAME_command` in the file NAME.c. */
#pragma once

// clang-format off
#define COMMANDS(COMMAND) \
  COMMAND(infer) \
  COMMAND(stream) \
  COMMAND(graph) \
  COMMAND(regress) \
  COMMAND(optimize) \
  COMMAND(ask) \
  COMMAND(tell) \
  COMMAND(trials) \
  COMMAND(best) \
  COMMAND(report) \
  COMMAND(serve) \
  COMMAND(compare) \
  COMMAND(check) \
  COMMAND(plugins) \
  /* end */
// clang-format on
