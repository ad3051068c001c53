#include "git/unresolved.h"

#include "base/text.h"
#include "git/merge.h"

#define NOTE                                                                                       \
	"This file stands for a conflict in the file beside it. Remove it once that is settled.\n"

static const struct {
	const char *name; /* in markers and in the names of helpers */
	const char *words;
	enum side other;
} sides[] = {
	[SIDE_PROJECT] = { "project", "the project", SIDE_RESULT },
	[SIDE_RESULT] = { "result", "the result", SIDE_PROJECT },
	[SIDE_EDITS] = { "your-edits", "your edits", SIDE_NEWER_RESULT },
	[SIDE_NEWER_RESULT] = { "newer-result", "the newer result", SIDE_EDITS },
	[SIDE_FOLDER] = { "folder", "the opened folder", SIDE_SHELL },
	[SIDE_SHELL] = { "shell", "the shell", SIDE_FOLDER },
};

enum helper_kind {
	HELPER_BINARY,
	HELPER_SYMLINK,
	HELPER_MODE,
	HELPER_DELETED,
	HELPER_MOVED,
	HELPER_OF_GIT,
};

static const struct {
	const char *before, *after; /* the side's name in a helper's; the second is a pattern */
	const char *conflict;
	bool is_note;
} kinds[] = {
	[HELPER_BINARY] = { "binary-in-", "", "is binary, and both sides changed it" },
	[HELPER_SYMLINK] = { "symlink-in-", "", "is a symlink with two targets" },
	[HELPER_MODE] = { "mode-in-", "", "is executable on one side only" },
	[HELPER_DELETED] = { "deleted-in-", "", "was deleted in", .is_note = true },
	[HELPER_MOVED] = { "moved-in-", "", "was given another name in", .is_note = true },
	[HELPER_OF_GIT] = { "", MERGE_LABEL_END,
			    "is a folder or a symlink on one side, and not on the other" },
};

static enum helper_kind kind_of(const struct conflicted_path *conflicted)
{
	const struct conflicted_version *ours = &conflicted->sides[0];
	const struct conflicted_version *theirs = &conflicted->sides[1];

	if (!ours->blob || !theirs->blob)
		return conflicted->base.blob ? HELPER_DELETED : HELPER_MOVED;
	if (theirs->mode == GIT_MODE_SYMLINK)
		return HELPER_SYMLINK;
	return text_is(ours->blob, theirs->blob) ? HELPER_MODE : HELPER_BINARY;
}

static bool needs_helper(const struct shadow_repo *repo, const char *tree,
			 const struct conflicted_path *conflicted)
{
	/* The old name of a file that both sides renamed is in neither, and its new names get
	 * notes. */
	if (conflicted->is_set_aside || (!conflicted->sides[0].blob && !conflicted->sides[1].blob))
		return false;
	return kind_of(conflicted) != HELPER_BINARY ||
	       !merge_left_markers(repo, tree, conflicted->path);
}

/* `first` is the first side of the merge, which the path holds if that side has a file there. */
static void add_helper(GString *entries, const struct conflicted_path *conflicted, enum side first,
		       const char *note)
{
	const enum helper_kind kind = kind_of(conflicted);
	const enum side side = conflicted->sides[0].blob ? sides[first].other : first;
	g_autofree char *path =
		g_strconcat(conflicted->path, "~", kinds[kind].before, sides[side].name, NULL);

	if (kinds[kind].is_note)
		shadow_entries_add(entries, GIT_MODE_PLAIN, note, path);
	else
		shadow_entries_add(entries, conflicted->sides[1].mode, conflicted->sides[1].blob,
				   path);
}

bool unresolved_merge(const struct shadow_repo *repo, const char *base, enum side side,
		      const char *ours, const char *theirs, struct merge_result *merge,
		      GError **err)
{
	const struct merge_side named[] = { { ours, sides[side].name },
					    { theirs, sides[sides[side].other].name } };
	g_autoptr(GString) entries = g_string_new(NULL);

	if (!merge_sides(repo, base, named, merge, err))
		return false;
	if (!merge->conflicts)
		return true;

	g_autofree char *note = shadow_store(repo, span_of(NOTE), err);
	if (!note)
		return false;
	for (guint i = 0; i < merge->paths->len; i++) {
		const struct conflicted_path *conflicted =
			&g_array_index(merge->paths, struct conflicted_path, i);
		if (needs_helper(repo, merge->tree, conflicted))
			add_helper(entries, conflicted, side, note);
	}
	text_take(&merge->tree, shadow_put_entries(repo, merge->tree, entries, err));
	return merge->tree != NULL;
}

struct helper {
	enum helper_kind kind;
	enum side side; /* the one that the conflict's path does not hold */
};

static bool read_helper(const struct file_change *file, struct helper *helper)
{
	const char *tilde = strrchr(file->path, '~');

	if (!tilde || file->kind != FILE_ADDED)
		return false;
	for (helper->kind = 0; helper->kind < COUNT(kinds); helper->kind++) {
		for (helper->side = 0; helper->side < COUNT(sides); helper->side++) {
			g_autofree char *pattern = g_strconcat(
				"^~", kinds[helper->kind].before, sides[helper->side].name,
				kinds[helper->kind].after, "$", NULL);
			if (g_regex_match_simple(pattern, tilde, G_REGEX_RAW, 0))
				return true;
		}
	}
	return false;
}

bool unresolved_is_helper(const struct file_change *file)
{
	struct helper helper;

	return read_helper(file, &helper);
}

static char *describe_helper(const struct helper *helper, const char *name, const char *path)
{
	const char *conflict = kinds[helper->kind].conflict;
	const char *aside = sides[helper->side].words;
	const char *held = sides[sides[helper->side].other].words;

	if (kinds[helper->kind].is_note)
		return g_strdup_printf(
			"%s %s %s, and is here as in %s; keep or remove it, and remove %s.", path,
			conflict, aside, held, name);
	return g_strdup_printf(
		"%s %s. It is here as in %s, and %s has it as in %s; put that in its "
		"place, or remove that.",
		path, conflict, held, name, aside);
}

static char *join_or_null(GPtrArray *texts, const char *separator)
{
	if (!texts->len)
		return NULL;
	g_ptr_array_add(texts, NULL);
	return g_strjoinv(separator, (char **)texts->pdata);
}

struct unresolved unresolved_find(const struct shadow_repo *repo, const char *tree,
				  const struct file_changes *files)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) marked = g_ptr_array_new();

	for (guint i = 0; i < files->count; i++) {
		const struct file_change *file = &files->items[i];
		const bool is_plain = file->kind != FILE_DELETED && file->mode != GIT_MODE_SYMLINK;
		struct helper helper;
		if (read_helper(file, &helper)) {
			char *path = g_strndup(file->path,
					       (size_t)(strrchr(file->path, '~') - file->path));
			g_ptr_array_add(paths, path);
			g_ptr_array_add(sentences, describe_helper(&helper, file->path, path));
		} else if (is_plain && merge_left_markers(repo, tree, file->path)) {
			g_ptr_array_add(paths, g_strdup(file->path));
			g_ptr_array_add(marked, file->path);
		}
	}

	g_autofree char *with_markers = join_or_null(marked, ", ");
	if (with_markers)
		g_ptr_array_insert(
			sentences, 0,
			g_strdup_printf("Resolve the conflict markers in: %s.", with_markers));
	return (struct unresolved){ join_or_null(paths, ", "), join_or_null(sentences, " ") };
}

void unresolved_clear(struct unresolved *unresolved)
{
	g_free(unresolved->paths);
	g_free(unresolved->advice);
	*unresolved = (struct unresolved){ 0 };
}
