libengine_la_SOURCES += engine/language/source.h
libengine_la_SOURCES += engine/language/term.h
libengine_la_SOURCES += engine/language/program.h
