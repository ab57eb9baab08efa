libengine_la_SOURCES += engine/study/acquisition.c
libengine_la_SOURCES += engine/study/spec.c engine/study/spec.h
libengine_la_SOURCES += engine/study/surrogate.c
libengine_la_SOURCES += engine/study/regression.c engine/study/regression_output.c
