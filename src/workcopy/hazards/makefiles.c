#include "workcopy/hazards/makefiles.h"

#include "base/text.h"
#include "workcopy/hazards/mentions.h"

/* An expansion is cut off at these, which only a makefile that is a program of its own reaches. */
#define MAX_NESTING 12
#define MAX_EXPANDED_BYTES ((size_t)256 << 10)

/* The groups are a name and its value. An assignment may be for some targets only. */
#define ASSIGNMENT                                                                                 \
	"(?|^ *define[ \\t]+([\\w.-]+).*\\n((?s:.*?))^ *endef.*|"                                  \
	"^(?:[^\\t:=#\\n][^:=#\\n]*:)?[ \\t]*(?:(?:export|override)[ \\t]+)*([\\w.-]+)[ "          \
	"\\t]*[:+?!]*=[ \\t]*([^#\\n]*))"
/* The groups are the targets, the prerequisites and the recipe, in which conditions may stand. */
#define RULE                                                                                       \
	"^(?!\\t)((?:(\\$[({](?:[^(){}\\n]|(?2))*[)}])|[^:=#\\n])++)::?+(?!=)([^;#\\n]*)"          \
	"(.*(?:\\n(?:\\t.*|#.*| *(?:ifn?eq|ifn?def|else|endif).*|[ \\r]*$))*)"
enum rule_group {
	GROUP_TARGETS = 1,
	GROUP_PREREQUISITES = 3,
	GROUP_RECIPE,
};
/* A reference with no other inside it, or an automatic variable. */
#define REFERENCE "\\$[({]([^(){}]*)[)}]|\\$[@<^+*?|]"
#define WORD_SEPARATORS " \t\r\n<>|;&'\"`(){},=:"

struct variable {
	GString *values; /* all that it is given, as written */
	char *expanded;	 /* NULL until it is first used */
};

/* One call of makefiles_expand(). */
struct expansion {
	const struct makefiles *makefiles;
	int depth; /* how many variables are being expanded around it */
};

static char *expand(struct expansion expansion, const char *text);

static char *read_joined_lines(const char *root, const char *path)
{
	g_autofree char *written = mentions_read(root, path);
	GString *text = g_string_new(written);

	g_string_replace(text, "\r\n", "\n", 0);
	g_string_replace(text, "\\\n", " ", 0);
	/* This is the shell's dollar sign, and no reference. */
	g_string_replace(text, "$$", " ", 0);
	return g_string_free(text, FALSE);
}

static void add_value(GHashTable *variables, const GMatchInfo *assignment)
{
	g_autofree char *name = g_match_info_fetch(assignment, 1);
	g_autofree char *value = g_match_info_fetch(assignment, 2);
	struct variable *variable = g_hash_table_lookup(variables, name);

	if (variable) {
		g_string_append_printf(variable->values, " %s", g_strchomp(value));
		return;
	}
	variable = g_new(struct variable, 1);
	*variable = (struct variable){ g_string_new(g_strchomp(value)) };
	g_hash_table_insert(variables, g_steal_pointer(&name), variable);
}

static void add_variables(GHashTable *variables, const char *text)
{
	g_autoptr(GRegex) assignment =
		g_regex_new(ASSIGNMENT, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match(assignment, text, 0, &match);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL))
		add_value(variables, match);
}

static void append_variable(GString *out, const struct expansion *around, const char *name)
{
	struct variable *variable = g_hash_table_lookup(around->makefiles->variables, name);

	if (!variable || around->depth >= MAX_NESTING) {
		g_string_append_c(out, '*');
		return;
	}
	if (!variable->expanded) {
		const struct expansion inner = { around->makefiles, around->depth + 1 };
		/* A variable that names itself, directly or through others, finds this. */
		variable->expanded = g_strdup("");
		text_take(&variable->expanded, expand(inner, variable->values->str));
	}
	g_string_append(out, variable->expanded);
}

/* Of most functions, the result holds no name that the arguments do not. */
static void append_function(GString *out, const struct expansion *expansion, const char *function,
			    const char *arguments)
{
	g_auto(GStrv) parts = g_strsplit(arguments, ",", 3);

	if (text_is(function, "patsubst") && g_strv_length(parts) == 3) {
		g_string_append(out, parts[1]);
		return;
	}
	if (text_is(function, "call") && *parts)
		append_variable(out, expansion, g_strstrip(parts[0]));
	g_string_append_printf(out, " %s ", arguments);
}

static gboolean expand_reference(const GMatchInfo *match, GString *out, void *expansion)
{
	g_autofree char *inside = g_match_info_fetch(match, 1);
	char *space = inside ? strchr(inside, ' ') : NULL;
	const char *replacement = inside ? strchr(inside, '=') : NULL;

	if (space) {
		*space = '\0';
		append_function(out, expansion, inside, space + 1);
	} else if (replacement) {
		g_string_append_printf(out, "*%s", replacement + 1);
	} else {
		append_variable(out, expansion, text_or(inside, ""));
	}
	return out->len > MAX_EXPANDED_BYTES;
}

/* Each pass replaces the innermost references. */
static char *expand(struct expansion expansion, const char *text)
{
	char *expanded = g_strdup(text);

	for (int pass = 0; pass < MAX_NESTING && strchr(expanded, '$'); pass++)
		text_take(&expanded,
			  g_regex_replace_eval(expansion.makefiles->reference, expanded, -1, 0, 0,
					       expand_reference, &expansion, NULL));
	return expanded;
}

char *makefiles_expand(const struct makefiles *makefiles, const char *text)
{
	return expand((struct expansion){ makefiles }, text);
}

/* A path is matched by its end, so the folders that lead up to the project's do not count. */
static const char *without_prefixes(const char *word)
{
	word += strspn(word, "@+");
	for (;;) {
		const size_t unknown = strspn(word, ".*");
		if (word[unknown] != '/')
			return word;
		word += unknown + 1;
	}
}

char **makefile_words(const char *text)
{
	g_autofree char *starred = g_strdelimit(g_strdup(text), "%", '*');
	g_auto(GStrv) pieces = text_split(starred, WORD_SEPARATORS);
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	for (char **piece = pieces; *piece; piece++) {
		const char *word = without_prefixes(*piece);
		if (g_str_has_prefix(word, "-l")) {
			g_autofree char *library =
				g_strconcat("lib", word + strlen("-l"), ".*", NULL);
			g_strv_builder_add(words, library);
		} else if (word[strspn(word, "*.")]) {
			g_strv_builder_add(words, word);
		}
	}
	return g_strv_builder_end(words);
}

static char *fetch_expanded(const struct makefiles *makefiles, const GMatchInfo *rule,
			    enum rule_group group)
{
	g_autofree char *written = g_match_info_fetch(rule, (int)group);

	return makefiles_expand(makefiles, written);
}

static void add_rules(const struct makefiles *makefiles, const char *path, const char *text)
{
	g_autoptr(GRegex) pattern = g_regex_new(RULE, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match(pattern, text, 0, &match);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *targets = fetch_expanded(makefiles, match, GROUP_TARGETS);
		g_autofree char *needed = fetch_expanded(makefiles, match, GROUP_PREREQUISITES);
		/* make ignores a change to a prerequisite that stands after a bar. */
		needed[strcspn(needed, "|")] = '\0';
		/* With an equals sign, the line only sets a variable for these targets. */
		const char *prerequisites = strchr(needed, '=') ? "" : needed;
		const struct make_rule rule = { path, makefile_words(targets),
						makefile_words(prerequisites),
						g_match_info_fetch(match, GROUP_RECIPE) };
		g_array_append_val(makefiles->rules, rule);
	}
}

static void rule_clear(void *data)
{
	struct make_rule *rule = data;

	g_strfreev(rule->targets);
	g_strfreev(rule->prerequisites);
	g_free(rule->recipe);
}

static void variable_free(void *data)
{
	struct variable *variable = data;

	g_string_free(variable->values, TRUE);
	g_free(variable->expanded);
	g_free(variable);
}

struct makefiles makefiles_read(const char *root, const GPtrArray *paths)
{
	const struct makefiles makefiles = {
		.rules = g_array_new(FALSE, FALSE, sizeof(struct make_rule)),
		.variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, variable_free),
		.reference = g_regex_new(REFERENCE, G_REGEX_RAW, 0, NULL),
	};
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);

	g_array_set_clear_func(makefiles.rules, rule_clear);
	for (guint i = 0; i < paths->len; i++) {
		g_ptr_array_add(texts, read_joined_lines(root, paths->pdata[i]));
		add_variables(makefiles.variables, texts->pdata[i]);
	}
	for (guint i = 0; i < paths->len; i++)
		add_rules(&makefiles, paths->pdata[i], texts->pdata[i]);
	return makefiles;
}

void makefiles_clear(struct makefiles *makefiles)
{
	g_array_unref(makefiles->rules);
	g_hash_table_unref(makefiles->variables);
	g_regex_unref(makefiles->reference);
}
