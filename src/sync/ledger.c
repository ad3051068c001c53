#include "sync/ledger.h"

#include "base/file.h"
#include "base/text.h"
#include "sync/provider.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK_POLL_MS 50
/* A list may lag, and its times tie, so it is read this many issues into what is known. */
#define OVERLAP (CLIENT_PAGE_SIZE / 2)

struct copy {
	gint64 number;
	struct issue *issue; /* NULL while it is only wanted */
	char *anchor;
	bool doubted; /* a list lacked it, or showed it older */
	bool listed;  /* by the refresh under way */
};

struct ledger {
	struct client *client;
	const struct workspace *workspace;
	char *path;
	int lock;
	GHashTable *copies;
	GHashTable *intents; /* the keys that may have one, which spares a look for each task */
	gint64 newest; /* every change up to this time of the server's is in the copies; or -1 */
	gint64 reach;  /* every anchor since this time is in them */
	gint64 last_number;
	gint64 unlisted; /* changes that we saw, or made, since the last refresh */
	bool changed;
};

static void copy_free(void *data)
{
	struct copy *copy = data;

	issue_free(copy->issue);
	g_free(copy->anchor);
	g_free(copy);
}

static struct copy *find(const struct ledger *ledger, gint64 number)
{
	return g_hash_table_lookup(ledger->copies, &number);
}

void ledger_want(struct ledger *ledger, gint64 number)
{
	if (find(ledger, number))
		return;
	struct copy *copy = g_new0(struct copy, 1);
	copy->number = number;
	g_hash_table_insert(ledger->copies, &copy->number, copy);
}

static struct copy *keep(struct ledger *ledger, const cJSON *json)
{
	struct issue *issue = issue_of_json(json);

	ledger_want(ledger, issue->number);
	struct copy *copy = find(ledger, issue->number);
	issue_free(copy->issue);
	copy->issue = issue;
	copy->doubted = json_bool(json, "doubted", false);
	text_take(&copy->anchor, issue->moved ? NULL : issue_anchor(issue));
	return copy;
}

void ledger_put(struct ledger *ledger, const struct issue *issue)
{
	g_autoptr(cJSON) json = issue_json(issue);

	keep(ledger, json);
	ledger->last_number = MAX(ledger->last_number, issue->number);
	ledger->unlisted += issue->updated > ledger->newest;
	ledger->changed = true;
}

void ledger_forget(struct ledger *ledger, gint64 number)
{
	ledger->changed |= g_hash_table_remove(ledger->copies, &number);
}

const struct issue *ledger_copy(const struct ledger *ledger, gint64 number)
{
	const struct copy *copy = find(ledger, number);

	return copy && !copy->doubted && ledger->newest >= 0 ? copy->issue : NULL;
}

gint64 ledger_find_anchor(const struct ledger *ledger, const char *key, gint64 after)
{
	g_autoptr(GList) copies = g_hash_table_get_values(ledger->copies);
	gint64 lowest = 0;

	for (const GList *item = copies; item; item = item->next) {
		const struct copy *copy = item->data;
		if (text_is(copy->anchor, key) && copy->number > after &&
		    (!lowest || copy->number < lowest))
			lowest = copy->number;
	}
	return lowest;
}

gint64 ledger_last_number(const struct ledger *ledger)
{
	return ledger->last_number;
}

bool ledger_reaches(const struct ledger *ledger, gint64 reach)
{
	return ledger->reach <= reach;
}

bool ledger_is_behind(const struct ledger *ledger)
{
	return ledger->newest >= 0 && ledger->unlisted > CLIENT_PAGE_SIZE - OVERLAP;
}

/* It goes by the board, so that workspaces which share one take turns and finish each other's work.
 */
static char *state_path(const struct workspace *workspace, const char *kind, const char *name)
{
	g_autofree char *home = g_path_get_dirname(workspace->state);
	g_autofree char *board = store_real_path(workspace->store);
	g_autofree char *hash =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, text_or(board, ""), -1);

	return g_strdup_printf("%s/sync/%.16s/%s%s", home, hash, kind, name);
}

static cJSON *read_file(const char *path)
{
	g_autoptr(GBytes) bytes = file_read(path, STORE_MAX_SIZE, NULL);

	return bytes ? json_parse(span_of_bytes(bytes), NULL) : NULL;
}

static bool write_file(const char *path, const cJSON *json, enum durability durability,
		       GError **err)
{
	g_autofree char *text = json_print(json);

	return file_save(path, span_of(text), durability, err);
}

static void load(struct ledger *ledger)
{
	g_autoptr(cJSON) json = read_file(ledger->path);
	const cJSON *issues = json_get(json, "issues");

	ledger->newest = json_int(json, "newest", -1);
	ledger->reach = ledger->newest < 0 ? LEDGER_NEWS : json_int(json, "reach", 0);
	ledger->last_number = json_int(json, "lastNumber", 0);
	ledger->unlisted = json_int(json, "unlisted", 0);
	for (const cJSON *item = issues ? issues->child : NULL; item; item = item->next)
		keep(ledger, item);
}

bool ledger_save(struct ledger *ledger, GError **err)
{
	if (!ledger->changed)
		return true;

	g_autoptr(cJSON) json = cJSON_CreateObject();
	g_autoptr(GList) copies = g_hash_table_get_values(ledger->copies);
	json_set_int(json, "newest", ledger->newest);
	json_set_int(json, "reach", ledger->newest < 0 ? 0 : ledger->reach);
	json_set_int(json, "lastNumber", ledger->last_number);
	json_set_int(json, "unlisted", ledger->unlisted);
	for (const GList *item = copies; item; item = item->next) {
		const struct copy *copy = item->data;
		if (!copy->issue)
			continue;
		cJSON *entry = issue_json(copy->issue);
		json_set_bool(entry, "doubted", copy->doubted);
		json_push(json, "issues", entry);
	}
	return write_file(ledger->path, json, FILE_CACHED, err);
}

static int take_lock(const struct workspace *workspace, const struct observer *observer,
		     GError **err)
{
	g_autofree char *path = state_path(workspace, "lock", "");
	int fd = file_open_log(path, err);

	for (bool told = false; fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0; told = true) {
		const bool busy = errno == EWOULDBLOCK;
		if (busy && !told)
			observer->progress(observer, "waiting for another sync to end");
		if (!busy)
			error_set_errno(err, "cannot lock %s", path);
		else if (flag_wait(observer->cancel, LOCK_POLL_MS))
			error_set(err, ERR_FAILED, "cancelled");
		else
			continue;
		file_close(&fd);
	}
	return fd;
}

struct ledger *ledger_open(const struct workspace *workspace, struct client *client, GError **err)
{
	const int lock = take_lock(workspace, client->observer, err);

	if (lock < 0)
		return NULL;
	g_autofree char *folded = text_fold(client->issues);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, folded, -1);
	struct ledger *ledger = g_new(struct ledger, 1);
	*ledger = (struct ledger){
		.client = client,
		.workspace = workspace,
		.path = state_path(workspace, "issues-", hash),
		.lock = lock,
		.copies = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, copy_free),
		.intents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	g_autofree char *folder = state_path(workspace, "intents", "");
	g_auto(GStrv) keys = file_list(folder);
	for (char **key = keys; *key; key++)
		g_hash_table_add(ledger->intents, g_strdup(*key));
	load(ledger);
	return ledger;
}

void ledger_free(struct ledger *ledger)
{
	if (!ledger)
		return;
	file_close(&ledger->lock);
	g_hash_table_unref(ledger->copies);
	g_hash_table_unref(ledger->intents);
	g_free(ledger->path);
	g_free(ledger);
}

/* Whether the issue differs from the copy that we have of it. */
static bool is_changed(const struct ledger *ledger, const struct issue *issue)
{
	const struct copy *copy = find(ledger, issue->number);

	if (!copy || !copy->issue)
		return false;
	g_autoptr(cJSON) before = issue_json(copy->issue);
	g_autoptr(cJSON) now = issue_json(issue);
	return !cJSON_Compare(before, now, true);
}

static void take_listed(struct ledger *ledger, const struct issue *issue)
{
	g_autofree char *anchor = issue_anchor(issue);
	struct copy *copy = find(ledger, issue->number);

	ledger->last_number = MAX(ledger->last_number, issue->number);
	if (issue->pull_request || (!copy && !anchor))
		return;
	if (!copy || !copy->issue || copy->issue->updated <= issue->updated) {
		g_autoptr(cJSON) json = issue_json(issue);
		copy = keep(ledger, json);
	} else {
		copy->doubted = true;
	}
	copy->listed = true;
}

/* Absence proves nothing, but such a copy must not be relied on until it is fetched by number. */
static void review_copies(struct ledger *ledger, bool absence_counts)
{
	g_autoptr(GList) copies = g_hash_table_get_values(ledger->copies);

	for (GList *item = copies; item; item = item->next) {
		struct copy *copy = item->data;
		copy->doubted |= absence_counts && !copy->listed;
		copy->listed = false;
	}
}

bool ledger_refresh(struct ledger *ledger, gint64 reach, GError **err)
{
	struct client *client = ledger->client;
	const bool first = ledger->newest < 0;
	const bool deeper = first || reach < ledger->reach || reach == LEDGER_ALL;
	const gint64 known = first ? reach : deeper ? MIN(reach, ledger->newest) : ledger->newest;
	g_autofree char *url = client_list_url(client, client->site->provider->all_query);
	gint64 newest = MAX(ledger->newest, 0), oldest = LEDGER_NEWS;

	review_copies(ledger, false);
	for (int overlap = 0, count = 0; url && overlap < OVERLAP;) {
		g_autoptr(GPtrArray) page = client_page(client, &url, err);
		if (!page)
			return false;
		for (guint i = 0; i < page->len; i++, count++) {
			const struct issue *issue = page->pdata[i];
			overlap += issue->updated < known ||
				   (issue->updated == known && !is_changed(ledger, issue));
			take_listed(ledger, issue);
			newest = MAX(newest, issue->updated);
			oldest = MIN(oldest, issue->updated);
		}
		g_autofree char *line = g_strdup_printf("read %d issues", count);
		if (url && overlap < OVERLAP)
			client->observer->progress(client->observer, line);
	}
	review_copies(ledger, first || !url);
	ledger->reach = url ? MIN(ledger->reach, oldest) : LEDGER_ALL;
	ledger->newest = newest;
	ledger->unlisted = 0;
	ledger->changed = true;
	return true;
}

bool intent_read(const struct ledger *ledger, const char *key, struct intent *intent)
{
	if (!g_hash_table_contains(ledger->intents, key))
		return false;

	g_autofree char *path = state_path(ledger->workspace, "intents/", key);
	g_autoptr(cJSON) json = read_file(path);

	if (!text_is(json_string(json, "site"), ledger->client->issues))
		return false;
	*intent = (struct intent){ json_int(json, "number", 0), json_int(json, "after", 0) };
	card_of_json(&intent->attempt.sent, json_get(json, "sent"));
	return true;
}

bool intent_save(struct ledger *ledger, const char *key, const struct intent *intent, GError **err)
{
	g_autofree char *path = state_path(ledger->workspace, "intents/", key);
	g_autoptr(cJSON) json = json_object("site", ledger->client->issues, NULL);

	json_set_int(json, "number", intent->number);
	json_set_int(json, "after", intent->after);
	json_set(json, "sent", card_json(&intent->attempt.sent));
	g_hash_table_add(ledger->intents, g_strdup(key));
	return write_file(path, json, FILE_DURABLE, err);
}

bool intent_drop(const struct workspace *workspace, const char *key)
{
	g_autofree char *path = state_path(workspace, "intents/", key);

	return unlink(path) == 0;
}

bool losers_add(const struct workspace *workspace, const char *key, const cJSON *losers,
		GError **err)
{
	g_autofree char *path = state_path(workspace, "conflicts/", key);
	g_autofree char *line = json_print(losers);
	autofd int fd = file_open_log(path, err);

	return fd >= 0 && file_append_line(fd, span_of(line), FILE_DURABLE, err);
}

cJSON *losers_last(const struct workspace *workspace, const char *key, const char *field)
{
	g_autofree char *path = state_path(workspace, "conflicts/", key);
	g_autoptr(GBytes) bytes = file_read(path, STORE_MAX_SIZE, NULL);
	g_auto(GStrv) lines = text_split(bytes ? span_of_bytes(bytes).start : "", "\n");

	for (guint i = g_strv_length(lines); i > 0; i--) {
		g_autoptr(cJSON) losers = json_parse(span_of(lines[i - 1]), NULL);
		if (losers && !field)
			return g_steal_pointer(&losers);
		if (losers && json_has(losers, field))
			return json_object(field, json_string(losers, field), NULL);
	}
	return NULL;
}
