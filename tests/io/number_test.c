#include "tests/support/test.h"

#include <math.h>

#define TRIALS 60000

static bool parses_like_strtod(const char *text) {
  double want = g_ascii_strtod(text, NULL);
  double got = 0;
  bool parsed = td_number_parse(text, strlen(text), &got);
  bool same = isfinite(want) ? parsed && got == want && signbit(got) == signbit(want) : !parsed;
  return same || test_check(false, text, __FILE__, __LINE__);
}

static int significant_digits(const char *text) {
  int count = 0, zeros = 0;
  for (; *text && *text != 'e'; text++)
    if (*text == '0') {
      zeros += count > 0;
    } else if (g_ascii_isdigit(*text)) {
      count += zeros + 1;
      zeros = 0;
    }
  return count;
}

static double rounded_to(double value, int digits) {
  char format[8], text[G_ASCII_DTOSTR_BUF_SIZE];
  g_snprintf(format, sizeof format, "%%.%de", digits - 1);
  return g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL);
}

static bool prints_shortest(double value) {
  char text[TD_TEXT_SIZE];
  size_t length = td_number_format(value, text);
  int digits = significant_digits(text);
  bool right = length == strlen(text) && g_ascii_strtod(text, NULL) == value &&
               (digits <= 1 || rounded_to(value, digits - 1) != value);
  return (right || test_check(false, text, __FILE__, __LINE__)) && parses_like_strtod(text);
}

TEST(number, random_doubles_print_shortest_and_read_back) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  bool held = true;
  for (int trial = 0; held && trial < TRIALS; trial++) {
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    double value;
    memcpy(&value, &bits, sizeof value);
    double ordinary = g_rand_double_range(random, -1, 1) * pow(10, g_rand_int_range(random, -7, 20));
    held = (!isfinite(value) || prints_shortest(value)) && prints_shortest(ordinary) &&
           prints_shortest(rounded_to(ordinary, 1 + trial % 16));
  }
  CHECK(held);
}

TEST(number, powers_of_two_and_their_neighbours) {
  for (int exponent = -1074; exponent < 1024; exponent++) {
    double power = ldexp(1, exponent);
    CHECK(prints_shortest(power) && prints_shortest(nextafter(power, 0)) &&
          prints_shortest(nextafter(power, INFINITY)));
  }
}

TEST(number, random_text_reads_as_strtod_does) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(GString) text = g_string_new(NULL);
  bool held = true;
  for (int trial = 0; held && trial < 3 * TRIALS; trial++) {
    g_string_assign(text, trial % 3 ? "" : "-");
    int digits = g_rand_int_range(random, 1, 25);
    int point = g_rand_int_range(random, 0, digits + 2);
    int zeros = trial % 5 ? 0 : g_rand_int_range(random, 0, 9);
    for (int digit = 0; digit < digits; digit++)
      g_string_append_printf(text, "%s%d", digit == point ? "." : "",
                             digit < zeros ? 0 : g_rand_int_range(random, 0, 10));
    if (trial % 2)
      g_string_append_printf(text, "e%d", g_rand_int_range(random, -345, 320));
    held = parses_like_strtod(text->str);
  }
  CHECK(held);
}

TEST(number, hard_cases) {
  const char *texts[] = {"9007199254740993",
                         "9007199254740995",
                         "9007199254740993.0000000001",
                         "1e23",
                         "-0",
                         "0e999",
                         "2.2250738585072011e-308",
                         "4.9e-324",
                         "2.4703282292062327e-324",
                         "1.7976931348623158e308",
                         "1.7976931348623159e308",
                         "1e-99999999999",
                         "1e99999999999",
                         "5.",
                         ".5",
                         "+1E+2"};
  for (size_t index = 0; index < G_N_ELEMENTS(texts); index++)
    CHECK(parses_like_strtod(texts[index]));
  const char *others[] = {"", "-", ".", "1e", "1e+", "e5", "0x10", "inf", "nan", " 1", "1 ", "1,5", "1.2.3", "--1"};
  double value;
  for (size_t index = 0; index < G_N_ELEMENTS(others); index++)
    CHECK(!td_number_parse(others[index], strlen(others[index]), &value));
}

TEST(number, layout) {
  const struct {
    double value;
    const char *text;
  } cases[] = {{0, "0"},
               {-0.0, "0"},
               {100, "100"},
               {-1.5, "-1.5"},
               {0.0001, "0.0001"},
               {1.25e-5, "1.25e-5"},
               {1e15, "1000000000000000"},
               {1e16, "1e16"},
               {5e-324, "5e-324"},
               {0.1 + 0.2, "0.30000000000000004"},
               {NAN, "nan"},
               {-INFINITY, "-inf"}};
  for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
    char text[TD_TEXT_SIZE];
    td_number_format(cases[index].value, text);
    test_check(g_str_equal(text, cases[index].text), text, __FILE__, __LINE__);
  }
}
