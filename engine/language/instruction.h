/* The instructions of a program, and the loops that run them forwards and in reverse. */
#pragma once

#include "language/program.h"
#include "math/target.h"

/* Instructions beyond the operations on terms. */
enum {
  TD_OP_BROADCAST = TD_OP_ABS + 1, /* Copies a shared value to every lane. */
  TD_OP_LOAD_ROWS,                 /* A load from one column, at the index plus a shift. */
};

/* A call's lanes, as its function takes them. */
typedef struct {
  const TdFunction *function;
  size_t argument_count;
  double **arguments;
  double **results;
  double **argument_adjoints;
  double **result_adjoints;
} TdCall;

typedef struct {
  int operation;
  bool active; /* Adjoints flow through it. */
  TdRegister result;
  TdRegister left;
  TdRegister right;
  union {
    size_t input;
    const TdCall *call;
    struct {
      const TdArray *array;
      gint64 shift;
      size_t column;
    };
    struct {
      const TdRegister *options;
      size_t option_count;
    };
  };
} TdInstruction;

typedef struct {
  const double *inputs;
  double *input_adjoints;
  gint64 first;
  size_t lanes;
  size_t failed_lane;
} TdRun;

typedef struct {
  bool (*forward)(const TdInstruction *instructions, size_t count, TdRun *run, GError **error);
  void (*reverse)(const TdInstruction *instructions, size_t count, const TdRun *run);
} TdInterpreter;

TD_DECLARE_TARGETED(const TdInterpreter, td_interpreter);
