/* What differs between two trees of the shadow repository, as a list of changes and as a patch. */
#include "git/shadow_repo.h"

#include "base/text.h"

#define NO_FILE "000000" /* the mode of the side that an addition or a deletion lacks */
#define SAMPLE_BYTES (1 << 20)
/* With this setting git compares every file by its lines, whatever bytes it holds. */
#define ALL_AS_TEXT "diff.default.binary=false"

bool change_is(const cJSON *change, const char *status)
{
	return text_is(json_string(change, "status"), status);
}

GHashTable *changes_paths(const cJSON *changes, const char *status)
{
	GHashTable *paths = g_hash_table_new(g_str_hash, g_str_equal);
	const cJSON *change;

	cJSON_ArrayForEach(change, changes)
		if (!status || change_is(change, status))
			g_hash_table_add(paths, (char *)json_string(change, "path"));
	return paths;
}

/* An item is ":OLDMODE MODE OLDBLOB BLOB STATUS", and the next is its path. */
cJSON *changes_parse(const GString *raw)
{
	cJSON *list = cJSON_CreateArray();

	for (const char *item = NULL; git_next(raw, &item);) {
		g_auto(GStrv) words = g_strsplit(item + 1, " ", 5);
		if (g_strv_length(words) < 5 || !git_next(raw, &item))
			break;
		cJSON_AddItemToArray(list, json_object("path", item, "status", words[4], "oldMode",
						       words[0], "mode", words[1], "oldBlob",
						       words[2], "blob", words[3], NULL));
	}
	return list;
}

cJSON *shadow_changes_uncounted(const struct shadow_repo *repo, const char *from, const char *to,
				GError **err)
{
	const struct git git = shadow_git(repo);
	g_autoptr(GString) raw = git_run(&git, err, "diff-tree", "-r", "-z", "--no-renames",
					 "--raw", from, to, NULL);

	return shadow_had_trees(repo, raw, (const char *[]){ from, to }, err) ? changes_parse(raw)
									      : NULL;
}

/*
 * Git calls a file binary for a single NUL, which a worker could put in a comment. To us a file is
 * text if it is a script, or if nine in ten of its bytes other than NULs are.
 */
static bool is_text(struct span content)
{
	const char *at = content.start, *end = at + MIN(content.len, SAMPLE_BYTES);
	size_t readable = 0, odd = 0;

	if (content.len >= 2 && memcmp(at, "#!", 2) == 0)
		return true;
	while (at < end) {
		const gunichar c = *at ? g_utf8_get_char_validated(at, end - at) : 0;
		const bool valid = c < (gunichar)-2;
		const size_t size = valid ? (size_t)(g_utf8_next_char(at) - at) : 1;
		if (valid && (!g_unichar_iscntrl(c) || g_ascii_isspace(*at)))
			readable += size;
		else if (*at)
			odd += size;
		at += size;
	}
	return readable > 0 && odd * 9 <= readable;
}

static void ask_for_side(GString *wanted, const cJSON *change, const char *mode, const char *blob)
{
	if (!text_is(json_string(change, mode), NO_FILE))
		g_string_append_printf(wanted, "%s\n", json_string(change, blob));
}

/* The ids of the blobs that are text, among both sides of the changes marked as binary. */
static GHashTable *find_text_blobs(const struct shadow_repo *repo, const cJSON *changes,
				   GError **err)
{
	g_autoptr(GHashTable) text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) wanted = g_string_new(NULL);
	struct git git = shadow_git(repo);
	const cJSON *change;

	cJSON_ArrayForEach(change, changes) {
		if (json_has(change, "binary")) {
			ask_for_side(wanted, change, "oldMode", "oldBlob");
			ask_for_side(wanted, change, "mode", "blob");
		}
	}
	if (!wanted->len)
		return g_steal_pointer(&text);
	git.input = span_of_string(wanted);
	g_autoptr(GString) blobs =
		git_run(&git, err, "cat-file", "--batch=%(objectname) %(objectsize)", NULL);
	if (!blobs)
		return NULL;
	for (char *at = blobs->str; at < blobs->str + blobs->len;) {
		g_autofree char *id = g_strndup(at, strcspn(at, " "));
		const size_t size = g_ascii_strtoull(at + strlen(id), &at, 10);
		if (*at != '\n')
			return fail_null(err, ERR_FAILED, "the saved content %s is missing", id);
		if (is_text((struct span){ at + 1, size }))
			g_hash_table_add(text, g_steal_pointer(&id));
		at += size + 2;
	}
	return g_steal_pointer(&text);
}

/* An item of `numstat` is "ADDED REMOVED PATH", with dashes for a file that git calls binary. */
static void take_count(cJSON *change, const char *item)
{
	char *rest;

	json_set(change, "binary", *item == '-' ? cJSON_CreateTrue() : NULL);
	json_set_int(change, "added", g_ascii_strtoll(item, &rest, 10));
	json_set_int(change, "removed", g_ascii_strtoll(rest, NULL, 10));
}

/* Counts each change that git calls binary and we do not, and adds its path to `paths`. */
static bool count_text_with_nuls(const struct shadow_repo *repo, const char *from, const char *to,
				 cJSON *changes, GStrvBuilder *paths, GError **err)
{
	const struct git git = shadow_git(repo);
	g_autoptr(GHashTable) text = find_text_blobs(repo, changes, err);

	if (!text || !g_hash_table_size(text))
		return text != NULL;
	g_autoptr(GString) counts = git_run(&git, err, "-c", ALL_AS_TEXT, "diff-tree", "-r", "-z",
					    "--no-renames", "--numstat", from, to, NULL);
	cJSON *change = changes->child;
	for (const char *item = NULL; counts && change && git_next(counts, &item);
	     change = change->next) {
		/* One side is enough, or adding noise to a source file would hide its change. */
		const bool has_text = g_hash_table_contains(text, json_string(change, "blob")) ||
				      g_hash_table_contains(text, json_string(change, "oldBlob"));
		if (json_has(change, "binary") && has_text) {
			take_count(change, item);
			g_strv_builder_add(paths, json_string(change, "path"));
		}
	}
	return counts != NULL;
}

static cJSON *count_changes(const struct shadow_repo *repo, const char *from, const char *to,
			    GStrvBuilder *text_with_nuls, GError **err)
{
	const struct git git = shadow_git(repo);
	g_autoptr(cJSON) changes = shadow_changes_uncounted(repo, from, to, err);
	g_autoptr(GString) counts = changes ? git_run(&git, err, "diff-tree", "-r", "-z",
						      "--no-renames", "--numstat", from, to, NULL)
					    : NULL;

	if (!counts)
		return NULL;
	cJSON *change = changes->child;
	for (const char *item = NULL; change && git_next(counts, &item); change = change->next)
		take_count(change, item);
	if (!count_text_with_nuls(repo, from, to, changes, text_with_nuls, err))
		return NULL;
	return g_steal_pointer(&changes);
}

cJSON *shadow_changes(const struct shadow_repo *repo, const char *from, const char *to,
		      GError **err)
{
	g_autoptr(GStrvBuilder) text_with_nuls = g_strv_builder_new();

	return count_changes(repo, from, to, text_with_nuls, err);
}

/* Git takes all files as text or none, so those with NULs follow in a second patch. */
bool shadow_patch(const struct shadow_repo *repo, const char *from, const char *to,
		  const struct sink *sink, GError **err)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autoptr(cJSON) changes = count_changes(repo, from, to, builder, err);
	g_auto(GStrv) text_with_nuls = g_strv_builder_end(builder);
	struct git git = shadow_git(repo);

	if (!changes)
		return false;
	g_autofree char *halfway =
		*text_with_nuls ? shadow_drop(repo, from, to, text_list(text_with_nuls), err)
				: g_strdup(to);
	git.sink = sink;
	if (!halfway || !git_ok(git_run(&git, err, "diff-tree", "-r", "-p", "--no-renames", from,
					halfway, NULL)))
		return false;
	return text_is(halfway, to) || git_ok(git_run(&git, err, "diff-tree", "-r", "-p", "--text",
						      "--no-renames", halfway, to, NULL));
}

struct head {
	struct sink sink;
	GString *text;
	size_t limit;
};

static bool keep_head(const struct sink *sink, struct span bytes)
{
	const struct head *head = (const struct head *)sink;

	return g_string_append_len(head->text, bytes.start, (gssize)bytes.len)->len <= head->limit;
}

char *shadow_patch_text(const struct shadow_repo *repo, const char *from, const char *to,
			size_t limit, GError **err)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const struct head head = { { keep_head }, text, limit };

	if (!shadow_patch(repo, from, to, &head.sink, err))
		return NULL;
	g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
	return text_cut(valid, limit);
}
