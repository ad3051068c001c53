/* Which key runs which action: the keymaps' defaults, changed by the `keys` setting. */
#pragma once

#include "tui/app.h"

/* Every keymap once, in the order of the manual; the caller frees the list. */
GPtrArray *keymaps_all(void);
/* Those in force in a view, first choice first. */
GPtrArray *keymaps_of(const struct view *view);

/* Faults in `setting` are added to `warnings`. */
struct bindings *bindings_new(const cJSON *setting, GPtrArray *warnings);
void bindings_free(struct bindings *bindings);

/* NULL-terminated and perhaps empty. */
const char *const *keys_of(const struct app *app, const struct action *action);
/* How to ask for the named action in a sentence: its first key, else ":name". The caller frees. */
char *keys_label(const struct app *app, const char *name);

/* A key or a paste. */
void keys_dispatch(struct app *app, const struct input *input);
/* The action of that name in the focused view: an allowed one if there is one. */
const struct action *action_find(const struct app *app, const char *name);
const struct action *action_of_key(const struct app *app, const char *key);
/* Runs it, or says why not. */
void action_run(struct app *app, const struct action *action);
const char *action_why_not(const struct app *app, const struct action *action);
