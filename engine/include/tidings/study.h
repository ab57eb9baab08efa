/* Studies: a search space, a goal, and the trials so far.
 *
 * A point is one double for each input, in the order of the study file and in its units; a category is its place in
 * the input's list, from 0. Outputs are one double for each cell, with vectors spread out, and NaN where not measured.
 * Several points or rows of outputs follow one another in one array. A study is used by one thread at a time. */
#pragma once

#include <tidings/host.h>

typedef struct TdStudy TdStudy;

/* ---- Making a study ---- */

/* Reads a study file. Its trials live in memory until td_study_store is called. */
TD_API TdStudy *td_study_load(TdHost *host, const char *path, GError **error);

/* Candidates given as numbers. It stands for the `candidates` statement, so `input NAME` alone takes its column. */
typedef struct {
  size_t rows;
  size_t columns;
  const char *const *names;
  const double *values; /* rows x columns; copied. */
} TdPool;

/* `name` stands for the file in errors, and paths in the text are relative to it. `pool` may be NULL. */
TD_API TdStudy *td_study_parse(TdHost *host, const char *name, const char *text, const TdPool *pool, GError **error);
TD_API void td_study_free(TdStudy *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdStudy, td_study_free)

/* Overrides the file's `surrogate`, `acquisition`, `initial` or `seed` by statements such as "seed 3". */
TD_API bool td_study_configure(TdStudy *study, const char *statements, GError **error);

/* Keeps the trials in a database, and reads those that it has. NULL is NAME.db beside the study file, and ":memory:"
 * keeps nothing. The file is made by the first change. Call it before any ask or tell. */
TD_API bool td_study_store(TdStudy *study, const char *database, GError **error);

/* Reads what other processes have stored. Asking and telling do this by themselves. */
TD_API bool td_study_refresh(TdStudy *study, GError **error);

/* ---- The space ---- */

typedef enum { TD_INPUT_REAL, TD_INPUT_INTEGER, TD_INPUT_ORDERED, TD_INPUT_CATEGORY } TdInputKind;

typedef struct {
  const char *name;
  TdInputKind kind;
  double low, high;
  bool log;
  size_t choice_count;       /* Of an ordered input or a category; otherwise 0. */
  const double *levels;      /* Of an ordered input, rising. */
  const char *const *labels; /* Of a category. */
} TdInput;

typedef struct {
  const char *name;
  bool vector;
  size_t first; /* Its first cell. */
  size_t count;
} TdOutput;

typedef struct {
  size_t input_count;
  const TdInput *inputs;
  size_t known_count;
  const char *const *known_names;
  size_t output_count;
  const TdOutput *outputs;
  size_t cell_count;
  const char *const *cell_names; /* As columns are named: `yield`, `c1`, `c2`. */
  bool maximize;
  const char *objective; /* As written. */
  size_t requirement_count;
  const char *const *requirements; /* As written. */
  size_t candidate_count;          /* 0 without a pool. */
  const double *candidates;        /* The pool's distinct points, in its order. */
} TdSpace;

TD_API const TdSpace *td_study_space(const TdStudy *study);

/* Finds the faults that would otherwise wait for the first ask: options that the surrogate refuses, and requirements
 * that no point meets. */
TD_API bool td_study_check(TdStudy *study, GError **error);

/* Some lines that say what the study is and how it would be searched. */
TD_API char *td_study_describe(const TdStudy *study);

/* An input's value as it is printed, which reads back to the same value. */
TD_API char *td_input_text(const TdInput *input, double value);

/* ---- Trials ---- */

typedef enum { TD_TRIAL_PENDING, TD_TRIAL_DONE, TD_TRIAL_FAILED, TD_TRIAL_CANCELLED } TdTrialState;

/* "pending", "done", "failed" or "cancelled". */
TD_API const char *td_trial_state_name(TdTrialState state);

/* A trial lasts as long as its study, and follows later changes. */
typedef struct {
  size_t number; /* From 1, with no gaps. */
  TdTrialState state;
  const double *point;
  const double *knowns;
  const double *outputs;
  double objective;   /* NaN unless it is done and has the outputs that the objective needs. */
  bool feasible;      /* It is done, and is seen to meet every requirement. */
  double asked;       /* Seconds since 1970 UTC; NaN if it was not asked for. */
  double told;        /* Likewise. */
  const char *reason; /* Why it failed, or NULL. */
  const char *notes;  /* A JSON object of texts, or NULL. */
} TdTrial;

TD_API size_t td_study_trial_count(const TdStudy *study);
/* NULL if there is no such number. */
TD_API const TdTrial *td_study_trial(const TdStudy *study, size_t number);
/* The feasible trial with the best objective, the earliest on a tie; or NULL. */
TD_API const TdTrial *td_study_best(const TdStudy *study);

/* Adds up to `count` pending trials and puts them in `trials`. `*made` is less only where the space is exhausted. */
TD_API bool td_study_ask(TdStudy *study, size_t count, const TdTrial **trials, size_t *made, GError **error);

/* What is known of one trial. Members left zero mean "not given". */
typedef struct {
  size_t trial;          /* 0 adds a trial at `point`. */
  const double *point;   /* With `trial`, it must agree with the trial's, or with `replace` it corrects it. */
  const double *outputs; /* Cells that are NaN leave the trial's as they are. */
  const char *failure;   /* The trial failed, for this reason. */
  bool cancel;           /* Withdraws the trial. */
  bool replace;          /* Allows what was told before to be contradicted. */
  const char *key;       /* A new trial whose key is already there is that trial. */
  const char *notes;     /* A JSON object of texts, added to the trial's. */
  const char *place;     /* Starts any error about this result, as in "batch.csv:7". */
} TdResult;

/* Stores all the results or none. Once it returns they survive a crash. Repeating a result changes nothing.
 * `trials`, unless NULL, gets the trial of each. */
TD_API bool td_study_tell(TdStudy *study, size_t count, const TdResult *results, const TdTrial **trials,
                          GError **error);

/* The knowns, the objective and feasibility that a point would have with these outputs. Any result may be NULL. */
TD_API bool td_study_assess(TdStudy *study, const double *point, const double *outputs, double *knowns,
                            double *objective, bool *feasible, GError **error);

/* ---- The surrogate's view ---- */

/* Arrays for the caller to own. Any may be NULL. */
typedef struct {
  double *means;           /* points x cells, in the outputs' units; NaN for a cell that has never been measured. */
  double *sds;             /* Likewise, of the function, without noise. */
  double *objective_means; /* One for each point, over the outputs' posterior. */
  double *objective_sds;
} TdStudyPrediction;

/* Fits the surrogate if trials have come since the last fit, and predicts at `count` points. */
TD_API bool td_study_predict(TdStudy *study, size_t count, const double *points, const TdStudyPrediction *prediction,
                             GError **error);

/* The acquisition at `count` points, given the trials that are done: higher is better, and -∞ is not allowed.
 * NaN during the first trials, and for an acquisition that draws at random. */
TD_API bool td_study_score(TdStudy *study, size_t count, const double *points, double *scores, GError **error);

/* Predicts each trial, in order of number, from other trials only: by cross-validation over at most ten folds.
 * Rows are NaN for trials that are not done. */
TD_API bool td_study_cross_validate(TdStudy *study, const TdStudyPrediction *prediction, GError **error);
