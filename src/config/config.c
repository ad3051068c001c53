#include "config/config.h"

#include "base/file.h"
#include "base/text.h"
#include "base/yamltree.h"
#include "config/parse.h"
#include "config/yaml_edit.h"

#include <errno.h>
#include <unistd.h>

char *config_user_path(const char *name)
{
	return g_build_filename(g_get_user_config_dir(), PACKAGE_NAME, name, NULL);
}

static char *workspace_file(const struct config_sources *sources)
{
	return g_build_filename(sources->root, ".dsh", "config.yaml", NULL);
}

char **config_paths(const struct config_sources *sources)
{
	g_autofree char *users = config_user_path("config.yaml");
	g_autofree char *workspaces = workspace_file(sources);
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

	g_strv_builder_add_many(paths, users, workspaces, sources->trust, sources->extra, NULL);
	return g_strv_builder_end(paths);
}

static GBytes *read_optional(const char *path, GError **err)
{
	if (access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))
		return g_bytes_new_static("", 0);
	return file_read(path, SETTINGS_MAX_SIZE, err);
}

static cJSON *read_layer(struct config *config, const char *path, GError **err)
{
	g_autoptr(GBytes) bytes = read_optional(path, err);

	if (!bytes)
		return NULL;
	if (!g_bytes_get_size(bytes))
		return cJSON_CreateObject();
	return settings_parse(span_of_bytes(bytes), path, config->warnings, err);
}

/* Groups merge by key; an entry inside one, such as a model, is replaced whole. */
static void overlay(cJSON *tree, const cJSON *layer)
{
	for (const cJSON *item = layer->child; item; item = item->next) {
		cJSON *old = cJSON_GetObjectItemCaseSensitive(tree, item->string);
		if (cJSON_IsObject(old))
			json_merge(old, item);
		else
			json_set_copy(tree, item->string, item);
	}
}

static void add_layer(struct config *config, const cJSON *layer)
{
	if (json_has(layer, "concurrency"))
		for (const char *const *key = keys_set_by_concurrency; *key; key++)
			json_set(config->given, *key, NULL);
	overlay(config->tree, layer);
	overlay(config->given, layer);
}

/* Maps a value to a number that is greater the more the value allows. */
static double magnitude(const struct option_row *row, const cJSON *value)
{
	/* A limit that has no default is absent until it is set. */
	if (!value)
		return G_MAXDOUBLE;
	if (row->type == OPTION_CHOICE)
		return text_index(value->valuestring, row->choices);
	if (row->type == OPTION_BOOL)
		return cJSON_IsTrue(value);
	return value->valuedouble;
}

static bool needs_trust(const struct config *config, const cJSON *item)
{
	const struct option_row *row = settings_option(item->string);

	if (row->guard == GUARD_RAISING)
		return magnitude(row, item) > magnitude(row, json_get(config->tree, row->name));
	return row->guard == GUARD_ALWAYS;
}

/*
 * A cloned repository can point the store at any file, with storePath or with a symbolic link. So a
 * store that the workspace puts outside itself, or in .git, needs trust.
 */
static void guard_store(struct config *config, const char *root, const cJSON *layer)
{
	const char *named = json_string(layer, "storePath");
	const char *path = named ? named : json_string(config->tree, "storePath");
	g_autofree char *full = file_expand(path, root);
	g_autofree char *real = file_real_path(full);
	g_autofree char *git = g_build_filename(root, ".git", NULL);

	const bool workspace_decides = named || file_is_within(full, root);
	if (workspace_decides && (!file_is_within(real, root) || file_is_within(real, git))) {
		json_append_string(g_string_append(config->guarded, "storePath: "), real);
		g_string_append_c(config->guarded, '\n');
	}
}

static void append_setting(GString *text, const cJSON *item)
{
	g_string_append_printf(text, "%s: ", item->string);
	json_append(text, item);
	g_string_append_c(text, '\n');
}

static void list_guarded(struct config *config, cJSON *layer, const char *path)
{
	for (cJSON *item = layer->child, *next; item; item = next) {
		next = item->next;
		if (settings_option(item->string)->guard == GUARD_USER) {
			g_ptr_array_add(config->warnings,
					g_strdup_printf("%s:%d: %s is ignored here; only your own "
							"config can set it",
							path, yaml_line(item), item->string));
			cJSON_Delete(cJSON_DetachItemViaPointer(layer, item));
		} else if (needs_trust(config, item)) {
			append_setting(config->guarded, item);
		}
	}
}

static void drop_guarded(struct config *config, cJSON *layer, const char *path)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (cJSON *item = layer->child, *next; item; item = next) {
		next = item->next;
		if (needs_trust(config, item)) {
			g_string_append_printf(names, "%s%s", names->len ? ", " : "", item->string);
			cJSON_Delete(cJSON_DetachItemViaPointer(layer, item));
		}
	}
	if (names->len)
		g_ptr_array_add(
			config->warnings,
			g_strdup_printf("%s: not in effect until you run 'dshboard trust': %s",
					path, names->str));
}

static cJSON *read_workspace_layer(struct config *config, const char *root, const char *path,
				   GError **err)
{
	g_autofree char *home = file_real_path(g_get_home_dir());

	/* ~/.dsh is DeepSeek Harness's home, and its files are not ours. */
	if (text_is(root, home) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return cJSON_CreateObject();
	return read_layer(config, path, err);
}

/*
 * Whether the user has trusted exactly the guarded settings. An unchanged setting stops being
 * guarded when a default or the user's own file allows as much, and the others stay trusted then.
 */
static bool is_trusted(const struct config *config, const cJSON *layer, const char *trust_path)
{
	if (!config->guarded->len)
		return true;
	g_autofree char *stored =
		file_read_text(trust_path, config->guarded->len + SETTINGS_MAX_SIZE, NULL);
	if (!stored)
		return false;

	/* The line feed in front lets the first line be matched whole, like the others. */
	g_autoptr(GString) trusted = g_string_append(g_string_new("\n"), stored);
	for (const cJSON *item = layer->child; item; item = item->next) {
		const bool is_limit = settings_option(item->string)->guard == GUARD_RAISING;
		if (!is_limit || needs_trust(config, item))
			continue;
		g_autoptr(GString) line = g_string_new("\n");
		append_setting(line, item);
		g_string_replace(trusted, line->str, "\n", 1);
	}
	return text_is(trusted->str + 1, config->guarded->str);
}

static bool add_workspace(struct config *config, const struct config_sources *sources,
			  const cJSON *extra, GError **err)
{
	g_autofree char *path = workspace_file(sources);
	g_autoptr(cJSON) layer = read_workspace_layer(config, sources->root, path, err);

	if (!layer)
		return false;
	if (!json_has(extra, "storePath"))
		guard_store(config, sources->root, layer);
	const bool store_is_outside = config->guarded->len > 0;
	list_guarded(config, layer, path);
	text_escape_hidden(config->guarded);

	config->trusted = is_trusted(config, layer, sources->trust);
	if (!config->trusted)
		drop_guarded(config, layer, path);
	add_layer(config, layer);
	if (!config->trusted && store_is_outside)
		json_set(config->tree, "storePath", NULL);
	return true;
}

static void fill_struct(char *base, const struct option_row *row, const cJSON *tree)
{
	for (; row->name; row++) {
		if (!row->offset)
			continue;
		const cJSON *value = json_get(tree, row->name);
		if (!value)
			continue;
		void *member = base + row->offset - 1;
		if (row->type == OPTION_BOOL)
			*(bool *)member = cJSON_IsTrue(value);
		else if (row->type == OPTION_INT)
			*(gint64 *)member = (gint64)value->valuedouble;
		else if (row->type == OPTION_CHOICE)
			*(int *)member = text_index(value->valuestring, row->choices);
		else if (row->type == OPTION_TEXT)
			*(const char **)member = value->valuestring;
		else
			*(const cJSON **)member = value;
	}
}

void config_apply_limits(struct limits *limits, const cJSON *settings)
{
	const gint64 concurrency = json_int(settings, "concurrency", 0);

	if (concurrency) {
		limits->preferred_workers = concurrency;
		limits->max_concurrent_agents = concurrency;
		limits->max_active_generations = concurrency;
		limits->by_context = NULL;
	}
	fill_struct((char *)limits, limit_options, settings);
	if (concurrency && !json_has(settings, "totalContextTokens")) {
		const gint64 needed =
			MIN(concurrency, G_MAXINT) * MIN(limits->hard_context, G_MAXINT);
		limits->total_context = MAX(limits->total_context, needed);
	}
}

/* A plan may have as many workers as may run at once, unless its own limit is configured. */
static void widen_plans(struct config *config)
{
	gint64 most = json_int(config->given, "concurrency", 0);
	const cJSON *entry;

	cJSON_ArrayForEach(entry, json_get(config->given, "models"))
		most = MAX(most, json_int(entry, "concurrency", 0));
	if (!json_has(config->given, "maxWorkers"))
		config->max_workers = MAX(config->max_workers, most);
	if (!json_has(config->given, "maxTotalAgents"))
		config->max_total_agents = MAX(config->max_total_agents, most);
}

static cJSON *default_of(const struct option_row *row)
{
	if (row->type == OPTION_TEXT || row->type == OPTION_CHOICE)
		return cJSON_CreateString(row->default_value);
	return cJSON_Parse(row->default_value);
}

static cJSON *add_defaults(cJSON *tree, const struct option_row *row)
{
	for (; row->name; row++) {
		g_autoptr(cJSON) group = NULL;
		if (row->type == OPTION_GROUP)
			group = add_defaults(cJSON_CreateObject(), row->members);
		if (group && group->child)
			cJSON_AddItemToObject(tree, row->name, g_steal_pointer(&group));
		else if (row->default_value)
			cJSON_AddItemToObject(tree, row->name, default_of(row));
	}
	return tree;
}

cJSON *config_defaults(void)
{
	return add_defaults(add_defaults(cJSON_CreateObject(), config_options), limit_options);
}

struct config *config_load(const struct config_sources *sources, GError **err)
{
	g_autoptr(Config) config = g_new0(struct config, 1);
	g_autofree char *user_path = config_user_path("config.yaml");

	config->references = 1;
	config->warnings = g_ptr_array_new_with_free_func(g_free);
	config->guarded = g_string_new(NULL);
	config->given = cJSON_CreateObject();
	config->tree = config_defaults();
	if (sources->extra && !file_exists(sources->extra))
		return fail_null(err, ERR_USAGE, "--config %s: no such file", sources->extra);

	g_autoptr(cJSON) user = read_layer(config, user_path, err);
	if (!user)
		return NULL;
	g_autoptr(cJSON) extra = NULL;
	if (sources->extra)
		extra = read_layer(config, sources->extra, err);
	else
		extra = cJSON_CreateObject();
	if (!extra)
		return NULL;
	add_layer(config, user);
	config->user_daily_tokens = json_int(user, "maxDailyTokens", 0);
	if (!add_workspace(config, sources, extra, err))
		return NULL;
	add_layer(config, extra);
	fill_struct((char *)config, config_options, config->tree);
	fill_struct((char *)&config->limits, limit_options, config->tree);
	config_apply_limits(&config->limits, config->given);
	widen_plans(config);
	return g_steal_pointer(&config);
}

struct config *config_ref(struct config *config)
{
	config->references++;
	return config;
}

void config_unref(struct config *config)
{
	if (!config || atomic_fetch_sub(&config->references, 1) > 1)
		return;
	cJSON_Delete(config->tree);
	cJSON_Delete(config->given);
	g_ptr_array_unref(config->warnings);
	g_string_free(config->guarded, TRUE);
	g_free(config);
}

bool config_same(const struct config *a, const struct config *b)
{
	/* Printed trees are compared, since the order of `models` counts. */
	g_autofree char *given_a = json_print(a->given);
	g_autofree char *given_b = json_print(b->given);

	if (!text_is(given_a, given_b) || !text_is(a->store_path, b->store_path) ||
	    !g_string_equal(a->guarded, b->guarded) || a->trusted != b->trusted ||
	    a->user_daily_tokens != b->user_daily_tokens || a->warnings->len != b->warnings->len)
		return false;
	for (guint i = 0; i < a->warnings->len; i++)
		if (!text_is(a->warnings->pdata[i], b->warnings->pdata[i]))
			return false;
	return true;
}

cJSON *config_read_user(GError **err)
{
	g_autofree char *path = config_user_path("config.yaml");
	g_autoptr(GBytes) bytes = read_optional(path, err);
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

	if (!bytes)
		return NULL;
	return settings_parse(span_of_bytes(bytes), path, warnings, err);
}

/* Leaves NULL in `text` if it cannot be changed. */
static void set_in_text(char **text, const char *key, const char *entry, const cJSON *value)
{
	if (*text)
		text_take(text, yaml_edit_set(*text, (const char *[]){ key, entry, NULL }, value));
}

/* A group at the top level hides the same group in a plugin's block. */
static bool loses_an_entry(const cJSON *before, const cJSON *after)
{
	const cJSON *group, *entry;

	cJSON_ArrayForEach(group, before) {
		if (!cJSON_IsObject(group))
			continue;
		cJSON_ArrayForEach(entry, group)
			if (!json_get(json_get(after, group->string), entry->string))
				return true;
	}
	return false;
}

/* The text with the settings in it, or NULL if that would do harm. The caller frees. */
static char *with_settings(struct span old, const char *path, const cJSON *settings)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *text = g_strdup(old.start);

	if (strlen(text) != old.len)
		return NULL;
	for (const cJSON *item = settings->child; item; item = item->next) {
		if (!cJSON_IsObject(item)) {
			set_in_text(&text, item->string, NULL, item);
			continue;
		}
		for (const cJSON *entry = item->child; entry; entry = entry->next)
			set_in_text(&text, item->string, entry->string, entry);
	}
	if (!text)
		return NULL;
	g_autoptr(cJSON) before = settings_parse(old, path, warnings, NULL);
	g_autoptr(cJSON) after = settings_parse(span_of(text), path, warnings, NULL);
	if (!after || loses_an_entry(before, after))
		return NULL;
	return g_steal_pointer(&text);
}

bool config_set_user(const cJSON *settings, GError **err)
{
	g_autofree char *named = config_user_path("config.yaml");
	g_autofree char *path = file_real_path(named);
	g_autoptr(GBytes) old = read_optional(path, err);

	if (!old)
		return false;
	g_autofree char *text = with_settings(span_of_bytes(old), path, settings);
	if (text)
		return file_save(path, span_of(text), FILE_DURABLE, err);

	g_autoptr(GString) wanted = g_string_new(NULL);
	json_append_pretty(wanted, settings, "\n");
	return fail(err, ERR_CONFLICT, "cannot add to %s by itself; merge this in by hand:\n%s",
		    path, wanted->str);
}
