/* Tasks into and out of the board. */
#include "ops/handlers.h"

#include "base/file.h"
#include "base/text.h"
#include "board/import/export.h"
#include "board/import/formats.h"
#include "run/card_sync.h"
#include "run/import_orchestra.h"

/* The first that recognises a text reads it. Keep import_names in the same order. */
static const struct import_format {
	bool (*recognise)(struct span text); /* NULL takes anything */
	bool (*read)(struct import *import, struct span text, GError **err);
	/* In place of `read`, for a format that holds plans and rules too. */
	bool (*read_all)(const struct workspace *workspace, struct transaction *transaction,
			 struct import *import, struct span text, GError **err);
	/* Refuses a text that was recognised, but would be misread. */
	bool (*check)(struct span text, GError **err);
} import_formats[] = {
	{ import_is_taskwarrior, import_taskwarrior },
	{ orchestra_recognise, .read_all = orchestra_import },
	{ import_is_beads, import_beads },
	{ import_is_github, import_github },
	{ import_is_task_master, import_task_master },
	{ import_is_own, import_own, .check = import_check_own },
	{ import_is_backlog, import_backlog },
	{ import_is_csv, import_csv },
	{ import_is_spec_kit, import_spec_kit },
	{ NULL, import_markdown },
};
static const char *const import_names[] = { "taskwarrior", "orchestra", "beads",   "github",
					    "task-master", "json",	"backlog", "csv",
					    "spec-kit",	   "markdown",	NULL };
_Static_assert(COUNT(import_names) == COUNT(import_formats) + 1, "a name for each format");

static const char *const date_orders[] = { "dmy", "mdy", NULL };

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

static int recognise(const char *path, struct span text)
{
	g_autofree char *lower = g_ascii_strdown(path, -1);
	int index = 0;

	/* By its name, so that the error for a sheet that we cannot read speaks of its columns. */
	if (g_str_has_suffix(lower, ".csv") || g_str_has_suffix(lower, ".tsv"))
		return text_index("csv", import_names);
	while (import_formats[index].recognise && !import_formats[index].recognise(text))
		index++;
	return index;
}

static bool read_date_order(const char *word, enum date_order *order, GError **err)
{
	const int index = text_index(word, date_orders);

	*order = ORDER_UNKNOWN;
	if (!word)
		return true;
	if (index < 0)
		return fail(err, ERR_USAGE, "unknown order of dates '%s'; use dmy or mdy", word);
	*order = index == 0 ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
	return true;
}

/* What is to be imported. */
struct import_source {
	const char *path;
	const char *content; /* NULL for a folder */
	int format;	     /* -1 if none was named */
};

static bool read_source(const struct workspace *workspace, struct transaction *transaction,
			struct import *import, const struct import_source *source, GError **err)
{
	if (!source->content)
		return import_know_archive(import, transaction->path, err) &&
		       import_backlog_folder(import, source->path, err);

	const struct span text = span_of(source->content);
	const bool is_named = source->format >= 0;
	const struct import_format *how =
		&import_formats[is_named ? source->format : recognise(source->path, text)];

	if (!is_named && how->check && !how->check(text, err))
		return false;
	if (how->read)
		return import_know_archive(import, transaction->path, err) &&
		       how->read(import, text, err);
	return how->read_all(workspace, transaction, import, text, err);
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
	g_autofree char *content = NULL;
	enum date_order date_order;

	if (text_is(path, "-") && session->id)
		return fail(err, ERR_USAGE, "name a file to import");
	const int format = named ? find_format(named, import_names, err) : -1;
	if ((named && format < 0) || !read_date_order(json_string(args, "dates"), &date_order, err))
		return false;
	if (text_is(path, "-") || !g_file_test(path, G_FILE_TEST_IS_DIR)) {
		content = file_read_text(path, IMPORT_MAX_SIZE, err);
		if (!content)
			return false;
	}
	if (!store_begin(session->workspace->store, &transaction, err))
		return false;
	import_init(&import, transaction.board);
	import.date_order = date_order;

	g_autoptr(GError) error = NULL;
	const struct import_source source = { path, content, format };
	const bool is_read =
		read_source(session->workspace, &transaction, &import, &source, &error);
	/* Linking and saving take memory too, so each step frees what the next does not need. */
	g_clear_pointer(&content, g_free);
	if (!is_read || !import_finish(&import, &error))
		return fail(err, ERR_FAILED, "nothing was imported from %s: %s", name,
			    error->message);
	report(reply, &import, name);
	import_clear(&import);
	g_autofree char *label = g_strconcat("import ", name, NULL);
	return cards_check(session->workspace, transaction.board, CARDS_BY_USER, err) &&
	       session_commit(session, &transaction, label, err);
}

static void note_fields_left_out(struct reply *reply)
{
	const size_t count = export_count_lossy_in_markdown(reply->board);

	if (count > 0)
		reply_notice(reply,
			     "Markdown has no place for some fields of %zu task%s, such as verify, "
			     "prompt or writeScopes; 'export --format json' keeps them",
			     count, count == 1 ? "" : "s");
}

static bool run_export(const struct session *session, const cJSON *args, struct reply *reply,
		       GError **err)
{
	const int format =
		find_format(text_or(json_string(args, "format"), "json"), export_names, err);

	if (format < 0 || !reply_read_board(reply, session, err))
		return false;
	export_formats[format](reply->text, reply->board);
	if (export_formats[format] == export_markdown)
		note_fields_left_out(reply);
	if (export_formats[format] == export_json && !session->prints_only_text) {
		g_autoptr(GString) line = g_string_new(NULL);
		span_append_compact(line, span_of_string(reply->text));
		reply->json = cJSON_CreateRaw(line->str);
	}
	return true;
}

const struct op exchange_ops[] = {
	{ "import", NULL, "Add the tasks of a file, except those it added before",
	  ARGS({ "file", ARG_TEXT, ARG_REQUIRED, .value = "FILE",
		 .help = "The file, a folder of Backlog.md, or - for standard input" },
	       { "format", .flag = "format", .value = "FORMAT", .choices = import_names,
		 .help = "What it holds, if that is not to be recognised" },
	       { "dates", .flag = "dates", .value = "ORDER", .choices = date_orders,
		 .help = "Whether 03/04/2027 has its day or its month first" }),
	  .min_actor = ACTOR_SCRIPT, .run = run_import },
	{ "export", NULL, "Print the board as JSON or as a Markdown checklist",
	  ARGS({ "format", .flag = "format", .value = "FORMAT", .choices = export_names,
		 .help = "By default the first" }),
	  .min_actor = ACTOR_SCRIPT, .run = run_export },
	{ 0 },
};
