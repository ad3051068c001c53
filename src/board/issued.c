#include "board/issued.h"

#include "base/file.h"
#include "base/text.h"
#include "board/state.h"
#include "board/worktree.h"

#include <fcntl.h>

struct issued {
	char *root, *state;
};

struct issued *issued_new(const char *root, const char *state)
{
	struct issued *issued = g_new(struct issued, 1);

	*issued = (struct issued){ g_strdup(root), g_strdup(state) };
	return issued;
}

void issued_free(struct issued *issued)
{
	g_free(issued->root);
	g_free(issued->state);
	g_free(issued);
}

/* A clone may hold several workspaces, each in a subfolder of its own. */
static char *shared_folder(const struct worktree *worktree)
{
	return g_strdup_printf("%s/dshboard/%016" G_GINT64_MODIFIER "x", worktree->git_dir,
			       text_hash(worktree->subfolder, strlen(worktree->subfolder)));
}

/* A worktree can be added while a board is open, so this is asked anew each time. */
static char *find_shared_folder(const struct issued *issued)
{
	g_auto(Worktree) worktree = { 0 };

	if (!worktree_find(&worktree, issued->root))
		return NULL;
	return shared_folder(&worktree);
}

int issued_lock(const struct issued *issued)
{
	g_autofree char *folder = find_shared_folder(issued);

	if (!folder || !file_make_folder(folder, 0777, NULL))
		return -1;
	return file_lock(folder, NULL);
}

static char *path_in(const char *folder, char letter)
{
	return g_strdup_printf("%s/issued-%c", folder, letter);
}

static gint64 read_number(const char *folder, char letter)
{
	g_autofree char *path = path_in(folder, letter);
	g_autoptr(GBytes) text = file_read(path, 64, NULL);

	if (!text)
		return 0;
	return g_ascii_strtoll(span_of_bytes(text).start, NULL, 10);
}

gint64 issued_last(const struct issued *issued, char letter)
{
	g_auto(Worktree) worktree = { 0 };
	const gint64 own = read_number(issued->state, letter);

	if (!worktree_find(&worktree, issued->root))
		return own;

	g_autofree char *folder = shared_folder(&worktree);
	const gint64 shared = MAX(own, read_number(folder, letter));
	if (!worktree.main_root)
		return shared;

	/* What was issued before the first worktree was added is only in the main one's state. */
	g_autofree char *main_state = state_folder(worktree.main_root);
	return MAX(shared, read_number(main_state, letter));
}

/* Numbers only grow, so writing over the old one needs no truncation and cannot be torn. */
static bool raise_number(const char *folder, char letter, gint64 number, GError **err)
{
	g_autofree char *path = path_in(folder, letter);
	g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT "\n", number);

	if (number <= read_number(folder, letter))
		return true;
	if (!file_make_folder(folder, 0700, err))
		return false;
	autofd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (fd < 0 || !file_write_all(fd, span_of(text)))
		return fail_errno(err, "cannot write %s", path);
	return true;
}

bool issued_note(const struct issued *issued, char letter, gint64 number, GError **err)
{
	g_autofree char *shared = find_shared_folder(issued);

	if (shared && !raise_number(shared, letter, number, err))
		return false;
	return raise_number(issued->state, letter, number, err);
}
