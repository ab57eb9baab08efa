/* Which of a live inference's rows a stream still needs. A reading is a row with an output; the window is the rows
 * after the newest reading that has more than `size` readings after it. With no sorted data, every row is a reading. */
#pragma once

#include <tidings/live.h>

/* Whether the model gives the same answers without its queries. */
typedef enum { TD_QUERIES_UNTRIED, TD_QUERIES_UNTESTABLE, TD_QUERIES_FREE, TD_QUERIES_MATTER } TdQueries;

typedef struct {
  TdInference *inference;
  size_t size;
  size_t width;
  gssize sorted_cell; /* Or -1. */
  bool *is_output;    /* [cell] */
  size_t start;       /* The window's first position. */
  size_t readings;    /* In the window. */
  double horizon;     /* The sorted cell of the row before the window. */
  double *scratch;    /* One row. */
  TdQueries queries;
} TdWindow;

void td_window_init(TdWindow *window, TdInference *inference, const TdModel *model, const size_t *widths, size_t size);
void td_window_clear(TdWindow *window);

bool td_window_has_output(const TdWindow *window, const double *row);
bool td_window_is_reading(const TdWindow *window, const double *row);

/* Fails for a row that has no place, or whose place is before the window. */
bool td_window_admits(const TdWindow *window, const double *row, GError **error);

/* Comes after a reading has been inserted. */
void td_window_advance(TdWindow *window);

/* Whether the query at `position` is one too many, and can be taken out with no effect on any answer. */
bool td_window_is_surplus(TdWindow *window, size_t position);

/* Takes up a saved start and horizon, once the inference has its rows back. */
bool td_window_restore(TdWindow *window, size_t start, double horizon);
