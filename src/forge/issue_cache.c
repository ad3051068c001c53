#include "forge/issue_cache.h"

#include "base/state_file.h"
#include "base/text.h"
#include "forge/issue_api.h"
#include "forge/provider.h"
#include "forge/state_files.h"

/* A list may lag, and its times may tie, so it is read this many issues into what is known. */
#define OVERLAP (FORGE_PAGE_SIZE / 2)

struct cached_issue {
	gint64 number;
	struct issue *issue; /* NULL while it is only wanted */
	char *anchor;
	bool doubted; /* a list lacked the issue, or showed an older version */
	bool listed;  /* the refresh under way has seen it */
};

struct issue_cache {
	struct forge_client *client;
	char *path;
	GHashTable *entries; /* struct cached_issue, by number */
	gint64 newest; /* the cache has every change up to this time; -1 before the first refresh */
	gint64 reach;  /* the cache has every anchor since this time */
	gint64 last_number;
	gint64 unlisted; /* how many changes we saw or made since the last refresh */
	bool changed;
};

static void entry_free(void *data)
{
	struct cached_issue *entry = data;

	issue_free(entry->issue);
	g_free(entry->anchor);
	g_free(entry);
}

static bool was_refreshed(const struct issue_cache *cache)
{
	return cache->newest >= 0;
}

static struct cached_issue *find(const struct issue_cache *cache, gint64 number)
{
	return g_hash_table_lookup(cache->entries, &number);
}

void issue_cache_want(struct issue_cache *cache, gint64 number)
{
	if (find(cache, number))
		return;
	struct cached_issue *entry = g_new0(struct cached_issue, 1);
	entry->number = number;
	g_hash_table_insert(cache->entries, &entry->number, entry);
}

/* Takes the issue. */
static struct cached_issue *keep(struct issue_cache *cache, struct issue *issue)
{
	issue_cache_want(cache, issue->number);
	struct cached_issue *entry = find(cache, issue->number);

	issue_free(entry->issue);
	entry->issue = issue;
	entry->doubted = false;
	g_clear_pointer(&entry->anchor, g_free);
	if (!issue->moved)
		entry->anchor = issue_anchor(issue);
	return entry;
}

void issue_cache_put(struct issue_cache *cache, const struct issue *issue)
{
	cache->last_number = MAX(cache->last_number, issue->number);
	if (issue->updated > cache->newest)
		cache->unlisted++;
	cache->changed = true;
	keep(cache, issue_copy(issue));
}

void issue_cache_forget(struct issue_cache *cache, gint64 number)
{
	if (g_hash_table_remove(cache->entries, &number))
		cache->changed = true;
}

const struct issue *issue_cache_get(const struct issue_cache *cache, gint64 number)
{
	const struct cached_issue *entry = find(cache, number);

	if (!entry || entry->doubted || !was_refreshed(cache))
		return NULL;
	return entry->issue;
}

gint64 issue_cache_find_anchor(const struct issue_cache *cache, const char *key, gint64 after)
{
	g_autoptr(GList) entries = g_hash_table_get_values(cache->entries);
	gint64 lowest = 0;

	for (const GList *item = entries; item; item = item->next) {
		const struct cached_issue *entry = item->data;
		if (!text_is(entry->anchor, key) || entry->number <= after)
			continue;
		if (lowest == 0 || entry->number < lowest)
			lowest = entry->number;
	}
	return lowest;
}

gint64 issue_cache_last_number(const struct issue_cache *cache)
{
	return cache->last_number;
}

bool issue_cache_reaches(const struct issue_cache *cache, gint64 reach)
{
	return cache->reach <= reach;
}

bool issue_cache_is_behind(const struct issue_cache *cache)
{
	return was_refreshed(cache) && cache->unlisted > 2 * FORGE_PAGE_SIZE - OVERLAP;
}

static void load(struct issue_cache *cache)
{
	g_autoptr(cJSON) json = state_file_read_json(cache->path);
	const cJSON *issues = json_get(json, "issues");
	const cJSON *item;

	cache->newest = json_int(json, "newest", -1);
	cache->reach = REACH_RECENT;
	if (was_refreshed(cache))
		cache->reach = json_int(json, "reach", 0);
	cache->last_number = json_int(json, "lastNumber", 0);
	cache->unlisted = json_int(json, "unlisted", 0);
	cJSON_ArrayForEach(item, issues) {
		struct cached_issue *entry = keep(cache, issue_of_json(item));
		entry->doubted = json_bool(item, "doubted", false);
	}
}

struct issue_cache *issue_cache_open(const struct workspace *workspace, struct forge_client *client)
{
	g_autofree char *folded = text_fold(client->issues);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, folded, -1);
	struct issue_cache *cache = g_new(struct issue_cache, 1);

	*cache = (struct issue_cache){
		.client = client,
		.path = sync_state_path(workspace, "issues-", hash),
		.entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, entry_free),
	};
	load(cache);
	return cache;
}

bool issue_cache_save(const struct issue_cache *cache, GError **err)
{
	if (!cache->changed)
		return true;

	g_autoptr(cJSON) json = cJSON_CreateObject();
	g_autoptr(GList) entries = g_hash_table_get_values(cache->entries);
	json_set_int(json, "newest", cache->newest);
	json_set_int(json, "reach", was_refreshed(cache) ? cache->reach : 0);
	json_set_int(json, "lastNumber", cache->last_number);
	json_set_int(json, "unlisted", cache->unlisted);
	for (const GList *item = entries; item; item = item->next) {
		const struct cached_issue *entry = item->data;
		if (!entry->issue)
			continue;
		cJSON *stored = issue_json(entry->issue);
		json_set_bool(stored, "doubted", entry->doubted);
		json_push(json, "issues", stored);
	}
	return state_file_save_json(cache->path, json, FILE_CACHED, err);
}

void issue_cache_free(struct issue_cache *cache)
{
	if (!cache)
		return;
	g_hash_table_unref(cache->entries);
	g_free(cache->path);
	g_free(cache);
}

/* The time before which a refresh need not read the list. */
static gint64 known_until(const struct issue_cache *cache, gint64 reach)
{
	if (!was_refreshed(cache))
		return reach;
	if (reach < cache->reach || reach == REACH_ALL)
		return MIN(reach, cache->newest);
	return cache->newest;
}

static bool is_known(const struct issue_cache *cache, const struct issue *issue, gint64 until)
{
	if (issue->updated != until)
		return issue->updated < until;

	/* An issue may change twice within one tick of the server's clock. */
	const struct cached_issue *entry = find(cache, issue->number);
	return !entry || !entry->issue || issue_equal(entry->issue, issue);
}

static void take_listed(struct issue_cache *cache, const struct issue *issue)
{
	g_autofree char *anchor = issue_anchor(issue);
	struct cached_issue *entry = find(cache, issue->number);

	cache->last_number = MAX(cache->last_number, issue->number);
	if (issue->pull_request || (!entry && !anchor))
		return;
	if (entry && entry->issue && entry->issue->updated > issue->updated)
		entry->doubted = true;
	else
		entry = keep(cache, issue_copy(issue));
	entry->listed = true;
}

static void clear_listed(struct issue_cache *cache)
{
	g_autoptr(GList) entries = g_hash_table_get_values(cache->entries);

	for (GList *item = entries; item; item = item->next) {
		struct cached_issue *entry = item->data;
		entry->listed = false;
	}
}

/* An issue that the list lacked may still exist, but it must be fetched by number to be trusted. */
static void doubt_unlisted(struct issue_cache *cache)
{
	g_autoptr(GList) entries = g_hash_table_get_values(cache->entries);

	for (GList *item = entries; item; item = item->next) {
		struct cached_issue *entry = item->data;
		if (!entry->listed)
			entry->doubted = true;
	}
}

bool issue_cache_refresh(struct issue_cache *cache, gint64 reach, GError **err)
{
	struct forge_client *client = cache->client;
	const gint64 until = known_until(cache, reach);
	g_autofree char *url = issue_api_list_url(client, client->repository->provider->all_query);
	gint64 newest = MAX(cache->newest, 0);
	gint64 oldest = REACH_RECENT;
	int overlap = 0;
	guint count = 0;

	clear_listed(cache);
	while (url && overlap < OVERLAP) {
		g_autoptr(GPtrArray) page = issue_api_page(client, &url, err);
		if (!page)
			return false;
		for (guint i = 0; i < page->len; i++) {
			const struct issue *issue = page->pdata[i];
			if (is_known(cache, issue, until))
				overlap++;
			take_listed(cache, issue);
			newest = MAX(newest, issue->updated);
			oldest = MIN(oldest, issue->updated);
		}
		count += page->len;
		g_autofree char *line = g_strdup_printf("read %u issues", count);
		if (url && overlap < OVERLAP)
			client->observer->progress(client->observer, line);
	}

	const bool read_whole_list = url == NULL;
	if (read_whole_list || !was_refreshed(cache))
		doubt_unlisted(cache);
	if (read_whole_list)
		cache->reach = REACH_ALL;
	else
		cache->reach = MIN(cache->reach, oldest);
	cache->newest = newest;
	cache->unlisted = 0;
	cache->changed = true;
	return true;
}
