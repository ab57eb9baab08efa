#include "tests/inference/random_model.h"

#include <math.h>

#define MOST_SUMMANDS 3
#define START_ROWS 2
/* Stands for a flat prior in the dense Gaussian. */
#define ALMOST_FLAT 1e18

/* value * p[parameter], where parameter 0 stands for 1. */
typedef struct {
  double value;
  int parameter;
} Number;

typedef struct {
  enum { LAGGED, PARENT, STATIC, PICKED } kind;
  int variable;
  int element;
  int lag;
  Number weight;
  bool by_covariate;
} Summand;

typedef struct {
  int count;
  Summand summands[MOST_SUMMANDS];
  Number offset;
} Mean;

/* The noise is root * sources; a root of 0 makes the statement a function. */
typedef struct {
  int size;
  Mean means[2];
  Number root[2][2];
  bool flat_start;
} Statement;

struct RandomModel {
  GRand *random;
  unsigned traits;
  int variable_count;
  Statement variables[RANDOM_VARIABLES];
  Statement outputs;
  bool tied_outputs;
  double prior;
  GString *text;
};

static int below(RandomModel *model, int count) {
  return g_rand_int_range(model->random, 0, count);
}

static Number draw_number(RandomModel *model, double scale) {
  double size = scale * (1 + below(model, 32)) / 32;
  return (Number){below(model, 2) ? size : -size, below(model, 2) ? 0 : 1 + below(model, RANDOM_PARAMETERS)};
}

/* `own` is the variable being defined, which only earlier ones may share a row with; or the count, for the outputs. */
static Mean draw_mean(RandomModel *model, int own, bool first) {
  bool output = own == model->variable_count;
  Mean mean = {model->traits & RANDOM_LOOPS ? 1 + below(model, MOST_SUMMANDS) : 1, .offset = draw_number(model, 1)};
  for (int index = 0; index < mean.count; index++) {
    Summand *summand = &mean.summands[index];
    summand->variable = index == 0 && !output ? own : below(model, model->variable_count);
    summand->element = below(model, model->variables[summand->variable].size);
    summand->lag = summand->variable < own ? below(model, output ? 1 : 2) : 1 + (index > 0 && below(model, 2));
    summand->kind = index == 0 || below(model, 2) ? LAGGED : below(model, 2) ? STATIC : PICKED;
    if (model->traits & RANDOM_IRREGULAR && own == 0 && first && index == 0)
      summand->kind = PARENT;
    summand->weight = draw_number(model, output ? 2 : 1.0 / mean.count);
    summand->by_covariate = below(model, 4) == 0;
  }
  return mean;
}

static void draw_statement(RandomModel *model, Statement *statement, int own, double scale) {
  bool output = own == model->variable_count;
  for (int row = 0; row < statement->size; row++) {
    statement->means[row] = draw_mean(model, own, row == 0);
    for (int column = 0; column <= row; column++)
      if (output ? row == column || model->tied_outputs : below(model, 5) > 0)
        statement->root[row][column] = draw_number(model, scale);
  }
  statement->flat_start = model->traits & RANDOM_FLAT && below(model, 3) == 0;
}

static void write_number(GString *text, Number number) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append_printf(text, "(%s", g_ascii_dtostr(digits, sizeof digits, number.value));
  g_string_append_printf(text, number.parameter ? " * p[%d])" : ")", number.parameter);
}

static void write_mean(GString *text, const Mean *mean) {
  write_number(text, mean->offset);
  for (const Summand *summand = mean->summands; summand < mean->summands + mean->count; summand++) {
    write_number(g_string_append(text, " + "), summand->weight);
    g_string_append(text, summand->by_covariate ? " * u[i] * " : " * ");
    if (summand->kind == LAGGED)
      g_string_append_printf(text, "x%d[i - %d, %d]", summand->variable, summand->lag, summand->element + 1);
    else if (summand->kind == PARENT)
      g_string_append_printf(text, "x%d[parent[i], %d]", summand->variable, summand->element + 1);
    else
      g_string_append_printf(text, summand->kind == STATIC ? "s[%d]" : "s[group[i]]", summand->variable + 1);
  }
}

static void write_covariance(GString *text, const Statement *statement) {
  g_autoptr(GString) root = g_string_new("[");
  for (int entry = 0; entry < 4; entry++)
    write_number(g_string_append(root, entry == 0   ? "["
                                       : entry == 2 ? "], ["
                                                    : ", "),
                 statement->root[entry / 2][entry % 2]);
  g_string_append_printf(text, ", covariance = %s]] * transpose(%s]]))\n", root->str, root->str);
}

static void write_variable(GString *text, const Statement *statement, int number) {
  if (statement->size == 2) {
    g_string_append_printf(text, "  x%d[i] ~ mvnormal([", number);
    write_mean(text, &statement->means[0]);
    write_mean(g_string_append(text, ", "), &statement->means[1]);
    write_covariance(g_string_append(text, "]"), statement);
    return;
  }
  bool exact = statement->root[0][0].value == 0;
  g_string_append_printf(text, exact ? "  x%d[i, 1] = (" : "  x%d[i, 1] ~ normal(", number);
  write_mean(text, &statement->means[0]);
  if (!exact)
    write_number(g_string_append(text, ", sd = "),
                 (Number){fabs(statement->root[0][0].value), statement->root[0][0].parameter});
  g_string_append(text, ")\n");
}

static void write_model(RandomModel *model) {
  GString *text = model->text = g_string_new("data group[N]\ndata parent[N]\ndata u[N]\ndata y[N, 2]\n");
  g_string_append_printf(text, "param p[%d] > 0 = [0.9, 1.1, 0.7, 1]\nconst prior = %.0f\n", RANDOM_PARAMETERS,
                         model->prior);
  g_string_append_printf(text, "for k in 1..%d {\n  s[k] ~ normal(k, variance = prior * p[1])\n}\n", RANDOM_STATICS);
  for (int row = 1; row <= START_ROWS; row++)
    for (int number = 0; number < model->variable_count; number++)
      for (int element = 1; element <= model->variables[number].size; element++)
        g_string_append_printf(
            text, "x%d[%d, %d] ~ %s\n", number, row, element,
            model->variables[number].flat_start && row == START_ROWS ? "flat()" : "normal(p[2], variance = prior)");
  g_string_append_printf(text, "for i in %d..N {\n", START_ROWS + 1);
  for (int number = 0; number < model->variable_count; number++)
    write_variable(text, &model->variables[number], number);
  write_mean(g_string_append(text, "}\nfor i in 1..N {\n  f[i] = ["), &model->outputs.means[0]);
  write_mean(g_string_append(text, ", "), &model->outputs.means[1]);
  write_covariance(g_string_append(text, "]\n  y[i] ~ mvnormal(f[i]"), &model->outputs);
  g_string_append(text, "}\n");
}

RandomModel *random_model_new(guint32 seed, unsigned traits) {
  RandomModel *model = g_new0(RandomModel, 1);
  *model = (RandomModel){g_rand_new_with_seed(seed), traits, .prior = traits & RANDOM_WIDE ? 1e12 : 2};
  model->variable_count = 1 + below(model, RANDOM_VARIABLES);
  model->tied_outputs = traits & RANDOM_LOOPS && below(model, 3) == 0;
  for (int number = 0; number < model->variable_count; number++)
    model->variables[number].size = 1 + below(model, 2);
  for (int number = 0; number < model->variable_count; number++)
    draw_statement(model, &model->variables[number], number, 1);
  model->outputs.size = 2;
  draw_statement(model, &model->outputs, model->variable_count, traits & RANDOM_SHARP ? 0x1p-20 : 1);
  if (traits & RANDOM_EXACT) {
    model->variables[0].root[0][0].value = 0.75;
    model->outputs.root[0][0] = model->outputs.root[1][0] = (Number){0};
    model->outputs.means[0].summands[0] = (Summand){.kind = LAGGED, .weight = {4, 1}};
  }
  write_model(model);
  return model;
}

void random_model_free(RandomModel *model) {
  g_rand_free(model->random);
  g_string_free(model->text, true);
  g_free(model);
}

const char *random_model_text(const RandomModel *model) {
  return model->text->str;
}

double random_model_least_noise(const RandomModel *model) {
  double first = model->traits & RANDOM_EXACT ? 1 : fabs(model->outputs.root[0][0].value);
  return pow(MIN(first, fabs(model->outputs.root[1][1].value)), 2);
}

/* The dense Gaussian as it grows, with one draw of each variable. */
typedef struct {
  const RandomModel *model;
  const double *parameters;
  Dense *dense;
  double *draws;
  GRand *random;
  GHashTable *places;
  int flats;
} Growth;

static GArray *places_of(Growth *growth, const char *name) {
  if (!g_hash_table_contains(growth->places, name))
    g_hash_table_insert(growth->places, g_strdup(name), g_array_new(false, false, sizeof(size_t)));
  return g_hash_table_lookup(growth->places, name);
}

static size_t grow(Growth *growth, const char *name, Quad offset, size_t count, const size_t *parents,
                   const Quad *weights, Quad variance) {
  size_t added = dense_add(growth->dense, offset, count, parents, weights, variance);
  growth->draws[added] =
      (double)offset + sqrt(MIN((double)variance, 4)) * g_rand_double_range(growth->random, -1.7, 1.7);
  for (size_t index = 0; index < count; index++)
    growth->draws[added] += (double)weights[index] * growth->draws[parents[index]];
  g_array_append_val(places_of(growth, name), added);
  return added;
}

static Quad value_of(const Growth *growth, Number number) {
  return (Quad)number.value * (number.parameter ? growth->parameters[number.parameter - 1] : 1);
}

static size_t grow_mean(Growth *growth, const char *name, const Mean *mean, size_t row, const double *cells) {
  size_t parents[MOST_SUMMANDS];
  Quad weights[MOST_SUMMANDS];
  for (int index = 0; index < mean->count; index++) {
    const Summand *summand = &mean->summands[index];
    char variable[] = {'x', (char)('0' + summand->variable), '\0'};
    size_t source = summand->kind == PARENT ? (size_t)cells[RANDOM_PARENT] - 1 : row - summand->lag;
    size_t place = summand->kind == STATIC ? (size_t)summand->variable
                   : summand->kind == PICKED
                       ? (size_t)cells[RANDOM_GROUP] - 1
                       : source * growth->model->variables[summand->variable].size + summand->element;
    parents[index] = g_array_index(places_of(growth, summand->kind >= STATIC ? "s" : variable), size_t, place);
    weights[index] = value_of(growth, summand->weight) * (summand->by_covariate ? cells[RANDOM_COVARIATE] : 1);
  }
  return grow(growth, name, value_of(growth, mean->offset), mean->count, parents, weights, 0);
}

static void grow_statement(Growth *growth, const char *name, const char *mean_name, const Statement *statement,
                           size_t row, const double *cells) {
  size_t parents[3];
  int size = statement->size;
  g_assert(size <= 2);
  for (int element = 0; element < size; element++) {
    parents[0] = grow_mean(growth, mean_name, &statement->means[element], row, cells);
    parents[1 + element] = grow(growth, "", 0, 0, NULL, NULL, 1);
    Quad weights[] = {1, value_of(growth, statement->root[element][0]), value_of(growth, statement->root[element][1])};
    grow(growth, name, 0, 2 + element, parents, weights, 0);
  }
}

static Growth grow_all(const RandomModel *model, const GArray *rows, const double *parameters) {
  size_t count = rows->len / RANDOM_WIDTH;
  size_t capacity = RANDOM_STATICS + 6 * count;
  for (int number = 0; number < model->variable_count; number++)
    capacity += 3 * count * model->variables[number].size;
  Growth growth = {model,
                   parameters,
                   dense_new(capacity),
                   g_new0(double, capacity),
                   model->random,
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
                   0};
  for (int index = 1; index <= RANDOM_STATICS; index++)
    grow(&growth, "s", index, 0, NULL, NULL, (Quad)model->prior * parameters[0]);
  for (size_t row = 0; row < count; row++) {
    const double *cells = &g_array_index(rows, double, row *RANDOM_WIDTH);
    for (int number = 0; number < model->variable_count; number++) {
      const Statement *statement = &model->variables[number];
      char name[] = {'x', (char)('0' + number), '\0'};
      bool flat = statement->flat_start && row == START_ROWS - 1;
      growth.flats += flat ? statement->size : 0;
      for (int element = 0; row < START_ROWS && element < statement->size; element++)
        grow(&growth, name, parameters[1], 0, NULL, NULL, flat ? ALMOST_FLAT : model->prior);
      if (row >= START_ROWS)
        grow_statement(&growth, name, "", statement, row, cells);
    }
    grow_statement(&growth, "y", "f", &model->outputs, row, cells);
  }
  return growth;
}

GArray *random_model_draw(RandomModel *model, size_t count) {
  GArray *rows = g_array_new(false, false, sizeof(double));
  for (size_t row = 0; row < count; row++) {
    double cells[RANDOM_WIDTH] = {1 + below(model, RANDOM_STATICS), 1 + below(model, MAX((int)row, 1)),
                                  g_rand_double_range(model->random, -1, 1)};
    g_array_append_vals(rows, cells, RANDOM_WIDTH);
  }
  Growth growth = grow_all(model, rows, (double[]){0.9, 1.1, 0.7, 1});
  for (size_t cell = 0; cell < 2 * count; cell++)
    g_array_index(rows, double, cell / 2 * RANDOM_WIDTH + RANDOM_OUTPUT + cell % 2) =
        below(model, 3) ? growth.draws[g_array_index(places_of(&growth, "y"), size_t, cell)] : NAN;
  dense_free(growth.dense);
  g_free(growth.draws);
  g_hash_table_unref(growth.places);
  return rows;
}

RandomAnswer random_model_solve(const RandomModel *model, const GArray *rows, const double *parameters,
                                bool marginals) {
  Growth growth = grow_all(model, rows, parameters);
  g_autoptr(Dense) dense = growth.dense;
  g_free(growth.draws);
  for (size_t cell = 0; cell < places_of(&growth, "y")->len; cell++)
    dense->values[g_array_index(places_of(&growth, "y"), size_t, cell)] =
        g_array_index(rows, double, cell / 2 * RANDOM_WIDTH + RANDOM_OUTPUT + cell % 2);
  RandomAnswer answer = {0, growth.places, g_new0(double, dense->count), g_new0(double, dense->count), false};
  answer.evidence = dense_condition(dense, marginals ? answer.means : NULL, answer.variances) +
                    0.5 * growth.flats * log(2 * M_PI * ALMOST_FLAT);
  for (size_t index = 0; growth.flats > 0 && index < dense->count; index++)
    answer.improper |= answer.variances[index] > 1e-10 * ALMOST_FLAT;
  g_hash_table_remove(answer.places, "");
  return answer;
}

void random_answer_clear(RandomAnswer *answer) {
  g_hash_table_unref(answer->places);
  g_free(answer->means);
  g_free(answer->variances);
}

static bool give_columns(TdSetup *setup, const char *name, const GArray *rows, size_t first, size_t width,
                         GError **error) {
  size_t count = rows->len / RANDOM_WIDTH * width;
  double *values = g_new(double, count + 1);
  for (size_t cell = 0; cell < count; cell++)
    values[cell] = g_array_index(rows, double, cell / width * RANDOM_WIDTH + first + cell % width);
  g_autoptr(GBytes) bytes = g_bytes_new_take(values, count * sizeof(double));
  return td_setup_data(setup, name, bytes, width, error);
}

TdInference *random_model_infer(const RandomModel *model, TdHost *host, const GArray *rows, bool live, GError **error) {
  g_autoptr(TdModel) parsed = td_model_parse(host, "random.model", model->text->str, error);
  if (!parsed)
    return NULL;
  g_autoptr(TdSetup) setup = td_setup_new(parsed);
  if (live)
    td_setup_live(setup);
  bool valid = give_columns(setup, "group", rows, RANDOM_GROUP, 1, error) &&
               give_columns(setup, "parent", rows, RANDOM_PARENT, 1, error) &&
               give_columns(setup, "u", rows, RANDOM_COVARIATE, 1, error) &&
               give_columns(setup, "y", rows, RANDOM_OUTPUT, 2, error) && td_setup_show(setup, "y", false, error);
  for (const char *const *name = td_model_unobserved(parsed); valid && *name; name++)
    valid = td_setup_show(setup, *name, g_str_equal(*name, "f"), error);
  return valid ? td_inference_new(setup, error) : NULL;
}
