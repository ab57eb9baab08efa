#include "inference/rules/integrand.h"

#include "inference/linear/affine.h"
#include "inference/rules/algebra.h"

typedef struct {
  TdTerms *terms;
  TdElementTest is_gaussian;
  void *user;
  GArray *found[2]; /* Other elements, and Gaussian forms. */
} Search;

static void add_once(GArray *list, TdTerm term) {
  for (size_t index = 0; index < list->len; index++)
    if (g_array_index(list, TdTerm, index) == term)
      return;
  g_array_append_val(list, term);
}

static bool admit_source(const TdTerms *terms, TdTerm term, bool *descend, void *user) {
  Search *search = user;
  TdAffine affine;
  if (!td_terms_use_elements(terms, 1, &term))
    return false;
  bool gaussian = td_affine_from_term(search->terms, term, &affine);
  for (size_t index = 0; gaussian && index < affine.count; index++)
    gaussian = search->is_gaussian(affine.summands[index].element, search->user);
  *descend = !gaussian && td_term_info(terms, term)->operation != TD_OP_ELEMENT;
  if (!*descend)
    add_once(search->found[gaussian], term);
  return true;
}

GArray *td_terms_sources(TdTerms *terms, size_t count, const TdTerm *roots, TdElementTest is_gaussian, void *user,
                         size_t *gaussians) {
  g_autoptr(GArray) others = g_array_new(false, false, sizeof(TdTerm));
  g_autoptr(GArray) forms = g_array_new(false, false, sizeof(TdTerm));
  g_array_unref(td_terms_walk(terms, count, roots, admit_source, &(Search){terms, is_gaussian, user, {others, forms}}));
  g_autoptr(GArray) elements = td_terms_elements(terms, forms->len, (TdTerm *)forms->data);
  GArray *sources = g_array_ref(elements->len < forms->len ? elements : forms);
  *gaussians = sources->len;
  return g_array_append_vals(sources, others->data, others->len);
}

typedef struct {
  const GArray *sources;
  GArray *known;
} Split;

static bool admit_known(const TdTerms *terms, TdTerm term, bool *descend, void *user) {
  Split *split = user;
  unsigned uses = td_term_info(terms, term)->uses;
  *descend = uses & TD_USES_ELEMENT;
  for (size_t index = 0; index < split->sources->len; index++)
    *descend &= g_array_index(split->sources, TdTerm, index) != term;
  if ((uses & (TD_USES_ELEMENT | TD_USES_INDEX)) == TD_USES_INDEX)
    add_once(split->known, term);
  return true;
}

static TdRegister *find_registers(const TdProgram *program, size_t count, const TdTerm *terms) {
  TdRegister *registers = g_new(TdRegister, count + 1);
  for (size_t index = 0; index < count; index++)
    registers[index] = td_program_register(program, terms[index]);
  return registers;
}

TdIntegrand *td_integrand_new(const TdGraph *graph, size_t count, const TdTerm *roots, const GArray *sources,
                              TdTerm gate) {
  g_autoptr(GArray) known = g_array_new(false, false, sizeof(TdTerm));
  g_array_unref(td_terms_walk(graph->terms, count, roots, admit_known, &(Split){sources, known}));
  TdIntegrand *integrand = g_new0(TdIntegrand, 1);
  *integrand = (TdIntegrand){.graph = graph, .source_count = sources->len, .known_count = known->len};
  g_array_append_val(known, gate);
  integrand->rows = td_program_new(graph->terms, known->len, (TdTerm *)known->data, 0, NULL);
  integrand->gate = td_program_register(integrand->rows, gate);
  g_array_append_vals(g_array_set_size(known, integrand->known_count), sources->data, sources->len);
  integrand->points = td_program_new(graph->terms, count, roots, known->len, (TdTerm *)known->data);
  integrand->by_row = find_registers(integrand->rows, integrand->known_count, (TdTerm *)known->data);
  integrand->by_point = find_registers(integrand->points, known->len, (TdTerm *)known->data);
  integrand->sources = integrand->by_point + integrand->known_count;
  integrand->results = find_registers(integrand->points, count, roots);
  return integrand;
}

void td_integrand_free(TdIntegrand *integrand) {
  if (!integrand)
    return;
  td_program_free(integrand->rows);
  td_program_free(integrand->points);
  g_free(integrand->by_row);
  g_free(integrand->by_point);
  g_free(integrand->results);
  g_free(integrand);
}

bool td_integrand_prepare(TdIntegrand *integrand, GError **error) {
  const double *inputs = (double *)integrand->graph->values->data;
  return td_program_prepare(integrand->rows, inputs, error) && td_program_prepare(integrand->points, inputs, error);
}

bool td_integrand_load(TdIntegrand *integrand, gint64 first, size_t lanes, GError **error) {
  return td_program_run(integrand->rows, first, lanes, error);
}

void td_integrand_enter(TdIntegrand *integrand, size_t lane) {
  for (size_t index = 0; index < integrand->known_count; index++) {
    double value = td_register_get(&integrand->by_row[index], lane);
    for (size_t point = 0; point < TD_LANES; point++)
      integrand->by_point[index].values[point] = value;
  }
}

bool td_integrand_run(TdIntegrand *integrand, size_t points, GError **error) {
  return td_program_run(integrand->points, 0, points, error);
}

void td_integrand_begin_reverse(TdIntegrand *integrand) {
  td_program_begin_reverse(integrand->rows);
  td_program_begin_reverse(integrand->points);
}

void td_integrand_reverse_points(TdIntegrand *integrand, size_t lane, size_t points, const double *weights) {
  for (size_t point = 0; point < points; point++)
    td_register_add_adjoint(&integrand->results[0], point, weights[point]);
  td_program_reverse(integrand->points, points);
  for (size_t index = 0; index < integrand->known_count; index++)
    for (size_t point = 0; integrand->by_row[index].adjoints && point < points; point++)
      td_register_add_adjoint(&integrand->by_row[index], lane, integrand->by_point[index].adjoints[point]);
}

void td_integrand_end_reverse(TdIntegrand *integrand, double *gradient) {
  td_program_end_reverse(integrand->points, gradient);
  td_program_end_reverse(integrand->rows, gradient);
}
