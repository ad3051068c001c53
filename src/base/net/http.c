#include "base/net/http.h"

#include "base/clock.h"
#include "base/net/host.h"
#include "base/library.h"
#include "base/text.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#define DEFAULT_SILENCE_MS 60000
#define MAX_HEAD ((size_t)1 << 20)
/* Without a sink only a whole block counts as progress, so that a trickle cannot go on for ever. */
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
} curl;

#define FIND(name) { "curl_" #name, (void **)&curl.name },
static const struct library_function curl_functions[] = { CURL_CALLS(FIND){ 0 } };

static void set_up_curl(void)
{
	curl.global_init(CURL_GLOBAL_DEFAULT);
}

static struct library libcurl = { "libcurl.so.4", "libcurl4", curl_functions, set_up_curl };

struct http {
	CURLM *multi;
	CURL *easy;
};

struct http_transfer {
	CURL *easy;
	const struct http_request *request;
	struct http_response *response;
	gint64 last_progress; /* in clock_ticks() */
	size_t head_size;
	bool declined; /* by the sink */
	char detail[CURL_ERROR_SIZE];
};

struct http *http_new(GError **err)
{
	if (!library_load(&libcurl, err))
		return NULL;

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
	struct http_transfer *transfer = data;
	const char *colon = memchr(bytes, ':', len);

	/* The head counts as one sign of life, so that an endless one ends at the silence limit. */
	if (!transfer->head_size)
		transfer->last_progress = clock_ticks();
	transfer->head_size += len;
	if (transfer->head_size > MAX_HEAD)
		return 0;
	curl.easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &transfer->response->status);
	if (colon) {
		char *value = g_strndup(colon + 1, len - (size_t)(colon + 1 - bytes));
		g_hash_table_insert(transfer->response->headers,
				    g_ascii_strdown(bytes, colon - bytes), g_strstrip(value));
	}
	return size * len;
}

static size_t on_body(char *bytes, size_t size, size_t len, void *data)
{
	struct http_transfer *transfer = data;
	const struct sink *sink = transfer->request->sink;
	const size_t blocks_before = transfer->response->body->len / BODY_BLOCK;

	if (sink && transfer->response->status / 100 == 2) {
		transfer->last_progress = clock_ticks();
		transfer->declined = !sink->write(sink, (struct span){ bytes, len });
		if (transfer->declined)
			return 0;
		return size * len;
	}
	g_string_append_len(transfer->response->body, bytes, (gssize)len);
	if (transfer->response->body->len / BODY_BLOCK > blocks_before)
		transfer->last_progress = clock_ticks();
	if (transfer->response->body->len > HTTP_MAX_BODY)
		return 0;
	return size * len;
}

/* libcurl reads the URL, so that the host that is judged is the one that it connects to. */
static bool is_loopback(const char *url)
{
	CURLU *parsed = curl.url();
	char *host = NULL;
	const bool loopback = curl.url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
			      curl.url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
			      host_is_loopback(host);

	curl.free(host);
	curl.url_cleanup(parsed);
	return loopback;
}

/* The curl program reads these variables, but its library does not. */
static void set_trusted_certificates(CURL *easy)
{
	const char *file = text_or(g_getenv("CURL_CA_BUNDLE"), g_getenv("SSL_CERT_FILE"));
	const char *folders = g_getenv("SSL_CERT_DIR");

	if (!text_empty(file)) {
		curl.easy_setopt(easy, CURLOPT_CAINFO, file);
		curl.easy_setopt(easy, CURLOPT_PROXY_CAINFO, file);
	}
	if (!text_empty(folders)) {
		curl.easy_setopt(easy, CURLOPT_CAPATH, folders);
		curl.easy_setopt(easy, CURLOPT_PROXY_CAPATH, folders);
	}
}

static void set_options(struct http_transfer *transfer, struct curl_slist *headers)
{
	const struct http_request *request = transfer->request;
	CURL *easy = transfer->easy;

	curl.easy_setopt(easy, CURLOPT_URL, request->url);
	if (is_loopback(request->url))
		curl.easy_setopt(easy, CURLOPT_PROXY, "");
	set_trusted_certificates(easy);
	curl.easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
	curl.easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl.easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 20L);
	curl.easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
	curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
	curl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	curl.easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
	curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl.easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
	if (request->body.start) {
		curl.easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
		curl.easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.start);
	}
	curl.easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
}

static bool check_result(const struct http_transfer *transfer, CURLcode result, GError **err)
{
	if (result == CURLE_OK || transfer->declined)
		return true;
	if (transfer->head_size > MAX_HEAD)
		return fail(err, ERR_FAILED, "%s: the answer's headers are larger than %zu MiB",
			    transfer->request->url, MAX_HEAD >> 20);
	if (transfer->response->body->len > HTTP_MAX_BODY)
		return fail(err, ERR_FAILED, "%s: the answer is larger than %zu MiB",
			    transfer->request->url, HTTP_MAX_BODY >> 20);

	const char *cause = text_or(transfer->detail, curl.easy_strerror(result));
	if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
		return fail(err, ERR_USAGE,
			    "%s: %s; check the URL, and name the certificates to trust in "
			    "SSL_CERT_FILE, SSL_CERT_DIR or CURL_CA_BUNDLE",
			    transfer->request->url, cause);
	return fail(err, ERR_FAILED, "%s: %s", transfer->request->url, cause);
}

static bool perform(CURLM *multi, struct http_transfer *transfer, GError **err)
{
	const struct http_request *request = transfer->request;
	const gint64 limit = request->silence_limit ? request->silence_limit : DEFAULT_SILENCE_MS;
	struct curl_waitfd cancel = { .fd = event_fd(request->cancel), .events = CURL_WAIT_POLLIN };
	const unsigned extra_fds = request->cancel ? 1 : 0;

	for (int left; !event_raised(request->cancel);) {
		curl.multi_perform(multi, &left);
		const CURLMsg *done = curl.multi_info_read(multi, &left);
		if (done)
			return check_result(transfer, done->data.result, err);
		const gint64 wait = transfer->last_progress + limit - clock_ticks();
		if (wait <= 0)
			return fail(err, ERR_FAILED, "%s: silent for %g s", request->url,
				    (double)limit / 1000);
		curl.multi_poll(multi, &cancel, extra_fds, (int)MIN(wait, G_MAXINT), NULL);
	}
	return fail(err, ERR_FAILED, "%s: cancelled", request->url);
}

static bool check_request(const struct http_request *request, GError **err)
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
	struct http_transfer transfer = { .easy = http->easy,
					  .request = request,
					  .response = response,
					  .last_progress = clock_ticks() };

	*response = (struct http_response){
		.body = g_string_new(NULL),
		.headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	if (!check_request(request, err))
		return false;

	struct curl_slist *headers = curl.slist_append(NULL, "Expect:");
	for (const char *const *header = request->headers; header && *header; header++)
		headers = curl.slist_append(headers, *header);
	set_options(&transfer, headers);
	curl.multi_add_handle(http->multi, http->easy);
	const bool ok = perform(http->multi, &transfer, err);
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
	const char *text = http_header(response, "retry-after-ms");
	double unit_ms = 1;
	char *end;

	if (!text) {
		text = http_header(response, "retry-after");
		unit_ms = 1000;
	}
	if (text_empty(text))
		return -1;
	const double number = g_ascii_strtod(text, &end);
	if (!*end && number >= 0)
		return (gint64)MIN(number * unit_ms, 1e12);
	const gint64 date = curl.getdate(text, NULL);
	if (date < 0)
		return -1;
	const gint64 left = date * 1000 - clock_now();
	return MAX(left, 0);
}
