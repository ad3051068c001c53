#include "tui/keys.h"

struct bindings {
	GHashTable *keys; /* maps an action to its keys */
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
	add_keymap(list, &field_keys);
	return list;
}

GPtrArray *keymaps_of(const struct view *view)
{
	GPtrArray *list = g_ptr_array_new();

	if (view->field) {
		add_keymap(list, view->ops->typing);
		add_keymap(list, &field_keys);
		return list;
	}
	add_keymaps(list, view->ops->keymaps);
	if (!view->ops->modal)
		add_keymap(list, &global_keys);
	return list;
}

/* Returns the actions of all of `keymaps`, and frees that list. */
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

/* Returns the keys that an entry names. If one is unknown, it adds a warning and returns NULL. */
static char **read_keys(const cJSON *entry, GPtrArray *warnings)
{
	g_auto(GStrv) texts = json_texts(entry);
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

static bool has_action(const GPtrArray *actions, const char *name)
{
	for (guint i = 0; i < actions->len; i++) {
		const struct action *action = actions->pdata[i];
		if (text_is(action->name, name))
			return true;
	}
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

/* If the view has the action `name`, binds `keys` to it and takes them from its other actions. */
static void rebind_in(struct bindings *bindings, const struct view *view, const char *name,
		      char **keys)
{
	g_autoptr(GPtrArray) actions = actions_in(keymaps_of(view));

	if (!has_action(actions, name))
		return;
	for (guint i = 0; i < actions->len; i++) {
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
	const cJSON *entry;
	cJSON_ArrayForEach(entry, setting) {
		if (!g_strv_contains(names, entry->string)) {
			warn_setting(warnings, "keys", entry, "action", entry->string, names);
			continue;
		}
		g_auto(GStrv) keys = read_keys(entry, warnings);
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

	/* This fails if the action's view is not listed in views.c. */
	g_assert(keys);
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
	if (!action->why_not)
		return NULL;
	return action->why_not(app);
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

/*
 * Finds an action by `key` or, if that is NULL, by `name`. Of several it returns the first that is
 * allowed, or the very first if none is.
 */
static const struct action *choose_action(const struct app *app, const char *name, const char *key)
{
	g_autoptr(GPtrArray) actions = actions_in(keymaps_of(app_focus(app)));
	const struct action *first = NULL;

	for (guint i = 0; i < actions->len; i++) {
		const struct action *action = actions->pdata[i];
		if (key && !g_strv_contains(keys_of(app, action), key))
			continue;
		if (!key && !text_is(action->name, name))
			continue;
		if (!action_why_not(app, action))
			return action;
		if (!first)
			first = action;
	}
	return first;
}

const struct action *action_find(const struct app *app, const char *name)
{
	return choose_action(app, name, NULL);
}

const struct action *action_of_key(const struct app *app, const char *key)
{
	return choose_action(app, NULL, key);
}

static void type_text(struct app *app, struct view *view, const char *text)
{
	field_insert(view->field, text);
	if (view->ops->typed)
		view->ops->typed(app, view);
}

static void press_key(struct app *app, const char *key)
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
		type_text(app, view, input->text);
	} else if (view->field && input_typed(input->text)) {
		type_text(app, view, input_typed(input->text));
	} else if (g_str_has_prefix(input->text, "M-") && !view->field &&
		   !action_of_key(app, input->text)) {
		/* Nothing is bound to this Alt key, so it was Esc quickly followed by a key. */
		press_key(app, "Esc");
		press_key(app, input->text + strlen("M-"));
	} else {
		press_key(app, input->text);
	}
}
