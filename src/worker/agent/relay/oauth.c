#include "worker/agent/relay/oauth.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/net/host.h"
#include "base/text.h"
#include "worker/agent/home.h"
#include "worker/agent/relay/login_file.h"
#include "worker/agent/relay/login_text.h"
#include "worker/agent/relay/settings_text.h"

#include <errno.h>
#include <unistd.h>

/* An agent that the user runs refreshes five minutes ahead, so it is not at it at the same time. */
#define MARGIN_MS 60000
/* An agent could provoke refusals, so a login that has just been written is not refreshed again. */
#define MIN_AGE_MS 60000
#define SILENCE_MS 30000
#define STALE_LOCK_MS 60000
#define LOCK_PATIENCE_MS 90000
#define LOOK_EVERY_MS 20

static const cJSON *oauth_of(const struct oauth_request *request)
{
	return json_get(request->login, "oauth");
}

/* NULL if there is no such value. The caller frees. */
static char *value_at(const GString *text, const char *path)
{
	g_autoptr(GArray) found = settings_text_find(span_of_string(text), path, NULL);

	if (found->len != 1)
		return NULL;
	g_autofree char *value =
		settings_text_value(g_array_index(found, struct found_setting, 0).value);
	return text_empty(value) ? NULL : g_steal_pointer(&value);
}

static char *field_of(const struct oauth_request *request, const GString *text, const char *name)
{
	return value_at(text, json_string(json_get(oauth_of(request), "fields"), name));
}

/* Codex writes the file in place, so it may be empty for a moment. */
static GString *read_login(const struct oauth_request *request, GError **err)
{
	g_autofree char *path = login_file_path(request->login);

	for (int tries = 0; tries < 5; tries++) {
		g_autoptr(GString) text = agent_home_read_original(path);
		if (text && login_text_has_tokens(request->login, text))
			return g_steal_pointer(&text);
		g_usleep(LOOK_EVERY_MS * G_TIME_SPAN_MILLISECOND);
	}
	fail(err, ERR_USAGE, "%s no longer holds a login; log in with the agent again", path);
	return NULL;
}

/* In ms. What does not exist has no age. */
static gint64 age_of(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 ? clock_now() - (gint64)st.st_mtime * 1000 : 0;
}

static bool expires_within(const struct oauth_request *request, const GString *text, gint64 ms)
{
	const double expiry = login_text_expiry(request->login, text);

	return expiry > 0 && expiry < (double)(clock_now() + ms);
}

static bool needs_refresh(const struct oauth_request *request, const GString *text)
{
	g_autofree char *token = field_of(request, text, "access_token");

	if (!token || expires_within(request, text, MARGIN_MS))
		return true;
	if (!text_is(token, request->rejected))
		return false;

	g_autofree char *path = login_file_original(request->login);
	return age_of(path) > MIN_AGE_MS;
}

/* The request of RFC 6749, section 6, as JSON. That is how Claude Code and Codex send it. */
static cJSON *ask_for_tokens(struct http *http, const struct oauth_request *request,
			     const char *refresh_token, GError **err)
{
	static const char *const headers[] = { "Content-Type: application/json", NULL };
	g_autoptr(cJSON) json =
		json_object("grant_type", "refresh_token", "refresh_token", refresh_token,
			    "client_id", json_string(oauth_of(request), "clientId"), NULL);
	g_autofree char *body = json_print(json);
	const struct http_request post = { .url = request->url,
					   .headers = headers,
					   .body = span_of(body),
					   .silence_limit = SILENCE_MS };
	g_auto(HttpResponse) response = { 0 };
	int port;

	if (!http_send(http, &post, &response, err))
		return NULL;

	g_autoptr(cJSON) reply = json_parse_bounded(span_of_string(response.body), NULL);
	g_autofree char *host = host_of_url(request->url, &port);
	if (response.status == 200 && !text_empty(json_string(reply, "access_token")))
		return g_steal_pointer(&reply);
	if (response.status == 400 || response.status == 401)
		fail(err, ERR_USAGE, "%s has ended it; log in with the agent again", host);
	else
		fail(err, ERR_FAILED,
		     "%s gave no token (HTTP %ld); run the agent once yourself, and resume", host,
		     response.status);
	return NULL;
}

/* As the login file has it, or empty if the reply does not say. */
static void append_field(GString *value, const cJSON *reply, const char *name)
{
	const gint64 seconds = MIN(json_int(reply, name, 0), G_MAXINT32);

	if (text_is(name, "now")) {
		g_autofree char *now = clock_format(clock_now());
		json_append_string(value, now);
	} else if (g_str_has_suffix(name, "expires_in") && seconds > 0) {
		g_string_append_printf(value, "%" G_GINT64_FORMAT, clock_now() + seconds * 1000);
	} else if (g_str_has_suffix(name, "_token") && !text_empty(json_string(reply, name))) {
		json_append_string(value, json_string(reply, name));
	}
}

/* The file is read again, since the user may have logged in or out during the refresh. */
static bool save_tokens(const struct oauth_request *request, const char *used, const cJSON *reply,
			GError **err)
{
	g_autoptr(GString) text = read_login(request, err);
	const cJSON *field;

	if (!text)
		return false;
	g_autofree char *present = field_of(request, text, "refresh_token");
	if (!text_is(present, used))
		return true;
	cJSON_ArrayForEach(field, json_get(oauth_of(request), "fields")) {
		g_autoptr(GString) value = g_string_new(NULL);
		append_field(value, reply, field->string);
		if (value->len > 0)
			settings_text_replace(text, field->valuestring, NULL,
					      span_of_string(value));
	}
	return login_file_write(request->login, text, err);
}

static bool refresh_if_still_needed(struct http *http, const struct oauth_request *request,
				    GError **err)
{
	g_autoptr(GString) text = read_login(request, err);

	if (!text || !needs_refresh(request, text))
		return text != NULL;

	g_autofree char *refresh_token = field_of(request, text, "refresh_token");
	if (!refresh_token)
		return fail(err, ERR_USAGE, "it has expired; log in with the agent again");
	/* A refresh token works once, so it is not used unless the next one can be saved. */
	if (!login_file_can_write(request->login, text, err))
		return false;

	g_autoptr(cJSON) reply = ask_for_tokens(http, request, refresh_token, err);
	return reply && save_tokens(request, refresh_token, reply, err);
}

/* Claude Code makes a folder while it refreshes, and takes over one that is a minute old. */
static bool take_agents_lock(const char *folder)
{
	if (!folder)
		return true;
	if (age_of(folder) > STALE_LOCK_MS)
		rmdir(folder);
	return mkdir(folder, 0700) == 0 || errno != EEXIST;
}

static bool refresh(struct http *http, const struct oauth_request *request, GError **err)
{
	const char *named = json_string(oauth_of(request), "lockFolder");
	g_autofree char *path = named ? file_expand(named, g_get_home_dir()) : NULL;
	g_autofree char *folder = path ? agent_home_original(path) : NULL;
	const gint64 deadline = clock_ticks() + LOCK_PATIENCE_MS;
	autofd int lock = login_file_open_lock(request->login, "write", err);

	if (lock < 0)
		return false;
	while (!file_lock_within(lock, 0) || !take_agents_lock(folder))
		if (event_wait(request->cancel, LOOK_EVERY_MS) || clock_ticks() > deadline)
			return fail(err, ERR_FAILED, "another program is refreshing it");

	const bool is_fresh = refresh_if_still_needed(http, request, err);
	if (folder)
		rmdir(folder);
	return is_fresh;
}

static char **headers_of(const struct oauth_request *request, const GString *text)
{
	g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
	const cJSON *header;

	cJSON_ArrayForEach(header, json_get(oauth_of(request), "headers")) {
		g_autofree char *value = value_at(text, header->valuestring);
		g_autofree char *line = g_strconcat(header->string, ": ", value, NULL);
		if (value)
			g_strv_builder_add(headers, line);
	}
	return g_strv_builder_end(headers);
}

bool oauth_get_access(struct http *http, const struct oauth_request *request,
		      struct oauth_access *access, GError **err)
{
	g_autoptr(GString) text = read_login(request, err);
	g_autoptr(GError) error = NULL;

	if (text && needs_refresh(request, text)) {
		refresh(http, request, &error);
		/* After a failure, too, the file may hold a token that can still be used. */
		g_string_free(text, TRUE);
		text = read_login(request, err);
	}
	if (!text)
		return false;

	g_autofree char *token = field_of(request, text, "access_token");
	const bool is_usable =
		token && !expires_within(request, text, 0) && !text_is(token, request->rejected);
	if (error && !is_usable) {
		g_propagate_prefixed_error(err, g_steal_pointer(&error),
					   "your login cannot be refreshed: ");
		return false;
	}
	if (!token)
		return fail(err, ERR_USAGE, "your login has no token; log in with the agent again");
	oauth_access_clear(access);
	*access = (struct oauth_access){ g_steal_pointer(&token), headers_of(request, text) };
	return true;
}

void oauth_access_clear(struct oauth_access *access)
{
	g_clear_pointer(&access->token, g_free);
	g_clear_pointer(&access->headers, g_strfreev);
}
