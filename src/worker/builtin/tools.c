#include "worker/builtin/tools.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "plan/scope.h"
#include "worker/unmask.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_FILE ((size_t)64 << 20)
#define MATCH_BYTES 240 /* of each line that search shows */

struct use {
	struct worker_context *work;
	const cJSON *args;
	size_t limit;
	char *path; /* plain, from the copy's root */
	GString *result;
	char *summary; /* of the result, for the stream */
};

static bool resolve(struct use *u, GError **err)
{
	const char *given = text_or(json_string(u->args, "path"), "."),
		   *root = u->work->workspace->root;
	g_autofree char *full = g_canonicalize_filename(given, root);

	if (!file_is_within(full, root))
		return fail(err, ERR_FAILED, "%s is outside the project; use a path from its root",
			    given);
	u->path = g_strdup(text_is(full, root) ? "." : full + strlen(root) + 1);
	return true;
}

static int open_root(const struct use *u, GError **err)
{
	const char *folder = copy_folder(u->work->copy, err);
	const int fd = folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	if (folder && fd < 0)
		error_set_errno(err, "cannot open the work copy");
	return fd;
}

static bool cannot_open(const struct use *u, GError **err)
{
	if (errno == EXDEV)
		return fail(err, ERR_FAILED, "%s leads outside the project", u->path);
	if (errno == ELOOP)
		return fail(err, ERR_FAILED, "%s goes through a symlink; name the real file",
			    u->path);
	return fail_errno(err, "cannot open %s", u->path);
}

static int open_file(const struct use *u, int root, int flags, GError **err)
{
	int fd = file_open_beneath(root, u->path, flags | O_NONBLOCK | O_NOCTTY, 0666);
	struct stat st;

	if (fd < 0) {
		cannot_open(u, err);
	} else if (fstat(fd, &st) != 0 || !S_ISREG(st.st_mode)) {
		error_set(err, ERR_FAILED, "%s is not a plain file; list_files shows folders",
			  u->path);
		file_close(&fd);
	}
	return fd;
}

static GBytes *read_bytes(const struct use *u, GError **err)
{
	autofd int root = open_root(u, err);
	autofd int fd = root >= 0 ? open_file(u, root, O_RDONLY, err) : -1;

	return fd >= 0 ? file_read_fd(fd, u->path, MAX_FILE, err) : NULL;
}

static GBytes *read_whole(const struct use *u, GError **err)
{
	g_autoptr(GBytes) bytes = read_bytes(u, err);

	if (bytes && strlen(span_of_bytes(bytes).start) != g_bytes_get_size(bytes))
		return fail_null(err, ERR_FAILED, "%s is a binary file", u->path);
	return g_steal_pointer(&bytes);
}

static gint64 number(const struct use *u, const char *name, gint64 fallback)
{
	g_autofree char *text = json_text(json_get(u->args, name));
	const gint64 value = text ? g_ascii_strtoll(text, NULL, 10) : 0;

	return value > 0 ? MIN(value, G_MAXINT) : fallback;
}

static bool read_file(struct use *u, GError **err)
{
	g_autoptr(GBytes) bytes = read_whole(u, err);
	const gint64 first = number(u, "offset", 1), most = number(u, "limit", G_MAXINT);
	gint64 lines = 0, shown = 0;

	if (!bytes)
		return false;
	/* It is masked before it is cut, since half of a secret would not be recognised. */
	g_autofree char *text = secrets_masked(u->work->secrets, span_of_bytes(bytes).start);
	for (const char *line = text; *line;) {
		const char *end = strchrnul(line, '\n');
		const size_t len = (size_t)(end - line) + (*end != '\0');
		if (++lines == first + shown && shown < most &&
		    (!shown || u->result->len + len <= u->limit)) {
			g_string_append_len(u->result, line,
					    (gssize)text_prefix(line, len, u->limit));
			if (len > u->limit)
				g_string_append(u->result,
						"\n[the rest of this line is left out]\n");
			shown++;
		}
		line += len;
	}
	if (shown < lines && shown)
		g_string_append_printf(u->result, "\n[lines %d-%d of %d; give offset for more]",
				       (int)first, (int)(first + shown - 1), (int)lines);
	else if (!shown)
		g_string_append_printf(u->result, "[the file has %d lines]", (int)lines);
	u->summary = g_strdup_printf("%d line%s", (int)shown, shown == 1 ? "" : "s");
	return true;
}

static bool look(struct use *u, const char *const *argv, const char *nothing, GError **err)
{
	g_auto(ExecResult) outcome = { 0 };
	autofd int root = open_root(u, err);
	autofd int fd = root >= 0 ? file_open_beneath(root, u->path, O_PATH, 0) : -1;
	int lines = 0;

	if (root < 0 || (fd < 0 && !cannot_open(u, err)) ||
	    !copy_look(u->work->copy, argv, &outcome, err))
		return false;
	for (const char *p = outcome.output->str; *p; p++)
		lines += *p == '\n';
	g_string_assign(u->result, text_or(outcome.output->str, nothing));
	u->summary = lines ? g_strdup_printf("%d line%s", lines, lines == 1 ? "" : "s")
			   : g_strdup(nothing);
	return true;
}

static bool list_files(struct use *u, GError **err)
{
	static const char script[] =
		"find \"./$1\" -mindepth 1 -maxdepth 3 \\( -name .git -o -name node_modules \\) "
		"-prune -o "
		"-type d -printf '%d %p/\\n' -o -printf '%d %p\\n' | sort -k1,1n -k2 | "
		"sed 's|^[0-9]* \\(\\./\\)*||; 200{s/$/\\n[and more; list a folder]/;q;}'";

	return look(u, (const char *[]){ "/bin/sh", "-c", script, "sh", u->path, NULL }, "no files",
		    err);
}

/* Takes the start of a secret off the end of each line that was cut. */
static void drop_cut_secrets(struct use *u)
{
	g_auto(GStrv) lines = g_strsplit(u->result->str, "\n", -1);

	for (char **line = lines; *line; line++) {
		if (strlen(*line) + strlen("./") < MATCH_BYTES)
			continue;
		text_take(line, secrets_masked(u->work->secrets, *line));
		(*line)[strlen(*line) - secrets_cut_at_end(u->work->secrets, span_of(*line))] =
			'\0';
	}
	g_autofree char *all = g_strjoinv("\n", lines);
	g_string_assign(u->result, all);
}

static bool search(struct use *u, GError **err)
{
	static const char script[] =
		"grep -rnHIE --exclude-dir=.git --exclude-dir=node_modules -e \"$1\" -- \"$2\" | "
		"cut -c1-\"$3\" | sed 's|^\\./||; 60{s/$/\\n[and maybe more; narrow the "
		"search]/;q;}'";
	const char *pattern = json_string(u->args, "pattern");
	const char *const argv[] = {
		"/bin/sh", "-c", script, "sh", pattern, u->path, G_STRINGIFY(MATCH_BYTES), NULL
	};

	if (!look(u, argv, "no matches", err))
		return false;
	drop_cut_secrets(u);
	return true;
}

static void make_parents(int root, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *folder = g_strndup(path, (size_t)(slash - path));
		g_autofree char *above = g_path_get_dirname(folder);
		g_autofree char *name = g_path_get_basename(folder);
		autofd int parent =
			file_open_beneath(root, above, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
		if (parent >= 0)
			mkdirat(parent, name, 0777);
	}
}

/* No part of the path may be a symlink, or the scopes would say nothing about where it leads. */
static bool write_whole(struct use *u, struct span before, const char *content, GError **err)
{
	g_auto(GStrv) scopes = json_texts(u->work->spec->scopes);
	g_autofree char *allowed = g_strjoinv(", ", scopes);

	if (!scope_covers(u->work->spec->scopes, u->path))
		return fail(err, ERR_FAILED,
			    "%s is outside this task's write scopes (%s). If it must change, say "
			    "so in your report",
			    u->path, allowed);
	if (unmask_change_has_mask(u->work->workspace->config, before, span_of(content)))
		return fail(err, ERR_FAILED,
			    "this would put a mask in the place of a real value in %s, so nothing "
			    "was written. Read the file again, and copy its text exactly",
			    u->path);
	autofd int root = open_root(u, err);
	if (root < 0)
		return false;
	make_parents(root, u->path);
	autofd int fd = open_file(u, root, O_WRONLY | O_CREAT | O_NOFOLLOW, err);
	if (fd < 0)
		return false;
	if (ftruncate(fd, 0) != 0 || !file_write_all(fd, span_of(content)))
		return fail_errno(err, "cannot write %s", u->path);
	g_string_printf(u->result, "wrote %s (%zu bytes)", u->path, strlen(content));
	return true;
}

static bool write_file(struct use *u, GError **err)
{
	g_autoptr(GBytes) bytes = read_bytes(u, NULL);
	const struct span before = bytes ? span_of_bytes(bytes) : span_of("");
	g_autoptr(GString) content = g_string_new(json_string(u->args, "content"));

	return unmask_text(u->work, before, content, err) &&
	       write_whole(u, before, content->str, err);
}

static bool edit_file(struct use *u, GError **err)
{
	g_autoptr(GBytes) bytes = read_whole(u, err);
	g_autoptr(GString) old = g_string_new(json_string(u->args, "old"));
	g_autoptr(GString) new = g_string_new(json_string(u->args, "new"));

	if (!bytes || !unmask_text(u->work, span_of_bytes(bytes), old, err) ||
	    !unmask_text(u->work, span_of_bytes(bytes), new, err))
		return false;
	const char *text = span_of_bytes(bytes).start;
	/* Models write LF whatever the file has. */
	if (strstr(text, "\r\n") && !strchr(old->str, '\r') && !strchr(new->str, '\r') &&
	    (!strchr(old->str, '\n') || !strstr(text, old->str))) {
		g_string_replace(old, "\n", "\r\n", 0);
		g_string_replace(new, "\n", "\r\n", 0);
	}
	const char *at = old->len ? strstr(text, old->str) : NULL;
	if (!at)
		return fail(err, ERR_FAILED,
			    "`old` is not in %s; read the file and copy the text exactly", u->path);
	if (strstr(at + 1, old->str))
		return fail(err, ERR_FAILED,
			    "`old` is in %s more than once; include more of the text around it",
			    u->path);
	g_autofree char *changed =
		g_strdup_printf("%.*s%s%s", (int)(at - text), text, new->str, at + old->len);
	return write_whole(u, span_of_bytes(bytes), changed, err);
}

static bool run_command(struct use *u, GError **err)
{
	g_auto(ExecResult) outcome = { 0 };

	if (!copy_shell(u->work->copy, json_string(u->args, "command"), RUN_HERE, &outcome, err))
		return false;
	g_autofree char *how = exec_describe(&outcome);
	g_string_printf(u->result, "%s\n%s", how, outcome.output->str);
	return true;
}

enum tool_access {
	FOR_ALL,
	FOR_WRITERS,
};

/* A parameter that ends in '?' is optional, and one that ends in '#' is an optional number. */
static const struct tool {
	const char *name, *verb;
	enum tool_access access;
	bool (*run)(struct use *use, GError **err);
	const char *parameters[4], *help;
} tools[] = {
	{ "read_file",
	  "read",
	  FOR_ALL,
	  read_file,
	  { "path", "offset#", "limit#" },
	  "Read a text file. offset is the first line, from 1; limit is a count of lines." },
	{ "list_files",
	  "list",
	  FOR_ALL,
	  list_files,
	  { "path?" },
	  "List a folder, three levels deep." },
	{ "search",
	  "search",
	  FOR_ALL,
	  search,
	  { "pattern", "path?" },
	  "Find lines that match an extended regular expression." },
	{ "write_file",
	  "write",
	  FOR_WRITERS,
	  write_file,
	  { "path", "content" },
	  "Create or replace a file." },
	{ "edit_file",
	  "edit",
	  FOR_WRITERS,
	  edit_file,
	  { "path", "old", "new" },
	  "Replace the one place in a file that is exactly old with new." },
	{ "run_command",
	  NULL,
	  FOR_WRITERS,
	  run_command,
	  { "command" },
	  "Run a shell command in the project's root." },
};

static bool offers(const struct worker_context *work, const struct tool *tool)
{
	return tool->access == FOR_ALL || work->spec->writes;
}

static cJSON *define(const struct tool *tool)
{
	cJSON *definition = json_object("type", "function", NULL),
	      *properties = cJSON_CreateObject();
	cJSON *function = json_object("name", tool->name, "description", tool->help, NULL);
	cJSON *schema = json_object("type", "object", NULL);

	for (const char *const *parameter = tool->parameters; *parameter; parameter++) {
		g_autofree char *name = g_strndup(*parameter, strcspn(*parameter, "?#"));
		json_set(properties, name,
			 json_object("type", strchr(*parameter, '#') ? "integer" : "string", NULL));
		if (text_is(name, *parameter))
			json_push(schema, "required", cJSON_CreateString(name));
	}
	json_set(schema, "properties", properties);
	json_set(function, "parameters", schema);
	json_set(definition, "function", function);
	return definition;
}

cJSON *tools_definitions(const struct worker_context *work)
{
	cJSON *list = work->toolbox ? cJSON_Duplicate(work->toolbox->definitions, true)
				    : cJSON_CreateArray();

	for (const struct tool *tool = tools; tool < tools + COUNT(tools); tool++)
		if (offers(work, tool))
			cJSON_AddItemToArray(list, define(tool));
	return list;
}

static void announce(const struct use *u, const char *verb, const char *subject)
{
	g_autofree char *safe = secrets_redacted(u->work->secrets, subject);
	g_autofree char *cut = text_cut(safe, 200);
	g_autofree char *line = g_strjoin(" ", verb, cut, NULL);

	u->work->hooks->activity(u->work, line);
	log_print(u->work->log, LOG_CALL, "%s", line);
}

/*
 * Only a file's content has its placeholders turned back. In a command, the shell would read the
 * value as syntax, and other users could see it among the arguments.
 */
static bool check_no_placeholder(const struct use *u, const char *tool, GError **err)
{
	g_autofree char *arguments = json_print(u->args);
	const struct span found = placeholder_find(span_of(arguments));

	if (!found.start)
		return true;
	return fail(
		err, ERR_FAILED,
		"%.*s stands for a secret, so %s was not run. Only write_file and edit_file put "
		"the value back",
		(int)found.len, found.start, tool);
}

static bool run_tool(const struct tool *tool, struct use *u, GError **err)
{
	for (const char *const *parameter = tool->parameters; *parameter; parameter++)
		if (!strpbrk(*parameter, "?#") && !json_string(u->args, *parameter))
			return fail(err, ERR_USAGE, "%s needs \"%s\", a string", tool->name,
				    *parameter);
	if (tool->verb)
		announce(u, tool->verb,
			 text_or(json_string(u->args, "pattern"),
				 text_or(json_string(u->args, "path"), ".")));
	else
		u->work->hooks->activity(u->work, json_string(u->args, "command"));
	const bool unmasks = tool->run == write_file || tool->run == edit_file;
	if (!unmasks && !check_no_placeholder(u, tool->name, err))
		return false;
	return resolve(u, err) && tool->run(u, err);
}

static char *in_words(const cJSON *args)
{
	GString *words = g_string_new(NULL);

	for (const cJSON *arg = cJSON_IsObject(args) ? args->child : NULL; arg; arg = arg->next) {
		g_auto(GStrv) texts = json_texts(arg);
		g_autofree char *value = g_strjoinv(" ", texts);
		g_string_append_printf(words, "%s%s: %s", words->len ? ", " : "", arg->string,
				       value);
	}
	return g_string_free(words, FALSE);
}

static bool dispatch(struct use *u, const char *name, GError **err)
{
	const struct toolbox *toolbox = u->work->toolbox;
	g_autoptr(GString) known = g_string_new(NULL);
	const cJSON *definition;

	for (const struct tool *tool = tools; tool < tools + COUNT(tools); tool++) {
		if (!offers(u->work, tool))
			continue;
		if (text_is(tool->name, name))
			return run_tool(tool, u, err);
		g_string_append_printf(known, " %s", tool->name);
	}
	cJSON_ArrayForEach(definition, (toolbox ? toolbox->definitions : NULL)) {
		if (!text_is(json_string(json_get(definition, "function"), "name"), name))
			continue;
		g_autofree char *words = in_words(u->args);
		announce(u, name, words);
		if (!check_no_placeholder(u, name, err))
			return false;
		g_autofree char *text = toolbox->call(toolbox, u->work, name, u->args);
		g_string_assign(u->result, text);
		return true;
	}
	return fail(err, ERR_USAGE, "you have no tool '%s'%s; you have:%s", name,
		    u->work->spec->writes ? "" : " in this read-only task", known->str);
}

char *tools_call(struct worker_context *work, const char *name, const char *arguments, size_t limit)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(cJSON) args = json_parse_bounded(span_of(text_or(arguments, "{}")), &error);
	g_autoptr(GString) result = g_string_new(NULL);
	struct use u = { work, args, limit, NULL, result, NULL };

	if (error)
		g_prefix_error(&error, "the arguments of %s are not valid JSON: ", name);
	else
		dispatch(&u, name, &error);
	if (error) {
		log_print(work->log, LOG_ERROR, "%s", error->message);
		g_string_printf(result, "error: %s", error->message);
	} else if (u.summary) {
		log_print(work->log, LOG_OUTPUT, "  %s", u.summary);
	}
	g_free(u.path);
	g_free(u.summary);
	return g_utf8_make_valid(result->str, (gssize)result->len);
}
