BENCH_DRIVERS = tests/bench/chain tests/bench/dense tests/bench/idle tests/bench/memory tests/bench/stream \
  tests/bench/sweep
EXTRA_PROGRAMS += $(BENCH_DRIVERS)
CLEANFILES += $(BENCH_DRIVERS)
tests_bench_chain_SOURCES = tests/bench/chain.c tests/bench/lmc_setup.h
tests_bench_chain_LDADD = $(PLUGIN_LIBS)
tests_bench_chain_LDFLAGS = -no-install
tests_bench_memory_SOURCES = tests/bench/memory.c tests/bench/lmc_setup.h
tests_bench_memory_LDADD = $(PLUGIN_LIBS)
tests_bench_memory_LDFLAGS = -no-install
tests_bench_stream_SOURCES = tests/bench/stream.c tests/bench/lmc_setup.h
tests_bench_stream_LDADD = $(PLUGIN_LIBS)
tests_bench_stream_LDFLAGS = -no-install
tests_bench_sweep_SOURCES = tests/bench/sweep.c tests/bench/lmc_setup.h
tests_bench_sweep_LDADD = $(PLUGIN_LIBS)
tests_bench_sweep_LDFLAGS = -no-install
tests_bench_dense_SOURCES = tests/bench/dense.c
tests_bench_dense_LDADD = plugins/gp/libgp.la plugins/dense/libdense.la libengine.la
tests_bench_dense_LDFLAGS = -no-install
tests_bench_idle_SOURCES = tests/bench/idle.c
tests_bench_idle_LDADD = $(tidings_LDADD)
tests_bench_idle_LDFLAGS = -no-install

EXTRA_DIST += tests/bench/handwritten.c tests/bench/requirements.txt tests/bench/bench.py tests/bench/command.py \
  tests/bench/dense.py tests/bench/experiment.py tests/bench/fit.py tests/bench/grid.py tests/bench/hidden_markov.py \
  tests/bench/incremental.py tests/bench/kalman.py tests/bench/lmc.py tests/bench/measure.py tests/bench/peers.py \
  tests/bench/pipe.py tests/bench/search.py tests/bench/seasons.py tests/bench/startup.py tests/bench/state_space.py \
  tests/bench/studies.py tests/bench/yardstick.py
EXTRA_DIST += tests/bench/optimisation/client.py tests/bench/optimisation/optimisers.py
EXTRA_DIST += tests/bench/optimisation/pools.py tests/bench/optimisation/problems.py
EXTRA_DIST += tests/bench/optimisation/regret.py tests/bench/optimisation/table.py

# doc/performance.md describes the variables.
.PHONY: bench
bench: all $(BENCH_DRIVERS)
	@python3 -B $(srcdir)/tests/bench/bench.py . --compiler="$(CC) $(CFLAGS)" $$(test "$$PEERS" != 1 || echo --peers) \
	  $${BENCH_PYTHON:+--python="$$BENCH_PYTHON"} $${DATA:+--data="$$DATA"} $${SCALE:+--scale="$$SCALE"} $(PARTS)

.PHONY: regret
regret: all
	@python=$${BENCH_PYTHON:-python3}; scripts=$(srcdir)/tests/bench/optimisation; \
	for optimiser in $${OPTIMISERS:-tidings}; do \
	  PATH="$(abs_builddir):$$PATH" "$$python" -B $$scripts/regret.py $$optimiser $${SEEDS:-20} $(PROBLEMS) || exit; \
	done > regret.jsonl && "$$python" -B $$scripts/table.py regret.jsonl
CLEANFILES += regret.jsonl
