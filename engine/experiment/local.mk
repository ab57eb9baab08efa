libengine_la_SOURCES += engine/experiment/script.c engine/experiment/script.h
libengine_la_SOURCES += engine/experiment/experiment.c engine/experiment/experiment.h
libengine_la_SOURCES += engine/experiment/truth.c engine/experiment/truth.h
libengine_la_SOURCES += engine/experiment/run.c engine/experiment/run.h
libengine_la_SOURCES += engine/experiment/configure.c engine/experiment/judge.c
libengine_la_SOURCES += engine/experiment/comparison.c engine/experiment/results.c
