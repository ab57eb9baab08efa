/* Plots: figures that own their numbers and text, and are drawn by the renderer `plot`, which is loaded on first use.
 * <tidings/plugin/renderer.h> describes figures, panels and layers. */
#pragma once

#include <tidings/host.h>
#include <tidings/plugin/renderer.h>

/* The format that a file name's extension asks for: .png, .svg or .pdf, in either case. */
TD_API bool td_picture_format(const char *path, TdPictureFormat *format, GError **error);
/* The reverse, with the dot. */
TD_API const char *td_picture_extension(TdPictureFormat format);

typedef struct TdPlot TdPlot;

/* Starts a plot with no panels. Members of `figure` left zero give one column of panels as wide as a page's text. */
TD_API TdPlot *td_plot_new(const TdFigure *figure);
TD_API void td_plot_free(TdPlot *plot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TdPlot, td_plot_free)

/* Adds a copy of a panel, with any layers that it has. */
TD_API void td_plot_panel(TdPlot *plot, const TdPanel *panel);
/* Adds a copy of a layer to the last panel. */
TD_API void td_plot_layer(TdPlot *plot, const TdLayer *layer);

/* It holds until the plot changes. */
TD_API const TdFigure *td_plot_figure(const TdPlot *plot);

/* The time is linear in the number of points, and the picture's size does not grow with it. */
TD_API GBytes *td_plot_render(const TdPlot *plot, TdHost *host, TdPictureFormat format, GError **error);
/* Replaces the file whole, in the format of its extension, or leaves it as it was. */
TD_API bool td_plot_save(const TdPlot *plot, TdHost *host, const char *path, GError **error);
