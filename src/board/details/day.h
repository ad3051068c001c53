/*
 * Days of the local calendar, for a task's `due` and `defer`. A day is a number that grows by one
 * each day, and NO_DAY is less than any.
 */
#pragma once

#include "base/json.h"

#define NO_DAY 0

int day_today(void);
/*
 * Reads a date such as 2027-03-05, 2027/3/5 or "5 March 2027". A time with a zone gives the local
 * day on which it falls. Other text gives NO_DAY.
 */
int day_of_date(const char *text);
/* Does the same for a checked JSON value. */
int day_of_json(struct span value);
/*
 * Also reads what depends on the day on which it is typed: today, tomorrow, yesterday, a weekday
 * (the next one, never today), "5mar", and distances such as +3d, -1w, +2m and +1y.
 */
int day_of_words(const char *text, int today);
/* As day_of_words() for today, but with an error that names the valid forms. */
int day_parse(const char *text, GError **err);

/* "2027-03-05". The caller frees. */
char *day_format(int day);
/* "today", "tomorrow", "in 3 days" or "2 days ago". The caller frees. */
char *day_format_distance(int day, int today);
