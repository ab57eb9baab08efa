#include "inference/mixed/leap.h"

#include "inference/mixed/beliefs.h"
#include <math.h>

enum { PLACES = 3, GROWTH = 4 };

/* A place holds each belief's natural parameters and then its expectations. */
struct TdLeap {
  TdMixed *mixed;
  size_t size;
  double *places[PLACES];
  double *work;
  size_t known; /* How many places are filled. All of them, just after a leap. */
  double bound; /* Before that leap. */
  double length;
  double longest;
};

/* Calls `visit` for each belief that is not a stream's row, with its offset in a place, until that is false. */
typedef bool (*Visit)(TdLeap *leap, const TdBeliefs *beliefs, double *belief, size_t offset, void *user);

static bool each_belief(TdLeap *leap, Visit visit, void *user) {
  size_t offset = 0;
  for (size_t number = 0; number < leap->mixed->beliefs->len; number++) {
    const TdBeliefs *beliefs = leap->mixed->beliefs->pdata[number];
    size_t cells = beliefs->attached ? 0 : beliefs->array->rows * beliefs->array->width;
    for (size_t cell = 0; cell < cells; cell += beliefs->stride, offset += 2 * beliefs->size)
      if (!visit(leap, beliefs, beliefs->array->values + cell, offset, user))
        return false;
  }
  return true;
}

static bool count(TdLeap *leap, const TdBeliefs *beliefs, double *belief, size_t offset, void *user) {
  (void)belief, (void)user;
  leap->size = offset + 2 * beliefs->size;
  return true;
}

TdLeap *td_leap_new(TdMixed *mixed) {
  TdLeap leap = {.mixed = mixed, .longest = GROWTH};
  each_belief(&leap, count, NULL);
  if (leap.size == 0 || (mixed->approximations & ~TD_BY_QUADRATURE) != TD_BY_VARIATION)
    return NULL;
  leap.work = g_new0(double, (PLACES + 1) * leap.size);
  for (size_t place = 0; place < PLACES; place++)
    leap.places[place] = leap.work + (place + 1) * leap.size;
  return g_memdup2(&leap, sizeof leap);
}

void td_leap_free(TdLeap *leap) {
  g_free(leap->work);
  g_free(leap);
}

static bool remember(TdLeap *leap G_GNUC_UNUSED, const TdBeliefs *beliefs, double *belief, size_t offset, void *place) {
  memcpy((double *)place + offset, td_belief_part(beliefs, belief, TD_BELIEF_NATURAL),
         2 * beliefs->size * sizeof(double));
  return true;
}

static double first_difference(const TdLeap *leap, size_t offset) {
  return leap->places[1][offset] - leap->places[0][offset];
}

static double second_difference(const TdLeap *leap, size_t offset) {
  return leap->places[2][offset] - leap->places[1][offset] - first_difference(leap, offset);
}

/* Adds the squares of both differences, in the family's own metric. */
static bool measure(TdLeap *leap, const TdBeliefs *beliefs, double *belief G_GNUC_UNUSED, size_t offset, void *user) {
  double *squares = user;
  for (size_t natural = offset; natural < offset + beliefs->size; natural++) {
    squares[0] += first_difference(leap, natural) * first_difference(leap, natural + beliefs->size);
    squares[1] += second_difference(leap, natural) * second_difference(leap, natural + beliefs->size);
  }
  return true;
}

/* The length 1 gives the last place. False if the belief would be improper. */
static bool move(TdLeap *leap, const TdBeliefs *beliefs, double *belief, size_t offset, void *user G_GNUC_UNUSED) {
  double length = leap->length;
  bool defined = td_belief_part(beliefs, belief, TD_BELIEF_EXPECTED)[0] != 0 || leap->places[2][offset] != 0;
  for (size_t index = 0, at = offset; index < beliefs->size; index++, at++)
    leap->work[index] = leap->places[2][at] +
                        (length - 1) * (2 * first_difference(leap, at) + (length + 1) * second_difference(leap, at));
  return !defined || td_belief_move(leap->mixed, beliefs, belief, leap->work, leap->work + beliefs->size, &(double){0});
}

bool td_leap_take(TdLeap *leap, GError **error) {
  double bound = 0;
  if (leap->known >= PLACES - 1 && !td_mixed_sum_evidence(leap->mixed, &bound, error))
    return false;
  if (leap->known == PLACES) {
    bool fell = bound < leap->bound - 1e-13 * fabs(leap->bound);
    leap->longest = fell ? fmax(leap->length / GROWTH, 2) : fmax(leap->longest, leap->length * GROWTH);
    leap->length = 1;
    leap->known = 0;
    if (fell)
      each_belief(leap, move, NULL);
  }
  each_belief(leap, remember, leap->places[leap->known++]);
  if (leap->known < PLACES)
    return true;
  double squares[2] = {0};
  each_belief(leap, measure, squares);
  leap->bound = bound;
  leap->length = fmin(fmax(sqrt(fabs(squares[0] / squares[1])), 1), leap->longest);
  while (!each_belief(leap, move, NULL) && leap->length > 1)
    leap->length = fmax(leap->length / 2, 1);
  return true;
}
