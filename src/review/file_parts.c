#include "review/file_parts.h"

#include "base/file.h"
#include "base/text.h"

#include <unistd.h>

static struct split_file split_text(const GString *text, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GString) part = g_string_new(NULL);
	g_autoptr(GString) rest = g_string_new(NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GError) error = NULL;
	int taken = 0;

	g_regex_match_full(regex, text->str, (gssize)text->len, 0, 0, &match, &error);
	while (!error && g_match_info_matches(match)) {
		g_autofree char *matched = g_match_info_fetch(match, 0);
		int start = 0, end = 0;
		g_match_info_fetch_pos(match, 0, &start, &end);
		g_string_append_len(rest, text->str + taken, start - taken);
		g_string_append_printf(part, "%s\n", g_strchomp(matched));
		taken = end;
		g_match_info_next(match, &error);
	}
	if (error)
		return (struct split_file){ 0 };
	g_string_append_len(rest, text->str + taken, (gssize)text->len - taken);
	return (struct split_file){ g_steal_pointer(&part), g_steal_pointer(&rest) };
}

static struct split_file split_blob(const struct shadow_repo *repo, const char *blob, unsigned mode,
				    const char *pattern)
{
	const struct git git = shadow_git(repo);

	if (mode == GIT_MODE_ABSENT)
		return (struct split_file){ g_string_new(NULL), g_string_new(NULL) };
	if (mode == GIT_MODE_SYMLINK)
		return (struct split_file){ 0 };
	g_autoptr(GString) content = git_run(&git, NULL, "cat-file", "blob", blob, NULL);
	if (!content)
		return (struct split_file){ 0 };
	return split_text(content, pattern);
}

struct split_change split_change_read(const struct shadow_repo *repo,
				      const struct file_change *change, const char *pattern)
{
	return (struct split_change){ split_blob(repo, change->old_blob, change->old_mode, pattern),
				      split_blob(repo, change->blob, change->mode, pattern) };
}

static void split_file_clear(struct split_file *file)
{
	if (!file->part)
		return;
	g_string_free(g_steal_pointer(&file->part), TRUE);
	g_string_free(g_steal_pointer(&file->rest), TRUE);
}

void split_change_clear(struct split_change *split)
{
	split_file_clear(&split->old);
	split_file_clear(&split->new);
}

bool file_parts_join(const struct shadow_repo *repo, const struct joined_file *file,
		     GString *entries, GError **err)
{
	g_autoptr(GString) content = g_string_new_len(file->rest->str, (gssize)file->rest->len);
	struct git git = shadow_git(repo);

	g_string_append_printf(content, "\n%s", file->part->str);
	git.input = span_of_string(content);
	g_autofree char *blob = git_line(git_run(&git, err, "hash-object", "-w", "--stdin", NULL));
	if (!blob)
		return false;

	g_autofree char *entry = g_strdup_printf("%o %s\t%s", file->mode, blob, file->path);
	git_add_item(entries, entry);
	return true;
}

static char *write_tree(struct git git, const char *tree, const GString *entries, GError **err)
{
	if (!git_ok(git_run(&git, err, "read-tree", tree, NULL)))
		return NULL;
	git.input = span_of_string(entries);
	if (!git_ok(git_run(&git, err, "update-index", "-z", "--index-info", NULL)))
		return NULL;
	git.input = (struct span){ 0 };
	return git_line(git_run(&git, err, "write-tree", NULL));
}

char *file_parts_put(const struct shadow_repo *repo, const char *tree, const GString *entries,
		     GError **err)
{
	if (!entries->len)
		return g_strdup(tree);

	g_autofree char *index = g_strdup_printf("%s/index.%d", repo->dir, (int)gettid());
	const struct git git = { repo->dir, repo->dir, repo->dir, index };
	char *changed = write_tree(git, tree, entries, err);
	unlink(index);
	return changed;
}
