/* The arrays that have one row for each row of the data, kept in step as rows come and go. Rows count from 1. */
#pragma once

#include "graph/graph.h"

typedef struct TdRows TdRows;

/* Starts with the graph's data, which are copied only when they are first changed. */
TdRows *td_rows_new(TdGraph *graph);
void td_rows_free(TdRows *rows);

/* Adds an array of a method's own numbers, which terms can load. They are `start` in every new row. */
TdArray *td_rows_attach(TdRows *rows, const char *name, size_t width, double start);
bool td_rows_holds(const TdRows *rows, const TdArray *array);

size_t td_rows_count(const TdRows *rows);
size_t td_rows_dropped(const TdRows *rows);

/* A row of the data is the cells of every data variable, side by side. */
size_t td_rows_width(const TdRows *rows);
void td_rows_get(const TdRows *rows, size_t row, double *cells);
void td_rows_set(TdRows *rows, size_t row, const double *cells);
void td_rows_insert(TdRows *rows, size_t row, const double *cells);
void td_rows_remove(TdRows *rows, size_t row);

/* Frees the rows up to `row`, but for a copy of the first few, which terms such as t[1] may read. */
#define TD_HEAD_ROWS 64
void td_rows_drop(TdRows *rows, size_t row);

/* Every array as plain numbers. Restoring returns how many it read, or 0 if they do not fit. */
void td_rows_save(const TdRows *rows, GArray *numbers);
size_t td_rows_restore(TdRows *rows, const double *numbers, size_t count);

static inline double *td_array_row(const TdArray *array, size_t row) {
  return array->values + (row - 1 - array->dropped) * array->width;
}
