#include "base/event.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

void event_init(struct event *flag)
{
	atomic_init(&flag->raised, false);
	flag->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (flag->fd < 0)
		g_error("out of file descriptors");
}

void event_clear(struct event *flag)
{
	file_close(&flag->fd);
}

void event_raise(struct event *flag)
{
	atomic_store(&flag->raised, true);
	eventfd_write(flag->fd, 1);
}

/*
 * The descriptor is drained first. A thread that raises the event between the two steps may then
 * cause a needless wake-up, but its wake-up is never lost.
 */
bool event_lower(struct event *flag)
{
	eventfd_t count;

	eventfd_read(flag->fd, &count);
	return atomic_exchange(&flag->raised, false);
}

bool event_raised(const struct event *flag)
{
	return flag && atomic_load(&flag->raised);
}

int event_fd(const struct event *flag)
{
	return flag ? flag->fd : -1;
}

bool event_wait(const struct event *flag, gint64 ms)
{
	const gint64 deadline = clock_ticks() + ms;
	struct pollfd wait = { .fd = event_fd(flag), .events = POLLIN };

	if (ms < 0)
		TEMP_FAILURE_RETRY(poll(&wait, 1, -1));
	else
		TEMP_FAILURE_RETRY(poll(&wait, 1, clock_until(deadline)));
	return event_raised(flag);
}
