/* An event that one thread raises and others test or poll(): for cancelling and for waking. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

struct event {
	atomic_bool raised;
	int fd; /* readable while raised */
};

void event_init(struct event *flag);
void event_clear(struct event *flag);
/* Safe in a signal handler. */
void event_raise(struct event *flag);
/* Says whether it was raised. Lower it after every wake-up, before looking at what it announces. */
bool event_lower(struct event *flag);

/* These take NULL for an event that is never raised. */
bool event_raised(const struct event *flag);
int event_fd(const struct event *flag);
/* Whether it was raised within `ms`; a negative time waits for ever. */
bool event_wait(const struct event *flag, gint64 ms);
