#include "cli/complete.h"

#include "base/embedded.h"
#include "base/text.h"
#include "cli/commands.h"
#include "ops/argv.h"

const char *const complete_shells[] = { "bash", "zsh", "fish", NULL };

struct completion {
	struct invocation line; /* the words before the one being typed */
	const char *typed;
	GString *out;
	GHashTable *offered;
};

bool complete_script(const struct invocation *invocation, const cJSON *args, GString *out,
		     GError **err)
{
	const int shell = text_index(json_string(args, "shell"), complete_shells);

	(void)invocation;
	if (shell < 0)
		return fail(err, ERR_USAGE, "name a shell: bash, zsh or fish");
	g_autofree char *name = g_strconcat("completions/dshboard.", complete_shells[shell], NULL);
	g_string_append(out, embedded_text(name));
	return true;
}

static void offer(const struct completion *c, const char *word, const char *description)
{
	if (!word || g_ascii_strncasecmp(word, c->typed, strlen(c->typed)) != 0)
		return;
	const bool is_new = g_hash_table_add(c->offered, g_strdup(word));
	if (!is_new)
		return;
	g_autofree char *brief = text_cut(text_or(description, ""), 100);
	text_append_clean(c->out, word, strlen(word), TEXT_LINE);
	text_append_clean(g_string_append_c(c->out, '\t'), brief, strlen(brief), TEXT_LINE);
	g_string_append_c(c->out, '\n');
}

static void offer_commands(const struct completion *c, const char *parent)
{
	for (const struct op *const *op = commands_all(); *op; op++) {
		g_autofree char *first = g_strndup((*op)->name, strcspn((*op)->name, " "));
		if (!parent && (*op)->help)
			offer(c, first, (*op)->help);
		else if (parent && commands_is_below(*op, parent))
			offer(c, (*op)->name + strlen(parent) + 1, (*op)->help);
	}
}

static void offer_flags(const struct completion *c, const struct op *op)
{
	g_autoptr(GPtrArray) args = op_args(op);

	for (guint i = 0; i < args->len; i++) {
		const struct arg *arg = args->pdata[i];
		if (!arg->flag)
			continue;
		g_autofree char *flag = g_strconcat("--", arg->flag, NULL);
		offer(c, flag, arg->help);
	}
}

static void offer_from_tasks(const struct completion *c, const struct board *board,
			     const struct arg *arg)
{
	for (size_t row = 0; row < board_rows(board); row++) {
		const struct task *task = board_at(board, row);
		if (!task)
			continue;
		if (text_is(arg->value, "ID"))
			offer(c, task->id, task->title);
		else if (text_is(arg->name, "assignee"))
			offer(c, task->assignee, NULL);
		if (!text_is(arg->value, "TAG"))
			continue;
		for (char **tag = task->tags; *tag; tag++)
			offer(c, *tag, NULL);
	}
}

/* Offers the keys of an object, or the ids of a list's items, with the member `description`. */
static void offer_members(const struct completion *c, const cJSON *list, const char *description)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, list) {
		const char *word = item->string;
		if (!word)
			word = json_string(item, "id");
		offer(c, word, json_string(item, description));
	}
}

/* The name of an argument's value says what kind of thing it is. */
static void offer_from_workspace(const struct completion *c, const struct arg *arg)
{
	g_autoptr(Workspace) w = workspace_open(c->line.dir, c->line.config, NULL);
	if (!w)
		return;
	g_autoptr(Board) board = store_read(w->store, NULL);
	if (!board)
		return;
	if (text_is(arg->value, "ID") || text_is(arg->value, "TAG") ||
	    text_is(arg->name, "assignee"))
		offer_from_tasks(c, board, arg);
	if (text_is(arg->value, "PLAN")) {
		g_autoptr(cJSON) plans = board_member(board, "plans");
		offer_members(c, plans, "summary");
	}
	if (text_is(arg->value, "RULE")) {
		g_autoptr(cJSON) rules = board_member(board, "rules");
		offer_members(c, rules, "text");
	}
	if (text_is(arg->name, "worker")) {
		offer_members(c, json_get(w->config->tree, "models"), "model");
		offer_members(c, json_get(w->config->tree, "agents"), "");
	}
}

static void offer_values(const struct completion *c, const struct arg *arg)
{
	if (arg->choices) {
		for (const char *const *choice = arg->choices; *choice; choice++)
			offer(c, *choice, NULL);
	} else if (text_is(arg->value, "FILE") || text_is(arg->value, "DIR") ||
		   text_is(arg->value, "GLOB")) {
		g_string_assign(c->out, ":files\n");
	} else if (text_is(arg->value, "COMMAND")) {
		offer_commands(c, NULL);
	} else {
		offer_from_workspace(c, arg);
	}
}

/* The argument that the next plain word would fill. */
static const struct arg *next_positional(const struct op *op, const char *const *words)
{
	g_autoptr(GPtrArray) args = op_args(op);
	g_autoptr(cJSON) given = op_parse_words(op, words, OP_NO_INPUT, NULL);

	for (guint i = 0; i < args->len; i++) {
		const struct arg *arg = args->pdata[i];
		if (arg->place != ARG_OPTION &&
		    (arg->type == ARG_LIST || !json_has(given, arg->name)))
			return arg;
	}
	return NULL;
}

static void offer_all(const struct completion *c, const char *previous)
{
	const char *const *words = c->line.words;
	const struct op *op = NULL;
	int used = 0;

	if (words[0])
		op = op_find_words(commands_all(), words, &used, NULL);
	const struct arg *awaiting = op_flag_awaiting_value(&global_op, previous);
	if (!awaiting && op)
		awaiting = op_flag_awaiting_value(op, previous);
	if (awaiting) {
		offer_values(c, awaiting);
		return;
	}
	if (*c->typed == '-') {
		if (op)
			offer_flags(c, op);
		offer_flags(c, &global_op);
		return;
	}
	if (!words[0] || !words[1])
		offer_commands(c, words[0]);
	if (!op)
		return;
	const struct arg *positional = next_positional(op, words + used);
	if (positional)
		offer_values(c, positional);
}

bool complete_candidates(const struct invocation *invocation, const cJSON *args, GString *out,
			 GError **err)
{
	g_auto(GStrv) words = json_texts(json_get(args, "words"));
	const guint count = g_strv_length(words);
	g_autoptr(GHashTable) offered =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	(void)invocation;
	if (count < 2)
		return fail(err, ERR_USAGE, "give the program's name and the word being typed");

	g_autofree char **before = g_memdup2(words, count * sizeof(char *));
	struct completion c = { .typed = words[count - 1], .out = out, .offered = offered };
	before[count - 1] = NULL;
	/* Parsing fails only if the last flag lacks its value, and that value is being typed. */
	cli_parse(&c.line, before, NULL);
	offer_all(&c, words[count - 2]);
	return true;
}
