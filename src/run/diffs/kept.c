/*
 * A plan's folder holds:
 *	FROM-TO		the checksum of the list of changes between these trees
 *	SUM.patch	the patch for that list
 *	SUM.changes	the list with its counts of lines
 *	merge		the key and the two trees of the last merge
 * Editing an unrelated file in the checkout changes both trees of a plan's diff but not the list,
 * so the slow parts are not made again.
 */
#include "run/diffs/kept.h"

#include "base/file.h"
#include "base/text.h"
#include "git/diff.h"
#include "run/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define KEPT_DIFFS_FOLDER "diffs" /* in the state folder; it has a folder for each journal */
#define SUM_LENGTH 64
#define TREE_LENGTH 40
#define MAX_NOTE 256 /* bytes */

static char *path_of(const struct kept_diff *diff, const char *sum, const char *suffix)
{
	return workspace_path(diff->workspace, KEPT_DIFFS_FOLDER "/%s/%s.%s", diff->journal, sum,
			      suffix);
}

static char *path_of_sum(const struct kept_diff *diff)
{
	return workspace_path(diff->workspace, KEPT_DIFFS_FOLDER "/%s/%s-%s", diff->journal,
			      diff->from, diff->to);
}

/* A loss of power may have left the file short. */
static char *recall_sum(const struct kept_diff *diff)
{
	g_autofree char *path = path_of_sum(diff);
	g_autofree char *sum = file_read_text(path, MAX_NOTE, NULL);

	if (!sum || strlen(sum) != SUM_LENGTH)
		return NULL;
	return g_steal_pointer(&sum);
}

/* The list has each path with its modes and blobs, which is all that a patch depends on. */
static char *find_sum(const struct kept_diff *diff, const struct shadow_repo *repo, GError **err)
{
	char *sum = recall_sum(diff);

	if (sum)
		return sum;

	const struct git git = shadow_git(repo);
	g_autofree char *path = path_of_sum(diff);
	g_autoptr(GString) list = git_run(&git, err, "diff-tree", "-r", "-z", "--no-renames",
					  "--raw", diff->from, diff->to, NULL);
	if (!shadow_git_succeeded(repo, list, (const char *[]){ diff->from, diff->to }, err))
		return NULL;
	sum = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)list->str, list->len);
	file_save(path, span_of(sum), FILE_CACHED, NULL);
	return sum;
}

char *kept_diff_find(const struct kept_diff *diff)
{
	g_autofree char *sum = recall_sum(diff);

	if (!sum)
		return NULL;

	g_autofree char *path = path_of(diff, sum, "patch");
	if (!file_exists(path))
		return NULL;
	return g_steal_pointer(&path);
}

struct file_sink {
	struct sink sink;
	int fd;
	int *cause; /* takes the errno of a failed write */
};

static bool write_to_file(const struct sink *sink, struct span bytes)
{
	const struct file_sink *file = (const struct file_sink *)sink;

	if (!*file->cause && !file_write_all(file->fd, bytes))
		*file->cause = errno;
	return !*file->cause;
}

/* It is synced, because a patch that a loss of power cut short would hide changes. */
static bool write_patch(const struct kept_diff *diff, const struct shadow_repo *repo, int fd,
			const char *path, GError **err)
{
	int cause = 0;
	const struct file_sink file = { { write_to_file }, fd, &cause };

	if (!shadow_patch(repo, diff->from, diff->to, &file.sink, err))
		return false;
	if (!write_to_file(&file.sink, span_of("\n")))
		return fail(err, ERR_FAILED, "cannot write %s: %s", path, g_strerror(cause));
	if (fdatasync(fd) != 0)
		return fail_errno(err, "cannot write %s", path);
	return true;
}

static bool save_patch(const struct kept_diff *diff, const struct shadow_repo *repo,
		       const char *path, GError **err)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *temp = g_strconcat(path, ".XXXXXX", NULL);

	if (!file_make_folder(folder, 0700, err))
		return false;
	autofd int fd = g_mkstemp_full(temp, O_WRONLY | O_CLOEXEC, 0600);
	if (fd < 0)
		return fail_errno(err, "cannot write %s", path);

	bool saved = write_patch(diff, repo, fd, path, err);
	if (saved && rename(temp, path) != 0)
		saved = fail_errno(err, "cannot write %s", path);
	if (!saved)
		unlink(temp);
	return saved;
}

char *kept_diff_make(const struct kept_diff *diff, GError **err)
{
	g_autofree char *path = kept_diff_find(diff);

	if (path)
		return g_steal_pointer(&path);

	g_autoptr(ShadowRepo) repo = shadow_open(diff->workspace, err);
	if (!repo)
		return NULL;
	g_autofree char *sum = find_sum(diff, repo, err);
	if (!sum)
		return NULL;
	path = path_of(diff, sum, "patch");
	if (!file_exists(path) && !save_patch(diff, repo, path, err))
		return NULL;
	return g_steal_pointer(&path);
}

static bool print_file(int fd, size_t size, const struct sink *sink, GError **err)
{
	char block[1 << 16];

	while (size > 0) {
		const size_t length = MIN(size, sizeof(block));
		if (!file_read_all(fd, block, length))
			return fail_errno(err, "cannot read the saved diff");
		/* A sink that refuses bytes has had enough. */
		if (!sink->write(sink, (struct span){ block, length }))
			break;
		size -= length;
	}
	return true;
}

bool kept_diff_print(const struct kept_diff *diff, const struct sink *sink, GError **err)
{
	g_autofree char *path = kept_diff_find(diff);
	autofd int fd = -1;
	struct stat st;

	if (path && file_open_plain(path, &fd, &st, NULL) && st.st_size > 0)
		return print_file(fd, (size_t)st.st_size - strlen("\n"), sink, err);

	g_autoptr(ShadowRepo) repo = shadow_open(diff->workspace, err);
	return repo && shadow_patch(repo, diff->from, diff->to, sink, err);
}

/* This is the form of git_parse_counted_changes(). */
static void save_changes(const char *path, const struct file_changes *changes)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		g_string_append_printf(text, ":%06o %06o %s %s %c%c", change->old_mode,
				       change->mode, change->old_blob, change->blob,
				       (char)change->kind, '\0');
		git_add_item(text, change->path);
	}
	for (guint i = 0; i < changes->count; i++) {
		const struct file_change *change = &changes->items[i];
		if (change->binary)
			git_add_item(text, "-\t-");
		else
			g_string_append_printf(text, "%d\t%d%c", change->added, change->removed,
					       '\0');
	}
	for (guint i = 0; i < changes->count; i++) {
		const struct file_rename *rename = &changes->items[i].rename;
		if (!rename->from)
			continue;
		g_string_append_printf(text, "%d\t%d%c", rename->added, rename->removed, '\0');
		git_add_item(text, rename->from);
		git_add_item(text, changes->items[i].path);
	}
	file_save(path, span_of_string(text), FILE_DURABLE, NULL);
}

struct file_changes *kept_diff_changes(const struct kept_diff *diff, const struct shadow_repo *repo,
				       GError **err)
{
	g_autofree char *sum = find_sum(diff, repo, err);

	if (!sum)
		return NULL;

	g_autofree char *path = path_of(diff, sum, "changes");
	g_autoptr(GBytes) kept = file_read(path, G_MAXSSIZE, NULL);
	if (kept) {
		const struct span bytes = span_of_bytes(kept);
		g_autoptr(GString) text = g_string_new_len(bytes.start, (gssize)bytes.len);
		return git_parse_counted_changes(text);
	}

	struct file_changes *changes = shadow_changes(repo, diff->from, diff->to, err);
	if (changes)
		save_changes(path, changes);
	return changes;
}

static char *path_of_merge(const struct workspace *workspace, const char *journal)
{
	return workspace_path(workspace, KEPT_DIFFS_FOLDER "/%s/merge", journal);
}

void kept_merge_save(const struct kept_diff *merge, const char *key)
{
	g_autofree char *path = path_of_merge(merge->workspace, merge->journal);
	g_autofree char *note = g_strconcat(key, merge->from, merge->to, NULL);

	file_save(path, span_of(note), FILE_CACHED, NULL);
}

bool kept_merge_find(const struct workspace *workspace, const char *journal, const char *key,
		     char **from, char **to)
{
	g_autofree char *path = path_of_merge(workspace, journal);
	g_autofree char *note = file_read_text(path, MAX_NOTE, NULL);

	if (!note || !g_str_has_prefix(note, key))
		return false;

	const char *trees = note + strlen(key);
	if (strlen(trees) != (size_t)2 * TREE_LENGTH)
		return false;
	*from = g_strndup(trees, TREE_LENGTH);
	*to = g_strdup(trees + TREE_LENGTH);
	return true;
}

void kept_merge_forget(const struct workspace *workspace, const char *journal)
{
	g_autofree char *path = path_of_merge(workspace, journal);

	unlink(path);
}

void kept_merges_forget(const struct workspace *workspace)
{
	g_autofree char *folder = workspace_path(workspace, KEPT_DIFFS_FOLDER);
	g_auto(GStrv) names = file_list(folder);

	for (char **name = names; *name; name++)
		kept_merge_forget(workspace, *name);
}

void kept_diffs_prune(const struct workspace *workspace)
{
	g_autofree char *folder = workspace_path(workspace, KEPT_DIFFS_FOLDER);
	g_auto(GStrv) names = file_list(folder);
	g_auto(GStrv) open = journal_open_names(workspace);

	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		if (!g_strv_contains(text_list(open), *name))
			file_remove_tree(path);
	}
}
