/* The operation that moves tasks to the archive, and back. */
#include "ops/handlers.h"

#include "base/text.h"
#include "board/archive.h"
#include "board/details/subtasks.h"
#include "board/edit.h"
#include "board/merge/link_times.h"
#include "board/merge/references.h"
#include "run/card_sync.h"

/* The ids of the plans and parents that a task which is not done belongs to, or is. */
static GHashTable *find_unfinished_groups(const struct board *board)
{
	GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t row = 0; row < board_rows(board); row++) {
		const struct row_summary *summary = board_row_summary(board, row);
		if (!summary || summary->status == STATUS_DONE)
			continue;

		g_hash_table_add(groups, g_strdup(summary->id));
		if (summary->parent)
			g_hash_table_add(groups, g_strdup(summary->parent));
		if (summary->plan)
			g_hash_table_add(groups, g_strdup(summary->plan));
	}
	return groups;
}

/* A done task stays while its plan, its parent or one of its subtasks is unfinished. */
static char **find_finished(const struct board *board)
{
	g_autoptr(GHashTable) unfinished = find_unfinished_groups(board);
	g_autoptr(GHashTable) plans = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
	g_autoptr(BoardPlans) on_board = plans_new(board);

	for (size_t row = 0; row < board_rows(board); row++) {
		const struct row_summary *summary = board_row_summary(board, row);
		if (!summary || g_hash_table_contains(unfinished, summary->id))
			continue;
		if (summary->plan && plans_entry(on_board, summary->plan)) {
			if (!g_hash_table_contains(unfinished, summary->plan) &&
			    g_hash_table_add(plans, (char *)summary->plan))
				g_strv_builder_add(ids, summary->plan);
			continue;
		}
		if (!summary->parent || !g_hash_table_contains(unfinished, summary->parent))
			g_strv_builder_add(ids, summary->id);
	}
	return g_strv_builder_end(ids);
}

static bool preview_archive(struct board *board, const cJSON *args, GError **err)
{
	g_auto(GStrv) given = json_texts(json_get(args, "id"));
	const bool all_done = json_bool(args, "done", false);

	if (json_bool(args, "restore", false))
		return true;
	if (all_done == (*given != NULL))
		return fail(err, ERR_USAGE, "archive needs either ID or --done");

	g_auto(GStrv) chosen = all_done ? find_finished(board) : g_strdupv(given);
	g_auto(GStrv) ids = cards_take_plans(board, text_list(chosen), err);
	return ids && edit_remove(board, text_list(ids), err);
}

static char *label_of(const struct reply *reply, const char *verb)
{
	if (reply->tasks->len == 1)
		return g_strdup_printf("%s %s", verb,
				       ((const struct task *)reply->tasks->pdata[0])->id);
	return g_strdup_printf("%s %u tasks", verb, reply->tasks->len);
}

static bool move_to_archive(const struct session *session, const cJSON *args,
			    struct transaction *transaction, struct reply *reply, GError **err)
{
	const GPtrArray *changes = board_changes(transaction->board);

	if (!preview_archive(transaction->board, args, err) ||
	    !cards_check(session->workspace, transaction->board, CARDS_BY_USER, err) ||
	    !cards_check_no_result_leaves(session->workspace, transaction->board, err))
		return false;
	for (guint i = 0; i < changes->len; i++) {
		const struct change *change = changes->pdata[i];
		if (change->id && !change->after)
			reply_add_task(reply, transaction->before,
				       board_find(transaction->before, change->id));
	}
	if (changes->len == 0) {
		g_string_append(reply->text, "nothing to archive\n");
		return true;
	}

	g_autofree char *label = label_of(reply, "archive");
	const struct author author = { label, session_by(session), .moves_archive = true };
	g_autofree char *done = label_of(reply, "archived");
	g_string_append_printf(reply->text, "%s\n", done);
	return archive_add_removed(transaction, err) && store_commit(transaction, &author, err) &&
	       cards_follow(session->workspace, transaction, CARDS_BY_USER, err);
}

/* The task comes back without references; restore_links() adds those that are still valid. */
static const struct task *restore_task(struct board *board, const struct board *archived,
				       const struct task *task)
{
	static const char *const references[] = { "dependsOn", "parent", "plan", LINK_TIMES };
	g_autofree char *own = g_strndup(task->id, strcspn(task->id, "."));
	g_autofree char *id = board_find(board, own) ? edit_next_id(board, 0) : g_strdup(own);
	g_autoptr(cJSON) fields = json_object("id", id, NULL);

	for (size_t i = 0; i < COUNT(references); i++)
		json_set(fields, references[i], cJSON_CreateNull());
	if (!text_is(id, own)) {
		json_set(fields, FORMER_IDS, json_from_texts(text_list(task->former_ids)));
		json_push(fields, FORMER_IDS, cJSON_CreateString(own));
	}

	g_autoptr(cJSON) row = json_parse(board_row_text(archived, task->id), NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	json_append_pretty(text, row, board_indent(board, 2));
	board_put_row(board, id, span_of_string(text));
	edit_store(board, id, fields);
	return board_find(board, id);
}

struct restoring {
	struct board *board;
	const struct board *archived;
	GHashTable *restored; /* maps each task of the archive that came back to its id */
};

/* `task` is the archive's. */
static bool restore_links(const struct restoring *restoring, const struct task *task,
			  struct reply *reply, GError **err)
{
	const char *id = g_hash_table_lookup(restoring->restored, task);
	const struct span row = board_row_text(restoring->archived, task->id);
	g_autoptr(cJSON) fields = cJSON_CreateObject();
	g_autofree char *parent = NULL;

	for (char **other = task->depends_on; *other; other++) {
		g_autofree char *target = link_times_find_target(restoring->board, row, *other);
		if (target)
			json_push(fields, "dependsOn", cJSON_CreateString(target));
		else
			reply_notice(reply, "%s no longer depends on %s", id, *other);
	}
	if (task->parent)
		parent = link_times_find_target(restoring->board, row, task->parent);
	if (parent)
		json_set_string(fields, "parent", parent);
	else if (task->parent)
		reply_notice(reply, "%s is no longer a subtask of %s", id, task->parent);
	edit_store(restoring->board, id, fields);
	link_times_record(restoring->board, id, span_of("{}"));
	if (subtasks_is_own_ancestor(restoring->board, id))
		return fail(err, ERR_FAILED, "%s would be a subtask of itself; restore it alone",
			    id);
	return edit_check_cycle(restoring->board, id, err);
}

static bool restore(const struct session *session, const cJSON *args,
		    struct transaction *transaction, struct reply *reply, GError **err)
{
	g_autoptr(NewBoard) archived = archive_read(transaction->path, transaction->board, err);
	g_auto(GStrv) ids = json_texts(json_get(args, "id"));
	g_autoptr(GHashTable) restored = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	const struct restoring restoring = { transaction->board, archived, restored };

	if (!archived)
		return false;
	if (!*ids)
		return fail(err, ERR_USAGE, "archive --restore needs ID");
	for (char **id = ids; *id; id++) {
		const struct task *task = board_find(archived, *id);
		if (!task || g_hash_table_contains(restored, task))
			return fail(err, ERR_FAILED,
				    "there is no task %s in the archive; see 'list --archived'",
				    *id);

		const struct task *back = restore_task(transaction->board, archived, task);
		g_hash_table_insert(restored, (struct task *)task, g_strdup(back->id));
	}
	for (char **id = ids; *id; id++) {
		const struct task *task = board_find(archived, *id);
		if (!restore_links(&restoring, task, reply, err))
			return false;

		const struct task *back =
			board_find(transaction->board, g_hash_table_lookup(restored, task));
		reply_add_task(reply, transaction->board, back);
		g_autofree char *title = text_clean(back->title, TEXT_LINE);
		g_string_append_printf(reply->text, "restored %s %s\n", back->id, title);
	}

	g_autofree char *label = label_of(reply, "restore");
	const struct author author = { label, session_by(session), .moves_archive = true };
	return store_commit(transaction, &author, err) &&
	       archive_drop_returned(transaction->path, transaction->board, err);
}

static bool archive(const struct session *session, const cJSON *args, struct reply *reply,
		    GError **err)
{
	g_auto(Transaction) transaction = { 0 };

	if (!store_begin(session->workspace->store, &transaction, err))
		return false;

	const bool done = json_bool(args, "restore", false)
				  ? restore(session, args, &transaction, reply, err)
				  : move_to_archive(session, args, &transaction, reply, err);
	reply->form = REPLY_TASKS;
	return done;
}

const struct op archive_ops[] = {
	{ "archive", NULL, "Move tasks, or plans with their tasks, to the archive",
	  ARGS({ "id", ARG_LIST, ARG_OPTIONAL, .value = "ID", .help = "The tasks or plans" },
	       { "done", ARG_FLAG, .flag = "done",
		 .help = "All that are done, except parts of an unfinished plan or parent" },
	       { "restore", ARG_FLAG, .flag = "restore", .help = "Bring them back to the board" }),
	  .min_actor = ACTOR_SCRIPT, .run = archive, .preview = preview_archive },
	{ 0 },
};
