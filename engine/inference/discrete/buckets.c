#include "inference/discrete/buckets.h"

#include "inference/rules/algebra.h"
#include <suitesparse/amd.h>

/* The most variables, and the most numbers in all the tables together. */
#define MOST_VARIABLES 2e7
#define MOST_NUMBERS 5e8

#define EACH_POTENTIAL(number) for (size_t number = 0; (number) < plan->potential_count; (number)++)

static const TdDomain *domain_of(const TdDiscrete *system, size_t number) {
  return &td_discrete_potential(system, number)->domain;
}

static bool fail_too_large(TdSpan span, GError **error) {
  return td_fail_at(error, span,
                    "the categorical variables are too many or too closely tied for an exact answer\n"
                    "A cluster may have %d joint values, and all the tables %g numbers.",
                    TD_MOST_ASSIGNMENTS, MOST_NUMBERS);
}

/* Gives each variable's elements their first number, and each potential its room. */
static bool count_variables(const TdDiscrete *system, TdBuckets *plan, size_t *bases, GError **error) {
  double numbers = 0;
  EACH_POTENTIAL(number) {
    const TdPotential *potential = td_discrete_potential(system, number);
    for (size_t member = 0; member < potential->domain.count; member++) {
      size_t variable = td_term_info(system->graph->terms, potential->domain.elements[member])->number;
      if (bases[variable] == 0) {
        bases[variable] = plan->count + 1;
        plan->count += td_shape_count(&td_graph_variable(system->graph, variable)->shape);
      }
    }
    TdWrittenOut *out = &plan->potentials[number];
    out->turns = td_indices_count((TdIndices){potential->origin.plate.first, potential->origin.plate.last});
    numbers += (double)out->turns * (double)potential->domain.assignments;
    if (plan->count > MOST_VARIABLES || numbers > MOST_NUMBERS)
      return fail_too_large(potential->origin.span, error);
    out->members = g_new0(guint32, out->turns * potential->domain.count + 1);
  }
  return true;
}

static bool find_member(const TdDiscrete *system, const TdPotential *potential, size_t member, const size_t *bases,
                        guint32 *members, GError **error) {
  const TdGraph *graph = system->graph;
  TdTerm element = potential->domain.elements[member];
  size_t variable = td_term_info(graph->terms, element)->number;
  const TdShape *shape = &td_graph_variable(graph, variable)->shape;
  TdTerm place = td_element_offset(graph->terms, element, shape, 0, shape->rank);
  g_autoptr(TdProgram) program = td_program_new(graph->terms, 1, &place, 0, NULL);
  TdRegister places = td_program_register(program, place);
  TdIndices indices = {potential->origin.plate.first, potential->origin.plate.last};
  if (!td_program_prepare(program, (double *)graph->values->data, error))
    return false;
  for (gint64 first = indices.first; first <= indices.last; first += TD_LANES) {
    if (!td_program_run(program, first, td_indices_lanes(indices, first), error))
      return false;
    for (size_t lane = 0; lane < td_indices_lanes(indices, first); lane++, members += potential->domain.count) {
      double found = td_register_get(&places, lane);
      if (!(found >= 0 && found < (double)td_shape_count(shape)))
        return td_graph_fail_not_finite(graph, potential->origin.span, 1, &place, first + (gint64)lane, error);
      members[member] = (guint32)(bases[variable] - 1 + (size_t)found);
    }
  }
  return true;
}

/* Lists the pairs of variables that share a potential, by columns. Without `rows` it only counts. */
static void add_pairs(const TdDiscrete *system, const TdBuckets *plan, int *ends, int *rows) {
  EACH_POTENTIAL(number) {
    size_t count = domain_of(system, number)->count;
    const guint32 *members = plan->potentials[number].members;
    for (size_t turn = 0; turn < plan->potentials[number].turns; turn++, members += count)
      for (size_t first = 0; first < count; first++)
        for (size_t second = 0; second < first; second++) {
          int place = ends[members[first] + 1]++;
          if (rows)
            rows[place] = (int)members[second];
        }
  }
}

/* Numbers the variables by approximate minimum degree. */
static bool order_variables(const TdDiscrete *system, TdBuckets *plan, GError **error) {
  g_autofree int *starts = g_new0(int, plan->count + 2);
  add_pairs(system, plan, starts + 1, NULL);
  for (size_t variable = 0; variable < plan->count; variable++)
    starts[variable + 2] += starts[variable + 1];
  g_autofree int *rows = g_new(int, (size_t)starts[plan->count + 1] + 1);
  add_pairs(system, plan, starts, rows);
  g_autofree int *sequence = g_new0(int, plan->count + 1);
  if (amd_order((int)plan->count, starts, rows, sequence, NULL, NULL) < AMD_OK)
    return fail_too_large(td_discrete_potential(system, 0)->origin.span, error);
  for (size_t rank = 0; rank < plan->count; rank++)
    starts[sequence[rank]] = (int)rank;
  EACH_POTENTIAL(number) {
    const TdDomain *domain = domain_of(system, number);
    guint32 *members = plan->potentials[number].members;
    for (size_t place = 0; place < plan->potentials[number].turns * domain->count; place++) {
      members[place] = (guint32)starts[members[place]];
      plan->buckets[members[place]].size = (guint32)domain->sizes[place % domain->count];
    }
  }
  return true;
}

/* Puts each instance in the first bucket that it reads. Without `instances` it only counts. */
static void assign_instances(const TdDiscrete *system, TdBuckets *plan, size_t ahead) {
  EACH_POTENTIAL(number) {
    size_t count = domain_of(system, number)->count;
    for (size_t turn = 0; turn < plan->potentials[number].turns; turn++) {
      guint32 first = TD_NO_BUCKET;
      for (size_t member = 0; member < count; member++)
        first = MIN(first, plan->potentials[number].members[turn * count + member]);
      size_t place = plan->buckets[first + ahead].instances++;
      if (plan->instances)
        plan->instances[place] = (TdInstance){(guint32)number, (guint32)turn};
    }
  }
}

/* A bucket's separator so far, in rising order. */
typedef struct {
  guint32 own;
  size_t count;
  double values;
  guint32 members[64];
} Separator;

static void unite(const TdBuckets *plan, Separator *separator, size_t count, const guint32 *members) {
  for (const guint32 *member = members; member < members + count; member++) {
    size_t place = 0;
    while (place < separator->count && separator->members[place] < *member)
      place++;
    if (*member == separator->own || (place < separator->count && separator->members[place] == *member))
      continue;
    separator->values *= separator->count < G_N_ELEMENTS(separator->members) ? plan->buckets[*member].size : 1e9;
    if (separator->values > TD_MOST_ASSIGNMENTS)
      return;
    memmove(separator->members + place + 1, separator->members + place, (separator->count++ - place) * sizeof(guint32));
    separator->members[place] = *member;
  }
}

static bool link_bucket(const TdDiscrete *system, TdBuckets *plan, guint32 number, GError **error) {
  TdBucket *bucket = &plan->buckets[number];
  Separator separator = {.own = number, .values = 1};
  for (size_t place = bucket->instances; place < bucket[1].instances; place++) {
    TdInstance instance = plan->instances[place];
    size_t count = domain_of(system, instance.potential)->count;
    unite(plan, &separator, count, plan->potentials[instance.potential].members + instance.turn * count);
  }
  for (guint32 child = bucket->first_child; child != TD_NO_BUCKET; child = plan->buckets[child].next_sibling)
    unite(plan, &separator, plan->buckets[child].separator_count, td_bucket_separator(plan, &plan->buckets[child]));
  if (separator.values * bucket->size > TD_MOST_ASSIGNMENTS || plan->message_room > MOST_NUMBERS) {
    size_t last = bucket[1].instances > 0 ? plan->instances[bucket[1].instances - 1].potential : 0;
    return fail_too_large(td_discrete_potential(system, last)->origin.span, error);
  }
  bucket->separator = plan->separators->len;
  bucket->separator_count = (guint32)separator.count;
  g_array_append_vals(plan->separators, separator.members, separator.count);
  bucket->message = plan->message_room;
  bucket->message_size = (size_t)separator.values;
  plan->message_room += bucket->message_size;
  plan->widest = MAX(plan->widest, bucket->message_size * bucket->size);
  if (separator.count > 0) {
    bucket->next_sibling = plan->buckets[separator.members[0]].first_child;
    plan->buckets[separator.members[0]].first_child = number;
  }
  return true;
}

static bool fill_plan(const TdDiscrete *system, TdBuckets *plan, GError **error) {
  g_autofree size_t *bases = g_new0(size_t, system->graph->variables->len);
  if (!count_variables(system, plan, bases, error))
    return false;
  EACH_POTENTIAL(number) {
    g_assert(plan->potentials[number].members);
    for (size_t member = 0; member < domain_of(system, number)->count; member++)
      if (!find_member(system, td_discrete_potential(system, number), member, bases, plan->potentials[number].members,
                       error))
        return false;
  }
  plan->buckets = g_new(TdBucket, plan->count + 2);
  for (size_t number = 0; number < plan->count + 2; number++)
    plan->buckets[number] = (TdBucket){.size = 1, .first_child = TD_NO_BUCKET};
  if (!order_variables(system, plan, error))
    return false;
  assign_instances(system, plan, 2);
  for (size_t number = 0; number < plan->count; number++)
    plan->buckets[number + 2].instances += plan->buckets[number + 1].instances;
  plan->instances = g_new0(TdInstance, plan->buckets[plan->count + 1].instances + 1);
  assign_instances(system, plan, 1);
  for (size_t number = 0; number < plan->count; number++)
    if (!link_bucket(system, plan, (guint32)number, error))
      return false;
  return true;
}

TdBuckets *td_buckets_new(const TdDiscrete *system, GError **error) {
  TdBuckets *plan = g_new0(TdBuckets, 1);
  plan->potential_count = system->potentials->len;
  plan->potentials = g_new0(TdWrittenOut, plan->potential_count);
  plan->separators = g_array_sized_new(false, false, sizeof(guint32), 1);
  if (fill_plan(system, plan, error))
    return plan;
  td_buckets_free(plan);
  return NULL;
}

void td_buckets_free(TdBuckets *plan) {
  EACH_POTENTIAL(number) {
    g_free(plan->potentials[number].members);
  }
  g_free(plan->potentials);
  g_free(plan->buckets);
  g_free(plan->instances);
  g_array_unref(plan->separators);
  g_free(plan);
}
