/* Sum-product over a junction tree, in logs, for discrete variables that form no narrow chain. */
#include "inference/discrete/buckets.h"

#include <math.h>

typedef struct {
  TdDiscrete *system;
  TdBuckets *plan;
  double **logs;      /* For each potential: [turn][assignment], with one turn if it is shared. */
  double **weights;   /* Likewise, for every turn, during a visit that wants it. */
  double *messages;   /* The logs that each bucket sends, less their greatest. */
  double *separators; /* The posterior over each separator. */
  double *table;
  guint32 *places;
  bool collected;
  double evidence;
} Tree;

static void tree_free(void *solver) {
  Tree *tree = solver;
  for (size_t number = 0; number < tree->plan->potential_count; number++)
    g_free(tree->logs[number]);
  td_buckets_free(tree->plan);
  g_free(tree->logs);
  g_free(tree->messages);
  g_free(tree->places);
  g_free(tree);
}

static void explain(void *solver, GString *text) {
  const TdBuckets *plan = ((Tree *)solver)->plan;
  g_string_append_printf(text,
                         "Categorical variables: by a junction tree.\n"
                         "  Variables: %zu. Joint values of the widest cluster: %zu.\n",
                         plan->count, plan->widest);
}

static void invalidate(void *solver, gint64 row) {
  (void)row;
  ((Tree *)solver)->collected = false;
}

static bool evaluate(Tree *tree, size_t number, GError **error) {
  TdPotential *potential = td_discrete_potential(tree->system, number);
  TdIndices indices = {potential->origin.plate.first, potential->origin.plate.last};
  if (potential->shared)
    indices.last = MIN(indices.last, indices.first);
  size_t count = potential->domain.assignments;
  if (!tree->logs[number])
    tree->logs[number] = g_new(double, td_indices_count(indices) * count + 1);
  double *logs = tree->logs[number];
  for (gint64 first = indices.first; first <= indices.last; first += TD_LANES) {
    if (!td_potential_run(potential, first, td_indices_lanes(indices, first), error))
      return false;
    for (size_t lane = 0; lane < td_indices_lanes(indices, first); lane++) {
      if (!td_potential_check(tree->system, potential, lane, error))
        return false;
      for (size_t assignment = 0; assignment < count; assignment++)
        *logs++ = td_register_get(&potential->registers[assignment], lane);
    }
  }
  return true;
}

/* For each entry of a bucket's table, finds its place in a table over some of the same variables. */
static size_t map_entries(Tree *tree, guint32 number, size_t count, const guint32 *members) {
  const TdBuckets *plan = tree->plan;
  const TdBucket *bucket = &plan->buckets[number];
  size_t entries = 1;
  tree->places[0] = 0;
  for (size_t axis = bucket->separator_count + 1; axis-- > 0;) {
    guint32 variable = axis == bucket->separator_count ? number : td_bucket_separator(plan, bucket)[axis];
    guint32 stride = 0;
    for (size_t member = 0; member < count; member++)
      stride = stride * plan->buckets[members[member]].size + (members[member] == variable);
    for (size_t entry = entries; entry < entries * plan->buckets[variable].size; entry++)
      tree->places[entry] = tree->places[entry - entries] + stride;
    entries *= plan->buckets[variable].size;
  }
  return entries;
}

static size_t map_instance(Tree *tree, guint32 number, TdInstance instance) {
  size_t count = td_discrete_potential(tree->system, instance.potential)->domain.count;
  return map_entries(tree, number, count, tree->plan->potentials[instance.potential].members + instance.turn * count);
}

static size_t map_child(Tree *tree, guint32 number, const TdBucket *child) {
  return map_entries(tree, number, child->separator_count, td_bucket_separator(tree->plan, child));
}

static void gather(Tree *tree, size_t entries, const double *logs) {
  for (size_t entry = 0; entry < entries; entry++)
    tree->table[entry] += logs[tree->places[entry]];
}

static void scatter(const Tree *tree, size_t entries, double *sums) {
  for (size_t entry = 0; entry < entries; entry++)
    sums[tree->places[entry]] += tree->table[entry];
}

static void fill_table(Tree *tree, guint32 number) {
  const TdBucket *buckets = tree->plan->buckets;
  memset(tree->table, 0, buckets[number].message_size * buckets[number].size * sizeof(double));
  for (size_t place = buckets[number].instances; place < buckets[number + 1].instances; place++) {
    TdInstance instance = tree->plan->instances[place];
    const TdPotential *potential = td_discrete_potential(tree->system, instance.potential);
    if (potential->logs)
      gather(tree, map_instance(tree, number, instance),
             tree->logs[instance.potential] + (potential->shared ? 0 : instance.turn * potential->domain.assignments));
  }
  for (guint32 child = buckets[number].first_child; child != TD_NO_BUCKET; child = buckets[child].next_sibling)
    gather(tree, map_child(tree, number, &buckets[child]), tree->messages + buckets[child].message);
}

static bool fail_impossible(const Tree *tree, guint32 number, GError **error) {
  size_t place = tree->plan->buckets[number + 1].instances - 1;
  while (place > 0 && !td_discrete_potential(tree->system, tree->plan->instances[place].potential)->logs)
    place--;
  const TdPotential *potential = td_discrete_potential(tree->system, tree->plan->instances[place].potential);
  return td_potential_fail_impossible(potential, potential->origin.plate.first + tree->plan->instances[place].turn,
                                      error);
}

static bool collect(Tree *tree, GError **error) {
  if (tree->collected)
    return true;
  for (size_t number = 0; number < tree->plan->potential_count; number++)
    if (td_discrete_potential(tree->system, number)->logs && !evaluate(tree, number, error))
      return false;
  tree->evidence = 0;
  for (guint32 number = 0; number < tree->plan->count; number++) {
    const TdBucket *bucket = &tree->plan->buckets[number];
    double *message = tree->messages + bucket->message;
    double peak = -INFINITY;
    fill_table(tree, number);
    for (size_t entry = 0; entry < bucket->message_size; entry++) {
      message[entry] = td_log_sum_exp(bucket->size, tree->table + entry * bucket->size);
      peak = MAX(peak, message[entry]);
    }
    if (isinf(peak))
      return fail_impossible(tree, number, error);
    for (size_t entry = 0; entry < bucket->message_size; entry++)
      message[entry] -= peak;
    tree->evidence += peak;
  }
  tree->collected = true;
  return true;
}

static bool evidence(void *solver, double *log_evidence, GError **error) {
  Tree *tree = solver;
  if (!collect(tree, error))
    return false;
  *log_evidence = tree->evidence;
  return true;
}

/* A bucket's posterior is that of its separator, times that of its own variable given the separator. */
static void distribute(Tree *tree, guint32 number) {
  const TdBucket *buckets = tree->plan->buckets;
  const TdBucket *bucket = &buckets[number];
  fill_table(tree, number);
  for (size_t entry = 0; entry < bucket->message_size; entry++) {
    double *line = tree->table + entry * bucket->size;
    double share = bucket->separator_count ? tree->separators[bucket->message + entry] : 1;
    double total = td_log_sum_exp(bucket->size, line);
    for (size_t value = 0; value < bucket->size; value++)
      line[value] = share > 0 ? share * exp(line[value] - total) : 0;
  }
  for (guint32 child = bucket->first_child; child != TD_NO_BUCKET; child = buckets[child].next_sibling)
    scatter(tree, map_child(tree, number, &buckets[child]), tree->separators + buckets[child].message);
  for (size_t place = bucket->instances; place < bucket[1].instances; place++) {
    TdInstance instance = tree->plan->instances[place];
    size_t count = td_discrete_potential(tree->system, instance.potential)->domain.assignments;
    if (tree->weights[instance.potential])
      scatter(tree, map_instance(tree, number, instance), tree->weights[instance.potential] + instance.turn * count);
  }
}

static bool visit_potential(Tree *tree, size_t number, TdRange range, TdWeightVisitor visitor, GError **error) {
  TdPotential *potential = td_discrete_potential(tree->system, number);
  TdIndices indices = td_range_indices(range, tree->system->graph, tree->system->rows, &potential->origin);
  size_t count = potential->domain.assignments;
  g_autofree double *block = g_new(double, count *TD_LANES);
  for (gint64 first = indices.first; first <= indices.last; first += TD_LANES) {
    const double *weights = tree->weights[number] + (size_t)(first - potential->origin.plate.first) * count;
    for (size_t lane = 0; lane < td_indices_lanes(indices, first); lane++)
      for (size_t assignment = 0; assignment < count; assignment++)
        block[assignment * TD_LANES + lane] = *weights++;
    if (!visitor(potential, first, td_indices_lanes(indices, first), block, error))
      return false;
  }
  return true;
}

static bool visit(void *solver, TdRange range, TdWeightVisitor visitor, GError **error) {
  Tree *tree = solver;
  const TdBuckets *plan = tree->plan;
  if (!collect(tree, error))
    return false;
  for (size_t number = 0; number < plan->potential_count; number++) {
    const TdPotential *potential = td_discrete_potential(tree->system, number);
    if (potential->wanted)
      tree->weights[number] = g_new0(double, plan->potentials[number].turns * potential->domain.assignments + 1);
  }
  memset(tree->separators, 0, plan->message_room * sizeof(double));
  for (size_t number = plan->count; number-- > 0;)
    distribute(tree, (guint32)number);
  bool done = true;
  for (size_t number = 0; number < plan->potential_count; number++) {
    done = done && (!tree->weights[number] || visit_potential(tree, number, range, visitor, error));
    g_clear_pointer(&tree->weights[number], g_free);
  }
  return done;
}

bool td_discrete_tree_new(TdDiscrete *system, GError **error) {
  static const TdDiscreteSolver class = {
      .free = tree_free, .explain = explain, .invalidate = invalidate, .evidence = evidence, .visit = visit};
  TdBuckets *plan = td_buckets_new(system, error);
  if (!plan)
    return false;
  Tree *tree = g_new0(Tree, 1);
  *tree = (Tree){.system = system, .plan = plan, .places = g_new(guint32, plan->widest + 1)};
  tree->logs = g_new0(double *, 2 * plan->potential_count);
  tree->weights = tree->logs + plan->potential_count;
  tree->messages = g_new(double, 2 * plan->message_room + plan->widest + 1);
  tree->separators = tree->messages + plan->message_room;
  tree->table = tree->separators + plan->message_room;
  system->class = &class;
  system->solver = tree;
  return true;
}
