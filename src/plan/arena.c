#include "plan/arena.h"

struct archive {
	atomic_int refs;
	struct archive *below;
	GStringChunk *texts;
	cJSON *values;
	GPtrArray *plans, *blocks;
};

struct archive *archive_above(struct archive *below)
{
	struct archive *archive = g_new(struct archive, 1);

	*archive = (struct archive){
		.refs = 1,
		.below = below ? archive_ref(below) : NULL,
		.texts = g_string_chunk_new(256),
		.values = cJSON_CreateArray(),
		.plans = g_ptr_array_new(),
		.blocks = g_ptr_array_new_with_free_func(g_free),
	};
	return archive;
}

struct archive *archive_new(void)
{
	return archive_above(NULL);
}

struct archive *archive_ref(struct archive *archive)
{
	atomic_fetch_add(&archive->refs, 1);
	return archive;
}

void archive_unref(struct archive *archive)
{
	if (!archive || atomic_fetch_sub(&archive->refs, 1) > 1)
		return;
	for (guint i = 0; i < archive->plans->len; i++)
		plan_unref(archive->plans->pdata[i]);
	g_ptr_array_unref(archive->plans);
	g_ptr_array_unref(archive->blocks);
	cJSON_Delete(archive->values);
	g_string_chunk_free(archive->texts);
	archive_unref(archive->below);
	g_free(archive);
}

const char *archive_text(struct archive *archive, const char *text)
{
	return text ? g_string_chunk_insert_const(archive->texts, text) : NULL;
}

/* Each value has a wrapper, so that linking the next one writes to nothing that others read. */
const cJSON *archive_json(struct archive *archive, cJSON *value)
{
	cJSON *wrapper = cJSON_CreateArray();

	cJSON_AddItemToArray(wrapper, value);
	cJSON_AddItemToArray(archive->values, wrapper);
	return value;
}

const struct plan *archive_plan(struct archive *archive, const struct plan *plan)
{
	g_ptr_array_add(archive->plans, (struct plan *)plan);
	return plan;
}

const void *archive_copy(struct archive *archive, const void *bytes, size_t size)
{
	void *copy = g_memdup2(bytes, size);

	g_ptr_array_add(archive->blocks, copy);
	return copy;
}
