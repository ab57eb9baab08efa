/* What stands for one reference: a function's value, an observed output's element or cell, or the element itself. */
#include "graph/builder.h"

#include "graph/gather.h"
#include "language/subscripts.h"
#include <math.h>

static const TdDefinition *definition_at(const TdBuilder *builder, size_t variable, const TdRun *run,
                                         const TdPoint *point) {
  const TdDefinition *definitions = &g_array_index(td_graph_variable(builder->graph, variable)->definitions,
                                                   TdDefinition, run->origin->first_definition);
  size_t low = 0;
  for (size_t high = run->origin->definition_count - 1; low < high;) {
    size_t middle = (low + high) / 2;
    if (definitions[middle].plate.last < td_run_index(run, point))
      low = middle + 1;
    else
      high = middle;
  }
  return &definitions[low];
}

/* The value in the definition that holds `point`, with `position` as the element's index along the run. */
static TdTerm value_along(TdBuilder *builder, size_t variable, const TdRun *run, const TdPoint *point,
                          TdTerm position) {
  TdTerms *terms = builder->terms;
  TdTerm value = definition_at(builder, variable, run, point)->values[run->element];
  if (run->rolled)
    td_terms_substitute_index(
        terms, 1, &value, td_term_binary(terms, TD_OP_SUBTRACT, position, td_term_constant(terms, run->origin->shift)));
  return value;
}

TdTerm td_build_value_at(TdBuilder *builder, size_t variable, const TdRun *run, const TdPoint *point) {
  return value_along(builder, variable, run, point, td_term_constant(builder->terms, point->at[run->axis]));
}

static const TdRun *find(const TdBuilder *builder, const TdReference *reference, const TdPoint *point) {
  return td_cover_find(builder->graph->covers->pdata[reference->variable], point);
}

static TdTerm fold_line(TdBuilder *builder, const TdReference *reference, const TdLine *line, gint64 first,
                        gint64 *last) {
  TdPoint point = td_line_point(line, first);
  const TdRun *run = find(builder, reference, &point);
  *last = MIN(*last, td_line_last_in(line, run, first));
  if (!run->rolled || run->axis != line->axis)
    return td_build_value_at(builder, reference->variable, run, &point);
  const TdDefinition *definition = definition_at(builder, reference->variable, run, &point);
  *last = MIN(*last, first + definition->plate.last - td_run_index(run, &point));
  return value_along(builder, reference->variable, run, &point, reference->indices[line->axis]);
}

/* The elements that computed indices can reach: the whole of each axis whose index is not a constant. */
typedef struct {
  TdPoint first;
  bool varies[TD_MOST_RANK];
  size_t varying;
  double count;
  TdTerm selector; /* The option's place. */
} Options;

static Options options_of(const TdBuilder *builder, const TdReference *reference, const TdShape *shape) {
  Options options = {.count = 1};
  for (size_t axis = 0; axis < reference->rank; axis++) {
    double number = 1;
    options.varies[axis] = !td_term_is_constant(builder->terms, reference->indices[axis], &number);
    options.first.at[axis] = number >= 1 && number <= shape->sizes[axis] ? (gint64)number : 0;
    options.varying += options.varies[axis];
    if (!options.varies[axis])
      continue;
    options.count *= shape->sizes[axis];
    options.selector = td_place_append(builder->terms, options.selector, shape->sizes[axis], reference->indices[axis]);
  }
  return options;
}

/* A new list of the options' values, NaN where they are not defined. Sets `early` if all come from earlier sweeps. */
static TdTerm *list_options(TdBuilder *builder, const TdReference *reference, const TdShape *shape,
                            const Options *options, bool *early, GError **error) {
  if (td_is_endless(shape->sizes[0]) && options->varies[0]) {
    td_fail_not_live(error, reference->span, "a computed index picks among the rows of a function");
    return NULL;
  }
  if (!td_scope_spend(builder->scope, 0, 10 * options->count, reference->span, error))
    return NULL;
  size_t count = options->count;
  TdTerm *values = g_new0(TdTerm, count + 1);
  *early = true;
  for (size_t option = 0; option < count; option++) {
    TdPoint point = options->first;
    for (size_t axis = reference->rank, rest = option; axis--;)
      if (options->varies[axis]) {
        point.at[axis] = rest % shape->sizes[axis] + 1;
        rest /= shape->sizes[axis];
      }
    const TdRun *run = find(builder, reference, &point);
    *early &= !run || run->origin->sweep < builder->origin.sweep;
    values[option] =
        run ? td_build_value_at(builder, reference->variable, run, &point) : td_term_constant(builder->terms, NAN);
  }
  return values;
}

/* The last resort for a computed index: a piece of the plate for each of its values. */
static bool fold_one_index(TdBuilder *builder, const TdReference *reference, gint64 first, gint64 *last,
                           TdTerm *replacement, GError **error) {
  TdPoint point;
  if (!td_reference_point(builder->graph, reference, first, &point, error))
    return false;
  *last = first;
  *replacement = td_build_value_at(builder, reference->variable, find(builder, reference, &point), &point);
  return true;
}

/* If one definition gives all the options, the computed index goes into it. Otherwise the options become a table, where
 * that is smaller than the plate and ties no row to variables that it does not use. */
static bool fold_computed(TdBuilder *builder, const TdReference *reference, gint64 first, gint64 *last,
                          TdTerm *replacement, GError **error) {
  const TdShape *shape = &td_graph_variable(builder->graph, reference->variable)->shape;
  Options options = options_of(builder, reference, shape);
  bool latent = td_reference_uses(builder->terms, reference) & TD_USES_ELEMENT;
  const TdRun *run = find(builder, reference, &options.first);
  if (!latent && run && run->rolled && options.varying == 1 && options.varies[run->axis] &&
      run->last == (gint64)shape->sizes[run->axis] && run->origin->definition_count == 1) {
    *replacement = value_along(builder, reference->variable, run, &options.first, reference->indices[run->axis]);
    return true;
  }
  bool computable = !latent && !builder->graph->live;
  bool *irregular = &builder->progress[reference->variable].irregular;
  if (computable && (*irregular || options.count > *last - first))
    return fold_one_index(builder, reference, first, last, replacement, error);
  bool early = false;
  g_autofree TdTerm *values = list_options(builder, reference, shape, &options, &early, error);
  if (!values)
    return false;
  *replacement =
      early && !latent ? td_term_gather(builder->terms, options.selector, options.count, values) : TD_NO_TERM;
  if (*replacement != TD_NO_TERM)
    return true;
  *irregular = computable;
  if (computable)
    return fold_one_index(builder, reference, first, last, replacement, error);
  *replacement = td_term_choose(builder->terms, options.selector, options.count, values);
  return true;
}

/* Whether factors define the cells on a line before their use, as far as `*last`, which it lowers to where that
 * changes. */
static bool line_is_drawn(TdBuilder *builder, const TdReference *reference, const TdLine *line, const TdOrigin *user,
                          gint64 first, gint64 *last) {
  TdPoint point = td_line_point(line, first);
  const TdRun *run = find(builder, reference, &point);
  if (run) {
    *last = MIN(*last, td_line_last_in(line, run, first));
    bool precedes = td_run_precedes(run, &point, user, first);
    if (!precedes && line->axis < 0)
      *last = CLAMP(td_run_index(run, &point) - 1, first, *last);
    return precedes;
  }
  while (line->axis >= 0) {
    TdRun gap = {.first = point, .last = td_line_point(line, *last).at[line->axis], .axis = line->axis, .rolled = true};
    TdPoint shared;
    if (!td_cover_overlap(builder->graph->covers->pdata[reference->variable], builder->terms, &gap, &shared))
      break;
    *last = first + shared.at[line->axis] - point.at[line->axis] - 1;
  }
  return false;
}

/* Computed indices are tried in stretches that double, so that the cost follows the stretch that is found. */
static bool is_drawn(TdBuilder *builder, const TdReference *reference, const TdOrigin *user, gint64 first,
                     gint64 *last) {
  TdLine line;
  if (td_reference_line(builder->terms, reference, &line))
    return line_is_drawn(builder, reference, &line, user, first, last);
  if (builder->graph->live || (td_reference_uses(builder->terms, reference) & TD_USES_ELEMENT))
    return false;
  gint64 next = first;
  while (next <= *last) {
    gint64 end = MIN(2 * next - first, *last);
    if (!td_reference_check(builder->graph, builder->scope, reference, user, next, end, NULL))
      break;
    next = end + 1;
  }
  *last = MAX(next - 1, first);
  return next > first;
}

bool td_build_replacement(TdBuilder *builder, const TdReference *reference, const TdOrigin *user, gint64 first,
                          gint64 *last, TdTerm *replacement, GError **error) {
  TdLine line;
  if (td_graph_variable(builder->graph, reference->variable)->kind == TD_VARIABLE_DATA)
    *replacement = is_drawn(builder, reference, user, first, last)
                       ? td_term_element(builder->terms, reference->variable, reference->rank, reference->indices)
                       : td_build_load(builder, reference->variable, reference->indices);
  else if (td_reference_line(builder->terms, reference, &line))
    *replacement = fold_line(builder, reference, &line, first, last);
  else
    return fold_computed(builder, reference, first, last, replacement, error);
  return true;
}
