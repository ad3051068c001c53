/* A flag that one thread raises and others test or poll(): for cancelling and for waking. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

struct flag {
	atomic_bool raised;
	int fd; /* readable while raised */
};

void flag_init(struct flag *flag);
void flag_clear(struct flag *flag);
/* Safe in a signal handler. */
void flag_raise(struct flag *flag);
/* Says whether it was raised. Lower it after every wake-up, before looking at what it announces. */
bool flag_lower(struct flag *flag);

/* These take NULL for a flag that is never raised. */
bool flag_raised(const struct flag *flag);
int flag_fd(const struct flag *flag);
/* Whether it was raised within `ms`; a negative time waits for ever. */
bool flag_wait(const struct flag *flag, gint64 ms);
