#include "base/http.h"

#include "base/clock.h"
#include "base/text.h"

#define CURL_DISABLE_TYPECHECK
#include <arpa/inet.h>
#include <curl/curl.h>
#include <dlfcn.h>
#include <pthread.h>

#define MAX_HEAD ((size_t)1 << 20)
/* A body that no sink judges shows life by whole blocks, so that a trickle does not go on for ever.
 */
#define BODY_BLOCK ((size_t)64 << 10)

/* clang-format off */
#define CURL_CALLS(X) \
	X(global_init) X(easy_init) X(easy_cleanup) X(easy_reset) X(easy_setopt) X(easy_getinfo) \
	X(easy_strerror) X(multi_init) X(multi_cleanup) X(multi_add_handle) X(multi_remove_handle) \
	X(multi_perform) X(multi_poll) X(multi_info_read) X(slist_append) X(slist_free_all) X(getdate) \
	X(url) X(url_set) X(url_get) X(url_cleanup) X(free)
/* clang-format on */

static struct {
#define DECLARE(name) __typeof__(curl_##name) *(name);
	CURL_CALLS(DECLARE)
	char *problem;
} curl;

struct http {
	CURLM *multi;
	CURL *easy;
};

struct transfer {
	CURL *easy;
	const struct http_request *request;
	struct http_response *response;
	gint64 heard;
	size_t head_size;
	bool declined; /* by the sink */
	char detail[CURL_ERROR_SIZE];
};

static void load(void)
{
	void *library = dlopen("libcurl.so.4", RTLD_LAZY);

#define FIND(name) &&(*(void **)&curl.name = dlsym(library, "curl_" #name))
	if (library CURL_CALLS(FIND))
		curl.global_init(CURL_GLOBAL_DEFAULT);
	else
		curl.problem = g_strdup(dlerror());
}

struct http *http_new(GError **err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	if (curl.problem)
		return fail_null(err, ERR_FAILED, "cannot load libcurl (%s); install libcurl4",
				 curl.problem);
	struct http *http = g_new(struct http, 1);
	*http = (struct http){ curl.multi_init(), curl.easy_init() };
	return http;
}

void http_free(struct http *http)
{
	if (!http)
		return;
	curl.easy_cleanup(http->easy);
	curl.multi_cleanup(http->multi);
	g_free(http);
}

static size_t on_header(char *bytes, size_t size, size_t len, void *data)
{
	struct transfer *t = data;
	const char *colon = memchr(bytes, ':', len);

	/* The head counts as one sign of life, so that an endless one ends at the silence limit. */
	if (!t->head_size)
		t->heard = clock_ticks();
	t->head_size += len;
	if (t->head_size > MAX_HEAD)
		return 0;
	curl.easy_getinfo(t->easy, CURLINFO_RESPONSE_CODE, &t->response->status);
	if (colon) {
		char *value = g_strndup(colon + 1, len - (size_t)(colon + 1 - bytes));
		g_hash_table_insert(t->response->headers, g_ascii_strdown(bytes, colon - bytes),
				    g_strstrip(value));
	}
	return size * len;
}

static size_t on_body(char *bytes, size_t size, size_t len, void *data)
{
	struct transfer *t = data;
	const struct sink *sink = t->request->sink;
	const size_t blocks_before = t->response->body->len / BODY_BLOCK;

	if (sink && t->response->status / 100 == 2) {
		t->heard = clock_ticks();
		t->declined = !sink->write(sink, (struct span){ bytes, len });
		return t->declined ? 0 : size * len;
	}
	g_string_append_len(t->response->body, bytes, (gssize)len);
	if (t->response->body->len / BODY_BLOCK > blocks_before)
		t->heard = clock_ticks();
	return t->response->body->len > HTTP_MAX_BODY ? 0 : size * len;
}

/* `host` is as a URL has it, with brackets around an IPv6 address. */
static bool is_loopback_host(const char *host)
{
	g_autofree char *name = g_strstrip(g_strdelimit(g_ascii_strdown(host, -1), "[]", ' '));
	struct in_addr v4;
	struct in6_addr v6;

	if (g_str_has_suffix(name, "."))
		name[strlen(name) - 1] = '\0';
	/* The address of all zeros, which servers print when they start, leads here as well. */
	if (inet_aton(name, &v4))
		return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET || v4.s_addr == htonl(INADDR_ANY);
	if (inet_pton(AF_INET6, name, &v6) != 1)
		return text_is(name, "localhost") || g_str_has_suffix(name, ".localhost");
	if (IN6_IS_ADDR_V4MAPPED(&v6))
		return v6.s6_addr[12] == IN_LOOPBACKNET;
	return IN6_IS_ADDR_LOOPBACK(&v6) || IN6_IS_ADDR_UNSPECIFIED(&v6);
}

/* libcurl reads the URL, so that the host that is judged is the one that it connects to. */
static bool is_loopback(const char *url)
{
	CURLU *parsed = curl.url();
	char *host = NULL;
	const bool loopback = curl.url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
			      curl.url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
			      is_loopback_host(host);

	curl.free(host);
	curl.url_cleanup(parsed);
	return loopback;
}

static void prepare(struct transfer *t, struct curl_slist *headers)
{
	const struct http_request *request = t->request;
	CURL *easy = t->easy;

	curl.easy_setopt(easy, CURLOPT_URL, request->url);
	if (is_loopback(request->url))
		curl.easy_setopt(easy, CURLOPT_PROXY, "");
	curl.easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
	curl.easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl.easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 20L);
	curl.easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
	curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, t->detail);
	curl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	curl.easy_setopt(easy, CURLOPT_HEADERDATA, t);
	curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl.easy_setopt(easy, CURLOPT_WRITEDATA, t);
	if (request->body.start) {
		curl.easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
		curl.easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.start);
	}
	curl.easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
}

static bool judge(const struct transfer *t, CURLcode result, GError **err)
{
	if (result == CURLE_OK || t->declined)
		return true;
	if (t->head_size > MAX_HEAD)
		return fail(err, ERR_FAILED, "%s: the answer's headers are larger than %zu MiB",
			    t->request->url, MAX_HEAD >> 20);
	if (t->response->body->len > HTTP_MAX_BODY)
		return fail(err, ERR_FAILED, "%s: the answer is larger than %zu MiB",
			    t->request->url, HTTP_MAX_BODY >> 20);
	return fail(err, ERR_FAILED, "%s: %s", t->request->url,
		    text_or(t->detail, curl.easy_strerror(result)));
}

static bool perform(CURLM *multi, struct transfer *t, GError **err)
{
	const struct http_request *request = t->request;
	const gint64 limit = request->silence_limit ? request->silence_limit : 60000;
	struct curl_waitfd cancel = { .fd = event_fd(request->cancel), .events = CURL_WAIT_POLLIN };

	for (int left; !event_raised(request->cancel);) {
		curl.multi_perform(multi, &left);
		const CURLMsg *done = curl.multi_info_read(multi, &left);
		if (done)
			return judge(t, done->data.result, err);
		const gint64 wait = t->heard + limit - clock_ticks();
		if (wait <= 0)
			return fail(err, ERR_FAILED, "%s: silent for %g s", request->url,
				    (double)limit / 1000);
		curl.multi_poll(multi, &cancel, request->cancel != NULL, (int)MIN(wait, G_MAXINT),
				NULL);
	}
	return fail(err, ERR_FAILED, "%s: cancelled", request->url);
}

static bool check(const struct http_request *request, GError **err)
{
	if (g_ascii_strncasecmp(request->url, "http://", 7) != 0 &&
	    g_ascii_strncasecmp(request->url, "https://", 8) != 0)
		return fail(err, ERR_USAGE, "'%s' must start with http:// or https://",
			    request->url);
	for (const char *const *header = request->headers; header && *header; header++)
		if (strpbrk(*header, "\r\n"))
			return fail(err, ERR_USAGE,
				    "the value for the %.*s header holds a line break",
				    (int)strcspn(*header, ":"), *header);
	return true;
}

bool http_send(struct http *http, const struct http_request *request,
	       struct http_response *response, GError **err)
{
	struct transfer t = {
		.easy = http->easy, .request = request, .response = response, .heard = clock_ticks()
	};

	*response = (struct http_response){
		.body = g_string_new(NULL),
		.headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	if (!check(request, err))
		return false;

	struct curl_slist *headers = curl.slist_append(NULL, "Expect:");
	for (const char *const *header = request->headers; header && *header; header++)
		headers = curl.slist_append(headers, *header);
	prepare(&t, headers);
	curl.multi_add_handle(http->multi, http->easy);
	const bool ok = perform(http->multi, &t, err);
	curl.multi_remove_handle(http->multi, http->easy);
	curl.easy_reset(http->easy);
	curl.slist_free_all(headers);
	return ok;
}

void http_response_clear(struct http_response *response)
{
	if (response->body)
		g_string_free(response->body, TRUE);
	g_clear_pointer(&response->headers, g_hash_table_unref);
	*response = (struct http_response){ 0 };
}

const char *http_header(const struct http_response *response, const char *lower_name)
{
	return g_hash_table_lookup(response->headers, lower_name);
}

gint64 http_retry_after(const struct http_response *response)
{
	const char *ms = http_header(response, "retry-after-ms");
	const char *text = ms ? ms : http_header(response, "retry-after");
	char *end;

	if (text_empty(text))
		return -1;
	const double number = g_ascii_strtod(text, &end);
	if (!*end && number >= 0)
		return (gint64)MIN(ms ? number : number * 1000, 1e12);
	const gint64 date = curl.getdate(text, NULL);
	const gint64 left = date * 1000 - clock_now();
	return date < 0 ? -1 : MAX(left, 0);
}
