libengine_la_SOURCES += engine/base/error.c
