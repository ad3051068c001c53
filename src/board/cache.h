/* Keeps the board that was last read, so that no text is parsed twice. Any thread may call. */
#pragma once

#include "board/board.h"

#define STORE_MAX_SIZE ((size_t)1 << 30)

struct cache;

/* Borrows `path`. */
struct cache *cache_new(const char *path);
void cache_free(struct cache *cache);

/*
 * Returns a reference to the board. The file is read again only if its size or times have changed.
 * A missing file gives an empty board.
 */
const struct board *cache_read(struct cache *cache, GError **err);
/* Does the same, but always compares the bytes of `real`, the path with its links resolved. */
const struct board *cache_reread(struct cache *cache, const char *real, bool *exists, GError **err);
/*
 * Announces the board that is about to be saved. It is used only if the file then holds its text.
 */
void cache_expect(struct cache *cache, const struct board *board);
