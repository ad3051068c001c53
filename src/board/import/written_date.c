#include "board/import/written_date.h"

#include "base/clock.h"
#include "base/text.h"
#include "board/import/mapping.h"

#include <locale.h>
#include <time.h>
#include <pthread.h>

#define TM_FIRST_YEAR 1900

/* Reads the start of the text by the first form of that list that fits, and returns the rest. */
static const char *read_form(const char *text, const char *list, struct tm *parts)
{
	/* The tools write English names of months, whatever our own locale is. */
	const locale_t english = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	const char *rest = NULL;
	const cJSON *form;

	cJSON_ArrayForEach(form, json_get(mapping_table("dates"), list)) {
		struct tm tried = *parts;
		rest = strptime_l(text, form->valuestring, &tried, english);
		if (rest) {
			*parts = tried;
			break;
		}
	}
	freelocale(english);
	return rest;
}

static const char *read_day(const char *text, enum date_order order, struct tm *parts)
{
	if (strspn(text, G_CSET_DIGITS) == 4)
		return read_form(text, "year_first", parts);

	const char *rest = read_form(text, "plain", parts);
	if (rest)
		return rest;
	return read_form(text, order == ORDER_DAY_FIRST ? "day_first" : "month_first", parts);
}

static GDateTime *read_in_order(const char *text, enum date_order order, GTimeZone *zone)
{
	g_autoptr(GTimeZone) named_zone = NULL;
	struct tm parts = { 0 };
	const char *rest = read_day(text, order, &parts);

	if (rest && *rest)
		rest = read_form(rest + strspn(rest, " ,T"), "times", &parts);
	if (!rest)
		return NULL;
	if (text_is(rest, " UTC") || text_is(rest, " GMT")) {
		named_zone = g_time_zone_new_utc();
	} else if (*rest) {
		rest = read_form(rest, "zones", &parts);
		/* JavaScript adds the zone's name in brackets. */
		if (!rest || (*rest && !g_str_has_prefix(rest, " (")))
			return NULL;
		named_zone = g_time_zone_new_offset((gint32)parts.tm_gmtoff);
	}

	int year = parts.tm_year + TM_FIRST_YEAR;
	if (year < 100)
		year += 2000;
	return g_date_time_new(named_zone ? named_zone : zone, year, parts.tm_mon + 1,
			       parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
}

GDateTime *written_date_read(const char *text, enum date_order order, GTimeZone *zone)
{
	GDateTime *iso = g_date_time_new_from_iso8601(text, zone);

	if (iso)
		return iso;
	if (order != ORDER_UNKNOWN)
		return read_in_order(text, order, zone);
	if (written_date_is_ambiguous(text))
		return NULL;
	return read_in_order(text, written_date_order(text), zone);
}

enum date_order written_date_order(const char *text)
{
	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
	g_autoptr(GDateTime) day_first = read_in_order(text, ORDER_DAY_FIRST, utc);
	g_autoptr(GDateTime) month_first = read_in_order(text, ORDER_MONTH_FIRST, utc);

	if (day_first && !month_first)
		return ORDER_DAY_FIRST;
	if (month_first && !day_first)
		return ORDER_MONTH_FIRST;
	return ORDER_UNKNOWN;
}

bool written_date_is_ambiguous(const char *text)
{
	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
	g_autoptr(GDateTime) day_first = read_in_order(text, ORDER_DAY_FIRST, utc);
	g_autoptr(GDateTime) month_first = read_in_order(text, ORDER_MONTH_FIRST, utc);

	return day_first && month_first && !g_date_time_equal(day_first, month_first);
}

bool written_date_is_midnight(GDateTime *time)
{
	return g_date_time_get_hour(time) == 0 && g_date_time_get_minute(time) == 0 &&
	       g_date_time_get_second(time) == 0;
}

static GTimeZone *local_zone;

static void find_local_zone(void)
{
	local_zone = g_time_zone_new_local();
}

/* GLib would look the zone up in the file system for every date. */
GDateTime *written_date_local(GDateTime *time)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_local_zone);
	return g_date_time_to_timezone(time, local_zone);
}

/* g_date_time_format() would look up the locale and its character set for every date. */
static char *format_day(GDateTime *time)
{
	int year, month, day;

	g_date_time_get_ymd(time, &year, &month, &day);
	return clock_format_date(year, month, day);
}

char *written_date_day(GDateTime *time)
{
	g_autoptr(GDateTime) local = written_date_local(time);

	if (!local || written_date_is_midnight(time))
		return format_day(time);
	return format_day(local);
}

char *written_date_time(GDateTime *time)
{
	const int milliseconds = (g_date_time_get_microsecond(time) + 500) / 1000;

	return clock_format(g_date_time_to_unix(time) * 1000 + milliseconds);
}
