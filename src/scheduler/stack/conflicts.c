#include "scheduler/stack/conflicts.h"

#include "base/text.h"
#include "scheduler/stack/base.h"

char **conflicts_list(const struct shadow_repo *repo, const char *base,
		      const struct merge_result *merge, enum conflict_source source,
		      const char *const *earlier, GError **err)
{
	g_autoptr(FileChanges) files = shadow_changes_uncounted(repo, base, merge->tree, err);
	g_autoptr(GStrvBuilder) list = g_strv_builder_new();

	if (!files)
		return NULL;
	if (earlier)
		g_strv_builder_addv(list, (const char **)earlier);
	for (guint i = 0; i < files->count; i++) {
		const struct file_change *file = &files->items[i];
		const char *blob = source == CONFLICT_WITH_OLD_WORK ? file->blob : "-";
		g_autofree char *item = g_strconcat(blob, " ", file->path, NULL);
		if (merge_conflicts_in(merge, file->path))
			g_strv_builder_add(list, item);
	}
	return g_strv_builder_end(list);
}

static bool is_unresolved(const struct shadow_repo *repo, const char *item, const char *tree,
			  const struct file_change *file)
{
	const char *space = strchr(item, ' ');

	if (!space || !text_is(space + 1, file->path))
		return false;
	return g_str_has_prefix(item, file->blob) || shadow_has_markers(repo, tree, file->path);
}

const char *conflicts_find_unresolved(const struct shadow_repo *repo, const char *const *list,
				      const char *tree, const struct file_changes *files)
{
	for (; list && *list; list++)
		for (guint i = 0; i < files->count; i++)
			if (is_unresolved(repo, *list, tree, &files->items[i]))
				return files->items[i].path;
	return NULL;
}
