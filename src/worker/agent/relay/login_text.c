#include "worker/agent/relay/login_text.h"

#include "base/file.h"
#include "base/text.h"
#include "worker/agent/relay/settings_text.h"

#define MAX_TOKEN 16384
#define REFRESH_MARGIN_MS (10 * 60 * 1000) /* agents refresh some minutes ahead */
#define LAST_TIME_IN_SECONDS 1e11	   /* a later time is in ms */

enum on_conflict {
	CONFLICT_REPLACES,
	CONFLICT_KEEPS,
};

static bool is_number(struct span value)
{
	return value.len > 0 && g_ascii_isdigit(*value.start);
}

/* A string of printable ASCII without spaces, or a number. Agents empty a token that has failed. */
static bool looks_like_token(struct span value)
{
	const bool is_string = value.len > 2 && *value.start == '"';

	if (value.len > MAX_TOKEN || !(is_string || is_number(value)))
		return false;
	for (size_t i = 0; i < value.len; i++)
		if (!g_ascii_isgraph(value.start[i]))
			return false;
	return true;
}

/* An empty span unless the text has exactly one such value. */
static struct span value_at(const GString *text, const char *path, const char *name)
{
	g_autoptr(GArray) found = settings_text_find(span_of_string(text), path, name);

	if (found->len != 1)
		return (struct span){ 0 };
	return g_array_index(found, struct found_setting, 0).value;
}

static bool is_whole_json(const GString *text)
{
	struct scan scan = scan_of(span_of_string(text));

	scan_value(&scan);
	return scan_finish(&scan, span_of_string(text), NULL);
}

bool login_text_has_tokens(const cJSON *login, const GString *text)
{
	const cJSON *path;

	if (!is_whole_json(text))
		return false;
	cJSON_ArrayForEach(path, json_get(login, "tokens")) {
		g_autoptr(GArray) found =
			settings_text_find(span_of_string(text), path->valuestring, NULL);
		for (guint i = 0; i < found->len; i++)
			if (looks_like_token(g_array_index(found, struct found_setting, i).value))
				return true;
	}
	return false;
}

/* The claim `exp` of a JSON Web Token, or 0. */
static double expiry_of_token(const char *token)
{
	g_auto(GStrv) parts = g_strsplit(token, ".", 3);
	gsize len = 0;

	if (g_strv_length(parts) != 3)
		return 0;
	g_strdelimit(g_strdelimit(parts[1], "-", '+'), "_", '/');
	g_autofree char *padded = g_strconcat(parts[1], "===", NULL);
	g_autofree guchar *bytes = g_base64_decode(padded, &len);
	g_autofree char *text = g_strndup((const char *)bytes, len);
	g_autoptr(cJSON) claims = json_parse(span_of(text_or(text, "")), NULL);
	return (double)json_int(claims, "exp", 0);
}

/* In ms since 1970; 0 if it cannot be told. */
static double expiry_of(struct span value)
{
	g_autofree char *text = settings_text_value(value);

	/* This is how opencode says that a token does not expire. */
	if (text_is(text, "0"))
		return G_MAXDOUBLE;

	const double time = is_number(value) ? g_ascii_strtod(text, NULL) : expiry_of_token(text);

	return time < LAST_TIME_IN_SECONDS ? time * 1000 : time;
}

double login_text_expiry(const cJSON *login, const GString *text)
{
	const char *path = json_string(login, "expiry");
	double first = G_MAXDOUBLE;

	if (!path)
		return 0;
	g_autoptr(GArray) found = settings_text_find(span_of_string(text), path, NULL);
	for (guint i = 0; i < found->len; i++) {
		const double expiry =
			expiry_of(g_array_index(found, struct found_setting, i).value);
		first = MIN(first, expiry);
	}
	return found->len > 0 ? first : 0;
}

bool login_text_is_due(const cJSON *login, const GString *text, gint64 now)
{
	return login_text_expiry(login, text) < (double)(now + REFRESH_MARGIN_MS);
}

struct token_merge {
	const GString *base, *from;
	GString *into;
	enum on_conflict on_conflict;
};

static bool merge_token(const struct token_merge *merge, const char *path, const char *name)
{
	const struct span before = value_at(merge->base, path, name);
	const struct span offered = value_at(merge->from, path, name);
	const struct span present = value_at(merge->into, path, name);

	if (!looks_like_token(offered) || span_same(offered, before) || span_same(offered, present))
		return false;
	if (!present.len || is_number(present) != is_number(offered))
		return false;
	if (merge->on_conflict == CONFLICT_KEEPS && !span_same(present, before))
		return false;
	return settings_text_replace(merge->into, path, name, offered);
}

/* A file that is not whole is being written, and is looked at again later. */
static bool merge_tokens(const cJSON *login, const struct token_merge *merge)
{
	const cJSON *path;
	bool changed = false;

	if (!is_whole_json(merge->from) || !is_whole_json(merge->into))
		return false;
	cJSON_ArrayForEach(path, json_get(login, "tokens")) {
		g_autoptr(GArray) found =
			settings_text_find(span_of_string(merge->base), path->valuestring, NULL);
		for (guint i = 0; i < found->len; i++) {
			const struct span span = g_array_index(found, struct found_setting, i).name;
			g_autofree char *name = g_strndup(span.start, span.len);
			if (merge_token(merge, path->valuestring, name))
				changed = true;
		}
	}
	return changed;
}

bool login_text_carry(const cJSON *login, const GString *base, const GString *from, GString *into)
{
	g_autoptr(GString) before = g_string_new_len(into->str, (gssize)into->len);

	return merge_tokens(login, &(struct token_merge){ base ? base : before, from, into,
							  CONFLICT_REPLACES });
}

bool login_text_offer(const cJSON *login, const GString *base, const GString *from, GString *into)
{
	return merge_tokens(login, &(struct token_merge){ base, from, into, CONFLICT_KEEPS });
}
