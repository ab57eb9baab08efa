#include "math/lapack.h"
#include "tests/support/test.h"
#include <math.h>

/* A diagonally dominant matrix that is a plain function of its indices. */
static double entry(size_t row, size_t column) {
  double gap = (double)row - (double)column;
  return cos(0.7 * (double)(row + column)) / (1 + gap * gap) + (row == column ? 4 : 0);
}

static void fill(TdSymmetric *matrix, size_t size, size_t first) {
  td_symmetric_resize(matrix, size);
  for (size_t row = 0; row < size; row++)
    for (size_t column = MAX(row, first); column < size; column++)
      matrix->values[row * matrix->stride + column] = entry(row, column);
}

static double upper(const TdSymmetric *matrix, size_t row, size_t column) {
  return matrix->values[MIN(row, column) * matrix->stride + MAX(row, column)];
}

static bool same_bits(const TdSymmetric *left, const TdSymmetric *right) {
  for (size_t row = 0; row < left->size; row++)
    for (size_t column = row; column < left->size; column++)
      if (upper(left, row, column) != upper(right, row, column))
        return false;
  return true;
}

/* Solves for one column of the inverse, and checks it both against A and against td_cholesky_invert. */
static void check_solution(size_t size, bool lapack) {
  TdSymmetric matrix = {.lapack = lapack};
  fill(&matrix, size, 0);
  CHECK(td_cholesky_factor(&matrix, 0, 0));
  double *solution = td_blocks_new(size);
  solution[size / 2] = 1;
  td_cholesky_forward(&matrix, 1, solution, 0);
  td_cholesky_backward(&matrix, solution);
  td_cholesky_invert(&matrix);
  double worst = 0;
  for (size_t row = 0; row < size; row++) {
    double sum = row == size / 2 ? -1 : 0;
    for (size_t column = 0; column < size; column++)
      sum += entry(row, column) * solution[column];
    worst += fabs(sum) + fabs(upper(&matrix, row, size / 2) - solution[row]);
  }
  CHECK(worst < 1e-13);
  g_aligned_free(solution);
  td_symmetric_clear(&matrix);
}

TEST(cholesky, solves_and_inverts) {
  const size_t sizes[] = {1, 2, 7, 8, 9, 17, 40, 64, 65, 150};
  for (size_t index = 0; index < G_N_ELEMENTS(sizes); index++)
    check_solution(sizes[index], false);
}

static size_t count_threads(void) {
  g_autoptr(GDir) folder = g_dir_open("/proc/self/task", 0, NULL);
  size_t count = 0;
  while (g_dir_read_name(folder))
    count++;
  return count;
}

static void *do_nothing(void *user) {
  return user;
}

TEST(cholesky, lapack_agrees_and_leaves_no_threads) {
  /* ThreadSanitizer starts a thread of its own along with the program's first. */
  g_thread_join(g_thread_new("first", do_nothing, NULL));
  size_t before = count_threads();
  CHECK(td_lapack_load());
  check_solution(1201, true);
  CHECK(count_threads() <= before);
}

TEST(cholesky, determinant_survives_extreme_scales) {
  TdSymmetric matrix = {0};
  td_symmetric_resize(&matrix, 30);
  for (size_t row = 0; row < 30; row++)
    matrix.values[row * matrix.stride + row] = 1e-100;
  CHECK(td_cholesky_factor(&matrix, 0, 0));
  CHECK_CLOSE(td_cholesky_log_determinant(&matrix), 30 * log(1e-100), 1e-14);
  td_symmetric_clear(&matrix);
}

TEST(cholesky, refuses_small_pivots) {
  TdSymmetric matrix = {0};
  fill(&matrix, 20, 0);
  matrix.values[11 * matrix.stride + 11] = 0;
  CHECK(!td_cholesky_factor(&matrix, 0, 0));
  fill(&matrix, 20, 0);
  CHECK(!td_cholesky_factor(&matrix, 0, 4));
  td_symmetric_clear(&matrix);
}

TEST(cholesky, extending_gives_the_same_bits) {
  TdSymmetric grown = {0};
  for (size_t size = 1; size < 150; size += 1 + size / 9) {
    size_t first = td_block_start(grown.size);
    fill(&grown, size, first);
    CHECK(td_cholesky_factor(&grown, first, 0));
    TdSymmetric fresh = {0};
    fill(&fresh, size, 0);
    CHECK(td_cholesky_factor(&fresh, 0, 0) && same_bits(&grown, &fresh));
    td_symmetric_clear(&fresh);
  }
  td_symmetric_clear(&grown);
}

TEST(cholesky, batches_give_the_same_bits) {
  enum { SIZE = 77, STRIDE = 80, COUNT = 45 };
  TdSymmetric factor = {0};
  fill(&factor, SIZE, 0);
  CHECK(td_cholesky_factor(&factor, 0, 0));
  double together[COUNT][STRIDE] = {{0}};
  double apart[COUNT][STRIDE] = {{0}};
  for (size_t vector = 0; vector < COUNT; vector++) {
    for (size_t row = 0; row < SIZE; row++)
      together[vector][row] = apart[vector][row] = sin((double)(vector * SIZE + row));
    td_cholesky_forward(&factor, 1, apart[vector], STRIDE);
  }
  td_cholesky_forward(&factor, COUNT, together[0], STRIDE);
  size_t differing = 0;
  for (size_t vector = 0; vector < COUNT; vector++)
    for (size_t row = 0; row < STRIDE; row++)
      differing += together[vector][row] != apart[vector][row];
  CHECK(differing == 0);
  td_symmetric_clear(&factor);
}
