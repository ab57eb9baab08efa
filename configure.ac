AC_INIT([Tidings], [0.1.0], [], [tidings])
AC_CONFIG_SRCDIR([engine/include/tidings/tidings.h])
AC_CONFIG_AUX_DIR([.autotools])
AC_CONFIG_MACRO_DIRS([.autotools])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AC_PROG_LN_S
AM_PROG_AR
LT_INIT([disable-static])

PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.74 gmodule-no-export-2.0])
PKG_CHECK_MODULES([FFI], [libffi])
PKG_CHECK_MODULES([OPENBLAS], [openblas])
PKG_CHECK_MODULES([SLEEF], [sleef])
PKG_CHECK_MODULES([NLOPT], [nlopt])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([SQLITE], [sqlite3])
PKG_CHECK_MODULES([GRAPHVIZ], [libgvc])
PKG_CHECK_MODULES([CAIRO], [cairo pangocairo])
PKG_CHECK_MODULES([CUNIT], [cunit])
AC_CHECK_LIB([amd], [amd_order], [AC_SUBST([AMD_LIBS], [-lamd])], [AC_MSG_ERROR([AMD, from SuiteSparse, is needed])])

AC_CHECK_DECL([__clang__], [], [VECTORIZE_FLAGS="-fvect-cost-model=dynamic -funswitch-loops -fpeel-loops"])
AC_SUBST([VECTORIZE_FLAGS])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

AC_CONFIG_FILES([Makefile engine/tidings.pc engine/tidings-uninstalled.pc])
AC_OUTPUT
