/* The decisions on the result sheet, and the comments and message that go with them. */
#include "tui/result/sheet.h"

#include "plan/whole/waiting.h"
#include "review/target/commit_hook.h"
#include "tui/conflicts.h"
#include "tui/drafts.h"
#include "tui/keys.h"
#include "tui/result/diff_ticks.h"
#include "tui/widgets/widgets.h"

#define MAX_QUOTED 200

static char *draft_key(const char *id)
{
	return g_strconcat(id, ".verdict", NULL);
}

const cJSON *result_draft(const struct app *app, const struct result_sheet *sheet)
{
	g_autofree char *key = draft_key(sheet->id);

	return drafts_get(app, key);
}

/* Takes `value`. */
static void save_in_draft(struct app *app, const char *name, cJSON *value)
{
	struct result_sheet *sheet = result_sheet_of(app);
	g_autofree char *key = draft_key(sheet->id);
	cJSON *draft = json_object("text", sheet->id, NULL);

	json_merge(draft, result_draft(app, sheet));
	json_set(draft, name, value);
	drafts_put(app, key, draft);
	result_sheet_refresh(app, &sheet->diff.view);
}

static cJSON *place_of(const struct patch *patch, guint row)
{
	g_autofree char *path = patch_path(patch, row);
	g_autofree char *code = patch_text(patch, row, MAX_QUOTED);
	cJSON *place = json_object("path", path, "code", code, NULL);

	json_set_int(place, "line", patch_at(patch, row)->number);
	return place;
}

static bool same_place(const cJSON *a, const cJSON *b)
{
	return json_int(a, "line", 0) == json_int(b, "line", 0) &&
	       text_is(json_string(a, "path"), json_string(b, "path")) &&
	       text_is(json_string(a, "code"), json_string(b, "code"));
}

const char *result_comment(const struct app *app, const struct diff_view *diff, guint row)
{
	const struct result_sheet *sheet = (const struct result_sheet *)diff;
	const cJSON *comments = json_get(result_draft(app, sheet), "comments"), *comment;

	if (!comments)
		return NULL;
	g_autoptr(cJSON) place = place_of(sheet->diff.patch, row);
	cJSON_ArrayForEach(comment, comments)
		if (same_place(comment, place))
			return json_string(comment, "text");
	return NULL;
}

static const char *why_not_accept_decided(const struct app *app)
{
	const struct plan_summary *plan = selection_of(app).plan;

	if (result_sheet_lost_task(app, result_sheet_of(app)))
		return "its task has left the board or its plan";
	if (!result_sheet_of(app)->is_whole)
		return why_cannot_decide(app, DECIDE_ACCEPT);
	if (!plan || !whole_is_waiting(plan->run))
		return "none of its results waits now";
	return why_not_writable(app);
}

const char *why_not_waiting(const struct app *app)
{
	const char *reason = why_not_accept_decided(app);

	if (reason)
		return reason;
	if (!result_sheet_of(app)->evidence)
		return "the result is still being read";
	return NULL;
}

const char *why_not_in_review(const struct app *app)
{
	if (result_sheet_of(app)->is_whole)
		return "that is done on the task's own sheet; open that first";
	return why_not_waiting(app);
}

static const char *why_not_on_code(const struct app *app)
{
	const char *reason = why_not_waiting(app);

	if (reason)
		return reason;
	if (!diff_view_in_file(&result_sheet_of(app)->diff))
		return "move into the diff first";
	return NULL;
}

const char *why_not_in_file(const struct app *app)
{
	return text_or(why_not_in_review(app), why_not_on_code(app));
}

static const char *why_not_stale(const struct app *app)
{
	return offered_if(result_sheet_of(app)->stale);
}

static void look_again(struct app *app)
{
	struct result_sheet *sheet = result_sheet_of(app);

	sheet->stale = sheet->diff.in_diff = false;
	sheet->diff.cursor = 0;
	/* Asking for the result is what records that it has been shown. */
	op_queue_start(app, (struct op_request){ "result", json_object("id", sheet->id, NULL),
						 .quiet = true });
}

/* What is rejected on a plan's sheet is one of its tasks. */
static const char *sheet_id_of(const struct app *app, const char *decided_id)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	const struct plan_summary *plan = selection_named(app, decided_id).plan;

	if (sheet && sheet->is_whole && plan && text_is(plan->run->id, sheet->id))
		return plan->run->id;
	return decided_id;
}

static void accept_now(struct app *app, const cJSON *args);

static void say_accepted(struct app *app, const char *id, const struct reply *reply)
{
	const char *reason = text_or(json_string(reply->json, "reason"), "accepted");
	g_auto(GStrv) notices = text_split(reply->notice->str, "\n");
	g_autofree char *remarks = g_strjoinv("; ", notices);

	app_say(app, TONE_INFO, "%s: %s%s%s", id,
		text_or(json_string(reply->json, "published"), reason), *remarks ? "; " : "",
		remarks);
}

static void decided(struct app *app, const struct op_outcome *outcome)
{
	const char *id = json_string(outcome->args, "id");
	const char *sheet_id = sheet_id_of(app, id);
	g_autofree char *key = draft_key(sheet_id);
	struct result_sheet *sheet = result_sheet_of(app);

	if (outcome->error) {
		if (outcome->context)
			keep_refused_text(app, outcome);
		if (!text_is(outcome->op, "accept"))
			return;
		if (error_code(outcome->error) == ERR_CONFLICT)
			known_conflicts_refresh(app);
		if (strstr(outcome->error->message, COMMIT_HOOK_REFUSED))
			result_show_hook_refusal(app, outcome);
		else
			result_offer_remedy(app, outcome, accept_now);
		return;
	}
	drafts_put(app, key, NULL);
	if (text_is(outcome->op, "accept"))
		diff_ticks_forget(app, id);
	/* The sheet stays while another view is open over it, because that view may need it. */
	if (sheet && text_is(sheet->id, sheet_id) && app_focus(app) == &sheet->diff.view)
		app_back(app);
	if (text_is(outcome->op, "reject")) {
		app_say(app, TONE_INFO, "sent %s back", id);
		app->message_task = g_intern_string(id);
	} else {
		say_accepted(app, id, outcome->reply);
	}
}

/* The gate has the rules. The sheet adds only that the person has seen what they accept. */
const char *why_not_acceptable(const struct app *app)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	const char *reason =
		result_sheet_shows_try(app) ? why_not_try_to_accept(app) : why_not_waiting(app);

	if (reason)
		return reason;
	if (sheet->stale)
		return "not accepted: the result changed while it was shown; look at it afresh";
	if (sheet->is_provisional)
		return RESULT_NOT_COMPARED;
	/* The gate's own advice names commands, and the sheet has keys for the same. */
	if (sheet->evidence->refusal && result_sheet_has_outside(sheet))
		return "it changed files outside its scopes; drop them, or widen the scopes";
	reason = text_or(sheet->evidence->refusal, why_not_settled(app));
	if (reason)
		return reason;
	if (diff_view_is_pending(&sheet->diff))
		return "the diff is still being made";
	return NULL;
}

static void accept_now(struct app *app, const cJSON *args)
{
	op_queue_start(
		app, (struct op_request){ "accept", cJSON_Duplicate(args, true), .done = decided });
}

/* What the person must be asked before the result is accepted, or NULL. The caller frees. */
static char *question_before_accepting(const struct result_sheet *sheet)
{
	const struct evidence *evidence = sheet->evidence;

	if (evidence->objection && evidence->has_failed_check)
		return g_strdup_printf("A check failed, and %s. Accept %s all the same?",
				       evidence->objection, sheet->id);
	if (evidence->objection)
		return g_strdup_printf("%s. Accept %s all the same?", evidence->objection,
				       sheet->id);
	if (evidence->has_failed_check)
		return g_strdup_printf("A check failed. Accept %s all the same?", sheet->id);
	return NULL;
}

void result_accept_shown(struct app *app, cJSON *more_args)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	const char *message = json_string(result_draft(app, sheet), "message");
	g_autoptr(cJSON) args = more_args;
	g_autofree char *question = question_before_accepting(sheet);

	json_set_string(args, "id", sheet->id);
	json_set_string(args, "rev", sheet->evidence->rev);
	/* A plan has one message, so a person who has reworded it wants one commit. */
	if (sheet->is_whole && message)
		json_set_bool(args, "squash", true);
	json_set_string(args, "message", message);
	json_set_bool(args, "force", sheet->evidence->has_failed_check);
	json_set_bool(args, "overrule", sheet->evidence->objection != NULL);
	if (question)
		confirm_open(app, question, accept_now, g_steal_pointer(&args));
	else
		accept_now(app, args);
}

static void accept_shown(struct app *app)
{
	result_accept_shown(app, cJSON_CreateObject());
}

static const char *why_not_rejectable(const struct app *app)
{
	if (result_sheet_of(app)->is_whole)
		return why_not_waiting(app);
	if (planner_question(selection_of(app).job))
		return "it asks a question, and has no result to send back";
	return why_cannot_decide(app, DECIDE_REJECT);
}

static bool is_comment_for(const struct result_sheet *sheet, const cJSON *comment, const char *task)
{
	if (!sheet->is_whole)
		return true;
	return text_is(result_sheet_writer(sheet, json_string(comment, "path")), task);
}

/* `text`, and then the comments on the task's files. The caller frees. */
static char *note_for(const struct app *app, const char *task, const char *text)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	GString *note = g_string_new(text);
	const cJSON *comment;

	cJSON_ArrayForEach(comment, json_get(result_draft(app, sheet), "comments")) {
		if (!is_comment_for(sheet, comment, task))
			continue;
		if (note->len)
			g_string_append(note, "\n\n");
		g_string_append_printf(note, "%s:%d\n> %s\n%s", json_string(comment, "path"),
				       (int)json_int(comment, "line", 0),
				       json_string(comment, "code"), json_string(comment, "text"));
	}
	return g_string_free(note, FALSE);
}

/* The context lists the tasks. */
static bool reject(struct app *app, const char *text, const cJSON *tasks)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	const cJSON *task;

	cJSON_ArrayForEach(task, tasks) {
		g_autofree char *note = note_for(app, task->valuestring, text);
		struct op_request request = {
			"reject", json_object("id", task->valuestring, "note", note, NULL),
			.done = decided
		};
		/* A plan's comments leave the draft as soon as one of its tasks has taken its own.
		 */
		if (sheet->is_whole && *note)
			request.context = cJSON_CreateString(note);
		else if (*text)
			request.context = cJSON_CreateString(text);
		if (!op_queue_try(app, request))
			return false;
	}
	return true;
}

static void ask_reject(struct app *app)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	g_auto(GStrv) tasks = result_sheet_tasks_to_reject(app, sheet);
	g_autofree char *names = g_strjoinv(", ", tasks);
	g_autofree char *label = g_strdup_printf("Send %s back: ", names);
	struct question question = { sheet->is_whole ? label : "Send back: ",
				     .example = "what is wrong", .answered = reject,
				     .context = json_from_texts(text_list(tasks)) };
	const struct job *first = selection_named(app, tasks[0]).job;

	if (first && job_asks_for_changes(first)) {
		question.label = "Send the findings to the writer: ";
		question.example = "anything to add";
		question.optional = true;
	} else if (json_has(result_draft(app, sheet), "comments")) {
		question.example = "anything to add to your comments";
		question.optional = true;
	}
	prompt_open(app, &question);
}

static void advise(struct app *app)
{
	op_queue_start(app, (struct op_request){
				    "review", json_object("id", result_sheet_of(app)->id, NULL) });
	app_say(app, TONE_INFO, "asked the main model; its advice will appear here");
}

static bool comment(struct app *app, const char *text, const cJSON *place)
{
	g_autoptr(cJSON) comments = cJSON_CreateArray();
	const cJSON *other;

	cJSON_ArrayForEach(other, json_get(result_draft(app, result_sheet_of(app)), "comments"))
		if (!same_place(other, place))
			cJSON_AddItemToArray(comments, cJSON_Duplicate(other, true));
	if (*text) {
		cJSON *own = cJSON_Duplicate(place, true);
		json_set_string(own, "text", text);
		cJSON_AddItemToArray(comments, own);
	}
	if (comments->child)
		save_in_draft(app, "comments", g_steal_pointer(&comments));
	else
		save_in_draft(app, "comments", NULL);
	return true;
}

static void ask_comment(struct app *app)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	const guint row = (guint)sheet->diff.cursor;

	prompt_open(app, &(struct question){ "Comment: ", result_comment(app, &sheet->diff, row),
					     .context = place_of(sheet->diff.patch, row),
					     .answered = comment, .optional = true });
}

bool result_reword(struct app *app, const char *text, const cJSON *context)
{
	(void)context;
	if (*text)
		save_in_draft(app, "message", cJSON_CreateString(text));
	else
		save_in_draft(app, "message", NULL);
	return true;
}

static const char *why_not_commit(const struct app *app)
{
	const char *reason = why_not_waiting(app);

	if (reason)
		return reason;
	if (!result_sheet_of(app)->diff.key)
		return "it changes no files";
	return NULL;
}

const char *why_not_landing(const struct app *app)
{
	return text_or(why_not_in_review(app), why_not_commit(app));
}

const char *result_message(const struct app *app)
{
	const struct result_sheet *sheet = result_sheet_of(app);

	return text_or(json_string(result_draft(app, sheet), "message"), sheet->evidence->message);
}

static void ask_message(struct app *app)
{
	compose_open(app, &(struct question){ "The commit's message", result_message(app),
					      .answered = result_reword });
}

static bool has_question(const struct app *app)
{
	const struct job *job = selection_of(app).job;

	return job && job->question;
}

static const char *why_not_asked(const struct app *app)
{
	if (!has_question(app))
		return "";
	return why_not_writable(app);
}

/* The sheet closes at once, so that a repeated key cannot answer a question that was not read. */
static void answer_question(struct app *app, int allowed)
{
	const char *id = result_sheet_of(app)->id;

	if (!op_queue_try(app,
			  (struct op_request){ "say", json_object("id", id, "note",
								  allowed ? "yes" : "no", NULL) }))
		return;
	app_say(app, TONE_INFO, "%s: %s", id, allowed ? "allowed" : "denied");
	app_back(app);
}

static void draw_hint(const struct app *app, struct rect line, const char *action,
		      const char *effect)
{
	g_autofree char *key = keys_label(app, action);

	draw_format(&line, ROLE_ATTENTION, " Press %s to %s ", key, effect);
}

static void draw_outside_hint(const struct app *app, struct rect line)
{
	g_autofree char *drop = keys_label(app, "drop-file");
	g_autofree char *effect =
		g_strdup_printf("widen its scopes, or %s on a file to drop it", drop);

	draw_hint(app, line, "widen", effect);
}

static bool lands_on_branch(const struct result_sheet *sheet)
{
	return sheet->evidence && sheet->evidence->lands_on;
}

void result_draw_hint(const struct app *app, struct rect line)
{
	const struct result_sheet *sheet = result_sheet_of(app);
	const bool is_writable = !app->overview->problem;
	const bool in_review = !why_not_accept_decided(app);
	const bool is_refused = sheet->evidence && sheet->evidence->refusal;
	const bool can_land = in_review && !is_refused;
	const char *push_action = NULL;
	g_autofree char *push = can_land ? result_pull_effect(app, &push_action) : NULL;

	if (!is_writable)
		return;
	if (has_question(app))
		draw_hint(app, line, "allow", "allow it once");
	else if (planner_question(selection_of(app).job))
		draw_hint(app, line, "say", "answer");
	else if (in_review && result_sheet_has_outside(sheet))
		draw_outside_hint(app, line);
	else if (in_review && selection_conflicts_with_checkout(app) && !lands_on_branch(sheet))
		draw_hint(app, line, "resolve", "resolve the conflict");
	else if (push && sheet->diff.key)
		draw_hint(app, line, push_action, push);
	else if (can_land && sheet->is_whole && json_has(result_draft(app, sheet), "message"))
		draw_hint(app, line, "accept", "accept all as one commit, with your message");
	else if (can_land && sheet->diff.key)
		draw_hint(app, line, "accept", "accept; your files are untouched so far");
}

const struct keymap result_keys = {
	"Result sheet",
	ACTIONS({ "look-again", "R", "Look afresh at what changed while it was shown", look_again,
		  "look afresh", why_not_stale },
		{ "allow", "y", "Allow what the agent asks to do, this once", .hint = "allow",
		  why_not_asked, answer_question, true },
		{ "deny", "n", "Deny it", .hint = "deny", why_not_asked, answer_question, false },
		{ "resolve", "M", "Have the worker resolve its result's conflict with the checkout",
		  merge_selected, "merge", why_not_mergeable,
		  .is_hinted = selection_conflicts_with_checkout },
		{ "accept", "a",
		  "Accept the result that is shown, and land it where the sheet says", accept_shown,
		  "accept", why_not_acceptable },
		{ "reject", "r", "Send it back with a note and your comments", ask_reject,
		  "send back", why_not_rejectable },
		{ "comment", "c", "Comment on this line of the diff", ask_comment, "comment",
		  why_not_on_code },
		{ "advice", "v", "Ask the main model for its advice", advise, "advice",
		  why_not_in_review },
		{ "message", "m", "Edit the commit's message", ask_message,
		  .why_not = why_not_commit }),
};
