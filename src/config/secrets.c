#include "config/secrets.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#define EXAMINED_BYTES 65536
/* A shorter value, such as "none", would be found all over ordinary text. */
#define SHORTEST_VALUE 8

enum secret_list {
	COPY_MARKS,
	LOCAL_SETTINGS_NAMES,
	CODE_NAMES,
	PUBLIC_NAMES,
	PUBLIC_PATHS,
	SECRET_NAMES,
	KEY_NAMES,
	SECRET_FOLDERS,
	SECRET_PATHS,
	SETTINGS_NAMES,
	FILLED_SAMPLE_NAMES,
	SAMPLE_PATHS,
	MANUAL_TITLES,
	PRIVATE_KEYS,
	PUBLIC_KEYS,
	TOKENS,
	EXAMPLE_TOKENS,
	LOGIN_URLS,
	PASSWORD_SETTINGS,
	EXAMPLE_PASSWORDS,
	SECRET_VARIABLES,
	NAMING_VARIABLES,
	NAME_VALUES,
	SECRET_PARTS,
	SPOKEN_WORDS,
	COMMON_WORDS,
};

/* Each list of data/secrets.yaml becomes one expression, with `before` and `after` around it. */
static const struct {
	const char *key, *before, *after;
	const char *follows; /* the key of a list that must match just before, in any letter case */
} lists[] = {
	[COPY_MARKS] = { "copyMarks", "(?i)", "" },
	[LOCAL_SETTINGS_NAMES] = { "localSettingsNames", "(?is)^", "$" },
	[CODE_NAMES] = { "codeNames", "(?is)^", "$" },
	[PUBLIC_NAMES] = { "publicNames", "(?is)^", "$" },
	[PUBLIC_PATHS] = { "publicPaths", "(?i)(^|/)", "$" },
	[SECRET_NAMES] = { "secretNames", "(?is)^", "$" },
	[KEY_NAMES] = { "keyNames", "(?is)^", "$" },
	[SECRET_FOLDERS] = { "secretFolders", "(?i)(^|/)", "/" },
	[SECRET_PATHS] = { "secretPaths", "(?i)(^|/)", "$" },
	[SETTINGS_NAMES] = { "settingsNames", "(?i)(^|/)", "$" },
	[FILLED_SAMPLE_NAMES] = { "filledSampleNames", "(?i)(^|/)", "$" },
	[SAMPLE_PATHS] = { "samplePaths", "(?i)(^|[/._-])", "([/._-]|$)" },
	[MANUAL_TITLES] = { "manualTitles", "(?m)^", "" },
	[PRIVATE_KEYS] = { "privateKeys", "", "" },
	[PUBLIC_KEYS] = { "publicKeys", "", "" },
	[TOKENS] = { "tokens", "(?<![A-Za-z0-9+])", "" },
	[EXAMPLE_TOKENS] = { "exampleTokens", "", "" },
	[LOGIN_URLS] = { "loginUrls", "", "" },
	[PASSWORD_SETTINGS] = { "passwordSettings", "(?m)", "", "passwordNames" },
	[EXAMPLE_PASSWORDS] = { "examplePasswords", "(?i)", "" },
	[SECRET_VARIABLES] = { "secretVariables", "", "" },
	[NAMING_VARIABLES] = { "namingVariables", "", "" },
	[NAME_VALUES] = { "nameValues", "^", "$" },
	[SECRET_PARTS] = { "secretParts", "", "" },
	[SPOKEN_WORDS] = { "spokenWords", "^", "$" },
	[COMMON_WORDS] = { "commonWords", "(?i)^(", "([-_ .:]|$))+$" },
};

/* Returns an expression that matches any item of the list. It is empty without a `key`. */
static char *any_of(const char *key)
{
	if (!key)
		return g_strdup("");

	g_auto(GStrv) items = json_texts(json_get(embedded_yaml("secrets.yaml"), key));
	return g_strjoinv("|", items);
}

static GRegex *compile(enum secret_list list)
{
	g_autofree char *lead = any_of(lists[list].follows);
	g_autofree char *any = any_of(lists[list].key);
	g_autofree char *pattern = g_strdup_printf("%s(?i:%s)(?:%s)%s", lists[list].before, lead,
						   any, lists[list].after);
	g_autoptr(GError) error = NULL;
	GRegex *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, &error);

	if (!regex)
		g_error("data/secrets.yaml: %s", error->message);
	return regex;
}

/* GLib may compile an expression further at its first match, so threads take turns. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Call this with the lock held. An expression is compiled on first use and never freed. */
static const GRegex *regex_of(enum secret_list list)
{
	static GRegex *compiled[COUNT(lists)];

	if (!compiled[list])
		compiled[list] = compile(list);
	return compiled[list];
}

/* Returns the first match in `text` that starts at `from` or later, or no span. */
static struct span find(enum secret_list list, struct span text, size_t from)
{
	GMatchInfo *match = NULL;
	struct span found = { 0 };
	int start, end;

	pthread_mutex_lock(&lock);
	if (g_regex_match_full(regex_of(list), text.start, (gssize)text.len, (int)from, 0, &match,
			       NULL) &&
	    g_match_info_fetch_pos(match, 0, &start, &end))
		found = (struct span){ text.start + start, (size_t)(end - start) };
	g_match_info_free(match);
	pthread_mutex_unlock(&lock);
	return found;
}

static bool occurs(enum secret_list list, struct span text)
{
	return find(list, text, 0).start != NULL;
}

static bool matches(enum secret_list list, const char *text)
{
	return occurs(list, span_of(text));
}

/* Removes the mark of a copy, such as ".bak", from a name. Returns false if it has none. */
static bool remove_copy_mark(GString *name)
{
	const struct span mark = find(COPY_MARKS, span_of_string(name), 0);

	if (mark.start)
		g_string_erase(name, mark.start - name->str, (gssize)mark.len);
	return mark.start != NULL;
}

enum secret_name secret_name_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	g_autoptr(GString) name = g_string_new(slash ? slash + 1 : path);

	if (slash && (matches(SECRET_FOLDERS, path) || matches(SECRET_PATHS, path)))
		return matches(PUBLIC_NAMES, name->str) ? NAME_PLAIN : NAME_SECRET;
	if (slash && matches(PUBLIC_PATHS, path))
		return NAME_PLAIN;
	do {
		if (matches(LOCAL_SETTINGS_NAMES, name->str))
			return NAME_SECRET;
		/* ".env.js" is an environment first, and a script second. */
		if (*name->str != '.' && matches(CODE_NAMES, name->str))
			return NAME_CODE;
		if (matches(PUBLIC_NAMES, name->str))
			return NAME_PLAIN;
		if (matches(KEY_NAMES, name->str))
			return NAME_KEY;
		if (matches(SECRET_NAMES, name->str))
			return NAME_SECRET;
	} while (remove_copy_mark(name));
	return NAME_PLAIN;
}

bool secret_name_is_suspect(const char *path)
{
	const enum secret_name name = secret_name_of(path);

	return name == NAME_SECRET || name == NAME_KEY;
}

bool secret_folder(const char *name)
{
	g_autofree char *path = g_strconcat(name, "/", NULL);

	return matches(SECRET_FOLDERS, path);
}

/* A way in which a secret is written. A match in which one of the examples occurs is none. */
struct secret_form {
	enum secret_list list;
	bool has_examples;
	enum secret_list examples;
};

static const struct secret_form token = { TOKENS, true, EXAMPLE_TOKENS };
static const struct secret_form private_key = { PRIVATE_KEYS };
static const struct secret_form login_url = { LOGIN_URLS };
static const struct secret_form password = { PASSWORD_SETTINGS, true, EXAMPLE_PASSWORDS };

/* Whether `text` holds a secret of this form that `known` lacks. */
static bool has_new(const struct secret_form *form, struct span text, struct span known)
{
	struct span found = find(form->list, text, 0);

	while (found.start) {
		const bool is_example = form->has_examples && occurs(form->examples, found);
		if (!is_example && !memmem(known.start, known.len, found.start, found.len))
			return true;
		found = find(form->list, text, (size_t)(span_end(found) - text.start));
	}
	return false;
}

static bool has_new_key_or_token(struct span text, struct span known)
{
	return has_new(&token, text, known) || has_new(&private_key, text, known);
}

bool secret_in_text(struct span text)
{
	return has_new_key_or_token(text, span_of(""));
}

/* Reads the start of a file and returns how many bytes it read, or 0 if it cannot. */
static size_t read_start(int root, const char *path, char *buffer)
{
	autofd int fd =
		openat(root, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0)
		return 0;
	const ssize_t got = pread(fd, buffer, EXAMINED_BYTES, 0);
	return (size_t)MAX(got, 0);
}

/* A program may well be called `credentials` or `get-token`. */
static bool is_program(const char *path, struct span start)
{
	g_autofree char *name = g_path_get_basename(path);

	if (strchr(name, '.') || start.len < SELFMAG)
		return false;
	return memcmp(start.start, "#!", 2) == 0 || memcmp(start.start, ELFMAG, SELFMAG) == 0;
}

/* The page on an option, such as `LOGIN_PASSWORD.3`, is named like a numbered copy of a secret. */
static bool is_manual_page(const char *path, struct span start)
{
	const char *dot = strrchr(path, '.');

	return dot && g_ascii_isdigit(dot[1]) && occurs(MANUAL_TITLES, start);
}

/* It starts with a byte order mark, or with two ASCII characters of two bytes each. */
static bool is_utf16(struct span text)
{
	const char *bytes = text.start;

	if (text.len < 4)
		return false;
	if (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0)
		return true;
	const bool little_endian = bytes[0] && !bytes[1] && bytes[2] && !bytes[3];
	const bool big_endian = !bytes[0] && bytes[1] && !bytes[2] && bytes[3];
	return little_endian || big_endian;
}

/* Keys and tokens are ASCII, so this is enough to find them in UTF-16. Returns the new length. */
static size_t remove_nuls(char *bytes, size_t len)
{
	size_t kept = 0;

	for (size_t i = 0; i < len; i++)
		if (bytes[i])
			bytes[kept++] = bytes[i];
	return kept;
}

/* Returns text that the lists can match. If that is a copy, `owned` takes it. */
static struct span narrowed(struct span text, char **owned)
{
	if (!is_utf16(text))
		return text;
	*owned = g_memdup2(text.start, text.len);
	return (struct span){ *owned, remove_nuls(*owned, text.len) };
}

static bool is_settings_file(const char *path)
{
	g_autoptr(GString) original = g_string_new(path);

	if (secret_name_of(path) == NAME_SECRET || matches(FILLED_SAMPLE_NAMES, path))
		return true;
	while (!matches(SETTINGS_NAMES, original->str))
		if (!remove_copy_mark(original))
			return false;
	return !matches(SAMPLE_PATHS, path);
}

enum secret_passwords secret_passwords_in(const char *path)
{
	return is_settings_file(path) ? PASSWORDS_COUNT : PASSWORDS_IGNORED;
}

static bool has_new_secret(enum secret_passwords passwords, struct span text, struct span known)
{
	if (has_new_key_or_token(text, known) || has_new(&login_url, text, known))
		return true;
	return passwords == PASSWORDS_COUNT && has_new(&password, text, known);
}

bool secret_added_to_file(int root, const char *path, enum secret_passwords passwords,
			  struct span before)
{
	g_autofree char *buffer = g_malloc(EXAMINED_BYTES);
	const struct span start = { buffer, read_start(root, path, buffer) };
	g_autofree char *owned = NULL, *owned_before = NULL;

	return has_new_secret(passwords, narrowed(start, &owned), narrowed(before, &owned_before));
}

bool secret_content(const char *path, struct span content)
{
	const enum secret_name name = secret_name_of(path);
	const struct span examined = { content.start, MIN(content.len, EXAMINED_BYTES) };
	g_autofree char *owned = NULL;
	const struct span start = narrowed(examined, &owned);

	if (name == NAME_SECRET && !is_program(path, start) && !is_manual_page(path, start))
		return true;
	if (name == NAME_KEY && !occurs(PUBLIC_KEYS, start))
		return true;
	return has_new_secret(secret_passwords_in(path), start, span_of(""));
}

bool secret_file(int root, const char *path)
{
	g_autofree char *buffer = g_malloc(EXAMINED_BYTES);
	const struct span start = { buffer, read_start(root, path, buffer) };

	return secret_content(path, start);
}

guint64 secret_rules_hash(void)
{
	const char *rules = embedded_text("secrets.yaml");

	return text_hash(rules, strlen(rules));
}

/* Tools show text a line at a time, so each line of a value must be found by itself. */
static void add_value(GPtrArray *values, const char *value)
{
	g_auto(GStrv) lines = text_split(text_or(value, ""), "\r\n");

	for (char **line = lines; *line; line++) {
		const bool frames_a_key = lines[1] && g_str_has_prefix(*line, "-----");
		if (strlen(*line) >= SHORTEST_VALUE && !frames_a_key &&
		    !g_ptr_array_find_with_equal_func(values, *line, g_str_equal, NULL))
			g_ptr_array_add(values, g_strdup(*line));
	}
}

static void add_variable(GPtrArray *values, const char *name)
{
	if (name)
		add_value(values, g_getenv(name));
}

/*
 * Adds the login in a URL, such as a proxy's or a database's. The whole login is added too, because
 * the password alone may be an ordinary word.
 */
static void add_login(GPtrArray *values, const char *url)
{
	const char *scheme_end = strstr(url, "://");

	if (!scheme_end)
		return;
	const char *start = scheme_end + strlen("://");
	g_autofree char *login = g_strndup(start, strcspn(start, "/@"));
	const char *colon = strchr(login, ':');
	if (colon && start[strlen(login)] == '@') {
		add_value(values, login);
		add_value(values, colon + 1);
	}
}

static void add_secret_parts(GPtrArray *values, const char *value)
{
	const struct span text = span_of(value);
	struct span part = find(SECRET_PARTS, text, 0);

	while (part.start) {
		g_autofree char *copy = g_strndup(part.start, part.len);
		add_value(values, copy);
		part = find(SECRET_PARTS, text, (size_t)(span_end(part) - text.start));
	}
}

static bool is_ordinary(const char *value)
{
	return matches(SPOKEN_WORDS, value) || matches(COMMON_WORDS, value);
}

/* Adds the value as JSON and URLs spell it. Each spelling gets a placeholder of its own. */
static void add_spellings(GPtrArray *values, const char *value)
{
	g_autoptr(GString) json = g_string_new(value);
	g_autofree char *encoded = g_uri_escape_string(value, NULL, FALSE);

	g_string_replace(json, "\\", "\\\\", 0);
	g_string_replace(json, "\"", "\\\"", 0);
	add_value(values, json->str);
	g_string_replace(json, "/", "\\/", 0);
	add_value(values, json->str);
	add_value(values, encoded);
}

static void add_other_spellings(GPtrArray *values)
{
	for (guint i = 0, count = values->len; i < count; i++) {
		g_autofree char *decoded = g_uri_unescape_string(values->pdata[i], NULL);
		if (decoded && g_utf8_validate(decoded, -1, NULL))
			add_value(values, decoded);
	}
	for (guint i = 0, count = values->len; i < count; i++)
		if (!is_ordinary(values->pdata[i]))
			add_spellings(values, values->pdata[i]);
}

static bool is_secret_variable(const char *name, const char *value)
{
	if (g_path_is_absolute(value))
		return false;
	if (secret_in_text(span_of(value)))
		return true;
	if (!matches(SECRET_VARIABLES, name))
		return false;
	return !matches(NAMING_VARIABLES, name) || !matches(NAME_VALUES, value);
}

/*
 * Every variable that an agent's entry passes on counts as secret, unless it is a path. A value
 * that is written in the entry counts only if its name or form is that of a secret.
 */
static void add_agent(GPtrArray *values, const cJSON *agent)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(agent, "env")) {
		g_auto(GStrv) pair = g_strsplit(item->valuestring, "=", 2);
		if (!pair[0])
			continue;
		if (pair[1] && is_secret_variable(pair[0], pair[1]))
			add_value(values, pair[1]);
		else if (!pair[1] && !g_path_is_absolute(text_or(g_getenv(pair[0]), "")))
			add_variable(values, pair[0]);
	}
}

static int longest_first(const void *a, const void *b)
{
	return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

char **secrets_suspected(const struct config *config)
{
	GPtrArray *values = g_ptr_array_new();
	g_auto(GStrv) names = g_listenv();
	const cJSON *model, *agent;

	cJSON_ArrayForEach(agent, json_get(config->tree, "agents"))
		add_agent(values, agent);
	cJSON_ArrayForEach(model, json_get(config->tree, "models"))
		add_variable(values, json_string(model, "apiKeyEnv"));
	add_variable(values, json_string(json_get(config->tree, "sync"), "tokenEnv"));
	for (char **name = names; *name; name++) {
		const char *value = text_or(g_getenv(*name), "");
		add_login(values, value);
		add_secret_parts(values, value);
		if (is_secret_variable(*name, value))
			add_value(values, value);
	}
	add_other_spellings(values);
	g_ptr_array_sort(values, longest_first);
	g_ptr_array_add(values, NULL);
	return (char **)g_ptr_array_free(values, FALSE);
}

char **secrets_known(const struct config *config)
{
	g_auto(GStrv) suspected = secrets_suspected(config);
	g_autoptr(GStrvBuilder) known = g_strv_builder_new();

	for (char **value = suspected; *value; value++)
		if (!is_ordinary(*value))
			g_strv_builder_add(known, *value);
	return g_strv_builder_end(known);
}
