#include "git/checkout/private_copies.h"

#include "base/text.h"
#include "git/checkout/private_paths.h"
#include "git/index_paths.h"

#include <sys/stat.h>

/* Git seeks a source only for a new file, so a changed file gets a new one as its stand-in here. */
#define STAND_INS SHADOW_LANDING_TEMP "/"

/* The search for copies compares all files, so it is made only if one is or was private. */
static bool has_private_file(const struct shadow_repo *repo)
{
	g_autofree char *index = g_build_filename(repo->dir, SHADOW_INDEX, NULL);
	struct git git = shadow_git(repo);

	git.index = index;

	g_autoptr(GString) paths = index_paths_list(&git, NULL);
	return !paths || private_paths_are_among(repo->workspace, paths);
}

static bool note_sources(const struct shadow_repo *repo, const struct file_changes *files,
			 GError **err)
{
	for (guint i = 0; i < files->count; i++) {
		struct file_change file = files->items[i];
		if (g_str_has_prefix(file.path, STAND_INS))
			file.path += strlen(STAND_INS);
		if (file.rename.from && !text_is(file.rename.from, file.path) &&
		    !private_paths_note_rename(repo->workspace, file.rename.from, &file, err))
			return false;
	}
	return true;
}

static bool note_copies_from(const struct shadow_repo *repo, const char *from, const char *to,
			     const struct file_changes *files, GError **err)
{
	g_autoptr(FileChanges) found = file_changes_duplicate(files);

	return shadow_find_copies(repo, from, to, found, err) && note_sources(repo, found, err);
}

/* A private file may have changed since it was copied, so the bases are searched too. */
static bool note_copies(const struct shadow_repo *repo, const struct landing_plan *plan,
			const char *to, const struct file_changes *files, GError **err)
{
	if (!files->count)
		return true;
	for (guint i = 0; plan->bases && i < plan->bases->len; i++)
		if (!note_copies_from(repo, plan->bases->pdata[i], to, files, err))
			return false;
	return note_copies_from(repo, plan->from, to, files, err);
}

/* Where a new file has two sources, the one that it replaces counts. */
static bool note_new_files(const struct shadow_repo *repo, const struct landing_plan *plan,
			   GError **err)
{
	g_autoptr(FileChanges) changes = file_changes_duplicate(plan->changes);
	g_autoptr(FileChanges) others = file_changes_new();

	if (!shadow_find_renames(repo, plan->from, plan->to, changes, err))
		return false;
	for (guint i = 0; i < changes->count; i++)
		if (changes->items[i].kind == FILE_ADDED && !changes->items[i].rename.from)
			file_changes_add(others, &changes->items[i]);
	return note_sources(repo, changes, err) && note_copies(repo, plan, plan->to, others, err);
}

static bool note_changed_files(const struct shadow_repo *repo, const struct landing_plan *plan,
			       GError **err)
{
	g_autoptr(FileChanges) stand_ins = file_changes_new();
	g_autoptr(GString) entries = g_string_new(NULL);

	for (guint i = 0; i < plan->changes->count; i++) {
		struct file_change change = plan->changes->items[i];
		if (change.kind == FILE_ADDED || !S_ISREG(change.mode))
			continue;
		g_autofree char *path = g_strconcat(STAND_INS, change.path, NULL);
		change.path = path;
		file_changes_add(stand_ins, &change);
		shadow_entries_add(entries, change.mode, change.blob, path);
	}

	g_autofree char *to = shadow_put_entries(repo, plan->to, entries, err);
	return to && note_copies(repo, plan, to, stand_ins, err);
}

bool private_copies_note(const struct shadow_repo *repo, const struct landing_plan *plan,
			 GError **err)
{
	if (!private_paths_have_notes(repo->workspace) && !has_private_file(repo))
		return true;
	return note_new_files(repo, plan, err) && note_changed_files(repo, plan, err);
}
