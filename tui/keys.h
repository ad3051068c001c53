/* Which key runs which action: the keymaps' defaults, changed by the `keys` setting. */
#pragma once

#include "tui/app.h"

/* Every keymap once, in the order of the manual; the caller frees the list. */
GPtrArray *keymaps_all(void);
/* The keymaps that apply in a view, in the order in which they are searched. */
GPtrArray *keymaps_of(const struct view *view);

/* Faults in `setting` are added to `warnings`. */
struct bindings *bindings_new(const cJSON *setting, GPtrArray *warnings);
void bindings_free(struct bindings *bindings);

/* The keys that are bound to an action. The list ends with NULL and may be empty. */
const char *const *keys_of(const struct app *app, const struct action *action);
/* How to ask for the named action in a sentence: its first key, else ":name". The caller frees. */
char *keys_label(const struct app *app, const char *name);

/* Handles a key or a paste. */
void keys_dispatch(struct app *app, const struct input *input);
/* The action of that name in the focused view: an allowed one if there is one. */
const struct action *action_find(const struct app *app, const char *name);
const struct action *action_of_key(const struct app *app, const char *key);
/* Runs the action, or shows why it cannot run. */
void action_run(struct app *app, const struct action *action);
const char *action_why_not(const struct app *app, const struct action *action);
