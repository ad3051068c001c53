#include "run/daily_tokens.h"

#include "base/file.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

/*
 * The file is one line of a fixed length, such as "2027-01-03 0000000000000012345". It is written
 * in place and under a lock, at the end of each request.
 */
#define FILE_NAME "daily-tokens"
#define DATE_SIZE sizeof("2027-01-03")
#define DIGITS 19
#define MAX_TOKENS ((gint64)1 << 60)

static void format_today(char date[DATE_SIZE])
{
	const time_t now = time(NULL);
	struct tm local;

	strftime(date, DATE_SIZE, "%Y-%m-%d", localtime_r(&now, &local));
}

/* A sum of another day, or one that cannot be read, counts as none. */
static gint64 read_sum(int fd, const char *today)
{
	char line[DATE_SIZE + DIGITS + 1] = "";

	if (pread(fd, line, sizeof(line) - 1, 0) <= 0 || !g_str_has_prefix(line, today))
		return 0;
	const gint64 sum = g_ascii_strtoll(line + DATE_SIZE, NULL, 10);
	return CLAMP(sum, 0, MAX_TOKENS);
}

static bool change_sum(const struct workspace *workspace, gint64 change, GError **err)
{
	g_autofree char *path = workspace_path(workspace, FILE_NAME);
	autofd int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	char today[DATE_SIZE];

	if (fd < 0 || !file_lock_within(fd, FILE_WAIT_FOR_EVER))
		return fail_errno(err, "cannot write %s", path);
	format_today(today);

	const gint64 sum = read_sum(fd, today) + change;
	g_autofree char *line = g_strdup_printf("%s %0*" G_GINT64_FORMAT "\n", today, DIGITS,
						CLAMP(sum, 0, MAX_TOKENS));
	if (!file_write_all(fd, span_of(line)))
		return fail_errno(err, "cannot write %s", path);
	return true;
}

bool daily_tokens_add(const struct workspace *workspace, gint64 tokens, GError **err)
{
	return tokens <= 0 || change_sum(workspace, MIN(tokens, MAX_TOKENS), err);
}

bool daily_tokens_lift(const struct workspace *workspace, GError **err)
{
	return change_sum(workspace, -MAX_TOKENS, err);
}

gint64 daily_tokens_cap(const struct config *config)
{
	return json_int(config->tree, "maxDailyTokens", 0);
}

bool daily_tokens_reached(const struct workspace *workspace, gint64 cap)
{
	char today[DATE_SIZE];

	if (cap == 0)
		return false;

	g_autofree char *path = workspace_path(workspace, FILE_NAME);
	autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
	format_today(today);
	return fd >= 0 && read_sum(fd, today) >= cap;
}
