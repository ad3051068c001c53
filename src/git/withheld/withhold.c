#include "git/withheld/withhold.h"

#include "base/file.h"
#include "base/text.h"

/* It is a comment in most files of settings. */
#define PLACEHOLDER "# This old version looks like a secret, so dshboard withholds it.\n"
/* For each pack. A thousand take a third of a second, and older commits are seldom checked out. */
#define MOST_TREES 1000
#define FOLDER_MODE "40000 "
#define SUBMODULE_MODE "160000 "

/* A record has a line of these for each replacement, with spaces between them. */
enum record_field {
	FIELD_ID,
	FIELD_REPLACEMENT,
	FIELD_PATH,
	RECORD_FIELDS,
};

/* The work on one pack. */
struct pack_secrets {
	struct git git;
	GHashTable *replaced;
	char *placeholder; /* its id */
	GString *record;
	GString *new_objects; /* a line for each */
};

static void add_replacement(const struct pack_secrets *pack, const char *id,
			    const char *replacement, const char *path)
{
	g_hash_table_insert(pack->replaced, g_strdup(id), g_strdup(path));
	g_string_append_printf(pack->record, "%s %s %s\n", id, replacement, path);
}

static bool is_withheld(GHashTable *replaced, const char *id)
{
	return !text_empty(g_hash_table_lookup(replaced, id));
}

static GHashTable *folders_with_secrets(GHashTable *replaced)
{
	GHashTable *folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GHashTableIter iter;
	void *value;

	g_hash_table_iter_init(&iter, replaced);
	while (g_hash_table_iter_next(&iter, NULL, &value)) {
		const char *path = value, *slash = strrchr(path, '/');
		if (*path)
			g_hash_table_add(folders, g_strndup(path, slash ? slash - path : 0));
	}
	return folders;
}

/* Returns the newest versions of those folders that have no replacement yet. */
static GPtrArray *find_trees(const struct pack_secrets *pack, GArray *objects, GError **err)
{
	g_autoptr(GHashTable) folders = folders_with_secrets(pack->replaced);
	g_autoptr(GPtrArray) found = g_ptr_array_new();

	for (guint i = 0; i < objects->len && found->len < MOST_TREES; i++) {
		struct listed_object *object = &g_array_index(objects, struct listed_object, i);
		if (object->path && g_hash_table_contains(folders, object->path) &&
		    !g_hash_table_contains(pack->replaced, object->id))
			g_ptr_array_add(found, object);
	}
	if (!objects_describe(&pack->git, found, err))
		return NULL;

	GPtrArray *trees = g_ptr_array_new();
	for (guint i = 0; i < found->len; i++) {
		struct listed_object *object = found->pdata[i];
		if (object->type == OBJECT_TREE)
			g_ptr_array_add(trees, object);
	}
	return trees;
}

static void write_hex(char *hex, const char *bytes, size_t count)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < count; i++) {
		*hex++ = digits[(guchar)bytes[i] >> 4];
		*hex++ = digits[(guchar)bytes[i] & 0xf];
	}
}

/* `entry` is a mode, a space and a name. */
static void add_entry(GString *script, const char *entry, const char *id)
{
	const char *name = strchrnul(entry, ' ');
	const char *type = " blob ";

	if (g_str_has_prefix(entry, FOLDER_MODE))
		type = " tree ";
	if (g_str_has_prefix(entry, SUBMODULE_MODE))
		type = " commit ";
	g_string_append_len(script, entry, name - entry);
	g_string_append(script, type);
	g_string_append(script, id);
	g_string_append_c(script, '\t');
	git_add_item(script, *name ? name + 1 : name);
}

/*
 * Appends the tree's replacement as `git mktree` reads it, and returns true, if it holds a secret.
 * In a tree, each entry is followed by a NUL and the bytes of an id.
 */
static bool add_tree(const struct pack_secrets *pack, struct span tree, GString *script)
{
	g_autofree char *id = g_strdup(pack->placeholder);
	const size_t id_bytes = strlen(id) / 2, start = script->len;
	bool holds_secret = false;

	for (size_t at = 0; at < tree.len;) {
		const char *entry = tree.start + at;
		at += strnlen(entry, tree.len - at) + 1 + id_bytes;
		if (at > tree.len)
			break;
		write_hex(id, tree.start + at - id_bytes, id_bytes);

		const bool is_secret = is_withheld(pack->replaced, id);
		add_entry(script, entry, is_secret ? pack->placeholder : id);
		holds_secret = holds_secret || is_secret;
	}
	if (holds_secret)
		git_add_item(script, "");
	else
		g_string_truncate(script, start);
	return holds_secret;
}

static bool make_trees(const struct pack_secrets *pack, const GPtrArray *old_ids,
		       const GString *script, GError **err)
{
	struct git git = pack->git;

	git.input = span_of_string(script);
	g_autoptr(GString) made = git_run(&git, err, "-c", "core.fsync=none", "mktree", "-z",
					  "--missing", "--batch", NULL);
	if (!made)
		return false;

	g_auto(GStrv) new_ids = text_split(made->str, "\n");
	if (g_strv_length(new_ids) != old_ids->len)
		return fail(err, ERR_FAILED, "git did not make each tree");
	for (guint i = 0; i < old_ids->len; i++)
		add_replacement(pack, old_ids->pdata[i], new_ids[i], "");
	g_string_append(pack->new_objects, made->str);
	return true;
}

static bool replace_trees(const struct pack_secrets *pack, GArray *objects, GError **err)
{
	g_autoptr(GPtrArray) trees = find_trees(pack, objects, err);
	g_autoptr(GPtrArray) old_ids = g_ptr_array_new();
	g_autoptr(GString) script = g_string_new(NULL);
	g_auto(ObjectReader) reader = { &pack->git, trees };
	struct span content;

	if (!trees)
		return false;
	for (guint i = 0; i < trees->len; i++) {
		const struct listed_object *tree = trees->pdata[i];
		if (!object_reader_next(&reader, &content, err))
			return false;
		if (add_tree(pack, content, script))
			g_ptr_array_add(old_ids, (char *)tree->id);
	}
	return old_ids->len == 0 || make_trees(pack, old_ids, script, err);
}

static char *write_placeholder(struct git git, GError **err)
{
	git.input = span_of(PLACEHOLDER);
	return git_line(git_run(&git, err, "hash-object", "-w", "--stdin", NULL));
}

static void list_rest(const struct pack_secrets *pack, const GArray *objects, GString *listing)
{
	g_string_printf(listing, "%s\n%s", pack->placeholder, pack->new_objects->str);
	for (guint i = 0; i < objects->len; i++) {
		const char *id = g_array_index(objects, struct listed_object, i).id;
		if (is_withheld(pack->replaced, id))
			continue;
		g_string_append(listing, id);
		g_string_append_c(listing, '\n');
	}
}

GString *withhold_secrets(const struct git *git, struct withholding *withholding, GString *listing,
			  GError **err)
{
	g_autoptr(GString) strings = g_string_new(listing->str);
	g_autoptr(GArray) objects = objects_parse(strings);
	g_autoptr(GPtrArray) secrets = old_secrets_find(git, withholding->head, objects, err);
	g_autoptr(GString) record = g_string_new(NULL);
	g_autoptr(GString) new_objects = g_string_new(NULL);

	if (!secrets)
		return NULL;
	if (secrets->len == 0 && g_hash_table_size(withholding->replaced) == 0)
		return g_steal_pointer(&record);

	g_autofree char *placeholder = write_placeholder(*git, err);
	const struct pack_secrets pack = { *git, withholding->replaced, placeholder, record,
					   new_objects };
	if (!placeholder)
		return NULL;
	for (guint i = 0; i < secrets->len; i++) {
		const struct listed_object *blob = secrets->pdata[i];
		if (!g_hash_table_contains(withholding->head->ids, blob->id) &&
		    !is_withheld(pack.replaced, blob->id) && !text_is(blob->id, placeholder))
			add_replacement(&pack, blob->id, placeholder, blob->path);
	}
	if (!replace_trees(&pack, objects, err))
		return NULL;
	list_rest(&pack, objects, listing);
	return g_steal_pointer(&record);
}

void withhold_read_record(struct withholding *withholding, const char *record)
{
	g_auto(GStrv) lines = g_strsplit(record, "\n", -1);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, " ", RECORD_FIELDS);
		if (g_strv_length(fields) == RECORD_FIELDS)
			g_hash_table_insert(withholding->replaced, g_strdup(fields[FIELD_ID]),
					    g_strdup(fields[FIELD_PATH]));
	}
}

void withhold_add_refs(const char *record, GString *refs)
{
	g_auto(GStrv) lines = g_strsplit(record, "\n", -1);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, " ", RECORD_FIELDS);
		if (g_strv_length(fields) == RECORD_FIELDS)
			g_string_append_printf(refs, "%s refs/replace/%s\n",
					       fields[FIELD_REPLACEMENT], fields[FIELD_ID]);
	}
}

char *withhold_find_named(const char *record, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(record, "\n", -1);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, " ", RECORD_FIELDS);
		const bool is_file = g_strv_length(fields) == RECORD_FIELDS && *fields[FIELD_PATH];
		if (is_file && strstr(text, fields[FIELD_ID]))
			return g_strdup(fields[FIELD_PATH]);
	}
	return NULL;
}

bool withhold_is_outdated(const struct withholding *withholding)
{
	GHashTableIter iter;
	void *id;

	g_hash_table_iter_init(&iter, withholding->replaced);
	while (g_hash_table_iter_next(&iter, &id, NULL))
		if (g_hash_table_contains(withholding->head->ids, id))
			return true;
	return false;
}
