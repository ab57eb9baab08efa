libengine_la_SOURCES += nodes/builtin.c nodes/builtin.h
libengine_la_SOURCES += nodes/flat.c
