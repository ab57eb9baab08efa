libengine_la_SOURCES += engine/catalog/catalog.c engine/catalog/check.h engine/catalog/check_node.c
libengine_la_SOURCES += engine/catalog/check_linear.c engine/catalog/check_rule.c engine/catalog/check_search.c
libengine_la_SOURCES += engine/catalog/sample.c engine/catalog/sample.h
