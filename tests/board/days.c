/* Reading days, as people type them and as other tools store them. */
#include "tests/harness.h"

#include "base/text.h"
#include "board/details/day.h"

#include <time.h>

static void assert_day(const char *text, int day, const char *expected)
{
	g_autofree char *date = day == NO_DAY ? NULL : day_format(day);

	ck_assert_msg(text_is(date, expected), "'%s' gave %s", text, text_or(date, "no day"));
}

START_TEST(words)
{
	static const char *const cases[][2] = {
		{ "today", "2028-01-31" },
		{ "Tomorrow", "2028-02-01" },
		{ "yesterday", "2028-01-30" },
		{ "friday", "2028-02-04" },
		{ "MON", "2028-02-07" },
		{ "sunday", "2028-02-06" },
		{ "+3d", "2028-02-03" },
		{ "-1w", "2028-01-24" },
		{ "2 weeks", "2028-02-14" },
		{ "+1m", "2028-02-29" },
		{ "+1y", "2029-01-31" },
		{ "5mar", "2028-03-05" },
		{ "Jan 5", "2029-01-05" },
		{ "2027-3-5", "2027-03-05" },
		{ "" },
		{ "+" },
		{ "3" },
		{ "+3x" },
		{ "fr" },
		{ "fridays" },
		{ "-999y" },
		{ "march" },
		{ "03/05/2027" },
	};
	const int monday = day_of_date("2028-01-31");

	for (size_t i = 0; i < COUNT(cases); i++)
		assert_day(cases[i][0], day_of_words(cases[i][0], monday), cases[i][1]);
}
END_TEST

START_TEST(stored_dates)
{
	static const char *const cases[][2] = {
		{ "2027/03/05", "2027-03-05" },
		{ "20270305", "2027-03-05" },
		{ "March 5, 2027", "2027-03-05" },
		{ "5 Mar 2027", "2027-03-05" },
		{ "2027-03-05 23:30", "2027-03-05" },
		{ "20270304T230000Z", "2027-03-05" },
		{ "2027-03-04T22:59:59.000Z", "2027-03-04" },
		{ "2027-03-05T01:00:00+09:00", "2027-03-04" },
		{ "1804201200", "2027-03-05" },
		{ "1804201200000", "2027-03-05" },
		{ "2027-02-29" },
		{ "2027-13-01" },
		{ "2027-03" },
		{ "2027-03-055" },
		{ "2027-03-05x" },
		{ "5 March" },
		{ "tomorrow" },
		{ "0" },
	};

	g_setenv("TZ", "CET-1", TRUE);
	tzset();
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_day(cases[i][0], day_of_date(cases[i][0]), cases[i][1]);
}
END_TEST

START_TEST(every_day_reads_back_and_has_each_weekday_ahead)
{
	static const char *const weekdays[] = { "mon", "tue", "wed", "thu", "fri", "sat", "sun" };
	const int monday = day_of_date("2027-01-04");

	for (int day = monday; day < monday + 1500; day++) {
		g_autofree char *date = day_format(day);
		ck_assert_int_eq(day_of_words(date, monday), day);
		for (int i = 0; i < 7; i++) {
			const int next = day_of_words(weekdays[i], day);
			ck_assert(next > day && next <= day + 7 && (next - monday) % 7 == i);
		}
	}
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, words);
	tcase_add_test(tests, stored_dates);
	tcase_add_test(tests, every_day_reads_back_and_has_each_weekday_ahead);
}
