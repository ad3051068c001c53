#include "engine/accept.h"

#include "base/text.h"
#include "engine/amend.h"
#include "engine/cards.h"
#include "engine/decide.h"
#include "plan/report.h"
#include "plan/result.h"
#include "sync/binding.h"
#include "worker/checkout.h"
#include "worker/secrets.h"
#include "worker/work.h"

#define MAX_REVERIFY 3

char *accept_message(const struct board *board, const struct job *job)
{
	const struct task *card = board_find(board, job->id);
	const cJSON *report = json_get(job->result, "report");
	g_auto(Binding) binding = { 0 };
	GString *message = g_string_new(job->spec->title);

	if (!job->spec->run && !text_is(json_string(report, "status"), "unreadable") &&
	    !text_empty(json_string(report, "summary"))) {
		g_autofree char *summary = text_cut(json_string(report, "summary"), 1000);
		g_string_append_printf(message, "\n\n%s", summary);
	}
	if (card && binding_read(&binding, card))
		g_string_append_printf(message, "\n\nCloses #%" G_GINT64_FORMAT, binding.number);

	g_autofree char *raw = g_string_free(message, FALSE);
	return text_clean(raw, TEXT_BLOCK);
}

/* The job, if it still waits in review with the result that the order is for. */
static const struct job *find_ordered(const struct docket *docket,
				      const struct acceptance_order *order, GError **err)
{
	const struct job *job = amend_find(docket, order->job, err);

	if (!job)
		return NULL;
	g_autofree char *rev = result_rev(docket->run, job, job->results);
	const bool other_rev = order->rev && !text_is(order->rev, rev);
	const bool other_tree = order->tree && !text_is(order->tree, job->tree);
	if (other_rev || other_tree)
		return fail_null(err, ERR_CONFLICT,
				 "the result of %s has changed since it was shown; look at it again "
				 "with 'dshboard %s %s'",
				 job->id, job->tree ? "diff" : "result", job->id);
	return job;
}

static bool verify_again(struct docket *docket, const struct job *job, const char *tree,
			 const struct flag *cancel, GError **err)
{
	const struct workspace *w = docket->journal->workspace;
	g_auto(GStrv) secrets = secrets_known(w->config);
	g_autofree char *path = journal_stream_path(w, docket->run->name, job->id);
	g_autoptr(Stream) stream = stream_open(path, text_list(secrets), err);
	g_autoptr(Yard) yard = stream ? yard_open(w, NULL, err) : NULL;

	if (!yard)
		return false;
	stream_print(stream, STREAM_NOTICE, "its files or checks changed, so it is verified again");
	g_autoptr(Copy) copy = copy_new(yard, &(struct copy_order){ COPY_TO_CHECK, tree, NULL,
								    docket->run->approval, stream,
								    cancel, job->spec->network });
	cJSON *checks = work_verify(job->spec, copy, text_list(secrets), err);
	if (!checks)
		return false;
	cJSON *record = amend_record(job);
	json_set(record, "checks", checks);
	json_set_string(record, "verified", tree);
	return amend_append(docket, job, record, err);
}

static bool check_verified(const struct job *job, const struct acceptance_order *order,
			   GError **err)
{
	const cJSON *failed = checks_failed(result_checks(job));

	if (job->spec->verify && !result_checks(job) && !order->force)
		return fail(err, ERR_FAILED,
			    "the verify commands of %s have not run; dispatch it again, or accept "
			    "it with --force",
			    job->id);
	return !failed || order->force ||
	       fail(err, ERR_FAILED,
		    "verify failed on what would land (%s: %s); reject it, or accept it with "
		    "--force",
		    json_string(failed, "command"), json_string(failed, "outcome"));
}

static bool shares_a_path(const cJSON *a, const cJSON *b)
{
	g_autoptr(GHashTable) paths = changes_paths(a, NULL);
	const cJSON *change;

	cJSON_ArrayForEach(change, b)
		if (g_hash_table_contains(paths, json_string(change, "path")))
			return true;
	return false;
}

/* `now` is the checkout after the files were written. Returns what was done, in words. */
static char *commit(const struct vault *vault, const cJSON *landing, const char *now)
{
	const char *to = json_string(landing, "to"), *why_not = json_string(landing, "noCommit");
	g_autoptr(GError) error = NULL;
	g_autoptr(cJSON) changes = vault_changes(vault, json_string(landing, "from"), to, &error);
	g_autoptr(cJSON) since =
		changes && !text_is(to, now) ? vault_changes(vault, to, now, &error) : NULL;

	if (changes && !changes->child)
		return g_strdup("it changes nothing");
	if (!why_not && shares_a_path(changes, since))
		why_not = "you have edited its files since";
	/* A landing that was cut off may have got as far as its commit. */
	g_autofree char *id = why_not || error ? NULL : checkout_head(vault);
	if (id &&
	    (text_is(id, json_string(landing, "head")) || checkout_why_no_commit(vault, changes)))
		text_take(&id, NULL);
	if (!why_not && !error && !id)
		id = checkout_commit(vault, changes, json_string(landing, "message"), &error);
	return id ? g_strconcat("committed as ", id, NULL)
		  : g_strconcat("applied but not committed, since ",
				why_not ? why_not
				: error ? error->message
					: "git failed",
				NULL);
}

/* With no `planned` delivery, it finds out what is left to do. The vault is locked. */
static bool finish(struct docket *docket, const struct vault *vault, const char *id,
		   const struct delivery *planned, GError **err)
{
	const cJSON *landing = run_find(docket->run, id)->landing;
	const bool undoing = json_bool(landing, "undo", false);
	g_auto(Delivery) rest = { 0 };
	g_autoptr(GError) error = NULL;

	if (!planned && checkout_plan(vault, json_string(landing, "from"),
				      json_string(landing, "to"), &rest, &error))
		planned = &rest;
	if (planned && !checkout_apply(vault, planned->changes, &error))
		checkout_take_back(vault, json_string(landing, "from"), json_string(landing, "to"));
	if (error) {
		g_autofree char *reason =
			g_strconcat("could not be brought in: ", error->message, NULL);
		journal_append(docket->journal,
			       json_object("e", "landing", "job", id, "reason", reason, NULL),
			       FILE_DURABLE, NULL);
		g_propagate_error(err, g_steal_pointer(&error));
		return false;
	}
	g_autofree char *done = commit(vault, landing, planned ? planned->to : NULL);
	g_autofree char *reason = g_strconcat(
		undoing ? "its acceptance was undone; the reverse is " : "accepted; ", done, NULL);
	return journal_append(
		docket->journal,
		json_object("e", undoing ? "unpass" : "pass", "job", id, "reason", reason, NULL),
		FILE_DURABLE, err);
}

/* Its trees get a ref, since undo and recovery need them. */
static cJSON *landing_record(const struct vault *vault, const struct run *run, const char *id,
			     const struct delivery *delivery, const char *message, GError **err)
{
	g_autofree char *name = g_strdup_printf("%s/%s-landing", run->name, id);
	g_autofree char *head = checkout_head(vault);

	if (!vault_keep(vault, name, delivery->from, delivery->to, err))
		return NULL;
	return json_object("e", "landing", "job", id, "from", delivery->from, "to", delivery->to,
			   "head", head, "message", message, "noCommit",
			   checkout_why_no_commit(vault, delivery->changes), NULL);
}

enum progress {
	LANDED,
	REFUSED,
	UNVERIFIED, /* `tree` is what would land */
};

static enum progress try_landing(struct desk *desk, struct docket *docket,
				 const struct vault *vault, const struct acceptance_order *order,
				 char **tree, GError **err)
{
	autofd int lock = vault_lock(vault, err);
	g_auto(Delivery) delivery = { 0 };

	journal_read(docket->journal);
	const struct job *found =
		lock >= 0 ? find_ordered(docket, order, err) : NULL;
	if (!found)
		return REFUSED;
	const struct job job = *found;
	if (job.landing)
		return finish(docket, vault, job.id, NULL, err) ? LANDED : REFUSED;
	if (!amend_close(docket, vault, &job, err) ||
	    !checkout_plan(vault, job.base, job.tree, &delivery, err))
		return REFUSED;
	if (job.spec->verify && !order->force &&
	    !(result_checks(&job) && text_is(delivery.to, json_string(job.result, "verified")))) {
		*tree = g_strdup(delivery.to);
		return UNVERIFIED;
	}
	g_autofree char *usual = accept_message(desk->plans->board, &job);
	cJSON *record = check_verified(&job, order, err)
				? landing_record(vault, docket->run, job.id, &delivery,
						 text_or(order->message, usual), err)
				: NULL;
	return record && amend_append(docket, &job, record, err) &&
			       finish(docket, vault, job.id, &delivery, err)
		       ? LANDED
		       : REFUSED;
}

static bool land(struct desk *desk, struct docket *docket, const struct acceptance_order *order,
		 GError **err)
{
	g_autoptr(Vault) vault = vault_open(desk->workspace, err);

	for (int round = 0; vault && round <= MAX_REVERIFY; round++) {
		g_autofree char *tree = NULL;
		const enum progress progress = try_landing(desk, docket, vault, order, &tree, err);
		if (progress != UNVERIFIED)
			return progress == LANDED;
		const struct job job = *run_find(docket->run, order->job);
		if (!verify_again(docket, &job, tree, order->cancel, err))
			return false;
	}
	return vault && fail(err, ERR_CONFLICT, "the checkout keeps changing while it is verified");
}

/* Whoever added a check expects it to count, but no command runs before it is approved. */
static bool has_unapproved_checks(struct desk *desk, struct docket *docket, const struct job *job)
{
	const struct plan *current = docket_current(desk, docket, NULL);
	const struct spec *spec = current ? plan_find(current, job->id) : NULL;

	return spec && spec->verify && !cJSON_Compare(spec->verify, job->spec->verify, true);
}

bool accept_result(struct desk *desk, struct docket *docket, const struct acceptance_order *order,
		   GError **err)
{
	const struct job *found = find_ordered(docket, order, err);
	g_autoptr(GError) error = NULL;

	if (!found)
		return false;
	const struct job job = *found;
	g_autofree char *outside = result_outside(&job);
	if (outside)
		return fail(err, ERR_FAILED,
			    "%s changed files outside its scopes: %s. Drop them ('dshboard drop %s "
			    "PATH'), widen its scopes and approve the plan again, or reject it",
			    job.id, outside, job.id);
	if (!order->force && has_unapproved_checks(desk, docket, &job))
		return fail(err, ERR_WAITING,
			    "the verify commands of %s have changed; 'dshboard approve %s' lets "
			    "them run",
			    job.id, docket->run->id);
	if (!job.tree)
		return check_verified(&job, order, err) &&
		       amend_append(
			       docket, &job,
			       json_object("e", "pass", "job", job.id, "reason", "accepted", NULL),
			       err);
	if (land(desk, docket, order, &error))
		return true;
	return fail(err, error_code(error), "cannot accept %s: %s%s", job.id, error->message,
		    strstr(error->message, "conflicts with")
			    ? ". Nothing was changed; rejecting it lets the worker merge"
			    : "");
}

bool accept_undo(struct docket *docket, const char *id, GError **err)
{
	const struct job *job = decide_find(docket, id, err);
	g_auto(Delivery) delivery = { 0 };

	if (!job || job->state != STATE_PASSED)
		return job && fail(err, ERR_CONFLICT, "%s is %s now", id, state_names[job->state]);
	if (!job->landed)
		return journal_append(docket->journal,
				      json_object("e", "unpass", "job", id, "reason",
						  "its acceptance was undone", NULL),
				      FILE_DURABLE, err);

	const cJSON *landed = job->landed;
	const bool begun = job->landing;
	g_autoptr(Vault) vault = vault_open(docket->journal->workspace, err);
	autofd int lock = vault ? vault_lock(vault, err) : -1;
	if (lock < 0)
		return false;
	journal_read(docket->journal);
	job = run_find(docket->run, id);
	if (job->landed != landed)
		return begun || fail(err, ERR_CONFLICT, "%s has changed meanwhile", id);
	if (job->landing)
		return finish(docket, vault, id, NULL, err);
	if (!checkout_plan(vault, json_string(landed, "to"), json_string(landed, "from"), &delivery,
			   err))
		return false;
	const char *message = json_string(landed, "message");
	g_autofree char *revert =
		g_strdup_printf("Revert \"%.*s\"", (int)strcspn(message, "\n"), message);
	cJSON *record = landing_record(vault, docket->run, id, &delivery, revert, err);
	if (!record)
		return false;
	json_set_bool(record, "undo", true);
	if (json_has(landed, "noCommit"))
		json_set_string(record, "noCommit", "the change itself was not");
	return journal_append(docket->journal, record, FILE_DURABLE, err) &&
	       finish(docket, vault, id, &delivery, err);
}

/* True if it was an acceptance, and is now complete. */
static bool recover(struct docket *docket, const char *id)
{
	g_autoptr(Vault) vault = vault_open(docket->journal->workspace, NULL);
	autofd int lock = vault ? vault_lock(vault, NULL) : -1;

	journal_read(docket->journal);
	const struct job *job = run_find(docket->run, id);
	return lock >= 0 && job && job->landing && finish(docket, vault, id, NULL, NULL) &&
	       run_find(docket->run, id)->state == STATE_PASSED;
}

void accept_recover(struct desk *desk)
{
	g_autoptr(GPtrArray) accepted = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < desk->dockets->len; i++) {
		struct docket *docket = desk_at(desk, i);
		for (guint place = 0; place < docket->run->tasks; place++) {
			const struct job *job = run_job(docket->run, place);
			const char *id = job->id;
			if (job->landing && recover(docket, id))
				g_ptr_array_add(accepted, g_strdup(id));
		}
	}
	/* With an author, it can be undone like any other. */
	for (guint i = 0; i < accepted->len; i++) {
		g_autofree char *label = g_strconcat("accept ", accepted->pdata[i], NULL);
		cards_sync(desk, &(struct author){ label, "user", NULL, accepted->pdata[i] }, NULL);
	}
}
