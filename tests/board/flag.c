/* A flag between two threads. */
#include "base/event.h"
#include "tests/harness.h"

#include <poll.h>
#include <pthread.h>

#define ROUNDS 2000
#define BURST 3
#define PATIENCE_MS 60000

static struct flag news, heard;
static atomic_int told;

static void *tell(void *data)
{
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < BURST; i++) {
			told++;
			flag_raise(&news);
		}
		while (!flag_lower(&heard))
			flag_wait(&heard, PATIENCE_MS);
	}
	return data;
}

START_TEST(the_last_raise_is_never_lost)
{
	pthread_t thread;

	flag_init(&news);
	flag_init(&heard);
	pthread_create(&thread, NULL, tell, NULL);
	for (int rounds = 0; rounds < ROUNDS;) {
		ck_assert_int_eq(
			poll(&(struct pollfd){ flag_fd(&news), POLLIN, 0 }, 1, PATIENCE_MS), 1);
		if (flag_lower(&news) && told == (rounds + 1) * BURST) {
			rounds++;
			flag_raise(&heard);
		}
	}
	pthread_join(thread, NULL);
	flag_clear(&news);
	flag_clear(&heard);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, the_last_raise_is_never_lost);
}
