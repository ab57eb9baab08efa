/* Statistics by column. Missing cells, which are NaN, are skipped. */
#pragma once

#include "language/scope.h"
#include <tidings/components.h>

/* Each is 0 for a column with no cells, except the spread. */
typedef enum {
  TD_STATISTIC_MEAN,
  TD_STATISTIC_VARIANCE, /* Divides by n - 1, and is 0 for one cell. */
  TD_STATISTIC_SPREAD,   /* A positive scale: the sd, or if that is 0 the mean's size, or if that is 0 too then 1. */
  TD_STATISTIC_LEAST,
  TD_STATISTIC_GREATEST,
} TdStatistic;

/* Reduces the first axis. */
bool td_tensor_statistic(TdScope *scope, TdStatistic statistic, const TdTensor *data, TdSpan span, TdTensor *result,
                         GError **error);

/* The least or greatest of two, by element; NaN where either is. */
bool td_tensor_extreme(TdScope *scope, TdStatistic statistic, const TdTensor *left, const TdTensor *right, TdSpan span,
                       TdTensor *result, GError **error);

/* The same statistic of plain rows of numbers. `results` has one for each column. */
void td_column_statistic(TdStatistic statistic, const double *data, size_t rows, size_t columns, double *results);

/* At most how many multiplications td_components takes. */
double td_components_work(size_t rows, size_t columns, size_t count);
