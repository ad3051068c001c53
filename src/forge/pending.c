#include "forge/pending.h"

#include "base/state_file.h"
#include "base/text.h"
#include "forge/state_files.h"

#include <unistd.h>

#define FOLDER "intents/"

struct pending_writes {
	const struct workspace *workspace;
	const char *issues_url;
	GHashTable *keys; /* of the tasks that may have a file, to spare a look for each task */
};

struct pending_writes *pending_open(const struct workspace *workspace, const char *issues_url)
{
	g_autofree char *folder = sync_state_path(workspace, FOLDER, "");
	g_auto(GStrv) keys = file_list(folder);
	struct pending_writes *pending = g_new(struct pending_writes, 1);

	*pending = (struct pending_writes){
		.workspace = workspace,
		.issues_url = issues_url,
		.keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	for (char **key = keys; *key; key++)
		g_hash_table_add(pending->keys, g_strdup(*key));
	return pending;
}

void pending_free(struct pending_writes *pending)
{
	if (!pending)
		return;
	g_hash_table_unref(pending->keys);
	g_free(pending);
}

bool pending_read(const struct pending_writes *pending, const char *key, struct pending_write *out)
{
	if (!g_hash_table_contains(pending->keys, key))
		return false;

	g_autofree char *path = sync_state_path(pending->workspace, FOLDER, key);
	g_autoptr(cJSON) json = state_file_read_json(path);

	if (!text_is(json_string(json, "site"), pending->issues_url))
		return false;
	*out = (struct pending_write){
		.number = json_int(json, "number", 0),
		.after = json_int(json, "after", 0),
	};
	synced_fields_of_json(&out->sent.marks, json_get(json, "sent"));
	return true;
}

bool pending_save(struct pending_writes *pending, const char *key,
		  const struct pending_write *entry, GError **err)
{
	g_autofree char *path = sync_state_path(pending->workspace, FOLDER, key);
	g_autoptr(cJSON) json = json_object("site", pending->issues_url, NULL);

	json_set_int(json, "number", entry->number);
	json_set_int(json, "after", entry->after);
	json_set(json, "sent", synced_fields_json(&entry->sent.marks));
	g_hash_table_add(pending->keys, g_strdup(key));
	return state_file_save_json(path, json, FILE_DURABLE, err);
}

bool pending_drop(const struct workspace *workspace, const char *key)
{
	g_autofree char *path = sync_state_path(workspace, FOLDER, key);

	return unlink(path) == 0;
}
