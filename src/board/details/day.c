#include "board/details/day.h"

#include "base/clock.h"
#include "base/text.h"

#include <time.h>

#define FIRST_YEAR 1900
#define LAST_YEAR 9999

static const char *const weekdays[] = { "monday", "tuesday",  "wednesday", "thursday",
					"friday", "saturday", "sunday",	   NULL };
static const char *const months[] = { "january",  "february", "march",	"april",     "may",
				      "june",	  "july",     "august", "september", "october",
				      "november", "december", NULL };

static int day_of(int year, int month, int day_of_month)
{
	GDate date;

	if (year < FIRST_YEAR || year > LAST_YEAR || month < 1 || month > 12 || day_of_month < 1 ||
	    day_of_month > g_date_get_days_in_month((GDateMonth)month, (GDateYear)year))
		return NO_DAY;
	g_date_clear(&date, 1);
	g_date_set_dmy(&date, (GDateDay)day_of_month, (GDateMonth)month, (GDateYear)year);
	return (int)g_date_get_julian(&date);
}

static GDate date_of(int day)
{
	GDate date;

	g_date_clear(&date, 1);
	g_date_set_julian(&date, (guint32)day);
	return date;
}

static int local_day(gint64 milliseconds)
{
	const time_t seconds = (time_t)(milliseconds / 1000);
	struct tm local;

	if (!localtime_r(&seconds, &local))
		return NO_DAY;
	return day_of(local.tm_year + 1900, local.tm_mon + 1, local.tm_mday);
}

int day_today(void)
{
	return local_day(clock_now());
}

/* Reads at most `most` digits and moves past them. Returns -1 if there is no digit. */
static int take_number(const char **text, int most)
{
	int number = 0;

	if (!g_ascii_isdigit(**text))
		return -1;
	for (; most > 0 && g_ascii_isdigit(**text); most--, (*text)++)
		number = number * 10 + (**text - '0');
	return number;
}

static void skip_separators(const char **text)
{
	*text += strspn(*text, "-/., ");
}

/* Reads one of `names`, of which three letters are enough. Returns its number from 1, or 0. */
static int take_name(const char **text, const char *const *names)
{
	const size_t len = strspn(*text, G_CSET_a_2_z G_CSET_A_2_Z);

	for (int i = 0; len >= 3 && names[i]; i++) {
		if (g_ascii_strncasecmp(*text, names[i], len) == 0) {
			*text += len;
			return i + 1;
		}
	}
	return 0;
}

static int day_of_instant(const char *text)
{
	g_autofree char *normal = clock_normal(text);
	gint64 time;

	if (!normal || !clock_parse(normal, &time))
		return NO_DAY;
	return local_day(time);
}

/* The year must come first, since 03/05/2027 is in March in some places and in May in others. */
static int day_of_numbers(const char *text)
{
	const char *rest = text;
	const int year = take_number(&rest, 4);

	skip_separators(&rest);

	const int month = take_number(&rest, 2);
	skip_separators(&rest);

	const int day = day_of(year, month, take_number(&rest, 2));
	if (!*rest)
		return day;
	if (g_ascii_isdigit(*rest) || strpbrk(rest, "Zz+-"))
		return day_of_instant(text);

	const bool has_local_time = strchr("Tt ", *rest) && g_ascii_isdigit(rest[1]);
	return has_local_time ? day : NO_DAY;
}

/* Reads "5 March 2027" and "Mar 5, 2027". Given `today`, the year may be left out. */
static int day_of_month_name(const char *text, int today)
{
	int month = take_name(&text, months);

	skip_separators(&text);

	const int day_of_month = take_number(&text, 2);
	skip_separators(&text);
	if (!month)
		month = take_name(&text, months);
	skip_separators(&text);

	const int year = take_number(&text, 4);
	if (*text)
		return NO_DAY;
	if (year >= 0 || today == NO_DAY)
		return day_of(year, month, day_of_month);

	const GDate now = date_of(today);
	const int this_year = day_of(g_date_get_year(&now), month, day_of_month);
	if (this_year >= today)
		return this_year;
	return day_of(g_date_get_year(&now) + 1, month, day_of_month);
}

int day_of_date(const char *text)
{
	const int day = day_of_numbers(text);

	if (day != NO_DAY)
		return day;
	return day_of_month_name(text, NO_DAY);
}

int day_of_json(struct span value)
{
	if (!value.start)
		return NO_DAY;

	g_autofree char *text = json_span_text(value);
	if (!text)
		return NO_DAY;
	return day_of_date(g_strstrip(text));
}

/* A month after 31 January is the last day of February. */
static int add_months(int day, int count)
{
	const GDate date = date_of(day);
	const int total = g_date_get_year(&date) * 12 + (int)g_date_get_month(&date) - 1 + count;
	const int year = total / 12, month = total % 12 + 1;

	if (day_of(year, month, 1) == NO_DAY)
		return NO_DAY;

	const int last = g_date_get_days_in_month((GDateMonth)month, (GDateYear)year);
	return day_of(year, month, MIN(g_date_get_day(&date), last));
}

static int day_of_distance(const char *text, int today)
{
	static const struct {
		const char *name;
		int days, months;
	} units[] = { { "days", 1, 0 }, { "weeks", 7, 0 }, { "months", 0, 1 }, { "years", 0, 12 } };
	const int sign = *text == '-' ? -1 : 1;

	if (*text == '+' || *text == '-')
		text++;

	const int count = take_number(&text, 3);
	text += strspn(text, " ");
	for (size_t i = 0; count >= 0 && *text && i < COUNT(units); i++)
		if (g_ascii_strncasecmp(text, units[i].name, strlen(text)) == 0)
			return add_months(today + sign * count * units[i].days,
					  sign * count * units[i].months);
	return NO_DAY;
}

static int day_of_weekday(const char *text, int today)
{
	const int wanted = take_name(&text, weekdays);
	const GDate now = date_of(today);

	if (!wanted || *text)
		return NO_DAY;
	return today + 1 + (wanted - (int)g_date_get_weekday(&now) + 6) % 7;
}

int day_of_words(const char *text, int today)
{
	static const char *const near[] = { "yesterday", "today", "tomorrow", NULL };
	static int (*const readers[])(const char *text, int today) = {
		day_of_weekday,
		day_of_distance,
		day_of_month_name,
	};

	if (text_index(text, near) >= 0)
		return today - 1 + text_index(text, near);
	for (size_t i = 0; i < COUNT(readers); i++) {
		const int day = readers[i](text, today);
		if (day != NO_DAY)
			return day;
	}
	return day_of_numbers(text);
}

int day_parse(const char *text, GError **err)
{
	const int day = day_of_words(text, day_today());

	if (day == NO_DAY)
		error_set(err, ERR_USAGE,
			  "'%.40s' is no day; write one like 2027-03-05, tomorrow, friday or +3d",
			  text);
	return day;
}

char *day_format(int day)
{
	const GDate date = date_of(day);

	return clock_format_date(g_date_get_year(&date), g_date_get_month(&date),
				 g_date_get_day(&date));
}

char *day_format_distance(int day, int today)
{
	if (day == today)
		return g_strdup("today");
	if (day == today + 1)
		return g_strdup("tomorrow");
	if (day == today - 1)
		return g_strdup("yesterday");
	if (day > today)
		return g_strdup_printf("in %d days", day - today);
	return g_strdup_printf("%d days ago", today - day);
}
