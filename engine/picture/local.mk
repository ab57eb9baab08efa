libengine_la_SOURCES += engine/picture/render.c engine/picture/render.h
libengine_la_SOURCES += engine/picture/plot.c
