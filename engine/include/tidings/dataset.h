/* From a file's columns to a model's data. Variables are numbered as in td_model_data. */
#pragma once

#include <tidings/inference.h>
#include <tidings/table.h>

/* ---- A layout says which columns feed each data variable. ---- */

typedef struct TdLayout TdLayout;

/* `binds` are "VARIABLE=COLUMN,COLUMN..." and end with NULL, or are NULL. A variable without one takes the column of
 * its own name or, if it is a matrix, the columns NAME1, NAME2 and so on. */
TD_API TdLayout *td_layout_new(TdModel *model, const char *const *binds, GError **error);
TD_API void td_layout_free(TdLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdLayout, td_layout_free)

/* For TdTableOptions. */
TD_API const char *const *td_layout_expected(const TdLayout *layout);

/* Finds the columns in a header, which must outlive the layout's use, and tells it which one is sorted. */
TD_API bool td_layout_resolve(TdLayout *layout, TdColumns *columns, GError **error);

/* These need a resolved layout. `element` is a variable's column, from 0. */
TD_API size_t td_layout_width(const TdLayout *layout, size_t variable);
TD_API size_t td_layout_column(const TdLayout *layout, size_t variable, size_t element);
TD_API const char *td_layout_name(const TdLayout *layout, size_t variable, size_t element);
/* Reads a reader's current row: the cells of all the variables side by side, as in live.h. */
TD_API bool td_layout_read_row(const TdLayout *layout, TdReader *reader, double *row, GError **error);

/* Plans a model that has no data yet, by giving `setup` made-up rows. The layout need not be resolved. */
TD_API TdInference *td_layout_try_placeholders(const TdLayout *layout, TdSetup *setup, GError **error);

/* ---- A dataset is a file read through a layout, with any added rows after its own. ---- */

typedef struct TdDataset TdDataset;

typedef struct {
  const char *const *binds;   /* As for td_layout_new. */
  const char *const *missing; /* As in TdTableOptions. */
  const char *const *types;
  const char *at; /* A file of more rows, of which only the inputs are read; or NULL. */
  size_t ahead;   /* More rows after the last, at the usual spacing. */
  bool keep_text; /* Needed for writing the rows. */
} TdDatasetOptions;

/* "-" is standard input. `options` may be NULL. */
TD_API TdDataset *td_dataset_load(TdModel *model, const char *path, const TdDatasetOptions *options, GError **error);
TD_API void td_dataset_free(TdDataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdDataset, td_dataset_free)

/* Gives a setup the data, and names their cells in its errors. The dataset must outlive the inference. */
TD_API bool td_dataset_apply(TdDataset *dataset, TdSetup *setup, GError **error);

TD_API TdModel *td_dataset_model(const TdDataset *dataset);
TD_API const TdLayout *td_dataset_layout(const TdDataset *dataset);
TD_API const TdColumns *td_dataset_columns(const TdDataset *dataset);
TD_API size_t td_dataset_rows(const TdDataset *dataset);
/* A variable's rows in the order given, NaN where missing. */
TD_API const double *td_dataset_values(const TdDataset *dataset, size_t variable);

/* As td_table_write_header and td_table_write_row. */
TD_API void td_dataset_write_header(TdDataset *dataset, TdWriter *writer);
TD_API void td_dataset_write_row(TdDataset *dataset, size_t row, TdWriter *writer);
