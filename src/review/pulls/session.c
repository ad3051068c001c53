#include "review/pulls/session.h"

#include "base/text.h"

#include <errno.h>

#define LOCK_PATIENCE_MS 100 /* between two looks at whether the wait is cancelled */

/* The only progress is a wait of some seconds for a rate limit, which is not worth a line here. */
static void ignore_progress(const struct observer *observer, const char *line)
{
	(void)observer;
	(void)line;
}

struct pull_session *pull_session_new(const struct event *cancel)
{
	struct pull_session *session = g_new(struct pull_session, 1);

	*session = (struct pull_session){ .observer = { ignore_progress, cancel },
					  .origin = { .remote = ORIGIN, .cancel = cancel },
					  .upstream = { .remote = ORIGIN, .cancel = cancel },
					  .lock = -1 };
	return session;
}

static int open_lock(const struct workspace *workspace, GError **err)
{
	g_autofree char *path = workspace_path(workspace, "pulls/lock");

	return file_open_log(path, err);
}

bool pull_session_try_lock(struct pull_session *session, const struct workspace *workspace)
{
	session->lock = open_lock(workspace, NULL);
	return session->lock >= 0 && file_lock_within(session->lock, 0);
}

bool pull_session_lock(struct pull_session *session, const struct workspace *workspace,
		       GError **err)
{
	session->lock = open_lock(workspace, err);
	if (session->lock < 0)
		return false;
	while (!file_lock_within(session->lock, LOCK_PATIENCE_MS)) {
		if (errno != EWOULDBLOCK)
			return fail_errno(err, "cannot lock the pull requests in %s",
					  workspace->state);
		if (event_raised(session->observer.cancel))
			return fail(err, ERR_FAILED, "cancelled");
	}
	return true;
}

bool pull_session_connect(struct pull_session *session, const struct workspace *workspace,
			  GError **err)
{
	session->repo = shadow_open(workspace, err);
	if (!session->repo)
		return false;
	if (!session->repo->top)
		return fail(err, ERR_FAILED,
			    "this is not a git repository, so it has no pull requests");
	session->origin.repo = session->upstream.repo = session->repo;
	session->repository = forge_repository_open(workspace, err);
	if (!session->repository)
		return false;
	session->client = forge_client_new(session->repository, &session->observer, err);
	if (!session->client)
		return false;
	session->client->again = "try again";
	return true;
}

void pull_session_free(struct pull_session *session)
{
	if (!session)
		return;
	forge_client_free(session->client);
	forge_repository_free(session->repository);
	shadow_free(session->repo);
	g_free(session->fork);
	g_free(session->upstream_name);
	file_close(&session->lock);
	g_free(session);
}

bool pull_session_check_owns(const struct pull_session *session, const struct pull *pull,
			     GError **err)
{
	g_autofree char *configured = pulls_repository_name(session->client);

	if (text_is(configured, pull->repository))
		return true;
	return fail(err, ERR_CONFLICT, "its pull request is in %s, and sync is set to %s",
		    pull->repository, configured);
}

bool pull_record(struct open_plan *open_plan, const struct pull *pull, GError **err)
{
	const struct pull *known = run_find_pull(open_plan->run, pull->branch);

	if (known && pull_equal(known, pull))
		return true;
	return journal_append(open_plan->journal, &(struct record){ RECORD_PULL, .pull = pull },
			      FILE_DURABLE, err);
}
