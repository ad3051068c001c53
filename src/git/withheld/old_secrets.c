#include "git/withheld/old_secrets.h"

#include "base/text.h"
#include "config/secrets.h"

struct head_files head_files_parse(const GString *entries)
{
	const struct head_files files = { g_string_new_len(entries->str, (gssize)entries->len),
					  g_hash_table_new(g_str_hash, g_str_equal),
					  g_hash_table_new(g_str_hash, g_str_equal) };

	/* An entry is "MODE TYPE ID", a tab and the path. */
	for (const char *entry = NULL; git_next(entries, &entry);) {
		char *path = files.entries->str + (entry - entries->str);
		char *id = strrchr(strsep(&path, "\t"), ' ');
		if (!path || !id)
			continue;
		g_hash_table_insert(files.id_by_path, path, id + 1);
		g_hash_table_add(files.ids, id + 1);
	}
	return files;
}

void head_files_clear(struct head_files *files)
{
	git_ok(files->entries);
	g_clear_pointer(&files->id_by_path, g_hash_table_unref);
	g_clear_pointer(&files->ids, g_hash_table_unref);
}

static bool is_tracked(const struct head_files *head, const char *path)
{
	return g_hash_table_contains(head->id_by_path, path);
}

static bool is_old_version(const struct head_files *head, const struct listed_object *object)
{
	return !text_empty(object->path) &&
	       !text_is(object->id, g_hash_table_lookup(head->id_by_path, object->path));
}

/* Folders are among them, since a listing does not tell them from files. */
static GPtrArray *choose_suspects(const struct head_files *head, GArray *objects)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *suspects = g_ptr_array_new();

	for (guint i = 0; i < objects->len; i++) {
		struct listed_object *object = &g_array_index(objects, struct listed_object, i);
		if (!is_old_version(head, object))
			continue;

		const bool is_newest = g_hash_table_add(seen, (char *)object->path);
		if (is_newest && secret_name_is_suspect(object->path))
			g_hash_table_add(named, (char *)object->path);
		if (g_hash_table_contains(named, object->path) ||
		    (is_newest && !is_tracked(head, object->path)))
			g_ptr_array_add(suspects, object);
	}
	return suspects;
}

/* What has been found so far. */
struct secret_versions {
	GHashTable *ids;
	GHashTable *paths; /* every version at these is a secret */
};

static void judge(const struct head_files *head, const struct listed_object *blob,
		  struct span content, const struct secret_versions *found)
{
	const bool is_removed = !is_tracked(head, blob->path);

	if (!secret_content(is_removed ? blob->path : "", content))
		return;
	g_hash_table_add(found->ids, (char *)blob->id);
	if (is_removed)
		g_hash_table_add(found->paths, (char *)blob->path);
}

static bool judge_suspects(const struct git *git, const struct head_files *head,
			   const GPtrArray *suspects, const struct secret_versions *found,
			   GError **err)
{
	g_autoptr(GPtrArray) small = g_ptr_array_new();
	g_auto(ObjectReader) reader = { git, small };
	struct span content;

	for (guint i = 0; i < suspects->len; i++) {
		struct listed_object *object = suspects->pdata[i];
		if (object->type != OBJECT_BLOB)
			continue;
		if (object->size <= LARGEST_BLOB_READ)
			g_ptr_array_add(small, object);
		else
			judge(head, object, span_of(""), found);
	}
	for (guint i = 0; i < small->len; i++) {
		if (!object_reader_next(&reader, &content, err))
			return false;
		judge(head, small->pdata[i], content, found);
	}
	return true;
}

GPtrArray *old_secrets_find(const struct git *git, const struct head_files *head, GArray *objects,
			    GError **err)
{
	g_autoptr(GPtrArray) suspects = choose_suspects(head, objects);
	g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) secrets = g_ptr_array_new();

	if (!objects_describe(git, suspects, err) ||
	    !judge_suspects(git, head, suspects, &(struct secret_versions){ ids, paths }, err))
		return NULL;
	for (guint i = 0; g_hash_table_size(ids) > 0 && i < objects->len; i++) {
		struct listed_object *object = &g_array_index(objects, struct listed_object, i);
		if (g_hash_table_contains(ids, object->id) ||
		    (object->path && g_hash_table_contains(paths, object->path)))
			g_ptr_array_add(secrets, object);
	}
	if (!objects_describe(git, secrets, err))
		return NULL;

	/* A path may have been a folder once, and all empty files are one object. */
	GPtrArray *blobs = g_ptr_array_new();
	for (guint i = 0; i < secrets->len; i++) {
		struct listed_object *object = secrets->pdata[i];
		if (object->type == OBJECT_BLOB && object->size > 0)
			g_ptr_array_add(blobs, object);
	}
	return blobs;
}

bool old_secrets_were_removed(const struct git *git, const struct head_files *before,
			      const struct head_files *head)
{
	g_autoptr(GArray) objects = g_array_new(FALSE, FALSE, sizeof(struct listed_object));
	GHashTableIter iter;
	void *path, *id;

	g_hash_table_iter_init(&iter, before->id_by_path);
	while (g_hash_table_iter_next(&iter, &path, &id)) {
		const struct listed_object object = { id, path };
		g_array_append_val(objects, object);
	}

	g_autoptr(GPtrArray) secrets = old_secrets_find(git, head, objects, NULL);
	return !secrets || secrets->len > 0;
}
