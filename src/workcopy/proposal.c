#include "workcopy/proposal.h"

#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "workcopy/data_in_outputs.h"

#include <fts.h>

#define SAMPLED_FILES 200      /* of a folder whose name says nothing */
#define SEARCHED_ENTRIES 20000 /* of a folder of outputs, for the data that is listed */

enum judgement {
	PROPOSED,
	LEFT_AS_SECRET,
	LEFT_AS_DATA,
	LEFT_AS_PRIVATE,
	LEFT_AS_REPOSITORY,
};

static const char *const reasons[] = {
	[LEFT_AS_SECRET] = "secret",
	[LEFT_AS_DATA] = "data",
	[LEFT_AS_PRIVATE] = "private",
	[LEFT_AS_REPOSITORY] = "repository",
};

static enum judgement judge_file_name(const char *path)
{
	if (ignored_name_is("buildRecords", path))
		return PROPOSED;
	if (ignored_name_is("dataFiles", path))
		return LEFT_AS_DATA;
	if (ignored_name_is("privateFiles", path))
		return LEFT_AS_PRIVATE;
	return PROPOSED;
}

/* A folder is left out if at least half of its first files would be. */
static enum judgement judge_content(char *folder)
{
	FTS *walk = fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	enum judgement reason = PROPOSED;
	int files = 0, left_out = 0;

	if (!walk)
		return PROPOSED;
	for (const FTSENT *entry; files < SAMPLED_FILES && (entry = fts_read(walk));) {
		if (entry->fts_info != FTS_F)
			continue;
		enum judgement judgement = judge_file_name(entry->fts_name);
		if (secret_name_of(entry->fts_name) == NAME_SECRET)
			judgement = LEFT_AS_SECRET;
		files++;
		if (judgement != PROPOSED) {
			reason = judgement;
			left_out++;
		}
	}
	fts_close(walk);
	return 2 * left_out >= files ? reason : PROPOSED;
}

static bool holds_configured_build(const char *folder)
{
	g_auto(GStrv) names = file_list(folder);

	for (char **name = names; *name; name++)
		if (ignored_name_is("configuredMarks", *name))
			return true;
	return false;
}

static enum judgement judge_folder(const char *root, const struct ignored_path *folder)
{
	g_autofree char *full = g_build_filename(root, folder->path, NULL);
	g_autofree char *git = g_build_filename(full, ".git", NULL);

	if (secret_folder(folder->path))
		return LEFT_AS_SECRET;
	if (file_exists(git))
		return LEFT_AS_REPOSITORY;
	if (folder->role != IGNORED_OUTPUT || ignored_name_is("outputFolders", folder->path))
		return PROPOSED;
	if (ignored_name_is("dataFolders", folder->path))
		return LEFT_AS_DATA;
	if (ignored_name_is("privateFolders", folder->path))
		return LEFT_AS_PRIVATE;
	if (holds_configured_build(full))
		return PROPOSED;
	return judge_content(full);
}

/* A file with an ordinary name is judged by the folders that it is in, as data/x.json is. */
static enum judgement judge_parents(const char *path)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);

	for (char **name = names; name[1]; name++) {
		if (ignored_name_is("dataFolders", *name))
			return LEFT_AS_DATA;
		if (ignored_name_is("privateFolders", *name))
			return LEFT_AS_PRIVATE;
	}
	return PROPOSED;
}

static enum judgement judge(const char *root, int root_fd, const struct ignored_path *ignored)
{
	enum judgement judgement;

	/* Each such file is examined for secrets when it is copied. */
	if (!ignored->is_folder && ignored_name_is("filesEverywhere", ignored->path))
		return PROPOSED;
	if (ignored->is_folder)
		judgement = judge_folder(root, ignored);
	else if (secret_file(root_fd, ignored->path))
		judgement = LEFT_AS_SECRET;
	else
		judgement = judge_file_name(ignored->path);
	if (judgement != PROPOSED || ignored->role != IGNORED_OUTPUT)
		return judgement;
	return judge_parents(ignored->path);
}

/* This takes `text`. */
static void add_once(GStrvBuilder *list, GHashTable *seen, char *text)
{
	if (g_hash_table_add(seen, text))
		g_strv_builder_add(list, text);
}

bool proposal_leaves_out_data_in(const char *root, const struct ignored_path *ignored)
{
	if (!ignored->is_folder || ignored->role != IGNORED_OUTPUT)
		return false;
	return judge_folder(root, ignored) == PROPOSED && judge_parents(ignored->path) == PROPOSED;
}

static void list_data_in(struct data_finder *finder, const char *root, const char *folder,
			 GStrvBuilder *left_out, GHashTable *seen)
{
	g_autofree char *full = g_build_filename(root, folder, NULL);
	FTS *walk = fts_open((char *[]){ full, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	int entries = 0;

	if (!walk)
		return;
	for (FTSENT *entry; entries++ < SEARCHED_ENTRIES && (entry = fts_read(walk));) {
		const struct found_data found = data_finder_judge(finder, folder, entry);
		const enum judgement reason = found.is_private ? LEFT_AS_PRIVATE : LEFT_AS_DATA;
		g_autofree char *kind = found.kind;
		if (kind && g_utf8_validate(kind, -1, NULL))
			add_once(left_out, seen, g_strdup_printf("%s (%s)", kind, reasons[reason]));
		if (entry->fts_info == FTS_D && (kind || data_finder_passes_over(entry)))
			fts_set(walk, entry, FTS_SKIP);
	}
	fts_close(walk);
}

struct proposal proposal_make(const struct shadow_repo *repo)
{
	const char *root = repo->workspace->root;
	autofd int root_fd = file_open_folder(root);
	g_autoptr(GArray) paths = ignored_paths_list(repo);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GStrvBuilder) kinds = g_strv_builder_new();
	g_autoptr(GStrvBuilder) left_out = g_strv_builder_new();
	g_autoptr(DataFinder) finder = data_finder_new(repo);

	for (guint i = 0; i < paths->len; i++) {
		const struct ignored_path *ignored = &g_array_index(paths, struct ignored_path, i);
		/* The list is kept as JSON, which cannot hold such a name. */
		if (!g_utf8_validate(ignored->kind, -1, NULL))
			continue;
		const enum judgement judgement = judge(root, root_fd, ignored);
		if (judgement == PROPOSED)
			add_once(kinds, seen, g_strdup(ignored->kind));
		else
			add_once(left_out, seen,
				 g_strdup_printf("%s (%s)", ignored->kind, reasons[judgement]));
		if (judgement == PROPOSED && ignored->is_folder && ignored->role == IGNORED_OUTPUT)
			list_data_in(finder, root, ignored->path, left_out, seen);
	}
	return (struct proposal){ g_strv_builder_end(kinds), g_strv_builder_end(left_out) };
}

void proposal_clear(struct proposal *proposal)
{
	g_clear_pointer(&proposal->kinds, g_strfreev);
	g_clear_pointer(&proposal->left_out, g_strfreev);
}
