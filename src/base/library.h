/* Loads a shared library on first use, so that commands that do not need it start sooner. */
#pragma once

#include "base/error.h"

struct library_function {
	const char *name;
	void **pointer; /* gets the function's address */
};

/* Each library has one of these, in a static variable. It is never unloaded. */
struct library {
	const char *file;
	const char *package;			  /* the Debian package, for the message */
	const struct library_function *functions; /* ends with { 0 } */
	void (*set_up)(void);			  /* runs once, after loading; may be NULL */

	bool was_tried;
	char *problem;
};

/* Any thread may call this, and any number of times. Only the first call tries to load. */
bool library_load(struct library *library, GError **err);
