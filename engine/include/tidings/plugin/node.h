/* Nodes: what stands to the right of `~`. Callbacks keep no state, and may run on several threads at once. */
#pragma once

#include <tidings/plugin/family.h>

#define TD_MOST_PORTS 8

/* The most factors in one block. */
#define TD_LANES 64

typedef enum {
  TD_PORT_OPTIONAL = 1, /* May be left out. */
  TD_PORT_NAMED = 2,    /* Must be written `name = value`. */
} TdPortFlags;

typedef struct {
  const char *name;
  unsigned flags;
} TdPort;

/* One use of a node: which arguments it was given, and their shapes. */
typedef struct {
  bool given[TD_MOST_PORTS];
  TdShape shapes[TD_MOST_PORTS];
  const bool *zeros[TD_MOST_PORTS]; /* For each element: is it 0 whatever the data and parameters? */
  TdShape output;
} TdBinding;

/* The matrices of `output = transition * input + offset + noise` for a block of `count` factors.
 * Each entry points to `count` numbers, one for each factor: transition[row * inputs + column][lane].
 * Of the covariance only column <= row is used. */
typedef struct {
  size_t count;
  double *const *arguments[TD_MOST_PORTS]; /* [port][element][lane]; NULL for the input and for absent ports. */
  double *const *transition;
  double *const *offset;
  double *const *covariance;
} TdLinearBlock;

typedef enum { TD_PART_TRANSITION, TD_PART_OFFSET, TD_PART_COVARIANCE } TdPart;
typedef enum { TD_ENTRY_ANY, TD_ENTRY_ZERO, TD_ENTRY_ONE } TdEntry;

/* A linear-Gaussian step. Its input is port 0, which may be an affine function of Gaussian variables. */
typedef struct {
  /* Density 1. Such a node needs none of the callbacks. */
  bool flat;
  /* Optional: entries that are always 0 or 1 cost nothing, and `evaluate` need not write them. */
  TdEntry (*structure)(const TdBinding *binding, TdPart part, size_t row, size_t column);
  /* Reads the arguments and writes every TD_ENTRY_ANY. The covariance may be singular. An argument is NaN where it
   * comes from a missing cell: let that through, as the engine knows whether the factor is needed. */
  bool (*evaluate)(const TdBinding *binding, const TdLinearBlock *block, TdFault *fault);
  /* For gradients: reads the adjoints of the matrices, and adds to those of the arguments. The adjoint of a covariance
   * entry below the diagonal includes its mirror image's. */
  void (*adjoint)(const TdBinding *binding, const TdLinearBlock *block, const TdLinearBlock *adjoints);
} TdLinearRules;

/* What a rule reads, for a block of `count` factors. No number in it is missing. */
typedef struct {
  size_t count;
  double *const *arguments[TD_MOST_PORTS]; /* [port][number][lane]; NULL for absent ports. */
  double *const *output;                   /* [number][lane] */
} TdRuleBlock;

/* As the family of a rule's output: the density depends on the output and port 0 only through their difference r, and
 * both may be Gaussian. The block then has no port 0, and its output is the n by n matrix E[r r']. The rule is linear
 * in that matrix, or convex, which makes it a lower bound. */
#define TD_RESIDUAL "residual"

/* A node's log density, for one combination of incoming families. Where the rule names no family, the block holds the
 * values. Where it names one, the block holds the expectations of that family's statistics, and the rule gives the
 * expected log density, which is linear in them.
 *
 * A rule that names no family is a plain log density. That is enough for known, categorical and Gaussian arguments. */
typedef struct {
  const char *output;
  const char *ports[TD_MOST_PORTS];
  /* Writes one result for each lane, which may be -INFINITY. An argument out of its range is a fault. */
  bool (*log_density)(const TdBinding *binding, const TdRuleBlock *block, double *results, TdFault *fault);
  /* Writes the derivative of that along each number in the block; they start at 0. The derivatives along a family's
   * statistics are the message to that variable. Optional in a plain log density: central differences stand in. */
  void (*derivatives)(const TdBinding *binding, const TdRuleBlock *block, const TdRuleBlock *slopes);
  /* The message to an output that is not observed. Here the block has no output, and a port with a family holds its
   * natural parameters. Writes the means of the elements (of r, for TD_RESIDUAL) and then their variances; or, for a
   * binary or categorical output, each value's probability. Optional in the plain log density of a scalar. */
  void (*predict)(const TdBinding *binding, const TdRuleBlock *block, double *const *results);
} TdRule;

typedef struct {
  TdDescriptor descriptor;
  TdPort ports[TD_MOST_PORTS]; /* Unused ones have no name. */
  /* Checks the arguments' shapes and sets `binding->output`. NULL: all of them are scalars. */
  bool (*bind)(TdBinding *binding, TdFault *fault);
  const TdLinearRules *linear;
  const TdRule *rules; /* Ends with one that has no log density. The first that fits is used. */
  TdSupport support;
  size_t (*categories)(const TdBinding *binding); /* For TD_SUPPORT_CATEGORY. */
} TdNode;
