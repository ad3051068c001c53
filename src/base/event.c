#include "base/event.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

void flag_init(struct flag *flag)
{
	atomic_init(&flag->raised, false);
	flag->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (flag->fd < 0)
		g_error("out of file descriptors");
}

void flag_clear(struct flag *flag)
{
	file_close(&flag->fd);
}

void flag_raise(struct flag *flag)
{
	atomic_store(&flag->raised, true);
	eventfd_write(flag->fd, 1);
}

/*
 * The descriptor is drained first. A thread that raises the flag between the two steps may then
 * cause a needless wake-up, but its wake-up is never lost.
 */
bool flag_lower(struct flag *flag)
{
	eventfd_t count;

	eventfd_read(flag->fd, &count);
	return atomic_exchange(&flag->raised, false);
}

bool flag_raised(const struct flag *flag)
{
	return flag && atomic_load(&flag->raised);
}

int flag_fd(const struct flag *flag)
{
	return flag ? flag->fd : -1;
}

bool flag_wait(const struct flag *flag, gint64 ms)
{
	const gint64 deadline = clock_ticks() + ms;
	struct pollfd wait = { .fd = flag_fd(flag), .events = POLLIN };

	if (ms < 0)
		TEMP_FAILURE_RETRY(poll(&wait, 1, -1));
	else
		TEMP_FAILURE_RETRY(poll(&wait, 1, clock_until(deadline)));
	return flag_raised(flag);
}
