# One program holds every test. It exports the engine, so that the plugins it loads call its copy.
check_PROGRAMS += tests/run
tests_run_SOURCES = tests/support/main.c tests/support/test.c tests/support/test.h
# Plugins' archives come before the engine that they call.
tests_run_LDADD = plugins/gp/libgp.la plugins/dense_lmc/liblmc.la plugins/dense/libdense.la
tests_run_LDADD += libengine.la $(CUNIT_LIBS)
tests_run_LDFLAGS = -export-dynamic -no-install

# `make check ONLY=prefix` runs the tests whose suite/name starts so.
check-local: all $(check_PROGRAMS) $(check_LTLIBRARIES)
	@ln -sfn ../plugins/.libs tests/tidings
	TIDINGS_BUILD="$(abs_builddir)" TIDINGS_SOURCE="$(abs_srcdir)" "$(abs_builddir)/tests/run" $(ONLY)
CLEANFILES += tests/tidings

tests_run_SOURCES += tests/host/host_test.c
tests_run_SOURCES += tests/math/neighbours_test.c
tests_run_SOURCES += tests/stream/fixture.c tests/stream/fixture.h tests/stream/observable_test.c
tests_run_SOURCES += tests/stream/live_model_test.c tests/stream/stream_test.c tests/stream/pipe_test.c
tests_run_SOURCES += tests/stream/ahead_test.c
tests_run_SOURCES += tests/cli/stream_test.c tests/plugins/chain_test.c
tests_run_SOURCES += tests/io/date_test.c tests/io/number_test.c tests/io/table_test.c tests/io/writer_test.c
tests_run_SOURCES += tests/plugins/scale_test.c tests/plugins/objectives_test.c tests/picture/plot_test.c
tests_run_LDADD += plugins/plot/libscale.la $(CAIRO_LIBS)
tests_run_SOURCES += tests/manual/examples_test.c tests/support/match.c

# `./run fuzz NAME` builds these with clang.
FUZZ_FLAGS = -fsanitize=fuzzer -no-install
EXTRA_PROGRAMS += tests/fuzz/csv
tests_fuzz_csv_SOURCES = tests/fuzz/csv_fuzz.c
tests_fuzz_csv_LDADD = libengine.la
tests_fuzz_csv_LDFLAGS = $(FUZZ_FLAGS)
EXTRA_PROGRAMS += tests/fuzz/stream
tests_fuzz_stream_SOURCES = tests/fuzz/stream_fuzz.c
tests_fuzz_stream_LDADD = libengine.la
tests_fuzz_stream_LDFLAGS = $(FUZZ_FLAGS)
tests_run_SOURCES += tests/math/cholesky_test.c
tests_run_SOURCES += tests/math/minimize_test.c
tests_run_SOURCES += tests/math/normal_test.c
tests_run_SOURCES += tests/math/parallel_test.c
tests_run_SOURCES += tests/math/random_test.c

tests_run_SOURCES += tests/language/lower_test.c
tests_run_SOURCES += tests/graph/graph_test.c tests/graph/listing.c tests/graph/listing.h
check_LTLIBRARIES += tests/language/externs.la
tests_language_externs_la_SOURCES = tests/language/externs.c
tests_language_externs_la_LDFLAGS = $(PLUGIN_FLAGS) -rpath $(abs_builddir)
tests_language_externs_la_LIBADD = -lm
EXTRA_PROGRAMS += tests/fuzz/model
tests_fuzz_model_SOURCES = tests/fuzz/model_fuzz.c tests/graph/listing.c
tests_fuzz_model_LDADD = libengine.la
tests_fuzz_model_LDFLAGS = $(FUZZ_FLAGS)
tests_run_SOURCES += tests/picture/figure.h tests/picture/study_test.c tests/picture/regression_test.c
tests_run_SOURCES += tests/experiment/experiment_test.c
tests_run_SOURCES += tests/plugins/surrogates.c tests/plugins/surrogates.h tests/plugins/conformance_test.c
tests_run_SOURCES += tests/plugins/gp_test.c tests/plugins/dense_lmc_test.c tests/plugins/acquisitions_test.c
tests_run_SOURCES += tests/study/spec_test.c tests/cli/regress_test.c
tests_run_SOURCES += tests/cli/infer_test.c tests/exchange/spacing_test.c
tests_run_SOURCES += tests/cases/cases_test.c
tests_run_SOURCES += tests/cli/help_test.c tests/cli/faults_test.c tests/cli/extremes_test.c
EXTRA_DIST += tests/cases/chains tests/cases/errors tests/cases/learning tests/cases/loops tests/cases/precision
EXTRA_DIST += tests/cases/streams tests/cases/surrogates
tests_run_SOURCES += tests/models/models_test.c
tests_run_SOURCES += tests/picture/graph_test.c tests/picture/posterior_test.c
tests_run_SOURCES += tests/inference/dense.c tests/inference/dense.h
tests_run_SOURCES += tests/inference/random_model.c tests/inference/random_model.h
tests_run_SOURCES += tests/inference/exact_test.c
tests_run_SOURCES += tests/inference/live_test.c
tests_run_SOURCES += tests/catalog/catalog_test.c
tests_run_SOURCES += tests/inference/mixed/example.c tests/inference/mixed/example.h
tests_run_SOURCES += tests/inference/mixed/approximate_test.c
tests_run_SOURCES += tests/inference/mixed/conjugate_test.c
tests_run_SOURCES += tests/inference/mixed/discrete_test.c
tests_run_SOURCES += tests/inference/mixed/live_test.c
tests_run_SOURCES += tests/inference/mixed/shipped_test.c
tests_run_SOURCES += tests/math/quadrature_test.c
EXTRA_DIST += tests/support/threads.supp
EXTRA_DIST += tests/cases/families
tests_run_SOURCES += tests/study/studies.c tests/study/studies.h tests/study/plan_test.c tests/study/search_test.c
tests_run_SOURCES += tests/study/score_test.c tests/study/protocol_test.c tests/study/store_test.c
tests_run_SOURCES += tests/study/sheet_test.c tests/study/loop_test.c
EXTRA_PROGRAMS += tests/fuzz/study tests/fuzz/serve
tests_fuzz_study_SOURCES = tests/fuzz/study_fuzz.c tests/fuzz/study_host.h plugins/acquisitions.c
tests_fuzz_study_CFLAGS = $(AM_CFLAGS)
tests_fuzz_study_LDADD = plugins/gp/libgp.la plugins/dense/libdense.la libengine.la
tests_fuzz_study_LDFLAGS = $(FUZZ_FLAGS)
tests_fuzz_serve_SOURCES = tests/fuzz/serve_fuzz.c tests/fuzz/study_host.h plugins/acquisitions.c
tests_fuzz_serve_CFLAGS = $(AM_CFLAGS)
tests_fuzz_serve_LDADD = plugins/gp/libgp.la plugins/dense/libdense.la libengine.la
tests_fuzz_serve_LDFLAGS = $(FUZZ_FLAGS)
tests_run_SOURCES += tests/inference/series.c tests/inference/series.h
tests_run_SOURCES += tests/inference/solvers_test.c
tests_run_SOURCES += tests/inference/fit_test.c
tests_run_SOURCES += tests/nodes/process_test.c
EXTRA_DIST += tests/support/leaks.supp
