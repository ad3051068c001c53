/* Makes a task from each open issue that has none. */
#include "forge/sync.h"

#include "base/text.h"
#include "board/edit.h"
#include "forge/issue_api.h"
#include "forge/provider.h"

static GPtrArray *list_open(struct sync *sync, GError **err)
{
	const struct observer *observer = &sync->caller->observer;
	g_autoptr(GPtrArray) issues = g_ptr_array_new_with_free_func((GDestroyNotify)issue_free);
	g_autofree char *url =
		issue_api_list_url(sync->client, sync->repository->provider->open_query);

	while (url) {
		GPtrArray *page = issue_api_page(sync->client, &url, err);
		if (!page)
			return NULL;
		g_ptr_array_extend_and_steal(issues, page);
		g_autofree char *line = g_strdup_printf("read %u open issues", issues->len);
		if (url)
			observer->progress(observer, line);
	}
	return g_steal_pointer(&issues);
}

/* What tells that the board already has a task for an issue. */
struct import_index {
	GHashTable *taken;   /* the addresses of issues, and their number_key() or id_key() */
	GHashTable *unbound; /* the ids of unbound tasks, by binding_key() */
};

static char *number_key(gint64 number)
{
	return g_strdup_printf("#%" G_GINT64_FORMAT, number);
}

static char *id_key(gint64 id)
{
	return g_strdup_printf("=%" G_GINT64_FORMAT, id);
}

/* Another tool's remote may be an address, or an object that has one. */
static char *foreign_url(const struct task *task)
{
	const struct span remote = span_of(task->remote);

	if (*task->remote == '{')
		return json_span_text(span_get(remote, "url"));
	return json_span_text(remote);
}

static void index_task(struct import_index *index, const struct sync *sync, const struct task *task)
{
	g_auto(Binding) binding = { 0 };

	if (!task->remote) {
		g_hash_table_insert(index->unbound, binding_key(task), g_strdup(task->id));
	} else if (!binding_read(&binding, task)) {
		char *url = foreign_url(task);
		if (url)
			g_hash_table_add(index->taken, url);
	} else if (sync_owns_binding(sync, &binding)) {
		g_hash_table_add(index->taken, number_key(binding.number));
	} else if (text_is(binding.host, sync->repository->host)) {
		g_hash_table_add(index->taken, id_key(binding.id));
	}
}

static bool needs_task(const struct import_index *index, const struct issue *issue)
{
	g_autofree char *id = id_key(issue->id);
	g_autofree char *number = number_key(issue->number);

	return !issue->pull_request && !g_hash_table_contains(index->taken, id) &&
	       !g_hash_table_contains(index->taken, issue->url) &&
	       !g_hash_table_contains(index->taken, number);
}

static bool add_task(struct sync *sync, struct board *board, const struct issue *issue,
		     GError **err)
{
	g_auto(SyncedFields) blank = { 0 };
	g_auto(SyncedFields) fields = { 0 };
	g_auto(SyncedFields) base = { 0 };

	synced_fields_blank(&blank);
	const unsigned doubled = issue_read(&fields, sync->repository, issue,
					    &(struct issue_hints){ &blank, &blank, NULL });
	synced_fields_marks(&base, &fields);
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		if (doubled & SYNCED_BIT(field))
			synced_fields_set(&base, field, blank.value[field]);
	g_autoptr(cJSON) json = synced_fields_json(&fields);
	if (!*fields.value[SYNCED_TITLE])
		json_set_string(json, "title", "(untitled)");
	const struct task *task = edit_add(board, json, err);
	if (!task) {
		g_prefix_error(err, "cannot import #%" G_GINT64_FORMAT ": ", issue->number);
		return false;
	}
	struct sync_outcome *outcome = sync_add_outcome(sync, task);
	outcome->action = SYNC_IMPORTED;
	outcome->number = issue->number;
	outcome->url = g_strdup(issue->url);
	sync_store_binding(sync, board, task, issue, &base);
	return true;
}

/* An issue with an unbound task's anchor gets no new task; that task's id is added to `to_bind`. */
static bool add_tasks(struct sync *sync, const GPtrArray *issues, GPtrArray *to_bind, GError **err)
{
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) unbound =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct import_index index = { taken, unbound };
	g_auto(Transaction) t = { 0 };
	g_autoptr(NewBoard) board = sync_begin(sync, &t, err);

	if (!board)
		return false;
	for (size_t row = 0; row < board_rows(board); row++)
		if (board_at(board, row))
			index_task(&index, sync, board_at(board, row));
	for (guint i = 0; i < issues->len; i++) {
		const struct issue *issue = issues->pdata[i];
		if (!needs_task(&index, issue))
			continue;
		/* A later page may repeat the issue. */
		g_hash_table_add(taken, number_key(issue->number));
		g_autofree char *anchor = issue_anchor(issue);
		const char *owner = NULL;
		if (anchor)
			owner = g_hash_table_lookup(unbound, anchor);
		issue_cache_put(sync->cache, issue);
		if (owner)
			g_ptr_array_add(to_bind, g_strdup(owner));
		else if (!add_task(sync, board, issue, err))
			return false;
	}
	if (sync->caller->dry_run)
		return true;
	return sync->caller->commit(sync->caller, &t, "sync import", err);
}

bool sync_import(struct sync *sync, GError **err)
{
	g_autoptr(GPtrArray) to_bind = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) issues = NULL;

	/* The cache is refreshed first, so that the next refresh covers the issues added here. */
	if (sync_list(sync, REACH_RECENT, err))
		issues = list_open(sync, err);
	if (!issues || !add_tasks(sync, issues, to_bind, err)) {
		g_ptr_array_set_size(sync->outcomes, 0);
		return false;
	}
	g_ptr_array_add(to_bind, NULL);
	return sync_tasks(sync, (const char *const *)to_bind->pdata, SYNC_BOTH, err);
}
