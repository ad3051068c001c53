#include "plan/arena.h"

struct arena {
	atomic_int refs;
	struct arena *below;
	GStringChunk *texts;
	cJSON *values;
	GPtrArray *plans, *blocks;
};

struct arena *arena_above(struct arena *below)
{
	struct arena *arena = g_new(struct arena, 1);

	*arena = (struct arena){
		.refs = 1,
		.below = below ? arena_ref(below) : NULL,
		.texts = g_string_chunk_new(256),
		.values = cJSON_CreateArray(),
		.plans = g_ptr_array_new(),
		.blocks = g_ptr_array_new_with_free_func(g_free),
	};
	return arena;
}

struct arena *arena_new(void)
{
	return arena_above(NULL);
}

struct arena *arena_ref(struct arena *arena)
{
	atomic_fetch_add(&arena->refs, 1);
	return arena;
}

void arena_unref(struct arena *arena)
{
	if (!arena || atomic_fetch_sub(&arena->refs, 1) > 1)
		return;
	for (guint i = 0; i < arena->plans->len; i++)
		plan_unref(arena->plans->pdata[i]);
	g_ptr_array_unref(arena->plans);
	g_ptr_array_unref(arena->blocks);
	cJSON_Delete(arena->values);
	g_string_chunk_free(arena->texts);
	arena_unref(arena->below);
	g_free(arena);
}

const char *arena_text(struct arena *arena, const char *text)
{
	return text ? g_string_chunk_insert_const(arena->texts, text) : NULL;
}

/* Each value has a wrapper, so that linking the next one writes to nothing that others read. */
const cJSON *arena_json(struct arena *arena, cJSON *value)
{
	cJSON *wrapper = cJSON_CreateArray();

	cJSON_AddItemToArray(wrapper, value);
	cJSON_AddItemToArray(arena->values, wrapper);
	return value;
}

const struct plan *arena_plan(struct arena *arena, const struct plan *plan)
{
	g_ptr_array_add(arena->plans, (struct plan *)plan);
	return plan;
}

const void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = g_memdup2(bytes, size);

	g_ptr_array_add(arena->blocks, copy);
	return copy;
}
