#include "model/outage.h"

#include "base/clock.h"
#include "base/file.h"

#include <unistd.h>

/*
 * The path of an empty file whose time is that of the endpoint's last answer. The model is part of
 * the name, because a server may serve one model and lack another.
 */
static char *answer_path(const struct workspace *workspace, const struct endpoint *endpoint)
{
	g_autofree char *identity = g_strconcat(endpoint->base_url, "\n", endpoint->model, NULL);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);

	return workspace_path(workspace, "endpoints/%.16s", hash);
}

/* In nanoseconds, or 0 if it has never answered. */
static gint64 last_answer_time(const char *path)
{
	struct stat st;

	if (stat(path, &st) != 0)
		return 0;
	return (gint64)st.st_mtim.tv_sec * 1000000000 + st.st_mtim.tv_nsec;
}

void outage_note_answer(const struct workspace *workspace, const struct endpoint *endpoint)
{
	g_autofree char *path = answer_path(workspace, endpoint);
	autofd int fd = file_open_log(path, NULL);

	if (fd >= 0)
		futimens(fd, NULL);
}

gint64 outage_time_left(const struct outage *outage, const struct config *config)
{
	return MAX(config->outage_timeout_ms - (clock_ticks() - outage->since), 0);
}

enum outage_verdict outage_judge(struct outage *outage, const struct workspace *workspace,
				 const struct endpoint *endpoint, const struct model_reply *reply)
{
	g_autofree char *path = answer_path(workspace, endpoint);
	const gint64 last_answer = last_answer_time(path);

	if (reply->outcome != MODEL_DOWN || !last_answer || !workspace->config->outage_timeout_ms)
		return OUTAGE_NONE;

	/*
	 * An outage may begin in the middle of an answer. But if the endpoint has begun to answer
	 * since then, or has answered another request, it is up and this request is at fault.
	 */
	const bool is_up = outage->since && (reply->accepted || last_answer != outage->last_answer);
	outage->last_answer = last_answer;
	if (is_up)
		return OUTAGE_NONE;
	if (!outage->since)
		outage->since = clock_ticks();
	if (outage_time_left(outage, workspace->config))
		return OUTAGE_GOES_ON;
	unlink(path);
	return OUTAGE_TOO_LONG;
}
