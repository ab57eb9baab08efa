/* What the drivers share: the shipped LMC at a given size, gauges of time and memory, and a row of the table. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tidings/tidings.h>
#include <time.h>

static GError *failure;

static inline void must(bool done) {
  if (done)
    return;
  fprintf(stderr, "%s\n", failure ? failure->message : "failed");
  exit(1);
}

static inline double thread_seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Not getrusage, whose peak starts at that of the parent process. */
static inline double peak_megabytes(void) {
  g_autofree char *status = NULL;
  must(g_file_get_contents("/proc/self/status", &status, NULL, &failure));
  const char *line = strstr(status, "VmHWM:");
  must(line);
  return g_ascii_strtod(strchr(line, ':') + 1, NULL) * 1024 / 1e6;
}

/* As report() in measure.py. */
static inline void print_row(const char *work, double ours, const char *peer, double theirs, double target,
                             const char *unit) {
  printf("{\"work\": \"%s\", \"ours\": %.4g, \"peer\": \"%s\", \"theirs\": %.4g, \"target\": %g, \"unit\": \"%s\"}\n",
         work, ours, peer, theirs, target, unit);
}

/* A value for every constant and parameter, as "NAME = EXPRESSION". */
static inline GStrv lmc_assignments(size_t latents, size_t outputs) {
  TdRandom random = td_random_stream(1, 0, "mixing");
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "Q = %zu;length = linspace(1, 3.5, %zu);variance = 2;offset = 0;noise = 0.2;W = [", latents,
                  latents);
  for (size_t cell = 0; cell < outputs * latents; cell++)
    g_string_append_printf(text, "%s%.3f", cell % latents ? ", " : cell ? "], [" : "[", td_random_normal(&random) / 2);
  return g_strsplit(g_string_append(text, "]]")->str, ";", -1);
}

/* It shows f. */
static inline TdSetup *lmc_setup(TdModel *model, size_t latents, size_t outputs) {
  TdSetup *setup = td_setup_new(model);
  g_auto(GStrv) assignments = lmc_assignments(latents, outputs);
  for (char **assignment = assignments; *assignment; assignment++) {
    g_auto(GStrv) sides = g_strsplit(*assignment, " = ", 2);
    must(td_setup_set(setup, sides[0], sides[1], &failure));
  }
  must(td_setup_show(setup, "f", false, &failure));
  return setup;
}

/* Rows of random outputs, of which half are missing. */
static inline TdInference *lmc_inference(TdSetup *setup, size_t rows, size_t outputs) {
  TdRandom random = td_random_stream(1, 0, "rows");
  double *times = g_new(double, rows), *values = g_new(double, rows *outputs);
  for (size_t cell = 0; cell < rows * outputs; cell++)
    values[cell] = td_random_below(&random, 2) ? td_random_normal(&random) : NAN;
  for (size_t row = 0; row < rows; row++)
    times[row] = (double)row + td_random_uniform(&random);
  g_autoptr(GBytes) t = g_bytes_new_take(times, rows * sizeof *times);
  g_autoptr(GBytes) y = g_bytes_new_take(values, rows * outputs * sizeof *values);
  must(td_setup_data(setup, "t", t, 1, &failure) && td_setup_data(setup, "y", y, outputs, &failure));
  TdInference *inference = td_inference_new(setup, &failure);
  must(inference);
  return inference;
}
