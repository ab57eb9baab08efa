#include "language/extern.h"
#include "language/lower.h"
#include "language/program.h"
#include "tests/support/test.h"
#include <math.h>

static const double inputs[] = {2, -3, 0.5};

/* Names: p, the inputs; y, data with gaps; c, columns that are constant, zero and missing. */
static void define_names(TdScope *scope) {
  TdTerm terms[3];
  for (size_t index = 0; index < 3; index++)
    terms[index] = td_term_input(scope->terms, index);
  td_scope_define(scope, "p", &(TdTensor){{1, {3}}, .terms = terms});
  td_scope_define(scope, "y", &(TdTensor){{2, {4, 2}}, .numbers = (double[]){1, NAN, 2, 10, NAN, 30, 6, 20}});
  td_scope_define(scope, "c", &(TdTensor){{2, {3, 3}}, .numbers = (double[]){.1, 0, NAN, .1, 0, NAN, .1, 0, NAN}});
}

static char *describe(TdTerms *terms, const TdTensor *value, GError **error) {
  size_t count = td_shape_count(&value->shape);
  const TdTerm *roots = td_tensor_keep_terms(terms, value);
  g_autoptr(TdProgram) program = td_program_new(terms, count, roots, 0, NULL);
  if (!td_program_prepare(program, inputs, error) || !td_program_run(program, 0, 1, error))
    return NULL;
  GString *text = g_string_new(td_shape_words(&value->shape).text);
  g_string_append_c(text, ':');
  for (size_t element = 0; element < count; element++) {
    TdRegister result = td_program_register(program, roots[element]);
    g_string_append_printf(text, " %s", td_number_words(round(td_register_get(&result, 0) * 1e9) / 1e9 + 0.0).text);
  }
  return g_string_free(text, false);
}

/* The shape and the elements of an expression, which may follow lines of `extern`; or else the error. */
static char *evaluate(const char *text) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TdHost) host = td_host_new();
  g_autoptr(TdTerms) terms = td_terms_new();
  g_autoptr(TdScope) scope = td_scope_new(terms);
  g_autoptr(TdParser) parser = td_parser_new(td_source_new("test", text, -1, &error), &error);
  define_names(scope);
  while (!error && td_parser_accept_word(parser, "extern")) {
    g_autofree char *library = g_build_filename(g_getenv("TIDINGS_BUILD"), "tests/language/.libs/externs.so", NULL);
    const TdExtern *function = td_host_link(host, library, &error) ? td_parse_extern(parser, &error) : NULL;
    if (function && td_scope_declare(scope, host, function, &error))
      td_parser_next_statement(parser);
  }
  const TdSyntax *syntax = error ? NULL : td_parse_sole_expression(parser, &error);
  TdTensor value;
  char *answer = syntax && td_lower(scope, syntax, &value, &error) ? describe(terms, &value, &error) : NULL;
  return answer ? answer : g_strdup(error ? error->message : "no error was set");
}

typedef struct {
  const char *text;
  const char *answer;
} Example;

static void check_examples(const Example *examples, size_t count, bool whole) {
  for (size_t index = 0; index < count; index++) {
    g_autofree char *answer = evaluate(examples[index].text);
    if (CHECK_CONTAINS(answer, examples[index].answer) && whole)
      CHECK_CONTAINS(examples[index].answer, answer);
  }
}

TEST(language, follows_precedence) {
  static const Example examples[] = {
      {"1 + 2 * 3", "a scalar: 7"},
      {"2 ^ 3 ^ 2", "a scalar: 512"},
      {"-2 ^ 2", "a scalar: -4"},
      {"2 ^ -1", "a scalar: 0.5"},
      {"8 / 4 / 2", "a scalar: 1"},
      {"8 - 4 - 2", "a scalar: 2"},
      {"(1 +\n 2) * +3", "a scalar: 9"},
      {"1.5e1 + .5", "a scalar: 15.5"},
      {"cos(pi) # note", "a scalar: -1"},
      {"2.*[1, 2,]", "a vector of 2: 2 4"},
      {"p[1+1..2+1]", "a vector of 2: -3 0.5"},
  };
  check_examples(examples, G_N_ELEMENTS(examples), true);
}

TEST(language, computes_arrays_of_numbers_and_terms) {
  static const Example examples[] = {
      {"[[1, 2], [3, 4]] * [1, 10]", "a vector of 2: 21 43"},
      {"[1, 10] * [[1, 2], [3, 4]]", "a vector of 2: 31 42"},
      {"[[1, 2], [3, 4]] * p[1..2]", "a vector of 2: -4 -6"},
      {"[[1, 2], [3, 4]] * [[0, 1], [p[1], 0]]", "a 2×2 matrix: 4 1 8 3"},
      {"p[1..2] * transpose([1, 10])", "a 2×2 matrix: 2 20 -3 -30"},
      {"transpose([[1, 2, 3], p])", "a 3×2 matrix: 1 2 2 -3 3 0.5"},
      {"diag(p[1..2])", "a 2×2 matrix: 2 0 0 -3"},
      {"diag([[1, 2], [3, 4]])", "a vector of 2: 1 4"},
      {"eye(2, 3) + ones(2, 3) + zeros(2, 3)", "a 2×3 matrix: 2 1 1 1 2 1"},
      {"linspace(0, p[1], 5)", "a vector of 5: 0 0.5 1 1.5 2"},
      {"linspace(3, 7, 1)", "a vector of 1: 3"},
      {"[dot(p, p), sum(p), sum(p[2..1])]", "a vector of 3: 13.25 -0.5 0"},
      {"abs(p) ^ 2 / p .* [1, 2, 4]", "a vector of 3: 2 -6 2"},
      {"y[2..4, 2]", "a vector of 3: 10 30 20"},
      {"y[p[1]]", "a vector of 2: 2 10"},
      {"y[2..3, p[1]]", "a vector of 2: 10 30"},
      {"[p, 2 * p][p[1], 2..3]", "a vector of 2: -6 1"},
      {"[[[1, 2], [3, 4]], [[5, 6], [7, 8]]][2, p[1]][1]", "a scalar: 7"},
  };
  check_examples(examples, G_N_ELEMENTS(examples), true);
}

TEST(language, statistics_skip_missing_cells) {
  static const Example examples[] = {
      {"[mean(y), var(y), min(y), max(y)]", "a 4×2 matrix: 3 20 7 100 1 10 6 30"},
      {"[mean(c), var(c), spread(c)]", "a 3×3 matrix: 0.1 0 0 0 0 0 0.1 1 1"},
      {"var([1, 2, 6] + 1e9)", "a scalar: 7"},
      {"[mean(p) * 6, var(p) * 12, min(p), max(p)]", "a vector of 4: -1 79 -3 2"},
      {"[max(p, 0), min([1, 2, 3], 2)]", "a 2×3 matrix: 2 0 0.5 1 2 2"},
  };
  check_examples(examples, G_N_ELEMENTS(examples), true);
}

TEST(language, components_give_the_covariance_and_are_never_zero) {
  const char *loadings = "components([[1, 200, 0], [2, 100, 1], [4, 600, 0], [5, 300, 3]], 3)";
  g_autofree char *product = g_strdup_printf("3 * %s * transpose(%s)", loadings, loadings);
  const Example examples[] = {
      {product, "a 3×3 matrix: 10 700 5 700 140000 -200 5 -200 6"},
      {"components([[1, -2], [2, -4], [3, -6]], 1)", "a 2×1 matrix: 1 -2"},
      {"min(min(min(abs(components(c, 5)))), 0.001)", "a scalar: 0.001"},
      {"min(min(max(abs(components(y[2..2], 3)))), 0.001)", "a scalar: 0.001"},
      {"min(min(max(abs(components(y, 7)))), 0.001)", "a scalar: 0.001"},
  };
  check_examples(examples, G_N_ELEMENTS(examples), true);
}

TEST(language, calls_c_functions) {
  static const Example examples[] = {
      {"extern scaled(real x, int n) -> real\n[scaled(1.5, 2), scaled(p[3], p[1])]", "a vector of 2: 6 2"},
      {"extern total(real[], int) -> real\ntotal(p, 3) + total([[1, 2], [3, 4]], 4)", "a scalar: 9.5"},
      {"extern difference(int[2]) -> int\ndifference(p[1..2]) + difference([1, 21])", "a scalar: -15"},
      {"extern turn(real[2]) -> real[2]\nturn(turn(p[1..2])) + turn([10, 20])", "a vector of 2: -22 13"},
      {"extern scaled(real, int) -> real\nscaled(1, y[1, 2])", "a scalar: NaN"},
      {"extern scaled(real, int) -> real\nscaled(1, p[3])", "test:2:1: error: scaled needs a whole number"},
      {"extern turn(real[2]) -> real[2]\nturn(p)", "turn needs a vector of 2 here, but this is a vector of 3"},
      {"extern absent(real) -> real\n1", "--link"},
      {"extern abs(int) -> int\n1", "no linked library has the function 'abs'"},
      {"extern turn(real[2]) -> real[]\n1", "a result needs its size"},
  };
  check_examples(examples, G_N_ELEMENTS(examples), false);
}

TEST(language, errors_name_the_place_and_the_cause) {
  static const Example examples[] = {
      {"p + [1, 2]", "test:1:3: error: '+' cannot combine a vector of 3 with a vector of 2\n  p + [1, 2]\n    ^\n"},
      {"p * p", "Write .* to multiply by element"},
      {"y * p", "cannot multiply a 4×2 matrix by a vector of 3"},
      {"[[1, 2], [3]]", "test:1:10: error: this is a vector of 1, but the first in the brackets is a vector of 2"},
      {"p[0]", "Indices start at 1."},
      {"p[2..4]", "the index 4 is outside 1..3"},
      {"p[1.5]", "whole number"},
      {"p[1, 1]", "this gives 2 indices to a vector of 3"},
      {"sqr(2)", "Did you mean 'sqrt'?"},
      {"P", "Did you mean 'p'?"},
      {"zeros(p[1])", "must be known before the run"},
      {"dot(p)", "dot takes 2 arguments, not 1"},
      {"[é, 温度, @]", "test:1:9: error: unexpected character '@'\n  [é, 温度, @]\n            ^\n"},
      {"1.", "A decimal point needs a digit after it"},
      {"2 − 1", "plain minus"},
      {"2\u00a0+ 1", "U+00A0"},
      {"“a”", "plain double quotes"},
      {"sum([1, 2)", "test:1:5: error: this '[' is not closed"},
      {"1e999", "too large"},
      {"1 +", "expected a value, but the line ends"},
      {"`a``b`", "unknown name 'a`b'"},
      {"\xEF\xBB\xBF(1 +\r\n2 +\rq)", "test:3:1: error: unknown name 'q'"},
      {"1\n# caf\xE9", "test:2: error: the file is not UTF-8"},
      {"eye(1e6)", "1000000×1000000 matrix, and the limit"},
      {"zeros(1e15)", "limit"},
      {"ones(2000, 2000) * ones(2000, 2000)", "limit"},
  };
  check_examples(examples, G_N_ELEMENTS(examples), false);
}

static void check_repeated(const char *before, const char *after, size_t count, const char *wanted) {
  g_autoptr(GString) text = g_string_new("");
  for (size_t index = 0; index <= 2 * count; index++)
    g_string_append(text, index < count ? before : index == count ? "p[1]" : after);
  g_autofree char *answer = evaluate(text->str);
  CHECK_CONTAINS(answer, wanted);
  CHECK(strlen(answer) < 500);
}

static void *check_long_expressions(G_GNUC_UNUSED void *unused) {
  check_repeated("p[3] + ", "", 100000, "a scalar: 50002");
  check_repeated("(", "", 100000, "limit");
  check_repeated("-", "", 100000, "limit");
  check_repeated("1^", "", 100000, "limit");
  check_repeated("", "[1]", 100000, "limit");
  check_repeated("0 + 1 * abs(", ")^1", 97, "a scalar: 2");
  check_repeated("0 + 1 * [1, 2][", "]^1", 48, "a scalar: 2");
  return NULL;
}

/* AddressSanitizer pads every local variable, which makes frames several times as large. */
#if defined(__SANITIZE_ADDRESS__) || g_macro__has_feature(address_sanitizer)
enum { SMALL_STACK = 1024 << 10 };
#else
enum { SMALL_STACK = 256 << 10 };
#endif

TEST(language, long_and_deep_expressions_fit_a_small_stack) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, SMALL_STACK);
  REQUIRE(pthread_create(&thread, &attributes, check_long_expressions, NULL) == 0, NULL);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
}
