/*
 * A scripted chat server on loopback: chat-server DIR [PORT [ADDRESS]]
 *
 * It writes its port to DIR/port and appends each request to DIR/requests as
 * {at, open, path, authorization, head, body}, where `open` counts the chat requests that are open
 *with it. DIR/script is YAML, read anew for each request:
 *
 *	get: { /props: {...} }	answers to other routes
 *	rules:			the first that matches answers
 *	  - when: TEXT		is in the first two messages
 *	    last: TEXT		is in the last message
 *	    turn: N		assistant messages so far
 *	    times: N		it is used no more often than this
 *
 * A rule answers with `status` (and `body`, `header`); with `raw` bytes (`repeat` times, `pace`
 * microseconds apart, and then `tail`); or with a stream of these, in this order: `wait` (a file in
 * DIR to wait for before any byte), `reasoning`, `text` (with `repeat` and `pace`), `gate` (a file
 * to wait for), `then` (more text), `report` (an object, sent as a result block), `plan`
 * (likewise), `calls` ([{name, arguments}]), and `finish` and `usage` (false for none), unless it
 * is `cut`.
 *
 * /v1/responses and /v1/messages take the same script, and so does a chat route whose script names
 * a `provider`. These refuse what their makers refuse; see strict/strict.h.
 */
#include "base/file.h"
#include "base/text.h"
#include "base/yamltree.h"
#include "strict/strict.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *uses; /* by the rule's text */
static int open_requests;

struct client {
	int fd;
	bool counted, gone;
};

static void put(struct client *c, const char *text)
{
	c->gone = c->gone || !file_write_all(c->fd, span_of(text));
}

/* Before the last bytes go, so that a request made in answer to them is not counted with this. */
static void uncount(struct client *c)
{
	pthread_mutex_lock(&lock);
	open_requests -= c->counted;
	c->counted = false;
	pthread_mutex_unlock(&lock);
}

static void wait_for(struct client *c, const char *file)
{
	struct pollfd hangup = { c->fd, POLLRDHUP, 0 };

	while (file && !c->gone && !file_exists(file))
		c->gone = poll(&hangup, 1, 5) > 0;
}

static void put_chunk(struct client *c, cJSON *delta, const char *finish)
{
	g_autoptr(cJSON) chunk = cJSON_CreateObject();
	cJSON *choice = json_object("finish_reason", finish, NULL);

	json_set(choice, "delta", delta);
	json_push(chunk, "choices", choice);
	g_autofree char *json = json_print(chunk);
	g_autofree char *event = g_strconcat("data: ", json, "\n\n", NULL);
	put(c, event);
}

static void put_text(struct client *c, const char *field, const char *text)
{
	if (text)
		put_chunk(c, json_object(field, text, NULL), NULL);
}

static void put_block(struct client *c, const char *tag, const cJSON *value)
{
	g_autofree char *json = json_print(value);
	g_autofree char *block = g_strdup_printf("\n<%s>%s</%s>", tag, json, tag);

	put_text(c, "content", value ? block : NULL);
}

/* The arguments come in two pieces, as real servers send them. */
static void put_call(struct client *c, const cJSON *call, int index)
{
	const cJSON *given = json_get(call, "arguments");
	g_autofree char *arguments = cJSON_IsString(given) ? g_strdup(given->valuestring)
				     : given		   ? json_print(given)
							   : g_strdup("{}");
	g_autofree char *id = g_strdup_printf("call_%u", g_random_int());
	g_autofree char *head = g_strndup(
		arguments, text_prefix(arguments, strlen(arguments), strlen(arguments) / 2));

	for (int piece = 0; piece < 2; piece++) {
		cJSON *delta = cJSON_CreateObject(),
		      *item = json_object("id", piece ? NULL : id, NULL);
		json_set_int(item, "index", index);
		json_set(item, "function",
			 json_object("name", piece ? NULL : json_string(call, "name"), "arguments",
				     piece ? arguments + strlen(head) : head, NULL));
		json_push(delta, "tool_calls", item);
		put_chunk(c, delta, NULL);
	}
}

static void put_repeated(struct client *c, const cJSON *rule)
{
	const gint64 began = g_get_monotonic_time(), pace = json_int(rule, "pace", 0);

	for (gint64 i = 0; i < json_int(rule, "repeat", 1) && !c->gone; i++) {
		const gint64 early = began + i * pace - g_get_monotonic_time();
		if (early > 0)
			g_usleep((gulong)early);
		if (json_has(rule, "raw"))
			put(c, json_string(rule, "raw"));
		else
			put_text(c, "content", json_string(rule, "text"));
	}
}

static void stream(struct client *c, const cJSON *rule, size_t request_size)
{
	const cJSON *call, *usage = json_get(rule, "usage");
	int index = 0;

	put_text(c, "reasoning_content", json_string(rule, "reasoning"));
	put_repeated(c, rule);
	wait_for(c, json_string(rule, "gate"));
	put_text(c, "content", json_string(rule, "then"));
	put_block(c, "orchestra-result", json_get(rule, "report"));
	put_block(c, "orchestra-plan", json_get(rule, "plan"));
	cJSON_ArrayForEach(call, json_get(rule, "calls"))
		put_call(c, call, index++);
	uncount(c);
	if (json_bool(rule, "cut", false))
		return;
	put_chunk(c, cJSON_CreateObject(),
		  text_or(json_string(rule, "finish"), index ? "tool_calls" : "stop"));

	g_autofree char *counts =
		usage ? json_print(usage)
		      : g_strdup_printf("{\"prompt_tokens\":%zu,\"completion_tokens\":10}",
					request_size / 4);
	g_autofree char *event = g_strdup_printf("data: {\"choices\":[],\"usage\":%s}\n\n", counts);
	put(c, cJSON_IsFalse(usage) ? "" : event);
	put(c, "data: [DONE]\n\n");
}

static bool mentions(const cJSON *message, const char *text)
{
	const cJSON *part;

	cJSON_ArrayForEach(part, json_get(message, "content"))
		if (strstr(text_or(json_string(part, "text"), ""), text))
			return true;
	return strstr(text_or(json_string(message, "content"), ""), text) != NULL;
}

static bool matches(const cJSON *rule, const cJSON *messages)
{
	const char *when = text_or(json_string(rule, "when"), ""),
		   *last = text_or(json_string(rule, "last"), "");
	const cJSON *message;
	int turn = 0;

	cJSON_ArrayForEach(message, messages)
		turn += text_is(json_string(message, "role"), "assistant");
	if (json_int(rule, "turn", turn) != turn ||
	    !mentions(cJSON_GetArrayItem(messages, cJSON_GetArraySize(messages) - 1), last) ||
	    !(mentions(cJSON_GetArrayItem(messages, 0), when) ||
	      mentions(cJSON_GetArrayItem(messages, 1), when)))
		return false;

	char *key = json_print(rule);
	pthread_mutex_lock(&lock);
	const int used = GPOINTER_TO_INT(g_hash_table_lookup(uses, key));
	g_hash_table_insert(uses, key, GINT_TO_POINTER(used + 1));
	pthread_mutex_unlock(&lock);
	return used < json_int(rule, "times", G_MAXINT);
}

static void put_whole(struct client *c, gint64 status, const char *header, const cJSON *body)
{
	g_autofree char *text =
		body && cJSON_IsString(body) ? g_strdup(body->valuestring) : json_print(body);
	g_autofree char *all = g_strdup_printf(
		"HTTP/1.1 %d X\r\nConnection: close\r\nContent-Length: %zu\r\n%s%s\r\n%s",
		(int)status, strlen(text), text_or(header, ""), header ? "\r\n" : "", text);

	uncount(c);
	put(c, all);
}

/* Returns whether the request was refused. Each refusal is noted in DIR/refusals. */
static bool refuse(struct client *c, const struct strict_format *format,
		   const struct strict_request *request)
{
	const char *objection = format->objection(request);

	if (!objection)
		return false;

	g_autoptr(cJSON) error = format->error(request, objection);
	autofd int log = file_open_log("refusals", NULL);
	file_append_line(log, span_of(objection), FILE_CACHED, NULL);
	put_whole(c, 400, NULL, error);
	return true;
}

static void answer(struct client *c, const char *request_head, const char *path, const cJSON *body,
		   size_t size)
{
	g_autofree char *text = file_read_text("script", G_MAXINT, NULL);
	g_autoptr(GError) error = NULL;
	g_autoptr(cJSON) script = yaml_read(span_of(text_or(text, "")), &error);
	g_autoptr(cJSON) none =
		cJSON_CreateString(error ? error->message : "no rule of the script matches");
	const cJSON *route = json_get(json_get(script, "get"), path), *rule;

	if (!c->counted) {
		put_whole(c, route ? 200 : 404, NULL, route);
		return;
	}

	const struct strict_request request = { request_head, body, script };
	const struct strict_format *format = strict_format_at(path);
	const bool is_strict = format != &strict_chat || json_has(script, "provider");
	if (is_strict && refuse(c, format, &request))
		return;

	g_autoptr(cJSON) messages = format->as_chat(body);
	cJSON_ArrayForEach(rule, json_get(script, "rules"))
		if (matches(rule, messages))
			break;
	wait_for(c, json_string(rule, "wait"));
	if (!rule || (json_has(rule, "status") && !json_has(rule, "raw"))) {
		put_whole(c, json_int(rule, "status", 400), json_string(rule, "header"),
			  rule ? json_get(rule, "body") : none);
		return;
	}
	g_autofree char *head = g_strdup_printf(
		"HTTP/1.1 %d X\r\nConnection: close\r\nContent-Type: text/event-stream\r\n\r\n",
		(int)json_int(rule, "status", 200));
	put(c, head);
	if (is_strict && !json_has(rule, "raw")) {
		g_autofree char *events = strict_answer(format, &request, rule);
		uncount(c);
		put(c, events);
		return;
	}
	if (!json_has(rule, "raw")) {
		stream(c, rule, size);
		return;
	}
	put_repeated(c, rule);
	put(c, text_or(json_string(rule, "tail"), ""));
}

static char *header_in(const char *head, const char *name)
{
	const char *at = strcasestr(head, name);

	return at ? g_strstrip(g_strndup(at + strlen(name), strcspn(at + strlen(name), "\r")))
		  : NULL;
}

static bool read_more(int fd, GString *into)
{
	char block[16384];
	const ssize_t got = read(fd, block, sizeof(block));

	return got > 0 && g_string_append_len(into, block, got);
}

static void note(struct client *c, const char *head, const char *path, const cJSON *body)
{
	g_autofree char *key = header_in(head, "\nAuthorization:");
	g_autoptr(cJSON) entry =
		json_object("path", path, "authorization", key, "head", head, NULL);
	autofd int log = file_open_log(c->counted ? "requests" : "probes", NULL);

	json_set_int(entry, "at", g_get_real_time());
	json_set_copy(entry, "body", body);
	pthread_mutex_lock(&lock);
	json_set_int(entry, "open", open_requests += c->counted);
	g_autofree char *line = json_print(entry);
	file_append_line(log, span_of(line), FILE_CACHED, NULL);
	pthread_mutex_unlock(&lock);
}

static void *serve(void *data)
{
	autofd int fd = GPOINTER_TO_INT(data);
	g_autoptr(GString) request = g_string_new(NULL);

	while (!strstr(request->str, "\r\n\r\n"))
		if (!read_more(fd, request))
			return NULL;
	const size_t start = (size_t)(strstr(request->str, "\r\n\r\n") - request->str) + 4;
	g_autofree char *head = g_strndup(request->str, start);
	g_autofree char *length = header_in(head, "\nContent-Length:");
	while (request->len < start + g_ascii_strtoull(text_or(length, "0"), NULL, 10))
		if (!read_more(fd, request))
			return NULL;

	g_auto(GStrv) words = g_strsplit(head, " ", 3);
	g_autoptr(cJSON) body = json_parse(span_of(request->str + start), NULL);
	struct client c = { fd, strict_format_at(words[1]) != NULL };
	note(&c, head, words[1], body);
	answer(&c, head, words[1], body, request->len - start);
	uncount(&c);
	return NULL;
}

/* Returns the socket, or -1. */
static int listen_at(const char *host, const char *port)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;

	if (getaddrinfo(host, port, &hints, &found) != 0)
		return -1;
	int fd = socket(found->ai_family, SOCK_STREAM, 0);
	if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
	    bind(fd, found->ai_addr, found->ai_addrlen) != 0 || listen(fd, 128) != 0)
		file_close(&fd);
	freeaddrinfo(found);
	return fd;
}

static bool save_port(int listener)
{
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);
	char port[NI_MAXSERV];

	if (getsockname(listener, (struct sockaddr *)&address, &size) != 0 ||
	    getnameinfo((struct sockaddr *)&address, size, NULL, 0, port, sizeof(port),
			NI_NUMERICSERV) != 0)
		return false;
	g_autofree char *line = g_strconcat(port, "\n", NULL);
	return file_save("port", span_of(line), FILE_CACHED, NULL);
}

int main(int argc, char **argv)
{
	const int listener = listen_at(argc > 3 ? argv[3] : "127.0.0.1", argc > 2 ? argv[2] : "0");

	signal(SIGPIPE, SIG_IGN);
	uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (argc < 2 || listener < 0 || chdir(argv[1]) != 0 || !save_port(listener)) {
		perror("usage: chat-server DIR [PORT [ADDRESS]]");
		return 1;
	}
	for (int fd; (fd = accept(listener, NULL, NULL)) >= 0;) {
		pthread_t thread;
		pthread_create(&thread, NULL, serve, GINT_TO_POINTER(fd));
		pthread_detach(thread);
	}
	return 1;
}
