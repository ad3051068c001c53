/* Reads, parses and formats times. All times are in milliseconds. */
#pragma once

#include "base/error.h"

/* The time since 1970, for records. The clock can be set back, so never measure with it. */
gint64 clock_now(void);
/* The time since some moment of this boot, for deadlines and ages. */
gint64 clock_ticks(void);
/* The time left before a deadline in ticks, as poll() takes it: never negative. */
int clock_until(gint64 deadline);

/* "2027-01-02T08:00:00.000Z"; the caller frees. */
char *clock_format(gint64 time);
/* "2027-01-02", for a year up to 9999; the caller frees. */
char *clock_format_date(int year, int month, int day);
/* Any ISO 8601 date and time, or date; UTC where no zone is given. */
bool clock_parse(const char *text, gint64 *time);
/* The same, or a number of seconds or ms since 1970. */
bool clock_parse_date_or_number(const char *text, gint64 *time);
/* Converts such a date or number to our spelling. Other text gives NULL. */
char *clock_normal(const char *text);
/* "0:42", "1:02:03"; the caller frees. */
char *clock_format_age(gint64 age);
