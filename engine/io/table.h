/* What binding needs of a table beyond its public calls. */
#pragma once

#include "io/columns.h"

/* Brings back the rows of bare separators, after `keep_empty_rows` has been set on its columns. */
bool td_table_restore_empty_rows(TdTable *table, GError **error);
