#include "forge/client.h"

#include "base/clock.h"
#include "base/text.h"
#include "forge/provider.h"

#define WRITE_GAP_MS 1000
#define MAX_LIMIT_WAIT_MS 30000
#define UNSTATED_LIMIT_MS 60000
#define MAX_TRIES 3
#define MAX_LOST_IN_A_ROW 3
#define MAX_DETAIL 300
#define MAX_REDIRECTS 3
/* Reading an address again would take about this long, so a younger answer is as good. */
#define FRESH_READ_MS 250

struct forge_client *forge_client_new(const struct forge_repository *repository,
				      const struct observer *observer, GError **err)
{
	g_autofree char *token = g_strstrip(g_strdup(text_or(g_getenv(repository->token_env), "")));

	if (!*token)
		return fail_null(err, ERR_FAILED,
				 "$%s is not set; put a %s token there that may write to %s",
				 repository->token_env, repository->provider->title,
				 repository->repo);
	struct http *http = http_new(err);
	if (!http)
		return NULL;
	struct forge_client *client = g_new(struct forge_client, 1);
	*client = (struct forge_client){ repository,
					 observer,
					 http,
					 g_steal_pointer(&token),
					 repository->provider->issues_url(repository),
					 .again = "sync again" };
	return client;
}

void forge_client_free(struct forge_client *client)
{
	if (!client)
		return;
	http_free(client->http);
	g_free(client->token);
	g_free(client->issues);
	g_free(client->halted);
	g_free(client->last_read.url);
	cJSON_Delete(client->last_read.json);
	g_free(client);
}

static void append_word(GString *out, const char *word)
{
	if (out->len)
		g_string_append_c(out, ' ');
	g_string_append(out, word);
}

static void collect_texts(GString *out, const cJSON *value)
{
	const cJSON *item;

	if (cJSON_IsString(value))
		append_word(out, value->valuestring);
	cJSON_ArrayForEach(item, value) {
		if (item->string && cJSON_IsArray(item))
			append_word(out, item->string);
		collect_texts(out, item);
	}
}

/* The error as the server words it, on one line and without the token. */
static char *detail_of(const struct forge_client *client, const struct http_response *response)
{
	static const char *const members[] = { "message", "errors", "error", "error_description" };
	g_autoptr(cJSON) json = json_parse_bounded(span_of(response->body->str), NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	const char *needed = http_header(response, "x-accepted-github-permissions");

	if (!json)
		g_string_append(text, response->body->str);
	for (size_t i = 0; i < COUNT(members); i++)
		collect_texts(text, json_get(json, members[i]));
	if (needed && response->status == 403)
		g_string_append_printf(text, "; needs %s", needed);
	g_string_replace(text, client->token, "[token]", 0);
	g_autofree char *line = text_clean(text->str, TEXT_LINE);
	return text_cut(g_strstrip(line), MAX_DETAIL);
}

/* The time that a rate limit asks us to wait, or -1 if the response is no rate limit. */
static gint64 limit_wait(const struct http_response *response)
{
	const char *reset = http_header(response, "x-ratelimit-reset");
	const gint64 now = clock_now();
	gint64 seconds;

	if (response->status != 403 && response->status != 429)
		return -1;
	const gint64 asked = http_retry_after(response);
	if (asked >= 0)
		return asked;
	if (text_is(http_header(response, "x-ratelimit-remaining"), "0") && reset &&
	    g_ascii_string_to_signed(reset, 10, 0, G_MAXUINT32, &seconds, NULL))
		return MAX(seconds * 1000 - now, 1000);
	if (response->status == 429 || strstr(response->body->str, "rate limit"))
		return UNSTATED_LIMIT_MS;
	return -1;
}

static char *meaning_of(const struct forge_client *client, const struct http_response *response)
{
	const struct forge_repository *repository = client->repository;
	g_autofree char *wait = clock_format_age(limit_wait(response) + 999);
	g_autofree char *place =
		text_clean(text_or(http_header(response, "location"), "elsewhere"), TEXT_LINE);

	if (limit_wait(response) >= 0)
		return g_strdup_printf("the rate limit is reached; %s in %s", client->again, wait);
	if (response->status / 100 == 3)
		return g_strdup_printf(
			"moved to %s; if the repository was renamed, change sync.repo", place);
	if (response->status >= 500)
		return g_strdup_printf("the server failed; %s later", client->again);
	switch (response->status) {
	case 401:
		return g_strdup_printf("the token in $%s is invalid or expired",
				       repository->token_env);
	case 403:
		return g_strdup_printf("the token in $%s lacks permission", repository->token_env);
	case 404:
		return g_strdup("deleted, never there, or hidden from this token");
	case 410:
		return g_strdup("deleted, or issues are turned off");
	default:
		return g_strdup("refused");
	}
}

struct api_call {
	struct http *http;
	const char *method, *url;
	const cJSON *body;
	const char *etag; /* makes it conditional, unless it is NULL or empty */
	bool is_query;	  /* it is a POST that writes nothing */
};

static bool check_status(struct forge_client *client, const struct api_call *call,
			 const struct http_response *response, GError **err)
{
	client->status = response->status;
	if (response->status / 100 == 2 || response->status == 304)
		return true;

	g_autofree char *meaning = meaning_of(client, response);
	g_autofree char *detail = detail_of(client, response);
	g_autofree char *message = g_strdup_printf("%s (%s %.*s: %ld%s%s)", meaning, call->method,
						   (int)strcspn(call->url, "?"), call->url,
						   response->status, *detail ? " " : "", detail);
	if (response->status == 401 || limit_wait(response) >= 0)
		client->halted = g_strdup(message);
	return fail(err, ERR_FAILED, "%s", message);
}

void forge_client_wait_to_write(const struct forge_client *client)
{
	const gint64 pause = client->next_write - clock_ticks();

	if (pause > 0 && !client->halted)
		event_wait(client->observer->cancel, pause);
}

static bool send_paced(struct forge_client *client, const struct api_call *call,
		       const struct http_request *request, struct http_response *response,
		       GError **err)
{
	const bool writes = !text_is(call->method, "GET") && !call->is_query;
	const bool paced = writes && !client->repository->loopback;
	g_autoptr(GError) error = NULL;

	if (paced)
		forge_client_wait_to_write(client);
	if (event_raised(request->cancel))
		text_take(&client->halted, g_strdup("cancelled"));
	if (client->halted)
		return fail(err, ERR_FAILED, "%s", client->halted);
	client->requests++;
	g_clear_pointer(&client->last_read.json, cJSON_Delete);
	const bool answered = http_send(call->http, request, response, &error);
	if (paced)
		client->next_write = clock_ticks() + WRITE_GAP_MS;
	if (answered) {
		client->lost_in_a_row = 0;
		return true;
	}
	client->lost_in_a_row++;
	g_prefix_error(&error, "the connection failed; %s to finish: ", client->again);
	if (client->lost_in_a_row >= MAX_LOST_IN_A_ROW)
		client->halted = g_strdup(error->message);
	g_propagate_error(err, g_steal_pointer(&error));
	return false;
}

static bool send_once(struct forge_client *client, const struct api_call *call,
		      struct http_response *response, GError **err)
{
	const struct provider *provider = client->repository->provider;
	g_autofree char *secret = g_strconcat("Authorization: Bearer ", client->token, NULL);
	g_autofree char *body = NULL;
	g_autofree char *condition = NULL;
	const char *headers[6] = { 0 };
	size_t count = 0;

	if (call->body) {
		body = json_print(call->body);
		headers[count++] = "Content-Type: application/json";
	}
	if (!text_empty(call->etag)) {
		condition = g_strconcat("If-None-Match: ", call->etag, NULL);
		headers[count++] = condition;
	}
	headers[count++] = secret;
	headers[count++] = provider->headers[0];
	headers[count] = provider->headers[1];
	const struct http_request request = { call->method, call->url, headers, span_of(body),
					      .cancel = client->observer->cancel };

	client->status = 0;
	if (!forge_repository_owns_url(client->repository, call->url))
		return fail(err, ERR_FAILED,
			    "the server pointed to %s, which is not %s; the token was not sent",
			    call->url, client->repository->host);
	return send_paced(client, call, &request, response, err);
}

/* Waits for a short rate limit to end, and returns whether the request is to be sent again. */
static bool wait_for_limit(const struct forge_client *client, struct http_response *response,
			   int tries)
{
	const gint64 wait = limit_wait(response);

	if (wait < 0 || wait > MAX_LIMIT_WAIT_MS || tries == MAX_TRIES)
		return false;
	g_autofree char *line =
		g_strdup_printf("waiting %d s for the rate limit", (int)(wait + 999) / 1000);
	client->observer->progress(client->observer, line);
	if (wait > 0)
		event_wait(client->observer->cancel, wait);
	http_response_clear(response);
	return true;
}

static bool send_with_token(struct forge_client *client, const struct api_call *call,
			    struct http_response *response, GError **err)
{
	for (int tries = 1; send_once(client, call, response, err); tries++)
		if (!wait_for_limit(client, response, tries))
			return check_status(client, call, response, err);
	return false;
}

static cJSON *parse_answer(const char *url, const struct http_response *response, GError **err)
{
	if (!response->body->len)
		return cJSON_CreateNull();
	cJSON *json = json_parse_bounded(span_of(response->body->str), err);
	if (!json)
		g_prefix_error(err, "%s did not answer in JSON; check sync.baseUrl: ", url);
	return json;
}

static cJSON *exchange(struct forge_client *client, const struct api_call *call,
		       struct http_response *response, GError **err)
{
	if (!send_with_token(client, call, response, err))
		return NULL;
	return parse_answer(call->url, response, err);
}

cJSON *forge_client_call(struct forge_client *client, const char *method, const char *url,
			 const cJSON *body, GError **err)
{
	g_auto(HttpResponse) response = { 0 };
	cJSON *json = exchange(client, &(struct api_call){ client->http, method, url, body },
			       &response, err);

	if (json && text_is(method, "GET")) {
		text_take(&client->last_read.url, g_strdup(url));
		client->last_read.json = cJSON_Duplicate(json, true);
		client->last_read.at = clock_ticks();
	}
	return json;
}

cJSON *forge_client_post_once(struct forge_client *client, const char *url, const cJSON *body,
			      GError **err)
{
	g_auto(HttpResponse) response = { 0 };
	/* libcurl sends a request again when a reused connection dies, so this gets a new one. */
	g_autoptr(Http) fresh = http_new(err);

	if (!fresh)
		return NULL;
	return exchange(client, &(struct api_call){ fresh, "POST", url, body }, &response, err);
}

static cJSON *read_freshly(struct forge_client *client, const char *url, GError **err)
{
	const bool is_fresh = clock_ticks() - client->last_read.at < FRESH_READ_MS;

	if (client->last_read.json && is_fresh && text_is(client->last_read.url, url))
		return g_steal_pointer(&client->last_read.json);
	return forge_client_call(client, "GET", url, NULL, err);
}

cJSON *forge_client_replace(struct forge_client *client, const struct forge_replacement *change,
			    GError **err)
{
	g_auto(HttpResponse) response = { 0 };

	for (int tries = 1;; tries++) {
		forge_client_wait_to_write(client);
		g_autoptr(cJSON) present = read_freshly(client, change->url, err);
		if (!present)
			return NULL;
		g_autoptr(cJSON) fields = change->fields_for(change, present, err);
		if (!fields)
			return NULL;
		if (!fields->child)
			return g_steal_pointer(&present);

		const struct api_call call = { client->http, change->method, change->url, fields };
		if (!send_once(client, &call, &response, err))
			return NULL;
		if (wait_for_limit(client, &response, tries))
			continue;
		if (!check_status(client, &call, &response, err))
			return NULL;
		return parse_answer(change->url, &response, err);
	}
}

/* Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql. */
static char *graphql_url(const struct forge_repository *repository)
{
	size_t length = strlen(repository->api);

	if (g_str_has_suffix(repository->api, "/api/v3"))
		length -= strlen("/v3");
	return g_strdup_printf("%.*s/graphql", (int)length, repository->api);
}

cJSON *forge_client_query(struct forge_client *client, gint64 number, const char *fields,
			  GError **err)
{
	g_auto(GStrv) names = g_strsplit(client->repository->repo, "/", 2);
	g_autofree char *url = graphql_url(client->repository);
	g_autofree char *query =
		g_strdup_printf("query($owner: String!, $name: String!, $number: Int!) "
				"{ repository(owner: $owner, name: $name) { %s } }",
				fields);
	g_autoptr(cJSON) body = json_object("query", query, NULL);
	cJSON *variables = json_object("owner", names[0], "name", names[1], NULL);
	g_auto(HttpResponse) response = { 0 };

	json_set_int(variables, "number", number);
	json_set(body, "variables", variables);
	const struct api_call call = { client->http, "POST", url, body, .is_query = true };
	g_autoptr(cJSON) answer = exchange(client, &call, &response, err);
	if (!answer)
		return NULL;
	const cJSON *repository = json_get(json_get(answer, "data"), "repository");
	if (repository)
		return cJSON_Duplicate(repository, true);
	g_autofree char *detail = detail_of(client, &response);
	return fail_null(err, ERR_FAILED, "%s refused a query: %s", url, detail);
}

/* Where a redirect leads, or NULL. A server that has TLS cannot send us to one without. */
static char *redirect_of(const struct forge_client *client, const char *url,
			 const struct http_response *response)
{
	const char *location = http_header(response, "location");

	if (response->status / 100 != 3 || !location)
		return NULL;
	g_autofree char *target = g_uri_resolve_relative(url, location, G_URI_FLAGS_ENCODED, NULL);
	const char *scheme = g_uri_peek_scheme(text_or(target, ""));
	if (!text_is(scheme, "https") &&
	    !text_is(scheme, g_uri_peek_scheme(client->repository->api)))
		return NULL;
	return g_steal_pointer(&target);
}

/* The address is signed and so is a secret itself, which is why no message has it. */
static GString *download_without_token(const struct forge_client *client, const char *first,
				       GError **err)
{
	g_autofree char *url = g_strdup(first);

	for (int redirects = 0; url && redirects < MAX_REDIRECTS; redirects++) {
		const struct http_request request = { .url = url,
						      .cancel = client->observer->cancel };
		g_auto(HttpResponse) response = { 0 };
		if (!http_send(client->http, &request, &response, NULL))
			break;
		if (response.status / 100 == 2)
			return g_string_new_len(response.body->str, (gssize)response.body->len);
		text_take(&url, redirect_of(client, url, &response));
	}
	return fail_null(err, ERR_FAILED, "the server to which %s pointed did not deliver it",
			 client->repository->host);
}

GString *forge_client_download(struct forge_client *client, const char *url, GError **err)
{
	g_auto(HttpResponse) response = { 0 };

	if (send_with_token(client, &(struct api_call){ client->http, "GET", url }, &response, err))
		return g_string_new_len(response.body->str, (gssize)response.body->len);
	if (client->status / 100 != 3)
		return NULL;
	g_autofree char *target = redirect_of(client, url, &response);
	g_clear_error(err);
	return download_without_token(client, target, err);
}

char **forge_client_names(const cJSON *list, const char *name)
{
	GPtrArray *names = g_ptr_array_new();
	const cJSON *item;

	cJSON_ArrayForEach(item, list) {
		const cJSON *value = item;
		if (cJSON_IsObject(item))
			value = json_get(item, name);
		char *text = json_text(value);
		if (text)
			g_ptr_array_add(names, text);
	}
	g_ptr_array_add(names, NULL);
	return (char **)g_ptr_array_free(names, FALSE);
}

bool forge_client_found_nothing(const struct forge_client *client)
{
	return client->status == 301 || client->status == 404 || client->status == 410;
}

static char *next_page(const struct http_response *response)
{
	g_autoptr(GRegex) regex = g_regex_new("<([^>]*)>[^<]*rel=\"?next\\b", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(regex, text_or(http_header(response, "link"), ""), 0, &match))
		return NULL;
	return g_match_info_fetch(match, 1);
}

void forge_page_clear(struct forge_page *page)
{
	cJSON_Delete(page->json);
	g_free(page->etag);
	g_free(page->next);
	*page = (struct forge_page){ 0 };
}

bool forge_client_fetch(struct forge_client *client, const char *url, const char *etag,
			struct forge_page *page, GError **err)
{
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(cJSON) json =
		exchange(client, &(struct api_call){ client->http, "GET", url, .etag = etag },
			 &response, err);

	if (!json)
		return false;
	if (response.status == 304)
		return true;
	page->json = g_steal_pointer(&json);
	page->etag = text_clean(text_or(http_header(&response, "etag"), ""), TEXT_LINE);
	page->next = next_page(&response);
	return true;
}
