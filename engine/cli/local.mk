tidings_SOURCES += engine/cli/main.c
tidings_SOURCES += engine/cli/cli.c engine/cli/cli.h engine/cli/commands.h
tidings_SOURCES += engine/cli/names.c engine/cli/names.h
tidings_SOURCES += engine/cli/regress.c
tidings_SOURCES += engine/cli/study.c engine/cli/study.h engine/cli/optimize.c engine/cli/serve.c
tidings_SOURCES += engine/cli/ask.c engine/cli/tell.c engine/cli/trials.c engine/cli/best.c
tidings_SOURCES += engine/cli/report.c
tidings_SOURCES += engine/cli/compare.c
tidings_SOURCES += engine/cli/problem.c engine/cli/problem.h
tidings_SOURCES += engine/cli/stream.c
tidings_SOURCES += engine/cli/infer.c
tidings_SOURCES += engine/cli/check.c
tidings_SOURCES += engine/cli/graph.c
tidings_SOURCES += engine/cli/plugins.c

completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = engine/cli/completion/tidings
