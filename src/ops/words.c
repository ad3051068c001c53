/* Command-line words to operations and arguments, for the shell and the interface's prompt. */
#include "ops/ops.h"

#include "base/file.h"
#include "base/text.h"
#include "board/edit.h"

struct parsing {
	const struct op *op;
	GPtrArray *args;
	enum op_input input;
	cJSON *out;
	GError **err;
};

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
	const char *near = text_nearest(words[0], (const char *const *)names->pdata);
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
	if (arg->type == ARG_LIST) {
		json_push(p->out, arg->name, cJSON_CreateString(word));
	} else if (arg->type == ARG_WORDS && before) {
		g_autofree char *joined = g_strjoin(" ", before, word, NULL);
		json_set_string(p->out, arg->name, joined);
	} else if (arg->type != ARG_TEXT && text_is(word, "-") && p->input == OP_STANDARD_INPUT) {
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

static const struct arg *find_flag(const struct parsing *p, const char *word)
{
	g_autofree char *name = g_strndup(word, strcspn(word, "="));
	g_autoptr(GString) valid = g_string_new(NULL);

	for (guint i = 0; i < p->args->len; i++) {
		const struct arg *arg = p->args->pdata[i];
		if (!arg->flag)
			continue;
		if (name[1] == '-' ? text_is(name + 2, arg->flag)
				   : name[1] == arg->letter && !name[2])
			return arg;
		g_string_append_printf(valid, " --%s", arg->flag);
	}
	return fail_null(p->err, ERR_USAGE, "%s has no option %s; it has%s --json", p->op->name,
			 name, valid->str);
}

/* Returns the last word that it used. */
static const char *const *take_flag(const struct parsing *p, const char *const *word)
{
	const struct arg *arg = find_flag(p, *word);
	const char *equals = strchr(*word, '=');

	if (!arg)
		return NULL;
	if (equals || arg->type == ARG_FLAG)
		return store(p, arg, equals ? equals + 1 : "true") ? word : NULL;
	if (!word[1])
		return fail_null(p->err, ERR_USAGE, "--%s needs %s", arg->flag, arg->value);
	return store(p, arg, word[1]) ? word + 1 : NULL;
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
