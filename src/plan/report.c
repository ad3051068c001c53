#include "plan/report.h"

#include "base/text.h"

const char *const report_status_names[] = {
	[REPORT_DONE] = "done",
	[REPORT_COMPLETED] = "completed",
	[REPORT_BLOCKED] = "blocked",
	[REPORT_FAILED] = "failed",
	[REPORT_NEEDS_MORE_CONTEXT] = "needs_more_context",
	[REPORT_APPROVED] = "approved",
	[REPORT_CHANGES_REQUESTED] = "changes_requested",
	[REPORT_UNREADABLE] = "unreadable",
	NULL,
};

struct report *report_new(enum report_status status, const char *summary)
{
	struct report *report = g_new(struct report, 1);

	*report = (struct report){ .status = status, .summary = g_strdup(summary) };
	return report;
}

void report_free(struct report *report)
{
	if (!report)
		return;
	for (int list = 0; list < REPORT_LIST_COUNT; list++)
		g_strfreev(report->lists[list]);
	for (guint i = 0; i < report->claim_count; i++) {
		g_free(report->claims[i].criterion);
		g_free(report->claims[i].evidence);
	}
	for (guint i = 0; i < report->need_count; i++) {
		g_free(report->needs[i].kind);
		g_free(report->needs[i].reason);
	}
	g_free(report->claims);
	g_free(report->needs);
	g_free(report->summary);
	g_free(report);
}

const char *const *report_texts(const struct report *report, enum report_list list)
{
	static const char *const empty[] = { NULL };

	if (!report || !report->lists[list])
		return empty;
	return text_list(report->lists[list]);
}

void report_add_text(struct report *report, enum report_list list, const char *text)
{
	const guint count = g_strv_length((char **)report_texts(report, list));

	report->lists[list] = g_renew(char *, report->lists[list], count + 2);
	report->lists[list][count] = g_strdup(text);
	report->lists[list][count + 1] = NULL;
}

bool report_describes_work(const struct report *report)
{
	if (!report || report->status == REPORT_UNREADABLE)
		return false;
	return report->status == REPORT_DONE || report->status == REPORT_COMPLETED ||
	       *report_texts(report, REPORT_CHANGED_FILES);
}

static void add_earlier_list(struct report *report, const struct report *earlier,
			     enum report_list list)
{
	g_auto(GStrv) own = g_steal_pointer(&report->lists[list]);

	report->lists[list] = g_strdupv(earlier->lists[list]);
	for (char **text = own; text && *text; text++)
		if (!g_strv_contains(report_texts(earlier, list), *text))
			report_add_text(report, list, *text);
}

void report_add_earlier(struct report *report, const struct report *earlier, size_t limit)
{
	if (!earlier || report->covers_all_rounds || !report_describes_work(report))
		return;
	add_earlier_list(report, earlier, REPORT_CHANGED_FILES);
	add_earlier_list(report, earlier, REPORT_ARTIFACTS);

	const char *before = text_or(earlier->summary, ""), *now = text_or(report->summary, "");
	if (strstr(now, before))
		return;
	g_autofree char *cut = text_cut(before, limit);
	if (g_str_has_suffix(before, now))
		text_take(&report->summary, g_strdup(before));
	else
		text_take(&report->summary, g_strconcat(cut, "\n\nIn a later round: ", now, NULL));
}

/* Passes over the "1." or "1)" before a criterion. */
static const char *after_numbering(const char *criterion)
{
	const char *mark = criterion + strspn(criterion, "0123456789");

	if (mark > criterion && (g_str_has_prefix(mark, ". ") || g_str_has_prefix(mark, ") ")))
		return mark + 1;
	return criterion;
}

/* Criteria are compared without their case, their numbering or a final stop. */
static char *comparable_form(const char *criterion)
{
	char *folded = g_strstrip(text_fold(after_numbering(criterion)));

	if (g_str_has_suffix(folded, "."))
		*strrchr(folded, '.') = '\0';
	return folded;
}

/* A claim names its criterion by the text or by the number. */
static bool is_about(const struct claim *claim, const char *criterion, int place)
{
	g_autofree char *said = comparable_form(claim->criterion);
	g_autofree char *asked = comparable_form(criterion);
	g_autofree char *number = g_strdup_printf("%d", place + 1);

	return text_is(said, asked) || text_is(said, number);
}

/* If the worker speaks of a criterion twice, a failure counts before a pass. */
const struct claim *report_claim(const struct report *report, const cJSON *criteria, int place)
{
	const cJSON *criterion = cJSON_GetArrayItem(criteria, place);
	const struct claim *found = NULL;

	if (!report || !criterion)
		return NULL;
	for (guint i = 0; i < report->claim_count; i++) {
		if (!is_about(&report->claims[i], criterion->valuestring, place))
			continue;
		found = &report->claims[i];
		if (!found->passed)
			break;
	}
	return found;
}

gint64 report_wants_context(const struct report *report)
{
	gint64 wanted = -1;

	if (report->status == REPORT_NEEDS_MORE_CONTEXT)
		wanted = 0;
	for (guint i = 0; i < report->need_count; i++) {
		if (!text_is(report->needs[i].kind, "NEED_MORE_CONTEXT"))
			return -1;
		wanted = MAX(report->needs[i].tokens, 0);
	}
	return wanted;
}
