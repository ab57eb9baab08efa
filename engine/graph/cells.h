/* The data of a graph. */
#pragma once

#include "graph/setup.h"

/* Gives each data variable its array, in sorted order. */
bool td_graph_take_data(TdGraph *graph, const TdSetup *setup, GError **error);

/* Replaces each load at constant indices by its value. */
TdTerm td_term_read_cells(TdTerms *terms, TdTerm term);

/* A new string that names a cell that some terms read at `index`, such as "data.csv:17: column 'x'", or NULL if they
 * read none. With `missing`, only a missing cell counts. */
char *td_graph_name_cell_read(const TdGraph *graph, size_t count, const TdTerm *terms, gint64 index, bool missing);

/* Whether some terms read any data. */
bool td_graph_terms_read_data(const TdGraph *graph, size_t count, const TdTerm *terms);
