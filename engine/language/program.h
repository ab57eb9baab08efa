/* Programs: terms compiled to a flat list of instructions, each run over a block of up to TD_LANES lanes.
 *
 * What is the same in every lane is computed once, by td_program_prepare. A program has its own registers and does not
 * touch the pool after it is made, so each thread can run its own. */
#pragma once

#include "language/term.h"
#include <tidings/plugin/node.h>

typedef struct TdProgram TdProgram;

/* A term's value in lane k is values[k & mask]; the mask is 0 where all lanes agree. Likewise its adjoint, which is
 * NULL where the term depends on no input and no free term. The pointers last as long as the program. */
typedef struct {
  double *values;
  double *adjoints;
  size_t mask;
} TdRegister;

static inline __attribute__((always_inline)) double td_register_get(const TdRegister *reg, size_t lane) {
  return reg->values[lane & reg->mask];
}

static inline void td_register_add_adjoint(const TdRegister *reg, size_t lane, double adjoint) {
  if (reg->adjoints)
    reg->adjoints[lane & reg->mask] += adjoint;
}

/* The free terms are not computed: the caller writes their lanes before each run, and reads their adjoints after the
 * reverse pass. Every element that the roots reach must be free. */
TdProgram *td_program_new(const TdTerms *terms, size_t root_count, const TdTerm *roots, size_t free_count,
                          const TdTerm *free_terms);
void td_program_free(TdProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdProgram, td_program_free)

/* The register of a root or a free term. */
TdRegister td_program_register(const TdProgram *program, TdTerm term);

/* Computes what all lanes share. Needed at first, and after the inputs, or cells at fixed rows, have changed. */
bool td_program_prepare(TdProgram *program, const double *inputs, GError **error);

/* Computes the lanes whose indices are first, first + 1, and so on. */
bool td_program_run(TdProgram *program, gint64 first, size_t lanes, GError **error);

/* The reverse pass. Begin; then for each block run, add to the roots' adjoints, and reverse; then end, which adds to
 * `input_adjoints`. A run clears the adjoints of the free terms. */
void td_program_begin_reverse(TdProgram *program);
void td_program_reverse(TdProgram *program, size_t lanes);
void td_program_end_reverse(TdProgram *program, double *input_adjoints);
