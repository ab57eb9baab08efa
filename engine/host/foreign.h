/* Plain C functions, called through libffi. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TD_MOST_FOREIGN_ARGUMENTS 32

/* `double` or `int`, or a pointer to `count` of them. */
typedef struct {
  bool whole;
  bool array;
  size_t count; /* 1 for a scalar. */
} TdForeignType;

/* A function with an array result returns nothing, and takes a pointer to write it to as one more argument. */
typedef struct {
  size_t count;
  TdForeignType arguments[TD_MOST_FOREIGN_ARGUMENTS];
  TdForeignType result;
} TdSignature;

typedef struct TdForeign TdForeign;

/* Prepares calls in td_foreign_size() bytes of the caller's, which must not move and need no clearing up. */
size_t td_foreign_size(void);
void td_foreign_prepare(TdForeign *foreign, void *symbol, const TdSignature *signature);

/* Calls the function for each lane. The elements of all the arguments stand in one list: arguments[element][lane].
 * A lane with a NaN gives NaN without a call. Returns `lanes`, or the first lane where an `int` is not one. */
size_t td_foreign_call(const TdForeign *foreign, size_t lanes, double *const *arguments, double *const *results);
