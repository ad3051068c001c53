#include "run/journal.h"

#include "base/clock.h"
#include "base/text.h"
#include "plan/parallel/tries.h"
#include "plan/pull/job_pull.h"
#include "plan/records/json.h"
#include "worker/agent/home.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define SUFFIX ".jsonl"
#define SETTLE_PATIENCE_MS 500

static char *safe_name(const char *id)
{
	return g_strcanon(g_strndup(id, 60), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.", '_');
}

static char **names_in(const struct workspace *workspace, const char *folder)
{
	g_autofree char *path = workspace_path(workspace, "plans/%s", folder);
	g_auto(GStrv) files = file_list(path);
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	for (char **file = files; *file; file++) {
		if (g_str_has_suffix(*file, SUFFIX)) {
			*strrchr(*file, '.') = '\0';
			g_strv_builder_add(names, *file);
		}
	}
	return g_strv_builder_end(names);
}

char **journal_open_names(const struct workspace *workspace)
{
	return names_in(workspace, "open");
}

char **journal_closed_names(const struct workspace *workspace)
{
	return names_in(workspace, "closed");
}

char *journal_closed_path(const struct workspace *workspace, const char *name)
{
	return workspace_path(workspace, "plans/closed/%s" SUFFIX, name);
}

static char *path_in(const struct journal *journal, const char *folder)
{
	return workspace_path(journal->workspace, "plans/%s/%s" SUFFIX, folder, journal->run->name);
}

static char *current_path(const struct journal *journal)
{
	return path_in(journal, journal->open ? "open" : "closed");
}

/* Another process may move the journal while we look, so the first folder is tried again. */
static int open_named(const struct workspace *workspace, const char *name, int flags, bool *is_open)
{
	static const char *const folders[] = { "open", "closed", "open" };
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < COUNT(folders); i++) {
		g_autofree char *path =
			workspace_path(workspace, "plans/%s/%s" SUFFIX, folders[i], name);
		fd = open(path, flags | O_CLOEXEC);
		*is_open = fd >= 0 && text_is(folders[i], "open");
	}
	return fd;
}

static int open_file(struct journal *journal, int flags)
{
	return open_named(journal->workspace, journal->run->name, flags, &journal->open);
}

bool journal_exists(const struct workspace *workspace, const char *name)
{
	bool is_open;
	autofd int fd = open_named(workspace, name, O_RDONLY, &is_open);

	return fd >= 0;
}

off_t journal_size(const struct workspace *workspace, const char *name)
{
	g_autofree char *path = workspace_path(workspace, "plans/open/%s" SUFFIX, name);
	struct stat info;

	if (stat(path, &info) != 0)
		return -1;
	return info.st_size;
}

static void note_damage(struct journal *journal, int line)
{
	g_autofree char *path = current_path(journal);
	g_autofree char *problem = NULL;

	if (journal->file.st_size)
		problem = g_strdup_printf("%s is damaged at line %d; mend or remove that line",
					  path, line);
	else
		problem = g_strdup_printf("%s is damaged: it is empty; restore or remove it", path);
	journal->damaged = true;
	run_set_problem(journal->run, problem);
}

static void note_outdated(struct journal *journal, const char *how)
{
	g_autofree char *problem = g_strdup_printf("its journal in %s was %s while it was in use",
						   journal->workspace->state, how);

	journal->outdated = true;
	run_set_problem(journal->run, problem);
}

static void note_missing_approval(struct journal *journal)
{
	g_autofree char *path = current_path(journal);
	g_autofree char *problem = g_strdup_printf(
		"%s is damaged: no approval comes before line %d; restore it, or remove the plan",
		path, journal->lines);

	journal->damaged = true;
	run_set_problem(journal->run, problem);
}

/* Only an approval gives a run its tasks, so no record about a task can come before one. */
static bool lacks_approval(const struct run *run, const cJSON *record)
{
	const char *job = json_string(record, "job");

	if (run->plan || run->problem || run_is_chat(run))
		return false;
	return job && !run_find(run, job);
}

static void apply_line(struct journal *journal, struct span line)
{
	g_auto(StoredRecord) record = stored_record_parse(line);

	journal->lines++;
	if (json_string(record.json, "e"))
		run_apply_stored(journal->run, &record);
	else
		note_damage(journal, journal->lines);
	if (lacks_approval(journal->run, record.json))
		note_missing_approval(journal);
}

/* Any change to a damaged file counts as a rewrite, because a person may have mended it. */
static bool was_rewritten(const struct journal *journal, const struct stat *now)
{
	const struct stat *before = &journal->file;
	const bool modified = now->st_mtim.tv_sec != before->st_mtim.tv_sec ||
			      now->st_mtim.tv_nsec != before->st_mtim.tv_nsec;

	if (journal->damaged && modified)
		return true;
	return journal->offset > 0 &&
	       (now->st_ino != before->st_ino || now->st_size < journal->offset);
}

/*
 * A last line without its line feed is still being written, or was cut off by a crash. Neither
 * happens to a closed journal, and a first line that was cut off still starts like a record.
 */
static bool is_sound_tail(const struct journal *journal, const char *tail)
{
	return journal->open && (journal->lines > 0 || *tail == '{');
}

static bool has_logs(const struct journal *journal)
{
	g_autofree char *folder = workspace_path(journal->workspace, "streams");
	g_autofree char *prefix = g_strconcat(journal->run->name, ".", NULL);
	g_auto(GStrv) names = file_list(folder);

	for (char **name = names; *name; name++)
		if (g_str_has_prefix(*name, prefix))
			return true;
	return false;
}

/* Locking a new journal makes an empty file, which has not been written to since its birth. */
static bool was_emptied(const struct journal *journal)
{
	if (!journal->open)
		return true;

	g_autofree char *path = path_in(journal, "open");
	return identity_was_modified_after_birth(identity_of(path), journal->file.st_mtim) &&
	       has_logs(journal);
}

static void read_from(struct journal *journal, int fd)
{
	struct stat now;

	if (journal->outdated || fstat(fd, &now) != 0)
		return;
	if (was_rewritten(journal, &now)) {
		note_outdated(journal, "rewritten");
		return;
	}
	journal->file = now;
	if (!now.st_size && was_emptied(journal))
		note_damage(journal, 1);
	if (now.st_size <= journal->offset)
		return;

	const size_t unread = (size_t)(now.st_size - journal->offset);
	g_autofree char *text = g_malloc(unread + 1);
	const ssize_t got = pread(fd, text, unread, journal->offset);
	const char *line = text, *end = text + MAX(got, 0);
	for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
	     line = newline + 1) {
		*newline = '\0';
		apply_line(journal, (struct span){ line, (size_t)(newline - line) });
	}
	journal->offset += line - text;
	if (line < end && !is_sound_tail(journal, line))
		note_damage(journal, journal->lines + 1);
}

void journal_read(struct journal *journal)
{
	autofd int fd = open_file(journal, O_RDONLY);

	journal->run->config_accepts_all = journal->workspace->config->acceptance == ACCEPT_ALL;
	if (fd >= 0) {
		read_from(journal, fd);
	} else if (errno == ENOENT && journal->file.st_size > 0) {
		journal->deleted = true;
		note_outdated(journal, "deleted or moved");
	}
}

struct journal *journal_new(const struct workspace *workspace, const char *name)
{
	struct journal *journal = g_new(struct journal, 1);
	g_autofree char *id = g_strndup(name, strcspn(name, "."));

	*journal = (struct journal){ .workspace = workspace, .run = run_new(id, name), .lock = -1 };
	journal_read(journal);
	return journal;
}

void journal_free(struct journal *journal)
{
	if (!journal)
		return;
	journal_unlock(journal);
	run_free(journal->run);
	g_free(journal);
}

static enum journal_outcome take_lock(int fd, const char *name, int patience_ms, GError **err)
{
	if (file_lock_within(fd, patience_ms))
		return JOURNAL_DONE;
	if (errno == EWOULDBLOCK)
		return JOURNAL_BUSY;
	error_set_errno(err, "cannot lock the journal %s", name);
	return JOURNAL_FAILED;
}

/* A journal that was deleted is not begun again, since its later records would have no meaning. */
static int create_file(struct journal *journal, GError **err)
{
	g_autofree char *path = path_in(journal, "open");

	if (journal->offset > 0) {
		error_set_errno(err, "cannot open %s", path);
		return -1;
	}
	const int fd = file_open_log(path, err);
	if (fd >= 0)
		file_sync_parent(path);
	return fd;
}

enum journal_outcome journal_lock_within(struct journal *journal, int patience_ms, GError **err)
{
	journal->lock = open_file(journal, O_RDWR | O_APPEND);
	if (journal->lock < 0)
		journal->lock = create_file(journal, err);
	if (journal->lock < 0)
		return JOURNAL_FAILED;

	const enum journal_outcome outcome =
		take_lock(journal->lock, journal->run->name, patience_ms, err);
	if (outcome == JOURNAL_DONE)
		journal_read(journal);
	else
		file_close(&journal->lock);
	return outcome;
}

bool journal_lock(struct journal *journal, GError **err)
{
	return journal_lock_within(journal, FILE_WAIT_FOR_EVER, err) == JOURNAL_DONE;
}

/* A child that is being spawned shares the descriptor for a moment, so closing is not enough. */
void journal_unlock(struct journal *journal)
{
	if (journal->lock >= 0)
		flock(journal->lock, LOCK_UN);
	file_close(&journal->lock);
}

static bool move(struct journal *journal, const char *from, const char *to, GError **err)
{
	g_autofree char *old = path_in(journal, from);
	g_autofree char *new = path_in(journal, to);
	g_autofree char *folder = g_path_get_dirname(new);

	if (!file_make_folder(folder, 0700, err))
		return false;
	journal->open = text_is(to, "open");
	if (rename(old, new) != 0)
		return fail_errno(err, "cannot move %s", old);
	if (journal->open && !file_sync_parent(new))
		return fail_errno(err, "cannot move %s", old);
	return true;
}

static bool write_line(int fd, const char *name, const struct record *record,
		       enum durability durability, GError **err)
{
	struct record timed = *record;

	timed.at = clock_now();
	g_autoptr(cJSON) json = record_json(&timed);
	g_autofree char *line = json_print(json);
	if (file_append_line(fd, span_of(line), durability, err))
		return true;
	g_prefix_error(err, "the journal of %.*s: ", (int)strcspn(name, "."), name);
	return false;
}

static bool write_record(struct journal *journal, const struct record *record,
			 enum durability durability, GError **err)
{
	if (!write_line(journal->lock, journal->run->name, record, durability, err))
		return false;
	read_from(journal, journal->lock);
	return true;
}

enum journal_outcome journal_post(const struct workspace *workspace, const char *name,
				  const struct record *record, int patience_ms, GError **err)
{
	bool is_open;
	autofd int fd = open_named(workspace, name, O_RDWR | O_APPEND, &is_open);

	if (fd < 0) {
		error_set_errno(err, "cannot open the journal %s in %s", name, workspace->state);
		return JOURNAL_FAILED;
	}
	const enum journal_outcome outcome = take_lock(fd, name, patience_ms, err);
	if (outcome != JOURNAL_DONE)
		return outcome;
	const bool written = write_line(fd, name, record, FILE_CACHED, err);
	flock(fd, LOCK_UN);
	return written ? JOURNAL_DONE : JOURNAL_FAILED;
}

static bool append_locked(struct journal *journal, const struct record *record,
			  enum durability durability, GError **err)
{
	const struct record header = { RECORD_MADE, .made = { .version = RUN_VERSION } };

	if (journal->run->problem)
		return fail(err, ERR_FAILED, "cannot go on with %s: %s", journal->run->id,
			    journal->run->problem);
	if (!journal->open && !move(journal, "closed", "open", err))
		return false;

	const bool lacks_header = !journal->run->made && record->kind != RECORD_MADE;
	if (lacks_header && !write_record(journal, &header, FILE_CACHED, err))
		return false;
	return write_record(journal, record, durability, err);
}

bool journal_append(struct journal *journal, const struct record *record,
		    enum durability durability, GError **err)
{
	if (journal->lock >= 0)
		return append_locked(journal, record, durability, err);
	if (!journal_lock(journal, err))
		return false;

	const bool appended = append_locked(journal, record, durability, err);
	journal_unlock(journal);
	return appended;
}

static void append_record(GString *lines, struct record record)
{
	record.at = clock_now();

	g_autoptr(cJSON) json = record_json(&record);
	g_autofree char *line = json_print(json);
	g_string_append_printf(lines, "%s\n", line);
}

/* The file is replaced and not removed, since a scheduler ends all work if a journal vanishes. */
static bool replace_by_discarded(const char *path, GError **err)
{
	g_autoptr(GString) lines = g_string_new(NULL);

	append_record(lines, (struct record){ RECORD_MADE, .made = { RUN_VERSION } });
	append_record(lines, (struct record){ RECORD_DISCARD });
	return file_save(path, span_of_string(lines), FILE_DURABLE, err);
}

/* The lines of the records that have been read, each edited. The caller frees. */
static GString *edit_records(const struct journal *journal, const struct record_editor *editor,
			     GError **err)
{
	g_autofree char *path = current_path(journal);
	g_autoptr(GBytes) content = file_read(path, G_MAXINT, err);
	g_autoptr(GString) edited = g_string_new(NULL);

	if (!content)
		return NULL;

	g_auto(GStrv) lines = text_split(span_of_bytes(content).start, "\n");
	for (int i = 0; i < journal->lines && lines[i]; i++) {
		g_autoptr(cJSON) record = json_parse(span_of(lines[i]), err);
		if (!record)
			return NULL;
		editor->edit(editor, record);
		json_append(edited, record);
		g_string_append_c(edited, '\n');
	}
	return g_steal_pointer(&edited);
}

struct run *journal_read_edited(const struct journal *journal, const char *id,
				const struct record_editor *editor)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) edited = edit_records(journal, editor, &error);
	struct run *run = run_new(id, journal->run->name);

	if (!edited) {
		run_set_problem(run, error->message);
		return run;
	}
	run->config_accepts_all = journal->run->config_accepts_all;

	g_auto(GStrv) lines = text_split(edited->str, "\n");
	for (char **line = lines; *line; line++) {
		g_auto(StoredRecord) record = stored_record_parse(span_of(*line));
		run_apply_stored(run, &record);
	}
	return run;
}

bool journal_rewrite(const struct journal *journal, const char *name,
		     const struct record_editor *editor, GError **err)
{
	g_autofree char *old = current_path(journal);
	g_autofree char *new = workspace_path(journal->workspace, "plans/open/%s" SUFFIX, name);
	g_autofree char *closed = journal_closed_path(journal->workspace, name);
	g_autoptr(GString) edited = edit_records(journal, editor, err);

	if (!edited)
		return false;
	if (text_is(name, journal->run->name))
		return file_save(old, span_of_string(edited), FILE_DURABLE, err);
	if (!file_save(new, span_of_string(edited), FILE_DURABLE, err))
		return false;
	unlink(closed);
	return replace_by_discarded(old, err);
}

char *journal_discard_unusable(const struct journal *journal, GError **err)
{
	g_autofree char *path = current_path(journal);
	g_autofree char *kept =
		workspace_path(journal->workspace, "plans/damaged/%s.%" G_GINT64_FORMAT SUFFIX,
			       journal->run->name, clock_now());
	g_autoptr(GBytes) content = file_read(path, G_MAXINT, err);

	if (!content || !file_save(kept, span_of_bytes(content), FILE_DURABLE, err))
		return NULL;
	if (!replace_by_discarded(path, err))
		return NULL;
	return g_steal_pointer(&kept);
}

static bool conversation_may_go_on(const struct journal *journal, const char *conversation)
{
	for (guint i = 0; i < journal->run->jobs->len; i++) {
		const struct job *job = run_job(journal->run, i);
		const bool is_discarded = journal->run->discarded && job->state != STATE_RUNNING;
		/* A try may be chosen for as long as its task goes on. */
		const struct job *task = tries_task(journal->run, job);
		/* Chat is passed after each answer, and goes on with the next message. */
		const bool is_over = task->state == STATE_PASSED && task->kind != JOB_CHAT &&
				     !job_awaits_merge(task);
		if (!job->worker || is_over || is_discarded)
			continue;
		g_autofree char *conversation_path =
			journal_conversation_path(journal->workspace, journal->run->name, job);
		if (text_is(strrchr(conversation_path, '/') + 1, conversation))
			return true;
	}
	return false;
}

static bool lock_to_settle(struct journal *journal)
{
	return journal_lock_within(journal, SETTLE_PATIENCE_MS, NULL) == JOURNAL_DONE;
}

/* Under the lock no job can start, so none finds its agent home half gone. */
static void sweep_agent_homes(struct journal *journal)
{
	g_autofree char *folder = agent_home_folder(journal->workspace);
	g_autofree char *prefix = g_strconcat(journal->run->name, ".", NULL);
	g_auto(GStrv) names = file_list(folder);

	for (char **name = names; *name; name++) {
		if (!g_str_has_prefix(*name, prefix) || conversation_may_go_on(journal, *name))
			continue;
		if (!lock_to_settle(journal))
			return;
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		if (!journal->run->problem && !conversation_may_go_on(journal, *name))
			file_remove_tree(path);
		journal_unlock(journal);
	}
}

/* The sync comes before the lock, so that it keeps no writer waiting. */
void journal_settle(struct journal *journal)
{
	autofd int fd = open_file(journal, O_RDONLY);
	const guint seen = journal->run->changes;

	sweep_agent_homes(journal);
	if (fd < 0 || !journal->open)
		return;
	if (fdatasync(fd) != 0)
		return;
	/* Only the pull requests of open journals are followed. */
	if (journal->run->problem || !run_finished(journal->run) || run_awaits_merge(journal->run))
		return;
	if (!lock_to_settle(journal))
		return;
	/*
	 * Cards are only updated from an open journal, so the journal of a workspace that was moved
	 * stays open until they are.
	 */
	if (journal->open && journal->run->changes == seen &&
	    !workspace_has_left(journal->workspace))
		move(journal, "open", "closed", NULL);
	journal_unlock(journal);
}

char *journal_log_path(const struct workspace *workspace, const char *name, const char *job)
{
	g_autofree char *safe = safe_name(job);

	return workspace_path(workspace, "streams/%s.%s.log", name, safe);
}

char *journal_conversation_path(const struct workspace *workspace, const char *name,
				const struct job *job)
{
	g_autofree char *safe = safe_name(job_files_id(job));

	return workspace_path(workspace, "conversations/%s.%s.%d", name, safe, job->conversation);
}

char *job_copy_name(const char *journal, const struct job *job)
{
	g_autofree char *name =
		g_strdup_printf("%s.%s.%d", journal, job_files_id(job), job->conversation);

	return g_strcanon(g_steal_pointer(&name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.",
			  '_');
}

bool is_writers_copy(const char *name)
{
	return *name != '.' && strchr(name, '.');
}
