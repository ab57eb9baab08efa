/* Displays: the posteriors of shown elements that the Gaussian core cannot give.
 *
 * A display is a value with independent noise added, where both are functions of categorical variables, or of Gaussian
 * variables and beliefs. Its mean is E[value], and its variance is Var[value] + E[noise]. */
#pragma once

#include "inference/mixed/expectation.h"

/* The terms for each assignment of the categorical variables. The probabilities of the categories may follow. */
enum { TD_DISPLAY_VALUE, TD_DISPLAY_NOISE, TD_DISPLAY_CHANCES };

typedef struct {
  TdMixed *mixed;
  TdOrigin origin;
  size_t shown;
  gint64 place; /* In the answer: place + step * index. */
  gint64 step;
  size_t categories;
  size_t width; /* Terms for each assignment. */
  size_t assignments;
  TdProgram *gates;
  TdRegister gate;    /* It is wanted where this is NaN. */
  TdProgram *program; /* Or else an expectation. */
  TdRegister *registers;
  double *sums;    /* [term][lane] */
  GArray *chances; /* size_t: the places of the probabilities that are not always 0. */
  TdExpectation *expectation;
  TdPotential *potential;
  TdAnswer *answer;
} TdDisplay;

/* What a display is made from. */
typedef struct {
  TdOrigin origin;
  size_t shown;
  TdTerm element;
  TdTerm gate;
  TdDomain domain;
  TdTerm *terms;
} TdDisplayPlan;

/* Adds the core's queries, or the displays, for the shown variable of this number. */
bool td_displays_add(TdMixed *mixed, size_t shown, GError **error);

/* The number of probabilities for each element of a shown variable. */
size_t td_shown_categories(const TdMixed *mixed, size_t shown);

/* False if the terms are a function that it cannot integrate. */
bool td_display_add(TdMixed *mixed, const TdDisplayPlan *plan);
void td_display_free(void *display);

/* As `answer` in TdMethodClass, once the sites have settled. */
bool td_displays_answer(TdMixed *mixed, TdAnswer *answers, gint64 row, GError **error);
