/* Operations on a result that waits. */
#include "ops/progress.h"

#include "base/text.h"
#include "engine/accept.h"
#include "engine/decide.h"
#include "engine/evidence.h"
#include "worker/roster.h"
#include "worker/vault.h"

#include <fcntl.h>
#include <stdio.h>

static bool result(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	g_auto(Target) t = { 0 };
	const struct job *job = target_open(&t, session, json_string(args, "id"), err)
					? decide_find(t.docket, t.job, err)
					: NULL;

	if (!job || !job->result)
		return job && fail(err, ERR_FAILED, "%s has no result yet; it is %s", job->id,
				   state_names[job->state]);
	reply->json = evidence_gather(t.desk, t.docket->run, job);
	evidence_describe(reply->text, reply->json);
	return true;
}

struct patch_sink {
	struct sink sink;
	GString *text;
	int fd;
};

static bool take_patch(const struct sink *sink, struct span bytes)
{
	const struct patch_sink *to = (const struct patch_sink *)sink;

	return to->fd >= 0 ? file_write_all(to->fd, bytes)
			   : g_string_append_len(to->text, bytes.start, (gssize)bytes.len) != NULL;
}

/* Trees never change, so a diff that was written once stays right. */
static bool save_patch(const struct vault *vault, const char *from, const char *to,
		       struct reply *reply, GError **err)
{
	g_autofree char *path =
		workspace_path(vault->workspace, "diffs/%.16s-%.16s.diff", from, to);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *temp = g_strconcat(path, ".XXXXXX", NULL);

	reply->json = json_object("path", path, NULL);
	if (file_exists(path))
		return true;
	file_remove_tree(folder);
	autofd int fd = file_make_folder(folder, 0700, NULL)
				? g_mkstemp_full(temp, O_WRONLY | O_CLOEXEC, 0600)
				: -1;
	const struct patch_sink sink = { { take_patch }, NULL, fd };
	if (fd < 0)
		return fail_errno(err, "cannot write %s", temp);
	return vault_patch(vault, from, to, &sink.sink, err) &&
	       ((file_write_all(fd, span_of("\n")) && rename(temp, path) == 0) ||
		fail_errno(err, "cannot write %s", path));
}

static bool diff(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	g_auto(Target) t = { 0 };
	const struct job *job = target_open(&t, session, json_string(args, "id"), err)
					? decide_find(t.docket, t.job, err)
					: NULL;
	const struct entry *earlier = job && job->results ? job->results->earlier : NULL;

	if (!job)
		return false;
	if (!json_has(job->result, "tree")) {
		reply_notice(reply,
			     job->spec->writes ? "%s has no saved work yet"
					       : "%s is read-only, so it changes nothing",
			     job->id);
		return true;
	}
	if (json_bool(args, "lastRound", false) && !(earlier && json_has(earlier->record, "tree")))
		return fail(err, ERR_FAILED, "%s has had only one round", job->id);

	g_autoptr(Vault) vault = vault_open(session->workspace, err);
	const char *base = json_string(job->result, "base"), *to = json_string(job->result, "tree");
	g_auto(Blend) before = { 0 };
	/* The earlier round is carried onto the same base, so that only the worker's changes show.
	 */
	if (!vault || (earlier && json_bool(args, "lastRound", false) &&
		       !vault_merge(vault, json_string(earlier->record, "base"), base,
				    json_string(earlier->record, "tree"), &before, err)))
		return false;
	const char *from = before.tree ? before.tree : base;
	const struct patch_sink collected = { { take_patch }, reply->text, -1 };
	if (json_bool(args, "toFile", false))
		return save_patch(vault, from, to, reply, err);
	return vault_patch(vault, from, to, session->output ? session->output : &collected.sink,
			   err);
}

static bool accept(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	g_auto(Target) t = { 0 };

	if (!target_open(&t, session, json_string(args, "id"), err))
		return false;
	g_autofree char *label = g_strconcat("accept ", t.job, NULL);
	const struct acceptance_order order = { t.job, json_string(args, "message"),
						json_string(args, "tree"),
						json_bool(args, "force", false), session->cancel };
	if (!accept_result(t.desk, t.docket, &order, err) ||
	    !target_settle(&t, &(struct author){ label, session_by(session), session->id, t.job },
			   reply, err))
		return false;
	return !t.docket->run->counts[STATE_QUEUED] || progress_hand_over(session, reply, err);
}

static cJSON *advisor_spec(const struct job *job)
{
	g_autofree char *title = g_strconcat("Advise on ", job->id, NULL);
	g_autofree char *prompt = g_strdup_printf(
		"Judge the result of this task:\n%s\n%s", job->spec->title,
		text_or(job->spec->prompt,
			text_or(job->spec->run,
				text_or(json_string(job->spec->json, "notes"), ""))));
	cJSON *spec = json_object("title", title, "prompt", prompt, "role",
				  task_role_names[AS_REVIEWER], "subject", job->id, NULL);

	json_set_int(spec, "resultAt", json_int(job->result, "at", 0));
	json_set_copy(spec, "acceptance", job->spec->criteria);
	return spec;
}

static bool review(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	g_auto(Target) t = { 0 };
	g_autoptr(Roster) roster = roster_new(session->workspace->config);
	const struct job *job = target_open(&t, session, json_string(args, "id"), err)
					? decide_find(t.docket, t.job, err)
					: NULL;

	if (!job || job->state != STATE_REVIEW)
		return job && fail(err, ERR_FAILED, "%s is %s; advice is for a result in review",
				   job->id, state_names[job->state]);
	g_autofree char *id = g_strconcat(job->id, EVIDENCE_ADVICE, NULL);
	if (!roster_assign(roster, &(struct spec){ .role = AS_NONE }, DUTY_ADVISOR, NULL,
			   &(struct assignment){ 0 }, err) ||
	    !decide_ask(t.docket, id, DUTY_ADVISOR, advisor_spec(job), NULL, err) ||
	    !progress_see_through(session, id, reply, err))
		return false;
	journal_read(t.docket->journal);

	const struct job *advisor = run_find(t.docket->run, id);
	if (advisor->state > STATE_RUNNING && advisor->state != STATE_PASSED)
		return fail(err, advisor->state == STATE_FAILED ? ERR_FAILED : ERR_WAITING,
			    "no advice on %s: %s", t.job, text_or(advisor->reason, "stopped"));
	return result(session, args, reply, err);
}

static bool drop(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	g_auto(Target) t = { 0 };
	g_auto(GStrv) paths = json_texts(json_get(args, "paths"));

	return target_open(&t, session, json_string(args, "id"), err) &&
	       accept_drop(t.docket, t.job, text_list(paths), err) &&
	       target_settle(&t, NULL, reply, err);
}

static bool open_result(const struct session *session, const cJSON *args, struct reply *reply,
			GError **err)
{
	g_auto(Target) t = { 0 };

	if (!target_open(&t, session, json_string(args, "id"), err))
		return false;
	if (json_bool(args, "done", false))
		return accept_take_back(t.docket, t.job, err) &&
		       target_settle(&t, NULL, reply, err);

	g_autofree char *path = accept_open(t.docket, t.job, err);
	if (!path)
		return false;
	reply->json = json_object("path", path, NULL);
	g_string_printf(reply->text, "%s\n", path);
	return true;
}

const struct op result_ops[] = {
	{ "result", NULL,
	  "Show a result: each criterion with the worker's claim, our checks and the changed files",
	  ARGS(ARG_ID("The task")), .run = result },
	{ "diff", NULL, "Show what a worker changed",
	  ARGS(ARG_ID("The task"),
	       { "lastRound", ARG_FLAG, .flag = "last-round",
		 .help = "Only since the round before" },
	       { "toFile", ARG_FLAG, .help = "Give the path of a file that holds it" }),
	  .run = diff },
	{ "review", NULL, "Ask the main model for its advice on a result", ARGS(ARG_ID("The task")),
	  .least = ACTOR_SCRIPT, .run = review },
	{ "accept", NULL, "Accept a result, and bring its changes into the checkout",
	  ARGS(ARG_ID("The task"),
	       { "message", ARG_LONG_TEXT, .flag = "message", .value = "TEXT", .letter = 'm',
		 .help = "The commit's message" },
	       { "force", ARG_FLAG, .flag = "force", .help = "Although a verify command fails" },
	       { "tree", .help = "Only if this is still its result" }),
	  .least = ACTOR_PERSON, .run = accept },
	{ "drop", NULL, "Take files out of a result",
	  ARGS(ARG_ID("The task"), { "paths", ARG_LIST, ARG_REQUIRED, .value = "PATH",
				     .help = "From the workspace's root" }),
	  .least = ACTOR_SCRIPT, .run = drop },
	{ "open", NULL, "Print a folder that holds a result's files, to look at or edit",
	  ARGS(ARG_ID("The task"),
	       { "done", ARG_FLAG, .flag = "done",
		 .help = "Make that folder's content the result, and remove it" }),
	  .least = ACTOR_SCRIPT, .run = open_result },
	{ 0 },
};
