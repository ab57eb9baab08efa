#include "study/input.h"

#include <tidings/text.h>

enum { REAL_DIGITS = 10, MOST_EXACT_POWER = 22, MOST_CHOICES_LISTED = 20 };

double td_input_unit(const TdInput *input, double value) {
  double span = td_input_span(input);
  return span > 0 ? (td_input_coordinate(input, value) - td_input_coordinate(input, input->low)) / span : 0;
}

double td_input_from_unit(const TdInput *input, double unit) {
  if (unit <= 0 || unit >= 1)
    return unit <= 0 ? input->low : input->high;
  double offset = unit * td_input_span(input);
  return input->log ? exp(log(input->low) + offset) : input->low + offset;
}

/* Powers of ten are exact up to 1e22, so the result is the double nearest to a short decimal. */
static double round_real(const TdInput *input, double value) {
  double scale = input->log ? fmin(value, input->high - input->low) : input->high - input->low;
  double decimals = REAL_DIGITS - 1 - floor(log10(scale));
  if (!(fabs(decimals) <= MOST_EXACT_POWER))
    return value;
  double power = pow(10, fabs(decimals));
  return decimals >= 0 ? round(value * power) / power : round(value / power) * power;
}

double td_input_size(const TdInput *input) {
  if (input->choice_count)
    return (double)input->choice_count;
  return input->kind == TD_INPUT_INTEGER || input->low == input->high ? input->high - input->low + 1 : INFINITY;
}

double td_input_value_at(const TdInput *input, double place) {
  return (input->kind == TD_INPUT_ORDERED ? input->levels[(size_t)place] : input->low + place) + 0.0;
}

double td_input_place(const TdInput *input, double value) {
  if (input->kind != TD_INPUT_ORDERED)
    return round(CLAMP(value, input->low, input->high) - input->low);
  size_t low = 0;
  size_t high = input->choice_count - 1;
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    *(input->levels[middle] <= value ? &low : &high) = middle;
  }
  return (double)(value - input->levels[low] <= input->levels[high] - value ? low : high);
}

double td_input_snap(const TdInput *input, double value) {
  if (input->kind != TD_INPUT_REAL)
    return td_input_value_at(input, td_input_place(input, value));
  if (value > input->low && value < input->high)
    value = round_real(input, value);
  return CLAMP(value, input->low, input->high) + 0.0; /* Adding 0 turns -0 into 0. */
}

double td_input_at_unit(const TdInput *input, double unit) {
  double value = td_input_from_unit(input, unit);
  return input->kind == TD_INPUT_REAL ? CLAMP(value, input->low, input->high) + 0.0 : td_input_snap(input, value);
}

double td_input_sample(const TdInput *input, double uniform) {
  if (input->kind == TD_INPUT_REAL)
    return td_input_snap(input, td_input_from_unit(input, uniform));
  if (input->kind == TD_INPUT_INTEGER && input->log)
    return td_input_snap(input, (input->low - 0.5) * pow((input->high + 0.5) / (input->low - 0.5), uniform));
  double size = td_input_size(input);
  return td_input_value_at(input, fmin(floor(uniform * size), size - 1));
}

bool td_input_admit(const TdInput *input, double *value) {
  if (!isfinite(*value))
    return false;
  double nearest = input->kind == TD_INPUT_REAL ? CLAMP(*value, input->low, input->high) : td_input_snap(input, *value);
  if (!td_same_number(nearest, *value))
    return false;
  *value = nearest + 0.0;
  return true;
}

bool td_input_find_label(const TdInput *input, const char *label, double *value) {
  size_t alike = 0;
  for (size_t choice = 0; choice < input->choice_count; choice++) {
    if (g_ascii_strcasecmp(input->labels[choice], label) != 0)
      continue;
    *value = (double)choice;
    if (g_str_equal(input->labels[choice], label))
      return true;
    alike++;
  }
  return alike == 1;
}

char *td_number_text(double value) {
  char text[TD_TEXT_SIZE];
  td_number_format(value, text);
  return g_strdup(text);
}

char *td_input_text(const TdInput *input, double value) {
  if (input->kind == TD_INPUT_CATEGORY && value >= 0 && value < (double)input->choice_count)
    return g_strdup(input->labels[(size_t)value]);
  if (input->kind == TD_INPUT_INTEGER && value == round(value))
    return g_strdup_printf("%.0f", value);
  return td_number_text(value);
}

char *td_input_describe(const TdInput *input) {
  if (!input->choice_count) {
    g_autofree char *low = td_input_text(input, input->low);
    g_autofree char *high = td_input_text(input, input->high);
    return g_strdup_printf("a %snumber from %s to %s", input->kind == TD_INPUT_INTEGER ? "whole " : "", low, high);
  }
  GString *text = g_string_new("one of ");
  for (size_t choice = 0; choice < MIN(input->choice_count, MOST_CHOICES_LISTED); choice++) {
    g_autofree char *value = td_input_text(input, td_input_value_at(input, (double)choice));
    g_string_append_printf(text, "%s%s", choice ? ", " : "", value);
  }
  if (input->choice_count > MOST_CHOICES_LISTED)
    g_string_append_printf(text, " and %zu more", input->choice_count - MOST_CHOICES_LISTED);
  return g_string_free(text, false);
}

bool td_input_refuse(const TdInput *input, const char *given, GError **error) {
  g_autofree char *domain = td_input_describe(input);
  return td_fail(error, TD_ERROR_FAILED, "input '%s' must be %s, not '%s'", input->name, domain, given);
}

double td_point_distance(const TdSpace *space, const double *left, const double *right) {
  double sum = 0;
  for (size_t index = 0; index < space->input_count; index++) {
    const TdInput *input = &space->inputs[index];
    if (left[index] == right[index])
      continue;
    double gap =
        input->kind == TD_INPUT_CATEGORY ? 1 : td_input_unit(input, left[index]) - td_input_unit(input, right[index]);
    sum += gap * gap;
  }
  return sum;
}

struct TdPointSet {
  size_t bytes;
  GHashTable *numbers; /* From GBytes to the number plus 1. */
};

TdPointSet *td_point_set_new(size_t input_count) {
  TdPointSet *set = g_new(TdPointSet, 1);
  set->bytes = input_count * sizeof(double);
  set->numbers = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  return set;
}

void td_point_set_free(TdPointSet *set) {
  if (!set)
    return;
  g_hash_table_unref(set->numbers);
  g_free(set);
}

void td_point_set_add(TdPointSet *set, const double *point, size_t number) {
  g_hash_table_insert(set->numbers, g_bytes_new(point, set->bytes), GSIZE_TO_POINTER(number + 1));
}

size_t td_point_set_find(const TdPointSet *set, const double *point) {
  g_autoptr(GBytes) key = g_bytes_new_static(point, set->bytes);
  return GPOINTER_TO_SIZE(g_hash_table_lookup(set->numbers, key)) - 1;
}
