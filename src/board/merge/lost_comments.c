#include "board/merge/lost_comments.h"

#include "base/file.h"
#include "base/text.h"
#include "board/merge/references.h"

#define AUTHOR "merge"

/* What the comment says before the value. The caller frees. */
static char *opening_for(const char *member)
{
	return g_strdup_printf("Two branches changed the %s. The later change replaced: ", member);
}

static cJSON *comments_of(struct span row)
{
	const struct span list = span_get(row, "comments");

	return json_parse(list.start ? list : span_of("[]"), NULL);
}

/* The comment has the task's own time, so that clones which merge the same pair agree on it. */
void lost_comments_add(GString *row, const GArray *lost, const char *indent)
{
	if (lost->len == 0)
		return;

	g_autofree char *time = json_span_name(span_get(span_of_string(row), "updatedAt"));
	g_autoptr(cJSON) comments = comments_of(span_of_string(row));
	if (!cJSON_IsArray(comments))
		return;
	for (guint i = 0; i < lost->len; i++) {
		const struct lost_value *value = &g_array_index(lost, struct lost_value, i);
		g_autofree char *opening = opening_for(value->member);
		g_autofree char *text = g_strconcat(opening, value->text, NULL);
		cJSON_AddItemToArray(comments,
				     json_object("at", time, "by", AUTHOR, "text", text, NULL));
	}
	row_set_member(row, "comments", comments, indent);
}

static bool has_comment(const cJSON *comments, const cJSON *wanted)
{
	const cJSON *comment;

	cJSON_ArrayForEach(comment, comments)
		if (cJSON_Compare(comment, wanted, true))
			return true;
	return false;
}

char *lost_comments_find(struct span row, struct span earlier, const char *member,
			 struct span except)
{
	if (!span_get(row, "comments").start)
		return NULL;

	g_autoptr(cJSON) comments = comments_of(row);
	g_autoptr(cJSON) earlier_comments = comments_of(earlier);
	g_autofree char *opening = opening_for(member);
	g_autofree char *excepted = lost_value_text(except);
	const cJSON *comment;

	cJSON_ArrayForEach(comment, comments) {
		const char *text = text_or(json_string(comment, "text"), "");
		if (!text_is(json_string(comment, "by"), AUTHOR) ||
		    !g_str_has_prefix(text, opening))
			continue;

		const char *value = text + strlen(opening);
		if (!text_is(value, excepted) && !has_comment(earlier_comments, comment))
			return g_strdup(value);
	}
	return NULL;
}
