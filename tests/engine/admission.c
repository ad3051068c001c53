#include "tests/harness.h"

#include "tests/engine/simulation.h"

START_TEST(random_graphs_keep_every_limit_and_end)
{
	for (guint32 seed = 1; seed <= 600; seed++) {
		const struct simulated result =
			simulate(&(struct scenario){ seed, 1 + (int)seed % 60, 8, .wild = true });
		ck_assert_msg(!result.fault, "%s", result.fault);
	}
}
END_TEST

struct bench {
	struct lanes lanes;
	struct capacity capacity;
};

static void bench_clear(struct bench *b)
{
	g_array_unref(b->lanes.open);
}

static void bench_init(struct bench *b)
{
	b->lanes = (struct lanes){ "m",
				   { .max_active_generations = 3, .total_context = 100 },
				   g_array_new(FALSE, FALSE, sizeof(struct lane)) };
	b->capacity = (struct capacity){
		.slots = 9, .aging_ms = 1000, .endpoints = &b->lanes, .count = 1
	};
}

/* Which of the two goes first at `now`: 0, 1, or -1 for neither. */
static int first_of(struct bench *b, struct admit_request x, struct admit_request y, gint64 now)
{
	g_autoptr(GPtrArray) requests = g_ptr_array_new();

	x.pool = y.pool = 1;
	g_ptr_array_add(requests, &x);
	g_ptr_array_add(requests, &y);
	const struct admit_request *granted = admit(requests, &b->capacity, now);
	if (granted)
		lanes_release(&b->lanes, granted->lane);
	return !granted ? -1 : granted == &y;
}

START_TEST(order_is_main_then_priority_with_aging_then_path)
{
	struct bench b;

	bench_init(&b);
	ck_assert_int_eq(first_of(&b, (struct admit_request){ .priority = PRIORITY_P0 },
				  (struct admit_request){ .priority = PRIORITY_P3, .main = true },
				  0),
			 1);
	ck_assert_int_eq(first_of(&b, (struct admit_request){ .priority = PRIORITY_P2, .path = 9 },
				  (struct admit_request){ .priority = PRIORITY_P1 }, 0),
			 1);
	ck_assert_int_eq(first_of(&b, (struct admit_request){ .priority = PRIORITY_P2, .path = 1 },
				  (struct admit_request){ .priority = PRIORITY_P2, .path = 2 }, 0),
			 1);
	ck_assert_int_eq(first_of(&b,
				  (struct admit_request){ .priority = PRIORITY_P1, .since = 999 },
				  (struct admit_request){ .priority = PRIORITY_P2 }, 999),
			 0);
	ck_assert_int_eq(first_of(&b,
				  (struct admit_request){ .priority = PRIORITY_P1, .since = 2000 },
				  (struct admit_request){ .priority = PRIORITY_P2 }, 2000),
			 1);
	bench_clear(&b);
}
END_TEST

START_TEST(gaps_are_filled_but_not_past_an_aged_waiter)
{
	const struct admit_request large = { .cost = 80, .path = 2, .priority = PRIORITY_P2 };
	struct bench b;

	bench_init(&b);
	g_array_append_vals(b.lanes.open, &(struct lane){ 50, 3 }, 1);
	ck_assert_int_eq(first_of(&b, large,
				  (struct admit_request){
					  .cost = 10, .since = 999, .priority = PRIORITY_P2 },
				  999),
			 1);
	ck_assert_int_eq(first_of(&b, large,
				  (struct admit_request){
					  .cost = 10, .since = 1000, .priority = PRIORITY_P2 },
				  1000),
			 -1);
	bench_clear(&b);
}
END_TEST

START_TEST(a_plan_ages_together_until_one_is_crowded_out)
{
	struct run run = { 0 };
	struct job old = { 0 }, young = { 0 };
	const struct admit_request large = { &run, &old, .needs_slot = true,
					     .priority = PRIORITY_P2, .cost = 80 };
	const struct admit_request urgent = {
		&run,	       &young,	  .needs_slot = true, .priority = PRIORITY_P2,
		.since = 5000, .path = 9, .cost = 10
	};
	struct bench b;

	bench_init(&b);
	ck_assert_int_eq(first_of(&b, large, urgent, 5000), 1);
	g_array_append_vals(b.lanes.open, &(struct lane){ 50, 3 }, 1);
	ck_assert_int_eq(first_of(&b, large, urgent, 5000), -1);
	g_array_set_size(b.lanes.open, 0);
	ck_assert_int_eq(first_of(&b, large, urgent, 5000), 0);
	bench_clear(&b);
}
END_TEST

START_TEST(a_paused_endpoint_admits_nothing)
{
	struct bench b;

	bench_init(&b);
	b.lanes.paused_until = 500;
	ck_assert_int_eq(first_of(&b, (struct admit_request){ .main = true },
				  (struct admit_request){ 0 }, 499),
			 -1);
	ck_assert_int_eq(first_of(&b, (struct admit_request){ .main = true },
				  (struct admit_request){ 0 }, 500),
			 0);
	bench_clear(&b);
}
END_TEST

START_TEST(tiers_and_estimates)
{
	ck_assert_int_eq(tier_of(8192), 8192);
	ck_assert_int_eq(tier_of(8193), 16384);
	ck_assert_int_eq(tier_of(98304), 98304);
	ck_assert_int_eq(tokens_estimate("two word"), 2);
	ck_assert_int_eq(tokens_estimate("12345678"), 6);
	ck_assert_int_eq(tokens_estimate("修复登录"), 4);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, random_graphs_keep_every_limit_and_end);
	tcase_add_test(tests, order_is_main_then_priority_with_aging_then_path);
	tcase_add_test(tests, gaps_are_filled_but_not_past_an_aged_waiter);
	tcase_add_test(tests, a_plan_ages_together_until_one_is_crowded_out);
	tcase_add_test(tests, a_paused_endpoint_admits_nothing);
	tcase_add_test(tests, tiers_and_estimates);
}
