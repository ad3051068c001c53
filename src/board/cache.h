/* A store's board as it was last read, so that nothing is parsed twice. Any thread may call. */
#pragma once

#include "board/board.h"

#define STORE_MAX_SIZE ((size_t)1 << 30)

struct cache;

/* Borrows `path`. */
struct cache *cache_new(const char *path);
void cache_free(struct cache *cache);

/* A reference to the board, going by the file's size and times. With no file it is empty. */
const struct board *cache_read(struct cache *cache, GError **err);
/* The same, going by the bytes at `real`, which is where its path leads. */
const struct board *cache_reread(struct cache *cache, const char *real, bool *exists, GError **err);
/* Says what is about to be written. It is believed only once the file is seen to hold it. */
void cache_expect(struct cache *cache, const struct board *board);
