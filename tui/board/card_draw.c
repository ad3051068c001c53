#include "tui/board/card_draw.h"

#include "tui/board/card_details.h"
#include "tui/board/card_list.h"

#define ROOMY_TITLE_LINES 3
#define DETAIL_LINES 2
#define MIN_DETAIL 4	  /* cells */
#define MIN_LINE_TITLE 20 /* the cells that a title keeps in a line, however much else there is */
#define MIN_HANGING 26	  /* from this width on, later lines of a card start under its title */

static const struct card_detail *detail_at(const GArray *details, guint index)
{
	return &g_array_index(details, struct card_detail, index);
}

static const char *shortest_text(const struct card_detail *detail)
{
	return text_or(detail->brief, detail->text);
}

/* The least cells for the pressing details from `first` on, each with a space before it. */
static int pressing_width(const GArray *details, guint first)
{
	int width = 0;

	for (guint i = first; i < details->len; i++)
		if (detail_at(details, i)->pressing)
			width += 1 + draw_width(shortest_text(detail_at(details, i)));
	return width;
}

/* Returns the text of a detail that fits in `room` with the pressing ones after it, if one does. */
static const char *text_for_room(const GArray *details, guint index, int room)
{
	const struct card_detail *detail = detail_at(details, index);
	const int own_room = room - pressing_width(details, index + 1);

	if (1 + draw_width(detail->text) <= own_room)
		return detail->text;
	if (detail->pressing && 1 + draw_width(shortest_text(detail)) <= room)
		return shortest_text(detail);
	return NULL;
}

static int whole_width(const GArray *details)
{
	int width = 0;

	for (guint i = 0; i < details->len; i++)
		width += 1 + draw_width(detail_at(details, i)->text);
	return width;
}

static enum role title_role(const struct task *task)
{
	return card_is_quiet(task) ? ROLE_FAINT : ROLE_TEXT;
}

static void add_heading(struct richtext *doc, const struct task *task, enum role role, int lines)
{
	g_autofree char *title = text_cut(task->title, (size_t)(doc->width * lines) * 8);
	enum role priority_role = role_of_priority(task->priority);

	if (card_is_quiet(task))
		priority_role = ROLE_FAINT;
	richtext_format(doc, ROLE_ID, "%s ", task->id);
	if (task->priority != PRIORITY_P2)
		richtext_format(doc, priority_role, "%s ", priority_names[task->priority]);
	richtext_add(doc, role, g_strdelimit(title, "\n", ' '));
}

static void add_lines(struct richtext *doc, enum role role, const char *text, int lines)
{
	const int used = richtext_height(doc);

	if (text)
		richtext_add(doc, role, text);
	richtext_limit(doc, used + lines);
}

struct richtext *card_roomy(const struct app *app, const struct task *task, int width)
{
	struct richtext *doc = richtext_new(width);
	const bool selected = text_is(task->id, app->cards->selected);
	g_autoptr(GArray) details = card_details(app, task);
	enum role work_role = ROLE_TEXT;
	g_autofree char *work = card_work(app, task, &work_role);

	if (g_hash_table_contains(app->cards->marks, task->id))
		richtext_format(doc, ROLE_MARKED, "%s ", glyph(GLYPH_MARK));
	add_heading(doc, task, selected ? ROLE_STRONG : title_role(task), ROOMY_TITLE_LINES);
	richtext_limit(doc, ROOMY_TITLE_LINES);
	add_lines(doc, work_role, work, DETAIL_LINES);

	const int used = richtext_height(doc);
	for (guint i = 0; i < details->len; i++)
		richtext_format(doc, detail_at(details, i)->role, "%s ",
				detail_at(details, i)->text);
	richtext_limit(doc, used + DETAIL_LINES);
	return doc;
}

/* Adds the details that fit on the open line, or on a new one if none is open. */
static void add_fitting_details(struct richtext *doc, const GArray *details)
{
	for (guint i = 0; i < details->len; i++) {
		/* On a new line the margin takes the place of the space before the first detail. */
		const int used = doc->open ? doc->column : text_width(doc->margin->str) - 1;
		const char *text = text_for_room(details, i, doc->width - used);
		const int height = richtext_height(doc) + (doc->open ? 0 : 1);
		if (!text && !detail_at(details, i)->pressing)
			continue;
		if (!text && doc->open)
			return;

		g_autofree char *line =
			text_clean(text_or(text, detail_at(details, i)->text), TEXT_LINE);
		richtext_format(doc, detail_at(details, i)->role, " %s", line);
		richtext_shorten(doc, height, 0);
	}
}

/* The worker's line comes first, and the details only where there is a line to spare. */
static void add_work(struct richtext *doc, const struct app *app, const struct task *task,
		     const GArray *details, int lines)
{
	const bool active = card_is_active(app, task);
	enum role role = ROLE_TEXT;
	g_autofree char *work = card_work(app, task, &role);

	richtext_shorten(doc, active ? lines : lines - 1, 0);
	richtext_break(doc);

	const int most = active ? richtext_height(doc) + DETAIL_LINES : lines;
	if (card_is_quiet(task) && !active)
		role = ROLE_FAINT;
	richtext_add(doc, role, work);
	richtext_shorten(doc, most, 0);
	if (richtext_height(doc) < lines || (active && pressing_width(details, 0)))
		richtext_break(doc);
	add_fitting_details(doc, details);
}

struct richtext *card_compact(const struct app *app, const struct task *task, int width, int lines)
{
	struct richtext *doc = richtext_new(width);
	g_autoptr(GArray) details = card_details(app, task);

	/* Only later lines are indented, so that the ids show where each card starts. */
	richtext_open(doc);
	g_string_printf(doc->margin, "%*s", width >= MIN_HANGING ? draw_width(task->id) + 1 : 1,
			"");
	add_heading(doc, task, title_role(task), lines);
	if (overview_card_job(app->overview, task, NULL)) {
		add_work(doc, app, task, details, lines);
		return doc;
	}
	if (richtext_height(doc) >= lines)
		richtext_shorten(doc, lines, pressing_width(details, 0));
	else if (doc->column + whole_width(details) > doc->width)
		richtext_break(doc);
	add_fitting_details(doc, details);
	return doc;
}

void card_draw_title(const struct app *app, const struct task *task, struct rect line,
		     enum role role)
{
	g_autoptr(GArray) details = card_details(app, task);
	enum role work_role = ROLE_TEXT;
	g_autofree char *work = card_work(app, task, &work_role);
	int kept = pressing_width(details, 0);

	if (work && card_is_active(app, task))
		kept += 1 + draw_width(work);
	if (kept)
		kept++;

	const int title_room = MAX(line.w - kept, MIN(line.w / 2, MIN_LINE_TITLE));
	struct rect title = rect_take_left(&line, MIN(draw_width(task->title), title_room));
	draw_text(&title, role_in(role, title_role(task)), task->title);
	rect_take_left(&line, 1);
	if (work && line.w > MIN_DETAIL)
		draw_format(&line, role_in(role, work_role), " %s", work);
	for (guint i = 0; i < details->len && line.w > MIN_DETAIL; i++) {
		const struct card_detail *detail = detail_at(details, i);
		/* The list has a column for the assignee, and a line has little room for one. */
		if (!detail->is_assignee)
			draw_format(&line, role_in(role, detail->role), " %s",
				    text_or(text_for_room(details, i, line.w), detail->text));
	}
}
