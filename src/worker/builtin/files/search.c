/* The tool search. Whatever it does not look at, or does not show, it names. */
#include "base/file.h"
#include "base/text.h"
#include "worker/builtin/files/access.h"
#include "worker/builtin/files/file_pattern.h"
#include "worker/builtin/files/lines.h"
#include "worker/builtin/files/matcher.h"
#include "worker/builtin/files/walk.h"

#define SHOWN_LINE_BYTES 240
#define BYTES_BEFORE_MATCH 80 /* in a line that is too long to show */
#define MOST_MATCHES 100
#define MOST_CONTEXT 50
#define MOST_NAMED 12 /* paths in a notice */

/* The paths that one notice is about. */
struct notice {
	GString *paths;
	guint count;
};

enum notice_kind {
	NOTICE_MORE,
	NOTICE_BINARY,
	NOTICE_UNSEARCHED,
	NOTICE_IGNORED,
};

static const char *const notice_leads[] = {
	[NOTICE_MORE] = "narrow the search; there are more matches in",
	[NOTICE_BINARY] = "these binary files match",
	[NOTICE_UNSEARCHED] = "these could not be searched; try run_command",
	[NOTICE_IGNORED] = "these are ignored, and searched only when given as path",
};

struct search {
	struct tool_use *use;
	struct matcher matcher;
	struct file_pattern files;
	gint64 context;
	guint matches, searched_files;
	struct notice notices[COUNT(notice_leads)];
};

static void search_clear(struct search *search)
{
	matcher_clear(&search->matcher);
	file_pattern_clear(&search->files);
	for (size_t i = 0; i < COUNT(search->notices); i++)
		if (search->notices[i].paths)
			g_string_free(search->notices[i].paths, TRUE);
}
AUTOCLEAR(Search, search, search_clear)

static void note_path(struct search *search, enum notice_kind kind, const char *path)
{
	struct notice *notice = &search->notices[kind];

	if (!notice->paths)
		notice->paths = g_string_new(path);
	else if (notice->count < MOST_NAMED)
		g_string_append_printf(notice->paths, ", %s", path);
	notice->count++;
}

static bool has_room(const struct search *search)
{
	return search->matches < MOST_MATCHES && search->use->result->len < search->use->limit;
}

/* One file, while its matches are shown. */
struct searched_file {
	const char *path;
	struct span text;
	gint64 last_shown; /* the number of a line, or 0 */
};

/* `separator` is ':' for a match, which starts at `offset`, and '-' for a line around one. */
static void show_line(struct search *search, struct searched_file *file, gint64 number,
		      struct span line, char separator, size_t offset)
{
	GString *out = search->use->result;
	const bool follows_gap = !file->last_shown || file->last_shown < number - 1;
	size_t start = 0;

	if (search->context && follows_gap && out->len)
		g_string_append(out, "--\n");
	g_string_append_printf(out, "%s%c%d%c", file->path, separator, (int)number, separator);
	if (line.len > SHOWN_LINE_BYTES && offset > BYTES_BEFORE_MATCH) {
		start = text_prefix(line.start, line.len, offset - BYTES_BEFORE_MATCH);
		g_string_append_printf(out, "[from column %zu] …", start + 1);
	}

	const size_t length = text_prefix(line.start + start, line.len - start, SHOWN_LINE_BYTES);
	raw_bytes_append_shown(out, (struct span){ line.start + start, length });
	g_string_append(out, start + length < line.len ? "…\n" : "\n");
	file->last_shown = number;
}

/* Shows the lines before the line `number`, which starts at `start`, that are not shown yet. */
static void show_lines_before(struct search *search, struct searched_file *file, gint64 number,
			      const char *start)
{
	const gint64 first = MAX(number - search->context, file->last_shown + 1);
	const char *from = start;

	for (gint64 i = first; i < number; i++) {
		const char *feed =
			memrchr(file->text.start, '\n', (size_t)(from - 1 - file->text.start));
		from = feed ? feed + 1 : file->text.start;
	}

	struct span rest = { from, (size_t)(start - from) };
	struct text_line line;
	for (gint64 i = first; lines_next(&rest, &line) && has_room(search); i++)
		show_line(search, file, i, line.text, '-', 0);
}

static void show_matches(struct search *search, const char *path, struct span text)
{
	struct searched_file file = { path, text, 0 };
	gint64 number = 0, context_end = 0;
	bool gave_up = false;

	for (struct text_line line; lines_next(&text, &line);) {
		size_t offset;
		const enum matcher_outcome outcome =
			matcher_find(&search->matcher, line.text, &offset);
		number++;
		gave_up = gave_up || outcome == MATCHER_GAVE_UP;
		if (gave_up && matcher_must_end(&search->matcher))
			break;
		if (outcome != MATCHER_FOUND) {
			if (number <= context_end && search->use->result->len < search->use->limit)
				show_line(search, &file, number, line.text, '-', 0);
			continue;
		}
		if (!has_room(search)) {
			note_path(search, NOTICE_MORE, path);
			break;
		}
		show_lines_before(search, &file, number, line.text.start);
		show_line(search, &file, number, line.text, ':', offset);
		context_end = number + search->context;
		search->matches++;
	}
	if (gave_up)
		note_path(search, NOTICE_UNSEARCHED, path);
}

/* The text is masked first, so that a pattern cannot probe a secret. */
static bool search_file(struct search *search, int root, const char *path, const char *shown)
{
	g_auto(FileText) file = { 0 };
	size_t offset;

	if (!access_read(search->use, root, path, &file, NULL))
		return false;
	access_mask(search->use, &file);
	search->searched_files++;
	/* Most files have no match, and one look at the whole is much faster than one at each line.
	 */
	if (matcher_find(&search->matcher, file.text, &offset) == MATCHER_ABSENT)
		return true;
	if (file_text_is_binary(&file))
		note_path(search, NOTICE_BINARY, shown);
	else
		show_matches(search, shown, file.text);
	return true;
}

static void search_entry(struct search *search, int root, const struct walk_entry *entry)
{
	g_autofree char *shown = access_shown_path(search->use, entry->path);
	const bool is_wanted =
		entry->kind == WALK_FILE && file_pattern_covers(&search->files, entry->path);

	if (entry->is_ignored) {
		if (is_wanted || entry->kind == WALK_FOLDER)
			note_path(search, NOTICE_IGNORED, shown);
	} else if (is_wanted) {
		if (matcher_must_end(&search->matcher) ||
		    !search_file(search, root, entry->path, shown))
			note_path(search, NOTICE_UNSEARCHED, shown);
	}
}

static void append_notices(const struct search *search)
{
	GString *out = search->use->result;
	const bool found = search->matches || search->notices[NOTICE_BINARY].count;

	if (!found && search->searched_files == 0 && json_has(search->use->args, "glob"))
		g_string_append(out, "no matches, since no file fits the glob\n");
	else if (!found)
		g_string_append(out, "no matches\n");
	if (search->matcher.is_literal)
		g_string_append(out,
				"[the pattern is no valid expression, so it was taken as text]\n");
	for (size_t kind = 0; kind < COUNT(search->notices); kind++) {
		const struct notice *notice = &search->notices[kind];
		if (!notice->count || (kind == NOTICE_IGNORED && found))
			continue;
		g_string_append_printf(out, "[%s: %s", notice_leads[kind], notice->paths->str);
		if (notice->count > MOST_NAMED)
			g_string_append_printf(out, " and %u more", notice->count - MOST_NAMED);
		g_string_append(out, "]\n");
	}
}

bool file_tool_search(struct tool_use *use, GError **err)
{
	const gint64 context = json_int(use->args, "context", 0);
	g_auto(Search) search = { .use = use, .context = CLAMP(context, 0, MOST_CONTEXT) };

	if (!matcher_init(&search.matcher, json_string(use->args, "pattern"), use->work->cancel,
			  err) ||
	    !file_pattern_init(&search.files, text_or(json_string(use->args, "glob"), ""), err))
		return false;
	autofd int root = access_open_root(use, err);
	if (root < 0)
		return false;
	g_autoptr(GArray) entries = walk_folder(use, root, G_MAXINT, err);
	if (!entries)
		return false;
	for (guint i = 0; i < entries->len; i++)
		search_entry(&search, root, walk_entry_at(entries, i));
	append_notices(&search);
	use->summary =
		g_strdup_printf("%u match%s", search.matches, search.matches == 1 ? "" : "es");
	return true;
}
