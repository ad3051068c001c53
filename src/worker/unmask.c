#include "worker/unmask.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"
#include "workcopy/files.h"

static size_t count_in(struct span text, struct span part)
{
	const char *at = text.start;
	size_t count = 0;

	while ((at = memmem(at, (size_t)(span_end(text) - at), part.start, part.len))) {
		at += part.len;
		count++;
	}
	return count;
}

static struct span after_part(struct span text, struct span part)
{
	return (struct span){ span_end(part), (size_t)(span_end(text) - span_end(part)) };
}

/* The value goes to git as its input, because other users can read a command line. */
static bool project_holds(const struct worker_context *work, const char *value)
{
	const struct shadow_repo *repo = work->pool->repo;
	const char *files = copy_folder(work->copy, NULL);

	if (!files)
		return false;
	g_autofree char *copy = g_path_get_dirname(files);
	g_autofree char *tree = files_origin(copy);
	if (!tree)
		return false;

	int status = 1;
	const struct git git = { repo->dir, repo->dir, .input = span_of(value), .status = &status };
	if (!git_ok(git_run(&git, NULL, "grep", "-qF", "-f", "-", tree, NULL)))
		return false;
	return status == 0;
}

bool unmask_text(const struct worker_context *work, struct span before, GString *text, GError **err)
{
	g_autoptr(GString) out = g_string_new(NULL);
	struct span rest = span_of_string(text);

	for (struct span found; (found = mask_find_placeholder(rest)).start;
	     rest = after_part(rest, found)) {
		const char *value = mask_placeholder_value(work->secrets, found);
		g_string_append_len(out, rest.start, found.start - rest.start);
		if (count_in(before, found))
			g_string_append_len(out, found.start, (gssize)found.len);
		else if (value && (count_in(before, span_of(value)) || project_holds(work, value)))
			g_string_append(out, value);
		else
			return fail(
				err, ERR_FAILED,
				"%.*s stands for a secret that cannot be put into this file, so "
				"nothing was written. Read the file again, and leave the secret "
				"where it is",
				(int)found.len, found.start);
	}
	g_string_append_len(out, rest.start, (gssize)rest.len);
	g_string_assign(text, out->str);
	return true;
}

static bool adds_placeholder(struct span before, struct span after)
{
	for (struct span rest = after, found; (found = mask_find_placeholder(rest)).start;
	     rest = after_part(rest, found))
		if (count_in(after, found) > count_in(before, found))
			return true;
	return false;
}

/* Values that look like ordinary words count too, since stored conversations may mask them. */
static bool loses_value(const struct config *config, struct span before, struct span after)
{
	g_auto(GStrv) values = secrets_suspected(config);

	for (char **value = values; *value; value++)
		if (count_in(after, span_of(*value)) < count_in(before, span_of(*value)))
			return true;
	return false;
}

bool unmask_change_has_mask(const struct config *config, struct span before, struct span after)
{
	const struct span mask = span_of(SECRET_MASK_START);

	if (adds_placeholder(before, after))
		return true;
	return count_in(after, mask) > count_in(before, mask) && loses_value(config, before, after);
}

/* Empty if the tree has no such file. */
static GString *content_of(const struct git *git, const char *tree, const char *path)
{
	g_autofree char *name = g_strconcat(tree, ":", path, NULL);
	GString *content = git_run(git, NULL, "cat-file", "blob", name, NULL);

	return content ? content : g_string_new(NULL);
}

char **unmask_find_masked(const struct shadow_repo *repo, const char *base, const char *tree,
			  GError **err)
{
	const struct git git = { repo->dir, repo->dir };
	g_autoptr(GStrvBuilder) masked = g_strv_builder_new();
	g_autoptr(GString) mentions =
		git_run(&git, err, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--text",
			"-G\\" SECRET_MASK_START "|" PLACEHOLDER_START, base, tree, NULL);

	if (!mentions)
		return NULL;
	for (const char *path = NULL; git_next(mentions, &path);) {
		g_autoptr(GString) before = content_of(&git, base, path);
		g_autoptr(GString) after = content_of(&git, tree, path);
		if (unmask_change_has_mask(repo->workspace->config, span_of_string(before),
					   span_of_string(after)))
			g_strv_builder_add(masked, path);
	}
	return g_strv_builder_end(masked);
}
