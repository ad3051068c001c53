#include "engine/follow.h"

#include "base/flag.h"
#include "base/watch.h"
#include "base/file.h"

#include <poll.h>
#include <pthread.h>

struct follower {
	const struct workspace *workspace;
	struct watch *watch;
	const struct board *good;
	pthread_t thread;
	struct flag stop, ready;
	_Atomic(struct overview *) next;
};

void overview_free(struct overview *overview)
{
	if (!overview)
		return;
	board_unref(overview->board);
	g_free(overview->problem);
	g_free(overview);
}

static void publish(struct follower *f)
{
	g_autoptr(GError) error = NULL;
	const struct board *board = store_read(f->workspace->store, &error);
	struct overview *overview = g_new0(struct overview, 1);

	if (board) {
		board_unref(f->good);
		f->good = board;
	}
	if (!f->good)
		f->good = store_last_good(f->workspace->store, NULL);
	if (!f->good)
		f->good = board_new();
	overview->board = board_ref(f->good);
	overview->problem = g_strdup(error ? error->message : board_read_only(board));
	for (size_t row = 0; row < board_rows(f->good); row++)
		board_at(f->good, row);
	overview_free(atomic_exchange(&f->next, overview));
	flag_raise(&f->ready);
}

static void *follow(void *data)
{
	struct follower *f = data;
	struct pollfd fds[] = { { watch_fd(f->watch), POLLIN, 0 },
				{ flag_fd(&f->stop), POLLIN, 0 } };

	while (!flag_raised(&f->stop)) {
		/* So that the first letter of a search does not pay for it. */
		for (size_t row = 0; row < board_rows(f->good); row++)
			if (board_at(f->good, row))
				task_folded(board_at(f->good, row));
		poll(fds, COUNT(fds), -1);
		if (watch_drain(f->watch))
			publish(f);
	}
	return NULL;
}

struct follower *follower_new(const struct workspace *workspace, GError **err)
{
	struct watch *watch = watch_new(err);
	g_autofree char *path = store_real_path(workspace->store);

	if (!watch)
		return NULL;
	if (path) {
		g_autofree char *folder = g_path_get_dirname(path);
		g_autofree char *name = g_path_get_basename(path);
		watch_add(watch, folder, name);
	}
	struct follower *f = g_new0(struct follower, 1);
	f->workspace = workspace;
	f->watch = watch;
	flag_init(&f->stop);
	flag_init(&f->ready);
	publish(f);
	pthread_create(&f->thread, NULL, follow, f);
	return f;
}

void follower_free(struct follower *f)
{
	if (!f)
		return;
	flag_raise(&f->stop);
	pthread_join(f->thread, NULL);
	overview_free(f->next);
	board_unref(f->good);
	watch_free(f->watch);
	flag_clear(&f->stop);
	flag_clear(&f->ready);
	g_free(f);
}

int follower_fd(const struct follower *follower)
{
	return flag_fd(&follower->ready);
}

struct overview *follower_take(struct follower *follower)
{
	flag_lower(&follower->ready);
	return atomic_exchange(&follower->next, NULL);
}
