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

AC_ARG_WITH([sanitizer],
	[AS_HELP_STRING([--with-sanitizer=LIST], [build with -fsanitize=LIST])],
	[SANITIZER="-fsanitize=$withval -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZER])

dnl Loading curses and GLib takes a fifth of a command's time. PCRE2, cJSON and libyaml parse what
dnl others wrote, so they stay shared, where the system's updates reach them. A sanitizer needs
dnl GLib shared too, to tell its code from ours.
AC_ARG_ENABLE([static-curses],
	[AS_HELP_STRING([--disable-static-curses], [link curses and GLib as shared libraries])])
AS_IF([test "$enable_static_curses" != no],
	[AC_CHECK_LIB([:libncursesw.a], [initscr],
		[TUI_LIBS="-l:libncursesw.a -l:libtinfo.a"], [],
		[-l:libtinfo.a])])
AS_IF([test "$enable_static_curses" != no && test -z "$SANITIZER"],
	[glib_needs=$($PKG_CONFIG --static --libs glib-2.0 | sed 's/-lglib-2.0//')
	AC_CHECK_LIB([:libglib-2.0.a], [g_regex_new],
		[CORE_LIBS="-l:libglib-2.0.a $glib_needs $($PKG_CONFIG --libs libcjson yaml-0.1)"], [],
		[$glib_needs])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
