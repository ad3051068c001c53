#include "plan/records/shared_results.h"

#include "base/text.h"
#include "plan/result_json.h"

#include <pthread.h>

#define SHA256_BYTES 32

struct shared_result {
	struct result result;
	/* Of the record's line. A model writes part of that, so a weak hash would not do. */
	guint8 digest[SHA256_BYTES];
	guint readers;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *in_use; /* a set of struct shared_result */

static guint hash_of(const void *data)
{
	const struct shared_result *shared = data;

	return (guint)text_hash((const char *)shared->digest, SHA256_BYTES);
}

static gboolean is_same(const void *left, const void *right)
{
	const struct shared_result *one = left, *other = right;

	return memcmp(one->digest, other->digest, SHA256_BYTES) == 0;
}

static void set_digest(struct shared_result *shared, struct span line)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	gsize size = SHA256_BYTES;

	g_checksum_update(sum, (const guchar *)line.start, (gssize)line.len);
	g_checksum_get_digest(sum, shared->digest, &size);
}

static void release(void *data)
{
	struct shared_result *shared = data;

	pthread_mutex_lock(&lock);
	if (--shared->readers == 0) {
		g_hash_table_remove(in_use, shared);
		result_clear(&shared->result);
		g_free(shared);
	}
	pthread_mutex_unlock(&lock);
}

const struct result *shared_result_read(const struct stored_record *stored, struct arena *arena)
{
	struct shared_result wanted = { 0 };

	set_digest(&wanted, stored->line);
	pthread_mutex_lock(&lock);
	if (!in_use)
		in_use = g_hash_table_new(hash_of, is_same);
	struct shared_result *shared = g_hash_table_lookup(in_use, &wanted);
	if (!shared) {
		shared = g_memdup2(&wanted, sizeof(wanted));
		shared->result = result_from_json(stored->json);
		g_hash_table_add(in_use, shared);
	}
	shared->readers++;
	pthread_mutex_unlock(&lock);
	arena_keep(arena, shared, release);
	return &shared->result;
}
