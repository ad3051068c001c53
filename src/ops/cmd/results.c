/* Operations on a result that waits. */
#include "ops/status.h"

#include "base/text.h"
#include "forge/repository.h"
#include "board/undo/history.h"
#include "git/shadow_repo.h"
#include "ops/cmd/choose.h"
#include "ops/cmd/diff.h"
#include "ops/cmd/named_results.h"
#include "ops/cmd/plan_results.h"
#include "ops/job_ref.h"
#include "ops/run_scheduler.h"
#include "ops/viewing.h"
#include "plan/parallel/tries.h"
#include "plan/result.h"
#include "plan/whole/waiting.h"
#include "review/accept.h"
#include "review/edit_result.h"
#include "review/evidence.h"
#include "review/pulls/acceptance.h"
#include "review/shell.h"
#include "review/stack/by_checks.h"
#include "review/target/choice.h"
#include "run/card_sync.h"
#include "run/decisions.h"
#include "run/steps/accept_step.h"
#include "worker/catalog.h"

#define MAX_LABEL_PATHS 80

/* Opens the job, and asks the gate whether the session may decide this about it. */
static bool open_for(enum decision decision, struct job_ref *ref, const struct session *session,
		     const cJSON *args, GError **err)
{
	if (!job_ref_open(ref, session, json_string(args, "id"), err) ||
	    !decide_find(ref->open_plan, ref->job, err))
		return false;
	return decide_allowed(ref->plan_set, ref->open_plan,
			      &(struct decision_request){ session->actor, decision, ref->job },
			      err);
}

static bool result(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	g_auto(JobRef) ref = { 0 };
	g_auto(ResultFacts) facts = { 0 };

	if (!job_ref_open_to_show(&ref, session, json_string(args, "id"), err))
		return false;
	if (names_plan_results(&ref))
		return plan_results_show(session, &ref, args, reply, err);

	const struct job *job = plan_results_find_job(&ref, err);
	if (!job)
		return false;
	if (!job->result)
		return fail(err, ERR_FAILED, "%s has no result yet; it is %s", job->id,
			    state_names[job->state]);
	facts_init(&facts, ref.plan_set, ref.open_plan->run, job);
	facts.for_model = session->actor == ACTOR_MODEL;
	reply->evidence = evidence_new(&facts);
	if (!json_bool(args, "evidenceOnly", false)) {
		reply->json = facts_json(&facts);
		document_append_text(reply->text, &reply->evidence->document);
	}
	if (!json_bool(args, "unseen", false))
		viewing_note(session, ref.open_plan->run, job->id, facts.rev);
	return true;
}

/* For a result that has landed although what comes after has failed. That is still a success. */
static bool reply_landed(const struct job_ref *ref, const char *reason, struct reply *reply)
{
	reply->json = json_object("id", ref->job, "plan", ref->open_plan->run->id, "state",
				  state_names[STATE_PASSED], "reason", reason, NULL);
	g_string_append_printf(reply->text, "%s %s\n", ref->job, reason);
	return true;
}

/* Adds what became of each result to the reply, which has the plan's status. */
static void reply_accepted_plan(const struct run *run, const struct named_results *named,
				struct reply *reply)
{
	const char *reason = run_find(run, named->last)->reason;

	json_set_string(reply->json, "reason", reason);
	for (guint i = 0; i < named->results->len; i++) {
		const char *id = g_array_index(named->results, struct ordered_result, i).job;
		json_push(reply->json, "accepted", cJSON_CreateString(id));
		g_string_append_printf(reply->text, "%s%s", i > 0 ? ", " : "", id);
	}
	g_string_append_printf(reply->text, " %s\n", reason);
}

/* A branch may be pushed, so nothing follows a person's acceptance onto one unseen. */
static bool is_in_checkout(const struct job *job)
{
	return job->landed && job->landed->target.kind == LANDING_IN_CHECKOUT;
}

/* The step is noted before the push, so that an acceptance whose push fails can be undone. */
static bool settle_acceptance(const struct session *session, struct job_ref *ref,
			      const struct named_results *named, struct pull_acceptance *pull,
			      struct reply *reply, GError **err)
{
	g_autoptr(GError) error = NULL;
	const bool noted = accept_step_write(ref->plan_set, ref->open_plan, named->last,
					     session_by(session), &error);

	if (!pull_acceptance_publish(pull, err))
		return false;
	if (!noted || !job_ref_settle(ref, NULL, reply, &error)) {
		g_autofree char *reason = g_strdup_printf(
			"%s. Its card could not be moved: %s",
			run_find(ref->open_plan->run, named->last)->reason, error->message);
		return reply_landed(ref, reason, reply);
	}
	if (!named->task)
		reply_accepted_plan(ref->open_plan->run, named, reply);
	else if (is_in_checkout(run_find(ref->open_plan->run, named->task)))
		accept_by_checks(ref->plan_set, ref->open_plan, named->task, session->cancel,
				 reply->text);
	if (!ref->open_plan->run->counts[STATE_QUEUED])
		return true;
	return ensure_scheduler(session, reply, err);
}

static bool accept_named(const struct session *session, struct job_ref *ref, const cJSON *args,
			 struct pull_acceptance *pull, struct reply *reply, GError **err)
{
	const struct run *run = ref->open_plan->run;
	g_auto(NamedResults) named = { 0 };
	g_auto(ChosenTarget) chosen = { 0 };
	g_autoptr(GError) error = NULL;

	if (!named_results_read(&named, session, ref, args, err) ||
	    !target_choose(&chosen, session->workspace, run, run_find(run, named.task), &pull->wish,
			   err))
		return false;
	struct acceptance_order order = {
		.results = &g_array_index(named.results, struct ordered_result, 0),
		.count = named.results->len,
		.squash_message = named.squash_message,
		.force = json_bool(args, "force", false),
		.skip_hook = json_bool(args, "skipHook", false),
		.cancel = session->cancel,
		.target = chosen.target,
	};
	if (!pull_acceptance_prepare(pull, &order, err))
		return false;
	if (accept_result(ref->plan_set, ref->open_plan, &order, &error))
		return settle_acceptance(session, ref, &named, pull, reply, err);
	if (accept_has_landed(error))
		return reply_landed(ref, error->message, reply);
	g_propagate_error(err, g_steal_pointer(&error));
	return false;
}

static bool finish_or_accept(const struct session *session, struct job_ref *ref, const cJSON *args,
			     struct pull_acceptance *pull, struct reply *reply, GError **err)
{
	bool finished = false;

	if (!pull_acceptance_finish_earlier(pull, &finished, err))
		return false;
	if (finished)
		return job_ref_settle(ref, NULL, reply, err);
	return accept_named(session, ref, args, pull, reply, err);
}

static bool enable_sync(const struct session *session, GError **err)
{
	g_autoptr(ForgeRepository) repository =
		forge_repository_enable(session->workspace, NULL, err);

	return repository != NULL;
}

/* The number of the try that is the task's result, or 0. */
static int chosen_try_of(const struct job_ref *ref)
{
	const struct job *job = run_find(ref->open_plan->run, ref->job);

	if (!job)
		return 0;
	return tries_task(ref->open_plan->run, job)->chosen_try;
}

static bool accept(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	g_auto(JobRef) ref = { 0 };
	g_autoptr(GString) published = g_string_new(NULL);

	if (!job_ref_open(&ref, session, json_string(args, "id"), err))
		return false;
	const int try_before = chosen_try_of(&ref);
	if (!choose_named_try(session, &ref, args, DECIDE_ACCEPT, reply, err))
		return false;
	if (json_bool(args, "enable", false) && !enable_sync(session, err))
		return false;
	g_auto(PullAcceptance) pull = { .open_plan = ref.open_plan,
					.task = is_plan_id(ref.job) ? NULL : ref.job,
					.wish = target_wish_from_json(args),
					.cancel = session->cancel,
					.said = published,
					.notice = reply->notice };
	if (!finish_or_accept(session, &ref, args, &pull, reply, err)) {
		/* The attempt may have found a pull request ended, which moves cards. */
		if (pull.session)
			cards_sync(ref.plan_set, NULL, NULL);
		if (chosen_try_of(&ref) != try_before)
			g_prefix_error(err,
				       "try %d is now the result of %s, but: ", chosen_try_of(&ref),
				       ref.job);
		return false;
	}
	g_string_append(reply->text, published->str);
	if (published->len)
		json_set_string(reply->json, "published", g_strchomp(published->str));
	return true;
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

	json_set_int(spec, "resultAt", job_result_time(job));
	json_set_copy(spec, "acceptance", job->spec->criteria);
	return spec;
}

static bool review(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	g_auto(JobRef) ref = { 0 };
	g_autoptr(WorkerCatalog) catalog = catalog_new(session->workspace->config);

	if (!open_for(DECIDE_ADVISE, &ref, session, args, err))
		return false;
	const struct job *job = run_find(ref.open_plan->run, ref.job);
	g_autofree char *id = g_strconcat(job->id, ADVISOR_SUFFIX, NULL);
	if (!catalog_assign(catalog, &(struct task_spec){ .role = AS_NONE }, JOB_ADVISOR, NULL,
			    &(struct assignment){ 0 }, err) ||
	    !decide_ask(ref.open_plan, id, JOB_ADVISOR, advisor_spec(job), NULL, err) ||
	    !run_or_hand_over(session, id, reply, err))
		return false;
	journal_read(ref.open_plan->journal);

	const struct job *advisor = run_find(ref.open_plan->run, id);
	if (state_has_ended(advisor->state) && advisor->state != STATE_PASSED)
		return fail(err, advisor->state == STATE_FAILED ? ERR_FAILED : ERR_WAITING,
			    "no advice on %s: %s", ref.job, text_or(advisor->reason, "stopped"));
	/* An interface shows the advice on its sheet, and not this reply. */
	g_autoptr(cJSON) showing = json_object("id", ref.job, NULL);
	json_set_bool(showing, "unseen", session->id != NULL);
	return result(session, showing, reply, err);
}

/* Whoever had seen the result `before` their own change need not look again. */
static bool settle_amendment(const struct session *session, struct job_ref *ref, const char *before,
			     struct reply *reply, GError **err)
{
	const struct viewing viewing = viewing_of(session, ref->open_plan->run, ref->job);
	g_autofree char *after = job_ref_result_rev(ref, ref->job);

	shown_follow(&viewing, before, after);
	if (!job_ref_settle(ref, NULL, reply, err))
		return false;
	/* What stands on the result is queued to be merged and checked again. */
	if (text_is(before, after) || !ref->open_plan->run->counts[STATE_QUEUED])
		return true;
	return ensure_scheduler(session, reply, err);
}

static char *label_of_drop(const struct drop_order *order)
{
	g_autofree char *paths = text_join(order->paths, ", ");
	g_autofree char *shown = text_cut(paths, MAX_LABEL_PATHS);

	if (order->hunk)
		return g_strdup_printf("drop hunk %u of %s from %s", order->hunk, shown,
				       order->job);
	return g_strdup_printf("drop %s from %s", shown, order->job);
}

static bool drop(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	g_auto(JobRef) ref = { 0 };
	g_auto(GStrv) paths = json_texts(json_get(args, "paths"));
	const gint64 hunk = json_int(args, "hunk", 0);

	if (json_has(args, "hunk") && (hunk < 1 || hunk > G_MAXINT || g_strv_length(paths) != 1))
		return fail(err, ERR_USAGE, "--hunk takes one path, whose hunks count from 1");
	if (!open_for(DECIDE_EDIT_RESULT, &ref, session, args, err))
		return false;

	g_autofree char *rev = job_ref_result_rev(&ref, ref.job);
	g_autofree char *before = g_strdup(
		text_or(json_string(args, "tree"), run_find(ref.open_plan->run, ref.job)->tree));
	const struct drop_order order = { ref.job, text_list(paths), (guint)hunk, before };
	if (!result_drop(ref.open_plan, &order, err))
		return false;

	const struct dropped dropped = { ref.job, before,
					 run_find(ref.open_plan->run, ref.job)->tree };
	g_autofree char *label = label_of_drop(&order);
	session_note_dropped(session, label, &dropped, reply);
	return settle_amendment(session, &ref, rev, reply, err);
}

static bool open_result(const struct session *session, const cJSON *args, struct reply *reply,
			GError **err)
{
	g_auto(JobRef) ref = { 0 };

	if (!open_for(DECIDE_EDIT_RESULT, &ref, session, args, err))
		return false;
	g_autofree char *before = job_ref_result_rev(&ref, ref.job);
	if (json_bool(args, "done", false))
		return result_take_edits(ref.open_plan, ref.job, err) &&
		       settle_amendment(session, &ref, before, reply, err);

	const enum opened_parts parts =
		json_bool(args, "filesOnly", false) ? OPEN_FILES : OPEN_TO_BUILD;
	g_autofree char *path = result_open_folder(ref.open_plan, ref.job, parts, err);
	if (!path)
		return false;
	reply->json = json_object("path", path, NULL);
	g_string_printf(reply->text, "%s\n", path);
	return true;
}

static bool shell(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	g_auto(JobRef) ref = { 0 };
	struct result_shell_outcome outcome = { 0 };

	/* An interface has the terminal itself, so it runs this as a command of its own. */
	if (session->id)
		return fail(err, ERR_USAGE, "here, use :sandbox-shell on the result's sheet");
	if (!open_for(DECIDE_EDIT_RESULT, &ref, session, args, err) ||
	    !result_shell(ref.open_plan, ref.job, session->cancel, &outcome, err))
		return false;
	reply->json = json_object("id", ref.job, NULL);
	json_set_bool(reply->json, "edited", outcome.edited);
	json_set_int(reply->json, "exitStatus", outcome.exit.status);
	if (outcome.edited)
		reply_notice(reply, "your edits are kept; 'dshboard open %s --done' takes them in",
			     ref.job);
	/* A person's last command says nothing about the session, but that of a script does. */
	if (outcome.exit.status != 0 && !isatty(STDIN_FILENO))
		reply->status = ERR_FAILED;
	return true;
}

const struct op result_ops[] = {
	{ "result", NULL,
	  "Show a result: each criterion with the worker's claim, our checks and the changed files",
	  ARGS(ARG_ID("The task, or a plan for all of its waiting results"),
	       { "unseen", ARG_FLAG, .help = "Nobody is looking, so it does not count as shown" },
	       { "evidenceOnly", ARG_FLAG, .help = "For a sheet, which needs no text or JSON" },
	       { "asLastSeen", ARG_FLAG, .help = "For a plan's sheet: do not read the checkout" }),
	  .run = result },
	{ "diff", NULL, "Show what a worker changed",
	  ARGS(ARG_ID("The task, or a plan for all of its waiting results"),
	       { "lastRound", ARG_FLAG, .flag = "last-round",
		 .help = "Only since the round before" },
	       { "toFile", ARG_FLAG, .help = "Give the path of a file that holds it" },
	       { "from", .help = "With toFile: a saved tree to compare, in place of the result" },
	       { "to", .help = "The tree to compare that with" }),
	  .run = diff_run },
	{ "review", NULL, "Ask the main model for its advice on a result", ARGS(ARG_ID("The task")),
	  .min_actor = ACTOR_SCRIPT, .run = review },
	{ "accept", NULL,
	  "Accept a result, and commit it in the checkout, on a branch or for a pull request",
	  ARGS(ARG_ID("The task, or a plan for all of its waiting results"),
	       { "squash", ARG_FLAG, .flag = "squash", .help = "For a plan: one commit in all" },
	       { "overrule", ARG_FLAG,
		 .help = "For a plan: although a task objects or is unfinished" },
	       { "message", ARG_LONG_TEXT, .flag = "message", .value = "TEXT", .letter = 'm',
		 .help = "The commit's message" },
	       { "branch", .flag = "branch", .value = "NAME",
		 .help = "Commit to this branch, and leave the checkout alone" },
	       { "base", .flag = "base", .value = "REF",
		 .help = "Cut the branch from this commit" },
	       { "pr", ARG_FLAG, .flag = "pr",
		 .help = "Push a branch to origin, and open a pull request" },
	       { "withUnpushed", ARG_FLAG, .flag = "with-unpushed",
		 .help = "Your own unpushed commits go along" },
	       { "enable", ARG_FLAG, .flag = "enable",
		 .help = "If sync is off, turn it on for the repository in origin" },
	       { "checkout", ARG_FLAG, .flag = "checkout",
		 .help = "Land in the checkout, whatever the default is" },
	       { "try", ARG_NUMBER, .flag = "try", .value = "N",
		 .help = "This one of its tries, in place of the chosen one" },
	       { "skipHook", ARG_FLAG, .flag = "skip-hook",
		 .help = "Do not run the commit-msg hook" },
	       { "force", ARG_FLAG, .flag = "force",
		 .help = "Although a verify command fails, or a plan's task objects" },
	       { "rev", .flag = "if-rev", .value = "REV",
		 .help = "Only if this is still the rev that 'result --json' gives" }),
	  .min_actor = ACTOR_PERSON, .run = accept },
	{ "drop", NULL, "Take files, or one hunk, out of a result",
	  ARGS(ARG_ID("The task"),
	       { "paths", ARG_LIST, ARG_REQUIRED, .value = "PATH",
		 .help = "From the workspace's root" },
	       { "hunk", ARG_NUMBER, .flag = "hunk", .value = "N",
		 .help = "Only that file's Nth hunk in 'diff'" },
	       { "tree", .help = "Only if the result still has this tree" }),
	  .min_actor = ACTOR_SCRIPT, .run = drop },
	{ "open", NULL, "Print a folder that holds a result's files, to look at, build or edit",
	  ARGS(ARG_ID("The task"),
	       { "done", ARG_FLAG, .flag = "done",
		 .help = "Make that folder's content the result, and remove it" },
	       { "filesOnly", ARG_FLAG, .help = "Without the history and the ignored paths" }),
	  .min_actor = ACTOR_SCRIPT, .run = open_result },
	{ "shell", NULL, "Open a sandboxed shell in a result; 'open --done' takes its edits in",
	  ARGS(ARG_ID("The task")), .min_actor = ACTOR_PERSON, .run = shell },
	{ 0 },
};
