/* Runs the registered tests, or those whose suite/name starts with one of the arguments. */
#include "tests/support/test.h"

#include <CUnit/Basic.h>
#include <stdio.h>

#define MOST_FAILURES_SHOWN 5

typedef struct {
  const char *suite;
  const char *name;
  CU_TestFunc function;
} Test;

static GArray *tests;

void test_register(const char *suite, const char *name, CU_TestFunc function) {
  if (!tests)
    tests = g_array_new(false, false, sizeof(Test));
  Test test = {suite, name, function};
  g_array_append_val(tests, test);
}

static bool is_chosen(const char *title, char **prefixes) {
  for (char **prefix = prefixes; *prefix; prefix++)
    if (g_str_has_prefix(title, *prefix))
      return true;
  return !*prefixes;
}

/* A test that asserts nothing fails. */
static bool run_test(const Test *test, const char *title) {
  CU_pSuite suite = CU_get_suite(test->suite);
  if (!suite)
    suite = CU_add_suite(test->suite, NULL, NULL);
  printf("%s ", title);
  fflush(stdout);
  gint64 start = g_get_monotonic_time();
  CU_run_test(suite, CU_add_test(suite, test->name, test->function));
  test_remove_folder();
  bool passed = CU_get_number_of_failures() == 0 && CU_get_number_of_asserts() > 0;
  printf("%s (%.2f s)\n", passed ? "ok" : "FAILED", 1e-6 * (double)(g_get_monotonic_time() - start));
  CU_pFailureRecord failure = CU_get_failure_list();
  for (int shown = 0; failure && shown < MOST_FAILURES_SHOWN; failure = failure->pNext, shown++)
    printf("  %s:%u: %s\n", failure->strFileName, failure->uiLineNumber, failure->strCondition);
  return passed;
}

int main(int count G_GNUC_UNUSED, char **arguments) {
  CU_initialize_registry();
  unsigned passed = 0;
  unsigned failed = 0;
  for (guint index = 0; index < tests->len; index++) {
    const Test *test = &g_array_index(tests, Test, index);
    g_autofree char *title = g_strconcat(test->suite, "/", test->name, NULL);
    if (is_chosen(title, arguments + 1))
      ++*(run_test(test, title) ? &passed : &failed);
  }
  CU_cleanup_registry();
  printf("%u passed, %u failed\n", passed, failed);
  return failed > 0 || passed == 0;
}
