#include "plan/check.h"

#include "base/text.h"

#define MAX_NAMED 20 /* uncommitted paths in one line */

const char *const concern_cause_names[] = { "doubt", "oldTests", NULL };

bool check_always_fails(const struct check *check)
{
	return !check->passed && check->before == CHECK_FAILED;
}

bool check_is_failed_by_worker(const struct check *check)
{
	const bool is_excused = check->of_project && check_always_fails(check);

	return !check->passed && !is_excused;
}

struct checks *checks_new(void)
{
	return g_new0(struct checks, 1);
}

void checks_free(struct checks *checks)
{
	if (!checks)
		return;
	for (guint i = 0; i < checks->count; i++) {
		g_free(checks->items[i].command);
		g_free(checks->items[i].outcome);
		g_free(checks->items[i].output);
		g_free(checks->items[i].boundary);
	}
	for (guint i = 0; i < checks->concern_count; i++)
		g_free(checks->concerns[i].text);
	g_free(checks->concerns);
	g_free(checks->items);
	g_free(checks);
}

void checks_add(struct checks *checks, struct check check)
{
	checks->items = g_renew(struct check, checks->items, checks->count + 1);
	checks->items[checks->count++] = check;
}

void checks_add_concern(struct checks *checks, enum concern_cause cause, const char *text)
{
	if (checks_have_concern(checks, cause))
		return;
	checks->concerns = g_renew(struct concern, checks->concerns, checks->concern_count + 1);
	checks->concerns[checks->concern_count++] = (struct concern){ cause, g_strdup(text) };
}

bool checks_have_concern(const struct checks *checks, enum concern_cause cause)
{
	for (guint i = 0; checks && i < checks->concern_count; i++)
		if (checks->concerns[i].cause == cause)
			return true;
	return false;
}

const struct check *checks_failed(const struct checks *checks)
{
	for (guint i = 0; checks && i < checks->count; i++)
		if (!checks->items[i].passed)
			return &checks->items[i];
	return NULL;
}

const struct check *checks_failed_by_worker(const struct checks *checks)
{
	for (guint i = 0; checks && i < checks->count; i++)
		if (check_is_failed_by_worker(&checks->items[i]))
			return &checks->items[i];
	return NULL;
}

void uncommitted_clear(struct uncommitted *uncommitted)
{
	g_strfreev(uncommitted->paths);
	g_strfreev(uncommitted->as_committed);
	*uncommitted = (struct uncommitted){ 0 };
}

/* `paths` are the first of `count`. */
static char *name_paths(char *const *paths, int count)
{
	if (!paths || !paths[0])
		return NULL;

	g_autoptr(GString) line = g_string_new(paths[0]);
	int named = 1;
	for (; named < MAX_NAMED && paths[named]; named++)
		g_string_append_printf(line, ", %s", paths[named]);
	if (count > named)
		g_string_append_printf(line, " and %d more", count - named);
	return text_clean(line->str, TEXT_LINE);
}

char *uncommitted_describe(const struct uncommitted *uncommitted)
{
	return name_paths(uncommitted->paths, uncommitted->count);
}

char *uncommitted_describe_held_back(const struct uncommitted *uncommitted)
{
	char **paths = uncommitted->as_committed;

	if (!paths || !paths[0])
		return NULL;

	g_autofree char *names = name_paths(paths, (int)g_strv_length(paths));
	return g_strdup_printf("the committed version of %s, since yours holds a secret", names);
}
