#include "git/merge.h"

#include "base/text.h"

#define MAX_SEARCHED ((size_t)16 << 20) /* bytes of a file */
#define MARKER "^(<{7,}|>{7,}) ([0-9a-f]{40}|[a-z-]+" MERGE_LABEL_END ")"

/*
 * Git labels a side with the very word that names its commit. The form that `git describe` prints
 * may begin with any name, and needs no ref.
 */
static char *label_of(const struct shadow_repo *repo, const struct merge_side *side,
		      const char *parent, GError **err)
{
	g_autofree char *commit = shadow_commit(repo, side->tree, parent, err);

	if (!commit || !side->name)
		return g_steal_pointer(&commit);
	return g_strdup_printf("%s-0-g%.16s", side->name, commit);
}

static void conflicted_path_clear(void *data)
{
	struct conflicted_path *conflicted = data;

	g_free(conflicted->path);
	g_free(conflicted->base.blob);
	g_free(conflicted->sides[0].blob);
	g_free(conflicted->sides[1].blob);
}

/* `places` has the place of each path in the list, counted from 1. */
static struct conflicted_path *find_or_add(GArray *paths, GHashTable *places, const char *path)
{
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, path));

	if (!place) {
		const struct conflicted_path added = { g_strdup(path) };
		place = g_array_append_val(paths, added)->len;
		g_hash_table_insert(places, added.path, GUINT_TO_POINTER(place));
	}
	return &g_array_index(paths, struct conflicted_path, place - 1);
}

/* An item is "MODE BLOB STAGE<tab>PATH", and stage 1 is the base. */
static void take_version(GArray *paths, GHashTable *places, const char *item,
			 const char *const labels[2])
{
	g_auto(GStrv) words = g_strsplit_set(item, " \t", 4);

	if (g_strv_length(words) < 4)
		return;

	char *tilde = strrchr(words[3], '~');
	const bool is_set_aside =
		tilde && (text_is(tilde + 1, labels[0]) || text_is(tilde + 1, labels[1]));
	if (is_set_aside)
		*tilde = '\0';

	struct conflicted_path *conflicted = find_or_add(paths, places, words[3]);
	struct conflicted_version *version = &conflicted->base;
	if (*words[2] != '1')
		version = &conflicted->sides[*words[2] == '3'];
	version->mode = file_change_mode_parse(words[0]);
	text_take(&version->blob, g_strdup(words[1]));
	conflicted->is_set_aside |= is_set_aside;
}

/* The conflicts follow the tree's id in what git said. */
static void take_conflicts(struct merge_result *merge, const GString *said,
			   const char *const labels[2])
{
	g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
	GString *list = g_string_new(NULL);

	merge->paths = g_array_new(FALSE, FALSE, sizeof(struct conflicted_path));
	g_array_set_clear_func(merge->paths, conflicted_path_clear);
	for (const char *item = said->str; git_next(said, &item);)
		take_version(merge->paths, places, item, labels);
	for (guint i = 0; i < merge->paths->len; i++)
		g_string_append_printf(list, "%s%s", i ? ", " : "",
				       g_array_index(merge->paths, struct conflicted_path, i).path);
	merge->conflicts = g_string_free(list, FALSE);
}

bool merge_sides(const struct shadow_repo *repo, const char *base, const struct merge_side sides[2],
		 struct merge_result *merge, GError **err)
{
	const char *ours = sides[0].tree, *theirs = sides[1].tree;
	struct git git = shadow_git(repo);
	int conflicted = 0;

	*merge = (struct merge_result){ 0 };
	if (text_is(base, ours) || text_is(base, theirs) || text_is(ours, theirs)) {
		merge->tree = g_strdup(text_is(base, ours) ? theirs : ours);
		return true;
	}
	g_autofree char *root = shadow_commit(repo, base, NULL, err);
	if (!root)
		return false;
	g_autofree char *left = label_of(repo, &sides[0], root, err);
	if (!left)
		return false;
	g_autofree char *right = label_of(repo, &sides[1], root, err);
	if (!right)
		return false;

	git.status = &conflicted;
	g_autoptr(GString) said = git_run(&git, err, "merge-tree", "--write-tree", "-z",
					  "--no-messages", left, right, NULL);
	if (!said)
		return false;
	if (!*said->str)
		return fail(err, ERR_FAILED,
			    "git merge-tree gave no tree; it needs git 2.38 or later");
	merge->tree = g_strdup(said->str);
	if (conflicted)
		take_conflicts(merge, said, (const char *[]){ left, right });
	return true;
}

bool shadow_merge(const struct shadow_repo *repo, const char *base, const char *ours,
		  const char *theirs, struct merge_result *merge, GError **err)
{
	const struct merge_side sides[] = { { ours }, { theirs } };

	return merge_sides(repo, base, sides, merge, err);
}

bool merge_left_markers(const struct shadow_repo *repo, const char *tree, const char *path)
{
	g_autofree char *text = shadow_read(repo, tree, path, MAX_SEARCHED);

	return text && g_regex_match_simple(MARKER, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

void merge_result_clear(struct merge_result *merge)
{
	g_free(merge->tree);
	g_free(merge->conflicts);
	g_clear_pointer(&merge->paths, g_array_unref);
	*merge = (struct merge_result){ 0 };
}
