#include "review/landing.h"

#include "base/text.h"
#include "review/edit_result.h"
#include "run/steps/accept_step.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define RESERVE_BYTES (128L * 1024) /* for the journal's record and the step that undoes it */

GQuark landing_domain(void)
{
	return g_quark_from_static_string("dshboard-landing");
}

int landing_reserve(const struct workspace *workspace, GError **err)
{
	g_autofree char *board = store_real_path(workspace->store);
	g_autofree char *path = workspace_path(workspace, "reserve");
	off_t size = RESERVE_BYTES;
	struct stat st;

	/* Moving the card writes the board, and may write a copy of it. */
	if (board && stat(board, &st) == 0)
		size += 2 * st.st_size;
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd >= 0) {
		unlink(path);
		errno = posix_fallocate(fd, 0, size);
		if (!errno)
			return fd;
	}
	error_set_errno(err, "nothing was changed, since %s has no room to record it",
			workspace->state);
	file_close(&fd);
	return -1;
}

bool landing_keep_trees(const struct landing *landing, const struct shadow_repo *repo,
			const struct run *run, GError **err)
{
	g_autofree char *name = g_strdup_printf("%s/%s-landing", run->name, landing->parts[0].job);
	g_autoptr(GArray) commits = landing_commits(landing);

	for (guint i = 1; i < commits->len; i++) {
		const struct commit_step *step = &g_array_index(commits, struct commit_step, i);
		if (!shadow_keep(repo, name, step->from, step->to, err))
			return false;
	}
	return shadow_keep(repo, name, landing->from, landing->to, err);
}

bool landing_begin(struct open_plan *open_plan, const GPtrArray *seen,
		   const struct landing *landing, GError **err)
{
	const struct record record = { RECORD_LANDING, landing->parts[0].job, .landing = landing };
	bool ok = true;

	if (!journal_lock(open_plan->journal, err))
		return false;
	for (guint i = 0; ok && seen && i < seen->len; i++)
		ok = result_edit_check_as_seen(open_plan, seen->pdata[i], err);
	if (ok && !landing->undo)
		accept_step_promise(open_plan, landing);
	ok = ok && journal_append(open_plan->journal, &record, FILE_DURABLE, err);
	journal_unlock(open_plan->journal);
	return ok;
}

bool landing_give_up(struct open_plan *open_plan, const char *id, GError *cause, GError **err)
{
	g_autofree char *reason = g_strconcat("could not be brought in: ", cause->message, NULL);
	const struct record record = { RECORD_LANDING, id, .reason = reason, .landing = NULL };

	accept_step_withdraw(open_plan, run_find(open_plan->run, id)->landing);
	journal_append(open_plan->journal, &record, FILE_DURABLE, NULL);
	g_propagate_error(err, cause);
	return false;
}

bool landing_end(struct open_plan *open_plan, const char *id, const char *reason, GError **err)
{
	const struct landing *landing = run_find(open_plan->run, id)->landing;
	const struct record record = { landing->undo ? RECORD_UNPASS : RECORD_PASS, id,
				       .reason = reason };
	g_autoptr(GError) error = NULL;

	if (!landing->undo)
		accept_step_promise(open_plan, landing);
	if (journal_append(open_plan->journal, &record, FILE_DURABLE, &error))
		return true;
	g_set_error(err, landing_domain(), LANDING_UNRECORDED,
		    "%s. That could not be recorded (%s); the next 'dshboard run' records it",
		    reason, error->message);
	return false;
}

GArray *landing_commits(const struct landing *landing)
{
	GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct commit_step));
	struct commit_step step = { landing->from, landing->to, landing->message };

	if (text_is(landing->from, landing->to))
		return steps;
	if (landing->squash || landing->undo)
		return g_array_append_val(steps, step);
	for (guint i = 0; i < landing->part_count; i++) {
		step.to = landing->parts[i].to;
		step.message = landing->parts[i].message;
		if (!text_is(step.from, step.to))
			g_array_append_val(steps, step);
		step.from = step.to;
	}
	return steps;
}

char *landing_revert_message(const struct landing *landed)
{
	g_autoptr(GArray) commits = landing_commits(landed);
	const char *original = text_or(landed->message, "");
	GString *message = g_string_new(NULL);

	g_string_printf(message, "Revert \"%.*s\"", (int)strcspn(original, "\n"), original);
	if (commits->len > 1)
		g_string_append_printf(message, " and %u more", commits->len - 1);
	return g_string_free(message, FALSE);
}

struct landing landing_reverse(const struct landing *landed, const char *message)
{
	return (struct landing){ .target = landed->target,
				 .parts = landed->parts,
				 .part_count = landed->part_count,
				 .message = message,
				 .undo = true };
}
