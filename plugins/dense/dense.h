/* What the kernel-matrix surrogates share: options, limits, and factoring with the least jitter that works. */
#pragma once

#include <tidings/numerics/portable.h>

#include <glib.h>
#include <tidings/numerics.h>
#include <tidings/plugin.h>

/* The largest side of a kernel matrix, and the most memory for a surrogate's factors or for the workspaces of a fit. */
#define DENSE_MOST_SIZE 10000
#define DENSE_MOST_BYTES 4e9
#define DENSE_ALTERNATIVE "use the surrogate chain, whose cost is linear in the rows, or fewer rows"

/* The bounds of a learned length, over its input's width. */
#define DENSE_LEAST_LENGTH 0.01
#define DENSE_MOST_LENGTH 100

/* The words are in the order of TdRadialKind. */
#define DENSE_KERNEL_OPTION(default_word)                                                                              \
  { "kernel", .words = "matern52|matern32|squared_exponential", .initial = (default_word), .help = "The kernel" }

/* Numbers that free themselves: g_autoptr(Blocks) row = td_blocks_new(size); */
typedef double Blocks;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blocks, g_aligned_free)

/* For each input: are its values labels? Free it with g_free. */
bool *dense_labels(const TdSurrogateTask *task);

/* The width of an input's range: 1 for labels, and 0 if there is nothing to tell apart. */
double dense_input_width(const TdSurrogateInput *input);

/* Checks that squared distances neither overflow nor vanish. */
bool dense_check_inputs(const TdSurrogateTask *task, TdFault *fault);

/* Checks that a setting, if it has numbers, is a scalar, a row, or a whole matrix of this shape.
 * `layout` says what the sizes count, such as "outputs × inputs". */
bool dense_check_shape(const TdSetting *setting, size_t rows, size_t columns, const char *layout, TdFault *fault);
/* An element of such a setting, or NaN if it has no numbers. */
double dense_given(const TdSetting *setting, size_t row, size_t column);

bool dense_check_starts(const TdSetting *starts, TdFault *fault);

/* How many leading sites are the same in both. */
size_t dense_common_sites(const TdSites *left, const TdSites *right, size_t dimensions);

/* Writes a site's coordinates, and returns whether it is the first or differs from the one before. */
bool dense_move_to_site(const TdSites *sites, size_t site, size_t dimensions, double *point);

/* The centre and the spread that standardise an output. */
typedef struct {
  size_t count;
  double mean;
  double sd;     /* 1 if the values do not vary. */
  bool constant; /* They do not. */
} DenseScale;

bool dense_scale(const TdSurrogateTask *task, const TdObservations *observations, size_t output, DenseScale *scale,
                 TdFault *fault);

/* The Cholesky factor of a matrix whose diagonal is about 1. Starts zeroed. */
typedef struct {
  TdSymmetric matrix;
  double jitter;
  size_t jitter_size; /* The size at which a smaller jitter failed. */
} DenseFactor;

/* Sizes the matrix and writes its columns from `first`. */
typedef void (*DenseFill)(TdSymmetric *matrix, size_t first, const void *user);

/* Factors with `least_jitter` on the diagonal, or if that fails with 1e-10, raised tenfold until it works.
 * The first `kept` rows and columns are as last time, and their work is reused; the result is the same either way. */
bool dense_factor(DenseFactor *factor, size_t kept, double least_jitter, DenseFill fill, const void *user);

/* Adds a draw from N(0, C) to values[k * step], times `scale`. `fill` gives C, which was about 1 before conditioning.
 */
bool dense_draw(DenseFill fill, const void *user, TdRandom *random, double scale, double *values, size_t step,
                TdFault *fault);
bool dense_check_draw_size(size_t size, TdFault *fault);

/* The threads worth using to factor matrices of this size `repeats` times, if each thread holds `matrices` of them. */
unsigned dense_threads(const TdSurrogateTask *task, size_t size, double repeats, double matrices);

/* A search's prior on a coordinate of the fit: a normal distribution. */
typedef struct {
  double centre, sd;
  bool heavy; /* Above the centre its tail is Student's, so that an input which does not matter costs little. */
} DensePrior;

/* On the log of a length over its input's width, and on the log of the noise's share of the variance. */
DensePrior dense_length_prior(const TdSurrogateTask *task, size_t input);
DensePrior dense_noise_prior(void);
/* Minus the log density at x, but for a constant. Adds its derivative to `slope`, unless that is NULL. */
double dense_penalty(DensePrior prior, double x, double *slope);

/* The size and tolerances for minimising minus a log likelihood, divided by the `count` of observations.
 * A search refits often, and is content with less. */
TdMinimization dense_search(const TdSurrogateTask *task, size_t size, double count);
