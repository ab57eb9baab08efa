/* The route gives every point a time, so that a model of one sorted input can stand for a function of several.
 *
 * With one input, the time is that input. With several, the sites (the pool, or else a space-filling sample, and the
 * trials that lie elsewhere) are put on the greedy nearest-neighbour chain. A site's time is the distance travelled, in
 * median hops, and any other point is a blend of its nearest sites. */
#pragma once

#include <tidings/tidings.h>

typedef struct Route Route;

Route *route_new(const TdSurrogateTask *task, GError **error);
void route_free(Route *route);

/* Takes in the trials. Returns whether that changed the stops, and with them any point's time. */
bool route_follow(Route *route, const TdObservations *observations);

/* The times that have a row whether or not they are observed, rising. There is at least one. */
const double *route_stops(const Route *route, size_t *count);

#define MOST_BLENDED 3

/* The weights sum to 1. A trial, a candidate, and any point on a sole input have just one time. */
typedef struct {
  size_t count;
  double times[MOST_BLENDED];
  double weights[MOST_BLENDED];
} Blend;

Blend route_locate(const Route *route, const double *point);
Blend route_locate_candidate(const Route *route, size_t candidate);
