#include "review/evidence.h"

#include "base/text.h"
#include "git/state.h"
#include "plan/result_json.h"
#include "plan/scope.h"
#include "review/accept.h"

static const struct job *advisor_of(const struct run *run, const struct job *job)
{
	g_autofree char *id = g_strconcat(job->id, ADVISOR_SUFFIX, NULL);
	const struct job *advisor = run_find(run, id);

	return advisor && json_int(advisor->spec->json, "resultAt", 0) == job_result_time(job)
		       ? advisor
		       : NULL;
}

static const struct report *finished_report(const struct job *job)
{
	return job && state_has_ended(job->state) ? job_report(job) : NULL;
}

static void add_criteria(cJSON *out, const struct job *job, const struct report *advice)
{
	const cJSON *criterion;
	int place = 0;

	cJSON_ArrayForEach(criterion, job->spec->criteria) {
		cJSON *row = json_object("text", criterion->valuestring, NULL);
		json_set(row, "claim",
			 claim_json(report_claim(job_report(job), job->spec->criteria, place)));
		json_set(row, "advice",
			 claim_json(report_claim(advice, job->spec->criteria, place++)));
		json_push(out, "criteria", row);
	}
}

static void add_checks(cJSON *out, const struct job *job)
{
	const cJSON *command;

	if (result_checks(job)) {
		json_set(out, "checks", checks_json(result_checks(job)));
		uncommitted_add_to_json(&job->result->uncommitted, out);
		return;
	}
	cJSON_ArrayForEach(command, job->spec->verify)
		json_push(out, "checks", json_object("command", command->valuestring, NULL));
}

static const char *plain_path(const char *path, const char *root)
{
	if (file_is_within(path, root) && !text_is(path, root))
		return path + strlen(root) + 1;
	return g_str_has_prefix(path, "./") ? path + 2 : path;
}

static void add_files(cJSON *out, const struct job *job, const char *root)
{
	const struct result result = result_borrow(job);
	const struct file_changes *changes =
		result.files ? result.files : &(struct file_changes){ 0 };
	const char *const *reported = report_texts(result.report, REPORT_CHANGED_FILES);
	g_autoptr(GHashTable) claimed = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) changed = file_changes_paths(changes);
	cJSON *files = cJSON_CreateArray();

	json_set(out, "files", files);
	for (const char *const *path = reported; *path; path++)
		g_hash_table_add(claimed, (char *)plain_path(*path, root));
	for (guint i = 0; i < changes->count; i++) {
		const char *path = changes->items[i].path;
		cJSON *file = file_change_json(&changes->items[i]);
		json_set_bool(file, "claimed",
			      job->spec->run || g_hash_table_contains(claimed, path));
		json_set_bool(file, "outside", !scope_covers(job->spec->scopes, path));
		cJSON_AddItemToArray(files, file);
	}
	for (const char *const *path = reported; *path; path++)
		if (!g_hash_table_contains(changed, plain_path(*path, root)))
			json_push(out, "claimedOnly", cJSON_CreateString(*path));
	for (const char *const *path = report_texts(result.report, REPORT_ARTIFACTS); *path;
	     path++) {
		cJSON *artifact = json_object("path", *path, NULL);
		json_set_bool(artifact, "changed",
			      g_hash_table_contains(changed, plain_path(*path, root)));
		json_push(out, "artifacts", artifact);
	}
	if (result.ignored)
		json_set(out, "ignored", json_from_texts(text_list(result.ignored)));
}

static cJSON *opinion(const struct job *job)
{
	cJSON *out = json_object("id", job->id, "title", job->spec->title, "state",
				 state_names[job->state], "reason", job->reason, NULL);

	json_set(out, "report", report_json(finished_report(job)));
	return out;
}

static void add_reviews(cJSON *out, const struct run *run, const struct job *job)
{
	g_autoptr(GPtrArray) judges = g_ptr_array_new();

	for (guint next = 0; job; job = next < judges->len ? judges->pdata[next++] : NULL) {
		for (guint i = 0; job->spec->dependents && i < job->spec->dependents->len; i++) {
			struct job *judge = run_job(run, plan_index(job->spec->dependents, i));
			if (spec_starts_early(judge->spec) &&
			    !g_ptr_array_find(judges, judge, NULL)) {
				g_ptr_array_add(judges, judge);
				json_push(out, "reviews", opinion(judge));
			}
		}
	}
}

static void add_notes(cJSON *out, const struct note_list *note)
{
	if (!note)
		return;
	add_notes(out, note->earlier);
	json_push(out, "notes", cJSON_CreateString(note->text));
}

static void add_landing(cJSON *out, const struct plan_set *plan_set, const struct run *run,
			const struct job *job)
{
	g_autofree char *branch = checkout_branch(plan_set->workspace->root);
	g_autofree char *message = accept_message(plan_set->plans->board, job);
	const char *then = run->approval ? run->approval->branch : NULL;

	json_set_string(out, "tree", job_result_tree(job));
	json_set_string(out, "branch", branch);
	json_set_string(out, "approvedOn", text_is(then, branch) ? NULL : then);
	json_set_string(out, "message", message);
}

cJSON *evidence_gather(const struct plan_set *plan_set, const struct run *run,
		       const struct job *job)
{
	static const char *const lists[] = { "criteria",  "checks",  "claimedOnly", "ignored",
					     "artifacts", "reviews", "notes",	    "uncommitted" };
	const struct job *advisor = advisor_of(run, job);
	g_autofree char *rev = result_rev(run, job, job->results);
	cJSON *out = json_object("id", job->id, "title", job->spec->title, "plan", run->id, "state",
				 state_names[job->state], "reason", job->reason, NULL);

	json_set_string(out, "rev", rev);
	json_set_int(out, "round", job->attempts);
	json_set_int(out, "tokens", usage_tokens(&job->usage));
	json_set(out, "report", report_json(job_report(job)));
	add_criteria(out, job, finished_report(advisor));
	add_checks(out, job);
	add_files(out, job, plan_set->workspace->root);
	add_reviews(out, run, job);
	add_notes(out, job->notes);
	if (advisor)
		json_set(out, "advice", opinion(advisor));
	if (job_result_tree(job))
		add_landing(out, plan_set, run, job);
	for (size_t i = 0; i < COUNT(lists); i++)
		if (!json_has(out, lists[i]))
			json_set(out, lists[i], cJSON_CreateArray());
	return out;
}

static void describe_list(GString *out, const char *lead, const cJSON *list)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, list)
		g_string_append_printf(out, "  %s%s\n", lead, item->valuestring);
}

static void describe_claim(GString *out, const char *who, const cJSON *claim)
{
	g_string_append_printf(out, "     %s: %s%s%s\n", who,
			       !claim				 ? "no answer"
			       : json_bool(claim, "pass", false) ? "pass"
								 : "FAIL",
			       claim ? ": " : "",
			       claim ? text_or(json_string(claim, "evidence"), "no evidence") : "");
}

static void describe_opinion(GString *out, const char *who, const cJSON *opinion)
{
	const cJSON *report = json_get(opinion, "report");

	g_string_append_printf(
		out, "\n%s: %s %s\n", who,
		text_or(json_string(report, "status"), json_string(opinion, "state")),
		text_or(json_string(report, "summary"),
			text_or(json_string(opinion, "reason"), "")));
	describe_list(out, "- ", json_get(report, "findings"));
}

static void describe_check(GString *out, const cJSON *check)
{
	const bool failed = !json_bool(check, "pass", true);
	g_auto(GStrv) lines =
		text_split(failed ? text_or(json_string(check, "output"), "") : "", "\n");

	g_string_append_printf(out, "  %s  %s\n",
			       failed			 ? "FAIL"
			       : json_has(check, "pass") ? "pass"
							 : "not run",
			       json_string(check, "command"));
	for (char **line = lines; *line; line++)
		g_string_append_printf(out, "        %s\n", *line);
	if (failed)
		g_string_append_printf(out, "        %s\n", json_string(check, "outcome"));
}

static const char *mode_note(const cJSON *file)
{
	const char *mode = json_string(file, "mode"), *old = json_string(file, "oldMode");

	if (text_is(mode, "120000"))
		return "  a symlink";
	if (text_is(mode, "100755") && !text_is(old, mode))
		return "  now executable";
	return text_is(old, "100755") && text_is(mode, "100644") ? "  no longer executable" : "";
}

/* A line break in a name must not pass for another line of the list. */
static void describe_file(GString *out, const cJSON *file)
{
	g_autofree char *path = text_clean(json_string(file, "path"), TEXT_LINE);

	g_string_append_printf(out, "  %s %s ", json_string(file, "status"), path);
	if (json_bool(file, "binary", false))
		g_string_append(out, "binary");
	else
		g_string_append_printf(out, "+%d -%d", (int)json_int(file, "added", 0),
				       (int)json_int(file, "removed", 0));
	g_string_append_printf(out, "%s%s%s\n", mode_note(file),
			       json_bool(file, "outside", false) ? "  OUTSIDE ITS SCOPES" : "",
			       json_bool(file, "claimed", false) ? "" : "  not in its report");
}

void evidence_describe(GString *out, const cJSON *e)
{
	const cJSON *report = json_get(e, "report"), *item;
	g_auto(Uncommitted) paths = uncommitted_from_json(e);
	g_autofree char *uncommitted = uncommitted_describe(&paths);
	int number = 0;

	g_string_append_printf(out, "%s %s\n%s, round %d: %s\n", json_string(e, "id"),
			       json_string(e, "title"), json_string(e, "state"),
			       (int)json_int(e, "round", 0),
			       text_or(json_string(e, "reason"), "done"));
	if (report)
		g_string_append_printf(out, "\nIts report (%s): %s\n",
				       json_string(report, "status"),
				       json_string(report, "summary"));
	describe_list(out, "blocker: ", json_get(report, "blockers"));
	describe_list(out, "finding: ", json_get(report, "findings"));
	describe_list(out, "evidence: ", json_get(report, "evidence"));
	cJSON_ArrayForEach(item, json_get(e, "criteria")) {
		g_string_append_printf(out, "%s  %d. %s\n", number ? "" : "\nCriteria\n",
				       number + 1, json_string(item, "text"));
		describe_claim(out, "worker", json_get(item, "claim"));
		if (json_has(item, "advice"))
			describe_claim(out, "advice", json_get(item, "advice"));
		number++;
	}
	if (json_get(e, "checks")->child)
		g_string_append(out, "\nOur checks\n");
	cJSON_ArrayForEach(item, json_get(e, "checks"))
		describe_check(out, item);
	if (uncommitted)
		g_string_append_printf(out, "  checked with your uncommitted %s\n", uncommitted);
	if (json_get(e, "files")->child)
		g_string_append(out, "\nChanged files\n");
	cJSON_ArrayForEach(item, json_get(e, "files"))
		describe_file(out, item);
	describe_list(out, "reported but not changed: ", json_get(e, "claimedOnly"));
	describe_list(out, "ignored, so it does not land: ", json_get(e, "ignored"));
	cJSON_ArrayForEach(item, json_get(e, "reviews"))
		describe_opinion(out, json_string(item, "id"), item);
	if (json_has(e, "advice"))
		describe_opinion(out, "Advice", json_get(e, "advice"));
	if (json_has(e, "approvedOn"))
		g_string_append_printf(
			out, "\nIt was approved on %s, and the checkout is now on %s.\n",
			json_string(e, "approvedOn"), text_or(json_string(e, "branch"), "none"));
}
