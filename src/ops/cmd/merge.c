/* The operations that take the board through git: merge and init. */
#include "ops/handlers.h"

#include "base/text.h"
#include "board/archive.h"
#include "board/merge/conflict_text.h"
#include "board/merge/files.h"
#include "board/worktree.h"
#include "git/board/merge_history.h"
#include "git/unmerged.h"
#include "run/follow_ids.h"

enum merged_file {
	MERGED_BOARD,
	MERGED_ARCHIVE,
};

static bool merge_texts(const struct workspace *workspace, enum merged_file which,
			enum merge_stage stage, GBytes *const texts[VERSION_COUNT],
			struct merged_board *merged, GError **err)
{
	g_autofree char *path = store_real_path(workspace->store);
	g_auto(MergeHistory) commits = { 0 };
	gint64 issued[LIST_COUNT];

	if (which == MERGED_ARCHIVE) {
		merge_archive_texts(texts, merged);
		return true;
	}
	for (int kind = 0; kind < LIST_COUNT; kind++)
		issued[kind] = store_issued(workspace->store, list_forms[kind].letter);

	const bool has_commits = path && merge_history_open(&commits, path, stage, texts);
	return merge_board_texts(texts, issued, has_commits ? &commits.history : NULL, merged, err);
}

static bool write_merged(const char *path, const struct merged_board *merged,
			 enum durability durability, struct reply *reply, GError **err)
{
	const struct span content = span_of_string(merged->text);
	g_autofree char *temp = g_strconcat(path, ".saving", NULL);
	g_auto(GStrv) remarks = text_split(merged->remarks->str, "\n");

	if (!file_replace(&(struct replacement){ path, temp, &content, 1, 0, durability }, err))
		return false;
	g_string_append(reply->text, merged->remarks->str);
	for (char **remark = remarks; *remark; remark++)
		json_push(reply->json, "remarks", cJSON_CreateString(*remark));
	json_set_bool(reply->json, "merged", true);
	return true;
}

/* Git gives a driver three temporary files, and takes the result from ours. */
static bool merge_as_driver(const struct workspace *workspace, const cJSON *args,
			    struct reply *reply, GError **err)
{
	const enum merged_file which =
		json_bool(args, "archive", false) ? MERGED_ARCHIVE : MERGED_BOARD;
	g_auto(GStrv) paths = json_texts(json_get(args, "files"));
	g_auto(Unmerged) file = { 0 };
	g_auto(MergedBoard) merged = { 0 };

	if (g_strv_length(paths) != VERSION_COUNT)
		return fail(err, ERR_USAGE, "merge takes no files, or three: BASE OURS THEIRS");
	for (int version = 0; version < VERSION_COUNT; version++) {
		file.versions[version] = file_read(paths[version], STORE_MAX_SIZE, err);
		if (!file.versions[version])
			return false;
	}
	return merge_texts(workspace, which, MERGE_IN_DRIVER, file.versions, &merged, err) &&
	       write_merged(paths[VERSION_OURS], &merged, FILE_CACHED, reply, err);
}

/* Markers that were staged or committed still hold both sides, though not the common version. */
static void take_sides_from_markers(struct unmerged *file, GBytes *present)
{
	if (!present || !conflict_is_in(span_of_bytes(present)))
		return;
	for (int side = VERSION_OURS; side < VERSION_COUNT; side++)
		file->versions[side] = conflict_side(span_of_bytes(present), side);
}

/* The file may hold what a person did about the conflict, which git's versions do not have. */
static bool keep_present_file(const struct workspace *workspace, const char *path,
			      const struct unmerged *file, GBytes *present, struct reply *reply,
			      GError **err)
{
	g_autofree char *kept =
		workspace_path(workspace, "before-merge/%s", strrchr(path, '/') + 1);

	if (!present)
		return true;
	for (int side = VERSION_OURS; side < VERSION_COUNT; side++)
		if (file->versions[side] && g_bytes_equal(present, file->versions[side]))
			return true;
	if (!conflict_is_in(span_of_bytes(present)))
		reply_notice(reply, "%s was edited after the conflict; that version is kept as %s",
			     path, kept);
	return file_save(kept, span_of_bytes(present), FILE_DURABLE, err);
}

/* Plain git would apply the later commits of a rebase to whichever task has their ids now. */
static bool protect_later_commits(const struct workspace *workspace, const char *path,
				  struct reply *reply, GError **err)
{
	bool changed;

	if (!merge_driver_install(workspace->root, path, &changed, err))
		return false;
	if (changed)
		reply_notice(reply,
			     "git now merges the board with dshboard in this clone, as after "
			     "'init', so that later commits follow the new ids");
	return true;
}

static bool resolve_file(const struct workspace *workspace, enum merged_file which,
			 const char *path, struct reply *reply, GError **err)
{
	g_autoptr(GBytes) present = file_read(path, STORE_MAX_SIZE, NULL);
	g_auto(Unmerged) file = { 0 };
	g_auto(MergedBoard) merged = { 0 };

	if (!unmerged_read(&file, path, err))
		return false;
	if (!file.is_unmerged)
		take_sides_from_markers(&file, present);
	if (!file.versions[VERSION_OURS] && !file.versions[VERSION_THEIRS])
		return true;
	/* An archive is deleted when its last task returns, so there that is an ordinary change. */
	if (which == MERGED_BOARD &&
	    (!file.versions[VERSION_OURS] || !file.versions[VERSION_THEIRS]))
		return fail(
			err, ERR_CONFLICT,
			"one side deleted %s; keep it with 'git add', or delete it with 'git rm'",
			path);
	if (!merge_texts(workspace, which, MERGE_STOPPED, file.versions, &merged, err) ||
	    !keep_present_file(workspace, path, &file, present, reply, err))
		return false;
	if (merged.renumbered && file.is_unmerged && !unmerged_is_in_merge(path) &&
	    !protect_later_commits(workspace, path, reply, err))
		return false;
	if (!write_merged(path, &merged, FILE_DURABLE, reply, err))
		return false;
	if (file.is_unmerged && !unmerged_mark_resolved(path, err))
		return false;
	g_string_append_printf(reply->text, "merged %s%s\n", strrchr(path, '/') + 1,
			       file.is_unmerged ? ", and staged it" : "");
	return true;
}

static bool resolve_conflicts(const struct workspace *workspace, struct reply *reply, GError **err)
{
	g_auto(Transaction) transaction = { 0 };

	if (!store_lock(workspace->store, &transaction, err))
		return false;

	g_autofree char *archive = archive_path(transaction.path);
	if (!resolve_file(workspace, MERGED_BOARD, transaction.path, reply, err) ||
	    !resolve_file(workspace, MERGED_ARCHIVE, archive, reply, err))
		return false;
	if (json_bool(reply->json, "merged", false))
		g_string_append(reply->text, worktree_is_rebasing(transaction.path)
						     ? "go on with 'git rebase --continue'\n"
						     : "commit it to finish the merge\n");
	return true;
}

/* Reading the board corrects them only in memory, and other programs read the file. */
static bool save_corrected_references(const struct workspace *workspace, struct reply *reply,
				      GError **err)
{
	g_auto(Transaction) transaction = { 0 };

	if (!store_begin(workspace->store, &transaction, NULL) || !transaction.before)
		return true;

	const GPtrArray *corrections = board_changes(transaction.before);
	for (guint i = 0; i < corrections->len; i++) {
		const struct change *change = corrections->pdata[i];
		board_put_row(transaction.board, change->id, span_of(change->before));
		board_put_row(transaction.board, change->id, span_of(change->after));
		g_string_append_printf(reply->text,
				       "%s named a task by its former id; commit the correction\n",
				       change->id);
	}
	return store_commit(&transaction, NULL, err);
}

static bool has_board_folder(const struct workspace *workspace)
{
	if (!workspace->board)
		return true;

	g_autofree char *folder = g_path_get_dirname(workspace->board);
	return file_exists(folder);
}

static bool merge(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	const struct workspace *workspace = session->workspace;

	reply->json = cJSON_CreateObject();
	json_set_bool(reply->json, "merged", false);
	json_set(reply->json, "remarks", cJSON_CreateArray());
	if (cJSON_GetArraySize(json_get(args, "files")) > 0)
		return merge_as_driver(workspace, args, reply, err);
	if (has_board_folder(workspace) && !resolve_conflicts(workspace, reply, err))
		return false;
	if (json_bool(reply->json, "merged", false)) {
		follow_ids(workspace, NULL);
		return true;
	}
	g_string_append(reply->text, "the board has no conflict\n");
	return !has_board_folder(workspace) || save_corrected_references(workspace, reply, err);
}

static bool init(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	const struct workspace *workspace = session->workspace;
	g_autofree char *path = store_real_path(workspace->store);
	bool changed;

	(void)args;
	if (!path)
		return store_read(workspace->store, err) != NULL;
	if (!merge_driver_install(workspace->root, path, &changed, err))
		return false;
	reply->json = json_object("board", path, NULL);
	if (changed)
		g_string_append(reply->text,
				"git now merges the board with dshboard in this clone; "
				"run this once in every other clone\n");
	else
		g_string_append(reply->text, "git already merges the board with dshboard here\n");
	return true;
}

const struct op merge_ops[] = {
	{ "init", NULL, "Have git merge the board with dshboard, in this clone",
	  .min_actor = ACTOR_SCRIPT, .run = init },
	{ "merge", NULL, "Resolve git's conflict in the board, in a merge or a rebase",
	  ARGS({ "files", ARG_LIST, ARG_OPTIONAL, .value = "FILE",
		 .help = "For git's merge driver: the base, ours and theirs" },
	       { "archive", ARG_FLAG, .flag = "archive", .help = "Those files are archives" }),
	  .min_actor = ACTOR_SCRIPT, .run = merge },
	{ 0 },
};
