/* Tasks into and out of the board. */
#include "ops/handlers.h"

#include "base/file.h"
#include "base/text.h"
#include "board/import/export.h"
#include "board/import/import.h"
#include "run/card_sync.h"
#include "run/import_orchestra.h"

/* The first that recognises a text reads it. Keep import_names in the same order. */
static const struct import_format {
	bool (*recognise)(struct span text); /* NULL takes anything */
	bool (*read)(struct import *import, struct span text, GError **err);
	/* In place of `read`, for a format that holds plans and rules too. */
	bool (*read_all)(const struct workspace *workspace, struct transaction *transaction,
			 struct import *import, struct span text, GError **err);
} import_formats[] = {
	{ import_is_taskwarrior, import_taskwarrior },
	{ orchestra_recognise, .read_all = orchestra_import },
	{ import_is_own, import_own },
	{ NULL, import_markdown },
};
static const char *const import_names[] = { "taskwarrior", "orchestra", "json", "markdown", NULL };
_Static_assert(COUNT(import_names) == COUNT(import_formats) + 1, "a name for each format");

static void (*const export_formats[])(GString *out, const struct board *board) = {
	export_json,
	export_markdown,
};
static const char *const export_names[] = { "json", "markdown", NULL };

static int find_format(const char *name, const char *const *names, GError **err)
{
	const int index = text_index(text_is(name, "md") ? "markdown" : name, names);
	g_autofree char *valid = text_join(names, ", ");

	if (index < 0)
		error_set(err, ERR_USAGE, "unknown format '%s'; use one of %s", name, valid);
	return index;
}

static int recognise(struct span text)
{
	int index = 0;

	while (import_formats[index].recognise && !import_formats[index].recognise(text))
		index++;
	return index;
}

static void report(struct reply *reply, const struct import *import, const char *name)
{
	g_auto(GStrv) notices = text_split(import->notices->str, "\n");
	const size_t added = board_rows(import->board) - import->first_row;

	for (char **notice = notices; *notice; notice++)
		reply_notice(reply, "%s: %s", name, *notice);
	reply->json = cJSON_CreateObject();
	json_set(reply->json, "imported", cJSON_CreateArray());
	for (size_t row = import->first_row; row < board_rows(import->board); row++)
		json_push(reply->json, "imported",
			  cJSON_CreateString(board_id_at(import->board, row)));
	json_set_int(reply->json, "known", (gint64)import->known);
	g_string_append_printf(reply->text, "imported %zu task%s", added, added == 1 ? "" : "s");
	if (import->known)
		g_string_append_printf(reply->text, "; the board already had %zu", import->known);
	g_string_append_c(reply->text, '\n');
}

static bool run_import(const struct session *session, const cJSON *args, struct reply *reply,
		       GError **err)
{
	const char *path = json_string(args, "file"), *named = json_string(args, "format");
	const char *name = text_is(path, "-") ? "standard input" : path;
	g_auto(Transaction) transaction = { 0 };
	g_auto(Import) import = { 0 };

	if (text_is(path, "-") && session->id)
		return fail(err, ERR_USAGE, "name a file to import");
	g_autofree char *content = file_read_text(path, IMPORT_MAX_SIZE, err);
	if (!content)
		return false;
	const struct span text = span_of(content);
	int format;
	if (named)
		format = find_format(named, import_names, err);
	else
		format = recognise(text);
	if (format < 0 || !store_begin(session->workspace->store, &transaction, err))
		return false;
	import_init(&import, transaction.board);

	g_autoptr(GError) error = NULL;
	const struct import_format *how = &import_formats[format];
	bool was_read;
	if (how->read)
		was_read = how->read(&import, text, &error);
	else
		was_read = how->read_all(session->workspace, &transaction, &import, text, &error);
	if (!was_read || !import_finish(&import, &error))
		return fail(err, ERR_FAILED, "nothing was imported from %s: %s", name,
			    error->message);
	report(reply, &import, name);
	g_autofree char *label = g_strconcat("import ", name, NULL);
	return cards_check(session->workspace, transaction.board, CARDS_BY_USER, err) &&
	       session_commit(session, &transaction, label, err);
}

static bool run_export(const struct session *session, const cJSON *args, struct reply *reply,
		       GError **err)
{
	const int format =
		find_format(text_or(json_string(args, "format"), "json"), export_names, err);

	if (format < 0 || !reply_read_board(reply, session, err))
		return false;
	export_formats[format](reply->text, reply->board);
	if (export_formats[format] == export_json) {
		g_autoptr(GString) line = g_string_new(NULL);
		span_append_compact(line, span_of_string(reply->text));
		reply->json = cJSON_CreateRaw(line->str);
	}
	return true;
}

const struct op exchange_ops[] = {
	{ "import", NULL, "Add the tasks of a file, except those it added before",
	  ARGS({ "file", ARG_TEXT, ARG_REQUIRED, .value = "FILE",
		 .help = "The file, or - for standard input" },
	       { "format", .flag = "format", .value = "FORMAT", .choices = import_names,
		 .help = "What it holds, if that is not to be recognised" }),
	  .min_actor = ACTOR_SCRIPT, .run = run_import },
	{ "export", NULL, "Print the board as JSON or as a Markdown checklist",
	  ARGS({ "format", .flag = "format", .value = "FORMAT", .choices = export_names,
		 .help = "By default the first" }),
	  .min_actor = ACTOR_SCRIPT, .run = run_export },
	{ 0 },
};
