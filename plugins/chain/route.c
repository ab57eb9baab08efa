#include "plugins/chain/route.h"

#include <math.h>
#include <stdlib.h>
#include <tidings/numerics/compare.h>

#define SAMPLE_SITES 32 /* More would only put the trials further apart on the chain. */
#define MOST_DIMENSIONS 1024
#define SAME_SITE 1e-10 /* Standard deviations. */

struct Route {
  const TdSurrogateTask *task;
  gssize sole_input; /* The only input that varies, or -1. */
  double *scales;    /* [input]: 1 / its standard deviation, or 0 if it does not vary. */
  size_t dimensions; /* Of a site: one for each number, and one for each category. */
  size_t fixed_count;
  GArray *sites;  /* The fixed sites, then one for each stray. */
  GArray *strays; /* size_t: the trials that are at no fixed site. */
  TdNeighbours *fixed;
  TdNeighbours *all; /* NULL while there are no strays. */
  double *times;     /* [site] */
  GArray *stops;
};

static double deviation_of(const TdSurrogateTask *task, size_t input) {
  if (!task->candidate_count)
    return (task->inputs[input].upper - task->inputs[input].lower) / sqrt(12);
  double mean = 0, squares = 0;
  for (size_t candidate = 0; candidate < task->candidate_count; candidate++) {
    double value = task->candidates[candidate * task->input_count + input], step = value - mean;
    mean += step / (double)(candidate + 1);
    squares += step * (value - mean);
  }
  return sqrt(squares / (double)task->candidate_count);
}

static void measure_inputs(Route *route) {
  const TdSurrogateTask *task = route->task;
  size_t varying = 0;
  for (size_t input = 0; input < task->input_count; input++) {
    size_t categories = task->inputs[input].categories;
    double deviation = categories ? categories > 1 : deviation_of(task, input);
    route->scales[input] = deviation > 0 ? 1 / deviation : 0;
    route->dimensions += MAX(categories, 1);
    if (deviation > 0)
      route->sole_input = varying++ || categories ? -1 : (gssize)input;
  }
}

/* Two categories are as far apart as two random values of a standardised number: √2. */
static void place(const Route *route, const double *point, double *site) {
  for (size_t input = 0; input < route->task->input_count; input++) {
    const TdSurrogateInput *about = &route->task->inputs[input];
    for (size_t category = 0; category < about->categories; category++)
      *site++ = point[input] == (double)category;
    if (!about->categories)
      *site++ = (point[input] - about->lower) * route->scales[input];
  }
}

static double *site_at(const Route *route, size_t site) {
  return &g_array_index(route->sites, double, site * route->dimensions);
}

static void add_site(Route *route, const double *point) {
  g_array_set_size(route->sites, route->sites->len + 1);
  place(route, point, site_at(route, route->sites->len - 1));
}

static void add_sample(Route *route) {
  const TdSurrogateTask *task = route->task;
  g_autofree double *points = g_new(double, SAMPLE_SITES * task->input_count);
  td_random_design(td_random_stream(task->seed, 0, "chain sites"), task->input_count, 0, SAMPLE_SITES, points);
  for (double *point = points; point < points + SAMPLE_SITES * task->input_count; point += task->input_count) {
    for (size_t input = 0; input < task->input_count; input++) {
      const TdSurrogateInput *about = &task->inputs[input];
      point[input] = about->categories ? floor(point[input] * (double)about->categories)
                                       : about->lower + point[input] * (about->upper - about->lower);
    }
    add_site(route, point);
  }
}

/* Repeated sites are left out. */
static double median_hop(const double *hops, size_t count) {
  g_autofree double *sorted = g_new(double, count);
  size_t moves = 0;
  for (size_t step = 0; step < count; step++)
    if (hops[step] > 0)
      sorted[moves++] = hops[step];
  qsort(sorted, moves, sizeof *sorted, td_compare_numbers);
  return moves ? (sorted[(moves - 1) / 2] + sorted[moves / 2]) / 2 : 1;
}

static void add_stop(Route *route, double time) {
  if (!route->stops->len || time > g_array_index(route->stops, double, route->stops->len - 1))
    g_array_append_val(route->stops, time);
}

static void chain_sites(Route *route) {
  size_t count = route->sites->len;
  g_clear_pointer(&route->all, td_neighbours_free);
  if (count > route->fixed_count)
    route->all = td_neighbours_new(count, route->dimensions, site_at(route, 0));
  g_autofree size_t *order = g_new(size_t, count);
  g_autofree double *hops = g_new(double, count);
  td_neighbours_chain(route->all ? route->all : route->fixed, order, hops);
  route->times = g_renew(double, route->times, count);
  g_array_set_size(route->stops, 0);
  double unit = median_hop(hops, count), time = 0;
  for (size_t step = 0; step < count; step++) {
    time += hops[step] / unit;
    route->times[order[step]] = time;
    add_stop(route, time);
  }
}

/* The stops are the candidates, or else the ends of the range. */
static void sort_sole_input(Route *route) {
  const TdSurrogateTask *task = route->task;
  if (!task->candidate_count) {
    add_stop(route, task->inputs[route->sole_input].lower);
    add_stop(route, task->inputs[route->sole_input].upper);
    return;
  }
  route->times = g_new(double, task->candidate_count);
  for (size_t candidate = 0; candidate < task->candidate_count; candidate++)
    route->times[candidate] = task->candidates[candidate * task->input_count + route->sole_input];
  g_autofree double *sorted = g_memdup2(route->times, task->candidate_count * sizeof(double));
  qsort(sorted, task->candidate_count, sizeof *sorted, td_compare_numbers);
  for (size_t index = 0; index < task->candidate_count; index++)
    add_stop(route, sorted[index]);
}

static void fix_sites(Route *route) {
  const TdSurrogateTask *task = route->task;
  for (size_t candidate = 0; candidate < task->candidate_count; candidate++)
    add_site(route, task->candidates + candidate * task->input_count);
  if (!task->candidate_count)
    add_sample(route);
  route->fixed_count = route->sites->len;
  route->fixed = td_neighbours_new(route->fixed_count, route->dimensions, site_at(route, 0));
  chain_sites(route);
}

Route *route_new(const TdSurrogateTask *task, GError **error) {
  Route *route = g_new(Route, 1);
  *route = (Route){.task = task,
                   .scales = g_new(double, task->input_count),
                   .strays = g_array_new(false, false, sizeof(size_t)),
                   .stops = g_array_new(false, false, sizeof(double))};
  measure_inputs(route);
  route->sites = g_array_new(false, false, CLAMP(route->dimensions, 1, MOST_DIMENSIONS) * sizeof(double));
  if (route->sole_input < 0 && route->dimensions > MOST_DIMENSIONS) {
    td_fail(error, TD_ERROR_FAILED, "there are %zu inputs and categories, and a chain takes at most %d; use gp",
            route->dimensions, MOST_DIMENSIONS);
    route_free(route);
    return NULL;
  }
  (route->sole_input < 0 ? fix_sites : sort_sole_input)(route);
  return route;
}

void route_free(Route *route) {
  if (!route)
    return;
  g_free(route->scales);
  g_array_unref(route->sites);
  g_array_unref(route->strays);
  td_neighbours_free(route->fixed);
  td_neighbours_free(route->all);
  g_free(route->times);
  g_array_unref(route->stops);
  g_free(route);
}

static bool is_fixed_site(const Route *route, const double *point) {
  double site[MOST_DIMENSIONS];
  place(route, point, site);
  size_t nearest;
  double distance;
  return td_neighbours_nearest(route->fixed, site, 1, &nearest, &distance) && distance <= SAME_SITE;
}

bool route_follow(Route *route, const TdObservations *observations) {
  if (route->sole_input >= 0)
    return false;
  size_t kept = route->strays->len;
  while (kept && g_array_index(route->strays, size_t, kept - 1) >= observations->unchanged)
    kept--;
  bool changed = kept < route->strays->len;
  g_array_set_size(route->strays, kept);
  g_array_set_size(route->sites, route->fixed_count + kept);
  for (size_t trial = observations->unchanged; trial < observations->count; trial++) {
    const double *point = observations->points + trial * route->task->input_count;
    if (is_fixed_site(route, point))
      continue;
    g_array_append_val(route->strays, trial);
    add_site(route, point);
    changed = true;
  }
  if (changed)
    chain_sites(route);
  return changed;
}

const double *route_stops(const Route *route, size_t *count) {
  *count = route->stops->len;
  return &g_array_index(route->stops, double, 0);
}

/* Sites weigh by their inverse square distance. A point too far away to measure takes the first site's time. */
Blend route_locate(const Route *route, const double *point) {
  if (route->sole_input >= 0)
    return (Blend){1, {point[route->sole_input]}, {1}};
  double site[MOST_DIMENSIONS], distances[MOST_BLENDED], total = 0;
  size_t nearest[MOST_BLENDED] = {0};
  place(route, point, site);
  Blend blend = {
      .count = td_neighbours_nearest(route->all ? route->all : route->fixed, site, MOST_BLENDED, nearest, distances)};
  if (blend.count == 0 || distances[0] <= SAME_SITE || isinf(distances[0]))
    return (Blend){1, {route->times[nearest[0]]}, {1}};
  for (size_t index = 0; index < blend.count; index++) {
    blend.times[index] = route->times[nearest[index]];
    total += blend.weights[index] = pow(distances[0] / distances[index], 2);
  }
  for (size_t index = 0; index < blend.count; index++)
    blend.weights[index] /= total;
  return blend;
}

Blend route_locate_candidate(const Route *route, size_t candidate) {
  return (Blend){1, {route->times[candidate]}, {1}};
}
