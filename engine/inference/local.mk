libengine_la_SOURCES += engine/inference/method.h engine/inference/rows.h
libengine_la_SOURCES += engine/inference/linear/affine.h engine/inference/linear/system.h
