#include "run/follow_ids.h"

#include "base/text.h"
#include "board/merge/renumbering.h"
#include "run/journal.h"
#include "plan/rules.h"
#include "run/plan_cards.h"
#include "run/scheduler_lock.h"
#include "sandbox/network/allowed_hosts.h"

#include <stdio.h>

#define FOLLOWED_FILE "plans/renumbered"
#define PATIENCE_MS 200

/* The names of their entries start with that of a journal, and may go on with a job's id. */
static const char *const folders_by_journal[] = {
	"streams", "conversations", "agents", "copies", "opened", "git/refs/work",
};

/* People name branches and files after tasks, and those keep their names. */
static const char *const members_without_ids[] = {
	"base", "branch", "files", "path", "ref", "title", "writeScopes", NULL,
};

struct id_changes {
	const struct workspace *workspace;
	const struct renumberings *renumberings;
	struct board_plans *plans;
	GPtrArray *pending_moves; /* NULL if the caller does not want them */
};

/* One journal, and what it is to become. */
struct journal_move {
	struct journal *journal;
	const char *plan, *name; /* the new ones */
	GHashTable *ids; /* old ids to new ones, and the approval's old rev to its new one */
};

/* Whether a card of the plan is that task, or depends on it, or has that rule. */
static bool plan_names(const struct id_changes *changes, const char *plan, const char *id)
{
	const GPtrArray *ids = plans_card_ids(changes->plans, plan);

	for (guint i = 0; i < ids->len; i++) {
		const struct task *card = board_find(changes->plans->board, ids->pdata[i]);
		if (text_is(card->id, id) || g_strv_contains(text_list(card->depends_on), id))
			return true;
	}
	return *id == 'R';
}

static void find_ids(const struct id_changes *changes, struct journal_move *move)
{
	const struct run *run = move->journal->run;

	if (!text_is(run->id, move->plan))
		g_hash_table_insert(move->ids, g_strdup(run->id), g_strdup(move->plan));
	for (size_t i = 0; i < renumberings_count(changes->renumberings); i++) {
		const struct renumbering *one = renumberings_at(changes->renumberings, i);
		if (*one->from == 'P')
			continue;

		const struct job *job = run_find(run, one->from);
		const bool is_own = job && text_is(job->spec->created_at, one->created_at);
		if (is_own || (!job && plan_names(changes, move->plan, one->to)))
			g_hash_table_insert(move->ids, g_strdup(one->from), g_strdup(one->to));
	}
}

/* An id stands alone, or before the suffix of a helper job. In other text it is somebody's word. */
static void replace_ids(cJSON *value, GHashTable *ids)
{
	if (value->string && g_strv_contains(members_without_ids, value->string))
		return;
	for (cJSON *child = value->child; child; child = child->next)
		replace_ids(child, ids);
	if (!cJSON_IsString(value))
		return;

	const char *text = value->valuestring;
	g_autofree char *stem = g_strndup(text, strcspn(text, "."));
	const char *now = g_hash_table_lookup(ids, stem);
	g_autofree char *replaced = NULL;
	const bool names_branch = strstr(text, "committed to ") != NULL;
	if (text_is(value->string, "reason") && !names_branch)
		replaced = ids_replace_in_text(ids, text);
	else if (now && !strchr(text, ' '))
		replaced = g_strconcat(now, text + strlen(stem), NULL);
	if (replaced)
		cJSON_SetValuestring(value, replaced);
}

/* What an approval covers. The caller frees. */
static cJSON *content_of(const struct plan *plan)
{
	cJSON *content = cJSON_Duplicate(plan->json, true);
	const cJSON *tasks = json_get(content, "tasks");

	json_set(content, "rev", NULL);
	json_set(content, FORMER_IDS, NULL);
	for (cJSON *task = tasks->child; task; task = task->next)
		json_set(task, "priority", NULL);
	return content;
}

/* The approval goes on only if nothing but ids has changed. */
static void carry_approval(const struct id_changes *changes, struct journal_move *move)
{
	const struct plan *approved = move->journal->run->plan;
	struct plan *current = plans_read(changes->plans, move->plan, NULL);

	if (approved && current) {
		g_autoptr(cJSON) before = content_of(approved);
		g_autoptr(cJSON) now = content_of(current);
		replace_ids(before, move->ids);
		if (cJSON_Compare(before, now, true))
			g_hash_table_insert(move->ids, g_strdup(approved->rev),
					    g_strdup(current->rev));
	}
	plan_unref(current);
}

/* Git's refs have an underscore for the dot in a journal's name. */
static char *new_entry_name(const struct journal_move *move, const char *entry)
{
	const char *old = move->journal->run->name;
	const size_t dot = strcspn(old, "."), len = strlen(old);

	if (strlen(entry) < len || strncmp(entry, old, dot) != 0 ||
	    strncmp(entry + dot + 1, old + dot + 1, len - dot - 1) != 0)
		return NULL;

	g_autofree char *rest = ids_replace_in_text(move->ids, entry + len);
	char *name = g_strconcat(move->name, rest, NULL);
	name[strcspn(name, ".")] = entry[dot];
	return name;
}

static void rename_entry(const char *folder, const char *old, const char *name)
{
	g_autofree char *from = g_build_filename(folder, old, NULL);
	g_autofree char *to = g_build_filename(folder, name, NULL);

	if (!file_exists(to))
		rename(from, to);
}

/* The greatest ids go first, since a task may take the id that a later one gives up. */
static void move_files(const struct workspace *workspace, const struct journal_move *move)
{
	for (size_t i = 0; i < COUNT(folders_by_journal); i++) {
		g_autofree char *folder = workspace_path(workspace, "%s", folders_by_journal[i]);
		g_auto(GStrv) entries = file_list(folder);
		for (guint place = g_strv_length(entries); place-- > 0;) {
			g_autofree char *name = new_entry_name(move, entries[place]);
			if (name)
				rename_entry(folder, entries[place], name);
		}
	}
}

static void move_hosts(const struct workspace *workspace, const struct journal_move *move)
{
	g_autofree char *folder = workspace_path(workspace, HOSTS_FOLDER);
	g_auto(GStrv) entries = file_list(folder);
	const struct run *run = move->journal->run;

	for (guint place = 0; *entries && place < run->jobs->len; place++) {
		const struct task_spec *spec = run_job(run, place)->spec;
		g_autofree char *id = ids_replace_in_text(move->ids, spec->id);
		const char *old = network_job_name(spec->id, spec->created_at);
		for (char **entry = entries; *entry; entry++) {
			if (!g_str_has_prefix(*entry, old))
				continue;

			g_autofree char *name = g_strconcat(network_job_name(id, spec->created_at),
							    *entry + strlen(old), NULL);
			rename_entry(folder, *entry, name);
		}
	}
}

struct id_editor {
	struct record_editor editor;
	GHashTable *ids;
};

static void translate_record(const struct record_editor *editor, cJSON *record)
{
	replace_ids(record, ((const struct id_editor *)editor)->ids);
}

static bool is_taken(const struct workspace *workspace, const char *name)
{
	struct journal *journal = journal_new(workspace, name);
	const bool taken = !run_is_empty(journal->run);

	journal_free(journal);
	return taken;
}

/* Fills `move->ids`, and returns whether the journal has to change. */
static bool prepare_move(const struct id_changes *changes, struct journal_move *move)
{
	const struct run *run = move->journal->run;
	const bool keeps_name = text_is(run->name, move->name);
	g_autofree char *rev = plans_rev(changes->plans, move->plan);

	if (run->problem || run_is_empty(run))
		return false;
	if (keeps_name && run->plan && text_is(run->plan->rev, rev))
		return false;
	if (!keeps_name && is_taken(changes->workspace, move->name))
		return false;
	find_ids(changes, move);
	if (g_hash_table_size(move->ids) == 0)
		return false;
	carry_approval(changes, move);
	return true;
}

/* With the journal locked. Returns false if it must be tried again. */
static bool make_move(const struct workspace *workspace, const struct journal_move *move)
{
	const struct id_editor editor = { { translate_record }, move->ids };

	if (run_is_running(move->journal->run) && scheduler_lock_is_held(workspace))
		return false;
	move_files(workspace, move);
	move_hosts(workspace, move);
	return journal_rewrite(move->journal, move->name, &editor.editor, NULL);
}

void pending_move_free(void *pending_move)
{
	struct pending_move *move = pending_move;

	run_free(move->run);
	g_free(move->new_name);
	g_hash_table_unref(move->former_ids);
	g_hash_table_unref(move->new_ids);
	g_free(move);
}

char *pending_move_former_id(const struct pending_move *move, const char *id)
{
	return ids_replace_in_text(move->former_ids, id);
}

bool pending_move_refuse(const struct pending_move *move, GError **err)
{
	return fail(err, ERR_WAITING,
		    "a merge has changed ids in %s, so this has to wait until its running jobs "
		    "have ended",
		    move->run->id);
}

/* The result borrows the texts of `ids`. */
static GHashTable *swap_keys_and_values(GHashTable *ids)
{
	GHashTable *swapped = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTableIter iter;
	void *key, *value;

	g_hash_table_iter_init(&iter, ids);
	while (g_hash_table_iter_next(&iter, &key, &value))
		g_hash_table_insert(swapped, value, key);
	return swapped;
}

static struct pending_move *pending_move_new(const struct id_changes *changes,
					     const struct journal_move *move)
{
	const struct id_editor editor = { { translate_record }, move->ids };
	struct run *run = journal_read_edited(move->journal, move->plan, &editor.editor);
	struct pending_move *pending = g_new(struct pending_move, 1);
	g_autofree char *rev = plans_rev(changes->plans, move->plan);

	*pending = (struct pending_move){ .run = run,
					  .new_name = g_strdup(move->name),
					  .new_ids = g_hash_table_ref(move->ids),
					  .former_ids = swap_keys_and_values(move->ids) };
	run->voided = run->plan && !text_is(run->plan->rev, rev);
	for (guint place = 0; place < run->jobs->len; place++) {
		struct job *job = run_job(run, place);
		g_autofree char *files_id = pending_move_former_id(pending, job_files_id(job));
		job->files_id = arena_text(run->arena, files_id);
	}
	return pending;
}

static void note_pending(const struct id_changes *changes, const struct journal_move *move)
{
	if (!changes->pending_moves)
		return;

	struct pending_move *pending = pending_move_new(changes, move);
	/* Without the lock, another process may have made the move while the file was read. */
	journal_read(move->journal);
	if (move->journal->outdated)
		pending_move_free(pending);
	else
		g_ptr_array_add(changes->pending_moves, pending);
}

/* Returns false if it must be tried again. */
static bool try_move(const struct id_changes *changes, struct journal_move *move)
{
	const bool is_locked =
		journal_lock_within(move->journal, PATIENCE_MS, NULL) == JOURNAL_DONE;

	if (move->journal->outdated)
		return false;
	if (!prepare_move(changes, move))
		return is_locked;
	if (is_locked && make_move(changes->workspace, move))
		return true;
	/* The running jobs need the lock for their records. */
	journal_unlock(move->journal);
	note_pending(changes, move);
	return false;
}

static bool move_journal(const struct id_changes *changes, const char *from, const char *plan,
			 const char *name)
{
	if (!journal_exists(changes->workspace, from))
		return true;

	g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct journal_move move = { journal_new(changes->workspace, from), plan, name, ids };
	const bool done = try_move(changes, &move);
	journal_free(move.journal);
	return done;
}

static bool follow_plan(const struct id_changes *changes, const char *plan)
{
	g_autofree char *name = plans_journal_name(plans_entry(changes->plans, plan));
	bool done = true, is_concerned = false;

	if (!name)
		return true;
	for (size_t i = 0; i < renumberings_count(changes->renumberings); i++) {
		const struct renumbering *one = renumberings_at(changes->renumberings, i);
		if (plan_names(changes, plan, one->to))
			is_concerned = true;
		if (!text_is(one->to, plan))
			continue;

		g_autofree char *former = state_journal_name(one->from, one->created_at);
		if (!move_journal(changes, former, plan, name))
			done = false;
	}
	if (is_concerned && !move_journal(changes, name, plan, name))
		return false;
	return done;
}

/* It reads the board itself, because a caller's older board would move the journals back. */
bool follow_ids(const struct workspace *workspace, GPtrArray *pending_moves)
{
	g_autofree char *followed = workspace_path(workspace, FOLLOWED_FILE);
	g_autofree char *journals = g_path_get_dirname(followed);

	if (!file_exists(journals))
		return true;

	g_autoptr(Board) board = store_read(workspace->store, NULL);
	if (!board)
		return true;

	g_autoptr(Renumberings) renumberings = renumberings_find_new(board, followed);
	if (!renumberings)
		return true;

	g_autoptr(BoardPlans) plans = plans_new(board);
	g_autoptr(GPtrArray) ids = plans_ids(plans);
	const struct id_changes changes = { workspace, renumberings, plans, pending_moves };
	bool done = true;
	for (guint i = 0; i < ids->len; i++)
		if (!follow_plan(&changes, ids->pdata[i]))
			done = false;
	return done && renumberings_note_followed(renumberings, NULL);
}

cJSON *follow_plan_entries(const struct workspace *workspace)
{
	g_autoptr(Board) board = store_read(workspace->store, NULL);

	if (!board)
		return NULL;
	return board_member(board, "plans");
}

char *follow_plan_id(const struct workspace *workspace, const cJSON *earlier, const char *id)
{
	g_autoptr(Board) board = store_read(workspace->store, NULL);
	const char *created_at = json_string(rules_find(earlier, id), "createdAt");

	if (!board || !created_at || board_holds(board, id, created_at))
		return g_strdup(id);

	g_autoptr(BoardPlans) plans = plans_new(board);
	g_autoptr(GPtrArray) ids = plans_ids(plans);
	for (guint i = 0; i < ids->len; i++)
		if (text_is(json_string(plans_entry(plans, ids->pdata[i]), "createdAt"),
			    created_at))
			return g_strdup(ids->pdata[i]);
	return g_strdup(id);
}
