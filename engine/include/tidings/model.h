/* A model is a parsed model file. A setup adds the data, the settings and the variables to show. */
#pragma once

#include <tidings/host.h>

typedef struct TdModel TdModel;

/* Loads a path, or a shipped model by name. A model does not change, and may be shared between threads. */
TD_API TdModel *td_model_load(TdHost *host, const char *name, GError **error);
/* `name` stands for the file in errors. */
TD_API TdModel *td_model_parse(TdHost *host, const char *name, const char *text, GError **error);
TD_API TdModel *td_model_ref(TdModel *model);
TD_API void td_model_unref(TdModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdModel, td_model_unref)

/* A `data` statement. */
typedef struct {
  const char *name;
  bool matrix;    /* Declared y[N, D] and not y[N]. */
  size_t columns; /* 0 where the data decide. */
  bool sorted;
  bool output; /* Stands on the left of a `~`. */
} TdDataDeclaration;

TD_API size_t td_model_data_count(const TdModel *model);
TD_API const TdDataDeclaration *td_model_data(const TdModel *model, size_t index);

/* The names on the left of `~` or `=` that are neither data nor constants, in order. Ends with NULL. */
TD_API const char *const *td_model_unobserved(const TdModel *model);

/* A checksum of the statements, without comments or spacing. */
TD_API const char *td_model_checksum(const TdModel *model);

typedef struct TdSetup TdSetup;

TD_API TdSetup *td_setup_new(TdModel *model);
TD_API void td_setup_free(TdSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdSetup, td_setup_free)

/* Gives a data variable its rows of `columns` doubles, NaN where missing. Takes a reference and makes no copy. */
TD_API bool td_setup_data(TdSetup *setup, const char *name, GBytes *values, size_t columns, GError **error);

/* Optional, for errors: returns a new string such as "data.csv:17: column 'x'" for a cell as it was given. */
typedef char *(*TdCellNamer)(const char *variable, size_t row, size_t column, void *user);
TD_API void td_setup_name_cells(TdSetup *setup, TdCellNamer namer, void *user);

/* Overrides a constant, or moves a parameter's start, by an expression or by numbers. */
TD_API bool td_setup_set(TdSetup *setup, const char *name, const char *expression, GError **error);
TD_API bool td_setup_set_values(TdSetup *setup, const char *name, const TdShape *shape, const double *values,
                                GError **error);

/* Asks for a variable's posterior; with `covariance`, also for the covariance along its last index.
 * Nothing is shown unless it is asked for. */
TD_API bool td_setup_show(TdSetup *setup, const char *name, bool covariance, GError **error);

/* Shows all the observed data and their signals: each one's mean or rate, where its node has one. */
TD_API void td_setup_show_signals(TdSetup *setup);
/* The name under which a data variable's signal is shown, as a new string. */
TD_API char *td_signal_name(const char *data);

/* Declares that rows will be added or changed (see live.h), so the data given may have no rows yet.
 * A model that cannot run row by row is then refused, with the reason. */
TD_API void td_setup_live(TdSetup *setup);
