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

static bool change_sum(const char *path, gint64 change, GError **err)
{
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

static bool sum_has_reached(const char *path, gint64 cap)
{
	char today[DATE_SIZE];

	if (cap == 0)
		return false;

	autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
	format_today(today);
	return fd >= 0 && read_sum(fd, today) >= cap;
}

/* It lies beside the state folders. */
static char *path_for_user(const struct workspace *workspace)
{
	g_autofree char *states = g_path_get_dirname(workspace->state);

	return g_build_filename(states, "." FILE_NAME, NULL);
}

bool daily_tokens_add(const struct workspace *workspace, gint64 tokens, GError **err)
{
	g_autofree char *own = workspace_path(workspace, FILE_NAME);
	g_autofree char *shared = path_for_user(workspace);
	const gint64 change = MIN(tokens, MAX_TOKENS);

	if (tokens <= 0)
		return true;
	return change_sum(own, change, err) && change_sum(shared, change, err);
}

static bool lift_sum(const char *path, gint64 cap, GError **err)
{
	return !sum_has_reached(path, cap) || change_sum(path, -MAX_TOKENS, err);
}

bool daily_tokens_lift(const struct workspace *workspace, GError **err)
{
	const struct daily_cap cap = daily_tokens_cap(workspace->config);
	g_autofree char *own = workspace_path(workspace, FILE_NAME);
	g_autofree char *shared = path_for_user(workspace);

	return lift_sum(own, cap.of_workspace, err) && lift_sum(shared, cap.of_user, err);
}

struct daily_cap daily_tokens_cap(const struct config *config)
{
	const gint64 in_effect = json_int(config->tree, "maxDailyTokens", 0);

	if (in_effect == config->user_daily_tokens)
		return (struct daily_cap){ .of_user = in_effect };
	/* Only the user can have raised it, by `trust` or --config. */
	if (in_effect > config->user_daily_tokens)
		return (struct daily_cap){ .of_workspace = in_effect };
	return (struct daily_cap){ in_effect, config->user_daily_tokens };
}

bool daily_tokens_reached(const struct workspace *workspace, struct daily_cap cap)
{
	if (cap.of_workspace == 0 && cap.of_user == 0)
		return false;

	g_autofree char *own = workspace_path(workspace, FILE_NAME);
	g_autofree char *shared = path_for_user(workspace);
	return sum_has_reached(own, cap.of_workspace) || sum_has_reached(shared, cap.of_user);
}
