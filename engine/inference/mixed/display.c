#include "inference/mixed/display.h"

#include "inference/mixed/bind.h"
#include <math.h>
#include <tidings/vector.h>

size_t td_shown_categories(const TdMixed *mixed, size_t shown) {
  const TdTreatment *treatment = &mixed->variables[g_array_index(mixed->graph->shown, TdShown, shown).variable];
  return treatment->first_category == 1 ? treatment->categories : 0;
}

static void compile(TdDisplay *display, const TdTerm *terms) {
  size_t count = display->width * display->assignments;
  display->program = td_program_new(display->mixed->graph->terms, count, terms, 0, NULL);
  display->sums = g_new(double, display->width *TD_LANES);
  display->registers = g_new(TdRegister, count);
  for (size_t place = 0; place < count; place++) {
    display->registers[place] = td_program_register(display->program, terms[place]);
    if (place % display->width >= TD_DISPLAY_CHANCES && terms[place] != TD_ZERO)
      g_array_append_val(display->chances, place);
  }
}

bool td_display_add(TdMixed *mixed, const TdDisplayPlan *plan) {
  TdTerms *terms = mixed->graph->terms;
  TdDisplay *display = g_new0(TdDisplay, 1);
  g_ptr_array_add(mixed->displays, display);
  *display = (TdDisplay){mixed, plan->origin, plan->shown, .categories = td_shown_categories(mixed, plan->shown)};
  display->width = TD_DISPLAY_CHANCES + display->categories;
  display->assignments = plan->domain.assignments;
  display->chances = g_array_new(false, false, sizeof(size_t));
  td_element_place(mixed->graph, plan->element, &display->place, &display->step);
  display->gates = td_program_new(terms, 1, &plan->gate, 0, NULL);
  display->gate = td_program_register(display->gates, plan->gate);
  for (size_t assignment = 0; assignment < display->assignments; assignment++)
    td_expand_beliefs(mixed, &plan->terms[assignment * display->width + TD_DISPLAY_VALUE],
                      &plan->terms[assignment * display->width + TD_DISPLAY_NOISE]);
  if (td_terms_use_elements(terms, display->width * display->assignments, plan->terms)) {
    display->expectation =
        plan->domain.count ? NULL : td_expectation_new(mixed, plan->origin, display->width, plan->terms);
    return display->expectation != NULL;
  }
  compile(display, plan->terms);
  if (plan->domain.count > 0) {
    display->potential = td_discrete_add(mixed->discrete, plan->origin, plan->domain, NULL);
    display->potential->reader = display;
  }
  return true;
}

void td_display_free(void *data) {
  TdDisplay *display = data;
  td_program_free(display->gates);
  td_program_free(display->program);
  td_expectation_free(display->expectation);
  g_array_unref(display->chances);
  g_free(display->registers);
  g_free(display->sums);
  g_free(display);
}

static gint64 place_at(const TdDisplay *display, gint64 index) {
  return display->place + display->step * index - display->answer->origin;
}

static bool is_wanted(const TdDisplay *display, size_t lane) {
  return isnan(td_register_get(&display->gate, lane));
}

/* `any` tells if any lane is wanted. */
static bool open_block(TdDisplay *display, gint64 first, size_t lanes, bool *any, GError **error) {
  if (!td_program_run(display->gates, first, lanes, error))
    return false;
  *any = false;
  for (size_t lane = 0; !*any && lane < lanes; lane++)
    *any = is_wanted(display, lane);
  return true;
}

/* A weight of 0 cancels any value. */
#define ADD_WEIGHTED(value)                                                                                            \
  for (size_t lane = 0; lane < lanes; lane++) {                                                                        \
    double term = weights[lane] * (value);                                                                             \
    sums[lane] += weights[lane] > 0 ? term : 0;                                                                        \
  }

TD_VECTORIZED static void add_weighted(size_t lanes, const double *weights, const TdRegister *terms,
                                       double *restrict sums) {
  const double *values = terms->values;
  double shared = values[0];
  if (terms->mask) {
    ADD_WEIGHTED(values[lane])
  } else if (shared != 0) {
    ADD_WEIGHTED(shared)
  }
}

TD_VECTORIZED static void add_squares(size_t lanes, const double *weights, const TdRegister *terms, const double *means,
                                      double *restrict sums) {
  const double *values = terms->values;
  double shared = values[0];
  if (terms->mask) {
    ADD_WEIGHTED((values[lane] - means[lane]) * (values[lane] - means[lane]))
  } else {
    ADD_WEIGHTED((shared - means[lane]) * (shared - means[lane]))
  }
}

/* Leaves the mean, the variance and the probabilities in `sums`, in the order of the terms. */
static void sum_assignments(TdDisplay *display, size_t lanes, const double *weights) {
  double *means = memset(display->sums, 0, display->width * TD_LANES * sizeof(double));
  double *variances = means + TD_LANES;
  for (size_t assignment = 0; assignment < display->assignments; assignment++)
    add_weighted(lanes, weights + assignment * TD_LANES, &display->registers[assignment * display->width], means);
  for (size_t assignment = 0; assignment < display->assignments; assignment++) {
    const TdRegister *terms = &display->registers[assignment * display->width];
    add_squares(lanes, weights + assignment * TD_LANES, &terms[TD_DISPLAY_VALUE], means, variances);
    add_weighted(lanes, weights + assignment * TD_LANES, &terms[TD_DISPLAY_NOISE], variances);
  }
  for (size_t index = 0; index < display->chances->len; index++) {
    size_t place = g_array_index(display->chances, size_t, index);
    add_weighted(lanes, weights + place / display->width * TD_LANES, &display->registers[place],
                 display->sums + place % display->width * TD_LANES);
  }
}

/* Copies the lanes where the gate is NaN to places that are `step` apart. */
TD_VECTORIZED static void store(size_t lanes, const TdRegister *gate, const double *values, gint64 step,
                                double *restrict places) {
  if (gate->mask) {
    for (size_t lane = 0; lane < lanes; lane++)
      if (isnan(gate->values[lane]))
        places[(gint64)lane * step] = values[lane];
  } else if (step == 1) {
    memcpy(places, values, lanes * sizeof(double));
  } else {
    for (size_t lane = 0; lane < lanes; lane++)
      places[(gint64)lane * step] = values[lane];
  }
}

TD_VECTORIZED static void take_roots(size_t lanes, double *values) {
  for (size_t lane = 0; lane < lanes; lane++)
    values[lane] = sqrt(values[lane]);
}

static bool mix(TdDisplay *display, gint64 first, size_t lanes, const double *weights, GError **error) {
  bool any;
  if (!open_block(display, first, lanes, &any, error) ||
      (any && !td_program_run(display->program, first, lanes, error)))
    return false;
  if (!any)
    return true;
  sum_assignments(display, lanes, weights);
  take_roots(lanes, display->sums + TD_LANES);
  const TdAnswer *answer = display->answer;
  gint64 categories = (gint64)display->categories;
  gint64 place = place_at(display, first);
  store(lanes, &display->gate, display->sums, display->step, answer->means + place);
  store(lanes, &display->gate, display->sums + TD_LANES, display->step, answer->deviations + place);
  for (gint64 category = 0; category < categories; category++)
    store(lanes, &display->gate, display->sums + (TD_DISPLAY_CHANCES + category) * TD_LANES, display->step * categories,
          answer->probabilities + place * categories + category);
  return true;
}

static bool visit(TdPotential *potential, gint64 first, size_t lanes, const double *weights, GError **error) {
  return mix(potential->reader, first, lanes, weights, error);
}

static bool integrate(TdDisplay *display, gint64 first, size_t lanes, GError **error) {
  bool any;
  if (!open_block(display, first, lanes, &any, error) ||
      (any && !td_expectation_load(display->expectation, first, lanes, error)))
    return false;
  for (size_t lane = 0; lane < lanes; lane++) {
    const double *means;
    double variance;
    gint64 place = place_at(display, first + (gint64)lane);
    if (!is_wanted(display, lane))
      continue;
    if (!td_expectation_find(display->expectation, first + (gint64)lane, lane, &means, &variance, error))
      return false;
    display->answer->means[place] = means[TD_DISPLAY_VALUE];
    display->answer->deviations[place] = isinf(variance) ? variance : sqrt(variance + means[TD_DISPLAY_NOISE]);
    for (size_t category = 0; category < display->categories; category++)
      display->answer->probabilities[place * (gint64)display->categories + (gint64)category] =
          means[TD_DISPLAY_CHANCES + category];
    display->mixed->approximations |= td_expectation_is_exact(display->expectation) ? 0 : TD_BY_QUADRATURE;
  }
  return true;
}

static bool answer(TdDisplay *display, TdRange range, GError **error) {
  TdIndices indices = td_mixed_indices(display->mixed, &display->origin, range);
  const double *inputs = td_mixed_inputs(display->mixed);
  if (td_indices_count(indices) == 0 || !display->answer->means)
    return true;
  if (!td_program_prepare(display->gates, inputs, error) ||
      !(display->program ? td_program_prepare(display->program, inputs, error)
                         : td_expectation_prepare(display->expectation, error)))
    return false;
  if (display->potential) {
    display->potential->wanted = true;
    return true;
  }
  double ones[TD_LANES];
  for (size_t lane = 0; lane < TD_LANES; lane++)
    ones[lane] = 1;
  for (gint64 first = indices.first; first <= indices.last; first += TD_LANES) {
    size_t lanes = td_indices_lanes(indices, first);
    if (!(display->program ? mix(display, first, lanes, ones, error) : integrate(display, first, lanes, error)))
      return false;
  }
  return true;
}

bool td_displays_answer(TdMixed *mixed, TdAnswer *answers, gint64 row, GError **error) {
  TdRange range = td_range_of_row(row);
  bool done = td_marginals_update(mixed, answers, row, error);
  for (size_t number = 0; done && number < mixed->displays->len; number++) {
    TdDisplay *display = mixed->displays->pdata[number];
    display->answer = &answers[display->shown];
    done = answer(display, range, error);
  }
  if (mixed->discrete && !done)
    td_discrete_unmark(mixed->discrete);
  return done && (!mixed->discrete || td_discrete_visit(mixed->discrete, range, visit, error));
}
