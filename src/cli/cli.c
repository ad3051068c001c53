#include "cli/cli.h"

#include "base/text.h"

#include <stdio.h>
#include <unistd.h>

bool cli_parse(struct invocation *invocation, char **argv, GError **err)
{
	const char **kept = (const char **)argv;
	bool flags = true;

	*invocation = (struct invocation){ .dir = ".", .words = kept };
	while (*++argv) {
		const char *word = *argv;
		flags = flags && !text_is(word, "--");
		if (flags && (text_is(word, "-C") || text_is(word, "--config"))) {
			if (!argv[1])
				return fail(err, ERR_USAGE, "%s needs a path", word);
			*(word[1] == 'C' ? &invocation->dir : &invocation->config) = *++argv;
		} else if (flags && g_str_has_prefix(word, "--config=")) {
			invocation->config = strchr(word, '=') + 1;
		} else if (flags && text_is(word, "--json")) {
			invocation->json = true;
		} else if (flags && (text_is(word, "--help") || text_is(word, "-h"))) {
			invocation->help = true;
		} else if (flags && text_is(word, "--version")) {
			invocation->version = true;
		} else {
			*kept++ = word;
		}
	}
	*kept = NULL;
	return true;
}

static void print_clean(FILE *to, const char *text)
{
	g_autofree char *clean = text_clean(text, TEXT_BLOCK);

	fputs(clean, to);
}

int cli_report(const GError *error)
{
	g_autofree char *line = g_strdup_printf(PACKAGE_NAME ": %s\n", error->message);

	print_clean(stderr, line);
	return (int)error_code(error);
}

static void print_progress(const struct session *session, const char *line)
{
	(void)session;
	print_clean(stderr, line);
	fputc('\n', stderr);
}

static void print_reply(const struct reply *reply, const struct invocation *invocation)
{
	g_autoptr(GString) out = g_string_new(NULL);

	if (invocation->json) {
		reply_append_json(out, reply);
		puts(out->str);
	} else if (reply->form == REPLY_TASKS && !reply->text->len) {
		for (guint i = 0; i < reply->tasks->len; i++) {
			const struct task *task = reply->tasks->pdata[i];
			g_autofree char *title = text_clean(task->title, TEXT_LINE);
			printf("%s\t%s\t%s\t%s\n", task->id, status_names[task->status],
			       priority_names[task->priority], title);
		}
	} else {
		print_clean(stdout, reply->text->str);
	}
}

int cli_run(const struct invocation *invocation)
{
	g_autoptr(GError) error = NULL;
	g_auto(Reply) reply = { 0 };
	int used = 0;
	const struct op *op = op_find_words(op_all(), invocation->words, &used, &error);
	g_autoptr(cJSON) args =
		op ? op_parse_words(op, invocation->words + used, OP_STANDARD_INPUT, &error) : NULL;
	g_autoptr(Workspace) workspace =
		args ? workspace_open(invocation->dir, invocation->config, &error) : NULL;

	if (!workspace)
		return cli_report(error);
	const struct session session = {
		.workspace = workspace,
		.actor = isatty(STDIN_FILENO) ? ACTOR_PERSON : ACTOR_SCRIPT,
		.progress = print_progress,
	};
	for (guint i = 0; i < workspace->config->warnings->len; i++)
		print_progress(&session, workspace->config->warnings->pdata[i]);
	const bool ok = op_call(op, &session, args, &reply, &error);
	print_clean(stderr, reply.notice->str);
	if (!ok)
		return cli_report(error);
	print_reply(&reply, invocation);
	return reply.status;
}
