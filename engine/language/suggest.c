#include "language/suggest.h"

enum { LONGEST = 64 };

/* The fewest insertions, deletions, changes and swaps of neighbours that turn one word into the other, ignoring case.
 */
static size_t distance(const char *left, size_t rows, const char *right, size_t columns) {
  guint8 cost[LONGEST + 1][LONGEST + 1];
  for (size_t row = 0; row <= rows; row++)
    for (size_t column = 0; column <= columns; column++) {
      if (!row || !column) {
        cost[row][column] = row + column;
        continue;
      }
      int best = cost[row - 1][column - 1] + (g_ascii_tolower(left[row - 1]) != g_ascii_tolower(right[column - 1]));
      best = MIN(best, MIN(cost[row - 1][column], cost[row][column - 1]) + 1);
      if (row > 1 && column > 1 && left[row - 1] == right[column - 2] && left[row - 2] == right[column - 1])
        best = MIN(best, cost[row - 2][column - 2] + 1);
      cost[row][column] = best;
    }
  return cost[rows][columns];
}

char *td_suggest(const char *wrong, size_t count, const char *const *names) {
  size_t length = strlen(wrong);
  size_t least = (length + 1) / 3 + 1;
  const char *nearest = NULL;
  for (size_t index = 0; index < count && length <= LONGEST; index++) {
    const char *name = names[index];
    if (strlen(name) > LONGEST || g_str_equal(name, wrong))
      continue;
    size_t edits = distance(wrong, length, name, strlen(name));
    if (length >= 3 && g_str_has_prefix(name, wrong))
      edits = 1;
    /* Ties go by the alphabet, so that the answer does not depend on the names' order. */
    if (edits < least || (nearest && edits == least && strcmp(name, nearest) < 0)) {
      least = edits;
      nearest = name;
    }
  }
  return nearest ? g_strdup_printf("\nDid you mean '%s'?", nearest) : g_strdup("");
}
