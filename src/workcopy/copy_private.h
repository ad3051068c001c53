/* What the files that work on a struct copy share. */
#pragma once

#include "sandbox/shell/shell.h"
#include "workcopy/build_state.h"
#include "workcopy/copy.h"
#include "workcopy/programs/program_use.h"
#include "workcopy/sources.h"

/* Whether a copy is to get the checkout's old outputs. It gets the dependencies in any case. */
enum outputs_wish {
	OUTPUTS_ALWAYS,
	OUTPUTS_IF_SAFE, /* unless they could hide a failure */
	OUTPUTS_NEVER,
	OUTPUTS_NOT_IN_PART, /* never, since a check missed one that is hidden */
};

/* What became of that wish. */
struct outputs_outcome {
	char *withheld_because; /* a clause, or NULL if the copy has all that there is */
	bool checkout_is_stale; /* the reason lies in the checkout, whatever the change is */
	bool was_configured, has_generated_sources; /* as in struct survey */
	GPtrArray *hidden;   /* the data and secrets left out of the outputs that it has, or NULL */
	GHashTable *changed; /* as in struct sources, or NULL */
};

struct copy {
	struct copy_pool *pool;
	struct copy_order order;
	struct copy_setup setup; /* our own duplicate of the order's */
	struct copy_dir *dir;
	struct mount_list *mounts; /* those of its latest command, or NULL */
	bool setup_failed;
	bool setup_may_need_network; /* it failed with less than the whole network */
	struct shell *shell;	     /* NULL until copy_session_start() */
	gint64 writes_since; /* when its files were ready for the first command; 0 before that */
	char *limit_report;  /* as in struct sandbox_spec; NULL before the first command */

	struct build_state *build_state; /* NULL in a copy that is not warm */
	enum outputs_wish wish;
	struct outputs_outcome outputs;
	bool has_kept_caches; /* those of an earlier install are among its own */
	char *doubt;
	char *emptied;	   /* a layered folder that the last command failed to remove, or NULL */
	GPtrArray *checks; /* the scripts that copy_check() was given so far */
	bool has_failed_check;
	char **announced; /* by copy_begin_checks(), or NULL if the copy can have no old programs */
	enum program_hiding hiding;
	struct program_use *program_use; /* NULL before the first of them runs in these files */
};

/* Makes its files and prepares them for commands, unless that has been done. */
bool copy_make_ready(struct copy *copy, GError **err);
/* Fills in the spec's files, caches and mounts. Set its network first. */
bool copy_fill_spec(struct copy *copy, struct sandbox_spec *spec, GError **err);
/* Runs a command in the files as they are, whether or not they are prepared. */
bool copy_run(struct copy *copy, const char *script, struct network_policy network,
	      enum run_place where, struct exec_result *result, GError **err);
/*
 * A command cannot remove a layered folder, only empty it. After a command has failed, this
 * finishes that, and says so in the command's output.
 */
void copy_remove_emptied_folder(struct copy *copy, GString *output);
/* Gives up the files of an unshared copy. The next command gets new ones. */
void copy_start_afresh(struct copy *copy);

/*
 * Adds the build state to files that hold `tree`, and sets their times. That is the order's tree,
 * except before a setup command.
 */
bool copy_warm_up(struct copy *copy, const char *tree, GError **err);
/* Sets the doubt, unless there is one already. */
void copy_set_doubt(struct copy *copy, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Sets the doubt that old outputs were used in spite of `hazard`, a clause. */
void copy_doubt_outputs(struct copy *copy, const char *hazard);
/* Sets a doubt if the copy's files, which `sources` lists, change a manifest but no lockfile. */
void copy_doubt_stale_lockfile(struct copy *copy, const struct sources *sources);
