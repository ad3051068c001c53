/* The cards that the board and the list show: the filter, the selection and the marks. */
#pragma once

#include "board/query.h"
#include "tui/app.h"

struct column_order {
	enum sort sort;
	bool reversed;
};

struct card_list {
	const struct board *board; /* borrowed from the app */
	GArray *all;		   /* its rows, as guint, by column and in their order */
	GArray *sorted;		   /* the same, with each column as `orders` says */
	GArray *shown;		   /* those of them that pass the filter */
	struct column_order orders[STATUS_COUNT];
	guint starts[STATUS_COUNT + 1]; /* of each column in `shown` */
	GHashTable *progress;		/* see subtasks_all_progress() */
	char *filter;			/* never NULL */
	char *selected;			/* NULL only while none is shown */
	guint cursor;			/* the selected card's index in `shown` */
	enum status column;		/* the selected card's column */
	/* This is true while the views hear of a change in which the selected card disappeared. */
	bool selection_lost;
	/* While this is true, a card that leaves its column does not take the selection along. */
	bool stays_in_column;
	bool in_conflict; /* the board's file has the markers of a git conflict */
	bool hides_preview;
	GHashTable *marks; /* of ids */
	bool reselected;   /* the mouse went down on the card that was selected already */
};

struct card_list *card_list_new(void);
void card_list_free(struct card_list *cards);

/* Call card_list_refresh() after app->board has changed. All three notify the views. */
void card_list_refresh(struct app *app);
void card_list_filter(struct app *app, const char *text);
void card_list_sort(struct app *app, enum status column, struct column_order order);
/* As search_read(), in the way that the filter is read. */
bool card_list_read_search(const struct app *app, const char *text, struct query *query,
			   GError **err);
/* Replaces the selected id and the marked ids by those that `renamed` maps them to. */
void card_list_rename(struct app *app, GHashTable *renamed);

/* Selects a card and returns true, or returns false if the card is not shown. */
bool card_list_select(struct app *app, const char *id);
void card_list_select_at(struct app *app, guint index);
/* Selects a card, and clears the filter if that hides it. */
void card_list_reveal(struct app *app, const char *id);
/* NULL while none is shown. */
const struct task *card_list_selected(const struct app *app);
/* The ids that an action applies to: the marked ones in board order, or else the selected one. */
cJSON *card_list_chosen(const struct app *app);
/* The `why_not` of an action that needs a selected card. */
const char *why_not_selected(const struct app *app);

/* The board's row at an index of `all` or `shown`. */
static inline guint card_list_row(const GArray *rows, guint index)
{
	return g_array_index(rows, guint, index);
}

static inline int card_list_count(const struct card_list *cards, enum status status)
{
	return (int)(cards->starts[status + 1] - cards->starts[status]);
}

static inline const struct task *card_list_at(const struct card_list *cards, enum status status,
					      int row)
{
	return board_at(cards->board,
			card_list_row(cards->shown, cards->starts[status] + (guint)row));
}

/* If no card is shown, draws the reason and the next step, and returns true. */
bool card_list_draw_empty(const struct app *app, struct rect rect);
/* A press selects a card and may start a drag. A click on the selected one opens it. */
void card_list_press(struct app *app, const char *id);
void card_list_release(struct app *app, const char *id);

/* sync_actions.c */
extern const struct keymap sync_keys;

/* new_card.c and search_prompt.c */
void new_card_ask(struct app *app);
void search_prompt_open(struct app *app);

/* card_actions.c */
extern const struct keymap card_keys;
/* Asks for a comment on the selected card, in that enum text_shape. */
void card_ask_comment(struct app *app, int shape);
/* Why the cards of a column cannot be put in order by hand, or NULL. */
const char *why_not_reorderable(const struct app *app, enum status column);
/* Moves the chosen cards before the card `before`, or else to the end of the column. */
void card_list_move(struct app *app, enum status status, const char *before);
/* The id of the card after `task` in its column, shown or not, or NULL. */
const char *card_list_after(const struct app *app, const struct task *task);
