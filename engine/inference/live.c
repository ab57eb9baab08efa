/* Edits to the rows of a live inference, and its saved state. */
#include "inference/inference.h"

#include <math.h>

/* A state is this line; the checksum of the model and its constants, and a newline; then little-endian doubles: the
 * parameters, the number of folded rows, the rows, and the method's own. */
#define STATE_NAME "tidings inference "
#define STATE_LINE STATE_NAME "1\n"

bool td_inference_check_position(const TdInference *inference, const size_t *position, GError **error) {
  if (!inference->graph->live)
    return td_fail(error, TD_ERROR_USAGE, "this needs an inference that was set up with td_setup_live");
  return !position || (*position >= inference->folded && *position < td_rows_count(inference->rows)) ||
         td_fail(error, TD_ERROR_USAGE, "there is no row at position %zu: of the %zu rows, %zu are folded", *position,
                 td_rows_count(inference->rows), inference->folded);
}

size_t td_inference_row_width(const TdInference *inference) {
  return td_rows_width(inference->rows);
}

void td_inference_row(const TdInference *inference, size_t position, double *row) {
  td_rows_get(inference->rows, position + 1, row);
}

static bool check_cells(const TdInference *inference, const double *row, double *key, GError **error) {
  const TdGraph *graph = inference->graph;
  for (guint index = 0; index < graph->data->len; index++) {
    const TdArray *array = graph->data->pdata[index];
    if ((int)index == graph->sorted && isnan(*key = *row))
      return td_fail(error, TD_ERROR_FAILED, "'%s' is missing, but the rows are sorted by it", array->name);
    for (size_t column = 0; column < array->width; column++)
      if (isinf(*row++))
        return td_fail(error, TD_ERROR_FAILED, "'%s' is infinite", array->name);
  }
  return true;
}

static double key_at(const TdInference *inference, size_t position) {
  return *td_array_row(inference->graph->data->pdata[inference->graph->sorted], position + 1);
}

static bool find_place(const TdInference *inference, double key, size_t *position, GError **error) {
  size_t high = *position = td_rows_count(inference->rows);
  if (inference->graph->sorted < 0 || high == 0 || key >= key_at(inference, high - 1))
    return true;
  size_t low = inference->folded;
  if (low > 0 && key < key_at(inference, low - 1))
    return td_fail(error, TD_ERROR_FAILED, "the row is too late: its place is among the rows that are folded away");
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (key_at(inference, middle) <= key)
      low = middle + 1;
    else
      high = middle;
  }
  *position = low;
  return true;
}

static bool check_readers(TdInference *inference, size_t row, GError **error) {
  size_t last = MIN(row + inference->method->reach, td_rows_count(inference->rows));
  return td_graph_check_rows(inference->graph, (gint64)row, (gint64)last, error);
}

static void warn(TdInference *inference, TdEdit edit, size_t row) {
  if (inference->method->class->editing)
    inference->method->class->editing(inference->method, edit, (gint64)row);
}

static void announce(TdInference *inference, TdEdit edit, size_t row) {
  inference->method->class->edited(inference->method, edit, (gint64)row);
  td_inference_forget(inference, edit != TD_EDIT_REPLACED);
}

bool td_inference_insert(TdInference *inference, const double *row, size_t *position, GError **error) {
  double key = 0;
  size_t place;
  if (!td_inference_check_position(inference, NULL, error) || !check_cells(inference, row, &key, error) ||
      !find_place(inference, key, &place, error))
    return false;
  warn(inference, TD_EDIT_INSERTED, place + 1);
  td_rows_insert(inference->rows, place + 1, row);
  if (!check_readers(inference, place + 1, error)) {
    td_rows_remove(inference->rows, place + 1);
    return false;
  }
  announce(inference, TD_EDIT_INSERTED, place + 1);
  if (position)
    *position = place;
  return true;
}

bool td_inference_replace(TdInference *inference, size_t position, const double *row, GError **error) {
  double key = 0;
  if (!td_inference_check_position(inference, &position, error) || !check_cells(inference, row, &key, error))
    return false;
  if (inference->graph->sorted >= 0 &&
      ((position > 0 && key < key_at(inference, position - 1)) ||
       (position + 1 < td_rows_count(inference->rows) && key > key_at(inference, position + 1))))
    return td_fail(error, TD_ERROR_USAGE, "the row would no longer be in its sorted place; remove it and insert it");
  g_autofree double *before = g_new(double, td_rows_width(inference->rows));
  td_rows_get(inference->rows, position + 1, before);
  warn(inference, TD_EDIT_REPLACED, position + 1);
  td_rows_set(inference->rows, position + 1, row);
  if (!check_readers(inference, position + 1, error)) {
    td_rows_set(inference->rows, position + 1, before);
    return false;
  }
  announce(inference, TD_EDIT_REPLACED, position + 1);
  return true;
}

bool td_inference_remove(TdInference *inference, size_t position, GError **error) {
  if (!td_inference_check_position(inference, &position, error))
    return false;
  warn(inference, TD_EDIT_REMOVED, position + 1);
  td_rows_remove(inference->rows, position + 1);
  announce(inference, TD_EDIT_REMOVED, position + 1);
  return true;
}

/* The rows that later ones read stay, and at least one for its sorted value. */
bool td_inference_fold(TdInference *inference, size_t position, GError **error) {
  gint64 row = (gint64)MIN(position, td_rows_count(inference->rows));
  if (!td_inference_check_position(inference, NULL, error) ||
      !inference->method->class->fold(inference->method, &row, error))
    return false;
  if ((size_t)row == inference->folded)
    return true;
  inference->folded = (size_t)row;
  td_rows_drop(inference->rows, inference->folded - MIN(inference->folded, MAX(inference->method->reach, 1)));
  td_inference_forget(inference, true);
  return true;
}

size_t td_inference_folded(const TdInference *inference) {
  return inference->folded;
}

bool td_inference_blank_rows_are_free(const TdInference *inference) {
  return inference->method->blank_rows_are_free;
}

static void swap_to_little_endian(size_t count, double *numbers) {
  for (size_t index = 0; G_BYTE_ORDER != G_LITTLE_ENDIAN && index < count; index++) {
    guint64 bits;
    memcpy(&bits, &numbers[index], sizeof bits);
    bits = GUINT64_TO_LE(bits);
    memcpy(&numbers[index], &bits, sizeof bits);
  }
}

GBytes *td_inference_save(TdInference *inference, GError **error) {
  if (!td_inference_check_position(inference, NULL, error))
    return NULL;
  const TdGraph *graph = inference->graph;
  g_autoptr(GArray) numbers = g_array_copy(graph->values);
  g_array_append_vals(numbers, &(double){(double)inference->folded}, 1);
  td_rows_save(inference->rows, numbers);
  inference->method->class->save(inference->method, numbers);
  swap_to_little_endian(numbers->len, (double *)numbers->data);
  GString *state = g_string_new(STATE_LINE);
  g_string_append_printf(state, "%s\n", graph->checksum);
  return g_string_free_to_bytes(g_string_append_len(state, numbers->data, (gssize)(numbers->len * sizeof(double))));
}

static bool skip(const char **text, size_t *length, const char *expected) {
  if (*length < strlen(expected) || memcmp(*text, expected, strlen(expected)) != 0)
    return false;
  *text += strlen(expected);
  *length -= strlen(expected);
  return true;
}

/* On failure the rows are emptied again. */
static bool restore_rows(TdInference *inference, const double *numbers, size_t count) {
  size_t used = count > 0 ? td_rows_restore(inference->rows, numbers + 1, count - 1) : 0;
  if (used == 0)
    return false;
  size_t dropped = td_rows_dropped(inference->rows);
  double least = dropped ? (double)(dropped + MAX(inference->method->reach, 1)) : 0;
  if (numbers[0] >= least && numbers[0] <= (double)td_rows_count(inference->rows) && numbers[0] == floor(numbers[0]) &&
      td_graph_check_rows(inference->graph, (gint64)numbers[0] + 1, (gint64)td_rows_count(inference->rows), NULL) &&
      inference->method->class->restore(inference->method, (gint64)numbers[0], numbers + 1 + used, count - 1 - used)) {
    inference->folded = (size_t)numbers[0];
    return true;
  }
  td_rows_restore(inference->rows, (double[]){0, 0}, 2);
  return false;
}

bool td_inference_restore(TdInference *inference, GBytes *state, GError **error) {
  if (!td_inference_check_position(inference, NULL, error))
    return false;
  if (td_rows_count(inference->rows) > 0)
    return td_fail(error, TD_ERROR_USAGE, "a state can be restored only into an inference that has no rows");
  const TdGraph *graph = inference->graph;
  size_t length;
  const char *text = g_bytes_get_data(state, &length);
  if (!skip(&text, &length, STATE_LINE))
    return td_fail(error, TD_ERROR_FAILED, "%s",
                   skip(&text, &length, STATE_NAME) ? "the state is from a later version of Tidings"
                                                    : "this is no saved state");
  if (!skip(&text, &length, graph->checksum) || !skip(&text, &length, "\n"))
    return td_fail(error, TD_ERROR_FAILED, "the state belongs to another model, or to other constants or columns");
  size_t count = length / sizeof(double);
  size_t values = graph->values->len;
  g_autofree double *numbers = memcpy(g_new0(double, count + values + 1), text, length);
  swap_to_little_endian(count, numbers);
  if (count >= values && values > 0 && memcmp(numbers, graph->values->data, values * sizeof(double)) != 0)
    return td_fail(error, TD_ERROR_FAILED, "the state was made with other values of the parameters");
  td_inference_forget(inference, true);
  return (count > values && length % sizeof(double) == 0 &&
          restore_rows(inference, numbers + values, count - values)) ||
         td_fail(error, TD_ERROR_FAILED, "the state is damaged");
}
