/* Reads dates and times as other tools and spreadsheets write them. */
#pragma once

#include "base/error.h"

/* Whether 03/04/2027 is in April or in March. */
enum date_order {
	ORDER_UNKNOWN,
	ORDER_DAY_FIRST,
	ORDER_MONTH_FIRST,
};

/*
 * Returns NULL for text that is no date in that order. With ORDER_UNKNOWN, that includes a date
 * that each order reads differently. `zone` applies if the text names none.
 */
GDateTime *written_date_read(const char *text, enum date_order order, GTimeZone *zone);
/* The only order in which the text is a date, or else ORDER_UNKNOWN. */
enum date_order written_date_order(const char *text);
/* Whether the text is another date in each order. */
bool written_date_is_ambiguous(const char *text);

/* The same moment in this machine's zone, or NULL if that is out of range. */
GDateTime *written_date_local(GDateTime *time);
bool written_date_is_midnight(GDateTime *time);
/*
 * The calendar day, as "2027-03-05"; the caller frees. Tools write a day as its midnight in some
 * zone, so that gives the day as it is written. Any other time gives the local day.
 */
char *written_date_day(GDateTime *time);
/* The time as the board stores it; the caller frees. */
char *written_date_time(GDateTime *time);
