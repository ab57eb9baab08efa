/* Takes any bytes as a stream's CSV, as its JSON Lines, as a state file, and as damage to a saved stream. */
#include "stream/records.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <tidings/tidings.h>

static const char model_text[] = "data t[N] sorted\n"
                                 "data y[N, D]\n"
                                 "x[1] ~ matern32(length = 2)\n"
                                 "for i in 2..N { x[i] ~ matern32(x[i-1], step = t[i] - t[i-1], length = 2) }\n"
                                 "for i in 1..N { for d in 1..D { y[i, d] ~ normal(x[i, 1], variance = 0.1) } }\n";

#define MOST_BYTES 4096

static TdModel *model;
static char *state_path;
static GPtrArray *good_records;

static void run(TdPipeOptions options, const char *text, size_t length, bool end) {
  g_autoptr(TdSetup) setup = td_setup_new(model);
  g_autoptr(TdWriter) output = td_writer_new_memory();
  td_setup_show(setup, "x", false, NULL);
  options.output = output;
  options.stream = (TdStreamOptions){(const char *[]){"x", NULL}, true, 2, 3};
  g_autoptr(GError) error = NULL;
  g_autoptr(TdPipe) pipe = td_pipe_new(model, setup, &options, &error);
  if (pipe && td_pipe_feed(pipe, text, length / 2, &error) &&
      td_pipe_feed(pipe, text + length / 2, length - length / 2, &error) && end)
    td_pipe_end(pipe, &error);
}

static void remove_state(void) {
  remove(state_path);
}

/* A snapshot with folded and held rows, and a journal after it. */
static void prepare(void) {
  static TdHost *host;
  host = td_host_new();
  model = td_model_parse(host, "fuzz", model_text, NULL);
  g_close(g_file_open_tmp("tidings-fuzz-XXXXXX", &state_path, NULL), NULL);
  atexit(remove_state);
  g_autoptr(GString) rows = g_string_new("t,y1\n");
  for (int row = 0; row < 600; row++)
    g_string_append_printf(rows, "%d,1\n", row);
  run((TdPipeOptions){.state = state_path}, rows->str, rows->len, false);
  g_string_assign(rows, "t,y1\n600,1\n601,x\n599.5,2\n");
  run((TdPipeOptions){.state = state_path}, rows->str, rows->len, false);
  g_autofree char *bytes = NULL;
  size_t length = 0;
  g_file_get_contents(state_path, &bytes, &length, NULL);
  good_records = td_records_read(state_path, bytes, length, NULL);
}

static void resume_from(const void *bytes, size_t length) {
  static const char rows[] = "t,y1\n602,1\n599,1\n700,\n603,1\n";
  remove_state();
  g_file_set_contents_full(state_path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
  run((TdPipeOptions){.state = state_path}, rows, sizeof rows - 1, true);
}

/* Each three bytes are a place and a new byte for it. The checksums are made anew, so the damage gets past them. */
static void resume_from_damaged(const uint8_t *changes, size_t length) {
  g_autoptr(GByteArray) file = td_records_start();
  for (size_t index = 0; index < good_records->len; index++) {
    g_autoptr(GByteArray) record = g_bytes_unref_to_array(g_bytes_ref(good_records->pdata[index]));
    for (size_t at = 0; at + 3 <= length; at += 3)
      if (changes[at] % good_records->len == index)
        record->data[(changes[at] / good_records->len * 256 + changes[at + 1]) % record->len] = changes[at + 2];
    td_records_add(file, g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, record->data, record->len, 1));
  }
  resume_from(file->data, file->len);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  if (!model)
    prepare();
  if (length == 0 || length > MOST_BYTES)
    return 0;
  if (bytes[0] == '{' || bytes[0] == 't')
    run((TdPipeOptions){.json_input = bytes[0] == '{', .csv_output = length % 2}, (const char *)bytes, length, true);
  else if (bytes[0] == '#')
    resume_from(bytes + 1, length - 1);
  else
    resume_from_damaged(bytes + 1, MIN(length - 1, 12));
  return 0;
}
