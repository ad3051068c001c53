#include "cli/cli.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/render.h"
#include "ops/argv.h"
#include "ops/tools/call.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* Whether `word` is a flag of the command in `words` whose value is still to come. */
static bool awaits_value(const char *const *words, const char *word)
{
	int used;

	if (*word != '-' || !words[0])
		return false;
	const struct op *op = op_find_words(commands_all(), words, &used, NULL);
	return op && op_flag_awaiting_value(op, word);
}

/* Errors are reported from places that know nothing of the command line. */
static bool reports_json;

static void set_global(struct invocation *invocation, const char *name, const char *value)
{
	if (text_is(name, "dir"))
		invocation->dir = value;
	else if (text_is(name, "config"))
		invocation->config = value;
	else if (text_is(name, "json"))
		invocation->json = true;
	else if (text_is(name, "help"))
		invocation->help = true;
	else if (text_is(name, "version"))
		invocation->version = true;
	reports_json = invocation->json;
}

/* Takes the global flag at `word`, with its value. Returns the last word that it used, or NULL. */
static char **take_global(struct invocation *invocation, const struct arg *arg, char **word,
			  GError **err)
{
	const char *equals = strchr(*word, '=');

	if (arg->type == ARG_FLAG) {
		if (equals)
			return fail_null(err, ERR_USAGE, "--%s takes no value", arg->flag);
		set_global(invocation, arg->name, NULL);
		return word;
	}
	if (equals) {
		set_global(invocation, arg->name, equals + 1);
		return word;
	}
	if (!word[1])
		return fail_null(err, ERR_USAGE, "%s needs %s", *word, arg->value);
	set_global(invocation, arg->name, word[1]);
	return word + 1;
}

bool cli_parse(struct invocation *invocation, char **argv, GError **err)
{
	const char **kept = (const char **)argv;
	bool flags_ended = false;   /* by "--" */
	bool value_is_next = false; /* of one of the command's own flags */

	*invocation = (struct invocation){ .dir = ".", .words = kept };
	*kept = NULL;
	for (char **word = argv + 1; *word; word++) {
		if (value_is_next) {
			value_is_next = false;
		} else if (text_is(*word, "--")) {
			flags_ended = true;
		} else if (!flags_ended) {
			const struct arg *global = op_find_flag(&global_op, *word);
			if (global) {
				word = take_global(invocation, global, word, err);
				if (!word)
					return false;
				continue;
			}
			value_is_next = awaits_value(invocation->words, *word);
		}
		*kept++ = *word;
		*kept = NULL;
	}
	return true;
}

static void report_json(const GError *error)
{
	g_autoptr(cJSON) report = json_object("error", error->message, NULL);
	g_autoptr(GString) line = g_string_new(NULL);

	json_set_int(report, "status", error_code(error));
	json_append(line, report);
	text_escape_hidden(line);
	output_remark("%s\n", line->str);
}

/* Standard output stays empty, so that no script can take an error for a result. */
int cli_report(const GError *error)
{
	if (reports_json)
		report_json(error);
	else
		output_remark(PACKAGE_NAME ": %s\n", error->message);
	return (int)error_code(error);
}

static struct event cancel;

/* A second signal of the same kind does not get here: it has its default action again. */
static void on_signal(int number)
{
	const int saved = errno;

	if (event_raised(&cancel))
		_exit(128 + number);
	event_raise(&cancel);
	errno = saved;
}

static const struct event *catch_signals(void)
{
	const struct sigaction action = { .sa_handler = on_signal,
					  .sa_flags = SA_RESTART | SA_RESETHAND };
	struct sigaction hangup;

	event_init(&cancel);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* Under nohup, SIGHUP is ignored and must stay so. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	return &cancel;
}

static void print_progress(const struct session *session, const char *line)
{
	(void)session;
	output_remark("%s\n", line);
}

/* A diff that goes to a pipe must stay byte for byte, so only a terminal's is made visible. */
static bool print_result(const struct sink *sink, struct span bytes)
{
	static GString *rest; /* the end of the last piece, which could not be printed yet */
	g_autoptr(GString) out = g_string_new(NULL);

	(void)sink;
	if (!output_screen().terminal)
		return output_write(g_string_append_len(out, bytes.start, (gssize)bytes.len));
	if (!rest)
		rest = g_string_new(NULL);
	g_string_append_len(rest, bytes.start, (gssize)bytes.len);

	size_t whole = text_whole(rest->str, rest->len);
	/* Only the next piece can tell whether a carriage return ends a line. */
	while (whole && rest->str[whole - 1] == '\r')
		whole--;
	text_append_visible(out, rest->str, whole);
	g_string_erase(rest, 0, (gssize)whole);
	return output_write(out);
}

static bool has_choices(const struct session *session, const struct reply *reply)
{
	return session->actor == ACTOR_PERSON && json_has(reply->json, "choices");
}

/* Puts a reply's `choices` to the person, and calls again with the `arguments` of the answer. */
static bool call_with_choice(const struct op *op, const struct session *session,
			     struct reply *reply, GError **err)
{
	const cJSON *choices = json_get(reply->json, "choices"), *choice;
	int count = 0;

	output_remark("%s", text_or(json_string(reply->json, "note"), ""));
	g_string_truncate(reply->notice, 0);
	cJSON_ArrayForEach(choice, choices) {
		g_autofree char *label = text_clean(json_string(choice, "label"), TEXT_LINE);
		output_remark("%3d  %s\n", ++count, label);
	}

	const int chosen = output_choose(json_string(reply->json, "question"), count);
	if (chosen < 0)
		return fail(err, ERR_FAILED, "nothing was changed");
	g_autoptr(cJSON) args =
		cJSON_Duplicate(json_get(cJSON_GetArrayItem(choices, chosen), "arguments"), true);
	reply_clear(reply);
	return op_call(op, session, args, reply, err);
}

/* A reply with a `question` is put to the person; a yes calls again with its `confirm`. */
static bool call(const struct op *op, const struct session *session, cJSON *args,
		 struct reply *reply, GError **err)
{
	if (!op_call(op, session, args, reply, err))
		return false;
	while (has_choices(session, reply))
		if (!call_with_choice(op, session, reply, err))
			return false;
	if (session->actor != ACTOR_PERSON || !json_has(reply->json, "confirm") ||
	    !json_string(reply->json, "question"))
		return true;
	output_remark("%s", reply->text->str);
	g_string_truncate(reply->notice, 0);
	if (!output_confirm(json_string(reply->json, "question")))
		return fail(err, ERR_FAILED, "nothing was changed");
	json_set_copy(args, "confirm", json_get(reply->json, "confirm"));
	reply_clear(reply);
	return op_call(op, session, args, reply, err);
}

static void print_warnings(const struct session *session)
{
	const GPtrArray *warnings = session->workspace->config->warnings;

	for (guint i = 0; i < warnings->len; i++)
		print_progress(session, warnings->pdata[i]);
}

static int run_op(const struct invocation *invocation, const struct op *op, cJSON *args,
		  char **board)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(Workspace) workspace =
		workspace_open(invocation->dir, invocation->config, &error);
	g_auto(Reply) reply = { 0 };

	if (!workspace)
		return cli_report(error);
	const struct sink sink = { print_result };
	struct session session = {
		.workspace = workspace,
		.actor = isatty(STDIN_FILENO) ? ACTOR_PERSON : ACTOR_SCRIPT,
		.progress = print_progress,
		.warn = print_progress,
		.prints_to_terminal = output_screen().terminal && !invocation->json,
		.prints_only_text = !invocation->json,
	};
	if (op_waits(op))
		session.cancel = catch_signals();
	if (!invocation->json)
		session.output = &sink;
	/* The result of doctor already has the warnings. */
	if (!text_is(op->name, "doctor"))
		print_warnings(&session);
	const bool ok = call(op, &session, args, &reply, &error);
	output_remark_text(reply.notice->str);
	if (!ok)
		return cli_report(error);

	const bool interactive =
		output_screen().terminal && session.actor == ACTOR_PERSON && !invocation->json;
	if (interactive && json_string(reply.json, "open")) {
		*board = g_strdup(json_string(reply.json, "open"));
		return 0;
	}
	if (invocation->json)
		render_json(out, &reply);
	else
		render_text(out, op, &reply);
	if (!output_write(out))
		return ERR_FAILED;
	return reply.status;
}

static int print(const GString *out, const GError *error)
{
	if (error)
		return cli_report(error);
	if (!output_write(out))
		return ERR_FAILED;
	return 0;
}

int cli_run(const struct invocation *invocation, struct next_frontend *next)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) out = g_string_new(NULL);
	int used = 0;

	output_screen();
	if (invocation->version)
		return print(g_string_assign(out, PACKAGE_STRING "\n"), NULL);
	if (invocation->help) {
		help_append(out, invocation->words, &error);
		return print(out, error);
	}
	if (!invocation->words[0]) {
		error_set(&error, ERR_USAGE, "name a command; --help lists them");
		return cli_report(error);
	}
	const struct op *op = op_find_words(commands_all(), invocation->words, &used, &error);
	if (!op)
		return cli_report(error);
	g_autoptr(cJSON) args =
		op_parse_words(op, invocation->words + used, OP_STANDARD_INPUT, &error);
	if (!args)
		return cli_report(error);
	if (op == &mcp_op) {
		next->mcp = g_steal_pointer(&args);
		return 0;
	}
	const struct cli_command *builtin = commands_builtin(op);
	if (!builtin)
		return run_op(invocation, op, args, &next->board);
	builtin->run(invocation, args, out, &error);
	return print(out, error);
}
