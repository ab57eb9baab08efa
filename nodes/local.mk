libengine_la_SOURCES += nodes/builtin.c nodes/builtin.h
libengine_la_SOURCES += nodes/flat.c
libengine_la_SOURCES += nodes/normal.c
libengine_la_SOURCES += nodes/mvnormal.c
libengine_la_SOURCES += nodes/process.c nodes/process.h
libengine_la_SOURCES += nodes/matern.c
libengine_la_SOURCES += nodes/oscillator.c
