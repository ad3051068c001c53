/* Operations on the history of changes. */
#include "ops/handlers.h"

#include "engine/undo.h"

static bool undo(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	const struct workspace *w = session->workspace;
	const struct author author = { .by = session_by(session), .session = session->id };
	g_auto(Transaction) t = { 0 };
	g_auto(Step) step = { 0 };
	g_autoptr(GError) refusal = NULL;

	(void)args;
	if (!store_begin(w->store, &t, err) ||
	    !history_last(t.memory, &author, session->since, &step, err))
		return false;
	if (!undo_step(w, &t, &step, &refusal)) {
		const bool passed = error_code(refusal) == ERR_CONFLICT &&
				    history_retire(t.memory, &step, NULL);
		return fail(err, error_code(refusal), "cannot undo '%s': %s%s", step.label,
			    refusal->message,
			    passed ? "; the next undo takes the change before it" : "");
	}
	reply->json = json_object("undone", step.label, NULL);
	g_string_append_printf(reply->text, "undid %s\n", step.label);
	return history_retire(t.memory, &step, err);
}

const struct op undo_ops[] = {
	{ "undo", NULL, "Take back your last change", .least = ACTOR_SCRIPT, .run = undo },
	{ 0 },
};
