#include "tui/keys.h"

struct bindings {
	GHashTable *keys; /* action -> its keys */
};

static void add_keymap(GPtrArray *list, const struct keymap *keymap)
{
	if (keymap && !g_ptr_array_find(list, keymap, NULL))
		g_ptr_array_add(list, (struct keymap *)keymap);
}

static void add_keymaps(GPtrArray *list, const struct keymap *const *keymaps)
{
	while (keymaps && *keymaps)
		add_keymap(list, *keymaps++);
}

static void add_views(GPtrArray *list, const struct view_ops *const *views)
{
	for (; *views; views++) {
		add_keymaps(list, (*views)->keymaps);
		add_keymap(list, (*views)->typing);
	}
}

GPtrArray *keymaps_all(void)
{
	GPtrArray *list = g_ptr_array_new();

	add_keymap(list, &global_keys);
	add_views(list, tab_views);
	add_views(list, pushed_views);
	add_keymap(list, &editing_keys);
	return list;
}

GPtrArray *keymaps_of(const struct view *view)
{
	GPtrArray *list = g_ptr_array_new();

	if (view->field) {
		add_keymap(list, view->ops->typing);
		add_keymap(list, &editing_keys);
		return list;
	}
	add_keymaps(list, view->ops->keymaps);
	add_keymap(list, view->ops->modal ? NULL : &global_keys);
	return list;
}

/* Takes the list. */
static GPtrArray *actions_in(GPtrArray *keymaps)
{
	GPtrArray *actions = g_ptr_array_new();

	for (guint i = 0; i < keymaps->len; i++) {
		const struct keymap *keymap = keymaps->pdata[i];
		for (const struct action *action = keymap->actions; action->name; action++)
			g_ptr_array_add(actions, (struct action *)action);
	}
	g_ptr_array_unref(keymaps);
	return actions;
}

/* NULL, with a warning, if one of them is no key. */
static char **read_keys(const cJSON *entry, GPtrArray *warnings)
{
	g_auto(GStrv) texts = cJSON_IsNull(entry) ? g_new0(char *, 1) : json_texts(entry);
	g_autofree char *joined = g_strjoinv(" ", texts);
	g_auto(GStrv) keys = text_split(joined, " ");

	for (char **key = keys; *key; key++) {
		char *name = input_key_name(*key);
		if (!name) {
			warn_setting(warnings, "keys", entry, "key", *key, NULL);
			return NULL;
		}
		text_take(key, name);
	}
	return g_steal_pointer(&keys);
}

static bool has_action(const struct keymap *keymap, const char *name)
{
	for (const struct action *action = keymap->actions; action->name; action++)
		if (text_is(action->name, name))
			return true;
	return false;
}

static void remove_keys(char **keys, char **taken)
{
	char **kept = keys;

	for (; *keys; keys++) {
		if (g_strv_contains(text_list(taken), *keys))
			g_free(*keys);
		else
			*kept++ = *keys;
	}
	*kept = NULL;
}

/* The keys are taken from the other actions of a view that has this one. */
static void rebind_in(struct bindings *bindings, const struct view *view, const char *name,
		      char **keys)
{
	g_autoptr(GPtrArray) keymaps = keymaps_of(view);
	bool here = false;

	for (guint i = 0; i < keymaps->len; i++)
		here = here || has_action(keymaps->pdata[i], name);
	g_autoptr(GPtrArray) actions = actions_in(g_steal_pointer(&keymaps));
	for (guint i = 0; here && i < actions->len; i++) {
		const struct action *action = actions->pdata[i];
		if (text_is(action->name, name))
			g_hash_table_insert(bindings->keys, actions->pdata[i], g_strdupv(keys));
		else
			remove_keys(g_hash_table_lookup(bindings->keys, action), keys);
	}
}

static void rebind(struct bindings *bindings, const struct view_ops *const *views, const char *name,
		   char **keys)
{
	struct field any = { 0 };

	for (; *views; views++) {
		rebind_in(bindings, &(struct view){ *views }, name, keys);
		if ((*views)->typing)
			rebind_in(bindings, &(struct view){ *views, &any }, name, keys);
	}
}

struct bindings *bindings_new(const cJSON *setting, GPtrArray *warnings)
{
	struct bindings *bindings = g_new(struct bindings, 1);
	g_autoptr(GPtrArray) actions = actions_in(keymaps_all());
	g_autofree const char **names = g_new0(const char *, actions->len + 1);

	bindings->keys = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
	for (guint i = 0; i < actions->len; i++) {
		const struct action *action = actions->pdata[i];
		names[i] = action->name;
		g_hash_table_insert(bindings->keys, actions->pdata[i],
				    text_split(action->keys, " "));
	}
	for (const cJSON *entry = setting ? setting->child : NULL; entry; entry = entry->next) {
		const bool known = g_strv_contains(names, entry->string);
		g_auto(GStrv) keys = known ? read_keys(entry, warnings) : NULL;
		if (!known)
			warn_setting(warnings, "keys", entry, "action", entry->string, names);
		if (keys) {
			rebind(bindings, tab_views, entry->string, keys);
			rebind(bindings, pushed_views, entry->string, keys);
		}
	}
	return bindings;
}

void bindings_free(struct bindings *bindings)
{
	g_hash_table_unref(bindings->keys);
	g_free(bindings);
}

const char *const *keys_of(const struct app *app, const struct action *action)
{
	const char *const *keys = g_hash_table_lookup(app->bindings->keys, action);

	g_assert(keys); /* its view is missing from views.c */
	return keys;
}

char *keys_label(const struct app *app, const char *name)
{
	g_autoptr(GPtrArray) actions = actions_in(keymaps_all());

	for (guint i = 0; i < actions->len; i++) {
		const struct action *action = actions->pdata[i];
		if (text_is(action->name, name) && *keys_of(app, action))
			return g_strdup(*keys_of(app, action));
	}
	return g_strconcat(":", name, NULL);
}

const char *action_why_not(const struct app *app, const struct action *action)
{
	return action->why_not ? action->why_not(app) : NULL;
}

void action_run(struct app *app, const struct action *action)
{
	const char *reason = action_why_not(app, action);

	if (reason && *reason)
		app_say(app, TONE_WARNING, "%s", reason);
	if (reason)
		return;
	if (action->run)
		action->run(app);
	else
		action->run_with(app, action->arg);
}

/* By name or by key: the first that is allowed, else the first. */
static const struct action *choose(const struct app *app, const char *name, const char *key)
{
	g_autoptr(GPtrArray) actions = actions_in(keymaps_of(app_focus(app)));
	const struct action *first = NULL;

	for (guint i = 0; i < actions->len; i++) {
		const struct action *action = actions->pdata[i];
		if (key ? !g_strv_contains(keys_of(app, action), key)
			: !text_is(action->name, name))
			continue;
		if (!action_why_not(app, action))
			return action;
		first = first ? first : action;
	}
	return first;
}

const struct action *action_find(const struct app *app, const char *name)
{
	return choose(app, name, NULL);
}

const struct action *action_of_key(const struct app *app, const char *key)
{
	return choose(app, NULL, key);
}

static void type(struct app *app, struct view *view, const char *text)
{
	field_insert(view->field, text);
	if (view->ops->typed)
		view->ops->typed(app, view);
}

static void press(struct app *app, const char *key)
{
	const struct action *action = action_of_key(app, key);

	if (action)
		action_run(app, action);
}

void keys_dispatch(struct app *app, const struct input *input)
{
	struct view *view = app_focus(app);

	if (input->kind == INPUT_LONG_PASTE) {
		app_say(app, TONE_ERROR, "a paste of more than %zu MiB is refused",
			INPUT_MAX_PASTE >> 20);
	} else if (input->kind == INPUT_PASTE && !view->field) {
		app_say(app, TONE_WARNING, "the paste is ignored: no field is open");
	} else if (input->kind == INPUT_PASTE) {
		type(app, view, input->text);
	} else if (view->field && input_typed(input->text)) {
		type(app, view, input_typed(input->text));
	} else if (g_str_has_prefix(input->text, "M-") && !view->field &&
		   !action_of_key(app, input->text)) {
		/* It was Esc and a quick next key. */
		press(app, "Esc");
		press(app, input->text + strlen("M-"));
	} else {
		press(app, input->text);
	}
}
