/* A person saves a file after a landing has last looked at it. */
#include "tests/harness.h"

#include "base/file.h"
#include "base/text.h"
#include "git/checkout/one_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static char saved_name[] = "file";
static char old_blob[] = "3367afdbbf91e638efe983616377c60477cc6612"; /* "old\n" */
static char new_blob[] = "3e757656cf36eca53338e520d134963a44f793f8"; /* "new\n" */

static const struct file_change changes[] = {
	{ saved_name, FILE_MODIFIED, .old_blob = old_blob, .blob = new_blob },
	{ saved_name, FILE_DELETED, .old_blob = old_blob },
	{ saved_name, FILE_ADDED, .blob = new_blob },
};

/* What happens around the renames of one landing. Moment 2N is before the Nth, 2N+1 after it. */
static struct script {
	bool is_nfs;
	bool saves_by_renaming;
	int moment;
	int first_save, second_save, kill;
	int saves_made;
} script;

static void save(const char *line)
{
	autofd int fd = open("work/file", O_RDWR | O_APPEND | O_CREAT, 0666);

	ck_assert(file_write_all(fd, span_of(line)));
	script.saves_made++;
}

/* Many editors write a new file, and rename it over the old one. */
static void save_by_renaming(const char *line)
{
	g_autofree char *before = file_read_text("work/file", 100, NULL);
	g_autofree char *after = g_strconcat(text_or(before, ""), line, NULL);

	test_write("draft", after);
	ck_assert(rename("draft", "work/file") == 0);
	script.saves_made++;
}

static void pass_moment(void)
{
	void (*const editor)(const char *) = script.saves_by_renaming ? save_by_renaming : save;

	if (script.moment == script.first_save)
		editor("first\n");
	if (script.moment == script.second_save)
		editor("second\n");
	script.moment++;
}

static bool is_killed(void)
{
	return script.kill >= 0 && script.moment > script.kill;
}

/* These two take the place of the C library's. After the kill they change nothing. */
int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
	long result = -1;
	int cause = EIO;

	pass_moment();
	if (script.is_nfs && flags == RENAME_EXCHANGE) {
		cause = EINVAL;
	} else if (!is_killed()) {
		result = syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
		cause = errno;
	}
	pass_moment();
	errno = cause;
	return (int)result;
}

int unlink(const char *path)
{
	return is_killed() ? 0 : unlinkat(AT_FDCWD, path, 0);
}

/* The texts of all files that a person can see. */
static char *visible_texts(void)
{
	g_auto(GStrv) names = file_list("work");
	GString *texts = g_string_new(NULL);

	for (char **name = names; *name; name++) {
		if (text_is(*name, "staged"))
			continue;
		ck_assert_msg(**name != '.', "%s was left", *name);
		g_autofree char *path = g_build_filename("work", *name, NULL);
		g_autofree char *text = test_read(path);
		g_string_append(texts, text);
	}
	return g_string_free(texts, FALSE);
}

static void land(const struct file_change *change, struct script planned)
{
	bool landed;

	script = (struct script){ .first_save = -1, .second_save = -1, .kill = -1 };
	file_remove_tree("work");
	test_write("work/staged", "new\n");
	if (change->kind != FILE_ADDED)
		test_write("work/file", "old\n");

	script = planned;
	if (change->kind == FILE_DELETED)
		landed = checkout_file_delete("work", change, NULL);
	else
		landed = checkout_file_install("work", change, "work/staged", NULL);
	if (planned.kill >= 0) {
		script.kill = -1;
		checkout_file_recover("work", change, NULL);
	}

	g_autofree char *texts = visible_texts();
	if (script.saves_made >= 1)
		assert_contains(texts, "first\n");
	if (script.saves_made == 2)
		assert_contains(texts, "second\n");
	if (script.saves_made == 0 && planned.kill < 0) {
		ck_assert(landed);
		ck_assert_str_eq(texts, change->kind == FILE_DELETED ? "" : "new\n");
	}
	if (change->kind == FILE_MODIFIED)
		ck_assert(file_exists("work/file"));
}

#define MOMENTS 8

START_TEST(no_save_is_lost_at_any_moment)
{
	struct script planned = { .is_nfs = _i & 1, .saves_by_renaming = _i & 2 };

	for (planned.first_save = 0; planned.first_save <= MOMENTS; planned.first_save++)
		for (int later = 1; later < MOMENTS; later *= 2)
			for (planned.kill = -1; planned.kill < MOMENTS; planned.kill++) {
				planned.second_save = planned.first_save + later;
				land(&changes[_i / 4], planned);
			}
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, no_save_is_lost_at_any_moment, 0, 4 * COUNT(changes));
}
