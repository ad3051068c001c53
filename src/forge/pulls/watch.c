#include "forge/pulls/watch.h"

#include "base/clock.h"
#include "base/state_file.h"
#include "base/text.h"
#include "forge/pulls/requests.h"
#include "forge/state_files.h"

#define FEW_REQUESTS 5
#define UNFINISHED_CI_WEIGHT 10 /* it is asked about this many times as often */
#define MAX_LIST_PAGES 10
/*
 * GitHub's times are in whole seconds, so a comment in the second of our reading changes nothing in
 * the list. A request that was updated is therefore read at two polls.
 */
#define READINGS_AFTER_UPDATE 2

struct watched {
	const struct pull *pull;
	char *updated, *runs; /* what the two lists last said about it */
	char *pushed;	      /* our last commit when it was read */
	gint64 readings_due;
	gint64 checked_at; /* when its checks were last read or asked about */
	cJSON *ci_etags;
};

struct pull_watch {
	char *path;
	cJSON *stored; /* the file's requests, by label */
	GArray *watched;
	char *pulls_etag, *runs_etag;
	gint64 newest; /* the time of the last update that a poll has seen */
	gint64 polled_at;
};

static void watched_clear(void *data)
{
	const struct watched *watched = data;

	g_free(watched->updated);
	g_free(watched->runs);
	g_free(watched->pushed);
	cJSON_Delete(watched->ci_etags);
}

static struct watched *watched_at(const struct pull_watch *watch, guint i)
{
	return &g_array_index(watch->watched, struct watched, i);
}

struct pull_watch *pull_watch_open(const struct workspace *workspace)
{
	struct pull_watch *watch = g_new(struct pull_watch, 1);
	char *path = workspace_path(workspace, "pulls/watch.json");
	g_autoptr(cJSON) json = state_file_read_json(path);

	*watch = (struct pull_watch){
		.path = path,
		.stored = cJSON_Duplicate(json_get(json, "requests"), true),
		.watched = g_array_new(FALSE, FALSE, sizeof(struct watched)),
		.pulls_etag = g_strdup(json_string(json, "pullsEtag")),
		.runs_etag = g_strdup(json_string(json, "runsEtag")),
		.newest = json_int(json, "newest", 0),
		.polled_at = json_int(json, "polledAt", 0),
	};
	g_array_set_clear_func(watch->watched, watched_clear);
	return watch;
}

bool pull_watch_save(const struct pull_watch *watch, GError **err)
{
	g_autoptr(cJSON) json =
		json_object("pullsEtag", watch->pulls_etag, "runsEtag", watch->runs_etag, NULL);
	cJSON *requests = cJSON_CreateObject();

	json_set_int(json, "newest", watch->newest);
	json_set_int(json, "polledAt", watch->polled_at);
	json_set(json, "requests", requests);
	for (guint i = 0; i < watch->watched->len; i++) {
		const struct watched *watched = watched_at(watch, i);
		cJSON *entry = json_object("updated", watched->updated, "runs", watched->runs,
					   "pushed", watched->pushed, NULL);
		json_set_int(entry, "readingsDue", watched->readings_due);
		json_set_int(entry, "checkedAt", watched->checked_at);
		json_set_copy(entry, "ciEtags", watched->ci_etags);
		json_set(requests, watched->pull->label, entry);
	}
	return state_file_save_json(watch->path, json, FILE_CACHED, err);
}

void pull_watch_free(struct pull_watch *watch)
{
	if (!watch)
		return;
	g_free(watch->path);
	cJSON_Delete(watch->stored);
	g_array_unref(watch->watched);
	g_free(watch->pulls_etag);
	g_free(watch->runs_etag);
	g_free(watch);
}

gint64 pull_watch_polled_at(const struct pull_watch *watch)
{
	return watch->polled_at;
}

static void make_stale(struct watched *watched)
{
	if (!watched->readings_due)
		watched->readings_due = 1;
}

void pull_watch_add(struct pull_watch *watch, const struct pull *pull)
{
	const cJSON *entry = json_get(watch->stored, pull->label);
	struct watched watched = {
		.pull = pull,
		.updated = g_strdup(json_string(entry, "updated")),
		.runs = g_strdup(json_string(entry, "runs")),
		.pushed = g_strdup(json_string(entry, "pushed")),
		.readings_due = json_int(entry, "readingsDue", 1),
		.checked_at = json_int(entry, "checkedAt", 0),
		.ci_etags = cJSON_Duplicate(json_get(entry, "ciEtags"), true),
	};

	if (!text_is(watched.pushed, pull->pushed))
		make_stale(&watched);
	g_array_append_val(watch->watched, watched);
}

static struct watched *find(const struct pull_watch *watch, gint64 number)
{
	for (guint i = 0; i < watch->watched->len; i++)
		if (watched_at(watch, i)->pull->number == number)
			return watched_at(watch, i);
	return NULL;
}

static void make_all_stale(const struct pull_watch *watch)
{
	for (guint i = 0; i < watch->watched->len; i++)
		make_stale(watched_at(watch, i));
}

/* Raises `newest` to the page's last update, and tells whether the next page may have news too. */
static bool take_page(const struct pull_watch *watch, const struct pull_api *api, const cJSON *page,
		      gint64 *newest)
{
	gint64 time = 0;

	for (const cJSON *json = page->child; json; json = json->next) {
		const struct remote_pull remote = api->read(json);
		struct watched *watched = find(watch, remote.number);
		if (clock_parse(text_or(remote.updated, ""), &time) && time > *newest)
			*newest = time;
		if (!watched || text_is(watched->updated, remote.updated))
			continue;
		text_take(&watched->updated, g_strdup(remote.updated));
		watched->readings_due = READINGS_AFTER_UPDATE;
	}
	return watch->newest && time >= watch->newest;
}

static bool poll_requests(struct pull_watch *watch, struct forge_client *client, GError **err)
{
	const struct pull_api *api = pull_api_of(client);
	g_autofree char *url =
		pull_api_url(client, "%s?%s&per_page=%d", api->pulls, api->newest, FORGE_PAGE_SIZE);
	g_autofree char *etag = NULL;
	gint64 newest = watch->newest;

	for (int pages = 0; url && pages < MAX_LIST_PAGES; pages++) {
		g_auto(ForgePage) page = { 0 };
		if (!forge_client_fetch(client, url, pages ? NULL : watch->pulls_etag, &page, err))
			return false;
		if (!page.json)
			return true;
		if (!cJSON_IsArray(page.json))
			return fail(err, ERR_FAILED, "%s did not answer with a list", url);
		if (!pages)
			etag = g_steal_pointer(&page.etag);
		g_clear_pointer(&url, g_free);
		if (take_page(watch, api, page.json, &newest))
			url = g_steal_pointer(&page.next);
	}
	/* So much has happened that reading each of our requests is the shorter way. */
	if (url)
		make_all_stale(watch);
	text_take(&watch->pulls_etag, g_steal_pointer(&etag));
	watch->newest = newest;
	return true;
}

/* A text that changes when one of the request's runs does; empty if the list has none of them. */
static char *describe_runs(const struct pull_api *api, const cJSON *runs, const struct pull *pull)
{
	GString *text = g_string_new(NULL);
	const cJSON *json;

	cJSON_ArrayForEach(json, runs) {
		const struct remote_run run = api->read_run(json);
		if (!text_is(run.head, pull->head) && run.number != pull->number)
			continue;
		g_string_append_printf(text, "%" G_GINT64_FORMAT " %s %s;", json_int(json, "id", 0),
				       text_or(json_string(json, "status"), ""),
				       text_or(json_string(json, "updated_at"), ""));
	}
	return g_string_free(text, FALSE);
}

/* A repository may have its own CI turned off, or hidden from the token. */
static bool poll_runs(struct pull_watch *watch, struct forge_client *client, GError **err)
{
	const struct pull_api *api = pull_api_of(client);
	g_autofree char *url = pull_api_url(client, "%s", api->runs);
	g_auto(ForgePage) page = { 0 };

	if (!forge_client_fetch(client, url, watch->runs_etag, &page, err)) {
		if (client->halted || (client->status != 403 && client->status != 404))
			return false;
		g_clear_error(err);
	}
	if (!page.json)
		return true;
	const cJSON *runs = api->runs_member ? json_get(page.json, api->runs_member) : page.json;
	for (guint i = 0; i < watch->watched->len; i++) {
		struct watched *watched = watched_at(watch, i);
		g_autofree char *described = describe_runs(api, runs, watched->pull);
		if (!*described || text_is(described, watched->runs))
			continue;
		text_take(&watched->runs, g_steal_pointer(&described));
		make_stale(watched);
	}
	text_take(&watch->runs_etag, g_steal_pointer(&page.etag));
	return true;
}

/* If the question fails, the reading that follows finds the cause and records it. */
static void ask_about_checks(struct watched *watched, struct forge_client *client)
{
	const cJSON *etag;

	watched->checked_at = clock_now();
	cJSON_ArrayForEach(etag, watched->ci_etags) {
		g_auto(ForgePage) page = { 0 };
		if (!forge_client_fetch(client, etag->string, etag->valuestring, &page, NULL) ||
		    page.json) {
			make_stale(watched);
			return;
		}
	}
}

static bool may_have_other_news(const struct watched *watched)
{
	return !watched->readings_due && watched->pull->state == PULL_OPEN;
}

static struct watched *next_in_turn(const struct pull_watch *watch)
{
	const gint64 now = clock_now();
	struct watched *next = NULL;
	gint64 longest = -1;

	for (guint i = 0; i < watch->watched->len; i++) {
		struct watched *watched = watched_at(watch, i);
		gint64 waited = ABS(now - watched->checked_at);
		if (watched->pull->ci == CI_NONE || watched->pull->ci == CI_RUNNING)
			waited *= UNFINISHED_CI_WEIGHT;
		if (may_have_other_news(watched) && waited > longest) {
			next = watched;
			longest = waited;
		}
	}
	return next;
}

bool pull_watch_poll(struct pull_watch *watch, struct forge_client *client,
		     enum pull_watch_depth depth, GError **err)
{
	watch->polled_at = clock_now();
	if (depth == WATCH_EVERYTHING)
		make_all_stale(watch);
	if (!poll_requests(watch, client, err) || !poll_runs(watch, client, err))
		return false;

	const bool asks_about_all = depth != WATCH_LIGHTLY && watch->watched->len <= FEW_REQUESTS;
	const struct watched *next = next_in_turn(watch);
	for (guint i = 0; i < watch->watched->len; i++) {
		struct watched *watched = watched_at(watch, i);
		if (watched == next || (asks_about_all && may_have_other_news(watched)))
			ask_about_checks(watched, client);
	}
	return true;
}

bool pull_watch_is_stale(const struct pull_watch *watch, const struct pull *pull)
{
	return find(watch, pull->number)->readings_due > 0;
}

void pull_watch_note_read(struct pull_watch *watch, const struct pull *pull,
			  const struct pull_news *news)
{
	struct watched *watched = find(watch, pull->number);

	watched->readings_due--;
	watched->checked_at = clock_now();
	text_take(&watched->pushed, g_strdup(pull->pushed));
	cJSON_Delete(watched->ci_etags);
	watched->ci_etags = cJSON_Duplicate(news->ci_etags, true);
}
