#include "base/thread.h"

#include "base/error.h"

#include <poll.h>
#include <signal.h>

#ifdef __SANITIZE_THREAD__
/*
 * GCC 12's ThreadSanitizer loses a signal that arrives during a thread's first blocking call, so
 * the main thread makes that call before it has any handler.
 */
__attribute__((constructor)) static void make_first_blocking_call(void)
{
	poll(NULL, 0, 0);
}
#endif

int thread_start(pthread_t *thread, thread_function *function, void *data)
{
	static const int for_main_thread[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGTERM,
					       SIGTSTP, SIGCONT, SIGWINCH };
	pthread_attr_t attributes;
	sigset_t blocked;

	pthread_sigmask(SIG_SETMASK, NULL, &blocked);
	for (size_t i = 0; i < COUNT(for_main_thread); i++)
		sigaddset(&blocked, for_main_thread[i]);
	pthread_attr_init(&attributes);

	int cause = pthread_attr_setsigmask_np(&attributes, &blocked);
	if (!cause)
		cause = pthread_create(thread, &attributes, function, data);
	pthread_attr_destroy(&attributes);
	return cause;
}

void thread_start_or_abort(pthread_t *thread, thread_function *function, void *data)
{
	if (thread_start(thread, function, data) != 0)
		g_error("out of threads");
}
