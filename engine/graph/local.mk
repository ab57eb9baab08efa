libengine_la_SOURCES += engine/graph/graph.h
