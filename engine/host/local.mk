libengine_la_SOURCES += engine/host/host.c engine/host/host.h
libengine_la_SOURCES += engine/host/paths.c engine/host/paths.h
libengine_la_SOURCES += engine/host/foreign.c engine/host/foreign.h
