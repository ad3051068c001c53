#include "engine/cards.h"

bool cards_check(const struct workspace *w, const struct board *board, enum cards_editor editor,
		 GError **err)
{
	(void)w, (void)board, (void)editor, (void)err;
	return true;
}

bool cards_follow(const struct workspace *w, const struct transaction *t, enum cards_editor editor,
		  GError **err)
{
	(void)w, (void)t, (void)editor, (void)err;
	return true;
}

char **cards_take_plans(struct board *board, const char *const *ids, GError **err)
{
	(void)board, (void)err;
	return g_strdupv((char **)ids);
}

bool cards_undo(const struct workspace *w, struct transaction *t, const struct step *step,
		GError **err)
{
	(void)w;
	return history_revert(t->board, step, err) && store_commit(t, NULL, err);
}
