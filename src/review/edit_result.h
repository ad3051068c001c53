/* Changes a result that waits in review. */
#pragma once

#include "git/unresolved.h"
#include "run/plan_set.h"

struct drop_order {
	const char *job;
	const char *const *paths;
	guint hunk;	  /* its number within the one path; 0 drops the whole files */
	const char *tree; /* if given, the result must still have this one */
};

/* Takes files or a hunk out of the result. */
bool result_drop(struct open_plan *open_plan, const struct drop_order *order, GError **err);
/* Gives the result, which must have the tree `from`, another that it has had. */
bool result_change_tree(struct open_plan *open_plan, const char *job, const char *from,
			const char *to, GError **err);

enum opened_parts {
	OPEN_FILES,
	OPEN_TO_BUILD, /* with the history and the ignored paths too */
};
/* A folder with the result's files, made if need be, for a person to look at and edit. */
char *result_open_folder(struct open_plan *open_plan, const char *job, enum opened_parts parts,
			 GError **err);
/*
 * The same folder, with its files merged into what the job would start from now. `unresolved` gets
 * their conflicts. The result gets its new base when they are taken in.
 */
char *result_open_to_merge(struct open_plan *open_plan, const char *job,
			   struct unresolved *unresolved, GError **err);
/* Returns the result's tree with the edits in that folder, if there is one, and copies the job. */
char *result_with_edits(struct open_plan *open_plan, const char *id, struct job *job, GError **err);
/*
 * Makes what is in that folder the result, and removes the folder. Edits that conflict with a newer
 * result are merged with it in the folder instead. ERR_CONFLICT while any conflict is left.
 */
bool result_take_edits(struct open_plan *open_plan, const char *job, GError **err);
/* Removes that folder, unless a person's edits are in it or a shell is open in the result. */
bool result_edit_close(const struct open_plan *open_plan, const struct shadow_repo *repo,
		       const struct job *job, GError **err);

/*
 * Where a shell has its copy. The edits in it go to the opened folder when the shell ends, or, if
 * this process dies first, when that folder is next used. Start with `lock` as -1.
 */
struct shell_folder {
	char *path;
	char *copy; /* the directory for the copy */
	int lock;
};

bool result_begin_shell(const struct open_plan *open_plan, const struct shadow_repo *repo,
			const struct job *job, struct shell_folder *shell, GError **err);
bool result_end_shell(const struct open_plan *open_plan, const struct shadow_repo *repo,
		      const struct job *job, const struct shell_folder *shell, bool *edited,
		      GError **err);
void shell_folder_clear(struct shell_folder *shell);
AUTOCLEAR(ShellFolder, shell_folder, shell_folder_clear)

/* The job, if it is in review. */
struct job *result_edit_find(const struct open_plan *open_plan, const char *id, GError **err);
/* The same, but also a reader that asks for changes, which accepting its plan overrules. */
const struct job *result_find_to_pass(const struct open_plan *open_plan, const char *id,
				      GError **err);
/* Whether the job still waits with the result that was seen. Hold the journal's lock. */
bool result_edit_check_as_seen(const struct open_plan *open_plan, const struct job *seen,
			       GError **err);
/* Appends the record if it does. This takes the lock. */
bool result_edit_append(struct open_plan *open_plan, const struct job *seen,
			const struct record *record, GError **err);
