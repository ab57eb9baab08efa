/* The values that one input can take, and sets of points. */
#pragma once

#include <math.h>
#include <tidings/study.h>

/* The coordinate along which the input is modelled and searched: its logarithm if it is `log`. */
static inline double td_input_coordinate(const TdInput *input, double value) {
  return input->log ? log(value) : value;
}

static inline double td_input_span(const TdInput *input) {
  return td_input_coordinate(input, input->high) - td_input_coordinate(input, input->low);
}

/* The coordinate, scaled so that the range is 0..1. A range of one value gives 0. */
double td_input_unit(const TdInput *input, double value);
/* The inverse. The result need not be a value that the input can take. */
double td_input_from_unit(const TdInput *input, double unit);

/* The nearest value that the input can take. A real is rounded at a billionth of its range or finer, so that it has few
 * enough digits to come back from a spreadsheet unchanged. */
double td_input_snap(const TdInput *input, double value);
/* The value that the input can take at a unit coordinate. A real is not rounded. */
double td_input_at_unit(const TdInput *input, double unit);
/* A value for a uniform draw from 0..1. The values of a discrete input are equally likely, unless it is `log`. */
double td_input_sample(const TdInput *input, double uniform);

/* How many values it can take: infinitely many for a real range. */
double td_input_size(const TdInput *input);
/* For an input with finitely many values: the one at a place from 0, and the place of the nearest. */
double td_input_value_at(const TdInput *input, double place);
double td_input_place(const TdInput *input, double value);

/* Whether the input can take the value, to 12 digits. If so the value is made exact. */
bool td_input_admit(const TdInput *input, double *value);
/* Finds a category's label, or else the only one that differs just in case. */
bool td_input_find_label(const TdInput *input, const char *label, double *value);
/* Such as "a number from 0 to 1", or "one of water, ethanol". */
char *td_input_describe(const TdInput *input);
/* Sets the error "`name` must be ..., not `given`". Returns false. */
bool td_input_refuse(const TdInput *input, const char *given, GError **error);

/* td_number_format as a new string. */
char *td_number_text(double value);

/* Whether two numbers agree to 12 digits. */
static inline bool td_same_number(double left, double right) {
  return fabs(left - right) <= 1e-11 * fmax(fabs(left), fabs(right));
}

/* The squared distance in unit coordinates. Different categories are 1 apart. */
double td_point_distance(const TdSpace *space, const double *left, const double *right);

/* Points, each with a number. It holds copies, and compares them exactly. */
typedef struct TdPointSet TdPointSet;
#define TD_NO_POINT SIZE_MAX

TdPointSet *td_point_set_new(size_t input_count);
void td_point_set_free(TdPointSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdPointSet, td_point_set_free)
void td_point_set_add(TdPointSet *set, const double *point, size_t number);
/* The number that the point was last added with, or TD_NO_POINT. Safe from several threads at once. */
size_t td_point_set_find(const TdPointSet *set, const double *point);
