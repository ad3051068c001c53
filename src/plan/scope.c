#include "plan/scope.h"

#include "base/text.h"

#include <fnmatch.h>

static bool is_reserved(char **names)
{
	for (char **name = names; *name; name++)
		if (g_ascii_strcasecmp(*name, ".git") == 0 ||
		    g_ascii_strcasecmp(*name, ".dsh") == 0)
			return true;
	return false;
}

char *scope_normal(const char *scope, GError **err)
{
	g_auto(GStrv) names = text_split(scope, "/");
	g_autoptr(GString) plain = g_string_new(NULL);

	if (*scope == '/' || *scope == '~' || g_strv_contains(text_list(names), ".."))
		return fail_null(err, ERR_FAILED, "the scope '%s' is outside the workspace", scope);
	if (!*names)
		return fail_null(err, ERR_FAILED, "a scope is empty; '**' is the whole workspace");
	if (is_reserved(names))
		return fail_null(err, ERR_FAILED,
				 "the scope '%s' is in .git or .dsh, which no task may write",
				 scope);
	for (char **name = names; *name; name++)
		if (!text_is(*name, "."))
			g_string_append_printf(plain, "%s%s", plain->len ? "/" : "", *name);
	return g_strdup(text_or(plain->str, "**"));
}

/* A name such as [id] is also taken as it stands. */
static bool name_matches(const char *pattern, const char *name)
{
	return text_is(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

static bool matches(char **pattern, char **path)
{
	char **retry_pattern = NULL, **retry_path = NULL;

	while (*pattern) {
		if (text_is(*pattern, "**")) {
			retry_pattern = ++pattern;
			retry_path = path;
		} else if (*path && name_matches(*pattern, *path)) {
			pattern++;
			path++;
		} else if (retry_path && *retry_path) {
			pattern = retry_pattern;
			path = ++retry_path;
		} else {
			return false;
		}
	}
	return true;
}

bool scope_covers(const cJSON *scopes, const char *path)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);
	const cJSON *scope;

	if (is_reserved(names))
		return false;
	cJSON_ArrayForEach(scope, scopes) {
		g_auto(GStrv) pattern = g_strsplit(scope->valuestring, "/", -1);
		if (matches(pattern, names))
			return true;
	}
	return false;
}

static bool may_overlap(const char *left, const char *right)
{
	g_auto(GStrv) left_names = g_strsplit(left, "/", -1);
	g_auto(GStrv) right_names = g_strsplit(right, "/", -1);

	for (size_t i = 0; left_names[i] && right_names[i]; i++) {
		const char *one = left_names[i], *other = right_names[i];
		if (text_is(one, "**") || text_is(other, "**"))
			return true;
		const bool both_globs = strpbrk(one, "*?[\\") && strpbrk(other, "*?[\\");
		if (!both_globs && !name_matches(one, other) && !name_matches(other, one))
			return false;
	}
	return true;
}

bool scope_disjoint(const cJSON *left_scopes, const cJSON *right_scopes)
{
	const cJSON *left, *right;

	cJSON_ArrayForEach(left, left_scopes)
		cJSON_ArrayForEach(right, right_scopes)
			if (may_overlap(left->valuestring, right->valuestring))
				return false;
	return true;
}
