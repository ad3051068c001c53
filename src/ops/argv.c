/* Command-line words to operations and arguments, for the shell and the interface's prompt. */
#include "ops/argv.h"

#include "base/file.h"
#include "base/text.h"
#include "board/edit.h"
#include "ops/handlers.h"

struct argv_parser {
	const struct op *op;
	GPtrArray *args;
	enum op_input input;
	cJSON *out;
	GError **err;
};

/* The words of other tools and of our keys that people type here, and the command for each. */
static const struct {
	const char *word, *ours;
} foreign_commands[] = {
	{ "new", "add TITLE" },	 { "create", "add TITLE" }, { "search", "list TEXT" },
	{ "find", "list TEXT" }, { "close", "done ID" },    { "annotate", "comment ID TEXT" },
	{ "modify", "edit ID" }, { "update", "edit ID" },   { "delete", "rm ID" },
	{ "remove", "rm ID" },	 { "discard", "stop ID" },  { "cancel", "stop ID" },
};

static const char *likely_command(const char *word, const char *const *names)
{
	for (size_t i = 0; i < COUNT(foreign_commands); i++)
		if (text_is(word, foreign_commands[i].word))
			return foreign_commands[i].ours;
	return text_nearest(word, names);
}

const struct op *op_find_words(const struct op *const *ops, const char *const *words, int *used,
			       GError **err)
{
	g_autofree char *two_words = g_strjoin(" ", words[0], words[1], NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const char *word = text_is(words[0], "ls") ? "list" : words[0];
	const struct op *found = NULL;

	for (; *ops; ops++) {
		g_ptr_array_add(names, (char *)(*ops)->name);
		if (text_is((*ops)->name, two_words) || (!found && text_is((*ops)->name, word)))
			found = *ops;
	}
	if (found) {
		*used = text_is(found->name, word) ? 1 : 2;
		return found;
	}
	g_ptr_array_add(names, NULL);
	const char *near = likely_command(words[0], (const char *const *)names->pdata);
	if (near)
		return fail_null(err, ERR_USAGE, "unknown command '%s'; did you mean '%s'?",
				 words[0], near);
	return fail_null(err, ERR_USAGE, "unknown command '%s'; 'dshboard --help' lists them",
			 words[0]);
}

static bool store_value(const struct argv_parser *parser, const struct arg *arg, const char *word)
{
	const char *before = json_string(parser->out, arg->name);

	if (!g_utf8_validate(word, -1, NULL))
		return fail(parser->err, ERR_USAGE, "%s is not UTF-8 text",
			    text_or(arg->value, arg->name));
	if (text_is(arg->flag, "tag") && strchr(word, ',')) {
		g_auto(GStrv) tags = text_split(word, ",");
		for (char **tag = tags; *tag; tag++)
			json_push(parser->out, arg->name, cJSON_CreateString(*tag));
	} else if (arg->type == ARG_LIST) {
		json_push(parser->out, arg->name, cJSON_CreateString(word));
	} else if (arg->type == ARG_WORDS && before) {
		g_autofree char *joined = g_strjoin(" ", before, word, NULL);
		json_set_string(parser->out, arg->name, joined);
	} else if ((arg->type == ARG_LONG_TEXT || arg->type == ARG_WORDS) && text_is(word, "-") &&
		   parser->input == OP_STANDARD_INPUT) {
		g_autofree char *text = file_read_text("-", EDIT_MAX_NOTES, parser->err);
		if (!text)
			return false;
		json_set_string(parser->out, arg->name, g_strchomp(text));
	} else {
		json_set_string(parser->out, arg->name, word);
	}
	return true;
}

static bool take_positional(const struct argv_parser *parser, const char *word)
{
	for (guint i = 0; i < parser->args->len; i++) {
		const struct arg *arg = parser->args->pdata[i];
		const bool takes_many = arg->type == ARG_WORDS || arg->type == ARG_LIST;
		if (arg->place != ARG_OPTION && (takes_many || !json_has(parser->out, arg->name)))
			return store_value(parser, arg, word);
	}
	return fail(parser->err, ERR_USAGE, "%s takes no '%s'; see 'dshboard %s --help'",
		    parser->op->name, word, parser->op->name);
}

/* `name` is a flag as it was typed, up to any "=". */
static bool names_arg(const char *name, const struct arg *arg)
{
	if (name[1] == '-')
		return text_is(name + 2, arg->flag);
	return name[1] == arg->letter && (!name[2] || arg->choices);
}

const struct arg *op_find_flag(const struct op *op, const char *word)
{
	g_autoptr(GPtrArray) args = op_args(op);
	g_autofree char *name = g_strndup(word, strcspn(word, "="));

	if (name[0] != '-' || !name[1])
		return NULL;
	for (guint i = 0; i < args->len; i++)
		if (names_arg(name, args->pdata[i]))
			return args->pdata[i];
	return NULL;
}

/* Only a flag with choices takes its value as in -pP1, so that "-test fails" is not a tag. */
static const char *attached_value(const char *word)
{
	const char *equals = strchr(word, '=');

	if (equals)
		return equals + 1;
	if (word[1] != '-' && word[2])
		return word + 2;
	return NULL;
}

const struct arg *op_flag_awaiting_value(const struct op *op, const char *word)
{
	const struct arg *arg = op_find_flag(op, word);

	if (!arg || arg->type == ARG_FLAG || attached_value(word))
		return NULL;
	return arg;
}

static void refuse_flag(const struct argv_parser *parser, const char *word)
{
	g_autoptr(GString) valid = g_string_new(NULL);

	for (guint i = 0; i < parser->args->len; i++) {
		const struct arg *arg = parser->args->pdata[i];
		if (arg->flag)
			g_string_append_printf(valid, " --%s", arg->flag);
	}
	error_set(parser->err, ERR_USAGE,
		  "%s has no option %.*s; it has%s --json. Put -- before text that starts with -",
		  parser->op->name, (int)strcspn(word, "="), word, valid->str);
}

/* Returns the last word that it used. */
static const char *const *take_flag(const struct argv_parser *parser, const char *const *word)
{
	const struct arg *arg = op_find_flag(parser->op, *word);
	const char *value = attached_value(*word);

	if (!arg) {
		refuse_flag(parser, *word);
		return NULL;
	}
	if (!value && arg->type == ARG_FLAG)
		value = "true";
	if (!value) {
		word++;
		value = *word;
	}
	if (!value)
		return fail_null(parser->err, ERR_USAGE, "--%s needs %s", arg->flag,
				 text_or(arg->value, "a value"));
	if (!store_value(parser, arg, value))
		return NULL;
	return word;
}

bool op_waits(const struct op *op)
{
	const struct op *const quick[] = { task_ops, archive_ops, merge_ops, exchange_ops,
					   workspace_ops };

	for (size_t i = 0; i < COUNT(quick); i++)
		for (const struct op *row = quick[i]; row->name; row++)
			if (row == op)
				return false;
	return true;
}

static bool looks_like_flag(const char *word)
{
	return word[0] == '-' && (word[1] == '-' || g_ascii_isalpha(word[1]));
}

/* In a search, -spam and -s:done exclude something, while -sdone and -s=done are flags. */
static bool is_search_term(const struct argv_parser *parser, const char *word)
{
	const struct arg *first = parser->args->len ? parser->args->pdata[0] : NULL;

	if (!first || !first->is_search || word[1] == '-' || !word[2] || word[2] == '=')
		return false;

	const struct span value = { word + 2, strcspn(word + 2, ",") };
	const bool is_choice = status_of(value) >= 0 || priority_of(value) >= 0;
	return !is_choice || !op_find_flag(parser->op, word);
}

cJSON *op_parse_words(const struct op *op, const char *const *words, enum op_input input,
		      GError **err)
{
	g_autoptr(GPtrArray) args = op_args(op);
	g_autoptr(cJSON) out = cJSON_CreateObject();
	const struct argv_parser parser = { op, args, input, out, err };
	bool takes_flags = true;

	for (; *words; words++) {
		const char *word = *words;
		if (takes_flags && text_is(word, "--")) {
			takes_flags = false;
		} else if (takes_flags && looks_like_flag(word) && !is_search_term(&parser, word)) {
			words = take_flag(&parser, words);
			if (!words)
				return NULL;
		} else if (!take_positional(&parser, word)) {
			return NULL;
		}
	}
	return g_steal_pointer(&out);
}
