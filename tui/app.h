/*
 * The interface's state, and what views are made of.
 *
 * A view is one file with a `struct view_ops` and a keymap. Those in `tab_views` (views.c) are
 * the tabs; any other is pushed over them. The topmost has the keys. The screen is drawn anew
 * after every event, so a handler only changes state. All of this runs on one thread.
 */
#pragma once

#include "ops/ops.h"
#include "run/overview_thread.h"
#include "tui/term/input.h"
#include "tui/widgets/field.h"
#include "tui/widgets/richtext.h"

struct app;

/* Dispatch, the footer, help, the `:` prompt and the `keys` setting all read these rows. */
struct action {
	const char *name; /* rows of one name, in several keymaps, are rebound together */
	const char *keys; /* the defaults, separated by spaces */
	const char *help;
	void (*run)(struct app *app);
	const char *hint; /* for the footer; neighbours with the same one share it */
	/*
	 * NULL if allowed, else the reason, or "" to say nothing. A key runs the first of its
	 * actions that is allowed.
	 */
	const char *(*why_not)(const struct app *app);
	void (*run_with)(struct app *app, int arg); /* instead of `run` */
	int arg;
	bool (*is_hinted)(
		const struct app *app); /* NULL if the hint shows whenever it is allowed */
};

struct keymap {
	const char *title;
	const struct action *actions; /* ends with an empty row */
};

#define ACTIONS(...) ((const struct action[]){ __VA_ARGS__, { 0 } })
#define KEYMAPS(...) ((const struct keymap *const[]){ __VA_ARGS__, NULL })

/* The first member of each view's own struct. */
struct view {
	const struct view_ops *ops;
	struct field *field; /* while set, it takes what is typed; freed with the view */
	struct rect rect;    /* where it was last drawn */
};

enum placement {
	PLACE_FULL, /* all between header and footer */
	PLACE_SIDE, /* on the right of what is below, or over it where that is narrow */
	PLACE_LINE, /* in the status line */
};

struct view_ops {
	const char *title; /* on its tab, or in the breadcrumb */
	size_t size;	   /* of its struct, which starts zeroed */
	enum placement placement;
	bool modal;			     /* the global keys do not work in it */
	const struct keymap *const *keymaps; /* most useful first; may be NULL */
	const struct keymap *typing;	     /* instead of those, while it has a field */
	/* It may settle its own scrolling, and adds its click targets. */
	void (*draw)(struct app *app, struct view *view, struct rect rect);
	/* The rest are optional. */
	void (*changed)(struct app *app, struct view *view); /* the overview or cards changed */
	void (*shown)(struct app *app);			     /* its tab was chosen */
	void (*typed)(struct app *app, struct view *view);   /* its field changed */
	void (*close)(struct app *app, struct view *view);   /* before it is freed */
	/* The id of the job that it is about, or NULL. Without this, it is the selected card's. */
	const char *(*selection)(const struct view *view);
};

/* NULL-terminated. Between them they name every keymap, so that settings can be checked. */
extern const struct view_ops *const tab_views[], *const pushed_views[];
extern const struct keymap global_keys, field_keys;

/* A part of the frame that answers to the mouse. Later ones lie over earlier ones. */
struct mouse_target {
	struct rect rect;
	/* False passes the event on to what lies below. */
	bool (*mouse)(struct app *app, const struct mouse_target *target,
		      const struct input *input);
	struct view *view;
	const char *id; /* copied */
	int index;
	const struct action *action; /* instead of `mouse`: a click runs it */
};

enum tone {
	TONE_INFO,
	TONE_WARNING,
	TONE_ERROR,
};

struct app {
	struct workspace *workspace; /* a view, whose configuration follows the overview's */
	struct session session;
	struct overview_thread *overview_thread;
	struct scheduler *scheduler; /* NULL before the first frame, or if it could not start */
	struct overview *overview;
	const struct board *board; /* the one to show: the overview's, or one ahead of it */
	struct card_list *cards;
	struct op_queue *op_queue;
	struct bindings *bindings;
	struct drafts *drafts;
	struct known_conflicts *conflicts;
	struct log_watch *log_watch;
	struct worker_catalog *catalog;

	GPtrArray *tabs, *stack; /* of views */
	guint tab;
	GArray *targets;
	GPtrArray *hooks;
	GPtrArray *warnings;	  /* about the configuration */
	char *message;		  /* until the next key */
	const char *message_task; /* interned; the message also ends with that task's round */
	enum tone tone;
	char *cut;		    /* the text last cut from a field */
	char *dragged, *drop_label; /* the id of a card under the mouse, and where it would land */
	bool wheeled;  /* the last input scrolled, so the selection may be out of sight */
	bool laid_out; /* nothing has happened since the views were last laid out */
	bool quitting;
	bool keep_going;	/* the scheduler goes on afterwards, without the terminal */
	struct workspace *next; /* to start again with, after quitting */
};

struct view *app_focus(const struct app *app);
/* The box is heavy for the view that has the keys, or that the status line asks about. */
enum box app_box(const struct app *app, const struct view *view);
/* Whether the next key is text or an answer, so that a late reply must not open anything. */
bool app_is_asking(const struct app *app);
/* The open view of that kind, tab or pushed, or NULL. */
struct view *app_find(const struct app *app, const struct view_ops *ops);
struct view *app_push(struct app *app, const struct view_ops *ops);
/* Closes and frees a pushed view; `view` may be NULL. */
void app_close(struct app *app, struct view *view);
void app_back(struct app *app);
/* Also closes all that is pushed. */
void app_show_tab(struct app *app, const struct view_ops *ops);
void app_open_views(struct app *app);
void app_close_views(struct app *app);
/* Calls `changed` of every open view. */
void app_changed(struct app *app);

void app_say(struct app *app, enum tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The configuration's warnings and the board's notices, a line each; the caller frees. */
GPtrArray *app_notices(const struct app *app);
/* What a `why_not` returns for an action that needs no explanation while it is not offered. */
const char *offered_if(bool condition);
/* A `why_not` for actions that change the board. */
const char *why_not_writable(const struct app *app);

/*
 * Calls `run` whenever `fd` is readable, or once after `ms`, until app_unhook() or until the view
 * closes. `view` may be NULL. A second hook with the same view and `run` replaces the first.
 */
typedef void hook_fn(struct app *app, struct view *view);
void app_watch(struct app *app, struct view *view, int fd, hook_fn *run);
void app_after(struct app *app, struct view *view, guint ms, hook_fn *run);
/* A NULL `run` stands for all of the view's. */
void app_unhook(struct app *app, const struct view *view, hook_fn *run);

/* reconfigure.c: makes the keys, colours, warnings and catalog from the configuration. */
void app_configure(struct app *app);
/* Does that again, and says so, if the overview has another configuration than `before` had. */
void app_follow_config(struct app *app, const struct overview *before);

/* frame.c */
void frame_draw(struct app *app);
/* Lays the frame out without showing it, so that views get their sizes and the mouse its targets.
 */
void frame_lay_out(struct app *app);
void frame_add_target(struct app *app, struct mouse_target target);
void frame_clear_targets(struct app *app);
void frame_mouse(struct app *app, const struct input *input);
