# One non-recursive build. Each folder lists its own files in its local.mk.
ACLOCAL_AMFLAGS = -I .autotools

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/engine/include -I$(srcdir)/engine -I$(srcdir) \
  $(GLIB_CFLAGS) $(FFI_CFLAGS) $(OPENBLAS_CFLAGS) $(SLEEF_CFLAGS) $(NLOPT_CFLAGS) $(JANSSON_CFLAGS) \
  $(SQLITE_CFLAGS) $(GRAPHVIZ_CFLAGS) $(CAIRO_CFLAGS) $(CUNIT_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -fvisibility=hidden -fno-math-errno

# The engine is an archive first, so that tests can reach what the shared library hides.
noinst_LTLIBRARIES = libengine.la
libengine_la_SOURCES =
libengine_la_LIBADD = $(GLIB_LIBS) $(AMD_LIBS) $(FFI_LIBS) $(SLEEF_LIBS) $(NLOPT_LIBS) $(JANSSON_LIBS) $(SQLITE_LIBS) \
  -lm

# These sources are compiled once for each instruction set; engine/math/target.h chooses at run time.
TARGETED =
# A user's -O2 comes after these flags, so they name what -O3 would add.
TARGETED_FLAGS = $(VECTORIZE_FLAGS) -fno-trapping-math
noinst_LTLIBRARIES += libbaseline.la
libengine_la_LIBADD += libbaseline.la
libbaseline_la_SOURCES = $(TARGETED)
libbaseline_la_CFLAGS = $(AM_CFLAGS) $(TARGETED_FLAGS)
if X86_64
noinst_LTLIBRARIES += libavx2.la libavx512.la
libengine_la_LIBADD += libavx2.la libavx512.la
libavx2_la_SOURCES = $(TARGETED)
libavx2_la_CFLAGS = $(AM_CFLAGS) $(TARGETED_FLAGS) -DTD_TARGET=avx2 -mavx2 -mfma
libavx512_la_SOURCES = $(TARGETED)
libavx512_la_CFLAGS = $(AM_CFLAGS) $(TARGETED_FLAGS) -DTD_TARGET=avx512 -mavx512f -mavx512dq -mavx512vl -mfma
endif

lib_LTLIBRARIES = engine/libtidings.la
engine_libtidings_la_SOURCES =
engine_libtidings_la_LIBADD = libengine.la
engine_libtidings_la_LDFLAGS = -version-info 0:0:0 -no-undefined

bin_PROGRAMS = tidings
tidings_SOURCES =
tidings_LDADD = engine/libtidings.la $(GLIB_LIBS) -lm

pkglib_LTLIBRARIES =
PLUGIN_FLAGS = -module -avoid-version -shared
PLUGIN_LIBS = engine/libtidings.la $(GLIB_LIBS) -lm

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = engine/tidings.pc

check_PROGRAMS =
check_LTLIBRARIES =
EXTRA_PROGRAMS =
EXTRA_DIST = LICENSE NEWS.md README.md run .clang-format .clang-tidy
CLEANFILES =

include engine/include/local.mk
include engine/base/local.mk
include engine/math/local.mk
include engine/io/local.mk
include engine/host/local.mk
include engine/language/local.mk
include engine/graph/local.mk
include engine/inference/local.mk
include engine/exchange/local.mk
include engine/stream/local.mk
include engine/study/local.mk
include engine/picture/local.mk
include engine/experiment/local.mk
include engine/catalog/local.mk
include engine/cli/local.mk
include nodes/local.mk
include models/local.mk
include plugins/local.mk
include doc/local.mk
include tests/local.mk
include tests/bench/local.mk

# The library finds plugins in the folder `tidings` beside itself, and models in `tidings/models`.
# These links give the build tree and the installed tree that same shape.
all-local: engine/libtidings.la
	@$(MKDIR_P) plugins/.libs
	@ln -sfn ../../plugins/.libs engine/.libs/tidings
	@ln -sfn "$(abs_srcdir)/models" plugins/.libs/models

install-data-hook:
	$(MKDIR_P) "$(DESTDIR)$(pkglibdir)"
	ln -sfnr "$(DESTDIR)$(modelsdir)" "$(DESTDIR)$(pkglibdir)/models"

uninstall-hook:
	rm -f "$(DESTDIR)$(pkglibdir)/models"
