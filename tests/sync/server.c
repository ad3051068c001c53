/*
 * issue-server github|gitlab   serves acme/shop on a loopback port, and prints its origin
 * issue-server ORIGIN ORDER    gives that server an order, and prints the answer
 *
 * An order is a JSON object. Beside what forge_control() and pulls_control() take, it may have:
 *   "show": true    answer with the issues and pulls, and the requests since the last such answer
 *   "fault": {...}  replace the fault, which is null for none
 * A fault lets `skip` requests pass and then strikes `times` times (once by default), counting only
 * those whose "METHOD TARGET" has `match` in it. It does one of these:
 *   "drop": "before", "after" or "midway"   loses the connection at that point of the work
 *   "status", "headers", "body"             answers so; after doing the work if `late` is set
 *   "order": ORDER                          obeys it first, also beside one of the above
 *   "run": COMMAND                          runs it while the client waits
 */
#include "tests/sync/pulls.h"

#include "base/file.h"
#include "base/net/http.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define MAX_CONNECTIONS 32

struct issue_server {
	struct mock_forge forge;
	void (*serve)(struct mock_forge *forge, const struct mock_request *request,
		      struct mock_answer *answer);
	cJSON *fault, *log;
};

static void request_clear(struct mock_request *request)
{
	g_free(request->method);
	g_free(request->target);
	g_free(request->path);
	g_clear_pointer(&request->query, g_hash_table_unref);
	g_hash_table_unref(request->headers);
	g_string_free(request->text, TRUE);
	cJSON_Delete(request->body);
}
AUTOCLEAR(Request, mock_request, request_clear)

static bool read_more(int fd, GString *text)
{
	char block[16384];
	const ssize_t got = read(fd, block, sizeof(block));

	g_string_append_len(text, block, MAX(got, 0));
	return got > 0;
}

static void parse_head(struct mock_request *request, const char *head)
{
	g_auto(GStrv) lines = g_strsplit(head, "\r\n", 0);
	g_auto(GStrv) words = g_strsplit(lines[0], " ", 3);
	const char *query = words[1] + strcspn(words[1], "?");

	request->method = g_strdup(words[0]);
	request->target = g_strdup(words[1]);
	request->path = g_strndup(words[1], (size_t)(query - words[1]));
	if (*query == '?')
		query++;
	request->query = g_uri_parse_params(query, -1, "&", G_URI_PARAMS_NONE, NULL);
	for (char **line = lines + 1; *line; line++) {
		const size_t name = strcspn(*line, ":");
		g_hash_table_insert(request->headers, g_ascii_strdown(*line, (gssize)name),
				    g_strstrip(g_strdup(*line + name + 1)));
	}
}

static bool read_request(int fd, struct mock_request *request)
{
	GString *text = request->text = g_string_new(NULL);
	const char *end;

	request->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	while (!(end = strstr(text->str, "\r\n\r\n")))
		if (!read_more(fd, text))
			return false;
	g_autofree char *head = g_strndup(text->str, (size_t)(end - text->str));
	parse_head(request, head);
	g_string_erase(text, 0, (gssize)strlen(head) + 4);
	const char *length = text_or(g_hash_table_lookup(request->headers, "content-length"), "0");
	while (text->len < g_ascii_strtoull(length, NULL, 10))
		if (!read_more(fd, text))
			return false;
	request->body = text->len ? json_parse(span_of_string(text), NULL) : NULL;
	return true;
}

static void obey(struct issue_server *server, const cJSON *order, struct mock_answer *answer)
{
	forge_control(&server->forge, order);
	pulls_control(&server->forge, order);
	if (json_has(order, "fault")) {
		cJSON_Delete(server->fault);
		server->fault = cJSON_Duplicate(json_get(order, "fault"), true);
	}
	answer->status = 200;
	if (!json_has(order, "show"))
		return;
	cJSON *state = cJSON_CreateObject();
	json_set(state, "issues", forge_dump(&server->forge));
	json_set(state, "pulls", pulls_dump(&server->forge));
	json_set(state, "requests", server->log);
	json_set_int(state, "commandsRun", server->forge.commands_run);
	server->log = cJSON_CreateArray();
	answer_json(answer, 200, state);
}

/* Logs the request, and gives the fault if that strikes it. */
static const cJSON *admit(struct issue_server *server, const struct mock_request *request)
{
	cJSON *fault = server->fault;
	cJSON *entry = json_object("method", request->method, "target", request->target, NULL);
	g_autofree char *line = g_strjoin(" ", request->method, request->target, NULL);

	json_set_copy(entry, "body", request->body);
	json_set_string(entry, "type", g_hash_table_lookup(request->headers, "content-type"));
	json_set_bool(entry, "conditional",
		      g_hash_table_contains(request->headers, "if-none-match"));
	cJSON_AddItemToArray(server->log, entry);
	if (!fault || !strstr(line, text_or(json_string(fault, "match"), "")))
		return NULL;
	const gint64 skip = json_int(fault, "skip", 0);
	const gint64 times = json_int(fault, "times", 1);
	if (skip > 0) {
		json_set_int(fault, "skip", skip - 1);
		return NULL;
	}
	if (times <= 0)
		return NULL;
	json_set_int(fault, "times", times - 1);
	return fault;
}

static void serve_conditionally(struct issue_server *server, const struct mock_request *request,
				struct mock_answer *answer)
{
	if (pulls_serve_log(&server->forge, request, answer))
		return;
	server->serve(&server->forge, request, answer);
	if (answer->status != 200 || !text_is(request->method, "GET"))
		return;

	g_autofree char *etag = g_strdup_printf("W/\"%" G_GINT64_MODIFIER "x\"",
						text_hash(answer->body->str, answer->body->len));
	g_string_append_printf(answer->headers, "ETag: %s\r\n", etag);
	if (text_is(g_hash_table_lookup(request->headers, "if-none-match"), etag)) {
		answer->status = 304;
		g_string_truncate(answer->body, 0);
	}
}

static void respond(struct issue_server *server, const struct mock_request *request,
		    const cJSON *fault, struct mock_answer *answer)
{
	const char *const argv[] = { "sh", "-c", json_string(fault, "run"), NULL };
	const bool replaced = json_has(fault, "status");
	g_autoptr(GString) output = g_string_new(NULL);
	struct exit exit;

	forge_control(&server->forge, json_get(fault, "order"));
	if (argv[2])
		process_run(&(struct command){ argv, .out = output, .errors = output }, &exit,
			    NULL);
	if (!text_is(json_string(fault, "drop"), "before") &&
	    (!replaced || json_bool(fault, "late", false)))
		serve_conditionally(server, request, answer);
	if (!replaced)
		return;
	answer->status = (int)json_int(fault, "status", 0);
	g_string_assign(answer->headers, text_or(json_string(fault, "headers"), ""));
	g_string_assign(answer->body, text_or(json_string(fault, "body"), ""));
}

/* False when the connection is over. */
static bool serve_one(struct issue_server *server, int fd)
{
	g_auto(Request) request = { 0 };
	g_autoptr(GString) headers = g_string_new(NULL);
	g_autoptr(GString) body = g_string_new(NULL);
	struct mock_answer answer = { 0, headers, body };
	const cJSON *fault = NULL;

	if (!read_request(fd, &request))
		return false;
	if (text_is(request.path, "/order")) {
		obey(server, request.body, &answer);
	} else {
		fault = admit(server, &request);
		respond(server, &request, fault, &answer);
	}

	const char *drop = json_string(fault, "drop");
	g_autofree char *text = g_strdup_printf("HTTP/1.1 %d X\r\nContent-Length: %zu\r\n%s\r\n%s",
						answer.status, body->len, headers->str, body->str);
	if (!drop)
		return file_write_all(fd, span_of(text));
	if (text_is(drop, "midway"))
		file_write_all(fd, (struct span){ text, strlen(text) - 3 });
	return false;
}

static int listen_on_loopback(char **origin)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) != 0 ||
	    listen(fd, MAX_CONNECTIONS) != 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &size) != 0)
		g_error("cannot listen");
	*origin = g_strdup_printf("http://127.0.0.1:%d", ntohs(address.sin_port));
	return fd;
}

static G_NORETURN void run(struct issue_server *server)
{
	struct pollfd fds[MAX_CONNECTIONS] = { { listen_on_loopback(&server->forge.origin),
						 POLLIN } };
	nfds_t count = 1;

	puts(server->forge.origin);
	fflush(stdout);
	for (;;) {
		poll(fds, count, -1);
		for (nfds_t i = count - 1; i > 0; i--) {
			if (fds[i].revents && !serve_one(server, fds[i].fd)) {
				close(fds[i].fd);
				fds[i] = fds[--count];
			}
		}
		if (fds[0].revents && count < MAX_CONNECTIONS)
			fds[count++] =
				(struct pollfd){ accept4(fds[0].fd, NULL, NULL, SOCK_CLOEXEC),
						 POLLIN };
	}
}

static int give_order(const char *origin, const char *order)
{
	g_autofree char *url = g_strconcat(origin, "/order", NULL);
	g_autoptr(cJSON) checked = json_parse(span_of(order), NULL);
	g_autoptr(Http) http = http_new(NULL);
	g_auto(HttpResponse) response = { 0 };

	if (!checked || !http ||
	    !http_send(http, &(struct http_request){ .url = url, .body = span_of(order) },
		       &response, NULL)) {
		fprintf(stderr, "cannot give the order %s\n", order);
		return 1;
	}
	fputs(response.body->str, stdout);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 3)
		return give_order(argv[1], argv[2]);
	if (argc != 2)
		return 2;
	signal(SIGPIPE, SIG_IGN);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	run(&(struct issue_server){
		.forge = { .issues = g_ptr_array_new_with_free_func(mock_issue_free),
			   .pulls = g_ptr_array_new(),
			   .jobs = cJSON_CreateArray(),
			   .settings = json_object("repo", "acme/shop", NULL) },
		.serve = text_is(argv[1], "gitlab") ? gitlab_serve : github_serve,
		.log = cJSON_CreateArray(),
	});
}
