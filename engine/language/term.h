/* Terms: scalar expressions in one shared, acyclic pool.
 *
 * Every array expression is lowered to one term for each element, so sparsity is simply the constant 0. Equal terms
 * are one term, and constants fold as terms are made. A term's operands are older than it, so the order of handles
 * is an order of evaluation. Nothing here recurses. */
#pragma once

#include <glib.h>
#include <tidings/plugin/descriptor.h>

typedef guint32 TdTerm;
typedef struct TdTerms TdTerms;

/* The constants 0 and 1 have these handles in every pool. */
enum { TD_ZERO = 0, TD_ONE = 1 };
#define TD_NO_TERM G_MAXUINT32

typedef enum {
  TD_OP_CONSTANT,
  TD_OP_INPUT,   /* A number given at run time: one element of a parameter, or of a study's input or output. */
  TD_OP_INDEX,   /* The index of the rolled loop. */
  TD_OP_LOAD,    /* A cell of a TdArray. Operands: the row from 1, and the column from 0. */
  TD_OP_ELEMENT, /* One scalar of a variable. Operands: all its indices, from 1. */
  TD_OP_CHOOSE,  /* Operands: a selector from 0, then the options. */
  TD_OP_CALL,    /* A TdFunction of the operands. It has no value, but results. */
  TD_OP_RESULT,  /* One result of the operand, a call. */
  TD_OP_ADD,
  TD_OP_SUBTRACT,
  TD_OP_MULTIPLY,
  TD_OP_DIVIDE,
  TD_OP_POWER,
  TD_OP_EQUALS, /* 1 or 0. */
  TD_OP_NEGATE,
  TD_OP_EXP,
  TD_OP_LOG,
  TD_OP_SQRT,
  TD_OP_SIN,
  TD_OP_COS,
  TD_OP_TANH,
  TD_OP_ABS,
} TdOperation;

/* What a term depends on. */
typedef enum {
  TD_USES_INPUT = 1,
  TD_USES_INDEX = 2,
  TD_USES_LOAD = 4,
  TD_USES_ELEMENT = 8,
} TdUses;

/* Numbers that terms read at run time. Its owner may change or move them between runs. A load outside it gives NaN. */
typedef struct {
  const char *name;
  double *values; /* Rows `dropped + 1` to `rows`. */
  size_t rows;
  size_t width;
  size_t dropped;
  double *head; /* A copy of the first `head_rows` rows, once some are dropped. */
  size_t head_rows;
} TdArray;

/* A function of many scalars with many results, for a block of lanes: arguments[k][lane]. */
typedef struct TdFunction TdFunction;
struct TdFunction {
  size_t result_count;
  const bool *written; /* Which results it writes; NULL for all. The others share one place. */
  bool (*evaluate)(const TdFunction *function, size_t lanes, double *const *arguments, double *const *results,
                   GError **error, size_t *failed_lane);
  /* Adds to the arguments' adjoints. NULL: central differences stand in. */
  void (*adjoint)(const TdFunction *function, size_t lanes, double *const *arguments, double *const *results,
                  double *const *argument_adjoints, double *const *result_adjoints);
};

typedef struct {
  guint8 operation; /* TdOperation */
  guint8 uses;      /* TdUses */
  guint32 operand_count;
  const TdTerm *operands;
  union {
    double constant;
    size_t number; /* Of the input, of the element's variable, or of the result. */
    const TdArray *array;
    const TdFunction *function;
  };
} TdTermInfo;

TdTerms *td_terms_new(void);
void td_terms_free(TdTerms *terms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdTerms, td_terms_free)
size_t td_terms_count(const TdTerms *terms);

/* Zeroed memory that lasts as long as the pool: for arrays, functions and lists of terms. */
void *td_terms_allocate(TdTerms *terms, size_t bytes);
#define td_terms_new_array(terms, Type, count) ((Type *)td_terms_allocate(terms, sizeof(Type) * (count)))

/* The pointer lasts as long as the pool. */
const TdTermInfo *td_term_info(const TdTerms *terms, TdTerm term);

TdTerm td_term_constant(TdTerms *terms, double value);
TdTerm td_term_input(TdTerms *terms, size_t number);
TdTerm td_term_index(TdTerms *terms, double shift); /* index + shift */
TdTerm td_term_load(TdTerms *terms, const TdArray *array, TdTerm row, TdTerm column);
TdTerm td_term_element(TdTerms *terms, size_t variable, size_t rank, const TdTerm *indices);
TdTerm td_term_choose(TdTerms *terms, TdTerm selector, size_t count, const TdTerm *options);
TdTerm td_term_call(TdTerms *terms, const TdFunction *function, size_t count, const TdTerm *arguments);
TdTerm td_term_result(TdTerms *terms, TdTerm call, size_t number);
TdTerm td_term_binary(TdTerms *terms, TdOperation operation, TdTerm left, TdTerm right);
TdTerm td_term_unary(TdTerms *terms, TdOperation operation, TdTerm operand);

/* The same operation on other operands. */
TdTerm td_term_remake(TdTerms *terms, TdTerm term, const TdTerm *operands);

/* An arithmetic operation on plain numbers. A unary one ignores `right`. */
double td_operation_apply(TdOperation operation, double left, double right);

bool td_term_is_constant(const TdTerms *terms, TdTerm term, double *value);
/* Whether the term is the index plus a whole number. */
bool td_term_is_shifted_index(const TdTerms *terms, TdTerm term, gint64 *shift);

/* The terms that the roots depend on, themselves included, in order of evaluation. Unless `uses` is 0, only those
 * that use one of `uses`. The cost follows the size of the result, not of the pool. */
GArray *td_terms_reachable(const TdTerms *terms, size_t count, const TdTerm *roots, unsigned uses);

/* The same, for the terms that `admit` lets in. It clears `descend` to leave a term's operands out. */
typedef bool (*TdAdmit)(const TdTerms *terms, TdTerm term, bool *descend, void *user);
GArray *td_terms_walk(const TdTerms *terms, size_t count, const TdTerm *roots, TdAdmit admit, void *user);

/* A term's place in such a list, or -1. */
gssize td_terms_place(const GArray *order, TdTerm term);

/* Replaces the roots in place. `rewrite` sees each reachable term that uses one of `uses`, after its operands have
 * been replaced, and returns it or what is to stand for it. */
typedef TdTerm (*TdRewrite)(TdTerms *terms, TdTerm term, void *user);
void td_terms_rewrite(TdTerms *terms, size_t count, TdTerm *roots, unsigned uses, TdRewrite rewrite, void *user);

/* Replaces the loop's index by `index` in the roots. */
void td_terms_substitute_index(TdTerms *terms, size_t count, TdTerm *roots, TdTerm index);
