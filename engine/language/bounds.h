/* The limits of the language. Input past one is refused at once. doc/language.md states them. */
#pragma once

enum {
  TD_MOST_SOURCE_BYTES = 16000000,
  TD_MOST_NESTING = 100,        /* Of brackets, signs and powers in an expression. */
  TD_MOST_LOOP_DEPTH = 16,      /* Of loops in loops. */
  TD_MOST_OUTPUTS = 2000,       /* Of one node, whose matrices have the square of that. */
  TD_MOST_COLUMNS = 1000000,    /* Of one data variable. */
  TD_MOST_NUMBERS = 16000000,   /* In one computed array, beyond the size of the data. */
  TD_MOST_TERMS = 8000000,      /* Distinct scalar operations, in all. */
  TD_MOST_STATEMENTS = 1000000, /* Once the loops that cannot stay rolled are written out. */
  TD_MOST_SIZE = 2000000000,    /* Of an index, a loop's bound, or a variable's number of elements. */
};
