#include "worker/builtin/folder_notes.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/files.h"
#include "worker/builtin/files/access.h"
#include "worker/project_notes.h"

/*
 * They come from the tree that the copy was made from, so that neither the worker nor a package
 * that it installed can write them.
 */
static char *read_notes(const struct tool_use *use, const char *folder)
{
	autofd int root = access_open_root(use, NULL);

	if (root < 0)
		return g_strdup("");

	g_autofree char *copy = g_path_get_dirname(copy_folder(use->work->copy, NULL));
	g_autofree char *tree = files_origin(copy);
	const struct notes_source source = { use->work->pool->repo, tree, root,
					     use->work->secrets };
	g_autofree char *notes = tree ? project_notes_read(&source, folder, use->limit) : NULL;
	if (!notes)
		return g_strdup("");
	return g_strdup_printf("\n\n[The project's notes for work in %s/ follow.]\n%s", folder,
			       notes);
}

char *folder_notes_for_call(struct worker_context *work, const struct conversation *conversation,
			    const struct message_call *call, GHashTable *known, size_t limit)
{
	g_autoptr(cJSON) args = json_parse_bounded(span_of(call->arguments), NULL);
	struct tool_use use = { .work = work, .args = args, .limit = limit };
	const bool has_path = json_string(args, "path") && file_tool_resolve_path(&use, NULL);
	g_autofree char *path = use.path;
	GString *all = g_string_new(NULL);

	if (!has_path || use.place != PLACE_COPY || text_is(path, "."))
		return g_string_free(all, FALSE);

	/* The path may be a folder itself. */
	g_autofree char *with_slash = g_strconcat(path, "/", NULL);
	for (const char *slash = with_slash; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *folder = g_strndup(with_slash, (size_t)(slash - with_slash));
		if (!g_hash_table_contains(known, folder))
			g_hash_table_insert(known, g_strdup(folder), read_notes(&use, folder));
		const char *notes = g_hash_table_lookup(known, folder);
		if (*notes && !conversation_shows_result(conversation, notes))
			g_string_append(all, notes);
	}
	return g_string_free(all, FALSE);
}
