/* Imports Backlog.md's tasks. Each is a Markdown file that starts with its fields in YAML. */
#include "board/import/formats.h"

#include "base/file.h"
#include "base/text.h"
#include "base/text_array.h"
#include "base/yamltree.h"
#include "board/import/record.h"

#define FENCE "---"

/* Finds the YAML between the two fences, and returns the text after it, or NULL if it has none. */
static const char *split_front_matter(const char *text, struct span *yaml)
{
	text += strspn(text, " \n");
	if (!g_str_has_prefix(text, FENCE))
		return NULL;
	const char *start = strchrnul(text, '\n');
	const char *end = strstr(start, "\n" FENCE);
	if (!end)
		return NULL;
	*yaml = (struct span){ start, (size_t)(end - start) };
	return strchrnul(end + 1, '\n');
}

/* Backlog.md's documents and decisions have an id and a title too. */
bool import_is_backlog(struct span text)
{
	struct span yaml;

	return split_front_matter(text.start, &yaml) &&
	       text_find_ascii(yaml.start, yaml.len, "\nid:") &&
	       text_find_ascii(yaml.start, yaml.len, "\ntitle:") &&
	       text_find_ascii(yaml.start, yaml.len, "\nstatus:") &&
	       !text_find_ascii(yaml.start, yaml.len, "\nid: decision-");
}

/* YAML forbids a value that starts with a bare @, but Backlog.md allows it in a person's name. */
static cJSON *read_front_matter(struct span yaml, GError **err)
{
	g_autofree char *copy = g_strndup(yaml.start, yaml.len);
	g_auto(GStrv) lines = g_strsplit(copy, "\n", -1);
	bool names_people = false;

	for (char **line = lines; *line; line++) {
		if (g_ascii_isalpha(**line))
			names_people = g_str_has_prefix(*line, "assignee:") ||
				       g_str_has_prefix(*line, "reporter:");
		for (char *at = *line; names_people && *at; at++)
			if (*at == '@' && at > *line && strchr(" [,", at[-1]))
				*at = ' ';
	}
	g_autofree char *valid = g_strjoinv("\n", lines);
	return yaml_read(span_of(valid), err);
}

/*
 * A project may change the prefix and the padding of its ids while older files still refer to the
 * former ones, so "task-007.01", "BACK-7.1" and "7.1" are one task. Drafts count on their own.
 */
static cJSON *plain_id(const char *id)
{
	const char *number = id + strcspn(id, G_CSET_DIGITS), *dash = strrchr(id, '-');
	g_autoptr(GString) plain = g_string_new(NULL);

	if (dash)
		number = dash + 1;
	if (!g_ascii_isdigit(*number))
		return cJSON_CreateString(id);
	if (g_ascii_strncasecmp(id, "draft", strlen("draft")) == 0)
		g_string_append(plain, "draft-");
	bool starts_number = true;
	for (const char *p = number; *p; p++) {
		if (starts_number && *p == '0' && g_ascii_isdigit(p[1]))
			continue;
		g_string_append_c(plain, *p);
		starts_number = *p == '.';
	}
	return cJSON_CreateString(plain->str);
}

static void make_ids_plain(cJSON *record, const char *key)
{
	g_autoptr(cJSON) given = cJSON_DetachItemFromObject(record, key);
	g_auto(GStrv) ids = json_texts(given);

	for (char **id = ids; *id; id++) {
		if (cJSON_IsArray(given))
			json_push(record, key, plain_id(*id));
		else
			json_set(record, key, plain_id(*id));
	}
}

/*
 * Reads the comments up to their closing marker, and returns the line after it. A comment is some
 * lines of "key: value", a fence, its text and another fence.
 */
static char **read_comments(cJSON *record, char **line)
{
	g_autoptr(cJSON) comment = cJSON_CreateObject();
	g_autoptr(GString) text = NULL; /* while between the fences */

	for (; *line && !text_is(*line, "<!-- COMMENTS:END -->"); line++) {
		/* An older form has markers around a comment, and a blank line before its text. */
		const bool is_old_start = !text && !**line && json_has(comment, "index");
		const bool is_fence = text_is(*line, FENCE);
		if (text && (is_fence || text_is(*line, "<!-- COMMENT:END -->"))) {
			json_set_string(comment, "text", text->str);
			json_push(record, "comments", comment);
			comment = cJSON_CreateObject();
			g_string_free(g_steal_pointer(&text), TRUE);
		} else if (text) {
			g_string_append_printf(text, "%s\n", *line);
		} else if (is_fence || is_old_start) {
			text = g_string_new(NULL);
		} else {
			g_auto(GStrv) pair = g_strsplit(*line, ": ", 2);
			if (g_strv_length(pair) == 2)
				json_set_string(comment, pair[0], pair[1]);
		}
	}
	return *line ? line + 1 : line;
}

static bool is_marker(const char *line)
{
	return g_str_has_prefix(line, "<!-- ") &&
	       (g_str_has_suffix(line, ":BEGIN -->") || g_str_has_suffix(line, ":END -->"));
}

/* Returns the first line from `line` on that is not empty. */
static char **skip_empty(char **line)
{
	while (*line && !**line)
		line++;
	return line;
}

/* The sections stay Markdown, so acceptance criteria are checkboxes in the notes. */
static void read_body(cJSON *record, const char *body)
{
	g_auto(GStrv) lines = g_strsplit(body, "\n", -1);
	g_autoptr(GString) notes = g_string_new(NULL);

	/* Spaces at the end of a line mean nothing on the lines that we look for. */
	for (char **each = lines; *each; each++)
		if (strchr("#<-", **each) || !(*each)[strspn(*each, " \t")])
			g_strchomp(*each);

	char **line = skip_empty(lines);
	if (text_is(*line, "## Description"))
		line++;
	while (*line) {
		if (text_is(*line, "## Comments") &&
		    text_is(*skip_empty(line + 1), "<!-- COMMENTS:BEGIN -->")) {
			line = skip_empty(read_comments(record, skip_empty(line + 1) + 1));
			continue;
		}
		if (!is_marker(*line) && (**line || notes->len))
			g_string_append_printf(notes, "%s\n", *line);
		line++;
	}
	json_set_string(record, "body", notes->str);
}

static bool add_task(struct record_reader *reader, const char *text, GError **err)
{
	struct span yaml;
	const char *body = split_front_matter(text, &yaml);

	if (!body)
		return fail(err, ERR_FAILED,
			    "it does not start with fields between two lines '---'");
	g_autoptr(cJSON) record = read_front_matter(yaml, err);
	if (!record)
		return false;
	if (!cJSON_IsObject(record))
		return fail(err, ERR_FAILED, "its fields are not of the form 'key: value'");
	make_ids_plain(record, "id");
	make_ids_plain(record, "parent_task_id");
	make_ids_plain(record, "dependencies");
	read_body(record, body);
	return record_add(reader, record, err);
}

static void begin(struct record_reader *reader, struct import *import)
{
	record_reader_init(reader, import, "backlog");
	reader->distinguishing_key = "created_date";
	/* The files of one project may be imported one by one, and still refer to each other. */
	import_recall_names(import, "backlog:");
}

bool import_backlog(struct import *import, struct span text, GError **err)
{
	g_auto(RecordReader) reader = { 0 };

	begin(&reader, import);
	return add_task(&reader, text.start, err);
}

/* Adds the Markdown files of a folder that need not exist. */
static bool list_files(GPtrArray *paths, const char *top, const char *below, GError **err)
{
	g_autofree char *folder = g_build_filename(top, below, NULL);

	if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
		return true;
	g_autoptr(GDir) dir = g_dir_open(folder, 0, err);
	if (!dir)
		return false;
	for (const char *name; (name = g_dir_read_name(dir));)
		if (g_str_has_suffix(name, ".md") || g_str_has_suffix(name, ".MD"))
			g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
	return true;
}

static bool has_folder(const char *top, const char *below)
{
	g_autofree char *folder = g_build_filename(top, below, NULL);

	return g_file_test(folder, G_FILE_TEST_IS_DIR);
}

/* `top` is the folder `backlog`, or one of those in it. */
static bool list_tasks(struct import *import, GPtrArray *paths, const char *top, GError **err)
{
	g_autoptr(GPtrArray) archived = g_ptr_array_new_with_free_func(g_free);

	if (!has_folder(top, "tasks"))
		return list_files(paths, top, NULL, err);
	if (!list_files(archived, top, "archive/tasks", err) ||
	    !list_files(archived, top, "archive/drafts", err))
		return false;
	import_left_out(import, archived->len, "files in the folder archive");
	return list_files(paths, top, "tasks", err) && list_files(paths, top, "completed", err) &&
	       list_files(paths, top, "drafts", err);
}

bool import_backlog_folder(struct import *import, const char *folder, GError **err)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_auto(RecordReader) reader = { 0 };
	size_t tasks = 0;

	if (!list_tasks(import, paths, folder, err) || !import_check_count(paths->len, err))
		return false;
	text_array_sort(paths);
	begin(&reader, import);
	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];
		g_autofree char *name = g_path_get_basename(path);
		g_autofree char *text = file_read_text(path, IMPORT_MAX_SIZE, err);
		if (!text)
			return false;
		if (!import_is_backlog(span_of(text))) {
			import_count(import, COUNT_NOT_TASKS, name);
			continue;
		}
		if (!add_task(&reader, text, err)) {
			g_prefix_error(err, "%s: ", name);
			return false;
		}
		tasks++;
	}
	if (!tasks)
		return fail(
			err, ERR_FAILED,
			"the folder holds no tasks of Backlog.md; name its folder 'backlog', or "
			"a file");
	return true;
}
