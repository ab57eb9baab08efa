/* A stream as bytes: a GVariant of the version and the contents. */
#include "stream/marginal.h"
#include "stream/stream.h"

#define FORMAT_VERSION 1
/* Whether it was refused, the error or the note, its position, and its predictions. */
#define HELD_TYPE "(bayta" TD_MARGINAL_TYPE ")"

static GVariant *save_held(const TdStream *stream, const TdHeldRow *held) {
  GVariantBuilder predictions;
  g_variant_builder_init(&predictions, G_VARIANT_TYPE("a" TD_MARGINAL_TYPE));
  for (size_t output = 0; !held->error && held->predicted && output < stream->output_count; output++)
    g_variant_builder_add_value(&predictions, td_marginal_save(&held->predictions[output]));
  const char *text = held->error ? held->error : held->note;
  return g_variant_new("(b^ayt@*)", held->error != NULL, text ? text : "", (guint64)(held->error ? 0 : held->position),
                       g_variant_builder_end(&predictions));
}

GBytes *td_stream_save(TdStream *stream, GError **error) {
  g_autoptr(GBytes) inference = td_inference_save(stream->inference, error);
  if (!inference)
    return NULL;
  GVariantBuilder held;
  g_variant_builder_init(&held, G_VARIANT_TYPE("a" HELD_TYPE));
  for (GList *link = stream->held.head; link; link = link->next)
    g_variant_builder_add_value(&held, save_held(stream, link->data));
  g_autoptr(GVariant) saved = g_variant_ref_sink(g_variant_new(
      "(tv)", (guint64)FORMAT_VERSION,
      g_variant_new("(ttd@ay@*)", (guint64)stream->rows, (guint64)stream->window.start, stream->window.horizon,
                    g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, inference, true),
                    g_variant_builder_end(&held))));
  return g_variant_get_data_as_bytes(saved);
}

static bool restore_held(TdStream *stream, GVariant *saved) {
  gboolean refused;
  const char *text;
  guint64 position;
  g_autoptr(GVariant) predictions = NULL;
  g_variant_get(saved, "(b^&ayt@*)", &refused, &text, &position, &predictions);
  TdHeldRow *held = td_stream_hold(stream);
  if (refused) {
    held->error = g_strdup(text);
    return true;
  }
  if (position < td_inference_folded(stream->inference) || position >= td_inference_rows(stream->inference))
    return false;
  held->position = position;
  held->note = *text ? g_strdup(text) : NULL;
  td_inference_row(stream->inference, position, held->cells);
  held->predicted = g_variant_n_children(predictions) == stream->output_count;
  for (size_t output = 0; held->predicted && output < stream->output_count; output++) {
    g_autoptr(GVariant) prediction = g_variant_get_child_value(predictions, output);
    if (!td_marginal_restore(&held->predictions[output], prediction))
      return false;
  }
  return true;
}

static bool restore_all_held(TdStream *stream, GVariant *saved) {
  g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
  for (size_t index = 0; index < g_variant_n_children(saved); index++) {
    g_autoptr(GVariant) item = g_variant_get_child_value(saved, index);
    if (index >= stream->rows || !restore_held(stream, item))
      return false;
    const TdHeldRow *held = stream->held.tail->data;
    if (!held->error && !g_hash_table_add(positions, GSIZE_TO_POINTER(held->position)))
      return false;
  }
  return true;
}

bool td_stream_restore(TdStream *stream, GBytes *state, GError **error) {
  if (stream->rows)
    return td_fail(error, TD_ERROR_USAGE, "a stream that has had rows cannot be restored");
  g_autoptr(GVariant) saved = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("(tv)"), state, false));
  guint64 version, rows, start;
  g_autoptr(GVariant) contents = NULL;
  g_variant_get(saved, "(tv)", &version, &contents);
  if (version > FORMAT_VERSION && version <= G_MAXUINT16)
    return td_fail(error, TD_ERROR_FAILED, "the stream was saved in version %u of the format; this Tidings reads %d",
                   (unsigned)version, FORMAT_VERSION);
  if (version != FORMAT_VERSION || !g_variant_is_of_type(contents, G_VARIANT_TYPE("(ttdaya" HELD_TYPE ")")))
    return td_fail(error, TD_ERROR_FAILED, "this is not a saved stream");
  double horizon;
  g_autoptr(GVariant) inference = NULL;
  g_autoptr(GVariant) held = NULL;
  g_variant_get(contents, "(ttd@ay@*)", &rows, &start, &horizon, &inference, &held);
  g_autoptr(GBytes) bytes = g_variant_get_data_as_bytes(inference);
  if (!td_inference_restore(stream->inference, bytes, error))
    return false;
  stream->rows = rows;
  if (!td_window_restore(&stream->window, start, horizon) || !restore_all_held(stream, held))
    return td_fail(error, TD_ERROR_FAILED, "the saved stream is damaged");
  return td_inference_rows(stream->inference) == 0 ||
         td_inference_evidence(stream->inference, &stream->log_evidence, error);
}
