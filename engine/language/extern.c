#include "language/extern.h"

#include "host/foreign.h"
#include "host/host.h"
#include "language/functions.h"
#include "language/lower.h"

struct TdExtern {
  const TdToken *name;
  size_t count;
  TdForeignType types[TD_MOST_FOREIGN_ARGUMENTS + 1];   /* The arguments', then the result's. */
  const TdSyntax *sizes[TD_MOST_FOREIGN_ARGUMENTS + 1]; /* NULL for a scalar, or an array of any size. */
  void *symbol; /* In a scope's copy, which also has the counts that the sizes give. */
};

/* The function at one place of call, where every size is known. */
typedef struct {
  TdFunction function;
  TdForeign *foreign;
  const char *name;
  TdSpan span;
} Callee;

static bool parse_type(TdParser *parser, TdForeignType *type, const TdSyntax **size, GError **error) {
  *type = (TdForeignType){.whole = td_parser_accept_word(parser, "int") != NULL, .count = 1};
  if (!type->whole && !td_parser_accept_word(parser, "real"))
    return td_parser_fail_expected(parser, "a type: real, int, real[] or real[3]", error);
  type->array = td_parser_accept(parser, TD_TOKEN_OPEN_BRACKET) != NULL;
  if (!type->array || td_parser_accept(parser, TD_TOKEN_CLOSE_BRACKET))
    return true;
  *size = td_parse_expression(parser, error);
  return *size && td_parser_expect(parser, TD_TOKEN_CLOSE_BRACKET, "']'", error);
}

static bool parse_signature(TdParser *parser, TdExtern *function, GError **error) {
  function->name = td_parser_expect(parser, TD_TOKEN_NAME, "the function's name", error);
  if (!function->name || !td_parser_expect(parser, TD_TOKEN_OPEN_PAREN, "'('", error))
    return false;
  for (; !td_parser_accept(parser, TD_TOKEN_CLOSE_PAREN); function->count++) {
    if (function->count == TD_MOST_FOREIGN_ARGUMENTS)
      return td_fail_at(error, function->name->span, "a function has at most %d arguments\nPass an array, real[].",
                        TD_MOST_FOREIGN_ARGUMENTS);
    if ((function->count && !td_parser_expect(parser, TD_TOKEN_COMMA, "',' or ')'", error)) ||
        !parse_type(parser, &function->types[function->count], &function->sizes[function->count], error))
      return false;
    td_parser_accept(parser, TD_TOKEN_NAME); /* A name, for the reader. */
  }
  const TdToken *arrow = td_parser_expect(parser, TD_TOKEN_ARROW, "'->' and the result's type", error);
  if (!arrow || !parse_type(parser, &function->types[function->count], &function->sizes[function->count], error))
    return false;
  return !function->types[function->count].array || function->sizes[function->count] ||
         td_fail_at(error, td_parser_span_from(parser, arrow->span), "a result needs its size, as in real[3]");
}

const TdExtern *td_parse_extern(TdParser *parser, GError **error) {
  TdExtern function = {0};
  return parse_signature(parser, &function, error) ? td_parser_keep(parser, &function, sizeof function) : NULL;
}

bool td_scope_declare(TdScope *scope, TdHost *host, const TdExtern *declaration, GError **error) {
  const TdToken *name = declaration->name;
  if (td_scope_find_extern(scope, name->text))
    return td_fail_at(error, name->span, "the function '%s' is declared twice", name->text);
  TdExtern *function = td_terms_new_array(scope->terms, TdExtern, 1);
  *function = *declaration;
  for (size_t index = 0; index <= function->count; index++)
    if (function->sizes[index] &&
        !td_lower_size(scope, function->sizes[index], "a size", &function->types[index].count, error))
      return false;
  function->symbol = td_host_symbol(host, name->text);
  if (!function->symbol)
    return td_fail_at(error, name->span, "no linked library has the function '%s'\nName its library with --link.",
                      name->text);
  g_hash_table_insert(scope->externs, (void *)name->text, function);
  return true;
}

const TdExtern *td_scope_find_extern(const TdScope *scope, const char *name) {
  return g_hash_table_lookup(scope->externs, name);
}

static bool evaluate(const TdFunction *function, size_t lanes, double *const *arguments, double *const *results,
                     GError **error, size_t *failed_lane) {
  const Callee *callee = (const Callee *)function;
  size_t done = td_foreign_call(callee->foreign, lanes, arguments, results);
  if (done == lanes)
    return true;
  *failed_lane = done;
  return td_fail_at(error, callee->span, "%s needs a whole number that fits an int", callee->name);
}

static bool lower_argument(TdScope *scope, const TdExtern *function, const TdSyntax *call, size_t index,
                           TdTensor *argument, GError **error) {
  const TdForeignType *type = &function->types[index];
  if (!td_lower(scope, call->children[index], argument, error))
    return false;
  bool any_size = type->array && !function->sizes[index];
  if (type->array == (argument->shape.rank > 0) && (any_size || td_shape_count(&argument->shape) == type->count))
    return true;
  TdShape wanted = {type->array, {type->count}};
  return td_fail_at(error, call->children[index]->span, "%s needs %s here, but this is %s", call->text,
                    any_size ? "an array" : td_shape_words(&wanted).text, td_shape_words(&argument->shape).text);
}

static const TdFunction *new_callee(TdTerms *terms, const TdExtern *function, const TdSyntax *call,
                                    const TdTensor *arguments) {
  TdSignature signature = {.count = function->count, .result = function->types[function->count]};
  for (size_t index = 0; index < function->count; index++) {
    signature.arguments[index] = function->types[index];
    signature.arguments[index].count = td_shape_count(&arguments[index].shape);
  }
  Callee *callee = td_terms_new_array(terms, Callee, 1);
  *callee = (Callee){{.result_count = signature.result.count, .evaluate = evaluate},
                     td_terms_allocate(terms, td_foreign_size()),
                     call->text,
                     call->span};
  td_foreign_prepare(callee->foreign, function->symbol, &signature);
  return &callee->function;
}

static bool call_now(TdScope *scope, const TdFunction *callee, const TdSyntax *call, const TdTensor *arguments,
                     const TdShape *shape, TdTensor *value, GError **error) {
  double *numbers = td_scope_new_numbers(scope, shape, call->span, value, error);
  if (!numbers)
    return false;
  g_autoptr(GPtrArray) places = g_ptr_array_new();
  for (size_t element = 0; element < callee->result_count; element++)
    g_ptr_array_add(places, numbers + element);
  for (size_t index = 0; index < call->count; index++)
    for (size_t element = 0; element < td_shape_count(&arguments[index].shape); element++)
      g_ptr_array_add(places, (void *)(arguments[index].numbers + element));
  g_ptr_array_add(places, NULL);
  double *const *results = (double *const *)places->pdata;
  return evaluate(callee, 1, results + callee->result_count, results, error, &(size_t){0});
}

static bool call_later(TdScope *scope, const TdFunction *callee, const TdSyntax *call, const TdTensor *arguments,
                       const TdShape *shape, TdTensor *value, GError **error) {
  g_autoptr(GArray) operands = g_array_new(false, false, sizeof(TdTerm));
  for (size_t index = 0; index < call->count; index++) {
    size_t count = td_shape_count(&arguments[index].shape);
    if (!td_scope_spend(scope, 0, count, call->span, error))
      return false;
    for (size_t element = 0; element < count; element++)
      g_array_append_vals(operands, &(TdTerm){td_tensor_term(scope->terms, &arguments[index], element)}, 1);
  }
  TdTerm term = td_term_call(scope->terms, callee, operands->len, (TdTerm *)operands->data);
  TdTerm *results = td_scope_new_terms(scope, shape, call->span, value, error);
  for (size_t element = 0; results && element < callee->result_count; element++)
    results[element] = td_term_result(scope->terms, term, element);
  return results != NULL;
}

bool td_lower_extern(TdScope *scope, const TdExtern *function, const TdSyntax *call, TdTensor *value, GError **error) {
  if (!td_check_arguments(call, function->count, function->count, error))
    return false;
  g_autofree TdTensor *arguments = g_new(TdTensor, call->count);
  bool known = true;
  for (size_t index = 0; index < call->count; index++) {
    if (!lower_argument(scope, function, call, index, &arguments[index], error))
      return false;
    known &= arguments[index].numbers != NULL;
  }
  const TdForeignType *result = &function->types[function->count];
  TdShape shape = {result->array, {result->count}};
  const TdFunction *callee = new_callee(scope->terms, function, call, arguments);
  return (known ? call_now : call_later)(scope, callee, call, arguments, &shape, value, error);
}
