AC_INIT([dshboard], [0.2.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([.aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([CORE], [glib-2.0 >= 2.70 libcjson yaml-0.1])
PKG_CHECK_MODULES([TUI], [ncursesw])
dnl Only libcurl's headers are used here: src/base/net/http.c loads the library on first use.
PKG_CHECK_MODULES([CURL], [libcurl >= 7.68])
dnl Likewise for src/base/rpc/http_server.c.
PKG_CHECK_MODULES([MICROHTTPD], [libmicrohttpd >= 0.9.75])
dnl Likewise for src/base/markdown.c.
PKG_CHECK_MODULES([MD4C], [md4c])
dnl Likewise for src/board/import/csv_rows.c.
AC_CHECK_HEADER([csv.h], [], [AC_MSG_ERROR([libcsv is missing (on Debian: libcsv-dev)])])
dnl Only the build uses libseccomp: see src/sandbox/limits/write_filter.c.
PKG_CHECK_MODULES([SECCOMP], [libseccomp >= 2.5])
PKG_CHECK_MODULES([CHECK], [check], [],
	[AC_MSG_NOTICE([Check is missing, so 'make check' will not build])])
AC_SEARCH_LIBS([dlopen], [dl])

dnl Loading curses takes a tenth of a command's time, and no command uses it.
AC_ARG_ENABLE([static-curses],
	[AS_HELP_STRING([--disable-static-curses], [link curses as a shared library])])
AS_IF([test "$enable_static_curses" != no],
	[AC_CHECK_LIB([:libncursesw.a], [initscr],
		[TUI_LIBS="-l:libncursesw.a -l:libtinfo.a"], [],
		[-l:libtinfo.a])])

AC_ARG_WITH([sanitizer],
	[AS_HELP_STRING([--with-sanitizer=LIST], [build with -fsanitize=LIST])],
	[SANITIZER="-fsanitize=$withval -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZER])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
