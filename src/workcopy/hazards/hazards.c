#include "workcopy/hazards/hazards.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/hazards/build_files.h"
#include "workcopy/hazards/deletions.h"
#include "workcopy/hazards/mentions.h"
#include "workcopy/hazards/unlisted_inputs.h"
#include "workcopy/file_times.h"

#include <fcntl.h>

static char *hazard_of_change(const struct sources *sources, const struct build_files *build_files)
{
	GHashTableIter iter;
	void *path;

	if (sources->deleted)
		return g_strdup_printf("the change deletes or renames %s", sources->deleted);
	if (sources->changed_link)
		return g_strdup_printf("the change alters the symlink %s", sources->changed_link);
	g_hash_table_iter_init(&iter, sources->changed);
	while (g_hash_table_iter_next(&iter, &path, NULL))
		if (build_files_have(build_files, path))
			return g_strdup_printf("the change alters %s", (const char *)path);
	return NULL;
}

/* Whether the build has objects that it may fail to make again after a change to a header. */
static bool may_miss_headers(const struct survey *survey)
{
	if (survey->was_configured || survey->has_dependency_files)
		return false;
	for (guint i = 0; i < survey->compiled->len; i++)
		if (g_str_has_suffix(survey_compiled(survey, i)->path, ".o"))
			return true;
	return false;
}

/* No old object has read a header that the checkout lacks. */
static char *find_changed_header(const struct survey *survey, const struct sources *sources)
{
	GHashTableIter iter;
	void *path;

	if (!may_miss_headers(survey))
		return NULL;
	g_hash_table_iter_init(&iter, sources->changed);
	while (g_hash_table_iter_next(&iter, &path, NULL)) {
		g_autofree char *full = g_build_filename(survey->workspace->root, path, NULL);
		if (ignored_name_is("headers", path) && file_exists(full))
			return g_strdup_printf("the change alters %s, and the build has no "
					       "dependency files",
					       (const char *)path);
	}
	return NULL;
}

static char *find_changed_input(const struct survey *survey, const struct sources *sources)
{
	g_autoptr(GPtrArray) changed = g_ptr_array_new();
	GHashTableIter iter;
	void *path;

	g_hash_table_iter_init(&iter, sources->changed);
	while (g_hash_table_iter_next(&iter, &path, NULL))
		g_ptr_array_add(changed, path);

	const char *input = unlisted_inputs_find(survey, sources, changed);
	if (!input)
		return NULL;
	return g_strdup_printf("the change alters %s, which make may not notice", input);
}

static bool is_loose_object(const struct compiled_file *file)
{
	return file->is_loose && g_str_has_suffix(file->path, ".o");
}

/* Make does not rebuild an object when its rule changes, so a later build may have left it. */
static gint64 oldest_object_beside(const struct survey *survey, const char *makefile)
{
	g_autofree char *folder = g_path_get_dirname(makefile);
	gint64 oldest = survey->last_build;

	for (guint i = 0; i < survey->compiled->len; i++) {
		const struct compiled_file *file = survey_compiled(survey, i);
		const bool is_below = text_is(folder, ".") || file_is_within(file->path, folder);
		if (is_below && is_loose_object(file))
			oldest = MIN(oldest, file->made_at);
	}
	return oldest;
}

static char *find_newer_input(const struct survey *survey, const struct sources *sources,
			      const struct build_files *build_files)
{
	autofd int root = file_open_folder(survey->workspace->root);
	const bool headers_count = may_miss_headers(survey);
	g_autoptr(GPtrArray) newer = g_ptr_array_new();
	const char *found = NULL;
	struct stat st;

	for (const char *path = NULL; !found && git_next(sources->paths, &path);) {
		gint64 built_at = survey->last_build;
		if (fstatat(root, path, &st, AT_SYMLINK_NOFOLLOW) != 0)
			continue;
		if (g_str_has_suffix(path, "akefile") && !survey->was_configured)
			built_at = oldest_object_beside(survey, path);
		if (time_changed(&st) <= built_at)
			continue;
		const bool is_header = headers_count && ignored_name_is("headers", path);
		if (is_header || S_ISLNK(st.st_mode) || build_files_have(build_files, path))
			found = path;
		g_ptr_array_add(newer, (char *)path);
	}
	if (!found)
		found = unlisted_inputs_find(survey, sources, newer);
	if (!found)
		return NULL;
	return g_strdup_printf("%s has changed since the checkout was built", found);
}

/* A name without its folders and extensions, which a source shares with its outputs. */
static char *stem_of(const char *path)
{
	const char *name = file_name(path);

	return g_strndup(name, strcspn(name, ".$"));
}

/* Returns the set of the stems of all that could be a source: the tree's files and generated C. */
static GHashTable *source_stems(const struct survey *survey, const struct sources *sources)
{
	GHashTable *stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (const char *path = NULL; git_next(sources->paths, &path);)
		if (!g_str_has_suffix(path, ".h"))
			g_hash_table_add(stems, stem_of(path));
	for (guint i = 0; i < survey->paths->len; i++) {
		const char *path = survey_path(survey, i)->ignored->path;
		if (g_str_has_suffix(path, ".c"))
			g_hash_table_add(stems, stem_of(path));
	}
	return stems;
}

/* This also finds the trace of a deleted file that git never knew. */
static char *find_object_without_source(const struct survey *survey, GHashTable *stems)
{
	/* A configured build lists its objects, and names them as it likes. */
	if (survey->was_configured)
		return NULL;
	for (guint i = 0; i < survey->compiled->len; i++) {
		const struct compiled_file *file = survey_compiled(survey, i);
		g_autofree char *stem = stem_of(file->path);
		if (is_loose_object(file) && !g_hash_table_contains(stems, stem))
			return g_strdup_printf("the checkout has %s, but no source of that name",
					       file->path);
	}
	return NULL;
}

/* A build may read a file by its name, by a wildcard for its extension, or with its folder. */
static void add_ways_to_name(GString *lines, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *top = g_strndup(path, strcspn(path, "/"));
	const char *extension = strrchr(name, '.');

	g_string_append_printf(lines, "%s\n%s\n", name, top);
	if (extension)
		g_string_append_printf(lines, "*%s\n", extension);
}

/* Whether a file of the checkout that could take part in a build holds any of these lines. */
static bool is_named_by_a_source(const struct shadow_repo *repo, const GString *lines)
{
	g_autoptr(GString) found = mentions_search(repo, lines);

	if (!found)
		return true;
	for (const char *path = NULL; git_next(found, &path);)
		if (!ignored_name_is("neverGenerators", path))
			return true;
	return false;
}

/*
 * A build that has nothing to do writes nothing. So a deleted document that counted would go on
 * counting until the next change of a source.
 */
static const char *find_deletion_since_build(const struct survey *survey,
					     const struct sources *sources, const GArray *deletions)
{
	g_autoptr(GString) names = g_string_new(NULL);
	const char *document = NULL;

	for (guint i = 0; i < deletions->len; i++) {
		const struct deletion *deletion = &g_array_index(deletions, struct deletion, i);
		if (deletion->latest <= survey->last_build)
			continue;
		if (!ignored_name_is("documents", deletion->path))
			return deletion->path;
		document = deletion->path;
		add_ways_to_name(names, document);
	}
	if (document && is_named_by_a_source(sources->repo, names))
		return document;
	return NULL;
}

/* Without git's help, any change in a folder may have been a deletion. */
static char *find_folder_changed_since_build(const struct survey *survey,
					     const struct sources *sources)
{
	for (const char *path = NULL; git_next(sources->paths, &path);)
		if (deletions_folder_time(survey->workspace->root, path) > survey->last_build)
			return g_strdup("files may have been deleted after the checkout was built");
	return NULL;
}

static void add_orphans(GPtrArray *orphans, const struct survey *survey, const GArray *deletions,
			GHashTable *stems)
{
	g_autoptr(GHashTable) by_stem =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = deletions->len; i > 0; i--) {
		struct deletion *deletion = &g_array_index(deletions, struct deletion, i - 1);
		g_hash_table_insert(by_stem, stem_of(deletion->path), deletion);
	}
	for (guint i = 0; i < survey->compiled->len; i++) {
		const struct compiled_file *file = survey_compiled(survey, i);
		g_autofree char *stem = stem_of(file->path);
		const struct deletion *deletion = g_hash_table_lookup(by_stem, stem);
		if (deletion && file->made_at <= deletion->latest &&
		    !g_hash_table_contains(stems, stem))
			g_ptr_array_add(orphans, g_strdup(file->path));
	}
}

static char *hazard_of_deletions(const struct survey *survey, const struct sources *sources,
				 GPtrArray *orphans)
{
	g_autoptr(GArray) deletions = deletions_find(sources->repo);
	g_autoptr(GHashTable) stems = source_stems(survey, sources);
	char *reason = NULL;

	if (deletions) {
		const char *deleted = find_deletion_since_build(survey, sources, deletions);
		add_orphans(orphans, survey, deletions, stems);
		if (deleted)
			reason = g_strdup_printf("%s was deleted after the checkout was built",
						 deleted);
	} else {
		reason = find_folder_changed_since_build(survey, sources);
	}
	/* The object of a source that the change deletes is no fault of the checkout. */
	if (reason || sources->deleted)
		return reason;
	return find_object_without_source(survey, stems);
}

struct hazards hazards_find(const struct survey *survey, const struct sources *sources)
{
	g_autoptr(BuildFiles) build_files = build_files_find(survey->workspace->root, sources);
	struct hazards hazards = { .of_change = hazard_of_change(sources, build_files),
				   .orphans = g_ptr_array_new_with_free_func(g_free) };

	if (!survey->last_build)
		return hazards;
	if (!hazards.of_change)
		hazards.of_change = find_changed_header(survey, sources);
	if (!hazards.of_change)
		hazards.of_change = find_changed_input(survey, sources);
	hazards.of_checkout = hazard_of_deletions(survey, sources, hazards.orphans);
	if (!hazards.of_checkout)
		hazards.of_checkout = find_newer_input(survey, sources, build_files);
	if (!hazards.of_checkout && survey->future_output)
		hazards.of_checkout =
			g_strdup_printf("%s was given a time in the future", survey->future_output);
	return hazards;
}

void hazards_clear(struct hazards *hazards)
{
	g_clear_pointer(&hazards->of_change, g_free);
	g_clear_pointer(&hazards->of_checkout, g_free);
	g_clear_pointer(&hazards->orphans, g_ptr_array_unref);
}
