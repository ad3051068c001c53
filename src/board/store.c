#include "board/store.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "board/issued.h"
#include "board/merge/conflict_text.h"
#include "board/merge/history_ids.h"
#include "board/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define OLD_BACKUP "previous.old"
#define FEW_CHANGES 100

struct store {
	char *path, *state;
	struct cache *cache;
	struct issued *issued;
};

struct store *store_new(const char *path, const char *root, const char *state)
{
	struct store *store = g_new(struct store, 1);

	*store = (struct store){ .path = g_strdup(path),
				 .state = g_strdup(state),
				 .issued = issued_new(root, state) };
	store->cache = cache_new(store->path);
	return store;
}

void store_free(struct store *store)
{
	if (!store)
		return;
	cache_free(store->cache);
	issued_free(store->issued);
	g_free(store->path);
	g_free(store->state);
	g_free(store);
}

char *store_real_path(const struct store *store)
{
	if (!store->path)
		return NULL;
	return file_real_path(store->path);
}

static bool check_trust(const struct store *store, GError **err)
{
	if (store->path)
		return true;
	return fail(err, ERR_WAITING,
		    "this workspace keeps its board outside itself; "
		    "run 'dshboard trust' to see where and to allow it");
}

/* Leaves `text` NULL when there is no file. */
static bool read_text(const char *path, GBytes **text, GError **err)
{
	autofd int fd = -1;
	struct stat st;

	if (!file_open_plain(path, &fd, &st, err))
		return false;
	if (fd < 0)
		return true;
	*text = file_read_fd(fd, path, STORE_MAX_SIZE, err);
	return *text != NULL;
}

const struct board *store_read(struct store *store, GError **err)
{
	if (!check_trust(store, err))
		return NULL;
	return cache_read(store->cache, err);
}

gint64 store_issued(const struct store *store, char letter)
{
	return issued_last(store->issued, letter);
}

bool store_note_issued(const struct store *store, char letter, gint64 number, GError **err)
{
	return issued_note(store->issued, letter, number, err);
}

bool store_is_in_conflict(const struct store *store)
{
	g_autoptr(GBytes) text = NULL;

	if (!store->path || !read_text(store->path, &text, NULL) || !text)
		return false;
	return conflict_is_in(span_of_bytes(text));
}

static bool ensure_folder(const char *folder, GError **err)
{
	if (file_exists(folder))
		return true;
	if (!file_make_folder(folder, 0777, err))
		return false;
	if (!file_sync_parent(folder))
		return fail_errno(err, "cannot sync %s", folder);
	return true;
}

bool store_lock(struct store *store, struct transaction *t, GError **err)
{
	*t = (struct transaction){
		.store = store,
		.path = store_real_path(store),
		.lock = -1,
		.folder_lock = -1,
		.worktrees_lock = -1,
	};
	if (!check_trust(store, err))
		return false;
	t->history_dir = state_board_folder(store->state, t->path);
	g_autofree char *folder = g_path_get_dirname(t->path);
	if (!ensure_folder(folder, err))
		return false;
	t->lock = file_lock_public(folder, &t->folder_lock, err);
	if (t->lock < 0)
		return false;
	t->worktrees_lock = issued_lock(store->issued);

	g_autofree char *old_backup = g_build_filename(t->history_dir, OLD_BACKUP, NULL);
	file_removal_start(&t->old_backup, old_backup);
	return true;
}

static bool read_for_change(struct transaction *t, GError **err)
{
	struct store *store = t->store;
	bool exists;
	g_autoptr(Board) board = cache_reread(store->cache, t->path, &exists, err);

	if (!board)
		return false;
	board_unref(t->board);
	board_unref(t->before);
	t->board = board_fork(board);
	t->before = exists ? board_ref(board) : NULL;
	if (board_read_only(t->board))
		return fail(err, ERR_FAILED, "%s is read-only: %s", store->path,
			    board_read_only(t->board));
	board_raise_last_number(t->board, store_issued(store, 'T'));
	return true;
}

/* This comes before any new step, which would name tasks by their present ids. */
static bool follow_renumberings(struct transaction *t, GError **err)
{
	g_autofree char *followed = g_build_filename(t->history_dir, "renumbered", NULL);
	g_autoptr(Renumberings) renumberings = renumberings_find_new(t->board, followed);

	if (!renumberings)
		return true;

	g_autoptr(Board) last_saved = store_last_good(t->store, NULL);
	if (last_saved && !history_follow_ids(t->history_dir, renumberings, last_saved, err))
		return false;
	return renumberings_note_followed(renumberings, err);
}

bool store_begin(struct store *store, struct transaction *t, GError **err)
{
	return store_lock(store, t, err) && read_for_change(t, err) && follow_renumberings(t, err);
}

void transaction_clear(struct transaction *t)
{
	if (!t->store)
		return;
	file_removal_finish(&t->old_backup);
	file_close(&t->worktrees_lock);
	file_close(&t->lock);
	file_close(&t->folder_lock);
	board_unref(t->board);
	board_unref(t->before);
	g_free(t->path);
	g_free(t->history_dir);
	*t = (struct transaction){ 0 };
}

static size_t size_of(const struct board *board)
{
	g_autoptr(GArray) parts = board_serialize(board);
	size_t size = 0;

	for (guint i = 0; i < parts->len; i++)
		size += g_array_index(parts, struct span, i).len;
	return size;
}

/* Refuses a board that is too deeply nested or too large to be read again. */
static bool check_readable(const struct transaction *t, GError **err)
{
	const GPtrArray *changes = board_changes(t->board);

	for (guint i = 0; i < changes->len; i++) {
		const struct change *change = changes->pdata[i];
		if (change->problem)
			return fail(err, ERR_USAGE, "cannot save %s: %s",
				    text_or(change->id, change->member), change->problem);
	}
	if (size_of(t->board) > STORE_MAX_SIZE)
		return fail(err, ERR_FAILED, "%s would be larger than the limit of 1 GiB", t->path);
	return true;
}

static bool write_board(const struct board *board, const char *path, mode_t mode,
			enum durability durability, GError **err)
{
	g_autoptr(GArray) parts = board_serialize(board);
	g_autofree char *temp = g_strconcat(path, ".saving", NULL);
	const struct replacement how = { path,	     temp, (const struct span *)parts->data,
					 parts->len, mode, durability };

	return file_replace(&how, err);
}

static bool save(const struct transaction *t, GError **err)
{
	/* A rename would replace a file that its owner has made read-only. */
	if (access(t->path, W_OK) != 0 && errno != ENOENT)
		return fail_errno(err, "cannot write %s", t->path);
	return check_readable(t, err) && write_board(t->board, t->path, 0, FILE_DURABLE, err);
}

/*
 * Writes in place, because creating a file can cost more than the whole save. A reader ignores a
 * file that was only partly written.
 */
static bool overwrite(const char *path, const cJSON *content)
{
	autofd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	return fd >= 0 && file_write_json(fd, content) &&
	       ftruncate(fd, lseek(fd, 0, SEEK_CUR)) == 0;
}

/* A change holds its row twice and escaped, so many of them cost more than the whole board. */
static bool is_mostly_changed(const struct board *board)
{
	return board_changes(board)->len > FEW_CHANGES &&
	       board_changes(board)->len > board_rows(board) / 2;
}

/* Keeps the present file as `path`, by a hard link where the file system allows one. */
static bool back_up(const struct transaction *t, const char *path, GError **err)
{
	if (link(t->path, path) == 0)
		return true;
	return write_board(t->before, path, 0600, FILE_CACHED, err);
}

/*
 * The last good copy is the file that this save replaces, plus `changes`. If `changes` is NULL, it
 * is a copy of the new file. A link to the new file would not do, because an editor that writes in
 * place would damage both. The older copy is only renamed here. The next transaction removes it
 * while it reads the board.
 */
static bool write_and_keep_previous(struct transaction *t, const cJSON *changes, GError **err)
{
	g_autofree char *new_backup = g_build_filename(t->history_dir, "previous.new", NULL);
	g_autofree char *previous = g_build_filename(t->history_dir, "previous.json", NULL);
	g_autofree char *redo = g_build_filename(t->history_dir, "previous.changes", NULL);
	g_autofree char *old_backup = g_build_filename(t->history_dir, OLD_BACKUP, NULL);
	const bool has_backup = t->before || !changes;

	unlink(new_backup);
	if (!file_make_folder(t->history_dir, 0700, err))
		return false;
	if (!changes && !write_board(t->board, new_backup, 0600, FILE_CACHED, err))
		return false;
	if (changes && t->before && !back_up(t, new_backup, err))
		return false;
	if (!save(t, err)) {
		unlink(new_backup);
		return false;
	}
	/* The change is saved, so from here a failure only makes the copy older or missing. */
	file_removal_finish(&t->old_backup);
	if (!changes)
		unlink(redo);
	rename(previous, old_backup);
	if ((has_backup && rename(new_backup, previous) != 0) ||
	    (changes && !overwrite(redo, changes)))
		unlink(redo);
	return true;
}

/*
 * Plain git sees no conflict where two branches arrive at the same nextId, unless the next line
 * differs. It could then keep two tasks under one id, or take a removed task from a copy of the
 * commit that added it. So adding the newest task, and removing it, each write a time of their own.
 */
static void note_change_of_newest(struct board *board, const struct change *change)
{
	const struct span row = span_of(change->after ? change->after : change->before);
	g_autofree char *created = json_span_name(span_get(row, "createdAt"));
	gint64 time;

	if (!clock_parse(text_or(created, ""), &time))
		return;
	if (!change->after)
		time++;

	g_autofree char *text = clock_format(time);
	g_autoptr(cJSON) value = cJSON_CreateString(text);
	board_put_member(board, "updatedAt", value);
}

/*
 * Two branches conflict wherever both write the header differently. So it changes only when it
 * must, and holds nothing that only this clone knows.
 */
static void update_header(struct board *board, const struct board *before)
{
	const GPtrArray *changes = board_changes(board);
	gint64 last = board_last_number(before ? before : board);
	const gint64 newest = last;
	const struct change *of_newest = NULL;

	for (guint i = 0; i < changes->len; i++) {
		const struct change *change = changes->pdata[i];
		const gint64 number = id_number(span_of(change->id), 'T');
		const bool adds_newest = number > last && change->after;
		const bool removes_newest = number == newest && change->before && !change->after;
		if (change->id && (adds_newest || (removes_newest && !of_newest)))
			of_newest = change;
		last = MAX(last, number);
	}
	if (of_newest)
		note_change_of_newest(board, of_newest);

	g_autoptr(cJSON) next = cJSON_CreateNumber((double)last + 1);
	board_put_member(board, "nextId", next);
	if (before)
		return;

	g_autofree char *now = clock_format(clock_now());
	g_autoptr(cJSON) time = cJSON_CreateString(now);
	board_put_member(board, "updatedAt", time);
}

static bool record_step(const struct transaction *t, const struct author *author, GError **err)
{
	g_autoptr(cJSON) changes = history_describe_sharing(t->board);

	return history_add(t->history_dir, author, changes, err);
}

bool store_commit(struct transaction *t, const struct author *author, GError **err)
{
	if (!board_changes(t->board)->len && !(author && author->landing))
		return true;

	g_autoptr(GError) unrecorded = NULL;
	/* The step is written first, so that a crash cannot leave a change that undo would miss. */
	const bool recorded = author && record_step(t, author, &unrecorded);
	g_autoptr(cJSON) to_replay = NULL;

	if (!is_mostly_changed(t->board))
		to_replay = history_describe_sharing(t->board);
	update_header(t->board, t->before);
	/* This comes before the write, because another thread may see the new file at once. */
	cache_expect(t->store->cache, t->board);
	if (!store_note_issued(t->store, 'T', board_last_number(t->board), err) ||
	    !write_and_keep_previous(t, to_replay, err)) {
		/* An acceptance has happened, whether or not its card could be moved. */
		if (recorded && !author->landing)
			history_drop_last(t->history_dir);
		return false;
	}
	if (unrecorded)
		return fail(err, ERR_FAILED, "the change is saved but cannot be undone: %s",
			    unrecorded->message);
	return true;
}

struct board *store_last_good(struct store *store, GError **err)
{
	if (!check_trust(store, err))
		return NULL;

	g_autofree char *real = store_real_path(store);
	g_autofree char *history_dir = state_board_folder(store->state, real);
	g_autofree char *previous = g_build_filename(history_dir, "previous.json", NULL);
	g_autofree char *redo = g_build_filename(history_dir, "previous.changes", NULL);
	g_autoptr(GBytes) changes = file_read(redo, STORE_MAX_SIZE, NULL);
	g_autoptr(cJSON) list = NULL;
	g_autoptr(GBytes) text = NULL;

	if (changes)
		list = json_parse(span_of_bytes(changes), NULL);

	if (!read_text(previous, &text, err))
		return NULL;
	struct board *board = NULL;
	if (text)
		board = board_parse(text, NULL);
	else if (list)
		board = board_new();
	if (!board)
		return fail_null(err, ERR_FAILED,
				 "no good copy was saved on this machine; try git");
	history_replay(board, list);
	return board;
}

static bool is_board(GBytes *text)
{
	g_autoptr(Board) board = board_parse(text, NULL);

	return board != NULL;
}

char *store_restore(struct store *store, GError **err)
{
	g_auto(Transaction) t = { 0 };
	g_autoptr(GBytes) text = NULL;

	if (!store_lock(store, &t, err) || !read_text(t.path, &text, err))
		return NULL;
	if (text && is_board(text))
		return fail_null(err, ERR_FAILED, "%s is not damaged", store->path);
	if (store_is_in_conflict(store))
		return fail_null(err, ERR_FAILED,
				 "%s has a merge conflict, and the last good copy lacks the other "
				 "side; run 'dshboard merge'",
				 store->path);
	t.board = store_last_good(store, err);
	if (!t.board)
		return NULL;
	board_raise_last_number(t.board, store_issued(store, 'T'));
	update_header(t.board, NULL);
	g_autofree char *kept = g_strdup("");
	if (text) {
		text_take(&kept,
			  g_strdup_printf("%s.damaged-%" G_GINT64_FORMAT, t.path, clock_now()));
		if (!file_save(kept, span_of_bytes(text), FILE_DURABLE, err))
			return NULL;
	}
	if (!save(&t, err))
		return NULL;
	return g_steal_pointer(&kept);
}
