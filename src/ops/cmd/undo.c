/* Operations on the history of changes. */
#include "ops/status.h"

#include "ops/run_scheduler.h"
#include "review/undo.h"
#include "run/steps/accept_step.h"

static const struct wording {
	const char *command, *past, *participle;
} wordings[] = {
	[HISTORY_UNDO] = { "undo", "undid", "undone" },
	[HISTORY_REDO] = { "redo", "redid", "redone" },
};

static const struct owner_name {
	const char *json, *text;
} owner_names[] = {
	[OWNER_YOU] = { "you", "by you" },
	[OWNER_OTHER_TERMINAL] = { "terminal", "from another terminal" },
	[OWNER_MODEL] = { "model", "by a model" },
	[OWNER_CHECKS] = { "checks", "landed by 'acceptance: checks'" },
	[OWNER_UNKNOWN] = { "unknown", "author unknown" },
};

static const struct owner_name *owner_of(const struct step *step)
{
	return &owner_names[step_owner(step)];
}

static bool skip(const struct transaction *transaction, const struct step *step,
		 struct reply *reply, GError **err)
{
	const char *command = wordings[step->direction].command;
	g_auto(Step) next = { 0 };

	if (!history_skip(transaction->history_dir, step, err) ||
	    !history_next(transaction->history_dir, step->direction, &next, err))
		return false;
	reply->json = json_object("skipped", step->label, "by", owner_of(step)->json, "next",
				  next.label, NULL);
	g_string_printf(reply->text, "passed over %s (%s); ", step->label, owner_of(step)->text);
	if (next.label)
		g_string_append_printf(reply->text, "the next %s takes %s (%s)\n", command,
				       next.label, owner_of(&next)->text);
	else
		g_string_append_printf(reply->text, "there is nothing more to %s\n", command);
	return true;
}

static void tell_outcome(const struct step *step, const struct undo_outcome *outcome,
			 struct reply *reply)
{
	const struct wording *words = &wordings[step->direction];

	reply->json = json_object(words->participle, step->label, "by", owner_of(step)->json,
				  "detail", outcome->detail, NULL);
	json_set_bool(reply->json, "changed", !outcome->unchanged);
	if (outcome->unchanged)
		g_string_printf(reply->text, "%s (%s) was already %s, so nothing changed",
				step->label, owner_of(step)->text, words->participle);
	else
		g_string_printf(reply->text, "%s %s (%s)", words->past, step->label,
				owner_of(step)->text);
	if (outcome->detail)
		g_string_append_printf(reply->text, ": %s", outcome->detail);
	g_string_append_c(reply->text, '\n');
}

static bool refuse(const struct session *session, const struct step *step, const GError *cause,
		   GError **err)
{
	const char *command = wordings[step->direction].command;
	const char *prompt = session->id ? ":" : PACKAGE_NAME " ";

	return fail(err, error_code(cause), "cannot %s '%s' (%s): %s; '%s%s --skip' passes over it",
		    command, step->label, owner_of(step)->text, cause->message, prompt, command);
}

static bool revert(const struct session *session, struct transaction *transaction,
		   const struct step *step, struct reply *reply, GError **err)
{
	const bool accepts = step->direction == HISTORY_REDO && step->accepted.job;
	g_auto(UndoOutcome) outcome = { 0 };
	g_autoptr(GError) error = NULL;

	if (accepts && !op_check_caller(op_find("accept"), session, &error))
		return refuse(session, step, error, err);
	const bool ok = undo_revert(session->workspace, transaction, step, session->cancel,
				    &outcome, &error);
	if (!outcome.reverted)
		return refuse(session, step, error, err);
	if (!step->accepted.job)
		status_follow_own_change(session, transaction);
	tell_outcome(step, &outcome, reply);
	/* The change has been made, so what went wrong after it is no failure of the command. */
	if (!ok)
		reply_notice(reply, "it is %s, but not all of that could be recorded: %s",
			     wordings[step->direction].participle, error->message);
	if (outcome.queued)
		return ensure_scheduler(session, reply, err);
	return true;
}

static bool take_step(const struct session *session, enum history_direction direction,
		      const cJSON *args, struct reply *reply, GError **err)
{
	g_auto(Transaction) transaction = { 0 };
	g_auto(Step) step = { 0 };

	if (!store_begin(session->workspace->store, &transaction, err) ||
	    !history_next(transaction.history_dir, direction, &step, err))
		return false;
	if (!step.label)
		return fail(err, ERR_FAILED, "there is nothing to %s", wordings[direction].command);
	if (json_bool(args, "skip", false))
		return skip(&transaction, &step, reply, err);
	return revert(session, &transaction, &step, reply, err);
}

static bool undo(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	return accept_step_check_none_is_due(session->workspace, err) &&
	       take_step(session, HISTORY_UNDO, args, reply, err);
}

static bool redo(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	return take_step(session, HISTORY_REDO, args, reply, err);
}

const struct op undo_ops[] = {
	{ "undo", NULL, "Take back the latest change, whoever made it",
	  ARGS({ "skip", ARG_FLAG, .flag = "skip",
		 .help = "Leave that change as it is, and pass over it" }),
	  .min_actor = ACTOR_SCRIPT, .run = undo },
	{ "redo", NULL, "Do again what was last undone",
	  ARGS({ "skip", ARG_FLAG, .flag = "skip",
		 .help = "Leave that change undone, and pass over it" }),
	  .min_actor = ACTOR_SCRIPT, .run = redo },
	{ 0 },
};
