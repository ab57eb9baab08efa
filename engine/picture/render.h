/* Calling the renderers. */
#pragma once

#include <tidings/plot.h>

GBytes *td_render_figure(TdHost *host, const TdFigure *figure, TdPictureFormat format, GError **error);
GBytes *td_render_graph(TdHost *host, const char *dot, TdPictureFormat format, GError **error);

/* Whether a path ends in `extension`, in either case. */
bool td_path_has_extension(const char *path, const char *extension);

/* Replaces a file by a picture. A NULL picture gives false, for `td_picture_save(td_render_figure(...), ...)`.
 * Takes the picture. */
bool td_picture_save(GBytes *picture, const char *path, GError **error);
