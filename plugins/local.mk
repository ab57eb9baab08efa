
# The scales are an archive of their own, so that tests can reach them.
noinst_LTLIBRARIES += plugins/plot/libscale.la
plugins_plot_libscale_la_SOURCES = plugins/plot/scale.c plugins/plot/scale.h plugins/plot/dates.c
pkglib_LTLIBRARIES += plugins/plot.la
plugins_plot_la_SOURCES = plugins/plot/plot.c plugins/plot/raster.c
plugins_plot_la_SOURCES += plugins/plot/frame.c plugins/plot/frame.h plugins/plot/legend.c plugins/plot/legend.h
plugins_plot_la_SOURCES += plugins/plot/marks.c plugins/plot/marks.h plugins/plot/page.c plugins/plot/page.h
plugins_plot_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_plot_la_LIBADD = plugins/plot/libscale.la $(PLUGIN_LIBS) $(CAIRO_LIBS)

pkglib_LTLIBRARIES += plugins/graphviz.la
plugins_graphviz_la_SOURCES = plugins/graphviz.c
plugins_graphviz_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_graphviz_la_LIBADD = $(PLUGIN_LIBS) $(GRAPHVIZ_LIBS)

pkglib_LTLIBRARIES += plugins/objectives.la
plugins_objectives_la_SOURCES = plugins/objectives.c
plugins_objectives_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_objectives_la_LIBADD = $(PLUGIN_LIBS)

pkglib_LTLIBRARIES += plugins/chain.la
plugins_chain_la_SOURCES = plugins/chain/chain.c plugins/chain/hosted.c plugins/chain/hosted.h
plugins_chain_la_SOURCES += plugins/chain/route.c plugins/chain/route.h plugins/chain/series.c plugins/chain/series.h
plugins_chain_la_SOURCES += plugins/chain/track.c plugins/chain/track.h
plugins_chain_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_chain_la_LIBADD = $(PLUGIN_LIBS)
pkglib_LTLIBRARIES += plugins/acquisitions.la
plugins_acquisitions_la_SOURCES = plugins/acquisitions.c
plugins_acquisitions_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_acquisitions_la_LIBADD = $(PLUGIN_LIBS)

# The dense surrogates are archives first, so that tests and benchmarks can reach their likelihoods.
noinst_LTLIBRARIES += plugins/dense/libdense.la plugins/gp/libgp.la
plugins_dense_libdense_la_SOURCES = plugins/dense/dense.c plugins/dense/dense.h
plugins_gp_libgp_la_SOURCES = plugins/gp/gp.c plugins/gp/gp.h plugins/gp/fit.c plugins/gp/posterior.c
plugins_gp_libgp_la_SOURCES += plugins/gp/likelihood.c plugins/gp/likelihood.h plugins/gp/predict.c
plugins_gp_libgp_la_SOURCES += plugins/gp/kernel.c plugins/gp/kernel.h
pkglib_LTLIBRARIES += plugins/gp.la
plugins_gp_la_SOURCES = plugins/gp/plugin.c
plugins_gp_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_gp_la_LIBADD = plugins/gp/libgp.la plugins/dense/libdense.la $(PLUGIN_LIBS)

noinst_LTLIBRARIES += plugins/dense_lmc/liblmc.la
plugins_dense_lmc_liblmc_la_SOURCES = plugins/dense_lmc/lmc.c plugins/dense_lmc/lmc.h plugins/dense_lmc/system.c
plugins_dense_lmc_liblmc_la_SOURCES += plugins/dense_lmc/likelihood.c plugins/dense_lmc/likelihood.h plugins/dense_lmc/rows.h
plugins_dense_lmc_liblmc_la_SOURCES += plugins/dense_lmc/fit.c plugins/dense_lmc/predict.c plugins/dense_lmc/projection.c
plugins_dense_lmc_liblmc_la_SOURCES += plugins/dense_lmc/readings.c
pkglib_LTLIBRARIES += plugins/dense_lmc.la
plugins_dense_lmc_la_SOURCES = plugins/dense_lmc/plugin.c
plugins_dense_lmc_la_LDFLAGS = $(PLUGIN_FLAGS)
plugins_dense_lmc_la_LIBADD = plugins/dense_lmc/liblmc.la plugins/dense/libdense.la $(PLUGIN_LIBS)

examplesdir = $(docdir)/examples
dist_examples_DATA = plugins/examples/coasting.c plugins/examples/inverse_gamma.c plugins/examples/likely_gain.c
dist_examples_DATA += plugins/examples/negative_binomial.c plugins/examples/neighbours.c
