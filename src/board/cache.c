#include "board/cache.h"

#include "base/file.h"

#include <errno.h>
#include <pthread.h>

struct cache {
	const char *path;
	pthread_mutex_t lock; /* over the rest */
	const struct board *board;
	struct stat seen;	   /* of its file; zeroed if there was none */
	const struct board *saved; /* by our last commit, until the file is seen to change */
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

static bool holds(int fd, const struct board *board)
{
	g_autoptr(GArray) parts = board ? board_parts(board) : NULL;

	return parts && file_holds(fd, (const struct span *)parts->data, parts->len);
}

/* Times can miss a change, so the bytes themselves say whether a board in memory will do. */
static const struct board *board_in(const struct cache *cache, int fd, GError **err)
{
	g_autoptr(GError) error = NULL;

	if (fd < 0)
		return board_new();
	if (holds(fd, cache->board))
		return board_ref(cache->board);
	struct board *board = holds(fd, cache->saved) ? board_as_saved(cache->saved) : NULL;
	if (board)
		return board;

	g_autoptr(GBytes) text = file_read_fd(fd, cache->path, STORE_MAX_SIZE, err);
	if (!text)
		return NULL;
	if (!(board = board_parse(text, &error)))
		return fail_null(err, ERR_FAILED,
				 "%s is damaged at %s. Nothing is saved until you mend it; "
				 "'dshboard doctor' offers the last good copy",
				 cache->path, error->message);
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
	const struct board *board =
		file_open_plain(path, &fd, &st, err) ? board_in(cache, fd, err) : NULL;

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

	return cache->board && (stat(cache->path, &st) == 0 || errno == ENOENT) &&
	       same_file(&st, &cache->seen);
}

const struct board *cache_read(struct cache *cache, GError **err)
{
	pthread_mutex_lock(&cache->lock);
	const bool ok = looks_unchanged(cache) || reread(cache, cache->path, err);
	const struct board *board = ok ? board_ref(cache->board) : NULL;
	pthread_mutex_unlock(&cache->lock);
	return board;
}

const struct board *cache_reread(struct cache *cache, const char *real, bool *exists, GError **err)
{
	pthread_mutex_lock(&cache->lock);
	const struct board *board = reread(cache, real, err) ? board_ref(cache->board) : NULL;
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
