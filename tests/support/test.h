/* CUnit tests that register themselves, and what most of them need. */
#pragma once

#include <CUnit/CUnit.h>
#include <tidings/tidings.h>

void test_register(const char *suite, const char *name, CU_TestFunc function);

#define TEST(suite, name)                                                                                              \
  static void suite##_##name(void);                                                                                    \
  __attribute__((constructor)) static void register_##suite##_##name(void) {                                           \
    test_register(#suite, #name, suite##_##name);                                                                      \
  }                                                                                                                    \
  static void suite##_##name(void)

/* Each check returns whether it held, and a failure shows the values. */
#define CHECK(condition) test_check(condition, #condition, __FILE__, __LINE__)
/* |got - want| <= tolerance * max(1, |want|) */
#define CHECK_CLOSE(got, want, tolerance) test_close(got, want, tolerance, #got, __FILE__, __LINE__)
#define CHECK_CONTAINS(text, part) test_contains(text, part, __FILE__, __LINE__)
/* Ends the test if `condition` is false, showing `error` (a GError * or NULL) as it is afterwards. */
#define REQUIRE(condition, error)                                                                                      \
  do {                                                                                                                 \
    if (!(condition))                                                                                                  \
      test_abandon(#condition, error, __FILE__, __LINE__);                                                             \
  } while (0)

bool test_check(bool held, const char *text, const char *file, int line);
bool test_close(double got, double want, double tolerance, const char *text, const char *file, int line);
bool test_contains(const char *text, const char *part, const char *file, int line);
G_NORETURN void test_abandon(const char *text, const GError *error, const char *file, int line);

/* An empty folder that lasts until the test ends. */
const char *test_folder(void);
void test_remove_folder(void);

/* Writes a file in that folder and returns its path, which lasts as long. */
const char *test_file(const char *name, const char *text);

typedef struct {
  int status; /* The exit status, or 128 plus the signal. */
  char *output;
  char *errors;
} TestRun;

/* Runs a shell line in the test's folder, with the built `tidings` on the PATH.
 * $TIDINGS_SOURCE and $TIDINGS_BUILD are the source and build trees. */
TestRun test_shell(const char *format, ...) G_GNUC_PRINTF(1, 2);
void test_run_clear(TestRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestRun, test_run_clear)

/* Compares output with a pattern, in which `...` is any text and a decimal agrees to one unit of its last digit. */
bool test_text_matches(const char *want, const char *got);
