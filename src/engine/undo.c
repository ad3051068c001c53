#include "engine/undo.h"

#include "engine/accept.h"
#include "engine/cards.h"

static bool undo_acceptance(const struct workspace *w, struct transaction *t, const char *id,
			    GError **err)
{
	g_autoptr(Desk) desk = desk_open(w, DESK_NAMED, err);
	g_autofree char *job = NULL;
	struct docket *docket = desk ? desk_job(desk, id, &job, err) : NULL;

	return docket && accept_undo(docket, job, err) && cards_commit_moves(desk, t, NULL, err);
}

bool undo_step(const struct workspace *w, struct transaction *t, const struct step *step,
	       GError **err)
{
	g_autoptr(GError) refusal = NULL;

	if (step->landing)
		return undo_acceptance(w, t, step->landing, err);
	if (!history_revert(t->board, step, err))
		return false;
	if (!cards_check(w, t->board, CARDS_BY_USER, &refusal))
		return fail(err, ERR_CONFLICT, "%s", refusal->message);
	return store_commit(t, NULL, err) && cards_follow(w, t, CARDS_BY_USER, err);
}
