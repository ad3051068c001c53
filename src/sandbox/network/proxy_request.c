#include "sandbox/network/proxy_request.h"

#include "base/net/network.h"
#include "base/text.h"

#define HTTP_SCHEME "http://"
#define TOKEN_LETTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "!#$%&'*+-.^_`|~"

size_t proxy_request_head_length(struct span bytes)
{
	const char *with_returns = memmem(bytes.start, bytes.len, "\n\r\n", 3);
	const char *without = memmem(bytes.start, bytes.len, "\n\n", 2);

	if (without && (!with_returns || without < with_returns))
		return (size_t)(without - bytes.start) + 2;
	if (with_returns)
		return (size_t)(with_returns - bytes.start) + 3;
	return 0;
}

static bool is_token(const char *text)
{
	return *text && !text[strspn(text, TOKEN_LETTERS)];
}

/* A carriage return within a line could be read as the start of another by the next server. */
static bool has_control_character(struct span head)
{
	for (size_t i = 0; i < head.len; i++) {
		const char c = head.start[i];
		const bool ends_line = c == '\r' && i + 1 < head.len && head.start[i + 1] == '\n';
		if (g_ascii_iscntrl(c) && c != '\n' && c != '\t' && !ends_line)
			return true;
	}
	return false;
}

static bool read_target(struct proxy_request *request, const char *authority, int default_port,
			GError **err)
{
	if (!host_entry_parse(&request->target, authority, default_port) ||
	    *request->target.host == '*')
		return fail(err, ERR_USAGE, "the request names no valid host");
	return true;
}

static bool read_url(struct proxy_request *request, const char *url, GError **err)
{
	if (g_ascii_strncasecmp(url, HTTP_SCHEME, strlen(HTTP_SCHEME)) != 0)
		return fail(err, ERR_USAGE, "this proxy takes only CONNECT and http:// addresses");

	const char *start = url + strlen(HTTP_SCHEME);
	const char *path = start + strcspn(start, "/?");
	g_autofree char *authority = g_strndup(start, (size_t)(path - start));
	request->path = g_strconcat(*path == '/' ? "" : "/", path, NULL);
	return read_target(request, authority, HTTP_PORT, err);
}

static bool read_first_line(struct proxy_request *request, const char *line, GError **err)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 4);

	if (g_strv_length(words) != 3 || !is_token(words[0]) || strchr(line, '\t') ||
	    !g_str_has_prefix(words[2], "HTTP/1."))
		return fail(err, ERR_USAGE, "the request is not HTTP/1");
	request->is_connect = text_is(words[0], "CONNECT");
	if (request->is_connect)
		return read_target(request, words[1], HTTPS_PORT, err);
	request->method = g_strdup(words[0]);
	return read_url(request, words[1], err);
}

/*
 * Only one request is passed on, so its end must be certain. The next proxy would serve a second
 * one whichever host that named.
 */
static bool read_headers(struct proxy_request *request, char **lines, GError **err)
{
	static const char *const replaced[] = {
		"host",	   "connection", "keep-alive", "proxy-connection", "proxy-authorization",
		"upgrade", NULL
	};
	g_autoptr(GString) kept = g_string_new(NULL);
	bool has_length = false;

	for (; *lines && **lines; lines++) {
		g_auto(GStrv) parts = g_strsplit(*lines, ":", 2);
		if (!is_token(parts[0]) || !parts[1])
			return fail(err, ERR_USAGE, "the request has a malformed header");
		if (g_ascii_strcasecmp(parts[0], "transfer-encoding") == 0)
			return fail(err, ERR_USAGE, "a body in plain HTTP needs a Content-Length");
		if (g_ascii_strcasecmp(parts[0], "content-length") == 0) {
			guint64 length;
			if (has_length || !g_ascii_string_to_unsigned(g_strstrip(parts[1]), 10, 0,
								      G_MAXINT64, &length, NULL))
				return fail(err, ERR_USAGE,
					    "the request has a faulty Content-Length");
			request->body_length = (gint64)length;
			has_length = true;
		}
		if (text_index(parts[0], replaced) < 0)
			g_string_append_printf(kept, "%s\r\n", *lines);
	}
	request->headers = text_steal(&kept);
	return true;
}

bool proxy_request_parse(struct proxy_request *request, struct span head, GError **err)
{
	*request = (struct proxy_request){ 0 };
	if (head.len == 0 || has_control_character(head))
		return fail(err, ERR_USAGE, "the request is not HTTP/1");

	g_autofree char *text = text_with_line_feeds(head.start, head.len);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	if (!read_first_line(request, lines[0], err))
		return false;
	return request->is_connect || read_headers(request, lines + 1, err);
}

void proxy_request_clear(struct proxy_request *request)
{
	host_entry_clear(&request->target);
	g_free(request->method);
	g_free(request->path);
	g_free(request->headers);
	*request = (struct proxy_request){ 0 };
}

char *proxy_request_forwarded_head(const struct proxy_request *request, const char *proxy_headers)
{
	/* The format leaves out the port of HTTPS, and here that of HTTP is to be left out. */
	g_autofree char *host =
		host_entry_format(&(struct host_entry){ request->target.host, HTTPS_PORT });
	g_autoptr(GString) authority = g_string_new(host);
	GString *head = g_string_new(request->method);

	if (request->target.port != HTTP_PORT)
		g_string_append_printf(authority, ":%d", request->target.port);
	g_string_append_c(head, ' ');
	if (proxy_headers)
		g_string_append_printf(head, HTTP_SCHEME "%s", authority->str);
	g_string_append_printf(head, "%s HTTP/1.1\r\nHost: %s\r\n%s%sConnection: close\r\n\r\n",
			       request->path, authority->str, request->headers,
			       text_or(proxy_headers, ""));
	return g_string_free(head, FALSE);
}
