/*
 * Which issue a task is bound to, kept in its `remote`. These are pure functions of the task, so
 *the interface may call them while drawing:
 *
 *	g_auto(Binding) binding = { 0 };
 *	if (binding_read(&binding, task))
 *		show(binding.number, binding_step_names[binding_step(&binding, task)]);
 *
 * A binding may come from a clone. Its texts are untrusted, and no request is built from them.
 */
#pragma once

#include "forge/synced_fields.h"

struct binding {
	char *host, *repo;
	char *url;	   /* for a browser; http or https, or else "" */
	gint64 number, id; /* the number in its repository, and its id on the host */
	bool gone;	   /* the last sync could not find the issue */
	/*
	 * Marks of the fields as last synced. They are saved with the task, so that a clone or an
	 * older checkout still knows which side has changed.
	 */
	struct synced_fields base;
};

enum binding_step {
	BINDING_IN_STEP, /* as far as the last sync knew */
	BINDING_AHEAD,	 /* the task has changes that the issue lacks */
	BINDING_GONE,	 /* the issue is deleted, moved or hidden */
};
/* "in step", "not synced", "issue gone" */
extern const char *const binding_step_names[];

/* False for a task with no `remote`, or with another tool's. */
bool binding_read(struct binding *binding, const struct task *task);
enum binding_step binding_step(const struct binding *binding, const struct task *task);
void binding_clear(struct binding *binding);
AUTOCLEAR(Binding, binding, binding_clear)

/* The value for the task's `remote`, with the members of the present one that we do not know. */
cJSON *binding_json(const struct binding *binding, const struct task *task);
/* The task's name in anchors and state files. Unlike the id, it differs between boards. */
char *binding_key(const struct task *task);
