#include "engine/journal.h"

#include "base/clock.h"
#include "base/text.h"
#include "worker/lodging.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define SUFFIX ".jsonl"

static char *safe_name(const char *id)
{
	return g_strcanon(g_strndup(id, 60), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.", '_');
}

char *journal_name(const char *plan, const char *created_at)
{
	g_autofree char *safe = g_strdelimit(safe_name(plan), ".", '_');
	g_autofree char *both = g_strjoin(" ", plan, created_at, NULL);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);

	return g_strdup_printf("%s.%.10s", safe, hash);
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

static char *path_in(const struct journal *j, const char *folder)
{
	return workspace_path(j->workspace, "plans/%s/%s" SUFFIX, folder, j->run->name);
}

/* It may move between two looks, so the first place is tried again. */
static int open_file(struct journal *j, int flags)
{
	int fd = -1;

	for (int look = 0; fd < 0 && look < 3; look++) {
		g_autofree char *path = path_in(j, look == 1 ? "closed" : "open");
		fd = open(path, flags | O_CLOEXEC);
		j->open = fd >= 0 && look != 1;
	}
	return fd;
}

static void apply_line(struct journal *j, struct span line)
{
	cJSON *record = json_parse(line, NULL);

	j->lines++;
	if (record) {
		run_apply(j->run, record);
		return;
	}
	g_autofree char *path = path_in(j, j->open ? "open" : "closed");
	g_autofree char *problem = g_strdup_printf(
		"%s is damaged at line %d; mend or remove that line", path, j->lines);
	run_set_problem(j->run, problem);
}

/* A last line without its line feed is still being written, or was cut off by a crash. */
static void read_from(struct journal *j, int fd)
{
	const off_t size = lseek(fd, 0, SEEK_END);

	if (size <= j->offset)
		return;
	g_autofree char *text = g_malloc((size_t)(size - j->offset) + 1);
	const ssize_t got = pread(fd, text, (size_t)(size - j->offset), j->offset);
	const char *line = text, *end = text + MAX(got, 0);
	for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
	     line = newline + 1) {
		*newline = '\0';
		apply_line(j, (struct span){ line, (size_t)(newline - line) });
	}
	j->offset += line - text;
}

void journal_read(struct journal *j)
{
	autofd int fd = open_file(j, O_RDONLY);

	if (fd >= 0)
		read_from(j, fd);
}

struct journal *journal_new(const struct workspace *workspace, const char *name)
{
	struct journal *j = g_new(struct journal, 1);
	g_autofree char *id = g_strndup(name, strcspn(name, "."));

	*j = (struct journal){ .workspace = workspace, .run = run_new(id, name), .lock = -1 };
	journal_read(j);
	return j;
}

void journal_free(struct journal *j)
{
	if (!j)
		return;
	journal_unlock(j);
	run_free(j->run);
	g_free(j);
}

bool journal_lock(struct journal *j, GError **err)
{
	j->lock = open_file(j, O_RDWR | O_APPEND);
	if (j->lock < 0) {
		g_autofree char *path = path_in(j, "open");
		j->lock = file_open_log(path, err);
		if (j->lock < 0)
			return false;
		file_sync_parent(path);
	}
	if (TEMP_FAILURE_RETRY(flock(j->lock, LOCK_EX)) != 0) {
		file_close(&j->lock);
		return fail_errno(err, "cannot lock the journal of %s", j->run->id);
	}
	journal_read(j);
	return true;
}

/* A child that is being spawned shares the descriptor for a moment, so closing is not enough. */
void journal_unlock(struct journal *j)
{
	if (j->lock >= 0)
		flock(j->lock, LOCK_UN);
	file_close(&j->lock);
}

static bool move(struct journal *j, const char *from, const char *to, GError **err)
{
	g_autofree char *old = path_in(j, from);
	g_autofree char *new = path_in(j, to);
	g_autofree char *folder = g_path_get_dirname(new);

	if (!file_make_folder(folder, 0700, err))
		return false;
	j->open = text_is(to, "open");
	return (rename(old, new) == 0 && (!j->open || file_sync_parent(new))) ||
	       fail_errno(err, "cannot move %s", old);
}

static bool write_record(struct journal *j, cJSON *record, enum durability durability, GError **err)
{
	g_autoptr(cJSON) owned = record;

	json_set_int(record, "at", clock_now());
	g_autofree char *line = json_print(record);
	if (!file_append_line(j->lock, span_of(line), durability, err)) {
		g_prefix_error(err, "the journal of %s: ", j->run->id);
		return false;
	}
	read_from(j, j->lock);
	return true;
}

bool journal_append(struct journal *j, cJSON *record, enum durability durability, GError **err)
{
	g_autoptr(cJSON) owned = record;
	const bool locked = j->lock >= 0;
	bool ok = locked || journal_lock(j, err);

	if (ok && j->run->problem)
		ok = fail(err, ERR_FAILED, "cannot go on with %s: %s", j->run->id, j->run->problem);
	ok = ok && (j->open || move(j, "closed", "open", err));
	if (ok && !j->run->made) {
		const bool given = text_is(json_string(record, "e"), "made");
		cJSON *made = given ? g_steal_pointer(&owned) : record_new("made", NULL);
		json_set_int(made, "version", RUN_VERSION);
		ok = write_record(j, made, given ? durability : FILE_CACHED, err);
	}
	ok = ok && (!owned || write_record(j, g_steal_pointer(&owned), durability, err));
	if (!locked)
		journal_unlock(j);
	return ok;
}

static bool may_go_on(const struct journal *j, const char *conversation)
{
	for (guint i = 0; i < j->run->jobs->len; i++) {
		const struct job *job = run_job(j->run, i);
		if (!job->worker || job->state == STATE_PASSED ||
		    (j->run->discarded && job->state != STATE_RUNNING))
			continue;
		g_autofree char *memory = journal_memory_path(j->workspace, j->run->name, job);
		if (text_is(strrchr(memory, '/') + 1, conversation))
			return true;
	}
	return false;
}

/* Under the lock no job can start, so none finds its lodging half gone. */
static void sweep_lodgings(struct journal *j)
{
	g_autofree char *folder = lodging_folder(j->workspace);
	g_autofree char *prefix = g_strconcat(j->run->name, ".", NULL);
	g_auto(GStrv) names = file_list(folder);

	for (char **name = names; *name; name++) {
		if (!g_str_has_prefix(*name, prefix) || may_go_on(j, *name) ||
		    !journal_lock(j, NULL))
			continue;
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		if (!j->run->problem && !may_go_on(j, *name))
			file_remove_tree(path);
		journal_unlock(j);
	}
}

/* The sync comes before the lock, so that it keeps no writer waiting. */
void journal_settle(struct journal *j)
{
	autofd int fd = open_file(j, O_RDONLY);
	const guint seen = j->run->changes;

	sweep_lodgings(j);
	if (fd < 0 || !j->open || fdatasync(fd) != 0 || !run_finished(j->run) ||
	    !journal_lock(j, NULL))
		return;
	if (j->open && j->run->changes == seen)
		move(j, "open", "closed", NULL);
	journal_unlock(j);
}

char *journal_stream_path(const struct workspace *workspace, const char *name, const char *job)
{
	g_autofree char *safe = safe_name(job);

	return workspace_path(workspace, "streams/%s.%s.log", name, safe);
}

char *journal_memory_path(const struct workspace *workspace, const char *name,
			  const struct job *job)
{
	g_autofree char *safe = safe_name(job->id);

	return workspace_path(workspace, "conversations/%s.%s.%d", name, safe, job->conversation);
}
