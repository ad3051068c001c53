/* What the benchmarks' programs share. */
#pragma once

#include <glib.h>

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
