/* What a card says after its title: its pull request, issue, dates, progress, people and tags. */
#pragma once

#include "tui/app.h"

struct card_detail {
	char *text;
	enum role role;
	/* Where room is short, a pressing detail is kept and the title is cut instead. */
	bool pressing;
	char *brief; /* a shorter text for a narrow card, or NULL */
	bool is_assignee;
};

/* Returns an array of struct card_detail, the most important first. The caller frees it. */
GArray *card_details(const struct app *app, const struct task *task);
/* What its worker is doing, or NULL if it has none. The caller frees. */
char *card_work(const struct app *app, const struct task *task, enum role *role);
/* Whether its worker runs or needs a person, or its pull request is open. */
bool card_is_active(const struct app *app, const struct task *task);
/* The look of its due date, which is stronger as the day comes and passes. */
enum role card_due_role(const struct task *task);
/* A card that is done or deferred is drawn faintly. */
bool card_is_quiet(const struct task *task);
