/*
 * One job's work copy: a tree of the shadow repository as files in the state folder, made when it
 * is first needed. Readers of one tree share their files. Only one thread may use a copy.
 */
#pragma once

#include "base/copy_setup.h"
#include "sandbox/exec.h"
#include "workcopy/copy_index.h"
#include "workcopy/pool.h"

enum copy_use {
	COPY_TO_READ,  /* shared, until its first command makes it one to check in */
	COPY_TO_RUN,   /* one command may build in it */
	COPY_TO_CHECK, /* several may, one after another */
	COPY_TO_WRITE, /* kept under its name until copy_discard(), so it outlives a crash */
};

struct copy_order {
	enum copy_use use;
	const char *tree;
	const char *head; /* the commit that `tree` stands on; NULL for the checkout's HEAD */
	const char *name; /* for COPY_TO_WRITE */
	const char *path; /* or its directory, if no scheduler is to find it */
	const struct copy_setup *copy_setup; /* or NULL */
	struct job_log *log;		     /* takes what its commands print */
	const struct event *cancel;
	const char *whole_output_folder; /* as in struct exec_limits */
	/* The task's policy. The setup command has at least the registries besides. */
	struct network_policy network;
	/* For a copy whose commands have less than the task: what may fetch its dependencies. */
	struct network_policy install_network;
	enum staging staging;
	/* HEAD can move while the tree stays, so only copies of one epoch are shared. */
	guint epoch;
};

struct copy;

struct copy *copy_new(struct copy_pool *pool, const struct copy_order *order);
void copy_free(struct copy *copy);
AUTOPTR(Copy, copy, copy_free)
/* Gives up a writer's files. Save its work first. */
void copy_discard(struct copy *copy);

/* Returns the folder of its files. The first call makes them. */
const char *copy_folder(struct copy *copy, GError **err);
/* Makes it ready for commands, and fills in the spec's files and caches. Set its network first. */
bool copy_prepare(struct copy *copy, struct sandbox_spec *spec, GError **err);

enum run_place {
	RUN_HERE,
	RUN_BY_LAUNCHER, /* if one is configured */
};
/* Runs a shell command by exec_run(), and shows it and its output in the log. */
bool copy_shell(struct copy *copy, const char *script, enum run_place where,
		struct exec_result *result, GError **err);
/* Runs a script of our own by the launcher, and keeps it and its output out of the log. */
bool copy_ask(struct copy *copy, const char *script, struct exec_result *result, GError **err);
/*
 * Runs a check by the launcher. In a warm copy it leaves out old outputs that could hide a failure,
 * and may start afresh and repeat all checks so far. So run nothing but checks in that copy.
 */
bool copy_check(struct copy *copy, const char *script, struct exec_result *result, GError **err);
/*
 * Put these around the calls of copy_check() whose passes are to count as evidence. They raise a
 * doubt if the checks need a program that was built before the change, and do not rebuild it. To
 * find that out, the second may run them again in another copy. It fails if that was stopped.
 */
void copy_begin_checks(struct copy *copy, const char *const *scripts);
bool copy_end_checks(struct copy *copy, GError **err);
/* Says why the verdicts so far might not be those of a clean build, or returns NULL. */
const char *copy_doubt(const struct copy *copy);
/*
 * If its shell session or its agent was ended for passing a limit since the last call, this gives
 * the words of watcher_take_report(). Otherwise it gives NULL. The caller frees.
 */
char *copy_take_passed_limit(struct copy *copy);
/* Returns the large ignored folder that holds `path`, or NULL. Only a sandbox shows its files. */
const char *copy_layer_at(const struct copy *copy, const char *path);

/* Names the boundary that made a command fail in this copy, as boundary_explain() does. */
char *copy_explain_failure(const struct copy *copy, const char *script,
			   const struct exec_result *result);

/* What is no part of the project among its files; see collect_ignored(). */
GHashTable *copy_find_ignored(struct copy *copy, GError **err);
/* Stores a writer's files as a tree; see collect_tree(). */
char *copy_collect(struct copy *copy, GPtrArray *ignored, GError **err);
