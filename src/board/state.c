#include "board/state.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/xdg.h"
#include "board/predecessor.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define OWNER_FILE "owner"
#define LINKS_FOLDER ".owners"
#define SYNC_FOLDER "sync"
#define ASIDE ".aside-"
#define BOARD_PREFIX "board-"
#define USUAL_BOARD "/.dsh/tasks.json"

char *state_folder(const char *root)
{
	g_autofree char *states = xdg_state_folder();
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, root, -1);
	g_autofree char *name = g_path_get_basename(root);

	g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
	return g_strdup_printf("%s/%.40s-%.16s", states, name, hash);
}

/* A workspace may use several boards, by --config; the changes of one must not reach another. */
char *state_board_folder(const char *state, const char *board)
{
	return g_strdup_printf("%s/" BOARD_PREFIX "%016" G_GINT64_MODIFIER "x", state,
			       text_hash(board, strlen(board)));
}

/* The sync folder is beside the state folders, so that workspaces which share a board take turns.
 */
char *state_sync_folder(const char *state, const char *board)
{
	g_autofree char *states = g_path_get_dirname(state);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, board, -1);

	return g_strdup_printf("%s/" SYNC_FOLDER "/%.16s", states, hash);
}

/*
 * The file "owner": a line with the identities of the workspace and its repository, then one for
 * each root, the present one first.
 */
struct owner_record {
	struct identity identity, repository;
	bool names_repository;
	char **roots; /* NULL if there is no record */
};

static void owner_record_clear(struct owner_record *record)
{
	g_clear_pointer(&record->roots, g_strfreev);
}
AUTOCLEAR(OwnerRecord, owner_record, owner_record_clear)

static struct owner_record read_record(const char *state)
{
	g_autofree char *path = g_build_filename(state, OWNER_FILE, NULL);
	g_autoptr(GBytes) text = file_read(path, (size_t)1 << 20, NULL);
	struct owner_record record = { 0 };

	if (!text)
		return record;
	g_auto(GStrv) lines = g_strsplit(span_of_bytes(text).start, "\n", -1);
	if (!lines[0] || text_empty(lines[1]) || !identity_parse(lines[0], &record.identity))
		return record;

	const char *space = strchr(lines[0], ' ');
	record.names_repository = space && identity_parse(space + 1, &record.repository);

	g_autoptr(GStrvBuilder) roots = g_strv_builder_new();
	for (char **line = lines + 1; !text_empty(*line); line++) {
		g_autofree char *root = g_strcompress(*line);
		g_strv_builder_add(roots, root);
	}
	record.roots = g_strv_builder_end(roots);
	return record;
}

static void append_root(GString *text, const char *root)
{
	g_autofree char *line = g_strescape(root, NULL);

	g_string_append_printf(text, "%s\n", line);
}

static bool write_record(const struct state_owner *owner, char *const *earlier_roots, GError **err)
{
	g_autofree char *path = g_build_filename(owner->state, OWNER_FILE, NULL);
	g_autofree char *identity = identity_format(owner->identity);
	g_autofree char *repository = identity_format(owner->repository);
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%s %s\n", identity, repository);
	append_root(text, owner->root);
	for (; earlier_roots && *earlier_roots; earlier_roots++)
		if (!text_is(*earlier_roots, owner->root))
			append_root(text, *earlier_roots);
	/* A record that a power cut leaves empty counts as none, and is written again. */
	return file_save(path, span_of_string(text), FILE_CACHED, err);
}

/* Whether the workspace that owns the state is still at the recorded path. */
static bool is_in_place(const struct owner_record *record)
{
	const char *root = record->roots[0];
	g_autofree char *real = file_real_path(root);

	return text_is(real, root) && file_exists(root) &&
	       !identity_was_replaced(root, record->identity, identity_of(root));
}

static char *link_path(const char *state, struct identity identity)
{
	g_autofree char *states = g_path_get_dirname(state);
	g_autofree char *name = identity_format(identity);

	return g_build_filename(states, LINKS_FOLDER, name, NULL);
}

/* Without the link, a workspace that is renamed still gets its state by 'adopt'. */
static bool link_owner(const char *state, struct identity identity)
{
	g_autofree char *path = link_path(state, identity);
	g_autofree char *links = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(state);
	g_autofree char *target = g_build_filename("..", name, NULL);

	if (identity.kind == BIRTH_UNKNOWN || !file_make_folder(links, 0700, NULL))
		return false;
	unlink(path);
	return symlink(target, path) == 0;
}

/* The owner's state under another name, or NULL. */
static char *find_own_state(const struct state_owner *owner)
{
	g_autofree char *path = link_path(owner->state, owner->identity);
	g_autofree char *target = g_file_read_link(path, NULL);

	if (!target)
		return NULL;
	g_autofree char *states = g_path_get_dirname(owner->state);
	g_autofree char *name = g_path_get_basename(target);
	g_autofree char *folder = g_build_filename(states, name, NULL);
	g_auto(OwnerRecord) record = read_record(folder);
	if (!record.roots || text_is(folder, owner->state) ||
	    !identity_equal(record.identity, owner->identity))
		return NULL;
	/* A snapshot or second mount has the same identity. The first path keeps the state. */
	if (!text_is(record.roots[0], owner->root) && is_in_place(&record))
		return NULL;
	return g_steal_pointer(&folder);
}

/* An empty state folder needs no owner, so a command that only reads writes no record. */
static bool holds_anything(const char *state)
{
	g_auto(GStrv) names = file_list(state);

	return *names != NULL;
}

enum state_fit state_check(const struct state_owner *owner)
{
	g_auto(OwnerRecord) record = read_record(owner->state);

	if (record.roots && identity_equal(record.identity, owner->identity) &&
	    identity_equal(record.repository, owner->repository) &&
	    text_is(record.roots[0], owner->root))
		return STATE_FITS;
	if (holds_anything(owner->state))
		return STATE_UNSETTLED;
	g_autofree char *elsewhere = find_own_state(owner);
	return elsewhere ? STATE_UNSETTLED : STATE_ABSENT;
}

/* The boards that move with the workspace, each as the part of its path after the root. */
static char **inner_boards(const struct state_owner *owner)
{
	g_autoptr(GStrvBuilder) boards = g_strv_builder_new();

	if (owner->board) {
		g_autofree char *real = file_real_path(owner->board);
		if (file_is_within(real, owner->root))
			g_strv_builder_add(boards, real + strlen(owner->root));
	}
	g_strv_builder_add(boards, USUAL_BOARD);
	return g_strv_builder_end(boards);
}

static bool move_if_there(const char *from, const char *to, GError **err)
{
	g_autofree char *parent = g_path_get_dirname(to);

	if (!file_exists(from) || file_exists(to))
		return true;
	if (!file_make_folder(parent, 0700, err))
		return false;
	if (rename(from, to) != 0)
		return fail_errno(err, "cannot move %s to %s", from, to);
	return true;
}

/* While state changes its name, a board's sync folder is kept inside the board's own. */
static char *packed_sync_folder(const char *state, const char *board)
{
	g_autofree char *folder = state_board_folder(state, board);

	return g_build_filename(folder, SYNC_FOLDER, NULL);
}

/* Once state has been set aside, the sync folder for its path is the next workspace's. */
static bool pack_sync(const struct state_owner *owner, const char *state, const char *root,
		      GError **err)
{
	g_autofree char *name = g_path_get_basename(state);
	g_auto(GStrv) boards = inner_boards(owner);

	if (strstr(name, ASIDE))
		return true;
	for (char **inner = boards; *inner; inner++) {
		g_autofree char *board = g_strconcat(root, *inner, NULL);
		g_autofree char *sync = state_sync_folder(state, board);
		g_autofree char *packed = packed_sync_folder(state, board);
		if (!move_if_there(sync, packed, err))
			return false;
	}
	return true;
}

/* Gives the boards' folders the names for the owner's path. It can be repeated after a crash. */
static bool rename_board_folders(const struct state_owner *owner, const char *old_root,
				 GError **err)
{
	g_auto(GStrv) boards = inner_boards(owner);

	for (char **inner = boards; *inner; inner++) {
		g_autofree char *old_board = g_strconcat(old_root, *inner, NULL);
		g_autofree char *board = g_strconcat(owner->root, *inner, NULL);
		g_autofree char *old_folder = state_board_folder(owner->state, old_board);
		g_autofree char *folder = state_board_folder(owner->state, board);
		g_autofree char *packed = packed_sync_folder(owner->state, board);
		g_autofree char *sync = state_sync_folder(owner->state, board);
		if (!move_if_there(old_folder, folder, err) || !move_if_there(packed, sync, err))
			return false;
	}
	return true;
}

/* State that records no owner gives no old path, but if it knows one board, that is the board. */
static bool rename_only_board_folder(const struct state_owner *owner, GError **err)
{
	g_auto(GStrv) names = file_list(owner->state);
	const char *only = NULL;

	for (char **name = names; *name; name++) {
		if (!g_str_has_prefix(*name, BOARD_PREFIX))
			continue;
		if (only)
			return true;
		only = *name;
	}
	if (!only || !owner->board)
		return true;
	g_autofree char *board = file_real_path(owner->board);
	g_autofree char *old_folder = g_build_filename(owner->state, only, NULL);
	g_autofree char *folder = state_board_folder(owner->state, board);
	return move_if_there(old_folder, folder, err);
}

/* Frees the name of the owner's state folder. `aside` takes the new path, if there was one. */
static bool set_aside(const struct state_owner *owner, char **aside, GError **err)
{
	g_auto(OwnerRecord) record = read_record(owner->state);

	if (!file_exists(owner->state))
		return true;
	*aside = g_strdup_printf("%s" ASIDE "%" G_GINT64_FORMAT, owner->state, clock_now());
	if (!pack_sync(owner, owner->state, owner->root, err))
		return false;
	/* A link from the workspace's own identity would bring the state straight back. */
	if (record.roots && !identity_equal(record.identity, owner->identity))
		link_owner(*aside, record.identity);
	if (rename(owner->state, *aside) != 0)
		return fail_errno(err,
				  "cannot set aside %s, the state of an earlier workspace at %s",
				  owner->state, owner->root);
	return true;
}

static bool move_to_owner(const struct state_owner *owner, const char *folder, GError **err)
{
	g_auto(OwnerRecord) record = read_record(folder);

	if (record.roots && !pack_sync(owner, folder, record.roots[0], err))
		return false;
	if (rename(folder, owner->state) != 0)
		return fail_errno(err, "cannot move %s to %s", folder, owner->state);
	file_sync_parent(owner->state);
	if (record.roots)
		return rename_board_folders(owner, record.roots[0], err);
	return rename_only_board_folder(owner, err);
}

static bool record_owner(const struct state_owner *owner, GError **err)
{
	g_auto(OwnerRecord) record = read_record(owner->state);

	if (record.roots && !rename_board_folders(owner, record.roots[0], err))
		return false;
	link_owner(owner->state, owner->identity);
	return write_record(owner, record.roots, err);
}

static int lock_states(const struct state_owner *owner, GError **err)
{
	g_autofree char *states = g_path_get_dirname(owner->state);

	return file_lock(states, err);
}

static bool belongs_to_earlier_workspace(const struct state_owner *owner)
{
	g_auto(OwnerRecord) record = read_record(owner->state);

	return record.roots && identity_was_replaced(owner->root, record.identity, owner->identity);
}

static bool belongs_to_earlier_project(const struct state_owner *owner)
{
	g_auto(OwnerRecord) record = read_record(owner->state);
	g_autofree char *usual_board = g_strconcat(owner->root, USUAL_BOARD, NULL);
	bool in_doubt;

	if (record.names_repository)
		in_doubt = predecessor_had_other_repository(owner, record.repository);
	else
		in_doubt = predecessor_may_have_made_state(owner);
	return in_doubt && !board_continues_state(owner, text_or(owner->board, usual_board));
}

bool state_settle(const struct state_owner *owner, GError **err)
{
	autofd int lock = lock_states(owner, err);
	g_autofree char *aside = NULL;

	if (lock < 0)
		return false;
	if (state_check(owner) != STATE_UNSETTLED)
		return true;

	g_autofree char *elsewhere = find_own_state(owner);
	if ((elsewhere || belongs_to_earlier_workspace(owner)) && !set_aside(owner, &aside, err))
		return false;
	if (elsewhere && !move_to_owner(owner, elsewhere, err))
		return false;
	g_clear_pointer(&aside, g_free);
	if (belongs_to_earlier_project(owner) && !set_aside(owner, &aside, err))
		return false;
	/* The state is usable without the record, which matters when the disk is full. */
	if (file_exists(owner->state))
		record_owner(owner, NULL);
	return true;
}

static void stray_free(void *data)
{
	struct stray_state *stray = data;

	g_free(stray->folder);
	g_free(stray->root);
	g_free(stray);
}

GPtrArray *state_strays(const struct state_owner *owner)
{
	GPtrArray *strays = g_ptr_array_new_with_free_func(stray_free);
	g_autofree char *states = g_path_get_dirname(owner->state);
	g_autofree char *aside_here = g_strconcat(owner->state, ASIDE, NULL);
	g_auto(GStrv) names = file_list(states);

	for (char **name = names; *name; name++) {
		g_autofree char *folder = g_build_filename(states, *name, NULL);
		if (**name == '.' || text_is(*name, SYNC_FOLDER) || text_is(folder, owner->state) ||
		    !g_file_test(folder, G_FILE_TEST_IS_DIR))
			continue;
		g_auto(OwnerRecord) record = read_record(folder);
		if (record.roots && !strstr(*name, ASIDE) && is_in_place(&record))
			continue;
		struct stray_state *stray = g_new0(struct stray_state, 1);
		stray->folder = g_steal_pointer(&folder);
		if (record.roots)
			stray->root = g_strdup(record.roots[0]);
		else if (g_str_has_prefix(stray->folder, aside_here))
			stray->root = g_strdup(owner->root);
		g_ptr_array_add(strays, stray);
	}
	return strays;
}

bool state_adopt(const struct state_owner *owner, const char *folder, char **aside, GError **err)
{
	autofd int lock = lock_states(owner, err);

	if (lock < 0 || !set_aside(owner, aside, err) || !move_to_owner(owner, folder, err))
		return false;
	return record_owner(owner, err);
}

bool state_was_at(const char *state, const char *root)
{
	g_auto(OwnerRecord) record = read_record(state);

	return root && record.roots && g_strv_contains(text_list(record.roots), root);
}
