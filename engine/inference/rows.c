#include "inference/rows.h"

#include <math.h>

typedef struct {
  TdArray *array;
  double *buffer; /* NULL while the values are still the setup's. They may start further in, after a drop. */
  size_t capacity;
  double start;
} Store;

struct TdRows {
  TdGraph *graph;
  GArray *stores; /* Store: the data, then the attached arrays. */
  size_t count;
  size_t dropped;
  size_t width;
};

#define EACH_STORE(store, rows)                                                                                        \
  for (Store * (store) = (Store *)(rows)->stores->data, *end = (store) + (rows)->stores->len; (store) < end; (store)++)

TdRows *td_rows_new(TdGraph *graph) {
  TdRows *rows = g_new0(TdRows, 1);
  *rows = (TdRows){.graph = graph, .stores = g_array_sized_new(false, false, sizeof(Store), 4), .count = graph->rows};
  for (guint index = 0; index < graph->data->len; index++) {
    Store store = {.array = graph->data->pdata[index], .start = NAN};
    g_array_append_val(rows->stores, store);
    rows->width += store.array->width;
  }
  return rows;
}

void td_rows_free(TdRows *rows) {
  if (!rows)
    return;
  EACH_STORE(store, rows) {
    g_free(store->buffer);
    g_free(store->array->head);
  }
  g_array_unref(rows->stores);
  g_free(rows);
}

/* Makes the values our own, with room for `added` more rows. Each move is paid for by as many rows as it moves. */
static void reserve(Store *store, size_t added) {
  TdArray *array = store->array;
  size_t held = (array->rows - array->dropped) * array->width;
  size_t needed = held + added * array->width;
  if (store->buffer && array->values + needed <= store->buffer + store->capacity)
    return;
  size_t capacity = needed + (added ? held / 2 + TD_LANES * array->width : 0) + 1;
  if (store->buffer && array->values == store->buffer) {
    array->values = store->buffer = g_renew(double, store->buffer, capacity);
    store->capacity = capacity;
    return;
  }
  double *buffer = store->buffer && capacity <= store->capacity ? store->buffer : g_new(double, capacity);
  if (held > 0)
    memmove(buffer, array->values, held * sizeof(double));
  if (buffer != store->buffer) {
    g_free(store->buffer);
    store->buffer = buffer;
    store->capacity = capacity;
  }
  array->values = buffer;
}

TdArray *td_rows_attach(TdRows *rows, const char *name, size_t width, double start) {
  TdArray *array = td_terms_new_array(rows->graph->terms, TdArray, 1);
  *array = (TdArray){.name = name, .width = width};
  Store store = {.array = array, .start = start};
  reserve(&store, rows->count);
  array->rows = rows->count;
  for (size_t index = 0; index < rows->count * width; index++)
    array->values[index] = start;
  g_array_append_val(rows->stores, store);
  return array;
}

bool td_rows_holds(const TdRows *rows, const TdArray *array) {
  EACH_STORE(store, rows) {
    if (store->array == array)
      return true;
  }
  return false;
}

size_t td_rows_count(const TdRows *rows) {
  return rows->count;
}

size_t td_rows_dropped(const TdRows *rows) {
  return rows->dropped;
}

size_t td_rows_width(const TdRows *rows) {
  return rows->width;
}

void td_rows_get(const TdRows *rows, size_t row, double *cells) {
  for (guint index = 0; index < rows->graph->data->len; index++) {
    const TdArray *array = rows->graph->data->pdata[index];
    for (size_t column = 0; column < array->width; column++)
      *cells++ = td_array_row(array, row)[column];
  }
}

void td_rows_set(TdRows *rows, size_t row, const double *cells) {
  for (guint index = 0; index < rows->graph->data->len; index++) {
    Store *store = &g_array_index(rows->stores, Store, index);
    if (!store->buffer)
      reserve(store, 0);
    for (size_t column = 0; column < store->array->width; column++)
      td_array_row(store->array, row)[column] = *cells++;
  }
}

void td_rows_insert(TdRows *rows, size_t row, const double *cells) {
  rows->count++;
  EACH_STORE(store, rows) {
    TdArray *array = store->array;
    reserve(store, 1);
    double *place = td_array_row(array, row);
    if (row < rows->count)
      memmove(place + array->width, place, (rows->count - row) * array->width * sizeof(double));
    for (size_t column = 0; column < array->width; column++)
      place[column] = store->start;
    array->rows++;
  }
  td_rows_set(rows, row, cells);
}

void td_rows_remove(TdRows *rows, size_t row) {
  EACH_STORE(store, rows) {
    TdArray *array = store->array;
    reserve(store, 0);
    double *place = td_array_row(array, row);
    memmove(place, place + array->width, (rows->count - row) * array->width * sizeof(double));
    array->rows--;
  }
  rows->count--;
}

/* Rows are first dropped when the head is complete and can no longer change. */
void td_rows_drop(TdRows *rows, size_t row) {
  if (row <= rows->dropped || row < TD_HEAD_ROWS)
    return;
  EACH_STORE(store, rows) {
    TdArray *array = store->array;
    if (!array->head) {
      array->head = g_memdup2(array->values, TD_HEAD_ROWS * array->width * sizeof(double));
      array->head_rows = TD_HEAD_ROWS;
    }
    array->values = td_array_row(array, row + 1);
    array->dropped = row;
  }
  rows->dropped = row;
}

void td_rows_save(const TdRows *rows, GArray *numbers) {
  g_array_append_vals(numbers, ((double[]){(double)rows->count, (double)rows->dropped}), 2);
  EACH_STORE(store, rows) {
    const TdArray *array = store->array;
    g_array_append_vals(numbers, array->head, array->head_rows * array->width);
    g_array_append_vals(numbers, array->values, (array->rows - array->dropped) * array->width);
  }
}

static bool is_count(double value) {
  return value >= 0 && value < (double)TD_ENDLESS && value == floor(value);
}

size_t td_rows_restore(TdRows *rows, const double *numbers, size_t count) {
  if (count < 2 || !is_count(numbers[0]) || !is_count(numbers[1]) || numbers[1] > numbers[0] ||
      (numbers[1] > 0 && numbers[1] < TD_HEAD_ROWS))
    return 0;
  size_t dropped = (size_t)numbers[1];
  size_t held = (size_t)numbers[0] - dropped;
  size_t head = dropped ? TD_HEAD_ROWS : 0;
  size_t width = 0;
  EACH_STORE(store, rows) width += store->array->width;
  if (held + head > (count - 2) / MAX(width, 1))
    return 0;
  const double *next = numbers + 2;
  EACH_STORE(store, rows) {
    TdArray *array = store->array;
    g_free(array->head);
    array->head = g_memdup2(next, head * array->width * sizeof(double));
    array->head_rows = head;
    array->rows = array->dropped = dropped;
    reserve(store, held);
    memcpy(array->values, next + head * array->width, held * array->width * sizeof(double));
    array->rows += held;
    next += (head + held) * array->width;
  }
  rows->count = dropped + held;
  rows->dropped = dropped;
  return (size_t)(next - numbers);
}
