#include "plan/scope.h"

#include "base/json_scan.h"
#include "base/text.h"

#include <fnmatch.h>

#define GLOB_CHARACTERS "*?[\\"

static bool is_reserved(struct span name)
{
	return name.len == strlen(".git") &&
	       (g_ascii_strncasecmp(name.start, ".git", name.len) == 0 ||
		g_ascii_strncasecmp(name.start, ".dsh", name.len) == 0);
}

char *scope_normal(const char *scope, GError **err)
{
	g_auto(GStrv) names = text_split(scope, "/");
	g_autoptr(GString) plain = g_string_new(NULL);

	if (*scope == '/' || *scope == '~' || g_strv_contains(text_list(names), ".."))
		return fail_null(err, ERR_FAILED, "the scope '%s' is outside the workspace", scope);
	if (!*names)
		return fail_null(err, ERR_FAILED, "a scope is empty; '**' is the whole workspace");
	for (char **name = names; *name; name++)
		if (is_reserved(span_of(*name)))
			return fail_null(
				err, ERR_FAILED,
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

/*
 * The paths of a result are matched many times, so they are not split up. A place in a path is the
 * start of one of its names, or NULL after the last.
 */
static const char *first_name(const char *path)
{
	return *path ? path : NULL;
}

static const char *next_name(const char *place)
{
	const char *slash = strchr(place, '/');

	return slash ? slash + 1 : NULL;
}

static struct span name_at(const char *place)
{
	return (struct span){ place, (size_t)(strchrnul(place, '/') - place) };
}

static bool matches_at(const char *pattern_place, const char *path_place)
{
	const struct span pattern = name_at(pattern_place), name = name_at(path_place);

	if (span_same(pattern, name))
		return true;
	if (strcspn(pattern.start, GLOB_CHARACTERS) >= pattern.len)
		return false;

	g_autofree char *whole_pattern = g_strndup(pattern.start, pattern.len);
	g_autofree char *whole_name = g_strndup(name.start, name.len);
	return name_matches(whole_pattern, whole_name);
}

static bool matches(const char *pattern, const char *path)
{
	const char *retry_pattern = NULL, *retry_path = NULL;

	while (pattern) {
		if (span_same(name_at(pattern), span_of("**"))) {
			retry_pattern = pattern = next_name(pattern);
			retry_path = path;
		} else if (path && matches_at(pattern, path)) {
			pattern = next_name(pattern);
			path = next_name(path);
		} else if (retry_path) {
			pattern = retry_pattern;
			path = retry_path = next_name(retry_path);
		} else {
			return false;
		}
	}
	return true;
}

bool scope_covers(const cJSON *scopes, const char *path)
{
	const cJSON *scope;

	for (const char *place = first_name(path); place; place = next_name(place))
		if (is_reserved(name_at(place)))
			return false;
	cJSON_ArrayForEach(scope, scopes)
		if (matches(first_name(scope->valuestring), first_name(path)))
			return true;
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
		const bool both_globs =
			strpbrk(one, GLOB_CHARACTERS) && strpbrk(other, GLOB_CHARACTERS);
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
