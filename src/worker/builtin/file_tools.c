#include "worker/builtin/file_tools.h"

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

bool file_tool_resolve_path(struct tool_use *use, GError **err)
{
	const char *given = text_or(json_string(use->args, "path"), ".");
	const char *root = use->work->workspace->root;
	g_autofree char *full = g_canonicalize_filename(given, root);

	if (!file_is_within(full, root))
		return fail(err, ERR_FAILED, "%s is outside the project; use a path from its root",
			    given);
	use->path = g_strdup(text_is(full, root) ? "." : full + strlen(root) + 1);
	if (!copy_folder(use->work->copy, err))
		return false;

	const char *layer = copy_layer_at(use->work->copy, use->path);
	if (layer)
		return fail(err, ERR_FAILED,
			    "%s is in %s, which only commands can reach; use run_command",
			    use->path, layer);
	return true;
}

static int open_root(const struct tool_use *use, GError **err)
{
	const char *folder = copy_folder(use->work->copy, err);

	if (!folder)
		return -1;
	const int fd = file_open_folder(folder);
	if (fd < 0)
		error_set_errno(err, "cannot open the work copy");
	return fd;
}

static bool fail_to_open(const struct tool_use *use, GError **err)
{
	if (errno == EXDEV)
		return fail(err, ERR_FAILED, "%s leads outside the project", use->path);
	if (errno == ELOOP)
		return fail(err, ERR_FAILED, "%s goes through a symlink; name the real file",
			    use->path);
	return fail_errno(err, "cannot open %s", use->path);
}

static int open_file(const struct tool_use *use, int root, int flags, GError **err)
{
	int fd = file_open_beneath(root, use->path, flags | O_NONBLOCK | O_NOCTTY, 0666);
	struct stat st;

	if (fd < 0) {
		fail_to_open(use, err);
	} else if (fstat(fd, &st) != 0 || !S_ISREG(st.st_mode)) {
		error_set(err, ERR_FAILED, "%s is not a plain file; list_files shows folders",
			  use->path);
		file_close(&fd);
	}
	return fd;
}

static GBytes *read_bytes(const struct tool_use *use, GError **err)
{
	autofd int root = open_root(use, err);

	if (root < 0)
		return NULL;
	autofd int fd = open_file(use, root, O_RDONLY, err);
	if (fd < 0)
		return NULL;
	return file_read_fd(fd, use->path, MAX_FILE, err);
}

static GBytes *read_text(const struct tool_use *use, GError **err)
{
	g_autoptr(GBytes) bytes = read_bytes(use, err);

	if (bytes && strlen(span_of_bytes(bytes).start) != g_bytes_get_size(bytes))
		return fail_null(err, ERR_FAILED, "%s is a binary file", use->path);
	return g_steal_pointer(&bytes);
}

/* Models also send numbers as strings. */
static gint64 positive_argument(const struct tool_use *use, const char *name, gint64 fallback)
{
	g_autofree char *text = json_text(json_get(use->args, name));

	if (!text)
		return fallback;
	const gint64 value = g_ascii_strtoll(text, NULL, 10);
	if (value <= 0)
		return fallback;
	return MIN(value, G_MAXINT);
}

static char *describe_line_count(gint64 count)
{
	return g_strdup_printf("%d line%s", (int)count, count == 1 ? "" : "s");
}

/* With its line feed, if it has one. */
static size_t line_length(const char *line)
{
	const char *end = strchr(line, '\n');

	return end ? (size_t)(end - line) + 1 : strlen(line);
}

static void show_line(struct tool_use *use, const char *line, size_t length)
{
	g_string_append_len(use->result, line, (gssize)text_prefix(line, length, use->limit));
	if (length > use->limit)
		g_string_append(use->result, "\n[the rest of this line is left out]\n");
}

bool file_tool_read(struct tool_use *use, GError **err)
{
	g_autoptr(GBytes) bytes = read_text(use, err);
	const gint64 first = positive_argument(use, "offset", 1);
	const gint64 most = positive_argument(use, "limit", G_MAXINT);
	gint64 lines = 0, shown = 0;

	if (!bytes)
		return false;
	/* The text is masked before it is cut, since half of a secret would not be recognised. */
	g_autofree char *text = mask_copy_for_model(use->work->secrets, span_of_bytes(bytes).start);
	for (const char *line = text; *line;) {
		const size_t length = line_length(line);
		lines++;
		const bool is_wanted = lines == first + shown && shown < most;
		const bool fits = shown == 0 || use->result->len + length <= use->limit;
		if (is_wanted && fits) {
			show_line(use, line, length);
			shown++;
		}
		line += length;
	}
	if (shown == 0)
		g_string_append_printf(use->result, "[the file has %d lines]", (int)lines);
	else if (shown < lines)
		g_string_append_printf(use->result, "\n[lines %d-%d of %d; give offset for more]",
				       (int)first, (int)(first + shown - 1), (int)lines);
	use->summary = describe_line_count(shown);
	return true;
}

/* Runs a command that only reads at `use->path`. Its output, or `if_empty`, is the result. */
static bool run_reader(struct tool_use *use, const char *const *argv, const char *if_empty,
		       GError **err)
{
	g_auto(ExecResult) outcome = { 0 };
	autofd int root = open_root(use, err);
	int lines = 0;

	if (root < 0)
		return false;
	autofd int fd = file_open_beneath(root, use->path, O_PATH, 0);
	if (fd < 0)
		return fail_to_open(use, err);
	if (!copy_look(use->work->copy, argv, &outcome, err))
		return false;
	for (const char *at = outcome.output->str; *at; at++)
		if (*at == '\n')
			lines++;
	g_string_assign(use->result, text_or(outcome.output->str, if_empty));
	use->summary = lines ? describe_line_count(lines) : g_strdup(if_empty);
	return true;
}

bool file_tool_list(struct tool_use *use, GError **err)
{
	static const char script[] =
		"find \"./$1\" -mindepth 1 -maxdepth 3 \\( -name .git -o -name node_modules \\) "
		"-prune -o "
		"-type d -printf '%d %p/\\n' -o -printf '%d %p\\n' | sort -k1,1n -k2 | "
		"sed 's|^[0-9]* \\(\\./\\)*||; 200{s/$/\\n[and more; list a folder]/;q;}'";

	return run_reader(use, (const char *[]){ "/bin/sh", "-c", script, "sh", use->path, NULL },
			  "no files", err);
}

/* Takes the start of a secret off the end of each line that was cut. */
static void drop_cut_secrets(struct tool_use *use)
{
	g_auto(GStrv) lines = g_strsplit(use->result->str, "\n", -1);

	for (char **line = lines; *line; line++) {
		if (strlen(*line) + strlen("./") < MATCH_BYTES)
			continue;
		text_take(line, mask_copy_for_model(use->work->secrets, *line));
		(*line)[strlen(*line) - mask_partial_at_end(use->work->secrets, span_of(*line))] =
			'\0';
	}
	g_autofree char *all = g_strjoinv("\n", lines);
	g_string_assign(use->result, all);
}

bool file_tool_search(struct tool_use *use, GError **err)
{
	static const char script[] =
		"grep -rnHIE --exclude-dir=.git --exclude-dir=node_modules -e \"$1\" -- \"$2\" | "
		"cut -c1-\"$3\" | sed 's|^\\./||; 60{s/$/\\n[and maybe more; narrow the "
		"search]/;q;}'";
	const char *pattern = json_string(use->args, "pattern");
	const char *const argv[] = {
		"/bin/sh", "-c", script, "sh", pattern, use->path, G_STRINGIFY(MATCH_BYTES), NULL
	};

	if (!run_reader(use, argv, "no matches", err))
		return false;
	drop_cut_secrets(use);
	return true;
}

static void make_parents(int root, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *folder = g_strndup(path, (size_t)(slash - path));
		g_autofree char *above = g_path_get_dirname(folder);
		g_autofree char *name = g_path_get_basename(folder);
		autofd int parent = file_open_folder_beneath(root, above);
		if (parent >= 0)
			mkdirat(parent, name, 0777);
	}
}

/* No part of the path may be a symlink, or the scopes would say nothing about where it leads. */
static bool write_text(struct tool_use *use, struct span before, const char *content, GError **err)
{
	g_auto(GStrv) scopes = json_texts(use->work->spec->scopes);
	g_autofree char *allowed = g_strjoinv(", ", scopes);

	if (!scope_covers(use->work->spec->scopes, use->path))
		return fail(err, ERR_FAILED,
			    "%s is outside this task's write scopes (%s). If it must change, say "
			    "so in your report",
			    use->path, allowed);
	if (unmask_change_has_mask(use->work->workspace->config, before, span_of(content)))
		return fail(err, ERR_FAILED,
			    "this would put a mask in the place of a real value in %s, so nothing "
			    "was written. Read the file again, and copy its text exactly",
			    use->path);
	autofd int root = open_root(use, err);
	if (root < 0)
		return false;
	make_parents(root, use->path);
	autofd int fd = open_file(use, root, O_WRONLY | O_CREAT | O_NOFOLLOW, err);
	if (fd < 0)
		return false;
	if (ftruncate(fd, 0) != 0 || !file_write_all(fd, span_of(content)))
		return fail_errno(err, "cannot write %s", use->path);
	g_string_printf(use->result, "wrote %s (%zu bytes)", use->path, strlen(content));
	return true;
}

bool file_tool_write(struct tool_use *use, GError **err)
{
	g_autoptr(GBytes) bytes = read_bytes(use, NULL);
	const struct span before = bytes ? span_of_bytes(bytes) : span_of("");
	g_autoptr(GString) content = g_string_new(json_string(use->args, "content"));

	if (!unmask_text(use->work, before, content, err))
		return false;
	return write_text(use, before, content->str, err);
}

/* Models write LF even where the file has CRLF. */
static bool needs_crlf(const char *text, const char *old, const char *new)
{
	if (!strstr(text, "\r\n") || strchr(old, '\r') || strchr(new, '\r'))
		return false;
	/* In a file with both endings, the lines to replace may be those that have LF. */
	const bool matches_with_lf = strchr(old, '\n') && strstr(text, old);
	return !matches_with_lf;
}

bool file_tool_edit(struct tool_use *use, GError **err)
{
	g_autoptr(GBytes) bytes = read_text(use, err);
	g_autoptr(GString) old = g_string_new(json_string(use->args, "old"));
	g_autoptr(GString) new = g_string_new(json_string(use->args, "new"));

	if (!bytes || !unmask_text(use->work, span_of_bytes(bytes), old, err) ||
	    !unmask_text(use->work, span_of_bytes(bytes), new, err))
		return false;
	const char *text = span_of_bytes(bytes).start;
	if (needs_crlf(text, old->str, new->str)) {
		g_string_replace(old, "\n", "\r\n", 0);
		g_string_replace(new, "\n", "\r\n", 0);
	}
	const char *at = strstr(text, old->str);
	if (!at || old->len == 0)
		return fail(err, ERR_FAILED,
			    "`old` is not in %s; read the file and copy the text exactly",
			    use->path);
	if (strstr(at + 1, old->str))
		return fail(err, ERR_FAILED,
			    "`old` is in %s more than once; include more of the text around it",
			    use->path);
	g_autofree char *changed =
		g_strdup_printf("%.*s%s%s", (int)(at - text), text, new->str, at + old->len);
	return write_text(use, span_of_bytes(bytes), changed, err);
}
