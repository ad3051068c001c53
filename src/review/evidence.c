#include "review/evidence.h"

#include "base/text.h"
#include "plan/check_remarks.h"
#include "plan/gate.h"
#include "plan/pull/job_pull.h"
#include "plan/stack/stack.h"
#include "review/tries/table.h"

/* The sheet has the same in its title and first lines, where it follows a running job. */
static void add_state(struct doc_section *section, const struct result_facts *facts)
{
	const struct job *job = facts->job;
	struct doc_line *title = doc_add_line(section, DOC_SENTENCE, NULL);
	struct doc_line *state = doc_add_line(section, DOC_SENTENCE, NULL);
	struct doc_line *plan = doc_add_line(section, DOC_SENTENCE, NULL);
	g_autofree char *tokens = text_count(usage_tokens(&job->usage));
	g_autofree char *reason = stack_explain_review(facts->run, job);

	doc_add_part(title, DOC_STRONG, "%s %s", job->id, job->spec->title);
	doc_add_part(state, DOC_PLAIN, "%s, round %d: %s", state_names[job->state], job->attempts,
		     text_or(reason, "done"));
	doc_add_part(plan, DOC_FAINT, "in %s", facts->run->id);
	if (usage_tokens(&job->usage))
		doc_add_part(plan, DOC_FAINT, ", tokens %s%s", job->usage.estimated ? "~" : "",
			     tokens);
	title->medium = state->medium = plan->medium = DOC_ONLY_IN_TEXT;
}

/* Returns the status of a reviewer's report, or its state while it has none. */
static const char *verdict_of(const struct job *job)
{
	const struct report *report = finished_report(job);

	if (report)
		return report_status_names[report->status];
	return state_names[job->state];
}

void evidence_add_concerns(struct doc_section *section, const struct job *job)
{
	const struct checks *checks = result_checks(job);

	for (guint i = 0; checks && i < checks->concern_count; i++) {
		const char *text = checks->concerns[i].text;
		/* The job's reason stands just above, and need not be repeated. */
		if (job->reason && g_str_has_suffix(job->reason, text))
			continue;
		doc_add_part(doc_add_line(section, DOC_SENTENCE, NULL), DOC_WARNING,
			     "needs a person: %s", text);
	}
}

/* These come first, because a person may accept without reading any further. */
static void add_warnings(struct doc_section *section, const struct result_facts *facts)
{
	for (guint i = 0; i < facts->reviewers->len; i++) {
		const struct job *reviewer = facts->reviewers->pdata[i];
		if (facts->job->state == STATE_REVIEW && reviewer->state != STATE_PASSED)
			doc_add_part(doc_add_line(section, DOC_SENTENCE, NULL), DOC_WARNING,
				     "%s %s has not passed it: %s", reviewer->id,
				     reviewer->spec->title, verdict_of(reviewer));
	}
	if (facts->approved_on)
		doc_add_part(doc_add_line(section, DOC_SENTENCE, NULL), DOC_ERROR,
			     "It was approved on %s, and the checkout is now on %s.",
			     facts->approved_on, text_or(facts->branch, "none"));
}

static void add_push(struct doc_section *section, const struct push_outlook *push)
{
	struct doc_line *line = doc_add_line(section, DOC_FIELD, "push");

	if (push->kind == PUSH_ONLY_IF_ASKED)
		doc_add_part(line, DOC_PLAIN,
			     "it stands on %s, and is pushed there only if you ask",
			     request_name(push->request));
	else if (push->request)
		doc_add_part(line, DOC_WARNING, "accepting pushes it to %s",
			     request_name(push->request));
	else
		doc_add_part(line, DOC_WARNING, "accepting pushes it, and opens a pull request");
}

void evidence_add_target(struct doc_section *section, const char *checked_out, const char *lands_on,
			 const struct push_outlook *push)
{
	/* The name of a new request's branch depends on what origin has. */
	const bool opens_request = push->kind == PUSH_BY_DEFAULT && !push->request;

	if (lands_on && !opens_request)
		doc_add_part(doc_add_line(section, DOC_FIELD, "branch"), DOC_PLAIN,
			     "%s; your checkout stays as it is", lands_on);
	else if (checked_out && push->kind == PUSH_NOT)
		doc_add_part(doc_add_line(section, DOC_FIELD, "branch"), DOC_PLAIN, "%s",
			     checked_out);
	if (push->kind != PUSH_NOT)
		add_push(section, push);
}

static void add_report_list(struct doc_section *section, const char *label, enum doc_style style,
			    const char *const *texts)
{
	if (!*texts)
		return;
	struct doc_line *line = doc_add_line(section, DOC_FIELD, label);
	for (; *texts; texts++)
		doc_add_part(line, style, "%s", *texts);
}

static void add_report(struct document *document, const char *heading, const struct report *report)
{
	struct doc_section *section = document_add_section(document, heading);
	const bool is_good = report->status == REPORT_DONE || report->status == REPORT_COMPLETED ||
			     report->status == REPORT_APPROVED;

	section->status.style = is_good ? DOC_SUCCESS : DOC_WARNING;
	section->status.text = g_strdup(report_status_names[report->status]);
	if (!text_empty(report->summary))
		doc_add_part(doc_add_line(section, DOC_MARKDOWN, NULL), DOC_PLAIN, "%s",
			     report->summary);
	for (guint i = 0; i < report->need_count; i++) {
		struct doc_line *line = doc_add_line(section, DOC_SENTENCE, NULL);
		doc_add_part(line, DOC_WARNING, "%s ", text_or(report->needs[i].kind, "needs"));
		doc_add_part(line, DOC_PLAIN, "%s", report->needs[i].reason);
	}
	add_report_list(section, "blockers", DOC_WARNING, report_texts(report, REPORT_BLOCKERS));
	add_report_list(section, "findings", DOC_WARNING, report_texts(report, REPORT_FINDINGS));
	add_report_list(section, "evidence", DOC_PLAIN, report_texts(report, REPORT_EVIDENCE));
	/* A worker's tests could be taken for the checks that we ran. */
	if (*report_texts(report, REPORT_TESTS) || *report_texts(report, REPORT_NEXT_STEPS))
		doc_add_part(doc_add_line(section, DOC_SENTENCE, NULL), DOC_FAINT,
			     "In the worker's own words:");
	add_report_list(section, "tests", DOC_PLAIN, report_texts(report, REPORT_TESTS));
	add_report_list(section, "next", DOC_PLAIN, report_texts(report, REPORT_NEXT_STEPS));
}

static void add_words(struct document *document, const char *heading, const char *words)
{
	struct doc_section *section = document_add_section(document, heading);

	doc_add_part(doc_add_line(section, DOC_MARKDOWN, NULL), DOC_PLAIN, "%s", words);
}

/* A command's report is how it ended, and the end of its output. */
static void add_command_report(struct document *document, struct doc_section *top,
			       const struct result_facts *facts)
{
	const struct report *report = job_report(facts->job);
	const char *boundary = facts->job->result->boundary;
	g_autofree char *output = text_join(report_texts(report, REPORT_EVIDENCE), "\n");
	struct doc_line *outcome = doc_add_line(top, DOC_SENTENCE, NULL);

	outcome->medium = DOC_ONLY_IN_TEXT;
	doc_add_part(outcome, DOC_PLAIN, "Its command (%s): %s",
		     report_status_names[report->status], text_or(report->summary, ""));
	if (boundary && !facts->for_model)
		doc_add_part(doc_add_line(top, DOC_SENTENCE, NULL), DOC_WARNING, "%s", boundary);
	if (text_empty(output))
		return;
	struct doc_section *section = document_add_section(document, "The end of its output");
	doc_add_part(doc_add_line(section, DOC_OUTPUT, NULL), DOC_PLAIN, "%s", output);
}

/* In text the verdict is a word after the speaker, and on a screen a mark before a sentence. */
static void add_claim(struct doc_section *section, const char *speaker, const char *verb,
		      const struct claim *claim)
{
	struct doc_line *text = doc_add_line(section, DOC_SENTENCE, NULL);
	struct doc_line *screen = doc_add_line(section, DOC_UNKNOWN, NULL);
	const char *evidence = "no answer";

	text->medium = DOC_ONLY_IN_TEXT;
	screen->medium = DOC_ONLY_ON_SCREEN;
	text->nested = screen->nested = true;
	doc_add_part(text, DOC_FAINT, "%s: ", speaker);
	doc_add_part(screen, DOC_FAINT, "the %s %s: ", speaker, verb);
	if (claim) {
		evidence = text_or(claim->evidence, "no evidence");
		doc_add_part(text, DOC_PLAIN, "%s: ", claim->passed ? "pass" : "FAIL");
		screen->kind = claim->passed ? DOC_PASSED : DOC_FAILED;
	}
	doc_add_part(text, DOC_PLAIN, "%s", evidence);
	doc_add_part(screen, DOC_PLAIN, "%s", evidence);
}

static void add_criteria(struct document *document, const struct result_facts *facts)
{
	const cJSON *criteria = facts->job->spec->criteria;
	const cJSON *criterion;
	int place = 0;

	if (!cJSON_GetArraySize(criteria))
		return;
	struct doc_section *section = document_add_section(document, "Criteria");
	cJSON_ArrayForEach(criterion, criteria) {
		const struct claim *advice =
			report_claim(finished_report(facts->advisor), criteria, place);
		g_autofree char *number = g_strdup_printf("%d", place + 1);
		doc_add_part(doc_add_line(section, DOC_ITEM, number), DOC_STRONG, "%s",
			     criterion->valuestring);
		add_claim(section, "worker", "says",
			  report_claim(job_report(facts->job), criteria, place));
		if (advice)
			add_claim(section, "advice", "is", advice);
		place++;
	}
}

static const enum doc_style remark_styles[] = {
	[REMARK_NEUTRAL] = DOC_FAINT,
	[REMARK_GOOD] = DOC_SUCCESS,
	[REMARK_DOUBTFUL] = DOC_WARNING,
	[REMARK_BAD] = DOC_ERROR,
};

/* Says what a check proves, by how it ended without the change. */
static void add_comparison(struct doc_line *line, const struct check *check)
{
	const struct check_remark remark = check_remark_before(check);
	const char *separator = check->passed ? "  " : ", ";

	if (remark.text)
		doc_add_part(line, remark_styles[remark.tone], "%s%s", separator, remark.text);
}

static void add_remark(struct doc_section *section, enum doc_style style, const char *text)
{
	struct doc_line *line = doc_add_line(section, DOC_SENTENCE, NULL);

	line->nested = true;
	doc_add_part(line, style, "%s", text);
}

static void add_test_remark(struct doc_section *section, struct check_remark remark)
{
	if (remark.text)
		add_remark(section, remark_styles[remark.tone], remark.text);
}

void evidence_add_check(struct doc_section *section, const struct check *check, bool for_model)
{
	struct doc_line *line =
		doc_add_line(section, check->passed ? DOC_PASSED : DOC_FAILED, NULL);

	doc_add_part(line, DOC_COMMAND, "%s", check->command);
	if (check->of_project)
		doc_add_part(line, DOC_FAINT, " (project)");
	if (!check->passed)
		doc_add_part(line, DOC_ERROR, "  %s", text_or(check->outcome, ""));
	add_comparison(line, check);
	add_test_remark(section, check_remark_new_tests(check));
	add_test_remark(section, check_remark_old_tests(check));
	if (check->boundary && !for_model)
		add_remark(section, DOC_WARNING, check->boundary);
	if (check->passed || text_empty(check->output))
		return;
	struct doc_line *output = doc_add_line(section, DOC_OUTPUT, NULL);
	output->nested = true;
	doc_add_part(output, DOC_FAINT, "%s", check->output);
}

/* In text this is an item under the checks, and on a screen a sentence of its own. */
static void add_checked_with(struct doc_section *section, const char *lead, const char *files)
{
	if (!files)
		return;
	struct doc_line *text = doc_add_line(section, DOC_SENTENCE, NULL);
	struct doc_line *screen = doc_add_line(section, DOC_SENTENCE, NULL);
	text->medium = DOC_ONLY_IN_TEXT;
	screen->medium = DOC_ONLY_ON_SCREEN;
	doc_add_part(text, DOC_WARNING, "checked with %s%s", lead, files);
	doc_add_part(screen, DOC_WARNING, "Checked with %s%s", lead, files);
}

void evidence_add_uncommitted(struct doc_section *section, const struct uncommitted *uncommitted)
{
	g_autofree char *included = uncommitted_describe(uncommitted);
	g_autofree char *held_back = uncommitted_describe_held_back(uncommitted);

	add_checked_with(section, "your uncommitted ", included);
	add_checked_with(section, "", held_back);
}

/* Without this, a worker's own "done" would read like a result that was checked. */
static void add_lack_of_checks(struct document *document, const struct job *job)
{
	const struct file_changes *files = job->result->files;

	if (job->spec->run || !files || !files->count)
		return;
	struct doc_section *section = document_add_section(document, "No check ran");
	doc_add_part(doc_add_line(section, DOC_SENTENCE, NULL), DOC_WARNING,
		     "Neither the task nor the project has a 'verify' command.");
}

static void add_checks(struct document *document, const struct result_facts *facts)
{
	const struct job *job = facts->job;
	const struct checks *checks = result_checks(job);

	if (!job_has_checks(job)) {
		add_lack_of_checks(document, job);
		return;
	}
	struct doc_section *section = document_add_section(document, "Checks that dshboard ran");
	if (checks) {
		for (guint i = 0; i < checks->count; i++)
			evidence_add_check(section, &checks->items[i], facts->for_model);
		evidence_add_uncommitted(section, &job->result->uncommitted);
		return;
	}

	g_auto(GStrv) commands = job_check_commands(job);
	for (char **command = commands; *command; command++) {
		struct doc_line *line = doc_add_line(section, DOC_UNKNOWN, NULL);
		doc_add_part(line, DOC_COMMAND, "%s", *command);
		doc_add_part(line, DOC_WARNING, "  has not run on these files");
	}
}

/* The path is put on one line, so that a line break in it cannot pass for another item. */
static struct doc_line *add_path(struct doc_section *section, const char *label, const char *path)
{
	struct doc_line *line = doc_add_line(section, DOC_ITEM, label);
	g_autofree char *clean = text_clean(path, TEXT_LINE);

	line->foldable = true;
	doc_add_part(line, DOC_PLAIN, "%s", clean);
	return line;
}

static const char *mode_remark(const struct file_change *change)
{
	if (change->mode == GIT_MODE_SYMLINK)
		return "a symlink";
	if (change->mode == GIT_MODE_EXECUTABLE && change->old_mode != GIT_MODE_EXECUTABLE)
		return "now executable";
	if (change->mode == GIT_MODE_PLAIN && change->old_mode == GIT_MODE_EXECUTABLE)
		return "no longer executable";
	return NULL;
}

static struct doc_line *add_changed_path(struct doc_section *section,
					 const struct file_change *change)
{
	const char letter[] = { (char)change->kind, '\0' };

	if (!change->rename.from)
		return add_path(section, letter, change->path);

	g_autofree char *both = g_strconcat(change->rename.from, " -> ", change->path, NULL);
	return add_path(section, "R", both);
}

static void add_file(struct doc_section *section, const struct result_facts *facts,
		     const struct file_change *change)
{
	struct doc_line *line = add_changed_path(section, change);
	const char *old_path = text_or(change->rename.from, change->path);

	if (change->binary) {
		doc_add_part(line, DOC_WARNING, " binary");
	} else {
		doc_add_part(line, DOC_ADDED, " +%d", change->added);
		doc_add_part(line, DOC_REMOVED, " -%d", change->removed);
	}
	if (mode_remark(change))
		doc_add_part(line, DOC_WARNING, "  %s", mode_remark(change));
	if (facts_is_outside(facts, change->path) || facts_is_outside(facts, old_path)) {
		doc_add_part(line, DOC_ERROR, "  OUTSIDE ITS SCOPES");
		line->foldable = false;
	}
	/* A report need not list files, and then it leaves none out. */
	const bool lists_files = *report_texts(facts->job->result->report, REPORT_CHANGED_FILES);
	if (lists_files && !facts_is_claimed(facts, change->path))
		doc_add_part(line, DOC_WARNING, "  not in its report");
}

static void add_files(struct doc_section *section, const struct result_facts *facts)
{
	g_autoptr(FileChanges) shown = file_changes_as_shown(facts->job->result->files);

	for (guint i = 0; i < shown->count; i++)
		add_file(section, facts, &shown->items[i]);
}

static void add_other_paths(struct doc_section *section, const struct result_facts *facts)
{
	const struct result *result = facts->job->result;

	for (const char *const *path = report_texts(result->report, REPORT_CHANGED_FILES); *path;
	     path++)
		if (!facts_is_changed(facts, *path))
			doc_add_part(add_path(section, NULL, *path), DOC_WARNING,
				     " reported, but not changed");
	for (char **path = result->ignored; path && *path; path++)
		doc_add_part(add_path(section, NULL, *path), DOC_FAINT,
			     " ignored, so it does not land");
	for (const char *const *path = report_texts(result->report, REPORT_ARTIFACTS); *path;
	     path++) {
		struct doc_line *line = add_path(section, NULL, *path);
		doc_add_part(line, DOC_FAINT, " is an artifact, the worker says");
		if (!facts_is_changed(facts, *path))
			doc_add_part(line, DOC_FAINT, ", but not among its changes");
	}
}

static void add_changes(struct document *document, const struct result_facts *facts)
{
	const struct result *result = facts->job->result;
	const guint count = result->files ? result->files->count : 0;
	const bool names_files = *report_texts(result->report, REPORT_CHANGED_FILES) ||
				 *report_texts(result->report, REPORT_ARTIFACTS);

	if (!result->tree && !names_files)
		return;
	struct doc_section *section =
		document_add_section(document, count ? "Changes" : "No file changed");
	if (count)
		add_files(section, facts);
	add_other_paths(section, facts);
	if (!count || facts->job->state != STATE_REVIEW)
		return;
	evidence_add_target(section, facts->branch, facts->lands_on, &facts->push);
	if (facts->message)
		doc_add_part(doc_add_line(section, DOC_MESSAGE, "message"), DOC_PLAIN, "%s",
			     facts->message);
}

static void add_opinion(struct document *document, const char *heading, const struct job *job)
{
	if (finished_report(job)) {
		add_report(document, heading, finished_report(job));
		return;
	}
	struct doc_section *section = document_add_section(document, heading);
	section->status = (struct doc_part){ DOC_WARNING, g_strdup(state_names[job->state]) };
	if (!text_empty(job->reason))
		doc_add_part(doc_add_line(section, DOC_SENTENCE, NULL), DOC_FAINT, "%s",
			     job->reason);
}

/* A round that feedback started cannot be judged without that feedback. */
static void add_feedback(struct document *document, const struct result_facts *facts)
{
	g_autofree char *feedback = job_answered_feedback(facts->job);

	if (!feedback || facts->for_model)
		return;
	struct doc_section *section =
		document_add_section(document, "The feedback that it answers");
	doc_add_part(doc_add_line(section, DOC_SENTENCE, NULL), DOC_PLAIN, "%s", feedback);
}

void evidence_add_work(struct document *document, struct doc_section *top,
		       const struct result_facts *facts)
{
	const struct job *job = facts->job;
	const struct report *report = job_report(job);

	if (report && job->spec->run)
		add_command_report(document, top, facts);
	else if (planner_question(job))
		add_words(document, "The planner asks", planner_question(job));
	else if (planner_answer(job))
		add_words(document, "The planner answers", planner_answer(job));
	else if (report)
		add_report(document, job->kind == JOB_PLANNER ? "The model's answer" : "Report",
			   report);
	add_criteria(document, facts);
	add_checks(document, facts);
	add_feedback(document, facts);
	add_changes(document, facts);
}

static void write_document(struct document *document, const struct result_facts *facts)
{
	struct doc_section *top = document_add_section(document, NULL);

	add_state(top, facts);
	evidence_add_concerns(top, facts->job);
	add_warnings(top, facts);
	tries_table_add(document, facts->run, facts->job);
	evidence_add_work(document, top, facts);
	for (guint i = 0; i < facts->reviewers->len; i++) {
		const struct job *reviewer = facts->reviewers->pdata[i];
		g_autofree char *heading =
			g_strconcat(reviewer->id, " ", reviewer->spec->title, NULL);
		add_opinion(document, heading, reviewer);
	}
	if (facts->advisor)
		add_opinion(document, "Advice", facts->advisor);
}

static char **outside_paths(const struct result_facts *facts)
{
	const struct file_changes *files = facts->job->result->files;
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

	for (guint i = 0; files && i < files->count; i++)
		if (facts_is_outside(facts, files->items[i].path))
			g_strv_builder_add(paths, files->items[i].path);
	return g_strv_builder_end(paths);
}

struct evidence *evidence_alloc(void)
{
	struct evidence *evidence = g_atomic_rc_box_new0(struct evidence);

	document_init(&evidence->document);
	return evidence;
}

const struct evidence *evidence_new(const struct result_facts *facts)
{
	struct evidence *evidence = evidence_alloc();
	g_autoptr(GError) refusal = NULL;

	write_document(&evidence->document, facts);
	evidence->rev = g_strdup(facts->rev);
	evidence->tree = g_strdup(facts->job->result->tree);
	evidence->message = g_strdup(facts->message);
	evidence->lands_on = g_strdup(facts->lands_on);
	evidence->outside = outside_paths(facts);
	evidence->has_failed_check = checks_failed(result_checks(facts->job)) != NULL;
	if (!gate_allows_changes(facts->job, &refusal))
		evidence->refusal = g_strdup(refusal->message);
	return evidence;
}

const struct evidence *evidence_ref(const struct evidence *evidence)
{
	if (!evidence)
		return NULL;
	return g_atomic_rc_box_acquire((struct evidence *)evidence);
}

static void evidence_clear(void *data)
{
	struct evidence *evidence = data;

	document_clear(&evidence->document);
	g_free(evidence->rev);
	g_free(evidence->tree);
	g_free(evidence->message);
	g_free(evidence->lands_on);
	g_strfreev(evidence->outside);
	g_free(evidence->refusal);
	g_free(evidence->base);
	g_free(evidence->objection);
	g_clear_pointer(&evidence->writer_ids, g_hash_table_unref);
}

void evidence_unref(const struct evidence *evidence)
{
	if (evidence)
		g_atomic_rc_box_release_full((struct evidence *)evidence, evidence_clear);
}
