/*
 * A window on one job's log. It reads only what it shows, so the log's size does not matter,
 * and it follows the end until it is scrolled back.
 */
#pragma once

#include "tui/app.h"

struct pane;

struct pane *pane_new(const char *id);
void pane_free(struct pane *pane);
const char *pane_id(const struct pane *pane);
bool pane_follows(const struct pane *pane);
void pane_follow(struct pane *pane);
void pane_stop_search(struct pane *pane);
void pane_scroll(struct pane *pane, int rows);
/* With its box and title. It has the screen drawn again when the log grows. */
void pane_draw(struct app *app, struct pane *pane, struct rect rect, enum box box);

/* pane_title.c: as much as fits of its id, title, role, age and tokens. */
void pane_draw_title(const struct app *app, const struct job *job, struct rect line, enum box box);

/* The first member of a view with `pane_keys` among its keymaps. */
struct log_view_base {
	struct view view;
	struct pane *pane; /* the one that has the keys, or NULL */
};
extern const struct keymap pane_keys;
const char *log_view_subject(const struct view *view);
void log_view_scroll_pages(struct app *app, int pages);
/* For a view of one pane, which it owns. */
void log_view_draw(struct app *app, struct view *view, struct rect rect);
void log_view_close(struct app *app, struct view *view);

/*
 * tui/widgets/log_watch.c: wakes the interface when streams on screen grow, 20 times a second at
 * most. It returns the number of beats so far: between them, a frame that answers a key need not
 * read anything.
 */
guint log_watch_want(struct app *app, const char *log_path);
void log_watch_free(struct log_watch *log_watch);
