/* Nearest neighbours by Euclidean distance. Of equally near points, the earliest is chosen. */
#pragma once

#include <tidings/plugin/descriptor.h>

typedef struct TdNeighbours TdNeighbours;

/* Copies points[point][dimension], which are finite and at least one. Takes O(N log N). */
TD_API TdNeighbours *td_neighbours_new(size_t count, size_t dimensions, const double *points);
TD_API void td_neighbours_free(TdNeighbours *neighbours);

/* Finds up to `most` points, nearest first, and returns how many. Each takes about O(log N) in a few dimensions, and up
 * to O(N) in many. Safe from several threads at once. */
TD_API size_t td_neighbours_nearest(const TdNeighbours *neighbours, const double *point, size_t most, size_t *indices,
                                    double *distances);

/* The greedy chain: it starts at point 0, and always moves to the nearest point that it has not visited.
 * order[k] is the k-th point visited, and hops[k] its distance from the one before, or 0. `hops` may be NULL. */
TD_API void td_neighbours_chain(TdNeighbours *neighbours, size_t *order, double *hops);
