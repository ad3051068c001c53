/* What can be done to cards, wherever they are shown. */
#include "tui/board/card_list.h"

#include "board/details/spaced_names.h"
#include "tui/board/completion.h"
#include "tui/drafts.h"
#include "tui/keys.h"
#include "tui/op_queue.h"
#include "tui/selection.h"
#include "tui/views.h"
#include "tui/widgets/widgets.h"

static const char *why_not_changeable(const struct app *app)
{
	return text_or(why_not_writable(app),
		       g_hash_table_size(app->cards->marks) ? NULL : why_not_selected(app));
}

/* Takes `ids`. */
static cJSON *args_for(cJSON *ids)
{
	cJSON *args = cJSON_CreateObject();

	json_set(args, "id", ids);
	return args;
}

static char *name_of(const cJSON *ids)
{
	return ids->child->next ? g_strdup_printf("%d tasks", cJSON_GetArraySize(ids))
				: g_strdup(ids->child->valuestring);
}

/* Takes `ids`. */
static void move_ids(struct app *app, cJSON *ids, enum status status, const char *before)
{
	g_autofree char *name = name_of(ids);
	const bool changes = ids->child->next ||
			     board_find(app->board, ids->child->valuestring)->status != status;
	cJSON *args = args_for(ids);

	json_set_string(args, "status", status_names[status]);
	if (before)
		json_set_string(args, "before", before);
	if (op_queue_try(app, (struct op_request){ "move", args }) && changes)
		app_say(app, TONE_INFO, "moved %s to %s", name, status_titles[status]);
}

void card_list_move(struct app *app, enum status status, const char *before)
{
	const bool marked = g_hash_table_contains(app->cards->marks, app->cards->selected);

	move_ids(app,
		 marked ? card_list_chosen(app)
			: json_from_texts((const char *[]){ app->cards->selected, NULL }),
		 status, before);
}

static void set_status(struct app *app, int status)
{
	g_autoptr(cJSON) chosen = card_list_chosen(app);
	g_autoptr(cJSON) ids = cJSON_CreateArray();
	const struct selection only =
		selection_named(app, chosen->child->next ? NULL : chosen->child->valuestring);

	if (status == STATUS_DONE && only.job && only.job->state == STATE_REVIEW) {
		selection_open(app, &only);
		return;
	}
	for (const cJSON *id = chosen->child; id; id = id->next)
		if ((int)board_find(app->board, id->valuestring)->status != status)
			cJSON_AddItemToArray(ids, cJSON_Duplicate(id, false));
	if (ids->child)
		move_ids(app, g_steal_pointer(&ids), (enum status)status, NULL);
	else
		app_say(app, TONE_INFO, "already in %s", status_titles[status]);
}

/* The cursor stays for the next card, except under the drawer, which is about this one. */
static void send_to(struct app *app, int status)
{
	app->cards->stays_in_column = !app->stack->len;
	set_status(app, status);
	app->cards->stays_in_column = false;
}

static const char *why_not_movable(const struct app *app)
{
	return text_or(why_not_writable(app), why_not_selected(app));
}

static void shift_sideways(struct app *app, int step)
{
	const int status = (int)app->cards->column + step;

	if (status >= 0 && status < STATUS_COUNT)
		set_status(app, status);
}

const char *why_not_reorderable(const struct app *app, enum status column)
{
	const struct column_order *order = &app->cards->orders[column];

	if (column == STATUS_DONE)
		return "Done is in the order in which its tasks were finished";
	if (order->sort != SORT_BOARD || order->reversed)
		return "the column is sorted; cards move within it only in board order";
	return NULL;
}

static const char *why_not_shiftable(const struct app *app)
{
	return text_or(why_not_movable(app), why_not_reorderable(app, app->cards->column));
}

static bool moves_along(const struct card_list *cards, int row)
{
	const char *id = card_list_at(cards, cards->column, row)->id;

	return text_is(id, cards->selected) ||
	       (g_hash_table_contains(cards->marks, id) &&
		g_hash_table_contains(cards->marks, cards->selected));
}

static void shift_along(struct app *app, int step)
{
	const struct card_list *cards = app->cards;
	const int count = card_list_count(cards, cards->column);
	int row = (int)(cards->cursor - cards->starts[cards->column]);

	while (row >= 0 && row < count && moves_along(cards, row))
		row += step;
	if (row < 0 || row == count)
		return;
	const struct task *other = card_list_at(cards, cards->column, row);
	card_list_move(app, cards->column, step < 0 ? other->id : card_list_after(app, other));
}

static void shift_priority(struct app *app, int step)
{
	g_autoptr(cJSON) ids = card_list_chosen(app);
	const struct task *first = board_find(app->board, ids->child->valuestring);
	const int priority = CLAMP((int)first->priority + step, 0, PRIORITY_COUNT - 1);
	g_autofree char *name = name_of(ids);
	cJSON *args = args_for(g_steal_pointer(&ids));

	json_set_string(args, "priority", priority_names[priority]);
	if (op_queue_try(app, (struct op_request){ "edit", args }))
		app_say(app, TONE_INFO, "set %s to %s", name, priority_names[priority]);
}

static void remove_chosen(struct app *app)
{
	cJSON *ids = card_list_chosen(app);
	g_autofree char *name = name_of(ids);
	g_autofree char *key = keys_label(app, "undo");

	if (op_queue_try(app, (struct op_request){ "rm", args_for(ids) }))
		app_say(app, TONE_INFO, "deleted %s; %s undoes it", name, key);
}

static void archived(struct app *app, const struct op_outcome *outcome)
{
	g_autofree char *key = keys_label(app, "undo");

	if (outcome->error || !outcome->reply->tasks->len)
		op_queue_show_reply(app, outcome);
	else
		app_say(app, TONE_INFO, "%s; %s undoes it", g_strchomp(outcome->reply->text->str),
			key);
}

static void archive_chosen(struct app *app)
{
	op_queue_try(app, (struct op_request){ "archive", args_for(card_list_chosen(app)),
					       .done = archived });
}

static void archive_done(struct app *app)
{
	cJSON *args = cJSON_CreateObject();

	json_set_bool(args, "done", true);
	op_queue_try(app, (struct op_request){ "archive", args, .done = archived });
}

static void edited(struct app *app, const struct op_outcome *outcome)
{
	if (outcome->error)
		drafts_give_back(app, json_string(outcome->context, "draft"),
				 json_string(outcome->context, "text"));
}

static bool edit_from_prompt(struct app *app, cJSON *args, const char *draft, const char *text)
{
	return op_queue_try(app, (struct op_request){
					 "edit", args,
					 json_object("draft", draft, "text", text, NULL), edited });
}

static bool tag(struct app *app, const char *text, const cJSON *ids)
{
	g_auto(GStrv) words = spaced_names_split(text, " ,");
	cJSON *args = args_for(cJSON_Duplicate(ids, true));

	for (char **word = words; *word; word++) {
		const bool is_removed = **word == '-';
		const char *typed = is_removed ? *word + 1 : *word;
		g_autofree char *name = spaced_name_unquote(typed + strspn(typed, "#"));
		json_push(args, is_removed ? "removeTags" : "tags", cJSON_CreateString(name));
	}
	return edit_from_prompt(app, args, "tag", text);
}

static bool assign(struct app *app, const char *text, const cJSON *ids)
{
	cJSON *args = args_for(cJSON_Duplicate(ids, true));

	json_set_string(args, "assignee", text_is(text, "-") ? "" : text);
	return edit_from_prompt(app, args, "assign", text);
}

static void ask_about_chosen(struct app *app, const char *verb, struct question question)
{
	question.context = card_list_chosen(app);

	g_autofree char *name = name_of(question.context);
	g_autofree char *label = g_strdup_printf("%s %s: ", verb, name);
	question.label = label;
	prompt_open(app, &question);
}

static void ask_tag(struct app *app)
{
	ask_about_chosen(app, "Tag",
			 (struct question){ .example = "api -old",
					    .draft = "tag",
					    .answered = tag,
					    .last_words = complete_tag_change });
}

static void ask_assignee(struct app *app)
{
	ask_about_chosen(app, "Assign",
			 (struct question){ .example = "a name, or - for nobody",
					    .draft = "assign",
					    .answered = assign,
					    .last_words = complete_assignee });
}

static void commented(struct app *app, const struct op_outcome *outcome)
{
	if (outcome->error)
		drafts_give_back(app, "comment", json_string(outcome->args, "text"));
	else if (!app->message)
		app_say(app, TONE_INFO, "commented on %s", json_string(outcome->args, "id"));
}

static bool comment(struct app *app, const char *text, const cJSON *id)
{
	cJSON *args = json_object("id", id->valuestring, "text", text, NULL);

	return op_queue_try(app, (struct op_request){ "comment", args, .done = commented });
}

void card_ask_comment(struct app *app, int shape)
{
	g_autofree char *label = g_strdup_printf("Comment on %s%s", app->cards->selected,
						 shape == TEXT_LINE ? ": " : "");
	const struct question question = { label, .draft = "comment",
					   .context = cJSON_CreateString(app->cards->selected),
					   .answered = comment };

	if (shape == TEXT_LINE)
		prompt_open(app, &question);
	else
		compose_open(app, &question);
}

static void mark(struct app *app)
{
	struct card_list *cards = app->cards;

	if (!g_hash_table_remove(cards->marks, cards->selected))
		g_hash_table_add(cards->marks, g_strdup(cards->selected));
}

static void mark_all(struct app *app)
{
	const struct card_list *cards = app->cards;

	for (guint i = 0; i < cards->shown->len; i++)
		g_hash_table_add(
			cards->marks,
			g_strdup(board_id_at(cards->board, card_list_row(cards->shown, i))));
}

static const char *why_not_narrowed(const struct app *app)
{
	return g_hash_table_size(app->cards->marks) || *app->cards->filter ? NULL : "";
}

static void clear(struct app *app)
{
	if (g_hash_table_size(app->cards->marks))
		g_hash_table_remove_all(app->cards->marks);
	else
		card_list_filter(app, "");
}

#define MOVE_TO(status) .hint = "move", why_not_changeable, send_to, status

const struct keymap card_keys = {
	"Cards",
	ACTIONS({ "clear", "Esc", "Clear the marks, or else the search", clear, "clear",
		  why_not_narrowed },
		{ "new", "N n", "Add a task to this column; #tag, @name and p:P1 set fields",
		  new_card_ask, "new", why_not_writable },
		{ "search", "/", "Search titles, notes and tags as you type", search_prompt_open,
		  "search" },
		{ "todo", "1", "Move to To Do", MOVE_TO(STATUS_TODO) },
		{ "in-progress", "2", "Move to In Progress", MOVE_TO(STATUS_IN_PROGRESS) },
		{ "blocked", "3", "Move to Blocked", MOVE_TO(STATUS_BLOCKED) },
		{ "done", "4", "Move to Done, or open the sheet of a result in review",
		  MOVE_TO(STATUS_DONE) },
		{ "open", "Enter", "Open the task in the drawer", drawer_open, "edit",
		  why_not_selected },
		{ "move-left", "S-Left H", "Carry it to the column on the left",
		  .why_not = why_not_movable, shift_sideways, -1 },
		{ "move-right", "S-Right L", "Carry it to the column on the right",
		  .why_not = why_not_movable, shift_sideways, 1 },
		{ "move-up", "S-Up K", "Move up in its column", .why_not = why_not_shiftable,
		  shift_along, -1 },
		{ "move-down", "S-Down J", "Move down in its column", .why_not = why_not_shiftable,
		  shift_along, 1 },
		{ "mark", "Space m", "Mark or unmark; changes then apply to all marked cards", mark,
		  .why_not = why_not_selected },
		{ "mark-all", "*", "Mark every card that is shown", mark_all,
		  .why_not = why_not_selected },
		{ "raise", "+ =", "Raise the priority", .why_not = why_not_changeable,
		  shift_priority, -1 },
		{ "lower", "-", "Lower the priority", .why_not = why_not_changeable, shift_priority,
		  1 },
		{ "tag", "t #", "Add tags, or with -tag take them off", ask_tag,
		  .why_not = why_not_changeable },
		{ "assign", "@", "Set the assignee", ask_assignee, .why_not = why_not_changeable },
		{ "comment-task", "c", "Add a comment of one line", .why_not = why_not_movable,
		  card_ask_comment, TEXT_LINE },
		{ "comment-long", "C", "Add a comment of several lines", .why_not = why_not_movable,
		  card_ask_comment, TEXT_BLOCK },
		{ "edit-notes", "e", "Edit the notes in $EDITOR", drawer_edit_notes,
		  .why_not = why_not_movable },
		{ "archive", "A", "Move to the archive; undo brings it back", archive_chosen,
		  .why_not = why_not_changeable },
		{ "archive-done", "E", "Empty Done into the archive", archive_done,
		  .why_not = why_not_writable },
		{ "delete", "D Delete", "Delete; undo brings it back", remove_chosen,
		  .why_not = why_not_changeable }),
};
