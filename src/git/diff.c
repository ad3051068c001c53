/* What differs between two trees of the shadow repository, as a list of changes and as a patch. */
#include "git/diff.h"

#include "base/text.h"

#define SAMPLE_BYTES (1 << 20)
#define MAX_HELD_PATCH (32 << 20) /* bytes; a longer patch is not kept in memory */
#define BINARY_LINE "\nBinary files "
/* With this setting git compares every file by its lines, whatever bytes it holds. */
#define ALL_AS_TEXT "diff.default.binary=false"
/* Renames with edits are sought only among a few hundred files, since each pair is compared. */
#define RENAME_LIMIT "diff.renameLimit=300"

/* An item is ":OLDMODE MODE OLDBLOB BLOB STATUS", and the next is its path. */
struct file_changes *git_parse_changes(const GString *raw)
{
	struct file_changes *changes = file_changes_new();

	for (const char *item = NULL; git_next(raw, &item) && *item == ':';) {
		g_auto(GStrv) words = g_strsplit(item + 1, " ", 5);
		if (g_strv_length(words) < 5 || !git_next(raw, &item))
			break;
		const struct file_change borrowed = {
			.path = (char *)item,
			.old_mode = file_change_mode_parse(words[0]),
			.mode = file_change_mode_parse(words[1]),
			.old_blob = words[2],
			.blob = words[3],
			.kind = file_change_kind_parse(words[4]),
		};
		file_changes_add(changes, &borrowed);
	}
	return changes;
}

struct file_changes *shadow_changes_uncounted(const struct shadow_repo *repo, const char *from,
					      const char *to, GError **err)
{
	const struct git git = shadow_git(repo);
	g_autoptr(GString) raw = git_run(&git, err, "diff-tree", "-r", "-z", "--no-renames",
					 "--raw", from, to, NULL);

	if (!shadow_git_succeeded(repo, raw, (const char *[]){ from, to }, err))
		return NULL;
	return git_parse_changes(raw);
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
		if (!*at) {
			at++;
			continue;
		}
		const gunichar character = g_utf8_get_char_validated(at, end - at);
		const bool valid = g_unichar_validate(character);
		const size_t size = valid ? (size_t)(g_utf8_next_char(at) - at) : 1;
		if (valid && (!g_unichar_iscntrl(character) || g_ascii_isspace(*at)))
			readable += size;
		else
			odd += size;
		at += size;
	}
	return readable > 0 && odd * 9 <= readable;
}

/* The ids of the blobs that are text, among both sides of the changes marked as binary. */
static GHashTable *find_text_blobs(const struct shadow_repo *repo,
				   const struct file_changes *changes, GError **err)
{
	g_autoptr(GHashTable) text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) wanted = g_string_new(NULL);
	struct git git = shadow_git(repo);

	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (change->binary && change->old_mode != GIT_MODE_ABSENT)
			g_string_append_printf(wanted, "%s\n", change->old_blob);
		if (change->binary && change->mode != GIT_MODE_ABSENT)
			g_string_append_printf(wanted, "%s\n", change->blob);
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
static void take_count(struct file_change *change, const char *item)
{
	char *rest;

	change->binary = *item == '-';
	change->added = (int)g_ascii_strtoll(item, &rest, 10);
	change->removed = (int)g_ascii_strtoll(rest, NULL, 10);
}

/* Each rename after `item` is three items: its counts, its old path and its new path. */
static void take_renames(struct file_changes *changes, const GString *said, const char *item)
{
	g_autoptr(GHashTable) by_path = file_changes_by_path(changes);

	while (git_next(said, &item)) {
		struct file_change counted;
		take_count(&counted, item);
		if (!git_next(said, &item))
			return;
		const char *from = item;
		if (!git_next(said, &item))
			return;
		struct file_change *addition = g_hash_table_lookup(by_path, item);
		if (!addition)
			continue;
		text_take(&addition->rename.from, g_strdup(from));
		if (!addition->binary) {
			addition->rename.added = counted.added;
			addition->rename.removed = counted.removed;
		}
	}
}

static bool has_kind(const struct file_changes *changes, enum file_change_kind kind)
{
	for (guint i = 0; i < changes->count; i++)
		if (changes->items[i].kind == kind)
			return true;
	return false;
}

bool shadow_find_renames(const struct shadow_repo *repo, const char *from, const char *to,
			 struct file_changes *changes, GError **err)
{
	const struct git git = shadow_git(repo);

	if (!has_kind(changes, FILE_ADDED) || !has_kind(changes, FILE_DELETED))
		return true;

	g_autoptr(GString) said =
		git_run(&git, err, "-c", RENAME_LIMIT, "-c", ALL_AS_TEXT, "diff-tree", "-r", "-z",
			"-M", "--diff-filter=R", "--numstat", from, to, NULL);
	if (!said)
		return false;
	take_renames(changes, said, NULL);
	return true;
}

bool shadow_find_copies(const struct shadow_repo *repo, const char *from, const char *to,
			struct file_changes *changes, GError **err)
{
	const struct git git = shadow_git(repo);
	g_autoptr(GString) said =
		git_run(&git, err, "-c", RENAME_LIMIT, "-c", ALL_AS_TEXT, "diff-tree", "-r", "-z",
			"-C", "--find-copies-harder", "--no-rename-empty", "--diff-filter=CR",
			"--numstat", from, to, NULL);

	if (!said)
		return false;
	take_renames(changes, said, NULL);
	return true;
}

/* The counts follow the two items of each change, and any renames follow those. */
struct file_changes *git_parse_counted_changes(const GString *said)
{
	struct file_changes *changes = git_parse_changes(said);
	const char *item = NULL;

	for (guint i = 0; i < 2 * changes->count; i++)
		git_next(said, &item);
	for (guint i = 0; i < changes->count && git_next(said, &item); i++)
		take_count(&changes->items[i], item);
	if (changes->count)
		take_renames(changes, said, item);
	return changes;
}

/* Counts each change that git calls binary and we do not, and adds its path to `paths`. */
static bool count_text_with_nuls(const struct shadow_repo *repo, const char *from, const char *to,
				 struct file_changes *changes, GStrvBuilder *paths, GError **err)
{
	const struct git git = shadow_git(repo);
	g_autoptr(GHashTable) text = find_text_blobs(repo, changes, err);

	if (!text)
		return false;
	if (!g_hash_table_size(text))
		return true;
	g_autoptr(GString) counts = git_run(&git, err, "-c", ALL_AS_TEXT, "diff-tree", "-r", "-z",
					    "--no-renames", "--numstat", from, to, NULL);
	if (!counts)
		return false;

	const char *item = NULL;
	for (guint i = 0; i < changes->count && git_next(counts, &item); i++) {
		struct file_change *change = &changes->items[i];
		/* One side is enough, or adding noise to a source file would hide its change. */
		const bool has_text = g_hash_table_contains(text, change->blob) ||
				      g_hash_table_contains(text, change->old_blob);
		if (change->binary && has_text) {
			take_count(change, item);
			g_strv_builder_add(paths, change->path);
		}
	}
	return true;
}

static struct file_changes *count_changes(const struct shadow_repo *repo, const char *from,
					  const char *to, GStrvBuilder *text_with_nuls,
					  GError **err)
{
	const struct git git = shadow_git(repo);
	g_autoptr(GString) said = git_run(&git, err, "diff-tree", "-r", "-z", "--no-renames",
					  "--raw", "--numstat", from, to, NULL);

	if (!shadow_git_succeeded(repo, said, (const char *[]){ from, to }, err))
		return NULL;

	g_autoptr(FileChanges) changes = git_parse_counted_changes(said);
	if (!count_text_with_nuls(repo, from, to, changes, text_with_nuls, err))
		return NULL;
	return g_steal_pointer(&changes);
}

struct file_changes *shadow_changes(const struct shadow_repo *repo, const char *from,
				    const char *to, GError **err)
{
	g_autoptr(GStrvBuilder) text_with_nuls = g_strv_builder_new();
	g_autoptr(FileChanges) changes = count_changes(repo, from, to, text_with_nuls, err);

	if (!changes || !shadow_find_renames(repo, from, to, changes, err))
		return NULL;
	return g_steal_pointer(&changes);
}

/* Lists the old name of each renamed file that `effects` takes out. */
static char **list_old_names(const struct file_changes *changes, const struct file_changes *effects)
{
	g_autoptr(GHashTable) dropped = file_changes_paths(effects);
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (change->rename.from && g_hash_table_contains(dropped, change->path))
			g_strv_builder_add(names, change->rename.from);
	}
	return g_strv_builder_end(names);
}

/* A path may be a folder, or be spelt in several ways, so git is asked which files it took out. */
char *shadow_drop_files(const struct shadow_repo *repo, const char *base, const char *tree,
			const char *const *paths, GError **err)
{
	g_autoptr(FileChanges) changes = shadow_changes_uncounted(repo, base, tree, err);

	if (!changes || !shadow_find_renames(repo, base, tree, changes, err))
		return NULL;
	g_autofree char *dropped = shadow_drop(repo, base, tree, paths, err);
	if (!dropped)
		return NULL;
	g_autoptr(FileChanges) effects = shadow_changes_uncounted(repo, tree, dropped, err);
	if (!effects)
		return NULL;

	g_auto(GStrv) old_names = list_old_names(changes, effects);
	if (!*old_names)
		return g_steal_pointer(&dropped);
	return shadow_drop(repo, base, dropped, text_list(old_names), err);
}

static bool write_patch(const struct git *git, const char *text_option, const char *from,
			const char *to, GError **err)
{
	return git_ok(git_run(git, err, "-c", RENAME_LIMIT, "diff-tree", "-r", "-p", "-M",
			      text_option, from, to, NULL));
}

/* Git takes all files as text or none, so those with NULs follow in a second patch. */
static bool write_patch_with_nuls(const struct shadow_repo *repo, const char *from, const char *to,
				  const struct sink *sink, GError **err)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autoptr(FileChanges) changes = count_changes(repo, from, to, builder, err);
	g_auto(GStrv) text_with_nuls = g_strv_builder_end(builder);
	struct git git = shadow_git(repo);

	if (!changes)
		return false;
	git.sink = sink;
	if (!*text_with_nuls)
		return write_patch(&git, "--no-text", from, to, err);

	g_autofree char *halfway = shadow_drop(repo, from, to, text_list(text_with_nuls), err);
	if (!halfway)
		return false;
	return write_patch(&git, "--no-text", from, halfway, err) &&
	       write_patch(&git, "--text", halfway, to, err);
}

/* A sink that stops taking bytes once it has more than `limit`. */
struct limited_sink {
	struct sink sink;
	GString *text;
	size_t limit;
};

static bool append_until_limit(const struct sink *sink, struct span bytes)
{
	const struct limited_sink *limited = (const struct limited_sink *)sink;

	g_string_append_len(limited->text, bytes.start, (gssize)bytes.len);
	return limited->text->len <= limited->limit;
}

/* Looking for text with NULs compares every file once more, and most patches have no binary one. */
bool shadow_patch(const struct shadow_repo *repo, const char *from, const char *to,
		  const struct sink *sink, GError **err)
{
	g_autoptr(GString) patch = g_string_new(NULL);
	const struct limited_sink held = { { append_until_limit }, patch, MAX_HELD_PATCH };
	struct git git = shadow_git(repo);

	git.sink = &held.sink;
	if (!write_patch(&git, "--no-text", from, to, NULL) || patch->len > MAX_HELD_PATCH ||
	    memmem(patch->str, patch->len, BINARY_LINE, strlen(BINARY_LINE)))
		return write_patch_with_nuls(repo, from, to, sink, err);
	/* A sink that refuses bytes has had enough, as it has when git writes to it. */
	sink->write(sink, span_of_string(patch));
	return true;
}

char *shadow_patch_text(const struct shadow_repo *repo, const char *from, const char *to,
			size_t limit, GError **err)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const struct limited_sink limited = { { append_until_limit }, text, limit };

	if (!shadow_patch(repo, from, to, &limited.sink, err))
		return NULL;
	g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
	return text_cut(valid, limit);
}
