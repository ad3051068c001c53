#include "scheduler/stack/conflicts.h"

#include "base/text.h"
#include "scheduler/stack/base.h"

char **conflicts_list(const struct file_changes *files, const struct merge_result *merge,
		      enum conflict_source source, const char *const *earlier)
{
	g_autoptr(GStrvBuilder) list = g_strv_builder_new();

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

static bool is_listed(const char *const *list, const struct file_change *file)
{
	for (; list && *list; list++) {
		const char *space = strchr(*list, ' ');
		if (space && text_is(space + 1, file->path))
			return true;
	}
	return false;
}

static bool has_old_work(const char *const *list, const struct file_change *file)
{
	g_autofree char *item = g_strconcat(file->blob, " ", file->path, NULL);

	return list && g_strv_contains(list, item);
}

struct unresolved conflicts_find_unresolved(const struct shadow_repo *repo, const char *const *list,
					    const char *tree, const struct file_changes *files)
{
	g_autoptr(FileChanges) suspects = file_changes_new();
	const char *unchanged = NULL;

	for (guint i = 0; files && i < files->count; i++) {
		const struct file_change *file = &files->items[i];
		if (is_listed(list, file) || unresolved_is_helper(file))
			file_changes_add(suspects, file);
		if (!unchanged && has_old_work(list, file))
			unchanged = file->path;
	}

	struct unresolved unresolved = unresolved_find(repo, tree, suspects);
	if (unresolved.paths || !unchanged)
		return unresolved;
	return (struct unresolved){ g_strdup(unchanged),
				    g_strdup_printf("%s still has the old work.", unchanged) };
}
