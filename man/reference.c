/*
 * Usage: reference PAGE
 * Prints a manual page with the lists between its ".\" BEGIN name" and ".\" END" lines made anew.
 */
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "config/keys.h"

#include <stdio.h>

#define BEGIN ".\\\" BEGIN "
#define END ".\\\" END"

static void put_text(const char *before, const char *text, const char *after)
{
	fputs(before, stdout);
	if (!*before && *text == '.')
		fputs("\\&", stdout);
	for (const char *p = text; *p; p++) {
		if (*p == '\\' || *p == '\'')
			fputs(*p == '\\' ? "\\e" : "\\(aq", stdout);
		else if (*p == '-')
			fputs("\\-", stdout);
		else
			putchar(*p);
	}
	puts(after);
}

static void put_entry(const char *label, const char *help)
{
	put_text(".TP\n\\fB", label, "\\fR");
	put_text("", help, ".");
}

/* Its value ends in dots if the option may be repeated. */
static void put_option(const struct arg *arg)
{
	g_autofree char *name = help_label(arg);
	g_autofree char *label = g_strconcat(name, arg->type == ARG_LIST ? "..." : "", NULL);
	struct arg single = *arg;

	if (single.type == ARG_LIST)
		single.type = ARG_TEXT;
	g_autofree char *meaning = help_meaning(&single);
	put_entry(label, meaning);
}

/* The other arguments are in the command's synopsis, and `help` describes them. */
static GPtrArray *options_of(const struct op *op)
{
	GPtrArray *args = op_args(op);

	for (guint i = args->len; i-- > 0;) {
		const struct arg *arg = args->pdata[i];
		if (!arg->flag)
			g_ptr_array_remove_index(args, i);
	}
	return args;
}

/* An option that an earlier command has too is only named. */
static void put_options_of(const struct op *op, GHashTable *owners)
{
	g_autoptr(GPtrArray) options = options_of(op);
	g_autoptr(GString) shared = g_string_new(NULL);
	const char *owner = NULL;

	for (guint i = 0; i < options->len; i++) {
		const struct arg *arg = options->pdata[i];
		const char *earlier = g_hash_table_lookup(owners, arg);
		if (earlier && (!owner || owner == earlier)) {
			g_string_append_printf(shared, "%s--%s", owner ? ", " : "", arg->flag);
			owner = earlier;
		} else {
			put_option(arg);
			g_hash_table_insert(owners, (struct arg *)arg, (char *)op->name);
		}
	}
	g_autofree char *same = owner ? g_strconcat("As for ", owner, NULL) : NULL;
	if (same)
		put_entry(shared->str, same);
}

/* Describes the command and each of its options. */
static void put_command_in_full(const struct op *op, GHashTable *owners)
{
	g_autofree char *synopsis = help_synopsis(op);

	put_entry(synopsis, op->help);
	puts(".RS");
	put_options_of(op, owners);
	puts(".RE");
}

/* Describes the command, and only names its options. */
static void put_command_briefly(const struct op *op)
{
	g_autofree char *synopsis = help_synopsis(op);
	g_autoptr(GPtrArray) options = options_of(op);
	g_autoptr(GString) label = g_string_new(synopsis);

	for (guint i = 0; i < options->len; i++) {
		const struct arg *arg = options->pdata[i];
		if (arg->type == ARG_FLAG)
			g_string_append_printf(label, " [--%s]", arg->flag);
		else if (arg->type == ARG_LIST)
			g_string_append_printf(label, " [--%s %s...]", arg->flag, arg->value);
		else
			g_string_append_printf(label, " [--%s %s]", arg->flag, arg->value);
	}
	put_entry(label->str, op->help);
}

/* The manual describes the options of these commands. For the others it points to `help`. */
static const char *const commands_in_full[] = { "add", "list", "edit", "accept", NULL };

static void put_commands(void)
{
	g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);

	for (const struct command_group *group = command_groups; group->title; group++) {
		g_autoptr(GPtrArray) ops = commands_of_group(group);
		put_text(".SS ", group->title, "");
		for (guint i = 0; i < ops->len; i++) {
			const struct op *op = ops->pdata[i];
			if (g_strv_contains(commands_in_full, op->name))
				put_command_in_full(op, owners);
			else
				put_command_briefly(op);
		}
	}
}

static void put_options(void)
{
	g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);

	put_options_of(&global_op, owners);
}

/* Neighbouring keys with the same help share one entry. */
static void put_keys(const struct option_row *row, const cJSON *defaults)
{
	g_autoptr(GString) shared = g_string_new(NULL);

	for (; row->name; row++) {
		const cJSON *value = json_get(defaults, row->name);
		g_autofree char *plain = json_text(value);
		g_autofree char *list = cJSON_IsArray(value) ? json_print(value) : NULL;
		g_autofree char *choices = row->choices ? text_join(row->choices, ", ") : NULL;
		g_autofree char *label = g_strjoin(": ", row->name, plain, NULL);
		if (text_is(row->help, row[1].help)) {
			g_string_append_printf(shared, "%s, ", label);
			continue;
		}
		put_entry(g_string_append(shared, label)->str, row->help);
		g_string_truncate(shared, 0);
		if (choices)
			put_text("One of ", choices, ".");
		if (list) {
			g_autoptr(GString) spaced = g_string_new(list);
			g_string_replace(spaced, ",", ", ", 0);
			put_text("By default ", spaced->str, ".");
		}
		if (row->members) {
			puts(".RS");
			put_keys(row->members, value);
			puts(".RE");
		}
	}
}

static void put_config(void)
{
	g_autoptr(cJSON) defaults = config_defaults();

	put_keys(config_options, defaults);
}

static void put_limits(void)
{
	g_autoptr(cJSON) defaults = config_defaults();

	put_keys(limit_options, defaults);
}

static void put_guarded_keys(const char *title, enum option_guard guard)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (const struct option_row *row = config_options; row->name; row++) {
		if (row->guard != guard)
			continue;
		if (names->len)
			g_string_append(names, ", ");
		g_string_append(names, row->name);
	}
	put_entry(title, names->str);
}

static void put_guards(void)
{
	put_guarded_keys("Keys that need trust", GUARD_ALWAYS);
	put_guarded_keys("Keys that need trust to allow more than your own file does",
			 GUARD_RAISING);
	put_guarded_keys("Keys that only your own file may set", GUARD_USER);
}

static const struct {
	const char *name;
	void (*put)(void);
} lists[] = {
	{ "commands", put_commands }, { "options", put_options }, { "config", put_config },
	{ "limits", put_limits },     { "guards", put_guards },
};

/* A list that another program makes is left as it is. */
static bool put_list(const char *name)
{
	for (size_t i = 0; i < COUNT(lists); i++) {
		if (text_is(lists[i].name, name)) {
			lists[i].put();
			return true;
		}
	}
	return false;
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *page = file_read_text(argc > 1 ? argv[1] : "-", 1 << 20, &error);
	bool replaced = false;

	if (!page)
		return cli_report(error);
	for (char *rest = page; !text_empty(rest);) {
		const char *line = strsep(&rest, "\n");
		replaced = replaced && !g_str_has_prefix(line, END);
		if (replaced)
			continue;
		puts(line);
		replaced = g_str_has_prefix(line, BEGIN) && put_list(line + strlen(BEGIN));
	}
	return replaced || fflush(stdout) != 0;
}
