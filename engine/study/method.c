/* The statements `surrogate`, `acquisition`, `initial` and `seed`. */
#include "language/lower.h"
#include "study/plan.h"

enum { FEWEST_FIRST_TRIALS = 4, MOST_FIRST_TRIALS = 20 };

/* Two more for each real range, and one for each other input that varies. */
static size_t default_initial(const TdSpace *space) {
  size_t count = FEWEST_FIRST_TRIALS;
  for (const TdInput *input = space->inputs; input < space->inputs + space->input_count; input++)
    count += (input->low < input->high) + (!space->candidate_count && isinf(td_input_size(input)));
  return MIN(count, MOST_FIRST_TRIALS);
}

/* A number is taken to be in the user's units, unless it is a count or its option has a default number. Outputs that
 * are coupled share their units. */
static bool is_unitless(const TdSpec *spec) {
  const TdSurrogateType *type = (const TdSurrogateType *)td_spec_descriptor(spec);
  const TdSettings *settings = td_spec_settings(spec);
  size_t index = 0;
  for (; type->options && type->options[index].name; index++)
    if (settings->items[index].values && type->options[index].type != TD_OPTION_COUNT &&
        !(type->options[index].initial && g_ascii_isdigit(type->options[index].initial[0])))
      return false;
  return index == settings->count && !type->coupled;
}

static TdSpec *read_spec(TdPlan *plan, const TdStudyStatement *statement, TdKind kind, TdSpec *former,
                         const char **text, GError **error) {
  if (statement) {
    *text = td_plan_keep_span(plan, statement->value->span);
    return td_spec_lower(plan->host, kind, plan->scope, statement->value, plan->folder, error);
  }
  return former ? td_spec_ref(former) : td_spec_parse(plan->host, kind, *text, error);
}

static bool read_seed(TdPlan *plan, const TdSyntax *syntax, uint64_t *seed, GError **error) {
  double number = 0;
  if (!td_lower_number(plan->scope, syntax, "the seed", &number, error))
    return false;
  if (number < 0 || number > 0x1p53 || number != round(number))
    return td_fail_at(error, syntax->span, "the seed must be a whole number from 0 to 2^53");
  *seed = (uint64_t)number;
  return true;
}

bool td_plan_read_method(TdPlan *plan, const GArray *statements, GError **error) {
  TdMethod method = plan->method;
  if (!method.surrogate)
    method = (TdMethod){.surrogate_text = TD_DEFAULT_SURROGATE,
                        .acquisition_text = TD_DEFAULT_ACQUISITION,
                        .initial = default_initial(&plan->space)};
  const TdStudyStatement *initial = td_study_statement(statements, TD_STATEMENT_INITIAL);
  const TdStudyStatement *seed = td_study_statement(statements, TD_STATEMENT_SEED);
  if ((initial && !td_lower_size(plan->scope, initial->value, "the number of first trials", &method.initial, error)) ||
      (seed && !read_seed(plan, seed->value, &method.seed, error)))
    return false;
  g_autoptr(TdSpec) surrogate = read_spec(plan, td_study_statement(statements, TD_STATEMENT_SURROGATE),
                                          TD_KIND_SURROGATE, method.surrogate, &method.surrogate_text, error);
  g_autoptr(TdSpec) acquisition =
      surrogate ? read_spec(plan, td_study_statement(statements, TD_STATEMENT_ACQUISITION), TD_KIND_ACQUISITION,
                            method.acquisition, &method.acquisition_text, error)
                : NULL;
  if (!acquisition)
    return false;
  g_clear_pointer(&method.surrogate, td_spec_unref);
  g_clear_pointer(&method.acquisition, td_spec_unref);
  method.unitless = is_unitless(surrogate);
  method.surrogate = g_steal_pointer(&surrogate);
  method.acquisition = g_steal_pointer(&acquisition);
  plan->method = method;
  return true;
}
