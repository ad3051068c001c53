/* A result is an attempt's report, diff and checks. */
#pragma once

#include "plan/check.h"
#include "plan/file_change.h"
#include "plan/report.h"
#include "plan/run.h"

/* It owns what it points to. Each pointer is NULL where the attempt gave no such thing. */
struct result {
	gint64 at; /* when it was recorded */
	struct report *report;
	/* The boundary that made its `run` command fail, or NULL. No model may see it. */
	char *boundary;

	char *base, *tree;	    /* a writer's work is the difference between these */
	struct file_changes *files; /* that difference */
	char **ignored;		    /* paths that it wrote and git ignores, so they do not land */

	struct checks *checks;
	char *verified; /* the tree that the checks ran on */
	struct uncommitted uncommitted;

	char *plan_rev;	   /* of the plan that a planner saved */
	bool answers_goal; /* a planner's answer stands in place of a plan */
};
void result_clear(struct result *result);
AUTOCLEAR(Result, result, result_clear)

/* Parts of the job's last result. They are NULL or 0 if it has no result, or no such part. */
const struct report *job_report(const struct job *job);
const char *job_result_tree(const struct job *job);
gint64 job_result_time(const struct job *job);
/* A copy of its last result that shares the parts, so it must not be cleared. It may be empty. */
struct result result_borrow(const struct job *job);

/* What a planner waits to be told, or NULL. `job` may be NULL or of any kind. */
const char *planner_question(const struct job *job);
/* What a planner last answered without giving a plan, or NULL. `job` is as above. */
const char *planner_answer(const struct job *job);

/* The project's checks that are not among the job's own. The caller frees. */
char **job_project_commands(const struct job *job);
/* The job's own verify commands, and then those. The caller frees. */
char **job_check_commands(const struct job *job);
bool job_has_checks(const struct job *job);

/*
 * The following hold the job's last result against its task as that is approved now, because scopes
 * and verify commands may be changed while the work runs or waits.
 */

/* What our checks gave, or NULL unless they were exactly its job_check_commands(). */
const struct checks *result_checks(const struct job *job);
/* The changed paths that its scopes do not cover, joined, or NULL. The caller frees. */
char *result_outside(const struct job *job);
/* The same for changes that are not yet a result. `files` may be NULL. */
char *changes_outside(const struct task_spec *spec, const struct file_changes *files);
/* Why it is in review, in words. The caller frees. */
char *result_reason(const struct job *job);

/*
 * Names one of the job's `results`. It changes with each round and each amendment, but not when
 * the same files are only checked again. NULL if `entry` is; the caller frees.
 */
char *result_rev(const struct run *run, const struct job *job, const struct result_list *entry);
