/* Command-line words to operations and arguments, for the shell and the interface's prompt. */
#include "ops/argv.h"

#include "base/file.h"
#include "base/text.h"
#include "board/edit.h"
#include "ops/handlers.h"

struct parsing {
	const struct op *op;
	GPtrArray *args;
	enum op_input input;
	cJSON *out;
	GError **err;
};

/* What other tools have taught people to type. */
static const struct {
	const char *word, *ours;
} habits[] = {
	{ "new", "add TITLE" },
	{ "create", "add TITLE" },
	{ "search", "list TEXT" },
	{ "find", "list TEXT" },
	{ "done", "edit ID --status done" },
	{ "close", "edit ID --status done" },
	{ "start", "edit ID --status in_progress" },
	{ "modify", "edit ID" },
	{ "update", "edit ID" },
	{ "delete", "rm ID" },
	{ "remove", "rm ID" },
	{ "init", "add TITLE" },
};

static const char *likely_command(const char *word, const char *const *names)
{
	for (size_t i = 0; i < COUNT(habits); i++)
		if (text_is(word, habits[i].word))
			return habits[i].ours;
	return text_nearest(word, names);
}

const struct op *op_find_words(const struct op *const *ops, const char *const *words, int *used,
			       GError **err)
{
	g_autofree char *two = g_strjoin(" ", words[0], words[1], NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const struct op *found = NULL;

	for (; *ops; ops++) {
		g_ptr_array_add(names, (char *)(*ops)->name);
		if (text_is((*ops)->name, two) || (!found && text_is((*ops)->name, words[0])))
			found = *ops;
	}
	if (found) {
		*used = text_is(found->name, words[0]) ? 1 : 2;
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

static bool store(const struct parsing *p, const struct arg *arg, const char *word)
{
	const char *before = json_string(p->out, arg->name);

	if (!g_utf8_validate(word, -1, NULL))
		return fail(p->err, ERR_USAGE, "%s is not UTF-8 text",
			    text_or(arg->value, arg->name));
	if (text_is(arg->flag, "tag") && strchr(word, ',')) {
		g_auto(GStrv) tags = text_split(word, ",");
		for (char **tag = tags; *tag; tag++)
			json_push(p->out, arg->name, cJSON_CreateString(*tag));
	} else if (arg->type == ARG_LIST) {
		json_push(p->out, arg->name, cJSON_CreateString(word));
	} else if (arg->type == ARG_WORDS && before) {
		g_autofree char *joined = g_strjoin(" ", before, word, NULL);
		json_set_string(p->out, arg->name, joined);
	} else if ((arg->type == ARG_LONG_TEXT || arg->type == ARG_WORDS) && text_is(word, "-") &&
		   p->input == OP_STANDARD_INPUT) {
		g_autofree char *text = file_read_text("-", EDIT_MAX_NOTES, p->err);
		if (!text)
			return false;
		json_set_string(p->out, arg->name, g_strchomp(text));
	} else {
		json_set_string(p->out, arg->name, word);
	}
	return true;
}

static bool take_positional(const struct parsing *p, const char *word)
{
	for (guint i = 0; i < p->args->len; i++) {
		const struct arg *arg = p->args->pdata[i];
		if (arg->place != ARG_OPTION && (!json_has(p->out, arg->name) ||
						 arg->type == ARG_WORDS || arg->type == ARG_LIST))
			return store(p, arg, word);
	}
	return fail(p->err, ERR_USAGE, "%s takes no '%s'; see 'dshboard %s --help'", p->op->name,
		    word, p->op->name);
}

const struct arg *op_find_flag(const struct op *op, const char *word)
{
	g_autoptr(GPtrArray) args = op_args(op);
	g_autofree char *name = g_strndup(word, strcspn(word, "="));

	for (guint i = 0; name[0] == '-' && name[1] && i < args->len; i++) {
		const struct arg *arg = args->pdata[i];
		if (name[1] == '-' ? text_is(name + 2, arg->flag)
				   : name[1] == arg->letter && (!name[2] || arg->choices))
			return arg;
	}
	return NULL;
}

/* Only a flag with choices takes its value as in -pP1, so that "-test fails" is not a tag. */
static const char *attached_value(const char *word)
{
	const char *equals = strchr(word, '=');

	if (equals)
		return equals + 1;
	return word[1] != '-' && word[2] ? word + 2 : NULL;
}

const struct arg *op_flag_awaiting_value(const struct op *op, const char *word)
{
	const struct arg *arg = op_find_flag(op, word);

	return arg && arg->type != ARG_FLAG && !attached_value(word) ? arg : NULL;
}

static void refuse_flag(const struct parsing *p, const char *word)
{
	g_autoptr(GString) valid = g_string_new(NULL);

	for (guint i = 0; i < p->args->len; i++) {
		const struct arg *arg = p->args->pdata[i];
		if (arg->flag)
			g_string_append_printf(valid, " --%s", arg->flag);
	}
	error_set(p->err, ERR_USAGE,
		  "%s has no option %.*s; it has%s --json. Put -- before text that starts with -",
		  p->op->name, (int)strcspn(word, "="), word, valid->str);
}

/* Returns the last word that it used. */
static const char *const *take_flag(const struct parsing *p, const char *const *word)
{
	const struct arg *arg = op_find_flag(p->op, *word);
	const char *attached = attached_value(*word);

	if (!arg) {
		refuse_flag(p, *word);
		return NULL;
	}
	if (attached || arg->type == ARG_FLAG)
		return store(p, arg, attached ? attached : "true") ? word : NULL;
	if (!word[1])
		return fail_null(p->err, ERR_USAGE, "--%s needs %s", arg->flag,
				 text_or(arg->value, "a value"));
	return store(p, arg, word[1]) ? word + 1 : NULL;
}

bool op_waits(const struct op *op)
{
	const struct op *const quick[] = { task_ops, exchange_ops, upkeep_ops };

	for (size_t i = 0; i < COUNT(quick); i++)
		for (const struct op *row = quick[i]; row->name; row++)
			if (row == op)
				return false;
	return true;
}

cJSON *op_parse_words(const struct op *op, const char *const *words, enum op_input input,
		      GError **err)
{
	g_autoptr(GPtrArray) args = op_args(op);
	g_autoptr(cJSON) out = cJSON_CreateObject();
	const struct parsing p = { op, args, input, out, err };
	bool flags = true;

	for (; *words; words++) {
		const char *word = *words;
		if (flags && text_is(word, "--")) {
			flags = false;
		} else if (flags && word[0] == '-' &&
			   (word[1] == '-' || g_ascii_isalpha(word[1]))) {
			words = take_flag(&p, words);
			if (!words)
				return NULL;
		} else if (!take_positional(&p, word)) {
			return NULL;
		}
	}
	return g_steal_pointer(&out);
}
