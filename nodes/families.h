/* What the rules of the non-Gaussian nodes share: the order of each family's statistics, and checks. */
#pragma once

#include <tidings/numerics/normal.h>
#include <tidings/numerics/special.h>
#include <tidings/plugin.h>

enum { TD_GAMMA_LOG, TD_GAMMA_VALUE };       /* log x, x */
enum { TD_BETA_LOG, TD_BETA_LOG_REST };      /* log x, log(1 - x) */
enum { TD_WISHART_LOG, TD_WISHART_ENTRIES }; /* log det X, then X by rows */

/* The most that probabilities may sum to more or less than 1. */
#define TD_SUM_TOLERANCE 1e-6

/* log Γ(values[lane] + shift), computed once for each run of equal values. */
void td_log_gamma_lanes(size_t count, const double *values, double shift, double *results);

/* A moment that is infinite unless the denominator is positive. */
double td_ratio_or_infinity(double numerator, double denominator);

/* A fault unless every lane of an argument is positive and finite. `name` is such as "gamma's rate". */
bool td_require_positive(size_t count, const double *values, const char *name, TdFault *fault);
