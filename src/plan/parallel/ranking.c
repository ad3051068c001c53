#include "plan/parallel/ranking.h"

#include "plan/result.h"

static enum try_ending ending_of(const struct job *try)
{
	const struct report *report = job_report(try);

	if (try->state == STATE_BLOCKED)
		return TRY_BLOCKED;
	if (try->state == STATE_FAILED)
		return TRY_FAILED;
	if (try->state != STATE_REVIEW && try->state != STATE_PASSED)
		return TRY_UNFINISHED;
	if (!report || report->status == REPORT_UNREADABLE)
		return TRY_WITHOUT_REPORT;
	return TRY_DONE;
}

static void score_checks(struct try_score *score, const struct checks *checks)
{
	if (!checks)
		return;
	score->checks = (int)checks->count;
	score->concerns = (int)checks->concern_count;
	for (guint i = 0; i < checks->count; i++)
		if (checks->items[i].passed)
			score->checks_passed++;
}

static int count_unmet_criteria(const struct job *try)
{
	const struct report *report = job_report(try);
	int unmet = 0;

	if (!report || try->spec->run)
		return 0;
	for (int i = 0; i < cJSON_GetArraySize(try->spec->criteria); i++) {
		const struct claim *claim = report_claim(report, try->spec->criteria, i);
		if (!claim || !claim->passed)
			unmet++;
	}
	return unmet;
}

struct try_score ranking_score(const struct job *try)
{
	const struct file_changes *files = result_borrow(try).files;
	g_autofree char *outside = result_outside(try);
	struct try_score score = {
		.ending = ending_of(try),
		.leaves_scopes = outside != NULL,
		.changes_nothing = try->spec->writes && (!files || !files->count),
		.unmet_criteria = count_unmet_criteria(try),
	};

	score_checks(&score, result_checks(try));
	for (guint i = 0; files && i < files->count; i++) {
		score.added += files->items[i].added;
		score.removed += files->items[i].removed;
	}
	return score;
}

int ranking_compare(const struct job *a, const struct job *b)
{
	const struct try_score left = ranking_score(a), right = ranking_score(b);
	const int differences[] = {
		(int)left.ending - (int)right.ending,
		left.leaves_scopes - right.leaves_scopes,
		left.changes_nothing - right.changes_nothing,
		right.checks_passed - left.checks_passed,
		left.concerns - right.concerns,
		left.unmet_criteria - right.unmet_criteria,
		(left.added + left.removed) - (right.added + right.removed),
	};

	for (size_t i = 0; i < COUNT(differences); i++)
		if (differences[i])
			return differences[i];
	return 0;
}
