#include "workcopy/data_in_outputs.h"

#include "base/text.h"
#include "workcopy/ignored_paths.h"

struct data_finder {
	const struct shadow_repo *repo;
	GHashTable *project_names; /* NULL until it is needed */
};

struct data_finder *data_finder_new(const struct shadow_repo *repo)
{
	struct data_finder *finder = g_new(struct data_finder, 1);

	*finder = (struct data_finder){ repo };
	return finder;
}

void data_finder_free(struct data_finder *finder)
{
	if (!finder)
		return;
	g_clear_pointer(&finder->project_names, g_hash_table_unref);
	g_free(finder);
}

/* Returns the set of the names of the files and folders that git does not ignore. */
static GHashTable *read_project_names(const struct shadow_repo *repo)
{
	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) paths = ignored_paths_list_others(repo);

	for (const char *path = NULL; paths && git_next(paths, &path);) {
		g_autofree char **parts = g_strsplit(path, "/", -1);
		for (char **part = parts; *part; part++)
			g_hash_table_add(names, *part);
	}
	return names;
}

static bool is_name_in_project(struct data_finder *finder, const char *name)
{
	if (!finder->project_names)
		finder->project_names = read_project_names(finder->repo);
	return g_hash_table_contains(finder->project_names, name);
}

bool data_finder_passes_over(const FTSENT *entry)
{
	if (entry->fts_info != FTS_D)
		entry = entry->fts_parent;
	for (; entry->fts_level > 0; entry = entry->fts_parent)
		if (ignored_name_is("foldersOfTools", entry->fts_name))
			return true;
	return false;
}

/* A name of the data lists, and the pattern that it matches. */
struct name_match {
	const char *pattern; /* NULL for any other name */
	bool is_private;
};

static struct name_match match_name(const char *name, const char *data_list,
				    const char *private_list)
{
	const char *pattern = ignored_name_pattern(data_list, name);

	if (pattern)
		return (struct name_match){ pattern };
	return (struct name_match){ ignored_name_pattern(private_list, name), .is_private = true };
}

/* People put things at the top of the folder. Further down, only a few names leave no doubt. */
static struct name_match match_entry(const FTSENT *entry)
{
	const char *name = entry->fts_name;

	if (entry->fts_info == FTS_D && entry->fts_level == 1)
		return match_name(name, "dataFolders", "privateFolders");
	if (entry->fts_info != FTS_F)
		return (struct name_match){ 0 };

	const bool is_program = (entry->fts_statp->st_mode & S_IXUSR) && !strchr(name, '.');
	if (entry->fts_level == 1 && !is_program)
		return match_name(name, "dataFiles", "privateFiles");
	return match_name(name, "dataDeepInOutputs", "privateDeepInOutputs");
}

struct found_data data_finder_judge(struct data_finder *finder, const char *folder,
				    const FTSENT *entry)
{
	if (entry->fts_level == 0)
		return (struct found_data){ 0 };

	const struct name_match match = match_entry(entry);
	if (!match.pattern || ignored_name_is("buildRecords", entry->fts_name))
		return (struct found_data){ 0 };
	if (data_finder_passes_over(entry) || is_name_in_project(finder, entry->fts_name))
		return (struct found_data){ 0 };

	struct found_data found = { .is_private = match.is_private };
	if (entry->fts_info == FTS_D)
		found.kind = g_strdup_printf("%s/%s/", folder, entry->fts_name);
	else
		found.kind = g_strdup_printf("%s/**/%s", folder, match.pattern);
	return found;
}
