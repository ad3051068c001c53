#include "base/clock.h"

#include <string.h>
#include <time.h>

gint64 clock_now(void)
{
	return g_get_real_time() / 1000;
}

gint64 clock_ticks(void)
{
	return g_get_monotonic_time() / 1000;
}

int clock_until(gint64 deadline)
{
	const gint64 left = deadline - clock_ticks();

	return (int)CLAMP(left, 0, G_MAXINT);
}

static void write_digits(char *start, int count, int number)
{
	for (; count > 0; count--, number /= 10)
		start[count - 1] = (char)('0' + number % 10);
}

/* An import formats several times for each task, and printf() would be a tenth of its work. */
char *clock_format(gint64 time)
{
	const time_t seconds = CLAMP(time / 1000, 0, 1LL << 37);
	char *text = g_strdup("YYYY-MM-DDThh:mm:ss.sssZ");
	struct tm date;

	gmtime_r(&seconds, &date);
	write_digits(text, 4, date.tm_year + 1900);
	write_digits(text + 5, 2, date.tm_mon + 1);
	write_digits(text + 8, 2, date.tm_mday);
	write_digits(text + 11, 2, date.tm_hour);
	write_digits(text + 14, 2, date.tm_min);
	write_digits(text + 17, 2, date.tm_sec);
	write_digits(text + 20, 3, (int)(MAX(time, 0) % 1000));
	return text;
}

char *clock_format_date(int year, int month, int day)
{
	char *text = g_strdup("YYYY-MM-DD");

	write_digits(text, 4, year);
	write_digits(text + 5, 2, month);
	write_digits(text + 8, 2, day);
	return text;
}

bool clock_parse(const char *text, gint64 *time)
{
	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
	g_autofree char *midnight = NULL;

	if (!strpbrk(text, "Tt "))
		text = midnight = g_strconcat(text, "T00:00:00", NULL);

	g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(text, utc);
	if (!date)
		return false;
	*time = g_date_time_to_unix(date) * 1000 + (g_date_time_get_microsecond(date) + 500) / 1000;
	return true;
}

bool clock_parse_date_or_number(const char *text, gint64 *time)
{
	const bool is_number = !text[strspn(text, "+0123456789")];

	if (!is_number || !g_ascii_string_to_signed(text, 10, 100000000, G_MAXINT64, time, NULL))
		return clock_parse(text, time);

	const bool in_seconds = *time < 100000000000;
	if (in_seconds)
		*time *= 1000;
	return true;
}

char *clock_normal(const char *text)
{
	gint64 time;

	if (!clock_parse_date_or_number(text, &time))
		return NULL;
	return clock_format(time);
}

char *clock_format_age(gint64 age)
{
	const int seconds = (int)CLAMP(age / 1000, 0, G_MAXINT);

	if (seconds < 3600)
		return g_strdup_printf("%d:%02d", seconds / 60, seconds % 60);
	return g_strdup_printf("%d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
}
