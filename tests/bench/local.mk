EXTRA_PROGRAMS += tests/bench/dense
tests_bench_dense_SOURCES = tests/bench/dense.c
tests_bench_dense_LDADD = plugins/gp/libgp.la plugins/dense/libdense.la libengine.la
tests_bench_dense_LDFLAGS = -no-install
EXTRA_DIST += tests/bench/dense.py
