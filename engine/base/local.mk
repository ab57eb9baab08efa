libengine_la_SOURCES += engine/base/error.c
libengine_la_SOURCES += engine/base/memory.c engine/base/memory.h
