/* What the benchmarks' programs share. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* The process that draws the board is a child of the one that was started; see foreground.h. */
static inline pid_t drawing_process(pid_t started)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/children", started, started);
	g_autofree char *children = NULL;

	if (!g_file_get_contents(path, &children, NULL, NULL))
		g_error("cannot read %s", path);
	return *children ? (pid_t)g_ascii_strtoll(children, NULL, 10) : started;
}

static inline double now_ms(void)
{
	return (double)g_get_monotonic_time() / 1000;
}

static inline int by_value(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* Sorts the values. */
static inline double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return values[count / 2];
}
