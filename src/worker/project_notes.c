#include "worker/project_notes.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"

#include <fcntl.h>

#define MOST_FILES 20
#define MAX_FILE ((size_t)1 << 20)

/* Code is matched too, so that an "@" in it is passed over. A final stop ends the sentence. */
#define IMPORT "```.*?```|`[^`\\n]*`|(?<!\\S)@([^\\s`]*[^\\s`.,;:!?)])"

struct notes {
	const struct notes_source *source;
	GString *text;
	GHashTable *seen; /* the paths and the texts of the files so far */
	guint files;
	size_t limit;
};

/* `name` from `folder` as a plain path from the root, or NULL if it leads out of the project. */
static char *path_in_tree(const char *folder, const char *name)
{
	static const char root[] = "/project/";
	g_autofree char *base = g_strconcat(root, folder, NULL);
	g_autofree char *full = g_canonicalize_filename(name, base);

	if (g_path_is_absolute(name) || !g_str_has_prefix(full, root))
		return NULL;
	return g_strdup(full + strlen(root));
}

static char *read_file(const struct notes_source *source, const char *path)
{
	autofd int fd = file_open_beneath(source->files, path, O_PATH, 0);

	/* Git reads one name from each line. */
	if (fd < 0 || strchr(path, '\n'))
		return NULL;

	g_autofree char *text = shadow_read(source->repo, source->tree, path, MAX_FILE);
	return text_empty(text) ? NULL : mask_copy_for_model(source->secrets, text);
}

static void append_within_limit(struct notes *notes, const char *path, const char *text)
{
	const size_t room = notes->limit - MIN(notes->limit, notes->text->len);
	const size_t length = text_prefix(text, strlen(text), room);

	g_string_append_printf(notes->text, "%sFrom %s:\n", notes->files ? "\n\n" : "", path);
	g_string_append_len(notes->text, text, (gssize)length);
	if (text[length])
		g_string_append_printf(notes->text, "\n[%s goes on; read the rest there.]", path);
	notes->files++;
}

static void add_file(struct notes *notes, const char *folder, const char *name);

static void add_imports(struct notes *notes, const char *path, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(IMPORT, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autoptr(GMatchInfo) info = NULL;

	for (g_regex_match(regex, text, 0, &info); g_match_info_matches(info);
	     g_match_info_next(info, NULL)) {
		g_autofree char *name = g_match_info_fetch(info, 1);
		if (!text_empty(name))
			add_file(notes, folder, name);
	}
}

static void add_file(struct notes *notes, const char *folder, const char *name)
{
	g_autofree char *path = path_in_tree(folder, name);

	if (!path || notes->files >= MOST_FILES || !g_hash_table_add(notes->seen, g_strdup(path)))
		return;

	/* A link gives the same text under another path. */
	g_autofree char *text = read_file(notes->source, path);
	if (!text || !g_hash_table_add(notes->seen, g_strdup(text)))
		return;
	append_within_limit(notes, path, text);
	add_imports(notes, path, text);
}

char *project_notes_read(const struct notes_source *source, const char *folder, size_t limit)
{
	static const char *const names[] = { "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md" };
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	struct notes notes = { .source = source, .text = text, .seen = seen, .limit = limit };

	for (size_t i = 0; i < COUNT(names) && notes.files == 0; i++)
		add_file(&notes, folder, names[i]);
	return notes.files ? text_steal(&text) : NULL;
}
