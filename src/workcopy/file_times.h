/* The times of files, in nanoseconds since 1970. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

#define NANOSECONDS G_GINT64_CONSTANT(1000000000) /* in a second */

static inline gint64 time_from_timespec(struct timespec time)
{
	return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

static inline struct timespec time_to_timespec(gint64 time)
{
	return (struct timespec){ .tv_sec = time / NANOSECONDS, .tv_nsec = time % NANOSECONDS };
}

/* The time that build tools compare. Any program can set it. */
static inline gint64 time_modified(const struct stat *st)
{
	return time_from_timespec(st->st_mtim);
}

/* When the inode last changed in any way. No program can set this back. */
static inline gint64 time_changed(const struct stat *st)
{
	return time_from_timespec(st->st_ctim);
}
