/* The pictures that the commands make. A plot can be added to before it is saved (see plot.h). */
#pragma once

#include <tidings/dataset.h>
#include <tidings/plot.h>
#include <tidings/regression.h>
#include <tidings/study.h>

/* ---- A model's graph, as a new string in the DOT language ---- */

/* Variables, factors and plates, as the model writes them. `count_cells` adds how many are observed and missing. */
TD_API char *td_dot_plates(const TdSetup *setup, bool count_cells, GError **error);
/* The first rows written out, with named functions folded into the factors that use them. */
TD_API char *td_dot_unrolled(const TdSetup *setup, size_t rows, GError **error);
/* The clusters of the plan, and the order of their messages. */
TD_API char *td_dot_clusters(TdInference *inference);

/* Draws a graph with the renderer `graphviz`. */
TD_API GBytes *td_dot_render(TdHost *host, const char *dot, TdPictureFormat format, GError **error);
/* Replaces a file whole. For .dot, .gv and "-" it gets the text itself, which needs no renderer. */
TD_API bool td_dot_save(TdHost *host, const char *dot, const char *path, GError **error);

/* ---- Inference and regression ---- */

/* A panel for each column of observed data, with its mean and band; then panels for the shown variables in `names`.
 * The setup must have had td_setup_show_signals. `dataset` may be NULL, and so may `names`, which ends with NULL. */
TD_API TdPlot *td_plot_posterior(TdInference *inference, const TdDataset *dataset, const char *const *names,
                                 GError **error);

/* A fitted surrogate with its data: a curve for one input, maps for two, and a slice along each input for more. */
TD_API TdPlot *td_plot_regression(const TdRegression *regression, GError **error);

/* ---- Studies. None of these changes the trials, or what will be asked next. ---- */

/* Each trial's objective, and the best so far. */
TD_API TdPlot *td_plot_progress(const TdStudy *study);
/* The predicted objective along each input, through the best trial. */
TD_API TdPlot *td_plot_effects(TdStudy *study, GError **error);
/* Predicted against observed, by cross-validation. */
TD_API TdPlot *td_plot_validation(TdStudy *study, GError **error);
/* The predicted objective, the acquisition and the outputs around `point`, given the trials that are done. */
TD_API TdPlot *td_plot_step(TdStudy *study, const double *point, GError **error);

/* A page of HTML that needs no other file, as a new string. */
TD_API char *td_study_report(TdStudy *study, const char *title, GError **error);
