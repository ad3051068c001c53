#include "plan/arena.h"

#include <stdatomic.h>
#include <string.h>

#define COPIES_BLOCK ((size_t)2048)

struct kept_object {
	void *object;
	GDestroyNotify release;
};

struct arena {
	atomic_int refs;
	struct arena *below;
	GStringChunk *texts;
	GArray *objects; /* of struct kept_object */
	/* The unused end of the block that small copies go into. */
	char *unused;
	size_t unused_size;
};

struct arena *arena_new(void)
{
	struct arena *arena = g_new(struct arena, 1);

	*arena = (struct arena){
		.refs = 1,
		.texts = g_string_chunk_new(256),
		.objects = g_array_new(FALSE, FALSE, sizeof(struct kept_object)),
	};
	return arena;
}

struct arena *arena_above(struct arena *below)
{
	struct arena *arena = arena_new();

	arena->below = arena_ref(below);
	return arena;
}

struct arena *arena_ref(struct arena *arena)
{
	atomic_fetch_add(&arena->refs, 1);
	return arena;
}

bool arena_is_shared(const struct arena *arena)
{
	return atomic_load(&arena->refs) > 1;
}

void arena_unref(struct arena *arena)
{
	if (!arena || atomic_fetch_sub(&arena->refs, 1) > 1)
		return;
	for (guint i = 0; i < arena->objects->len; i++) {
		const struct kept_object *kept =
			&g_array_index(arena->objects, struct kept_object, i);
		kept->release(kept->object);
	}
	g_array_unref(arena->objects);
	g_string_chunk_free(arena->texts);
	arena_unref(arena->below);
	g_free(arena);
}

const char *arena_text(struct arena *arena, const char *text)
{
	return text ? g_string_chunk_insert_const(arena->texts, text) : NULL;
}

/* A large plan has a small copy for each task, in each thread that reads its journal. */
const void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	const size_t aligned = (size + sizeof(gint64) - 1) / sizeof(gint64) * sizeof(gint64);

	if (arena->unused_size < aligned) {
		arena->unused_size = MAX(aligned, COPIES_BLOCK);
		arena->unused = g_malloc(arena->unused_size);
		arena_keep(arena, arena->unused, g_free);
	}

	char *copy = arena->unused;
	arena->unused += aligned;
	arena->unused_size -= aligned;
	return memcpy(copy, bytes, size);
}

struct tree_size {
	size_t values, text_bytes;
};

static void measure_tree(const cJSON *json, struct tree_size *size)
{
	size->values++;
	if (json->valuestring)
		size->text_bytes += strlen(json->valuestring) + 1;
	for (const cJSON *item = json->child; item; item = item->next)
		measure_tree(item, size);
}

/* Where the next value and the next text go in a block. */
struct free_space {
	cJSON *value;
	char *text;
};

static cJSON *copy_tree(struct arena *arena, const cJSON *json, struct free_space *space)
{
	cJSON *copy = space->value++;

	*copy = (cJSON){ .type = json->type,
			 .valueint = json->valueint,
			 .valuedouble = json->valuedouble,
			 .string = (char *)arena_text(arena, json->string) };
	if (json->valuestring) {
		copy->valuestring = space->text;
		space->text = stpcpy(space->text, json->valuestring) + 1;
	}
	for (const cJSON *item = json->child; item; item = item->next)
		cJSON_AddItemToArray(copy, copy_tree(arena, item, space));
	return copy;
}

cJSON *arena_json(struct arena *arena, const cJSON *json)
{
	struct tree_size size = { 0 };

	measure_tree(json, &size);
	cJSON *block = g_malloc(size.values * sizeof(cJSON) + size.text_bytes);
	struct free_space space = { block, (char *)(block + size.values) };
	cJSON *copy = copy_tree(arena, json, &space);
	arena_keep(arena, block, g_free);
	return copy;
}

void arena_keep(struct arena *arena, void *object, GDestroyNotify release)
{
	const struct kept_object kept = { object, release };

	if (object)
		g_array_append_val(arena->objects, kept);
}
