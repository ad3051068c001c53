/* A flag between two threads. */
#include "base/event.h"
#include "tests/harness.h"

#include <poll.h>
#include <pthread.h>

#define ROUNDS 2000
#define BURST 3
#define PATIENCE_MS 60000

static struct event news, heard;
static atomic_int told;

static void *tell(void *data)
{
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < BURST; i++) {
			told++;
			event_raise(&news);
		}
		while (!event_lower(&heard))
			event_wait(&heard, PATIENCE_MS);
	}
	return data;
}

START_TEST(the_last_raise_is_never_lost)
{
	pthread_t thread;

	event_init(&news);
	event_init(&heard);
	pthread_create(&thread, NULL, tell, NULL);
	for (int rounds = 0; rounds < ROUNDS;) {
		ck_assert_int_eq(
			poll(&(struct pollfd){ event_fd(&news), POLLIN, 0 }, 1, PATIENCE_MS), 1);
		if (event_lower(&news) && told == (rounds + 1) * BURST) {
			rounds++;
			event_raise(&heard);
		}
	}
	pthread_join(thread, NULL);
	event_clear(&news);
	event_clear(&heard);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, the_last_raise_is_never_lost);
}
