/* The inside of a dataset. Its rows are the file's, then those ahead, then those of the `at` file. */
#pragma once

#include "exchange/layout.h"

struct TdDataset {
  TdLayout *layout;
  TdTable *table;
  TdTable *at; /* Or NULL. */
  size_t ahead;
  size_t rows;
  GPtrArray *values; /* GBytes, for each variable. */
};
