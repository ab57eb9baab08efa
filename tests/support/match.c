#include "tests/support/test.h"

#include <math.h>

static bool starts_number(const char *text) {
  return g_ascii_isdigit(text[*text == '-']);
}

/* One unit of the last digit shown; nothing for a whole number. */
static double tolerance_of(const char *number, const char *end) {
  const char *exponent = memchr(number, 'e', end - number);
  const char *point = memchr(number, '.', end - number);
  if (!point && !exponent)
    return 0;
  double decimals = point ? (double)((exponent ? exponent : end) - point - 1) : 0;
  return pow(10, (exponent ? g_ascii_strtod(exponent + 1, NULL) : 0) - decimals);
}

bool test_text_matches(const char *want, const char *got) {
  while (*want) {
    if (g_str_has_prefix(want, "...")) {
      for (; *got; got++)
        if (test_text_matches(want + 3, got))
          return true;
      return test_text_matches(want + 3, got);
    }
    if (starts_number(want) && starts_number(got)) {
      char *want_end, *got_end;
      double difference = g_ascii_strtod(want, &want_end) - g_ascii_strtod(got, &got_end);
      if (!(fabs(difference) <= tolerance_of(want, want_end)))
        return false;
      want = want_end;
      got = got_end;
    } else if (*want++ != *got++) {
      return false;
    }
  }
  return !*got;
}
