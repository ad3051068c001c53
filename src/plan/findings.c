#include "plan/findings.h"

#include "base/text.h"
#include "plan/scope.h"

#define WORD_SEPARATORS " \t\r\n:,;()[]{}<>`'\"*#!?"

/* How well a word names a file of a task. The better ones come later. */
enum naming {
	NAMES_NOTHING,
	NAMES_END_OF_PATH, /* as "b.c" does of "src/b.c" */
	NAMES_FILE_IN_SCOPES,
	NAMES_CHANGED_FILE,
};

/* A task that findings may go to. */
struct recipient {
	const struct job *job;
	GPtrArray *paths;  /* that its results change */
	GString *findings; /* a line for each */
	bool is_named;	   /* by the text that was last looked at */
	bool is_concerned;
};

static void recipient_clear(void *data)
{
	const struct recipient *recipient = data;

	g_ptr_array_unref(recipient->paths);
	g_string_free(recipient->findings, TRUE);
}

static struct recipient *recipient_at(const GArray *recipients, guint i)
{
	return &g_array_index(recipients, struct recipient, i);
}

static void add_paths(GPtrArray *paths, const struct result *result)
{
	for (guint i = 0; result && result->files && i < result->files->count; i++)
		g_ptr_array_add(paths, result->files->items[i].path);
}

static bool can_be_told(const struct job *job)
{
	return !job->spec->run && !job->by_hand;
}

static GArray *recipients_of(const struct run *run, const struct job *reviewer)
{
	g_autoptr(GPtrArray) ancestors = run_ancestors(run, reviewer);
	GArray *recipients = g_array_new(FALSE, FALSE, sizeof(struct recipient));
	bool has_writer = false;

	g_array_set_clear_func(recipients, recipient_clear);
	for (guint i = 0; i < ancestors->len; i++) {
		const struct job *job = ancestors->pdata[i];
		if (can_be_told(job) && job->spec->writes)
			has_writer = true;
	}
	for (guint i = 0; i < ancestors->len; i++) {
		const struct job *job = ancestors->pdata[i];
		if (!can_be_told(job) || (has_writer && !job->spec->writes))
			continue;
		const struct recipient recipient = { job, g_ptr_array_new(), g_string_new(NULL) };
		add_paths(recipient.paths, job->result);
		for (const struct result_list *entry = job->accepted_results; entry;
		     entry = entry->earlier)
			add_paths(recipient.paths, entry->result);
		g_array_append_val(recipients, recipient);
	}
	return recipients;
}

/* Whether `end` is the last one or more names of `path`, and not all of it. */
static bool ends_with_names(const char *path, const char *end)
{
	const size_t length = strlen(path), end_length = strlen(end);

	return length > end_length && path[length - end_length - 1] == '/' &&
	       g_str_has_suffix(path, end);
}

/* Models also write absolute paths, and the "a/" and "b/" of a diff. */
static bool spells_path(const char *word, const char *path)
{
	const bool is_from_diff = g_str_has_prefix(word, "a/") || g_str_has_prefix(word, "b/");

	if (*word == '/')
		return ends_with_names(word, path);
	return text_is(word, path) || (is_from_diff && text_is(word + 2, path));
}

/* A finding starts with its file. Further on, a word such as "e.g" or "x.size" is rarely one. */
static enum naming naming_of(const struct recipient *recipient, const char *word, bool is_first)
{
	const bool has_folder = strchr(word, '/'), has_dot = strchr(word, '.');
	enum naming naming = NAMES_NOTHING;

	for (guint i = 0; i < recipient->paths->len; i++) {
		const char *path = recipient->paths->pdata[i];
		if (spells_path(word, path))
			return NAMES_CHANGED_FILE;
		if ((has_folder || has_dot) && ends_with_names(path, word))
			naming = NAMES_END_OF_PATH;
	}
	const bool may_be_path = has_folder || (is_first && has_dot);
	if (may_be_path && *word != '/' && scope_covers(recipient->job->spec->scopes, word))
		return NAMES_FILE_IN_SCOPES;
	return naming;
}

/* Marks the recipients that the word names best. */
static void mark_named_by_word(GArray *recipients, const char *word, bool is_first)
{
	enum naming best = NAMES_NOTHING;

	for (guint i = 0; i < recipients->len; i++) {
		const enum naming naming = naming_of(recipient_at(recipients, i), word, is_first);
		best = MAX(best, naming);
	}
	for (guint i = 0; best != NAMES_NOTHING && i < recipients->len; i++)
		if (naming_of(recipient_at(recipients, i), word, is_first) == best)
			recipient_at(recipients, i)->is_named = true;
}

/* Such a path is several words, so it is looked for as it is. */
static bool names_path_with_separator(const struct recipient *recipient, const char *text)
{
	for (guint i = 0; i < recipient->paths->len; i++) {
		const char *path = recipient->paths->pdata[i];
		if (strpbrk(path, WORD_SEPARATORS) && strstr(text, path))
			return true;
	}
	return false;
}

/* Takes off the "./" before a path, and the full stop after it. */
static const char *trim_word(char *word)
{
	for (size_t length = strlen(word); length > 0 && word[length - 1] == '.'; length--)
		word[length - 1] = '\0';
	return g_str_has_prefix(word, "./") ? word + 2 : word;
}

/* Sets `is_named` of every recipient, and returns whether the text names any. */
static bool mark_named(GArray *recipients, const char *text)
{
	g_auto(GStrv) words = text_split(text, WORD_SEPARATORS);

	for (guint i = 0; i < recipients->len; i++) {
		struct recipient *recipient = recipient_at(recipients, i);
		recipient->is_named = names_path_with_separator(recipient, text);
	}
	for (char **word = words; *word; word++)
		mark_named_by_word(recipients, trim_word(*word), word == words);
	for (guint i = 0; i < recipients->len; i++)
		if (recipient_at(recipients, i)->is_named)
			return true;
	return false;
}

/* Sets `is_named` of those that the text is for. */
static void address(GArray *recipients, const char *text)
{
	const bool is_for_all = !mark_named(recipients, text);

	for (guint i = 0; i < recipients->len; i++) {
		struct recipient *recipient = recipient_at(recipients, i);
		if (is_for_all)
			recipient->is_named = true;
		if (recipient->is_named)
			recipient->is_concerned = true;
	}
}

static void distribute(GArray *recipients, const struct report *report)
{
	const char *const *findings = report_texts(report, REPORT_FINDINGS);

	if (!*findings)
		address(recipients, text_or(report->summary, ""));
	for (; *findings; findings++) {
		address(recipients, *findings);
		for (guint i = 0; i < recipients->len; i++)
			if (recipient_at(recipients, i)->is_named)
				g_string_append_printf(recipient_at(recipients, i)->findings,
						       "\n- %s", *findings);
	}
}

static void findings_note_clear(void *data)
{
	g_free(((struct findings_note *)data)->text);
}

GArray *findings_route(const struct run *run, const struct job *reviewer,
		       const struct report *report, const char *note)
{
	g_autoptr(GArray) recipients = recipients_of(run, reviewer);
	GArray *notes = g_array_new(FALSE, FALSE, sizeof(struct findings_note));

	g_array_set_clear_func(notes, findings_note_clear);
	distribute(recipients, report);
	mark_named(recipients, text_or(note, ""));
	for (guint i = 0; i < recipients->len; i++) {
		const struct recipient *recipient = recipient_at(recipients, i);
		if (!recipient->is_concerned && !recipient->is_named)
			continue;
		char *text = g_strdup_printf("The reviewer asks for changes: %s%s\n%s",
					     text_or(report->summary, ""), recipient->findings->str,
					     text_or(note, ""));
		const struct findings_note entry = { recipient->job->id, g_strchomp(text) };
		g_array_append_val(notes, entry);
	}
	return notes;
}
