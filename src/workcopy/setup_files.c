#include "workcopy/setup_files.h"

#include "base/file.h"
#include "base/text.h"

/* Returns the file's kind, a hash of its content and its name, or NULL for no file or symlink. */
static char *describe_file(const char *files, const char *name)
{
	g_autofree char *full = g_build_filename(files, name, NULL);
	g_autofree char *target = g_file_read_link(full, NULL);
	struct stat st;

	if (target)
		return g_strdup_printf("link %zu %s %s", strlen(target), target, name);
	if (lstat(full, &st) != 0 || !S_ISREG(st.st_mode))
		return NULL;
	g_autoptr(GBytes) content = file_read(full, G_MAXSSIZE, NULL);
	if (!content)
		return NULL;
	g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content);
	const char *kind = st.st_mode & S_IXUSR ? "program" : "file";
	return g_strjoin(" ", kind, hash, name, NULL);
}

/* Git lists a repository that setup has cloned as one folder, but collects it as its files. */
static void add_files(GString *list, const char *files, const char *name)
{
	g_autofree char *description = describe_file(files, name);
	g_autofree char *full = g_build_filename(files, name, NULL);

	if (description) {
		git_add_item(list, description);
		return;
	}
	g_auto(GStrv) entries = file_list(full);
	for (char **entry = entries; *entry; entry++) {
		g_autofree char *inner = g_build_filename(name, *entry, NULL);
		if (!text_is(*entry, ".git"))
			add_files(list, files, inner);
	}
}

bool setup_list_files(const struct git *git, const char *path, GError **err)
{
	g_autofree char *saved = g_build_filename(path, COPY_PART_SETUP_FILES, NULL);
	g_autoptr(GString) list = g_string_new(NULL);
	g_autoptr(GString) names =
		git_run(git, err, "ls-files", "-z", "--others", "--exclude-standard", NULL);

	if (!names)
		return false;
	for (const char *name = NULL; git_next(names, &name);)
		add_files(list, git->work_tree, name);
	return file_save(saved, span_of_string(list), FILE_CACHED, err);
}

GString *setup_leave_out(const struct git *git, const char *path, const GString *names)
{
	g_autofree char *saved = g_build_filename(path, COPY_PART_SETUP_FILES, NULL);
	g_autoptr(GBytes) bytes = file_read(saved, G_MAXSSIZE, NULL);

	if (!bytes || g_bytes_get_size(bytes) == 0)
		return g_string_new_len(names->str, (gssize)names->len);

	const struct span content = span_of_bytes(bytes);
	g_autoptr(GString) list = g_string_new_len(content.start, (gssize)content.len);
	g_autoptr(GHashTable) made = g_hash_table_new(g_str_hash, g_str_equal);
	GString *kept = g_string_new(NULL);
	for (const char *description = NULL; git_next(list, &description);)
		g_hash_table_add(made, (char *)description);
	for (const char *name = NULL; git_next(names, &name);) {
		g_autofree char *now = describe_file(git->work_tree, name);
		if (!now || !g_hash_table_contains(made, now))
			git_add_item(kept, name);
	}
	return kept;
}
