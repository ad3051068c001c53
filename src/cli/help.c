#include "cli/help.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"

#define LABEL_WIDTH 26
#define MAX_WIDTH 100

static const char *value_of(const struct arg *arg)
{
	return text_or(arg->value, arg->name);
}

char *help_synopsis(const struct op *op)
{
	g_autoptr(GPtrArray) args = op_args(op);
	GString *out = g_string_new(op->name);

	for (guint i = 0; i < args->len; i++) {
		const struct arg *arg = args->pdata[i];
		const char *dots = arg->type == ARG_LIST ? "..." : "";
		if (arg->place == ARG_OPTIONAL)
			g_string_append_printf(out, " [%s%s]", value_of(arg), dots);
		else if (arg->place != ARG_OPTION)
			g_string_append_printf(out, " %s%s", value_of(arg), dots);
	}
	return g_string_free(out, FALSE);
}

char *help_label(const struct arg *arg)
{
	if (!arg->flag && arg->place == ARG_OPTION)
		return NULL;
	if (!arg->flag)
		return g_strdup(value_of(arg));

	GString *out = g_string_new(NULL);
	if (arg->letter)
		g_string_printf(out, "-%c, ", arg->letter);
	g_string_append_printf(out, "--%s", arg->flag);
	if (arg->type != ARG_FLAG)
		g_string_append_printf(out, " %s", value_of(arg));
	return g_string_free(out, FALSE);
}

char *help_meaning(const struct arg *arg)
{
	GString *out = g_string_new(arg->help);

	if (arg->choices) {
		g_autofree char *choices = text_join(arg->choices, ", ");
		g_string_append_printf(out, ": %s", choices);
	}
	if (arg->type == ARG_LONG_TEXT)
		g_string_append(out, " (- reads standard input)");
	else if (arg->type == ARG_LIST && arg->flag)
		g_string_append(out, " (may be repeated)");
	return g_string_free(out, FALSE);
}

static void append_wrapped(GString *out, const char *text, int indent)
{
	const int width = MIN(output_screen().width, MAX_WIDTH);
	g_auto(GStrv) words = text_split(text, " ");
	int column = indent;

	for (char **word = words; *word; word++) {
		if (word != words && column + 1 + text_width(*word) > width) {
			g_string_append_printf(out, "\n%*s", indent, "");
			column = indent;
		} else if (word != words) {
			g_string_append_c(out, ' ');
			column++;
		}
		g_string_append(out, *word);
		column += text_width(*word);
	}
	g_string_append_c(out, '\n');
}

static void append_row(GString *out, const char *label, const char *text)
{
	const int gap = LABEL_WIDTH - 2 - text_width(label);

	output_paint(g_string_append(out, "  "), OUTPUT_STRONG, label);
	if (gap < 2)
		g_string_append_printf(out, "\n%*s", LABEL_WIDTH, "");
	else
		g_string_append_printf(out, "%*s", gap, "");
	append_wrapped(out, text, LABEL_WIDTH);
}

static void append_args(GString *out, const struct op *op)
{
	g_autoptr(GPtrArray) args = op_args(op);

	for (guint i = 0; i < args->len; i++) {
		g_autofree char *label = help_label(args->pdata[i]);
		g_autofree char *meaning = help_meaning(args->pdata[i]);
		if (label)
			append_row(out, label, meaning);
	}
}

static void append_command(GString *out, const struct op *op)
{
	g_autofree char *synopsis = help_synopsis(op);

	append_row(out, synopsis, op->help);
}

static void append_subcommands(GString *out, const char *parent)
{
	const char *heading = "\nCommands:\n";

	for (const struct op *const *op = commands_all(); *op; op++) {
		if (!commands_is_below(*op, parent))
			continue;
		append_command(g_string_append(out, heading), *op);
		heading = "";
	}
}

static void append_groups(GString *out)
{
	for (const struct command_group *group = command_groups; group->title; group++) {
		g_autoptr(GPtrArray) ops = commands_of_group(group);
		g_string_append_printf(out, "\n%s:\n", group->title);
		for (guint i = 0; i < ops->len; i++)
			append_command(out, ops->pdata[i]);
	}
}

static void append_overview(GString *out)
{
	g_string_append(out, "Usage: " PACKAGE_NAME " [OPTION...] [COMMAND]\n\n"
			     "A task board that people and coding agents share.\n"
			     "With no command, it opens the board.\n");
	append_groups(out);
	append_args(g_string_append(out, "\nOptions:\n"), &global_op);
	g_string_append(out, "\nExit status: 0 done, 1 failed, 2 usage, 3 conflict, "
			     "4 waiting for a person.\n"
			     "See '" PACKAGE_NAME " help COMMAND' and 'man " PACKAGE_NAME "'.\n");
}

bool help_append(GString *out, const char *const *words, GError **err)
{
	int used;

	if (!*words) {
		append_overview(out);
		return true;
	}
	const struct op *op = op_find_words(commands_all(), words, &used, err);
	if (!op)
		return false;
	g_autofree char *synopsis = help_synopsis(op);
	g_string_append_printf(out, "Usage: " PACKAGE_NAME " %s [OPTION...]\n\n", synopsis);
	append_wrapped(out, text_or(op->help, ""), 0);
	append_args(g_string_append_c(out, '\n'), op);
	append_args(out, &global_op);
	append_subcommands(out, op->name);
	return true;
}

bool help_run(const struct invocation *invocation, const cJSON *args, GString *out, GError **err)
{
	g_auto(GStrv) words = json_texts(json_get(args, "command"));

	(void)invocation;
	return help_append(out, text_list(words), err);
}
