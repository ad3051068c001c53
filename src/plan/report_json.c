#include "plan/report_json.h"

#include "base/text.h"
#include "plan/answer_json.h"

#define SHORTEST_CUT 40 /* bytes; an item of a list is never cut to less */

static const char *const list_names[REPORT_LIST_COUNT] = {
	[REPORT_BLOCKERS] = "blockers",	   [REPORT_CHANGED_FILES] = "changedFiles",
	[REPORT_FINDINGS] = "findings",	   [REPORT_EVIDENCE] = "evidence",
	[REPORT_TESTS] = "tests",	   [REPORT_ARTIFACTS] = "artifacts",
	[REPORT_NEXT_STEPS] = "nextSteps",
};

/* A model may write a list or a number where a text is asked for. */
static char *as_text(const cJSON *value)
{
	if (value && cJSON_IsString(value))
		return g_strdup(value->valuestring);

	g_auto(GStrv) texts = json_texts(value);
	return g_strjoinv("; ", texts);
}

static void read_claims(struct report *report, const cJSON *list)
{
	const cJSON *item;

	if (!cJSON_IsArray(list))
		return;
	report->claims = g_new(struct claim, cJSON_GetArraySize(list));
	cJSON_ArrayForEach(item, list)
		report->claims[report->claim_count++] = (struct claim){
			.criterion = as_text(json_get(item, "criterion")),
			.evidence = as_text(json_get(item, "evidence")),
			.passed = json_bool(item, "pass", false),
		};
}

/* A need may be written as its kind alone. */
static struct need read_need(const cJSON *json)
{
	const cJSON *kind = cJSON_IsObject(json) ? json_get(json, "kind") : json;

	return (struct need){
		.kind = as_text(kind),
		.reason = as_text(json_get(json, "reason")),
		.names_tokens = cJSON_IsNumber(json_get(json, "requestedContextTokens")),
		.tokens = json_int(json, "requestedContextTokens", 0),
	};
}

static void read_needs(struct report *report, const cJSON *needs)
{
	const cJSON *item;

	if (!needs)
		return;
	if (!cJSON_IsArray(needs)) {
		report->needs = g_new(struct need, 1);
		report->needs[report->need_count++] = read_need(needs);
		return;
	}
	report->needs = g_new(struct need, cJSON_GetArraySize(needs));
	cJSON_ArrayForEach(item, needs)
		report->needs[report->need_count++] = read_need(item);
}

static char **read_list(const cJSON *list)
{
	if (!list)
		return NULL;

	g_auto(GStrv) texts = json_texts(list);
	if (!*texts)
		return NULL;
	return g_steal_pointer(&texts);
}

struct report *report_from_json(const cJSON *json)
{
	if (!json)
		return NULL;

	const int status = text_index(json_string(json, "status"), report_status_names);
	struct report *report = report_new(REPORT_UNREADABLE, NULL);
	if (status >= 0)
		report->status = (enum report_status)status;
	if (json_has(json, "summary"))
		report->summary = as_text(json_get(json, "summary"));
	report->cut = json_bool(json, "cut", false);
	for (int list = 0; list < REPORT_LIST_COUNT; list++)
		report->lists[list] = read_list(json_get(json, list_names[list]));
	read_claims(report, json_get(json, "checks"));
	read_needs(report, json_get(json, "needs"));
	return report;
}

cJSON *claim_json(const struct claim *claim)
{
	if (!claim)
		return NULL;

	cJSON *json = json_object("criterion", claim->criterion, "evidence", claim->evidence, NULL);
	json_set_bool(json, "pass", claim->passed);
	return json;
}

static cJSON *need_json(const struct need *need)
{
	cJSON *json = json_object("kind", need->kind, "reason", need->reason, NULL);

	if (need->names_tokens)
		json_set_int(json, "requestedContextTokens", need->tokens);
	return json;
}

static cJSON *heading_json(enum report_status status, const char *summary)
{
	return json_object("status", report_status_names[status], "summary", summary, NULL);
}

cJSON *report_json(const struct report *report)
{
	if (!report)
		return NULL;

	cJSON *json = heading_json(report->status, report->summary);
	if (report->cut)
		json_set_bool(json, "cut", true);
	for (int list = 0; list < REPORT_LIST_COUNT; list++)
		if (*report_texts(report, list))
			json_set(json, list_names[list],
				 json_from_texts(report_texts(report, list)));
	for (guint i = 0; i < report->claim_count; i++)
		json_push(json, "checks", claim_json(&report->claims[i]));
	for (guint i = 0; i < report->need_count; i++)
		json_push(json, "needs", need_json(&report->needs[i]));
	return json;
}

static size_t printed_size(const cJSON *value)
{
	g_autofree char *text = json_print(value);

	return strlen(text);
}

static size_t room_left(const cJSON *out, size_t limit)
{
	return limit - MIN(limit, printed_size(out));
}

static void cut_strings(cJSON *value, size_t max)
{
	for (cJSON *item = value->child; item; item = item->next)
		cut_strings(item, max);
	if (cJSON_IsString(value) && strlen(value->valuestring) > max)
		text_take(&value->valuestring, text_cut(value->valuestring, max));
}

/* Copies items of one list while `room` lasts, and returns what is left of it. */
static size_t copy_list_within(cJSON *out, const cJSON *whole, const char *name, size_t room)
{
	size_t overhead = strlen(name) + strlen(",\"\":[]");
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(whole, name)) {
		g_autoptr(cJSON) copy = cJSON_Duplicate(item, true);
		cut_strings(copy, MAX(room / 3, SHORTEST_CUT));
		const size_t size = printed_size(copy) + overhead;
		if (size > room)
			break;
		json_push(out, name, g_steal_pointer(&copy));
		room -= size;
		overhead = strlen(",");
	}
	return room;
}

/* Escapes make a text longer when it is printed, so the cut is tried until it fits. */
static void set_summary_within(cJSON *out, const char *summary, size_t limit)
{
	for (size_t max = room_left(out, limit) * 3 / 4;; max /= 2) {
		g_autofree char *cut = text_cut(summary, max);
		json_set_string(out, "summary", cut);
		if (!max || printed_size(out) <= limit)
			return;
	}
}

cJSON *report_json_within(const struct report *report, size_t limit)
{
	static const enum report_list kept_last[] = { REPORT_FINDINGS, REPORT_EVIDENCE,
						      REPORT_TESTS, REPORT_ARTIFACTS,
						      REPORT_NEXT_STEPS };
	g_autoptr(cJSON) whole = report_json(report);

	if (printed_size(whole) <= limit)
		return g_steal_pointer(&whole);

	cJSON *out = heading_json(report->status, "");
	json_set_bool(out, "cut", true);
	copy_list_within(out, whole, list_names[REPORT_BLOCKERS], room_left(out, limit) / 3);
	copy_list_within(out, whole, list_names[REPORT_CHANGED_FILES], room_left(out, limit) / 2);
	copy_list_within(out, whole, "needs", room_left(out, limit) / 3);
	copy_list_within(out, whole, "checks", room_left(out, limit) / 2);
	set_summary_within(out, text_or(report->summary, ""), limit);

	size_t room = room_left(out, limit);
	for (size_t i = 0; i < COUNT(kept_last); i++)
		room = copy_list_within(out, whole, list_names[kept_last[i]], room);
	return out;
}

/* Trims what a model wrote, and puts its needs in the spelling that we compare. */
static void normalize(struct report *report)
{
	report->cut = false;
	g_strstrip(report->summary);
	for (guint i = 0; i < report->claim_count; i++) {
		g_strstrip(report->claims[i].criterion);
		g_strstrip(report->claims[i].evidence);
	}
	for (guint i = 0; i < report->need_count; i++) {
		struct need *need = &report->needs[i];
		g_strstrip(need->kind);
		g_strstrip(need->reason);
		text_take(&need->kind, g_ascii_strup(text_or(need->kind, "NEED"), -1));
	}
}

struct report *report_read(const char *answer, size_t limit)
{
	g_autoptr(cJSON) written = answer_json(answer, "orchestra-result", "status", NULL);
	g_autoptr(Report) whole = report_from_json(written);

	if (!whole || whole->status == REPORT_UNREADABLE || !whole->summary)
		return report_new(REPORT_UNREADABLE, answer);
	normalize(whole);

	g_autoptr(cJSON) fitting = report_json_within(whole, limit);
	struct report *report = report_from_json(fitting);
	report->covers_all_rounds = json_bool(written, "coversAllRounds", false);
	return report;
}
