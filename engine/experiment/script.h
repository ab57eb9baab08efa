/* The statements that an experiment file adds to those of a study, as written. */
#pragma once

#include "study/statement.h"

/* The limits of an experiment. doc/experiments.md states them. */
enum {
  TD_MOST_ARMS = 100,
  TD_MOST_SEEDS = 10000,
  TD_MOST_STEPS = 100000,
  TD_MOST_POOL = 1000000,
  TD_MOST_STEPS_IN_ALL = 50000000,
};

typedef enum { TD_OBSERVE_ALL, TD_OBSERVE_ALTERNATING, TD_OBSERVE_SHARE } TdObservation;

typedef struct {
  const TdToken *name;
  TdStudyStatement surrogate; /* Either may have no value, for the default. */
  TdStudyStatement acquisition;
  TdObservation observation;
  double share;
} TdArm;

/* `let name = value`, or `draw name[sizes]`, whose `value` is all that follows the word. */
typedef struct {
  bool drawn;
  const TdSyntax *value;
  const char *name;
  TdSpan span;
} TdSeedValue;

/* Its syntax belongs to the parser. */
typedef struct {
  const TdSyntax *problem; /* A name or a call; NULL if the outputs have formulas. */
  const TdSyntax *noise;
  size_t pool_size;
  bool normal_pool;
  size_t steps;
  size_t seeds;
  TdArm usual;      /* What stands before the first arm. */
  GArray *arms;     /* TdArm */
  GArray *values;   /* TdSeedValue */
  GHashTable *said; /* The words that may come once, in the file or in the present arm, with their tokens. */
} TdScript;

TdScript *td_script_new(void);
void td_script_free(TdScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdScript, td_script_free)

/* Lets the parser of studies fill the script. */
TdStudyExtension td_script_extension(TdScript *script);
