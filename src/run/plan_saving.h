/* Writes a plan to the board, as the entry and the cards that run/plan_cards.h reads. */
#pragma once

#include "run/plan_cards.h"

/* Puts a draft on the board. If the plan is there already, cards with the same key stay. */
bool plans_save(const struct workspace *workspace, struct board *board, const struct origin *origin,
		const struct plan *draft, GError **err);
/* Makes a plain card a plan of one: a writer over the workspace, unless the card says otherwise. */
bool plans_adopt(const struct workspace *workspace, struct board *board,
		 const struct origin *origin, const char *card, GError **err);
