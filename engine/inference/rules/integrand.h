/* Terms as functions of a few random sources, evaluated at many points for one row at a time.
 *
 * What is known is computed for a block of rows; the lanes of the rest are the points. */
#pragma once

#include "graph/graph.h"
#include "language/program.h"

typedef struct {
  const TdGraph *graph;
  size_t source_count;
  TdRegister *sources; /* The caller writes the points here. */
  TdRegister *results;
  TdRegister gate; /* One more known term, with a lane for each row. */
  size_t known_count;
  TdRegister *by_row;
  TdRegister *by_point;
  TdProgram *rows;
  TdProgram *points;
} TdIntegrand;

/* The greatest affine parts of the roots whose elements all pass `is_gaussian`; or their elements, if they are fewer.
 * Any other element that the roots use follows them, and `gaussians` counts those before it. */
typedef bool (*TdElementTest)(TdTerm element, void *user);
GArray *td_terms_sources(TdTerms *terms, size_t count, const TdTerm *roots, TdElementTest is_gaussian, void *user,
                         size_t *gaussians);

TdIntegrand *td_integrand_new(const TdGraph *graph, size_t count, const TdTerm *roots, const GArray *sources,
                              TdTerm gate);
void td_integrand_free(TdIntegrand *integrand);

/* As td_program_prepare. */
bool td_integrand_prepare(TdIntegrand *integrand, GError **error);

/* Computes what is known for a block of rows; takes up one of them; computes the results at some points. */
bool td_integrand_load(TdIntegrand *integrand, gint64 first, size_t lanes, GError **error);
void td_integrand_enter(TdIntegrand *integrand, size_t lane);
bool td_integrand_run(TdIntegrand *integrand, size_t points, GError **error);

/* The gradient of a weighted sum of the first result, with the sources held. Begin; after each run, reverse the points;
 * after each block, reverse the rows; then end, which adds to `gradient`. */
void td_integrand_begin_reverse(TdIntegrand *integrand);
void td_integrand_reverse_points(TdIntegrand *integrand, size_t lane, size_t points, const double *weights);
void td_integrand_end_reverse(TdIntegrand *integrand, double *gradient);
