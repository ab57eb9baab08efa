libengine_la_SOURCES += engine/math/target.c engine/math/target.h
libengine_la_SOURCES += engine/math/vector.c engine/math/vector_kernels.h
TARGETED += engine/math/vector_kernels.c
libengine_la_SOURCES += engine/math/covariance.c
