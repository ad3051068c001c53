#include "run/plan_set.h"

#include "base/text.h"
#include "run/damage.h"

#define KEPT_ENDED 12

static void docket_free(void *data)
{
	struct docket *docket = data;

	journal_free(docket->journal);
	plan_unref(docket->current);
	g_free(docket->rev);
	g_free(docket->fault);
	g_free(docket);
}

struct desk *desk_new(const struct workspace *workspace, enum desk_scope scope)
{
	struct desk *desk = g_new(struct desk, 1);

	*desk = (struct desk){ workspace, scope, NULL, g_ptr_array_new_with_free_func(docket_free),
			       g_hash_table_new(g_str_hash, g_str_equal) };
	return desk;
}

struct desk *desk_open(const struct workspace *workspace, enum desk_scope scope, GError **err)
{
	g_autoptr(Board) board = store_read(workspace->store, err);
	struct desk *desk = board ? desk_new(workspace, scope) : NULL;

	if (!desk)
		return NULL;
	desk_update(desk, board);
	if (scope >= DESK_WAITING)
		damage_take_up(desk, DAMAGE_IN_CHANGED);
	return desk;
}

const struct board *desk_read_board(const struct desk *desk, GError **damage)
{
	struct store *store = desk->workspace->store;
	const struct board *board = store_read(store, damage);

	if (!board)
		board = desk->plans ? board_ref(desk->plans->board) : store_last_good(store, NULL);
	return board ? board : board_new();
}

void desk_clear(struct desk *desk)
{
	g_hash_table_remove_all(desk->by_name);
	g_ptr_array_set_size(desk->dockets, 0);
	g_clear_pointer(&desk->plans, plans_free);
}

void desk_free(struct desk *desk)
{
	if (!desk)
		return;
	g_hash_table_unref(desk->by_name);
	g_ptr_array_unref(desk->dockets);
	plans_free(desk->plans);
	g_free(desk);
}

char *desk_journal_name(const cJSON *entry)
{
	const char *id = json_string(entry, "id");

	return id ? journal_name(id, text_or(json_string(entry, "createdAt"), "")) : NULL;
}

struct job *docket_card_job(const struct docket *docket, const struct task *card)
{
	struct job *job = card && text_is(card->plan, docket->run->id)
				  ? run_find(docket->run, card->id)
				  : NULL;

	return job && text_is(job->spec->created_at, text_or(card->created_at, "unknown")) ? job
											   : NULL;
}

static void follow_priorities(const struct desk *desk, const struct docket *docket)
{
	bool changed = false;

	for (guint i = 0; docket->rev && i < docket->run->tasks; i++) {
		struct job *job = run_job(docket->run, i);
		const struct task *card = board_find(desk->plans->board, job->id);
		changed |= card && card->priority != job->priority;
		job->priority = card ? card->priority : job->priority;
	}
	if (changed)
		run_sort(docket->run);
}

static void compare(const struct desk *desk, struct docket *docket)
{
	g_autofree char *name = desk_journal_name(plans_entry(desk->plans, docket->run->id));
	g_autofree char *rev =
		text_is(name, docket->run->name) ? plans_rev(desk->plans, docket->run->id) : NULL;

	if (!text_is(rev, docket->rev)) {
		plan_unref(g_steal_pointer(&docket->current));
		text_take(&docket->fault, NULL);
		text_take(&docket->rev, g_steal_pointer(&rev));
	}
	follow_priorities(desk, docket);
}

static void check_approval(struct docket *docket)
{
	docket->run->voided = docket->run->plan && !text_is(docket->run->plan->rev, docket->rev);
}

static struct docket *take_up(struct desk *desk, const char *name)
{
	struct docket *docket = g_hash_table_lookup(desk->by_name, name);

	if (docket)
		return docket;
	docket = g_new0(struct docket, 1);
	docket->journal = journal_new(desk->workspace, name);
	docket->run = docket->journal->run;
	g_ptr_array_add(desk->dockets, docket);
	g_hash_table_insert(desk->by_name, (char *)docket->run->name, docket);
	compare(desk, docket);
	check_approval(docket);
	return docket;
}

static bool is_for_elsewhere(const struct desk *desk, const cJSON *entry)
{
	const char *root = json_string(entry, "workspace");

	return json_has(entry, "workspace") && !text_is(root, desk->workspace->root) &&
	       !state_was_at(desk->workspace->state, root);
}

static bool awaits_start(struct desk *desk, const cJSON *entry)
{
	const GPtrArray *cards = plans_cards(desk->plans, json_string(entry, "id"));

	for (guint i = 0; !is_for_elsewhere(desk, entry) && i < cards->len; i++)
		if (((const struct task *)cards->pdata[i])->status != STATUS_DONE)
			return true;
	return false;
}

static void take_up_entries(struct desk *desk)
{
	g_autoptr(GPtrArray) ids =
		desk->scope == DESK_ALL ? plans_ids(desk->plans) : plans_unfinished(desk->plans);

	for (guint i = 0; i < ids->len; i++) {
		const cJSON *entry = plans_entry(desk->plans, ids->pdata[i]);
		if (!json_string(entry, "id") ||
		    (desk->scope != DESK_ALL && is_for_elsewhere(desk, entry)))
			continue;
		g_autofree char *name = desk_journal_name(entry);
		take_up(desk, name);
	}
}

static void put_away(struct desk *desk, guint i)
{
	g_hash_table_remove(desk->by_name, desk_at(desk, i)->run->name);
	g_ptr_array_remove_index(desk->dockets, i);
}

/* A journal that was rewritten, as by mending, is read from its start once nobody uses it. */
static void read_journals(struct desk *desk)
{
	for (guint i = desk->dockets->len; i-- > 0;) {
		const struct docket *docket = desk_at(desk, i);
		journal_read(docket->journal);
		desk->lost_journal |= docket->journal->deleted;
		if (!docket->journal->outdated || docket->users)
			continue;
		g_autofree char *name = g_strdup(docket->run->name);
		put_away(desk, i);
		take_up(desk, name);
	}
}

static void put_away_ended(struct desk *desk)
{
	guint keep = desk->scope == DESK_WAITING ? KEPT_ENDED : 0;

	for (guint i = desk->dockets->len; desk->scope != DESK_ALL && i-- > 0;) {
		const struct docket *docket = desk_at(desk, i);
		const cJSON *entry = docket->rev ? plans_entry(desk->plans, docket->run->id) : NULL;
		if (docket->users || docket->journal->open)
			continue;
		if (desk->scope == DESK_WAITING &&
		    (docket->run->problem || (entry && awaits_start(desk, entry))))
			continue;
		if (keep && docket->run->made && (docket->rev || run_is_talk(docket->run))) {
			keep--;
			continue;
		}
		put_away(desk, i);
	}
}

void desk_update(struct desk *desk, const struct board *board)
{
	const bool moved = !desk->plans || desk->plans->board != board;
	g_auto(GStrv) names = desk->scope >= DESK_OPEN ? journal_open_names(desk->workspace) : NULL;

	if (moved) {
		plans_free(desk->plans);
		desk->plans = plans_new(board);
	}
	read_journals(desk);
	for (guint i = 0; i < desk->dockets->len; i++) {
		struct docket *docket = desk_at(desk, i);
		if (moved)
			compare(desk, docket);
		check_approval(docket);
	}
	for (char **name = names; name && *name; name++)
		take_up(desk, *name);
	if (moved && desk->scope >= DESK_WAITING)
		take_up_entries(desk);
	put_away_ended(desk);
}

void desk_include(struct desk *desk, const char *journal)
{
	take_up(desk, journal);
}

struct docket *desk_named(struct desk *desk, const char *journal)
{
	struct docket *docket = take_up(desk, journal);

	docket->users++;
	return docket;
}

struct docket *desk_talk(struct desk *desk)
{
	g_autofree char *name = journal_name(TALK_ID, "");

	return desk_named(desk, name);
}

static char *name_with_id(char **names, const char *id)
{
	g_auto(GStrv) owned = names;

	for (char **name = owned; *name; name++)
		if (g_str_has_prefix(*name, id) && (*name)[strlen(id)] == '.')
			return g_strdup(*name);
	return NULL;
}

/* A plan that is still being made, or whose making failed, has a journal and no entry. */
struct docket *desk_plan(struct desk *desk, const char *id, GError **err)
{
	g_autofree char *plain = id_normal(id, 'P');
	const cJSON *entry = plans_entry(desk->plans, plain);
	g_autofree char *name = desk_journal_name(entry);

	if (text_is(plain, TALK_ID))
		return desk_talk(desk);
	if (!name)
		name = name_with_id(journal_open_names(desk->workspace), plain);
	if (!name)
		name = name_with_id(journal_closed_names(desk->workspace), plain);
	if (!name)
		return fail_null(err, ERR_FAILED, "there is no plan %s; 'status' lists them",
				 plain);
	return desk_named(desk, name);
}

bool desk_is_plan_id(const char *id)
{
	return g_ascii_toupper(*id) == 'P' && id_number(span_of(id), 'P') > 0;
}

/* A job outlives its card when the store is rewound, and an aide never has one. */
static struct docket *search_open(struct desk *desk, const char *id)
{
	g_auto(GStrv) names = journal_open_names(desk->workspace);

	for (char **name = names; *name; name++)
		if (run_find(take_up(desk, *name)->run, id))
			return desk_named(desk, *name);

	struct docket *talk = desk_talk(desk);
	return run_find(talk->run, id) ? talk : NULL;
}

struct docket *desk_job(struct desk *desk, const char *id, char **job, GError **err)
{
	g_autofree char *stem = g_strndup(id, strcspn(id, "."));
	const struct task *card = board_find(desk->plans->board, stem);

	if (desk_is_plan_id(id)) {
		*job = id_normal(id, 'P');
		return desk_plan(desk, id, err);
	}
	*job = card ? g_strconcat(card->id, id + strlen(stem), NULL) : id_normal(id, 'T');
	if (card && card->plan)
		return desk_plan(desk, card->plan, err);
	if (card)
		return fail_null(err, ERR_FAILED,
				 "%s is in no plan; 'dispatch %s' gives it to a worker", card->id,
				 card->id);

	struct docket *docket = search_open(desk, *job);
	if (!docket)
		board_require(desk->plans->board, stem, err);
	return docket;
}

const struct plan *docket_current(struct desk *desk, struct docket *docket, GError **err)
{
	const struct run *run = docket->run;
	const cJSON *entry = plans_entry(desk->plans, run->id);
	g_autoptr(GError) error = NULL;

	if (!docket->rev)
		return fail_null(err, ERR_FAILED,
				 run->plan || !run_find(run, run->id)
					 ? "%s is no longer on the board"
					 : "%s has no tasks yet",
				 run->id);
	if (is_for_elsewhere(desk, entry))
		return fail_null(err, ERR_FAILED,
				 "%s belongs to the workspace %s, and only runs there", run->id,
				 json_string(entry, "workspace"));
	if (run->plan && text_is(run->plan->rev, docket->rev))
		return run->plan;
	if (!docket->current && !docket->fault &&
	    !(docket->current = plans_read(desk->plans, run->id, &error)))
		docket->fault = g_strdup(error->message);
	return docket->current ? docket->current : fail_null(err, ERR_FAILED, "%s", docket->fault);
}
