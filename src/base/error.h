/*
 * Errors and the small macros that every file uses.
 *
 * A function that can fail returns false or NULL and sets a GError whose message says what
 * failed, on what, and what to do next. The code is also the command's exit status.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Lets `g_autoptr(Name)` own a `struct tag *`, and `g_auto(Name)` a `struct tag` in place. */
#define AUTOPTR(Name, tag, release)                                                                \
	typedef struct tag Name;                                                                   \
	G_DEFINE_AUTOPTR_CLEANUP_FUNC(Name, release)
#define AUTOCLEAR(Name, tag, clear)                                                                \
	typedef struct tag Name;                                                                   \
	G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Name, clear)

enum error_code {
	ERR_FAILED = 1,
	ERR_USAGE = 2,	  /* a bad argument or value */
	ERR_CONFLICT = 3, /* a stale or conflicting change */
	ERR_WAITING = 4,  /* needs a person */
};

void error_set(GError **err, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* ERR_FAILED, with the text of errno after the message. */
void error_set_errno(GError **err, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* ERR_FAILED for errors that came from GLib itself. */
enum error_code error_code(const GError *error);

static inline bool error_false(void)
{
	return false;
}

/* For `return fail(err, ...)`. Macros, so that analysers see the value. */
#define fail(...) (error_set(__VA_ARGS__), error_false())
#define fail_errno(...) (error_set_errno(__VA_ARGS__), error_false())
#define fail_null(...) (error_set(__VA_ARGS__), NULL)
