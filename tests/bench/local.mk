EXTRA_PROGRAMS += tests/bench/dense
tests_bench_dense_SOURCES = tests/bench/dense.c
tests_bench_dense_LDADD = plugins/gp/libgp.la plugins/dense/libdense.la libengine.la
tests_bench_dense_LDFLAGS = -no-install
EXTRA_DIST += tests/bench/dense.py

EXTRA_PROGRAMS += tests/bench/stream tests/bench/chain
tests_bench_stream_SOURCES = tests/bench/stream.c tests/bench/lmc_setup.h
tests_bench_stream_LDADD = $(PLUGIN_LIBS)
tests_bench_stream_LDFLAGS = -no-install
tests_bench_chain_SOURCES = tests/bench/chain.c tests/bench/lmc_setup.h
tests_bench_chain_LDADD = $(PLUGIN_LIBS)
tests_bench_chain_LDFLAGS = -no-install
EXTRA_DIST += tests/bench/pipe.py
EXTRA_DIST += tests/bench/experiment.py

EXTRA_PROGRAMS += tests/bench/sweep
tests_bench_sweep_SOURCES = tests/bench/sweep.c tests/bench/lmc_setup.h
tests_bench_sweep_LDADD = $(PLUGIN_LIBS)
tests_bench_sweep_LDFLAGS = -no-install
EXTRA_DIST += tests/bench/handwritten.c
EXTRA_DIST += tests/bench/hidden_markov.py
EXTRA_DIST += tests/bench/command.py
