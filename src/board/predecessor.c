#include "board/predecessor.h"

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

static bool exists(struct identity identity)
{
	return identity.inode != 0;
}

bool predecessor_had_other_repository(const struct state_owner *owner, struct identity before)
{
	if (exists(before) != exists(owner->repository))
		return true;
	return identity_was_replaced(owner->root, before, owner->repository);
}

bool predecessor_may_have_made_state(const struct state_owner *owner)
{
	const struct identity state = identity_of(owner->state);

	return identity_is_older(state, owner->identity) ||
	       identity_is_older(state, owner->repository);
}

/* Adds the names of the journals in a folder of plans/, without their suffix. */
static void add_journals(GHashTable *journals, const char *state, const char *folder)
{
	g_autofree char *path = g_build_filename(state, "plans", folder, NULL);
	g_auto(GStrv) files = file_list(path);

	for (char **file = files; *file; file++) {
		const char *suffix = strrchr(*file, '.');
		if (suffix)
			g_hash_table_add(journals, g_strndup(*file, (size_t)(suffix - *file)));
	}
}

static bool has_plan_of(const cJSON *board, GHashTable *journals)
{
	const cJSON *entry;

	cJSON_ArrayForEach(entry, json_get(board, "plans")) {
		g_autofree char *name =
			state_journal_name(text_or(json_string(entry, "id"), ""),
					   text_or(json_string(entry, "createdAt"), ""));
		if (g_hash_table_contains(journals, name))
			return true;
	}
	return false;
}

bool board_continues_state(const struct state_owner *owner, const char *board)
{
	g_autofree char *folder = g_path_get_dirname(board);

	if (!file_exists(board))
		return false;
	/* The repository was made in a project that had its board already. */
	if (identity_is_older(identity_of(folder), owner->repository) &&
	    !identity_is_older(identity_of(owner->state), owner->identity))
		return true;

	g_autoptr(GHashTable) journals =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	add_journals(journals, owner->state, "open");
	add_journals(journals, owner->state, "closed");
	if (g_hash_table_size(journals) == 0)
		return true;

	/* A board that cannot be read shows nothing, so the state stays. */
	g_autoptr(GBytes) text = file_read(board, G_MAXINT, NULL);
	if (!text)
		return true;
	g_autoptr(cJSON) content = json_parse(span_of_bytes(text), NULL);
	return !content || has_plan_of(content, journals);
}
