/* Ticks at round times. A label names the part that changes; a second line gives the rest wherever that changes. */
#include "plugins/plot/scale.h"

#define SECOND ((gint64)1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define WEEK (7 * DAY)
#define MONTH ((gint64)(30.436875 * DAY)) /* On average. */
#define YEAR (12 * MONTH)

/* The years 2 to 9998, in days since 1970: a little inside what GDateTime holds. */
static const Range calendar = {-718797, 2932531};
/* 1970-01-05, which weeks count from. */
static const gint64 first_monday = 4 * DAY;

typedef struct {
  gint64 unit; /* In milliseconds. */
  int counts[10];
} Steps;

static const Steps steps[] = {
    {1, {1, 2, 5, 10, 20, 50, 100, 200, 500}},
    {SECOND, {1, 2, 5, 10, 15, 30}},
    {MINUTE, {1, 2, 5, 10, 15, 30}},
    {HOUR, {1, 2, 3, 6, 12}},
    {DAY, {1, 2, 4}},
    {WEEK, {1, 2}},
    {MONTH, {1, 2, 3, 6}},
    {YEAR, {1, 2, 5, 10, 20, 50, 100, 200, 500}},
};

static GDateTime *time_at(gint64 milliseconds) {
  g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
  return g_date_time_add(epoch, milliseconds * G_TIME_SPAN_MILLISECOND);
}

static void describe(GDateTime *time, gint64 unit, GString *detail, GString *context) {
  static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                       "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  const char *month = months[g_date_time_get_month(time) - 1];
  int day = g_date_time_get_day_of_month(time);
  if (unit < DAY) {
    g_string_append_printf(context, "%d %s ", day, month);
    g_string_append_printf(detail, "%02d:%02d", g_date_time_get_hour(time), g_date_time_get_minute(time));
  } else if (unit < MONTH) {
    g_string_append_printf(detail, "%d %s", day, month);
  } else if (unit < YEAR) {
    g_string_append(detail, month);
  }
  if (unit < MINUTE)
    g_string_append_printf(detail, ":%02d", g_date_time_get_second(time));
  if (unit < SECOND)
    g_string_append_printf(detail, ".%03d", g_date_time_get_microsecond(time) / 1000);
  g_string_append_printf(unit < YEAR ? context : detail, "%d", g_date_time_get_year(time));
}

static void add_time(GArray *ticks, gint64 milliseconds, gint64 unit, GString *last_context) {
  g_autoptr(GDateTime) time = time_at(milliseconds);
  g_autoptr(GString) context = g_string_new("");
  GString *label = g_string_new("");
  describe(time, unit, label, context);
  if (!g_string_equal(context, last_context))
    g_string_append_printf(label, "\n%s", context->str);
  g_string_assign(last_context, context->str);
  ticks_add(ticks, (double)milliseconds / DAY, g_string_free(label, FALSE));
}

static void add_even(GArray *ticks, gint64 low, gint64 high, gint64 unit, int count) {
  g_autoptr(GString) context = g_string_new("");
  gint64 step = unit * count;
  gint64 origin = unit == WEEK ? first_monday : 0;
  for (gint64 time = origin + step * (gint64)ceil((double)(low - origin) / step); time <= high; time += step)
    add_time(ticks, time, unit, context);
}

static void add_monthly(GArray *ticks, gint64 low, gint64 high, gint64 unit, int count) {
  g_autoptr(GString) context = g_string_new("");
  g_autoptr(GDateTime) start = time_at(low);
  int step = unit == YEAR ? 12 * count : count;
  int first = 12 * g_date_time_get_year(start) + g_date_time_get_month(start) - 1;
  for (int month = (first + step - 1) / step * step; month < 12 * 10000; month += step) {
    g_autoptr(GDateTime) time = g_date_time_new_utc(month / 12, month % 12 + 1, 1, 0, 0, 0);
    gint64 milliseconds = SECOND * g_date_time_to_unix(time);
    if (milliseconds > high)
      return;
    if (milliseconds >= low)
      add_time(ticks, milliseconds, unit, context);
  }
}

bool ticks_add_dates(GArray *ticks, Range days, int most) {
  if (days.low < calendar.low || days.high > calendar.high || (days.high - days.low) * DAY < 2)
    return false;
  gint64 low = (gint64)ceil(days.low * DAY);
  gint64 high = (gint64)floor(days.high * DAY);
  for (const Steps *each = steps; each < steps + G_N_ELEMENTS(steps); each++)
    for (const int *count = each->counts; *count; count++) {
      if ((high - low) / (each->unit * *count) > most)
        continue;
      (each->unit < MONTH ? add_even : add_monthly)(ticks, low, high, each->unit, *count);
      if (ticks->len <= (guint)most)
        return ticks->len > 0;
      g_array_set_size(ticks, 0);
    }
  return false;
}
