/* Ordering numbers. */
#pragma once

/* For qsort and its like: puts doubles in rising order. */
static inline int td_compare_numbers(const void *left, const void *right) {
  return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}
