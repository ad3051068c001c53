#include "review/whole/plan_evidence.h"

#include "base/text.h"
#include "plan/gate.h"
#include "plan/whole/check_job.h"
#include "plan/whole/waiting.h"

static struct doc_line *add_sentence(struct doc_section *section)
{
	return doc_add_line(section, DOC_SENTENCE, NULL);
}

static void add_size(struct doc_line *line, const struct file_changes *changes)
{
	g_autoptr(FileChanges) files = file_changes_as_shown(changes);
	int added = 0, removed = 0;

	for (guint i = 0; i < files->count; i++) {
		added += files->items[i].added;
		removed += files->items[i].removed;
	}
	doc_add_part(line, DOC_FAINT, "%u %s", files->count, files->count == 1 ? "file" : "files");
	doc_add_part(line, DOC_ADDED, " +%d", added);
	doc_add_part(line, DOC_REMOVED, " -%d", removed);
}

static void add_title(struct doc_section *top, const struct plan_facts *facts)
{
	struct doc_line *title = add_sentence(top);
	struct doc_line *state = add_sentence(top);
	const guint count = facts->results->len;

	/* The sheet has the same in its border. */
	title->medium = DOC_ONLY_IN_TEXT;
	doc_add_part(title, DOC_STRONG, "%s %s", facts->run->id, facts->run->plan->summary);
	doc_add_part(state, DOC_STRONG, "%u %s to be accepted", count,
		     count == 1 ? "result waits" : "results wait");
	if (facts->files) {
		doc_add_part(state, DOC_STRONG, ": ");
		add_size(state, facts->files);
	}
}

/* Why nobody may accept the plan as it stands, or NULL. The caller frees. */
static char *find_refusal(const struct plan_facts *facts)
{
	for (guint i = 0; i < facts->writers->len; i++) {
		g_autoptr(GError) error = NULL;
		if (!gate_allows_cards(facts->run, facts->writers->pdata[i], &error) ||
		    !gate_allows_changes(facts->writers->pdata[i], &error))
			return g_strdup(error->message);
	}
	return g_strdup(facts->tree.conflict);
}

/* These come first, because a person may accept without reading any further. */
static void add_warnings(struct doc_section *top, const struct plan_facts *facts,
			 const char *refusal)
{
	const struct check *failed = checks_failed(facts->checks);
	const char *approved_on = facts->run->approval->branch;

	if (refusal)
		doc_add_part(add_sentence(top), DOC_ERROR, "It cannot land: %s.", refusal);
	for (char **objection = facts->objections; *objection; objection++)
		doc_add_part(add_sentence(top), DOC_ERROR, "Not ready: %s.", *objection);
	if (failed)
		doc_add_part(add_sentence(top), DOC_ERROR, "Verify failed on the final tree: %s",
			     failed->command);
	for (guint i = 0; i < facts->checks->concern_count; i++)
		doc_add_part(add_sentence(top), DOC_WARNING, "needs a person: %s",
			     facts->checks->concerns[i].text);
	if (facts->branch && !facts->lands_on && approved_on &&
	    !text_is(approved_on, facts->branch))
		doc_add_part(add_sentence(top), DOC_ERROR,
			     "It was approved on %s, and the checkout is now on %s.", approved_on,
			     facts->branch);
}

static bool admits_unmet_criterion(const struct job *job)
{
	const struct report *report = job_report(job);

	for (guint i = 0; job->state == STATE_REVIEW && report && i < report->claim_count; i++)
		if (!report->claims[i].passed)
			return true;
	return false;
}

static enum doc_line_kind mark_of(const struct job *job)
{
	if (job->state == STATE_BLOCKED || job->state == STATE_FAILED)
		return DOC_FAILED;
	if (job->state == STATE_REVIEW && checks_failed(result_checks(job)))
		return DOC_FAILED;
	if (admits_unmet_criterion(job))
		return DOC_UNKNOWN;
	if (job->state == STATE_PASSED || whole_is_sound(job))
		return DOC_PASSED;
	return DOC_UNKNOWN;
}

static void add_standing(struct doc_line *line, const struct job *job)
{
	const struct report *report = finished_report(job);
	g_autofree char *reason = text_clean(text_or(job->reason, ""), TEXT_LINE);

	if (job->state == STATE_REVIEW && job->result->files) {
		add_size(line, job->result->files);
		if (!whole_is_sound(job))
			doc_add_part(line, DOC_WARNING, "  %s", reason);
		else if (admits_unmet_criterion(job))
			doc_add_part(line, DOC_WARNING,
				     "  a criterion is not met, the worker says");
	} else if (job->state == STATE_PASSED && job->landed) {
		doc_add_part(line, DOC_FAINT, "accepted already");
	} else if (job->state == STATE_PASSED && report && !job->by_hand) {
		doc_add_part(line, DOC_SUCCESS, "%s", report_status_names[report->status]);
	} else {
		doc_add_part(line, DOC_WARNING, "%s", text_or(reason, state_names[job->state]));
	}
}

/* Each task has a section of its own, so that the sheet knows whose line the cursor is on. */
static void add_task_line(struct document *document, const struct job *job)
{
	struct doc_section *section = document_add_section(document, NULL);
	struct doc_line *line = doc_add_line(section, mark_of(job), NULL);
	g_autofree char *title = text_clean(job->spec->title, TEXT_LINE);

	section->task = g_strdup(job->id);
	doc_add_part(line, DOC_PLAIN, "%s %s: ", job->id, title);
	add_standing(line, job);
	if (job->state == STATE_REVIEW)
		evidence_add_concerns(section, job);
}

static const char *why_unchecked(const struct run *run)
{
	const struct job *checker = check_job_find(run);

	if (checker && checker->state == STATE_RUNNING)
		return "is being run";
	return "has not run on these files; accepting runs it first";
}

/* The last waiting writer without whose change the command failed, and with it passed; or NULL. */
static const struct job *find_fixer(const struct plan_facts *facts, const char *command)
{
	const struct job *fixer = NULL;

	for (guint writer = 0; writer < facts->writers->len; writer++) {
		const struct job *job = facts->writers->pdata[writer];
		const struct checks *checks = result_checks(job);
		for (guint i = 0; checks && i < checks->count; i++) {
			const struct check *check = &checks->items[i];
			if (check->passed && check->before == CHECK_FAILED &&
			    text_is(check->command, command))
				fixer = job;
		}
	}
	return fixer;
}

static void add_final_check(struct doc_section *section, const struct plan_facts *facts,
			    const struct check *check)
{
	const struct job *fixer = find_fixer(facts, check->command);
	const guint place = section->lines->len;

	evidence_add_check(section, check, facts->for_model);
	if (check->passed && fixer)
		doc_add_part(section->lines->pdata[place], DOC_SUCCESS, "  failed before %s",
			     fixer->id);
}

static void add_final_checks(struct document *document, const struct plan_facts *facts)
{
	if (!*facts->commands || facts->tree.conflict)
		return;

	struct doc_section *section = document_add_section(document, "Checks on the final tree");
	for (char **command = facts->commands; *command; command++) {
		const struct check *check = plan_facts_check(facts, *command);
		if (check) {
			add_final_check(section, facts, check);
			continue;
		}
		struct doc_line *line = doc_add_line(section, DOC_UNKNOWN, NULL);
		doc_add_part(line, DOC_COMMAND, "%s", *command);
		doc_add_part(line, DOC_WARNING, "  %s", why_unchecked(facts->run));
	}
	evidence_add_uncommitted(section, &facts->uncommitted);
}

/* The first heading becomes the task's title, and the others say whose they are. */
static void name_sections(struct document *document, guint first, const struct job *job)
{
	for (guint i = first; i < document->sections->len; i++) {
		struct doc_section *section = document->sections->pdata[i];
		const bool is_report = i == first && text_is(section->heading, "Report");
		const char *rest = is_report ? job->spec->title : section->heading;
		section->task = g_strdup(job->id);
		if (rest)
			text_take(&section->heading, g_strconcat(job->id, " ", rest, NULL));
	}
}

static void add_task_evidence(struct document *document, const struct plan_facts *facts,
			      const struct job *job)
{
	const guint first = document->sections->len;
	g_auto(ResultFacts) own = { 0 };

	facts_init(&own, facts->plan_set, facts->run, job);
	own.for_model = facts->for_model;
	/* The branch and the messages are given once, for the whole plan. */
	g_clear_pointer(&own.branch, g_free);
	g_clear_pointer(&own.lands_on, g_free);
	g_clear_pointer(&own.message, g_free);
	own.push.kind = PUSH_NOT;
	/* A command has no report, so its outcome needs a section of its own. */
	struct doc_section *outcome = NULL;
	if (job->spec->run && job_report(job)) {
		outcome = document_add_section(document, job->spec->title);
		outcome->status.text = g_strdup(report_status_names[job_report(job)->status]);
	}
	evidence_add_work(document, outcome, &own);
	name_sections(document, first, job);
}

/* The verdicts of reviewers and testers come before the work that they judged. */
static void add_all_tasks(struct document *document, const struct plan_facts *facts)
{
	const struct run *run = facts->run;

	for (guint i = 0; i < run->tasks; i++)
		if (spec_starts_early(run_job(run, i)->spec) &&
		    plan_facts_include(run, run_job(run, i)))
			add_task_evidence(document, facts, run_job(run, i));
	for (guint i = 0; i < run->tasks; i++)
		if (!spec_starts_early(run_job(run, i)->spec) &&
		    plan_facts_include(run, run_job(run, i)))
			add_task_evidence(document, facts, run_job(run, i));
}

static void add_commits(struct document *document, const struct plan_facts *facts)
{
	if (!facts->writers->len)
		return;

	struct doc_section *section = document_add_section(document, "What lands");
	evidence_add_target(section, facts->branch, facts->lands_on, &facts->push);

	struct doc_line *commits = doc_add_line(section, DOC_FIELD, "commit");
	for (guint i = 0; i < facts->writers->len; i++) {
		const struct job *job = facts->writers->pdata[i];
		doc_add_part(commits, DOC_PLAIN, "%s", job->spec->title);
	}
	doc_add_part(doc_add_line(section, DOC_MESSAGE, "squashed"), DOC_PLAIN, "%s",
		     facts->squash_message);
}

/* A reader's checks are its own, and are not among those on the final tree. */
static bool has_failed_check(const struct plan_facts *facts)
{
	for (guint i = 0; i < facts->results->len; i++) {
		const struct job *job = facts->results->pdata[i];
		if (!job->tree && checks_failed(result_checks(job)))
			return true;
	}
	return checks_failed(facts->checks) != NULL;
}

const struct evidence *plan_evidence_new(const struct plan_facts *facts)
{
	struct evidence *evidence = evidence_alloc();
	struct document *document = &evidence->document;
	struct doc_section *top = document_add_section(document, NULL);

	evidence->rev = g_strdup(facts->rev);
	evidence->base = g_strdup(facts->tree.from);
	evidence->tree = g_strdup(facts->tree.to);
	evidence->message = g_strdup(facts->squash_message);
	evidence->lands_on = g_strdup(facts->lands_on);
	evidence->outside = g_new0(char *, 1);
	evidence->refusal = find_refusal(facts);
	evidence->objection = g_strdup(facts->objections[0]);
	evidence->has_failed_check = has_failed_check(facts);
	evidence->writer_ids = g_hash_table_ref(facts->writer_ids);

	add_title(top, facts);
	add_warnings(top, facts, evidence->refusal);
	for (guint i = 0; i < facts->run->tasks; i++)
		if (!job_has_left_board(facts->run, run_job(facts->run, i)))
			add_task_line(document, run_job(facts->run, i));
	add_final_checks(document, facts);
	add_all_tasks(document, facts);
	add_commits(document, facts);
	return evidence;
}
