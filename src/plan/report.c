#include "plan/report.h"

#include "base/text.h"
#include "plan/thinking.h"

static struct span object_at(const char *at, const char *end, const char **resume)
{
	struct scan scan = scan_of((struct span){ at, (size_t)(end - at) });
	const struct span value = scan_value(&scan);

	*resume = value.start ? span_end(value) : at + 1;
	return value;
}

static const char *last_tagged(const char *text, const char *end, const char *open,
			       const char *close)
{
	const char *found = NULL;

	/* Going forward passes over a tag that is quoted inside a block's own strings. */
	while ((text = strstr(text, open))) {
		text += strlen(open);
		const char *brace = text + strspn(text, " \t\r\n`jsonJSON");
		const char *next = strchr(text, '<');
		if (*brace == '{' || *brace == '[')
			object_at(found = brace, end, &text);
		else if (next && g_str_has_prefix(next, close))
			found = brace;
	}
	return found;
}

static const char *last_bare(const char *text, const char *end, const char *key)
{
	const char *found = NULL;

	for (const char *brace; (brace = strchr(text, '{'));)
		if (span_get(object_at(brace, end, &text), key).start)
			found = brace;
	return found;
}

cJSON *answer_json(const char *answer, const char *tag, const char *key, GError **err)
{
	g_autofree char *open = g_strdup_printf("<%s>", tag);
	g_autofree char *close = g_strdup_printf("</%s>", tag);
	g_autofree char *text = thinking_removed(answer);
	const char *end = text + strlen(text), *rest;
	const char *start = last_tagged(text, end, open, close);

	start = start ? start : last_bare(text, end, key);
	if (!start)
		return fail_null(err, ERR_FAILED, "there is no %s block of JSON with \"%s\"", open,
				 key);
	const struct span value = object_at(start, end, &rest);
	return json_parse_bounded(value.start ? value : span_of(start), err);
}

cJSON *report_new(const char *status, const char *summary)
{
	return json_object("status", status, "summary", summary, NULL);
}

static const char *const text_lists[] = { "blockers", "changedFiles", "findings", "evidence",
					  "tests",    "artifacts",    "nextSteps" };

static char *joined(const cJSON *value)
{
	g_auto(GStrv) texts = json_texts(value);

	return g_strstrip(g_strjoinv("; ", texts));
}

static void read_checks(cJSON *report, const cJSON *list)
{
	for (const cJSON *raw = list && cJSON_IsArray(list) ? list->child : NULL; raw;
	     raw = raw->next) {
		g_autofree char *criterion = joined(json_get(raw, "criterion"));
		g_autofree char *evidence = joined(json_get(raw, "evidence"));
		cJSON *check = json_object("criterion", criterion, "evidence", evidence, NULL);
		json_set_bool(check, "pass", json_bool(raw, "pass", false));
		json_push(report, "checks", check);
	}
}

static void read_needs(cJSON *report, const cJSON *list)
{
	for (const cJSON *raw = list && cJSON_IsArray(list) ? list->child : list; raw;
	     raw = raw == list ? NULL : raw->next) {
		g_autofree char *kind = joined(cJSON_IsObject(raw) ? json_get(raw, "kind") : raw);
		g_autofree char *upper = g_ascii_strup(text_or(kind, "NEED"), -1);
		g_autofree char *reason = joined(json_get(raw, "reason"));
		cJSON *need = json_object("kind", upper, "reason", reason, NULL);
		json_set_copy(need, "requestedContextTokens",
			      json_get(raw, "requestedContextTokens"));
		json_push(report, "needs", need);
	}
}

static cJSON *plain_report(const cJSON *raw)
{
	static const char *const statuses[] = {
		"done",	    "completed",	 "blocked", "failed", "needs_more_context",
		"approved", "changes_requested", NULL
	};
	const int status = text_index(json_string(raw, "status"), statuses);
	g_autofree char *summary = joined(json_get(raw, "summary"));

	if (status < 0 || !json_has(raw, "summary"))
		return NULL;
	cJSON *report = report_new(statuses[status], summary);
	for (size_t i = 0; i < COUNT(text_lists); i++) {
		g_auto(GStrv) texts = json_texts(json_get(raw, text_lists[i]));
		if (*texts)
			json_set(report, text_lists[i], json_from_texts(text_list(texts)));
	}
	read_checks(report, json_get(raw, "checks"));
	read_needs(report, json_get(raw, "needs"));
	return report;
}

static size_t size_of(const cJSON *value)
{
	g_autofree char *text = json_print(value);

	return strlen(text);
}

static void shorten(cJSON *value, size_t max)
{
	for (cJSON *item = value->child; item; item = item->next)
		shorten(item, max);
	if (cJSON_IsString(value) && strlen(value->valuestring) > max)
		text_take(&value->valuestring, text_cut(value->valuestring, max));
}

/* Adds items while `room` lasts, and returns what is left of it. */
static size_t keep_list(cJSON *out, const cJSON *report, const char *name, size_t room)
{
	size_t overhead = strlen(name) + 6;
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(report, name)) {
		g_autoptr(cJSON) copy = cJSON_Duplicate(item, true);
		shorten(copy, MAX(room / 3, 40));
		const size_t size = size_of(copy) + overhead;
		if (size > room)
			break;
		json_push(out, name, g_steal_pointer(&copy));
		room -= size;
		overhead = 1;
	}
	return room;
}

static size_t room_in(const cJSON *out, size_t limit)
{
	return limit - MIN(limit, size_of(out));
}

cJSON *report_compact(const cJSON *report, size_t limit)
{
	const char *summary = text_or(json_string(report, "summary"), "");

	if (size_of(report) <= limit)
		return cJSON_Duplicate(report, true);

	cJSON *out = report_new(json_string(report, "status"), "");
	json_set_bool(out, "cut", true);
	keep_list(out, report, "blockers", room_in(out, limit) / 3);
	keep_list(out, report, "changedFiles", room_in(out, limit) / 2);
	keep_list(out, report, "needs", room_in(out, limit) / 3);
	keep_list(out, report, "checks", room_in(out, limit) / 2);
	for (size_t max = room_in(out, limit) * 3 / 4;; max /= 2) {
		g_autofree char *cut = text_cut(summary, max);
		json_set_string(out, "summary", cut);
		if (!max || size_of(out) <= limit)
			break;
	}
	for (size_t i = 2, room = room_in(out, limit); i < COUNT(text_lists); i++)
		room = keep_list(out, report, text_lists[i], room);
	return out;
}

cJSON *report_read(const char *answer, size_t limit)
{
	g_autoptr(cJSON) raw = answer_json(answer, "orchestra-result", "status", NULL);
	g_autoptr(cJSON) report = plain_report(raw);

	return report ? report_compact(report, limit) : report_new(REPORT_UNREADABLE, answer);
}

/* Without case, numbering or a final stop. */
static char *short_form(const char *criterion)
{
	const size_t digits = strspn(criterion, "0123456789");
	const bool numbered = digits && criterion[digits] && strchr(".)", criterion[digits]) &&
			      criterion[digits + 1] == ' ';
	char *folded = g_strstrip(text_fold(criterion + (numbered ? digits + 1 : 0)));

	if (g_str_has_suffix(folded, "."))
		*strrchr(folded, '.') = '\0';
	return folded;
}

static bool answers(const cJSON *check, const cJSON *criterion, int place)
{
	g_autofree char *said = short_form(text_or(json_string(check, "criterion"), ""));
	g_autofree char *asked = short_form(criterion->valuestring);
	g_autofree char *number = g_strdup_printf("%d", place + 1);

	return text_is(said, asked) || text_is(said, number);
}

const cJSON *report_claim(const cJSON *report, const cJSON *criteria, int place)
{
	const cJSON *criterion = cJSON_GetArrayItem(criteria, place), *check, *found = NULL;

	cJSON_ArrayForEach(check, json_get(report, "checks"))
		if (criterion && answers(check, criterion, place) &&
		    (!found || json_bool(found, "pass", false)))
			found = check;
	return found;
}

gint64 report_wants_context(const cJSON *report)
{
	gint64 wanted = text_is(json_string(report, "status"), "needs_more_context") ? 0 : -1;
	const cJSON *need;

	cJSON_ArrayForEach(need, json_get(report, "needs")) {
		if (!text_is(json_string(need, "kind"), "NEED_MORE_CONTEXT"))
			return -1;
		wanted = MAX(json_int(need, "requestedContextTokens", 0), 0);
	}
	return wanted;
}

const cJSON *checks_failed(const cJSON *checks)
{
	const cJSON *check;

	cJSON_ArrayForEach(check, checks)
		if (!json_bool(check, "pass", false))
			return check;
	return NULL;
}

static char *unmet_criterion(const struct task_spec *spec, const cJSON *report)
{
	for (int i = 0; !spec->run && i < cJSON_GetArraySize(spec->criteria); i++) {
		const cJSON *claim = report_claim(report, spec->criteria, i);
		const char *lack = !claim					? "is not answered"
				   : !json_bool(claim, "pass", false)		? "is not met"
				   : text_empty(json_string(claim, "evidence")) ? "has no evidence"
										: NULL;
		if (lack)
			return g_strdup_printf("criterion %d %s: %s", i + 1, lack,
					       cJSON_GetArrayItem(spec->criteria, i)->valuestring);
	}
	return NULL;
}

static struct verdict with(enum state state, const char *what, const char *detail)
{
	g_autofree char *cut = text_cut(text_or(detail, ""), 400);

	return (struct verdict){ state, g_strconcat(what, *what && *cut ? ": " : "", cut, NULL),
				 false };
}

/* Whether the report itself rules out passing. */
static bool stops(const cJSON *report, struct verdict *verdict)
{
	const char *status = json_string(report, "status"),
		   *summary = json_string(report, "summary");
	const cJSON *need = cJSON_GetArrayItem(json_get(report, "needs"), 0);
	g_autofree char *blockers = joined(json_get(report, "blockers"));
	g_autofree char *findings = joined(json_get(report, "findings"));

	if (text_is(status, REPORT_UNREADABLE))
		*verdict = with(STATE_REVIEW, "the answer holds no readable report", NULL);
	else if (need)
		*verdict = with(STATE_BLOCKED, json_string(need, "kind"),
				text_or(json_string(need, "reason"), summary));
	else if (text_is(status, "failed"))
		*verdict = with(STATE_FAILED, "", text_or(summary, "the worker reports failure"));
	else if (text_is(status, "blocked") || text_is(status, "needs_more_context"))
		*verdict = with(STATE_BLOCKED, *status == 'b' ? "blocked" : "NEED_MORE_CONTEXT",
				text_or(blockers, summary));
	else if (text_is(status, "changes_requested"))
		*verdict = with(STATE_BLOCKED, "changes requested", text_or(findings, summary));
	else
		return false;
	return true;
}

struct verdict report_judge(const struct task_spec *spec, const cJSON *report, const cJSON *checks,
			    enum acceptance policy)
{
	const bool approves = text_is(json_string(report, "status"), "approved");
	struct verdict verdict;

	if (stops(report, &verdict))
		return verdict;
	if (checks_failed(checks))
		return with(STATE_REVIEW, "verify failed",
			    json_string(checks_failed(checks), "command"));
	if (spec->role == AS_REVIEWER && !spec->run && !approves)
		return with(STATE_REVIEW, "the reviewer neither approved nor asked for changes",
			    NULL);
	if (spec->writes) {
		verdict = with(STATE_REVIEW, "waits to be accepted", NULL);
		verdict.lands = policy == ACCEPT_CHECKS && spec->verify &&
				!checks_failed(json_get(report, "checks"));
		return verdict;
	}
	char *unmet = unmet_criterion(spec, report);
	if (unmet)
		return (struct verdict){ STATE_REVIEW, unmet, false };
	return policy == ACCEPT_ALL ? with(STATE_REVIEW, "waits to be accepted", NULL)
				    : (struct verdict){ STATE_PASSED, NULL, false };
}
