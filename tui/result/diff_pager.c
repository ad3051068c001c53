#include "tui/result/diff_pager.h"

#include "base/file.h"
#include "base/text.h"
#include "git/git.h"
#include "tui/term/terminal.h"

#include <unistd.h>

/*
 * $1 is the workspace and $2 the file. `git var` does not know of pager.diff, which is a command or
 * a boolean. LESS lacks git's F, with which a short diff would be gone at once. Other pagers end by
 * themselves all the same, so after a quick end the screen stays until Enter.
 */
static const char pager_script[] =
	"cd \"$1\" || exit\n"
	"pager=$(git var GIT_PAGER) || exit\n"
	"if [ -z \"${GIT_PAGER+set}\" ] && ! git config --bool pager.diff >/dev/null 2>&1; then\n"
	"	own=$(git config pager.diff) && pager=${own:-cat}\n"
	"fi\n"
	"export LESS=\"${LESS-R}\" LV=\"${LV--c}\" GIT_PAGER_IN_USE=true\n"
	"trap : INT QUIT\n"
	"began=$(date +%s)\n"
	"cat \"$2\" | sh -c \"$pager\" 2>&1\n"
	"case $? in 126 | 127)\n"
	"	echo \"cannot run the pager '$pager'; git's core.pager or \\$PAGER names it\" >&2\n"
	"	exit 1\n"
	"esac\n"
	"if [ $(($(date +%s) - began)) -lt 2 ]; then\n"
	"	printf 'Press Enter to go back. '\n"
	"	read -r answer\n"
	"fi\n"
	"exit 0\n";

static bool wants_colour(const struct workspace *workspace)
{
	const struct git git = { workspace->root };

	if (!text_empty(g_getenv("NO_COLOR")))
		return false;
	g_autofree char *for_pager =
		git_line(git_run(&git, NULL, "config", "--bool", "color.pager", NULL));
	g_autofree char *for_diff = git_line(
		git_run(&git, NULL, "config", "--get-colorbool", "color.diff", "true", NULL));
	return !text_is(for_pager, "false") && !text_is(for_diff, "false");
}

/* These are git's defaults, which pagers such as delta recognise. */
static const char *colour_of(const struct patch_row *row, bool is_own_line)
{
	static const char *const colours[] = {
		[PATCH_FILE] = "\033[1m", [PATCH_REMARK] = NULL,      [PATCH_HUNK] = "\033[36m",
		[PATCH_CONTEXT] = NULL,	  [PATCH_ADDED] = "\033[32m", [PATCH_REMOVED] = "\033[31m",
	};

	/* The lines that have no row, such as "index", are part of a file's heading. */
	return colours[is_own_line ? row->kind : PATCH_FILE];
}

static void append_line(GString *out, struct span line, const char *colour)
{
	if (colour)
		g_string_append(out, colour);
	text_append_visible(out, line.start, line.len);
	g_string_append(out, colour ? "\033[m\n" : "\n");
}

static GString *safe_text(const struct patch *patch, bool coloured)
{
	const struct span all = span_of_bytes(patch->bytes);
	GString *out = g_string_sized_new(all.len);

	for (guint i = 0; i < patch->rows->len; i++) {
		const struct patch_row *row = patch_at(patch, i);
		const gsize end = i + 1 < patch->rows->len ? row[1].offset : all.len;
		for (gsize at = row->offset; at < end;) {
			const char *feed = memchr(all.start + at, '\n', end - at);
			const gsize len = feed ? (gsize)(feed - all.start) - at : end - at;
			const char *colour = coloured ? colour_of(row, at == row->offset) : NULL;
			if (len)
				append_line(out, (struct span){ all.start + at, len }, colour);
			at += len + 1;
		}
	}
	return out;
}

bool diff_pager_run(const struct workspace *workspace, struct patch *patch, GError **err)
{
	g_autofree char *path = workspace_path(workspace, "shown/pager-%d", (int)getpid());
	const char *argv[] = { "/bin/sh", "-c", pager_script, "sh", workspace->root, path, NULL };

	patch_read(patch, G_MAXUINT);
	g_autoptr(GString) text = safe_text(patch, wants_colour(workspace));
	if (!file_save(path, span_of_string(text), FILE_CACHED, err))
		return false;

	const bool ran = term_run(argv, err);
	unlink(path);
	return ran;
}
