#include "review/pulls/feedback.h"

#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"

/* A round holds this much at most, and the rest of the comments wait for the next. */
#define MAX_LOGS 3
#define MAX_JOBS 20
#define MAX_COMMENTS 50
#define MAX_LOG 4000	 /* bytes */
#define MAX_COMMENT 4000 /* bytes, as for a job's summary */
#define MAX_NAME 200	 /* bytes */

struct collection {
	struct pull_session *session;
	const struct run *run;
	struct pull *pull;
	const struct pull *before; /* it has the texts that were made at the last reading */
	char **secrets;
};

static bool mentions_work_of(const struct job *job, const char *text)
{
	for (const struct result_list *entry = job->accepted_results; entry; entry = entry->earlier)
		for (guint i = 0; entry->result->files && i < entry->result->files->count; i++)
			if (strstr(text, entry->result->files->items[i].path))
				return true;
	return false;
}

/*
 * The last writer that changed a file which the text names, or else the last of all. A command
 * cannot be spoken to.
 */
static const char *choose_task(const struct collection *c, const char *text)
{
	const struct job *last = NULL;
	const struct job *named = NULL;

	for (char **id = c->pull->tasks; *id; id++) {
		const struct job *job = run_find(c->run, *id);
		if (!job || job->spec->run || !job_pull(job) ||
		    !text_is(job_pull(job)->branch, c->pull->branch))
			continue;
		last = job;
		if (mentions_work_of(job, text))
			named = job;
	}
	if (named)
		return named->id;
	return last ? last->id : NULL;
}

/* Every line gets a mark, so that none can pass for our own words. */
static void append_quoted(GString *out, const char *text, size_t limit)
{
	g_autofree char *plain = text_with_line_feeds(text, strlen(text));
	g_autofree char *clean = text_clean(g_strstrip(plain), TEXT_BLOCK);
	g_autofree char *cut = text_cut(clean, limit);
	g_auto(GStrv) lines = g_strsplit(cut, "\n", 0);

	for (char **line = lines; *line; line++)
		g_string_append_printf(out, "\n> %s", *line);
}

static char *as_name(const char *text)
{
	g_autofree char *line = text_clean(text, TEXT_LINE);

	return text_cut(line, MAX_NAME);
}

static void add(const struct collection *c, const char *key, const char *about, GString *text)
{
	mask_for_model(text_list(c->secrets), text);
	pull_add_feedback(c->pull, key, choose_task(c, text_or(about, text->str)), text->str);
}

/* A log is fetched once, however long it waits. */
static bool keep_earlier(const struct collection *c, const char *key)
{
	for (guint i = 0; i < c->before->feedback->len; i++) {
		const struct feedback *earlier = pull_feedback_at(c->before, i);
		if (!text_is(earlier->key, key))
			continue;
		pull_add_feedback(c->pull, key, earlier->task, earlier->text);
		return true;
	}
	return false;
}

/* A log that is gone or hidden is said to be so. One that may yet come is asked for again. */
static bool append_log(const struct collection *c, const struct failed_job *job, GString *text,
		       GError **err)
{
	struct forge_client *client = c->session->client;
	g_autoptr(GError) error = NULL;
	g_autofree char *log = pulls_read_log(client, job, MAX_LOG, &error);

	if (log) {
		g_string_append(text, "\nIts log:");
		append_quoted(text, log, MAX_LOG);
		return true;
	}
	if (client->halted || client->status == 0 || client->status >= 500) {
		g_propagate_error(err, g_steal_pointer(&error));
		return false;
	}
	g_string_append(text, "\nIts log could not be read.");
	return true;
}

static bool add_failed_jobs(const struct collection *c, const GArray *jobs, GError **err)
{
	for (guint i = 0; i < jobs->len && c->pull->feedback->len < MAX_JOBS; i++) {
		const struct failed_job *job = &g_array_index(jobs, struct failed_job, i);
		if (run_has_sent_feedback(c->run, c->pull, job->key) || keep_earlier(c, job->key))
			continue;
		g_autofree char *name = as_name(job->name);
		g_autoptr(GString) text = g_string_new(NULL);
		g_string_printf(text, "The CI job \"%s\" failed.", name);
		append_quoted(text, job->summary, MAX_COMMENT);
		if (job->log_url && c->pull->feedback->len < MAX_LOGS &&
		    !append_log(c, job, text, err))
			return false;
		add(c, job->key, NULL, text);
	}
	return true;
}

static void add_comments(const struct collection *c, const GArray *comments)
{
	const guint limit = c->pull->feedback->len + MAX_COMMENTS;

	for (guint i = 0; i < comments->len && c->pull->feedback->len < limit; i++) {
		const struct pull_comment *comment =
			&g_array_index(comments, struct pull_comment, i);
		if (run_has_sent_feedback(c->run, c->pull, comment->key))
			continue;
		g_autofree char *author = as_name(comment->author);
		g_autofree char *path = as_name(text_or(comment->path, ""));
		g_autoptr(GString) text = g_string_new(NULL);
		g_string_printf(text, "%s %s", author,
				comment->verdict == PULL_CHANGES_REQUESTED ? "asks for changes"
									   : "comments");
		if (*path)
			g_string_append_printf(text, " on %s", path);
		if (*path && comment->line)
			g_string_append_printf(text, ", line %" G_GINT64_FORMAT, comment->line);
		g_string_append_c(text, ':');
		append_quoted(text, comment->text, MAX_COMMENT);
		add(c, comment->key, comment->path, text);
	}
}

bool feedback_collect(struct pull_session *session, const struct run *run, struct pull *pull,
		      const struct pull_news *news, GError **err)
{
	g_autoptr(Pull) before = pull_copy(pull);
	g_auto(GStrv) secrets = secrets_known(session->repo->workspace->config);
	const struct collection collection = { session, run, pull, before, secrets };

	g_array_set_size(pull->feedback, 0);
	if (!add_failed_jobs(&collection, news->failed_jobs, err))
		return false;
	add_comments(&collection, news->comments);
	return true;
}
