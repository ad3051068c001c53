#include "tui/result/diff_ticks.h"

#include "tui/drafts.h"

static char *draft_key_of(const char *id)
{
	return g_strconcat(id, ".read", NULL);
}

void diff_ticks_init(struct diff_ticks *ticks, const char *id)
{
	*ticks = (struct diff_ticks){ draft_key_of(id), g_hash_table_new(NULL, NULL) };
}

void diff_ticks_clear(struct diff_ticks *ticks)
{
	g_clear_pointer(&ticks->draft_key, g_free);
	g_clear_pointer(&ticks->read, g_hash_table_unref);
}

static char *checksum_of(const struct patch *patch, guint file)
{
	const struct span change = patch_file_bytes(patch, file);

	return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)change.start,
					   change.len);
}

/* The draft's `files` maps checksums to paths, so that only files with a tick are summed. */
void diff_ticks_load(const struct app *app, struct diff_ticks *ticks, const struct patch *patch)
{
	const cJSON *saved = json_get(drafts_get(app, ticks->draft_key), "files"), *entry;
	g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) checksums = g_hash_table_new(g_str_hash, g_str_equal);

	cJSON_ArrayForEach(entry, saved) {
		if (!entry->string || !cJSON_IsString(entry))
			continue;
		g_hash_table_add(checksums, entry->string);
		g_hash_table_add(paths, entry->valuestring);
	}
	for (guint file = 0; saved && file < patch->files->len; file++) {
		g_autofree char *path = patch_path(patch, patch_file_at(patch, file)->row);
		g_autofree char *valid = g_utf8_make_valid(path, -1);
		if (!g_hash_table_contains(paths, valid))
			continue;
		g_autofree char *checksum = checksum_of(patch, file);
		if (g_hash_table_contains(checksums, checksum))
			g_hash_table_add(ticks->read, GUINT_TO_POINTER(file));
	}
}

void diff_ticks_toggle(struct app *app, struct diff_ticks *ticks, const struct patch *patch,
		       guint file)
{
	g_autofree char *path = patch_path(patch, patch_file_at(patch, file)->row);
	g_autofree char *valid = g_utf8_make_valid(path, -1);
	g_autofree char *checksum = checksum_of(patch, file);
	const cJSON *saved = json_get(drafts_get(app, ticks->draft_key), "files");
	cJSON *files = cJSON_IsObject(saved) ? cJSON_Duplicate(saved, true) : cJSON_CreateObject();
	cJSON *draft = json_object("text", "", NULL);

	if (g_hash_table_remove(ticks->read, GUINT_TO_POINTER(file))) {
		json_set(files, checksum, NULL);
	} else {
		g_hash_table_add(ticks->read, GUINT_TO_POINTER(file));
		json_set_string(files, checksum, valid);
	}
	json_set(draft, "files", files);
	drafts_put(app, ticks->draft_key, draft);
}

bool diff_ticks_has(const struct diff_ticks *ticks, guint file)
{
	return g_hash_table_contains(ticks->read, GUINT_TO_POINTER(file));
}

guint diff_ticks_count(const struct diff_ticks *ticks)
{
	return g_hash_table_size(ticks->read);
}

void diff_ticks_forget(struct app *app, const char *id)
{
	g_autofree char *key = draft_key_of(id);

	drafts_put(app, key, NULL);
}
