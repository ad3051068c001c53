/* The main conversation: its stream, and a place to type. */
#include "tui/views.h"

#include "tui/drafts.h"
#include "tui/keys.h"
#include "tui/selection.h"
#include "tui/streams/pane.h"
#include "tui/widgets/widgets.h"

#define DRAFT "chat"
#define INPUT_LINES 6

static struct log_view_base *chat_of(const struct app *app)
{
	return (struct log_view_base *)app_find(app, &chat_view);
}

static void chat_changed(struct app *app, struct view *view)
{
	struct log_view_base *chat = (struct log_view_base *)view;

	(void)app;
	if (!chat->pane)
		chat->pane = pane_new(CHAT_ID);
}

/* An idle conversation is read only when it is asked for. */
static void chat_shown(struct app *app)
{
	overview_thread_include(app->overview_thread, CHAT_ID);
}

static void keep_typed(struct app *app, struct view *view)
{
	if (view->field && view->field->text->len)
		drafts_give_back(app, DRAFT, view->field->text->str);
	g_clear_pointer(&view->field, field_free);
}

static void chat_close(struct app *app, struct view *view)
{
	keep_typed(app, view);
	log_view_close(app, view);
}

static void begin(struct app *app)
{
	chat_of(app)->view.field =
		field_new(text_or(json_string(drafts_get(app, DRAFT), "text"), ""), TEXT_BLOCK);
	drafts_put(app, DRAFT, NULL);
}

static void leave(struct app *app)
{
	keep_typed(app, &chat_of(app)->view);
}

static void sent(struct app *app, const struct op_outcome *outcome)
{
	keep_refused_text(app, outcome);
	if (!outcome->error && outcome->reply->notice->len)
		app_say(app, TONE_INFO, "%s", outcome->reply->notice->str);
}

static void submit(struct app *app)
{
	struct log_view_base *chat = chat_of(app);
	g_autofree char *text = g_strstrip(g_strdup(chat->view.field->text->str));

	if (!*text ||
	    !op_queue_try(app, (struct op_request){ "chat", json_object("text", text, NULL),
						    cJSON_CreateString(text), sent }))
		return;
	field_set(chat->view.field, "");
	pane_follow(chat->pane);
}

static void new_line(struct app *app)
{
	field_insert(chat_of(app)->view.field, "\n");
}

static void forget(struct app *app)
{
	cJSON *args = cJSON_CreateObject();

	json_set_bool(args, "new", true);
	if (op_queue_try(app, (struct op_request){ "chat", args }))
		app_say(app, TONE_INFO, "what you say next begins a new conversation");
}

static void draw_subagents(const struct app *app, const struct plan_summary *chat,
			   struct rect *rect)
{
	const int most = rect->h / 4;

	for (guint i = chat->run->jobs->len, shown = 0; i-- > 0 && (int)shown < most;) {
		const struct job *job = run_job(chat->run, i);
		if (job->kind != JOB_SUBAGENT || state_has_ended(job->state))
			continue;
		g_autofree char *what = job_describe(app, chat, job);
		struct rect line = rect_inset(rect_take_bottom(rect, 1), 2, 0);
		draw_format(&line, job_role(job), "%s %s ", job_mark(job), job->id);
		draw_text(&line, ROLE_TEXT, job->spec->title);
		draw_format(&line, ROLE_FAINT, "  %s", what);
		shown++;
	}
}

static bool input_mouse(struct app *app, const struct mouse_target *target,
			const struct input *input)
{
	if (input->kind == INPUT_PRESS && app_focus(app) == target->view)
		begin(app);
	return true;
}

static void draw_input(struct app *app, struct view *view, struct rect rect)
{
	struct rect inside =
		rect_inset(draw_panel(rect, view->field ? BOX_HEAVY : BOX_LIGHT, NULL), 1, 0);
	const char *draft = json_string(drafts_get(app, DRAFT), "text");
	g_autofree char *key = keys_label(app, "talk");

	if (view->field) {
		field_draw(view->field, inside);
		field_add_target(app, view);
		return;
	}
	if (draft)
		draw_text(&inside, ROLE_TEXT, draft);
	else
		draw_format(&inside, ROLE_FAINT, "Press %s to type.", key);
	frame_add_target(app, (struct mouse_target){ rect, input_mouse, view });
}

static void chat_draw(struct app *app, struct view *view, struct rect rect)
{
	const struct selection chat = selection_named(app, CHAT_ID);
	int lines = 1;

	if (view->field)
		lines = field_height(view->field, rect.w - 4, CLAMP(rect.h / 3, 1, INPUT_LINES));

	draw_input(app, view, rect_take_bottom(&rect, lines + 2));
	if (chat.job && rect.h > 2) {
		draw_subagents(app, chat.plan, &rect);
		log_view_draw(app, view, rect);
		return;
	}
	if (!chat.job)
		richtext_draw_notice(rect, "Ask the main model about the project or the board.",
				     "It answers what is simple, and plans what is not.");
}

static const struct keymap chat_keys = {
	"Chat",
	ACTIONS({ "talk", "Enter s", "Type to the main model", begin, "type", why_not_writable },
		{ "new-chat", "C", "Begin a new conversation", forget, "new chat",
		  why_not_writable }),
};

static const struct keymap typing_keys = {
	"Typing in the chat",
	ACTIONS({ "submit", "Enter", "Send it", submit, "send" },
		{ "new-line", "C-o", "Start a line", new_line, "new line" },
		{ "page-up", "PgUp", "Scroll the conversation back",
		  .run_with = log_view_scroll_pages, -1 },
		{ "page-down", "PgDn", "Scroll it on", .run_with = log_view_scroll_pages, 1 },
		{ "leave", "Esc C-c Tab", "Stop typing; the text is kept", leave, "done" }),
};

const struct view_ops chat_view = {
	.title = "Chat",
	.size = sizeof(struct log_view_base),
	.keymaps = KEYMAPS(&chat_keys, &pane_keys, &job_keys),
	.typing = &typing_keys,
	.draw = chat_draw,
	.changed = chat_changed,
	.shown = chat_shown,
	.close = chat_close,
	.selection = log_view_subject,
};
