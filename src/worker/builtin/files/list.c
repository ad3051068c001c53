/* The tool list_files. */
#include "base/file.h"
#include "worker/builtin/files/access.h"
#include "worker/builtin/files/walk.h"

#define LISTED_DEPTH 3
#define MOST_LISTED 200

bool file_tool_list(struct tool_use *use, GError **err)
{
	autofd int root = access_open_root(use, err);
	guint listed = 0;

	if (root < 0)
		return false;
	g_autoptr(GArray) entries = walk_folder(use, root, LISTED_DEPTH, err);
	if (!entries)
		return false;
	for (; listed < entries->len && use->result->len < use->limit; listed++) {
		const struct walk_entry *entry = walk_entry_at(entries, listed);
		/* There is no other way to list the folder itself, so it gets all the room. */
		if (listed >= MOST_LISTED && entry->depth > 1)
			break;
		g_autofree char *shown = access_shown_path(use, entry->path);
		g_string_append_printf(use->result, "%s%s%s\n", shown,
				       entry->kind == WALK_FOLDER ? "/" : "",
				       entry->is_ignored ? " (ignored)" : "");
	}
	if (listed < entries->len)
		g_string_append_printf(use->result, "[and %u more; list a folder]",
				       entries->len - listed);
	if (listed == 0)
		g_string_assign(use->result, "no files");
	use->summary = g_strdup_printf("%u name%s", listed, listed == 1 ? "" : "s");
	return true;
}
