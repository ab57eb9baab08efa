#include "plugins/plot/scale.h"

/* Beyond this, differences of values could overflow. */
#define LARGEST 1e307
/* A range narrower than this share of its size has too few digits for ticks. */
#define NARROWEST 1e-13

void range_include(Range *range, TdScale kind, size_t count, const double *values) {
  double least = kind == TD_SCALE_LOG ? 0 : -LARGEST;
  Range wider = *range;
  for (size_t index = 0; values && index < count; index++)
    if (values[index] > least && values[index] < LARGEST) {
      wider.low = MIN(wider.low, values[index]);
      wider.high = MAX(wider.high, values[index]);
    }
  *range = wider;
}

static Range widen_single_value(double value, TdScale kind) {
  double half = kind == TD_SCALE_LINEAR && fabs(value) > 1e-290 ? 0.05 * fabs(value) : MAX(1, 1e-9 * fabs(value));
  return (Range){value - half, value + half};
}

Scale scale_new(const TdAxis *axis, Range data, double margin) {
  if (axis->scale == TD_SCALE_CATEGORY)
    return (Scale){.axis = axis, .range = {-0.5, MAX(axis->category_count, 1) - 0.5}};
  Range given = EMPTY_RANGE;
  range_include(&given, axis->scale, 2, (const double[]){axis->low, axis->high});
  bool fixed = given.low < given.high;
  Range range = fixed ? given : data;
  if (range.low > range.high)
    return (Scale){.axis = axis, .range = {0, 1}};
  if (axis->scale == TD_SCALE_LOG)
    range = (Range){log10(range.low), log10(range.high)};
  double width = range.high - range.low;
  if (width <= NARROWEST * (fabs(range.high) + (axis->scale == TD_SCALE_LOG)) + 1e-300)
    range = widen_single_value(range.high, axis->scale);
  else if (!fixed)
    range = (Range){range.low - margin * width, range.high + margin * width};
  return (Scale){.axis = axis, .range = range};
}

void ticks_add(GArray *ticks, double value, char *label) {
  g_array_append_val(ticks, ((Tick){value, label}));
}

static void append_fixed(GString *text, double value, int decimals) {
  char format[16];
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_snprintf(format, sizeof format, "%%.%df", MAX(decimals, 0));
  g_string_append(text, value < 0 ? "−" : "");
  g_string_append(text, g_ascii_formatd(digits, sizeof digits, format, fabs(value)));
}

static void append_power_of_ten(GString *text, int exponent) {
  static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  g_autofree char *digits = g_strdup_printf("%d", abs(exponent));
  g_string_append(text, exponent < 0 ? "10⁻" : "10");
  for (const char *digit = digits; *digit; digit++)
    g_string_append(text, raised[*digit - '0']);
}

static int exponent_of(double value) {
  return (int)floor(log10(value) + 1e-14);
}

/* A value down to the digit of 10^last, in the style that suits values as large as 10^first. */
static char *format_number(double value, int first, int last) {
  GString *text = g_string_new("");
  bool plain = first > -5 && (first < 7 || (first < 15 && last < 3));
  if (plain || value == 0) {
    append_fixed(text, value, plain ? -last : 0);
  } else {
    append_fixed(text, value / pow(10, first), first - last);
    g_string_append(text, "×");
    append_power_of_ten(text, first);
  }
  return g_string_free(text, FALSE);
}

/* The least of 1, 2 or 5 times a power of ten that has at most `most` multiples in the range. */
static double round_step(Range range, int most) {
  static const double factors[] = {1, 2, 5};
  int first = exponent_of((range.high - range.low) / most);
  for (int index = 0;; index++) {
    int exponent = first + index / 3;
    double step = factors[index % 3] * pow(10, exponent);
    if (floor(range.high / step + 1e-9) - ceil(range.low / step - 1e-9) < most)
      return step;
  }
}

static void add_linear(GArray *ticks, Range range, int most, double least_step) {
  double step = fmax(round_step(range, most), least_step);
  double slack = 1e-10 * (range.high - range.low);
  gint64 first = (gint64)ceil((range.low - slack) / step);
  gint64 last = (gint64)floor((range.high + slack) / step);
  int largest = exponent_of(step * (double)MAX(MAX(-first, last), 1));
  for (gint64 multiple = first; multiple <= last; multiple++)
    ticks_add(ticks, multiple * step, format_number(multiple * step, largest, exponent_of(step)));
}

static char *format_decade(int digit, int exponent, bool plain) {
  GString *text = g_string_new("");
  if (plain) {
    append_fixed(text, digit * pow(10, exponent), -exponent);
  } else {
    if (digit > 1)
      g_string_append_printf(text, "%d×", digit);
    append_power_of_ten(text, exponent);
  }
  return g_string_free(text, FALSE);
}

static void add_log(GArray *ticks, Range range, int most) {
  double decades = range.high - range.low;
  if (decades < 1) {
    add_linear(ticks, (Range){pow(10, range.low), pow(10, range.high)}, most, 0);
    return;
  }
  int stride = (int)fmax(round_step(range, most), 1);
  bool between = decades < 2 && 3 * decades + 1 <= most;
  bool plain = range.low > -4 && range.high < 5;
  for (int exponent = (int)floor(range.low); exponent <= range.high + 1e-9; exponent++)
    for (int digit = 1; digit < (decades < 8 ? 10 : 2); digit++) {
      double along = exponent + log10(digit);
      bool labelled = digit == 1 ? exponent % stride == 0 : between && (digit == 2 || digit == 5);
      if (along >= range.low - 1e-9 && along <= range.high + 1e-9 && (labelled || decades < 40))
        ticks_add(ticks, digit * pow(10, exponent), labelled ? format_decade(digit, exponent, plain) : NULL);
    }
}

static void add_categories(GArray *ticks, const TdAxis *axis, int most) {
  size_t stride = (axis->category_count + most - 1) / most;
  for (size_t index = 0; index < axis->category_count; index += stride)
    ticks_add(ticks, (double)index, g_strdup(axis->categories[index]));
}

static void tick_clear(void *tick) {
  g_free(((Tick *)tick)->label);
}

GArray *scale_ticks(const Scale *scale, int most) {
  GArray *ticks = g_array_new(FALSE, FALSE, sizeof(Tick));
  g_array_set_clear_func(ticks, tick_clear);
  TdScale kind = scale->axis->scale;
  most = MAX(most, 2);
  if (kind == TD_SCALE_CATEGORY)
    add_categories(ticks, scale->axis, most);
  else if (kind == TD_SCALE_LOG)
    add_log(ticks, scale->range, most);
  else if (kind != TD_SCALE_DATE || !ticks_add_dates(ticks, scale->range, most))
    add_linear(ticks, scale->range, most, kind == TD_SCALE_WHOLE ? 1 : 0);
  return ticks;
}
