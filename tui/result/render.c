#include "tui/result/sheet.h"

#include "plan/result_json.h"
#include "tui/plan/task_form.h"

#define MAX_LISTED 200 /* files; the diff has them all */
#define OUTPUT_LINES 12

static void add_heading(struct richtext *doc, const char *text)
{
	richtext_gap(doc);
	richtext_format(doc, ROLE_HEADING, "%s\n", text);
}

/* Starts a line with a mark and lets the rest of it hang; end_item() ends that. */
static void begin_item(struct richtext *doc, enum role role, const char *mark)
{
	richtext_format(doc, role, "%s ", mark);
	g_string_append(doc->margin, "  ");
}

static void end_item(struct richtext *doc)
{
	richtext_break(doc);
	g_string_truncate(doc->margin, doc->margin->len - strlen("  "));
}

static void begin_verdict(struct richtext *doc, const cJSON *verdict)
{
	if (!json_has(verdict, "pass"))
		begin_item(doc, ROLE_WARNING, "?");
	else if (json_bool(verdict, "pass", false))
		begin_item(doc, ROLE_SUCCESS, glyph(GLYPH_CHECK));
	else
		begin_item(doc, ROLE_ERROR, glyph(GLYPH_CROSS));
}

static void add_claim(struct richtext *doc, const char *who, const cJSON *claim)
{
	begin_verdict(doc, claim);
	richtext_format(doc, ROLE_FAINT, "%s: ", who);
	richtext_add(doc, ROLE_TEXT,
		     text_or(json_string(claim, "evidence"), claim ? "no evidence" : "no answer"));
	end_item(doc);
}

static void add_criteria(struct richtext *doc, const cJSON *evidence)
{
	const cJSON *item;
	int number = 0;

	cJSON_ArrayForEach(item, json_get(evidence, "criteria")) {
		g_autofree char *mark = g_strdup_printf("%d", ++number);
		if (number == 1)
			add_heading(doc, "Criteria");
		begin_item(doc, ROLE_FAINT, mark);
		richtext_format(doc, ROLE_STRONG, "%s\n", json_string(item, "text"));
		add_claim(doc, "the worker says", json_get(item, "claim"));
		if (json_has(item, "advice"))
			add_claim(doc, "the advice is", json_get(item, "advice"));
		end_item(doc);
	}
}

static void add_output(struct richtext *doc, enum role role, const char *output)
{
	g_autofree char *text = g_strchomp(g_strdup(output));
	const char *start = text + strlen(text);

	for (int lines = 0; start > text && (start[-1] != '\n' || ++lines < OUTPUT_LINES);)
		start--;
	richtext_break(doc);
	richtext_add_verbatim(doc, role, start);
}

static void add_checks(struct richtext *doc, const cJSON *checks)
{
	const cJSON *check;

	cJSON_ArrayForEach(check, checks) {
		if (check == checks->child)
			add_heading(doc, "Checks that dshboard ran");
		begin_verdict(doc, check);
		richtext_add(doc, ROLE_CODE, json_string(check, "command"));
		if (!json_has(check, "pass")) {
			richtext_add(doc, ROLE_WARNING, " has not run on these files");
		} else if (!json_bool(check, "pass", false)) {
			richtext_format(doc, ROLE_ERROR, " %s",
					text_or(json_string(check, "outcome"), ""));
			add_output(doc, ROLE_FAINT, text_or(json_string(check, "output"), ""));
		}
		end_item(doc);
	}
}

static void add_uncommitted(struct richtext *doc, const cJSON *evidence)
{
	g_auto(Uncommitted) uncommitted = uncommitted_from_json(evidence);
	g_autofree char *paths = uncommitted_describe(&uncommitted);

	if (paths)
		richtext_format(doc, ROLE_WARNING, "Checked with your uncommitted %s\n", paths);
}

static void add_file(struct richtext *doc, const cJSON *file)
{
	begin_item(doc, ROLE_FAINT, json_string(file, "status"));
	richtext_add(doc, ROLE_TEXT, json_string(file, "path"));
	if (json_bool(file, "binary", false)) {
		richtext_add(doc, ROLE_WARNING, " binary");
	} else {
		richtext_format(doc, ROLE_ADDED, " +%d", (int)json_int(file, "added", 0));
		richtext_format(doc, ROLE_REMOVED, " -%d", (int)json_int(file, "removed", 0));
	}
	if (json_bool(file, "outside", false))
		richtext_add(doc, ROLE_ERROR, " outside its scopes");
	if (!json_bool(file, "claimed", false))
		richtext_add(doc, ROLE_WARNING, " not in its report");
	end_item(doc);
}

static void add_paths(struct richtext *doc, const cJSON *paths, enum role role, const char *remark)
{
	const cJSON *path;
	int listed = 0;

	cJSON_ArrayForEach(path, paths) {
		if (listed++ == MAX_LISTED)
			break;
		begin_item(doc, role, glyph(GLYPH_DOT));
		richtext_add(doc, ROLE_TEXT, text_or(path->valuestring, json_string(path, "path")));
		richtext_format(doc, role, " %s%s", remark,
				json_bool(path, "changed", true) ? ""
								 : ", but not among its changes");
		end_item(doc);
	}
}

static void add_files(struct richtext *doc, const cJSON *evidence)
{
	const cJSON *files = json_get(evidence, "files"), *file;
	int listed = 0, hidden = 0;

	if (!json_has(evidence, "tree") && !json_get(evidence, "artifacts")->child &&
	    !json_get(evidence, "claimedOnly")->child)
		return;
	add_heading(doc, files->child ? "Changes" : "No file changed");
	cJSON_ArrayForEach(file, files) {
		if (listed++ < MAX_LISTED ||
		    (json_bool(file, "outside", false) && hidden < MAX_LISTED))
			add_file(doc, file);
		else
			hidden++;
	}
	if (hidden)
		richtext_format(doc, ROLE_FAINT, "and %d more\n", hidden);
	add_paths(doc, json_get(evidence, "claimedOnly"), ROLE_WARNING,
		  "reported, but not changed");
	add_paths(doc, json_get(evidence, "ignored"), ROLE_FAINT, "ignored, so it does not land");
	add_paths(doc, json_get(evidence, "artifacts"), ROLE_FAINT, "is an artifact");
}

static void add_report(struct richtext *doc, const cJSON *report)
{
	static const struct {
		const char *name, *label;
		enum role role;
	} lists[] = { { "blockers", "blockers", ROLE_WARNING },
		      { "findings", "findings", ROLE_WARNING },
		      { "evidence", "evidence", ROLE_TEXT },
		      { "tests", "tests", ROLE_TEXT },
		      { "nextSteps", "next", ROLE_TEXT } };
	const cJSON *need;

	richtext_add_markdown(doc, ROLE_TEXT, text_or(json_string(report, "summary"), ""));
	cJSON_ArrayForEach(need, json_get(report, "needs")) {
		richtext_format(doc, ROLE_WARNING, "%s ",
				text_or(json_string(need, "kind"), "needs"));
		richtext_format(doc, ROLE_TEXT, "%s\n", text_or(json_string(need, "reason"), ""));
	}
	for (size_t i = 0; i < COUNT(lists); i++)
		task_form_add_line(doc, lists[i].label, lists[i].role,
				   json_get(report, lists[i].name));
}

/* A command's report is its exit status, which the state has told, and the end of its output. */
static void add_command_report(struct richtext *doc, const cJSON *report)
{
	g_auto(GStrv) parts = json_texts(json_get(report, "evidence"));
	g_autofree char *output = g_strjoinv("\n", parts);

	if (!*output)
		return;
	add_heading(doc, "The end of its output");
	add_output(doc, ROLE_TEXT, output);
}

static void add_opinion(struct richtext *doc, const char *who, const cJSON *opinion)
{
	const cJSON *report = json_get(opinion, "report");
	const char *status = text_or(json_string(report, "status"), json_string(opinion, "state"));

	richtext_gap(doc);
	richtext_format(doc, ROLE_HEADING, "%s ", who);
	richtext_format(doc,
			text_is(status, "approved") || text_is(status, "done") ? ROLE_SUCCESS
									       : ROLE_WARNING,
			"%s\n", status);
	if (report)
		add_report(doc, report);
	else
		richtext_add(doc, ROLE_FAINT, text_or(json_string(opinion, "reason"), ""));
}

static void add_landing(struct richtext *doc, const cJSON *evidence, const cJSON *draft)
{
	task_form_add_line(doc, "branch", ROLE_TEXT, json_get(evidence, "branch"));
	task_form_add_line(doc, "message", ROLE_TEXT,
			   json_get(json_has(draft, "message") ? draft : evidence, "message"));
}

static void add_comments(struct richtext *doc, const cJSON *comments)
{
	const cJSON *comment;

	cJSON_ArrayForEach(comment, comments) {
		if (comment == comments->child)
			add_heading(doc, "Your comments, which go with a rejection");
		begin_item(doc, ROLE_MARKED, glyph(GLYPH_MARK));
		richtext_format(doc, ROLE_FAINT, "%s:%d ", json_string(comment, "path"),
				(int)json_int(comment, "line", 0));
		richtext_add(doc, ROLE_TEXT, json_string(comment, "text"));
		end_item(doc);
	}
}

static void add_state(struct richtext *doc, const struct app *app,
		      const struct selection *selection)
{
	const struct job *job = selection->job;
	g_autofree char *reason = overview_reason(app->overview, selection->plan, job);
	g_autofree char *spent = job_spending(app, job);

	richtext_format(doc, job_role(job), "%s %s", job_mark(job),
			job->question ? "asks you" : state_names[job->state]);
	richtext_format(doc, ROLE_FAINT, " %s %s %s round %d", glyph(GLYPH_DOT),
			selection->plan->run->id, glyph(GLYPH_DOT), job->attempts);
	if (*spent)
		richtext_format(doc, ROLE_FAINT, " %s tokens %s", glyph(GLYPH_DOT), spent);
	richtext_break(doc);
	if (reason)
		richtext_format(doc, ROLE_STRONG, "%s\n", reason);
}

/* What they say comes far down, and must not be missed by one who accepts from the first screen. */
static void add_unconvinced(struct richtext *doc, const cJSON *reviews)
{
	const cJSON *review;

	cJSON_ArrayForEach(review, reviews)
		if (!text_is(json_string(review, "state"), state_names[STATE_PASSED]))
			richtext_format(doc, ROLE_WARNING, "%s %s has not passed it: %s\n",
					json_string(review, "id"), json_string(review, "title"),
					text_or(json_string(json_get(review, "report"), "status"),
						json_string(review, "state")));
}

void job_evidence_add(struct richtext *doc, const struct app *app, const struct result_sheet *sheet)
{
	const struct selection selection = selection_named(app, sheet->id);
	const cJSON *e = sheet->evidence, *report = json_get(e, "report"), *review;

	if (!selection.job) {
		richtext_format(doc, ROLE_WARNING, "%s is no longer in a plan.", sheet->id);
		return;
	}
	add_state(doc, app, &selection);
	if (!e)
		return;
	if (selection.job->state == STATE_REVIEW)
		add_unconvinced(doc, json_get(e, "reviews"));
	if (json_has(e, "approvedOn"))
		richtext_format(
			doc, ROLE_ERROR, "It was approved on %s, and the checkout is now on %s.\n",
			json_string(e, "approvedOn"), text_or(json_string(e, "branch"), "none"));
	if (selection.job->spec->run) {
		add_command_report(doc, report);
	} else if (report) {
		add_heading(doc,
			    selection.job->kind == JOB_PLANNER ? "The model's answer" : "Report");
		add_report(doc, report);
	}
	add_criteria(doc, e);
	add_checks(doc, json_get(e, "checks"));
	add_uncommitted(doc, e);
	add_files(doc, e);
	if (json_get(e, "files")->child && selection.job->state == STATE_REVIEW)
		add_landing(doc, e, result_draft(app, sheet));
	cJSON_ArrayForEach(review, json_get(e, "reviews")) {
		g_autofree char *who = g_strconcat(json_string(review, "id"), " ",
						   json_string(review, "title"), NULL);
		add_opinion(doc, who, review);
	}
	if (json_has(e, "advice"))
		add_opinion(doc, "Advice", json_get(e, "advice"));
	add_comments(doc, json_get(result_draft(app, sheet), "comments"));
	richtext_gap(doc);
}
