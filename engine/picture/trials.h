/* A study's trials as arrays, and the plots of them that the report shows. */
#pragma once

#include "picture/curve.h"

/* One number for each trial, in order, in a new array: an input's value, and the objective or NaN. */
double *td_trials_input(const TdStudy *study, size_t input);
double *td_trials_objective(const TdStudy *study);

/* Then it needs no column or panel of its own. */
bool td_objective_is_output(const TdSpace *space);

/* A log axis where the objectives are all positive, are minimised, and span several decades. */
TdAxis td_objective_axis(const TdStudy *study);

/* Adds the trials that have an objective as dots, with rings for those that break a requirement and a star on the
 * best. x and y have a number for each trial. */
void td_plot_trials(TdPlot *plot, const TdStudy *study, const double *x, const double *y, unsigned colour);

/* Each input's share of the variation in the predicted objective, as a new array. */
double *td_study_influence(TdStudy *study, GError **error);
