#include "board/cache.h"

#include "base/file.h"
#include "base/memory.h"
#include "board/merge/conflict_text.h"
#include "board/merge/link_times.h"

#include <errno.h>
#include <pthread.h>

struct cache {
	const char *path;
	pthread_mutex_t lock; /* guards the members below */
	const struct board *board;
	struct stat seen;	   /* the board's file; zeroed if there was none */
	const struct board *saved; /* what we last saved, until the file is seen to change */
};

struct cache *cache_new(const char *path)
{
	struct cache *cache = g_new(struct cache, 1);

	*cache = (struct cache){ .path = path };
	pthread_mutex_init(&cache->lock, NULL);
	return cache;
}

void cache_free(struct cache *cache)
{
	board_unref(cache->board);
	board_unref(cache->saved);
	pthread_mutex_destroy(&cache->lock);
	g_free(cache);
}

static bool file_matches(int fd, const struct board *board)
{
	if (!board)
		return false;
	g_autoptr(GArray) parts = board_serialize(board);
	return file_holds(fd, (const struct span *)parts->data, parts->len);
}

/* A file can change and keep its times, so a board in memory is reused only if the bytes match. */
static const struct board *load_board(struct cache *cache, int fd, GError **err)
{
	g_autoptr(GError) error = NULL;

	if (fd < 0)
		return board_new();
	if (file_matches(fd, cache->board))
		return board_ref(cache->board);
	if (file_matches(fd, cache->saved)) {
		const struct board *saved = board_as_saved(cache->saved);
		if (saved)
			return saved;
		/* A large change has filled the heap, and the file's text cannot use its gaps. */
		board_unref(g_steal_pointer(&cache->saved));
		memory_release_unused();
	}

	g_autoptr(GBytes) text = file_read_fd(fd, cache->path, STORE_MAX_SIZE, err);
	if (!text)
		return NULL;
	struct board *board = board_parse(text, &error);
	if (!board && conflict_is_in(span_of_bytes(text)))
		return fail_null(err, ERR_FAILED,
				 "%s has an unresolved merge conflict. Nothing is saved until "
				 "'dshboard merge' resolves it",
				 cache->path);
	if (!board)
		return fail_null(err, ERR_FAILED,
				 "%s is damaged at %s. Nothing is saved until you mend it; "
				 "'dshboard doctor' offers the last good copy",
				 cache->path, error->message);
	link_times_follow(board);
	board_inherit(board, cache->board);
	return board;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static bool reread(struct cache *cache, const char *path, GError **err)
{
	autofd int fd = -1;
	struct stat st;

	if (!file_open_plain(path, &fd, &st, err))
		return false;
	const struct board *board = load_board(cache, fd, err);
	if (!board)
		return false;
	if (board != cache->board)
		board_unref(g_steal_pointer(&cache->saved));
	board_unref(cache->board);
	cache->board = board;
	cache->seen = st;
	return true;
}

static bool looks_unchanged(const struct cache *cache)
{
	struct stat st = { 0 };

	if (!cache->board)
		return false;
	if (stat(cache->path, &st) != 0 && errno != ENOENT)
		return false;
	return same_file(&st, &cache->seen);
}

const struct board *cache_read(struct cache *cache, GError **err)
{
	const struct board *board = NULL;

	pthread_mutex_lock(&cache->lock);
	if (looks_unchanged(cache) || reread(cache, cache->path, err))
		board = board_ref(cache->board);
	pthread_mutex_unlock(&cache->lock);
	return board;
}

const struct board *cache_reread(struct cache *cache, const char *real, bool *exists, GError **err)
{
	const struct board *board = NULL;

	pthread_mutex_lock(&cache->lock);
	if (reread(cache, real, err))
		board = board_ref(cache->board);
	*exists = cache->seen.st_mode != 0;
	pthread_mutex_unlock(&cache->lock);
	return board;
}

void cache_expect(struct cache *cache, const struct board *board)
{
	pthread_mutex_lock(&cache->lock);
	board_unref(cache->saved);
	cache->saved = board_ref(board);
	pthread_mutex_unlock(&cache->lock);
}
