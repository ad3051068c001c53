#include "run/plan_set.h"

#include "base/text.h"
#include "plan/live_plans.h"
#include "run/former_plan.h"
#include "run/plan_network.h"

#define KEPT_ENDED 12

static void open_plan_free(void *data)
{
	struct open_plan *open_plan = data;

	journal_free(open_plan->journal);
	plan_unref(open_plan->current);
	g_free(open_plan->rev);
	g_free(open_plan->fault);
	g_free(open_plan);
}

static bool includes_unstarted(enum plan_set_scope scope)
{
	return scope == PLAN_SET_WAITING || scope == PLAN_SET_ALL;
}

struct plan_set *plan_set_new(const struct workspace *workspace, enum plan_set_scope scope)
{
	struct plan_set *plan_set = g_new(struct plan_set, 1);

	*plan_set = (struct plan_set){
		.workspace = workspace,
		.scope = scope,
		.open_plans = g_ptr_array_new_with_free_func(open_plan_free),
		.by_name = g_hash_table_new(g_str_hash, g_str_equal),
		.pending_moves = g_ptr_array_new_with_free_func(pending_move_free),
	};
	return plan_set;
}

struct plan_set *plan_set_open(const struct workspace *workspace, enum plan_set_scope scope,
			       GError **err)
{
	g_autoptr(Board) board = store_read(workspace->store, err);
	if (!board)
		return NULL;
	struct plan_set *plan_set = plan_set_new(workspace, scope);
	plan_set_update(plan_set, board);
	if (includes_unstarted(scope))
		plan_set_include_damaged(plan_set, DAMAGE_IN_CHANGED);
	return plan_set;
}

const struct board *plan_set_read_board(const struct plan_set *plan_set, GError **damage)
{
	struct store *store = plan_set->workspace->store;
	const struct board *board = store_read(store, damage);

	if (board)
		return board;
	if (plan_set->plans)
		return board_ref(plan_set->plans->board);
	board = store_last_good(store, NULL);
	if (board)
		return board;
	return board_new();
}

void plan_set_clear(struct plan_set *plan_set)
{
	g_hash_table_remove_all(plan_set->by_name);
	g_ptr_array_set_size(plan_set->open_plans, 0);
	g_clear_pointer(&plan_set->plans, plans_free);
}

void plan_set_free(struct plan_set *plan_set)
{
	if (!plan_set)
		return;
	g_hash_table_unref(plan_set->by_name);
	g_ptr_array_unref(plan_set->open_plans);
	g_ptr_array_unref(plan_set->pending_moves);
	plans_free(plan_set->plans);
	g_free(plan_set);
}

struct job *run_card_job(const struct run *run, const struct task *card)
{
	struct job *job = run_find(run, card->id);

	if (!job || !text_is(job->spec->created_at, text_or(card->created_at, "unknown")))
		return NULL;
	return job;
}

struct job *open_plan_card_job(const struct open_plan *open_plan, const struct task *card)
{
	if (!card || !text_is(card->plan, open_plan->run->id))
		return NULL;
	return run_card_job(open_plan->run, card);
}

static void follow_priorities(const struct plan_set *plan_set, const struct open_plan *open_plan)
{
	bool changed = false;

	for (guint i = 0; open_plan->rev && i < open_plan->run->tasks; i++) {
		struct job *job = run_job(open_plan->run, i);
		const struct row_summary *card =
			board_find_summary(plan_set->plans->board, job->id);
		if (card && card->priority != job->priority) {
			job->priority = card->priority;
			changed = true;
		}
	}
	if (changed)
		run_sort(open_plan->run);
}

static void update_from_board(const struct plan_set *plan_set, struct open_plan *open_plan)
{
	g_autofree char *name =
		plans_journal_name(plans_entry(plan_set->plans, open_plan->run->id));
	g_autofree char *rev = NULL;

	if (text_is(name, open_plan->run->name))
		rev = plans_rev(plan_set->plans, open_plan->run->id);
	if (!text_is(rev, open_plan->rev)) {
		plan_unref(g_steal_pointer(&open_plan->current));
		text_take(&open_plan->fault, NULL);
		text_take(&open_plan->rev, g_steal_pointer(&rev));
	}
	follow_priorities(plan_set, open_plan);
}

static void check_approval(const struct plan_set *plan_set, struct open_plan *open_plan)
{
	struct run *run = open_plan->run;
	/* Until a journal has followed a merge, its tasks may be on the board under other ids. */
	const bool can_find_cards = open_plan->rev && !plan_set->ids_are_behind;

	run->voided = run->plan && !text_is(run->plan->rev, open_plan->rev);
	for (guint i = 0; run->voided && i < run->tasks; i++) {
		struct job *job = run_job(run, i);
		job->lacks_card =
			can_find_cards && !board_find_summary(plan_set->plans->board, job->id);
	}
}

static const struct pending_move *find_pending_move(const struct plan_set *plan_set,
						    const char *journal)
{
	for (guint i = 0; i < plan_set->pending_moves->len; i++) {
		const struct pending_move *move = plan_set->pending_moves->pdata[i];
		if (text_is(move->run->name, journal) || text_is(move->new_name, journal))
			return move;
	}
	return NULL;
}

static void follow_merges(struct plan_set *plan_set)
{
	g_ptr_array_set_size(plan_set->pending_moves, 0);
	plan_set->ids_are_behind = !follow_ids(plan_set->workspace, plan_set->pending_moves);
	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(plan_set, i);
		open_plan->pending_move = find_pending_move(plan_set, open_plan->run->name);
	}
}

static struct open_plan *load_plan(struct plan_set *plan_set, const char *name)
{
	struct open_plan *open_plan = g_hash_table_lookup(plan_set->by_name, name);

	if (open_plan)
		return open_plan;
	open_plan = g_new0(struct open_plan, 1);
	open_plan->journal = journal_new(plan_set->workspace, name);
	open_plan->run = open_plan->journal->run;
	open_plan->pending_move = find_pending_move(plan_set, name);
	g_ptr_array_add(plan_set->open_plans, open_plan);
	g_hash_table_insert(plan_set->by_name, (char *)open_plan->run->name, open_plan);
	update_from_board(plan_set, open_plan);
	check_approval(plan_set, open_plan);
	return open_plan;
}

static bool is_for_other_workspace(const struct plan_set *plan_set, const cJSON *entry)
{
	const char *root = json_string(entry, "workspace");

	return json_has(entry, "workspace") && !text_is(root, plan_set->workspace->root) &&
	       !state_was_at(plan_set->workspace->state, root);
}

static bool awaits_start(struct plan_set *plan_set, const cJSON *entry)
{
	const GPtrArray *ids = plans_card_ids(plan_set->plans, json_string(entry, "id"));

	if (is_for_other_workspace(plan_set, entry))
		return false;
	for (guint i = 0; i < ids->len; i++)
		if (board_find_summary(plan_set->plans->board, ids->pdata[i])->status !=
		    STATUS_DONE)
			return true;
	return false;
}

static void load_board_plans(struct plan_set *plan_set)
{
	g_autoptr(GPtrArray) ids = plan_set->scope == PLAN_SET_ALL
					   ? plans_ids(plan_set->plans)
					   : plans_unfinished(plan_set->plans);

	for (guint i = 0; i < ids->len; i++) {
		const cJSON *entry = plans_entry(plan_set->plans, ids->pdata[i]);
		if (!json_string(entry, "id") ||
		    (plan_set->scope != PLAN_SET_ALL && is_for_other_workspace(plan_set, entry)))
			continue;
		g_autofree char *name = plans_journal_name(entry);
		load_plan(plan_set, name);
	}
}

static void unload_plan(struct plan_set *plan_set, guint i)
{
	g_hash_table_remove(plan_set->by_name, plan_set_at(plan_set, i)->run->name);
	g_ptr_array_remove_index(plan_set->open_plans, i);
}

/* A journal that was rewritten, as by mending, is read from its start once nobody uses it. */
static void read_journals(struct plan_set *plan_set)
{
	for (guint i = plan_set->open_plans->len; i-- > 0;) {
		const struct open_plan *open_plan = plan_set_at(plan_set, i);
		journal_read(open_plan->journal);
		if (open_plan->journal->deleted)
			plan_set->lost_journal = true;
		if (!open_plan->journal->outdated || open_plan->pin_count)
			continue;
		g_autofree char *name = g_strdup(open_plan->run->name);
		unload_plan(plan_set, i);
		load_plan(plan_set, name);
	}
}

/* Whether the plan is damaged, or is on the board with tasks that are not done. */
static bool needs_person(struct plan_set *plan_set, const struct open_plan *open_plan)
{
	if (open_plan->run->problem)
		return true;
	if (!open_plan->rev)
		return false;

	const cJSON *entry = plans_entry(plan_set->plans, open_plan->run->id);
	return entry && awaits_start(plan_set, entry);
}

static void unload_ended(struct plan_set *plan_set)
{
	guint keep = plan_set->scope == PLAN_SET_WAITING ? KEPT_ENDED : 0;

	if (plan_set->scope == PLAN_SET_ALL)
		return;
	for (guint i = plan_set->open_plans->len; i-- > 0;) {
		const struct open_plan *open_plan = plan_set_at(plan_set, i);
		if (open_plan->pin_count || open_plan->journal->open)
			continue;
		if (plan_set->scope == PLAN_SET_WAITING && needs_person(plan_set, open_plan))
			continue;
		if (keep && open_plan->run->made &&
		    (open_plan->rev || run_is_chat(open_plan->run) ||
		     run_is_answered(open_plan->run))) {
			keep--;
			continue;
		}
		unload_plan(plan_set, i);
	}
}

void plan_set_update(struct plan_set *plan_set, const struct board *board)
{
	const bool board_changed = !plan_set->plans || plan_set->plans->board != board;
	g_auto(GStrv) names = NULL;

	for (guint i = 0; plan_set->shares_jobs && i < plan_set->open_plans->len; i++)
		if (run_may_be_shared(plan_set_at(plan_set, i)->run))
			run_own_jobs(plan_set_at(plan_set, i)->run);
	if (board_changed || plan_set->ids_are_behind)
		follow_merges(plan_set);
	if (plan_set->scope != PLAN_SET_NAMED)
		names = journal_open_names(plan_set->workspace);
	if (board_changed) {
		g_autoptr(BoardPlans) older = plan_set->plans;
		plan_set->plans = plans_new(board);
		plans_inherit_revs(plan_set->plans, older);
	}
	read_journals(plan_set);
	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(plan_set, i);
		if (board_changed)
			update_from_board(plan_set, open_plan);
		check_approval(plan_set, open_plan);
	}
	for (char **name = names; name && *name; name++)
		load_plan(plan_set, *name);
	if (board_changed && includes_unstarted(plan_set->scope))
		load_board_plans(plan_set);
	unload_ended(plan_set);
}

struct open_plan *plan_set_include(struct plan_set *plan_set, const char *journal)
{
	return load_plan(plan_set, journal);
}

bool plan_set_include_damaged(struct plan_set *plan_set, enum damage_search search)
{
	g_auto(GStrv) names = damage_find(plan_set->workspace, search);

	for (char **name = names; *name; name++)
		load_plan(plan_set, *name);
	return *names != NULL;
}

struct open_plan *plan_set_by_journal(struct plan_set *plan_set, const char *journal)
{
	struct open_plan *open_plan = load_plan(plan_set, journal);

	open_plan->pin_count++;
	return open_plan;
}

struct open_plan *plan_set_chat(struct plan_set *plan_set)
{
	g_autofree char *name = state_journal_name(CHAT_ID, "");

	return plan_set_by_journal(plan_set, name);
}

/* It frees `names`. */
static char *name_with_id(char **names, const char *id)
{
	g_auto(GStrv) owned = names;

	for (char **name = owned; *name; name++)
		if (g_str_has_prefix(*name, id) && (*name)[strlen(id)] == '.')
			return g_strdup(*name);
	return NULL;
}

/* A plan that is still being made, or whose making failed, has a journal and no entry. */
struct open_plan *plan_set_find(struct plan_set *plan_set, const char *id, GError **err)
{
	g_autofree char *plain = id_normal(id, 'P');
	const cJSON *entry = plans_entry(plan_set->plans, plain);
	g_autofree char *name = plans_journal_name(entry);

	if (text_is(plain, CHAT_ID))
		return plan_set_chat(plan_set);
	if (!name)
		name = name_with_id(journal_open_names(plan_set->workspace), plain);
	if (!name)
		name = name_with_id(journal_closed_names(plan_set->workspace), plain);
	if (!name)
		return fail_null(err, ERR_FAILED, "there is no plan %s; 'status' lists them",
				 plain);
	return plan_set_by_journal(plan_set, name);
}

bool is_plan_id(const char *id)
{
	return g_ascii_toupper(*id) == 'P' && id_number(span_of(id), 'P') > 0;
}

/* A job outlives its card when the store is rewound, and a helper job never has one. */
static struct open_plan *search_open(struct plan_set *plan_set, const char *id)
{
	g_auto(GStrv) names = journal_open_names(plan_set->workspace);

	for (char **name = names; *name; name++)
		if (run_find(load_plan(plan_set, *name)->run, id))
			return plan_set_by_journal(plan_set, *name);

	struct open_plan *chat = plan_set_chat(plan_set);
	if (!run_find(chat->run, id))
		return NULL;
	return chat;
}

static struct open_plan *find_plan_of_card(struct plan_set *plan_set, const struct task *card,
					   GError **err)
{
	struct open_plan *named = card->plan ? plan_set_find(plan_set, card->plan, NULL) : NULL;

	if (named && run_find(named->run, card->id))
		return named;
	/* A journal that still has the plan's former id is not that of another plan. */
	if (named && named->pending_move && run_find(named->pending_move->run, card->id))
		return named;

	struct open_plan *former = former_plan_find(plan_set, card);
	if (former)
		return former;
	if (named)
		return named;
	if (card->plan)
		return plan_set_find(plan_set, card->plan, err);
	return fail_null(err, ERR_FAILED, "%s is in no plan; 'dispatch %s' gives it to a worker",
			 card->id, card->id);
}

struct open_plan *plan_set_find_job(struct plan_set *plan_set, const char *id, char **job,
				    GError **err)
{
	g_autofree char *stem = g_strndup(id, strcspn(id, "."));
	const struct task *card = board_find(plan_set->plans->board, stem);

	if (is_plan_id(id)) {
		*job = id_normal(id, 'P');
		return plan_set_find(plan_set, id, err);
	}
	if (card)
		*job = g_strconcat(card->id, id + strlen(stem), NULL);
	else
		*job = id_normal(id, 'T');
	if (card)
		return find_plan_of_card(plan_set, card, err);

	struct open_plan *open_plan = search_open(plan_set, *job);
	if (!open_plan)
		board_require(plan_set->plans->board, stem, err);
	return open_plan;
}

const struct plan *open_plan_current(struct plan_set *plan_set, struct open_plan *open_plan,
				     GError **err)
{
	const struct run *run = open_plan->run;
	const cJSON *entry = plans_entry(plan_set->plans, run->id);
	g_autoptr(GError) error = NULL;

	if (!open_plan->rev && !run->plan && run_find(run, run->id))
		return fail_null(err, ERR_FAILED, "%s has no tasks yet", run->id);
	if (!open_plan->rev && workspace_has_left(plan_set->workspace))
		return fail_null(
			err, ERR_FAILED,
			"the workspace %s was moved or deleted; if it was moved, %s goes on "
			"from its new place",
			plan_set->workspace->root, run->id);
	if (!open_plan->rev)
		return fail_null(err, ERR_FAILED, "%s is no longer on the board", run->id);
	if (is_for_other_workspace(plan_set, entry))
		return fail_null(err, ERR_FAILED,
				 "%s belongs to the workspace %s, and only runs there", run->id,
				 json_string(entry, "workspace"));
	if (run->plan && text_is(run->plan->rev, open_plan->rev))
		return run->plan;

	const struct config *config = plan_set->workspace->config;
	const char *services = network_read(config->tree).services;
	if (!text_is(services, open_plan->services))
		plan_unref(g_steal_pointer(&open_plan->current));
	open_plan->services = services;
	if (!open_plan->current && !open_plan->fault) {
		struct plan *on_board = plans_read(plan_set->plans, run->id, &error);
		open_plan->current = plan_with_services(on_board, config, &error);
		live_plans_add(open_plan->current);
		if (!open_plan->current)
			open_plan->fault = g_strdup(error->message);
	}
	if (!open_plan->current)
		return fail_null(err, ERR_FAILED, "%s", open_plan->fault);
	return open_plan->current;
}
