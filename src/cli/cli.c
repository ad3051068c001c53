#include "cli/cli.h"

#include "base/text.h"
#include "base/visible.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/render.h"
#include "ops/tool.h"
#include "ops/words.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* Whether `word` is a flag of the command in `words` whose value is still to come. */
static bool awaits_value(const char *const *words, const char *word)
{
	int used;
	const struct op *op =
		*word == '-' && *words ? op_find_words(commands_all(), words, &used, NULL) : NULL;

	return op && op_flag_awaiting_value(op, word);
}

/* Returns the last word that it used. */
static char **take_global(struct invocation *invocation, const struct arg *arg, char **word,
			  GError **err)
{
	const char *equals = strchr(*word, '=');

	if (arg->type == ARG_FLAG) {
		invocation->json |= text_is(arg->name, "json");
		invocation->help |= text_is(arg->name, "help");
		invocation->version |= text_is(arg->name, "version");
		return equals ? fail_null(err, ERR_USAGE, "--%s takes no value", arg->flag) : word;
	}
	if (!equals && !word[1])
		return fail_null(err, ERR_USAGE, "%s needs %s", *word, arg->value);
	*(text_is(arg->name, "dir") ? &invocation->dir : &invocation->config) =
		equals ? equals + 1 : word[1];
	return equals ? word : word + 1;
}

bool cli_parse(struct invocation *invocation, char **argv, GError **err)
{
	const char **kept = (const char **)argv;
	bool flags = true, value = false;

	*invocation = (struct invocation){ .dir = ".", .words = kept };
	for (*kept = NULL; argv && *++argv;) {
		const char *word = *argv;
		flags = flags && (value || !text_is(word, "--"));
		const struct arg *global = flags && !value ? op_find_flag(&global_op, word) : NULL;
		value = flags && !value && !global && awaits_value(invocation->words, word);
		if (global) {
			argv = take_global(invocation, global, argv, err);
		} else {
			*kept++ = word;
			*kept = NULL;
		}
	}
	return argv != NULL;
}

int cli_report(const GError *error)
{
	output_remark(PACKAGE_NAME ": %s\n", error->message);
	return (int)error_code(error);
}

static struct flag cancel;

/* A second signal of the same kind does not get here: it has its default action again. */
static void on_signal(int number)
{
	const int saved = errno;

	if (flag_raised(&cancel))
		_exit(128 + number);
	flag_raise(&cancel);
	errno = saved;
}

static const struct flag *catch_signals(void)
{
	const struct sigaction action = { .sa_handler = on_signal,
					  .sa_flags = SA_RESTART | SA_RESETHAND };
	struct sigaction hangup;

	flag_init(&cancel);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* Under nohup a hangup is to change nothing. */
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
	static GString *rest; /* of a character that the last piece ended in */
	g_autoptr(GString) out = g_string_new(NULL);

	(void)sink;
	if (!output_screen().terminal)
		return output_write(g_string_append_len(out, bytes.start, (gssize)bytes.len));
	rest = g_string_append_len(rest ? rest : g_string_new(NULL), bytes.start,
				   (gssize)bytes.len);

	size_t whole = text_whole(rest->str, rest->len);
	/* Only the next piece can tell whether a carriage return ends a line. */
	while (whole && rest->str[whole - 1] == '\r')
		whole--;
	visible_append(out, (struct span){ rest->str, whole });
	g_string_erase(rest, 0, (gssize)whole);
	return output_write(out);
}

/* A reply with a `question` is put to the person; a yes calls again with its `confirm`. */
static bool call(const struct op *op, const struct session *session, cJSON *args,
		 struct reply *reply, GError **err)
{
	if (!op_call(op, session, args, reply, err))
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
	const struct session session = {
		.workspace = workspace,
		.actor = isatty(STDIN_FILENO) ? ACTOR_PERSON : ACTOR_SCRIPT,
		.cancel = op_waits(op) ? catch_signals() : NULL,
		.progress = print_progress,
		.output = invocation->json ? NULL : &(const struct sink){ print_result },
	};
	/* To doctor, they are part of the result. */
	for (guint i = 0; i < workspace->config->warnings->len && !text_is(op->name, "doctor"); i++)
		print_progress(&session, workspace->config->warnings->pdata[i]);
	const bool ok = call(op, &session, args, &reply, &error);
	if (ok && output_screen().terminal && session.actor == ACTOR_PERSON && !invocation->json &&
	    json_string(reply.json, "open")) {
		output_remark("%s", reply.notice->str);
		*board = g_strdup(json_string(reply.json, "open"));
		return 0;
	}
	output_remark("%s", reply.notice->str);
	if (!ok)
		return cli_report(error);
	if (invocation->json)
		render_json(out, &reply);
	else
		render_text(out, op, &reply);
	return output_write(out) ? reply.status : ERR_FAILED;
}

static int print(const GString *out, const GError *error)
{
	if (error)
		return cli_report(error);
	return output_write(out) ? 0 : ERR_FAILED;
}

int cli_run(const struct invocation *invocation, struct sequel *sequel)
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
	const struct op *op =
		*invocation->words
			? op_find_words(commands_all(), invocation->words, &used, &error)
			: fail_null(&error, ERR_USAGE, "name a command; --help lists them");
	g_autoptr(cJSON) args =
		op ? op_parse_words(op, invocation->words + used, OP_STANDARD_INPUT, &error) : NULL;
	if (args && op == &mcp_op) {
		sequel->mcp = g_steal_pointer(&args);
		return 0;
	}
	if (args && !commands_builtin(op))
		return run_op(invocation, op, args, &sequel->board);
	if (args)
		commands_builtin(op)->run(invocation, args, out, &error);
	return print(out, error);
}
