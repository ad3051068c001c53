/* Tasks from the open issues that have none. */
#include "sync/job.h"

#include "base/text.h"
#include "board/edit.h"
#include "sync/provider.h"

static GPtrArray *list_open(struct sync *sync, GError **err)
{
	const struct observer *observer = &sync->caller->observer;
	g_autoptr(GPtrArray) issues = g_ptr_array_new_with_free_func((GDestroyNotify)issue_free);
	g_autofree char *url = client_list_url(sync->client, sync->site->provider->open_query);

	while (url) {
		GPtrArray *page = client_page(sync->client, &url, err);
		if (!page)
			return NULL;
		g_ptr_array_extend_and_steal(issues, page);
		g_autofree char *line = g_strdup_printf("read %u open issues", issues->len);
		if (url)
			observer->progress(observer, line);
	}
	return g_steal_pointer(&issues);
}

/* The ways in which the board may already have an issue. */
struct claims {
	GHashTable *taken;   /* its number, its id or its address, as texts */
	GHashTable *unbound; /* the ids of unbound tasks, by key */
};

static char *claim(char kind, gint64 number)
{
	return g_strdup_printf("%c%" G_GINT64_FORMAT, kind, number);
}

static void add_claim(struct claims *claims, const struct sync *sync, const struct task *task)
{
	g_auto(Binding) binding = { 0 };

	if (!task->remote) {
		g_hash_table_insert(claims->unbound, binding_key(task), g_strdup(task->id));
	} else if (!binding_read(&binding, task)) {
		char *url =
			json_span_text(*task->remote == '{' ? span_get(span_of(task->remote), "url")
							    : span_of(task->remote));
		if (url)
			g_hash_table_add(claims->taken, url);
	} else if (sync_is_here(sync, &binding)) {
		g_hash_table_add(claims->taken, claim('#', binding.number));
	} else if (text_is(binding.host, sync->site->host)) {
		g_hash_table_add(claims->taken, claim('=', binding.id));
	}
}

/* Also claims it, since pages may repeat an issue. */
static bool is_free(struct claims *claims, const struct issue *issue)
{
	g_autofree char *id = claim('=', issue->id);

	return !issue->pull_request && !g_hash_table_contains(claims->taken, id) &&
	       !g_hash_table_contains(claims->taken, issue->url) &&
	       g_hash_table_add(claims->taken, claim('#', issue->number));
}

static bool add_task(struct sync *sync, struct board *board, const struct issue *issue,
		     GError **err)
{
	g_auto(Card) blank = { 0 };
	g_auto(Card) card = { 0 };
	g_auto(Card) base = { 0 };

	card_blank(&blank);
	const unsigned doubled =
		issue_read(&card, sync->site, issue, &(struct hints){ &blank, &blank, NULL });
	card_marks(&base, &card);
	for (enum card_field field = FIELD_STATUS; field <= FIELD_PRIORITY; field++)
		if (doubled & FIELD_BIT(field))
			card_set(&base, field, blank.value[field]);
	g_autoptr(cJSON) fields = card_json(&card);
	if (!*card.value[FIELD_TITLE])
		json_set_string(fields, "title", "(untitled)");
	const struct task *task = edit_add(board, fields, err);
	if (!task) {
		g_prefix_error(err, "cannot import #%" G_GINT64_FORMAT ": ", issue->number);
		return false;
	}
	struct outcome *outcome = outcome_add(sync, task);
	outcome->action = SYNC_IMPORTED;
	outcome->number = issue->number;
	outcome->url = g_strdup(issue->url);
	sync_store_binding(sync, board, task, issue, &base);
	return true;
}

/* Adds to `lost` the ids of the tasks whose own issue is among them. */
static bool add_tasks(struct sync *sync, const GPtrArray *issues, GPtrArray *lost, GError **err)
{
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) unbound =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct claims claims = { taken, unbound };
	g_auto(Transaction) t = { 0 };
	g_autoptr(NewBoard) board = sync_begin(sync, &t, err);

	if (!board)
		return false;
	for (size_t row = 0; row < board_rows(board); row++)
		if (board_at(board, row))
			add_claim(&claims, sync, board_at(board, row));
	for (guint i = 0; i < issues->len; i++) {
		const struct issue *issue = issues->pdata[i];
		if (!is_free(&claims, issue))
			continue;
		g_autofree char *anchor = issue_anchor(issue);
		const char *owner = anchor ? g_hash_table_lookup(unbound, anchor) : NULL;
		ledger_put(sync->ledger, issue);
		if (owner)
			g_ptr_array_add(lost, g_strdup(owner));
		else if (!add_task(sync, board, issue, err))
			return false;
	}
	return sync->caller->dry_run || sync->caller->commit(sync->caller, &t, "sync import", err);
}

bool sync_import(struct sync *sync, GError **err)
{
	g_autoptr(GPtrArray) lost = g_ptr_array_new_with_free_func(g_free);
	/* The ledger's place in the list comes first, so that it covers the copies made here. */
	g_autoptr(GPtrArray) issues =
		sync_list(sync, LEDGER_NEWS, err) ? list_open(sync, err) : NULL;

	if (!issues || !add_tasks(sync, issues, lost, err)) {
		g_ptr_array_set_size(sync->outcomes, 0);
		return false;
	}
	g_ptr_array_add(lost, NULL);
	return sync_tasks(sync, (const char *const *)lost->pdata, SYNC_BOTH, err);
}
