#include "inference/linear/system.h"

#include "inference/linear/step.h"

/* A sum of more elements than this, outside any loop, is added up a few at a time so that it makes no wide cluster. */
#define LONG_SUM 256
#define PARTIAL_SUM 8

TdLinearSystem *td_linear_new(TdGraph *graph, TdRows *rows) {
  TdLinearSystem *system = g_new0(TdLinearSystem, 1);
  *system = (TdLinearSystem){.graph = graph, .rows = rows, .terms = graph->terms};
  system->pieces = g_array_new(false, false, sizeof(TdPiece));
  system->cells = g_array_new(false, false, sizeof(TdCell));
  return system;
}

void td_linear_free(TdLinearSystem *system) {
  if (!system)
    return;
  g_array_unref(system->pieces);
  g_array_unref(system->cells);
  g_free(system);
}

TdOrigin td_origin_of(const TdGraph *graph, TdPlate plate, TdSpan span, TdTerm element) {
  const TdTermInfo *info = td_term_info(graph->terms, element);
  bool by_row = td_graph_variable(graph, info->number)->by_row && info->operand_count > 0;
  return (TdOrigin){plate, span, by_row ? info->operands[0] : TD_NO_TERM};
}

void td_element_place(const TdGraph *graph, TdTerm element, gint64 *place, gint64 *step) {
  const TdTermInfo *info = td_term_info(graph->terms, element);
  const TdShape *shape = &td_graph_variable(graph, info->number)->shape;
  *place = *step = 0;
  for (size_t axis = 0; axis < info->operand_count; axis++) {
    gint64 index;
    bool shifted = td_term_is_shifted_index(graph->terms, info->operands[axis], &index);
    if (!shifted)
      index = (gint64)td_term_info(graph->terms, info->operands[axis])->constant;
    *place = *place * (gint64)shape->sizes[axis] + index - 1;
    *step = *step * (gint64)shape->sizes[axis] + shifted;
  }
}

static void *keep(TdLinearSystem *system, const void *values, size_t bytes) {
  return bytes ? memcpy(td_terms_allocate(system->terms, bytes), values, bytes) : NULL;
}

/* Adds a piece, with lasting copies of its arrays. */
static void append(TdLinearSystem *system, TdPiece piece) {
  piece.outputs = keep(system, piece.outputs, piece.outputs ? piece.count * sizeof(TdTerm) : 0);
  piece.forms = keep(system, piece.forms, piece.count * sizeof(TdAffine));
  piece.numbers = keep(system, piece.numbers, piece.number_count * sizeof(TdTerm));
  g_array_append_val(system->pieces, piece);
}

static TdAffine split_sum(TdLinearSystem *system, TdOrigin origin, TdAffine form) {
  TdSummand total = {0};
  for (size_t start = 0; start < form.count; start += PARTIAL_SUM) {
    TdSummand summands[PARTIAL_SUM + 1];
    size_t count = MIN(PARTIAL_SUM, form.count - start);
    memcpy(summands, form.summands + start, count * sizeof(TdSummand));
    if (start > 0)
      summands[count++] = total;
    TdAffine partial = {count, keep(system, summands, count * sizeof(TdSummand)), TD_ZERO};
    TdTerm index = td_term_constant(system->terms, (double)++system->partials);
    total = (TdSummand){td_term_element(system->terms, system->graph->variables->len, 1, &index), TD_ONE};
    append(system,
           (TdPiece){TD_CONDITIONAL, origin, 1, &total.element, &partial, 1, &(TdTerm){TD_ZERO}, .joint = false});
  }
  return (TdAffine){1, keep(system, &total, sizeof total), form.offset};
}

static void add_piece(TdLinearSystem *system, TdPiece piece) {
  TdAffine form = piece.forms[0];
  if (piece.count == 1 && form.count > LONG_SUM && !piece.origin.plate.rolled) {
    form = split_sum(system, piece.origin, form);
    piece.forms = &form;
  }
  append(system, piece);
}

static bool find_forms(TdLinearSystem *system, size_t count, const TdTerm *values, TdAffine *forms) {
  for (size_t index = 0; index < count; index++)
    if (!td_affine_from_term(system->terms, values[index], &forms[index]))
      return false;
  return true;
}

static void add_observation(TdLinearSystem *system, TdOrigin origin, TdAffine form, const TdTerm *numbers) {
  add_piece(system, (TdPiece){TD_OBSERVATION, origin, 1, NULL, &form, TD_OBSERVED_COUNT, numbers, .joint = false});
}

bool td_linear_add_observation(TdLinearSystem *system, TdOrigin origin, TdTerm mean, TdTerm value, TdTerm variance) {
  TdAffine form;
  if (!find_forms(system, 1, &mean, &form))
    return false;
  add_observation(system, origin, form, (TdTerm[]){value, variance, variance});
  return true;
}

bool td_linear_add_query(TdLinearSystem *system, TdQuery query, const TdTerm *values) {
  g_autofree TdAffine *forms = g_new(TdAffine, query.count);
  g_autofree TdTerm *no_noises = g_new0(TdTerm, query.count);
  if (!find_forms(system, query.count, values, forms))
    return false;
  add_piece(system, (TdPiece){TD_QUERY, query.origin, query.count, NULL, forms, query.count,
                              query.noises ? query.noises : no_noises, query.joint || query.count > 1, query.answer,
                              query.place, query.step});
  return true;
}

/* A factor's outputs, each with its mean. Without a covariance they are independent: flat, or else exact. */
typedef struct {
  const TdFactor *factor;
  const TdTerm *means;
  const TdAffine *forms;
  const TdTerm *covariance;
  bool flat;
} Outputs;

static TdTerm covariance_of(const Outputs *outputs, size_t row, size_t column) {
  return outputs->covariance ? outputs->covariance[row * outputs->factor->count + column] : TD_ZERO;
}

static TdOrigin output_origin(const TdLinearSystem *system, const TdFactor *factor, size_t output) {
  return td_origin_of(system->graph, factor->plate, factor->span, factor->outputs[output]);
}

static void add_conditional(TdLinearSystem *system, const Outputs *outputs, size_t count, const size_t *members) {
  g_autofree TdTerm *elements = g_new(TdTerm, count);
  g_autofree TdAffine *forms = g_new(TdAffine, count);
  g_autofree TdTerm *covariance = g_new(TdTerm, count * count);
  for (size_t row = 0; row < count; row++) {
    elements[row] = outputs->factor->outputs[members[row]];
    forms[row] = outputs->forms[members[row]];
    for (size_t column = 0; column < count; column++)
      covariance[row * count + column] = covariance_of(outputs, members[row], members[column]);
  }
  add_piece(system, (TdPiece){TD_CONDITIONAL, output_origin(system, outputs->factor, members[0]), count, elements,
                              forms, outputs->flat ? 0 : count * count, covariance, .joint = false});
}

/* An observed output that stands alone is one observation. Any other is a variable that is observed exactly, which is
 * how a missing cell still passes on what its neighbours in the vector, or its later uses, say about it. */
static void add_group(TdLinearSystem *system, const Outputs *outputs, size_t count, const size_t *members) {
  const TdFactor *factor = outputs->factor;
  bool latent = !factor->observed || factor->outputs_used || count > 1;
  if (latent)
    add_conditional(system, outputs, count, members);
  for (size_t index = 0; factor->observed && (latent || !outputs->flat) && index < count; index++) {
    size_t output = members[index];
    TdTerm variance = covariance_of(outputs, output, output);
    TdCell cell = {output_origin(system, factor, output), factor->outputs[output],
                   latent ? factor->outputs[output] : outputs->means[output], latent ? TD_ZERO : variance};
    TdAffine form = outputs->forms[output];
    if (latent)
      find_forms(system, 1, &cell.element, &form);
    add_observation(system, cell.origin, form, (TdTerm[]){factor->observed[output], cell.noise, variance});
    g_array_append_val(system->cells, cell);
  }
}

static int compare_sizes(const void *left, const void *right) {
  return (*(const size_t *)left > *(const size_t *)right) - (*(const size_t *)left < *(const size_t *)right);
}

/* Splits the outputs into the groups that the covariance ties together. */
static void add_groups(TdLinearSystem *system, const Outputs *outputs) {
  size_t size = outputs->factor->count;
  g_autofree bool *taken = g_new0(bool, size);
  g_autofree size_t *members = g_new(size_t, size);
  for (size_t first = 0; first < size; first++) {
    if (taken[first])
      continue;
    size_t count = 1;
    members[0] = first;
    for (size_t visited = 0; outputs->covariance && visited < count; visited++)
      for (size_t other = first + 1; other < size; other++)
        if (!taken[other] && covariance_of(outputs, members[visited], other) != TD_ZERO) {
          taken[other] = true;
          members[count++] = other;
        }
    qsort(members, count, sizeof(size_t), compare_sizes);
    add_group(system, outputs, count, members);
  }
}

static bool add_outputs(TdLinearSystem *system, Outputs outputs) {
  g_autofree TdAffine *forms = g_new(TdAffine, outputs.factor->count);
  outputs.forms = forms;
  if (!find_forms(system, outputs.factor->count, outputs.means, forms))
    return false;
  add_groups(system, &outputs);
  return true;
}

bool td_linear_add_step(TdLinearSystem *system, const TdFactor *factor, const TdTerm *means, const TdTerm *covariance) {
  return add_outputs(system, (Outputs){factor, means, NULL, covariance, false});
}

bool td_linear_add_factor(TdLinearSystem *system, const TdFactor *factor) {
  if (factor->node && !factor->node->linear)
    return false;
  if (factor->count == 0 || factor->plate.last < factor->plate.first)
    return true;
  bool flat = factor->node && factor->node->linear->flat;
  bool step = factor->node && !flat;
  g_autofree TdTerm *means = g_new0(TdTerm, factor->count);
  g_autofree TdTerm *covariance = step ? g_new(TdTerm, factor->count * factor->count) : NULL;
  if (step && !td_step_terms(system->terms, factor, means, covariance))
    return false;
  return add_outputs(system, (Outputs){factor, factor->node ? means : factor->arguments[0], NULL, covariance, flat});
}
