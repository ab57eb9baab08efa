libengine_la_SOURCES += engine/picture/render.c
libengine_la_SOURCES += engine/picture/plot.c
libengine_la_SOURCES += engine/picture/curve.c engine/picture/curve.h
libengine_la_SOURCES += engine/picture/regression.c
