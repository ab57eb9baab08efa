#include "tests/support/test.h"

enum { OUTER = 50, INNER = 20, THREADS = 4 };

typedef struct {
  int visits[OUTER][INNER];
  int by_worker[THREADS];
} Tally;

static void visit(size_t index, G_GNUC_UNUSED unsigned worker, void *row) {
  ((int *)row)[index]++;
}

static void visit_row(size_t index, unsigned worker, void *user) {
  Tally *tally = user;
  tally->by_worker[worker]++;
  td_parallel_for(THREADS, INNER, visit, tally->visits[index]);
}

TEST(parallel, nested_loops_visit_each_index_once_on_any_threads) {
  enum { ROUNDS = 200 };
  Tally tally = {0};
  for (int round = 0; round < ROUNDS; round++)
    td_parallel_for(1 + round % THREADS, OUTER, visit_row, &tally);
  for (size_t row = 0; row < OUTER; row++)
    for (size_t column = 0; column < INNER; column++)
      CHECK(tally.visits[row][column] == ROUNDS);
  CHECK(tally.by_worker[0] + tally.by_worker[1] + tally.by_worker[2] + tally.by_worker[3] == ROUNDS * OUTER);
}
