#include "forge/send.h"

#include "base/text.h"
#include "forge/conflicts.h"
#include "forge/issue_api.h"
#include "forge/provider.h"

#define TEXT_BITS (SYNCED_BIT(SYNCED_TITLE) | SYNCED_BIT(SYNCED_NOTES))

static void patch_clear(struct issue_patch *patch)
{
	g_free(patch->title);
	g_free(patch->body);
	g_strfreev(patch->add_labels);
	g_strfreev(patch->remove_labels);
}
AUTOCLEAR(IssuePatch, issue_patch, patch_clear)

static char *title_for(struct task_sync *ts, const struct synced_fields *fields)
{
	const struct provider *provider = ts->sync->repository->provider;
	const size_t length = (size_t)g_utf8_strlen(fields->value[SYNCED_TITLE], -1);

	if (length && length <= provider->max_title)
		return g_strdup(fields->value[SYNCED_TITLE]);
	sync_outcome_problem(ts->outcome,
			     "the title has %zu characters, and %s takes 1 to %zu; change it",
			     length, provider->title, provider->max_title);
	return NULL;
}

static char *body_for(struct task_sync *ts, const struct synced_fields *fields)
{
	const struct provider *provider = ts->sync->repository->provider;
	g_autofree char *body =
		issue_body(ts->sync->repository, fields->value[SYNCED_NOTES], ts->key);
	const size_t chars = (size_t)g_utf8_strlen(body, -1);
	const size_t bytes = strlen(body);

	if (chars > provider->max_body_chars) {
		sync_outcome_problem(
			ts->outcome,
			"the notes are too long for %s; shorten them by %zu characters",
			provider->title, chars - provider->max_body_chars);
		return NULL;
	}
	if (bytes > provider->max_body_bytes) {
		sync_outcome_problem(ts->outcome,
				     "the notes are too long for %s; shorten them by %zu bytes",
				     provider->title, bytes - provider->max_body_bytes);
		return NULL;
	}
	return g_steal_pointer(&body);
}

static void check_tags(struct task_sync *ts, const struct synced_fields *fields)
{
	const struct forge_repository *repository = ts->sync->repository;

	for (char **tag = fields->tags; *tag; tag++) {
		if (issue_is_tag(repository, *tag))
			continue;
		const char *why = "the name is reserved";
		if (!repository->provider->label_fits(*tag))
			why = repository->provider->label_rule;
		sync_outcome_problem(ts->outcome, "the tag '%s' cannot be a label (%s); rename it",
				     *tag, why);
	}
}

bool send_save_pending(struct task_sync *ts, const struct synced_fields *fields, GError **err)
{
	synced_fields_clear(&ts->pending.sent.marks);
	ts->pending = (struct pending_write){ .after = issue_cache_last_number(ts->sync->cache) };
	if (ts->issue)
		ts->pending.number = ts->issue->number;
	synced_fields_marks(&ts->pending.sent.marks, fields);
	ts->has_pending = true;
	return pending_save(ts->sync->pending, ts->key, &ts->pending, err);
}

bool send_new_issue(struct task_sync *ts, GError **err)
{
	g_auto(SyncedFields) fields = { 0 };
	g_auto(IssuePatch) patch = { 0 };

	synced_fields_of_task(&fields, ts->task);
	patch.title = title_for(ts, &fields);
	patch.body = body_for(ts, &fields);
	patch.add_labels = issue_labels_for(ts->sync->repository, &fields);
	if (ts->sync->caller->dry_run) {
		check_tags(ts, &fields);
		return true;
	}
	if (!patch.title || !patch.body)
		return true;
	if (!send_save_pending(ts, &fields, err))
		return false;
	ts->issue =
		issue_api_create(ts->sync->client, patch.title, patch.body, patch.add_labels, err);
	ts->pending.sent.confirmed = TEXT_BITS;
	return ts->issue != NULL;
}

static bool needs_body(const struct task_sync *ts)
{
	g_autofree char *anchor = issue_anchor(ts->issue);
	const bool pushing = ts->mode == SYNC_PUSH || ts->mode == SYNC_PUSH_NEW;

	if (ts->merge.outgoing & SYNCED_BIT(SYNCED_NOTES))
		return true;
	if (pushing && !text_is(anchor, ts->key))
		return true;
	/* GitLab takes commands out of the stored text at any write, unless they are escaped. */
	return issue_has_command(ts->sync->repository, ts->issue);
}

static void make_patch(struct task_sync *ts, struct issue_patch *patch)
{
	const struct synced_fields *fields = &ts->merge.result;
	const bool done = text_is(fields->value[SYNCED_STATUS], status_names[STATUS_DONE]);
	g_auto(GStrv) wanted = issue_labels_for(ts->sync->repository, fields);
	g_auto(GStrv) present = issue_mapped_labels(ts->sync->repository, ts->issue);

	if (ts->merge.outgoing & SYNCED_BIT(SYNCED_TITLE))
		patch->title = title_for(ts, fields);
	if (needs_body(ts))
		patch->body = body_for(ts, fields);
	if (done != ts->issue->closed)
		patch->state = done ? ISSUE_CLOSE : ISSUE_REOPEN;
	check_tags(ts, fields);
	patch->add_labels = names_without(wanted, present);
	patch->remove_labels = names_without(present, wanted);
}

/* Both services answer with success after dropping what the token may not set. */
static void check_kept(struct task_sync *ts, const struct issue_patch *patch)
{
	const struct forge_repository *repository = ts->sync->repository;
	const struct issue *issue = ts->issue;
	g_auto(GStrv) dropped = names_without(patch->add_labels, issue->labels);
	g_autofree char *names = g_strjoinv(", ", dropped);

	if (*dropped)
		sync_outcome_problem(
			ts->outcome,
			"%s dropped the label %s; the token in $%s may lack permission",
			repository->provider->title, names, repository->token_env);
	for (char **label = patch->remove_labels; *label; label++)
		if (names_have(issue->labels, *label))
			sync_outcome_problem(
				ts->outcome,
				"%s kept the label %s; the token in $%s may lack permission",
				repository->provider->title, *label, repository->token_env);
	if (patch->state != ISSUE_KEEP_STATE && issue->closed != (patch->state == ISSUE_CLOSE))
		sync_outcome_problem(ts->outcome,
				     "%s left the issue %s; the token in $%s may lack permission",
				     repository->provider->title, issue->closed ? "closed" : "open",
				     repository->token_env);
}

static bool send_assignee(struct task_sync *ts, GError **err)
{
	const struct forge_repository *repository = ts->sync->repository;
	const char *login = ts->merge.result.value[SYNCED_ASSIGNEE];
	const char *former = ts->merge.base.value[SYNCED_ASSIGNEE];

	if (!repository->provider->assign(ts->sync->client, &ts->issue, login, former, err))
		return false;
	const bool not_added = *login && !names_have(ts->issue->assignees, login);
	const bool not_removed = names_have(ts->issue->assignees, former);
	if (not_added || not_removed)
		sync_outcome_problem(
			ts->outcome,
			"%s dropped the change of assignee; the token in $%s may lack permission",
			repository->provider->title, repository->token_env);
	return true;
}

static void read_fields(struct synced_fields *fields, const struct task_sync *ts,
			const struct issue *issue)
{
	const struct merge *merge = &ts->merge;

	issue_read(fields, ts->sync->repository, issue,
		   &(struct issue_hints){ &merge->base, &merge->result, &merge->result });
}

/* An edit can arrive while our write is on its way. It is kept like the loser of a conflict. */
static bool keep_overwritten(struct task_sync *ts, const struct issue *seen, GError **err)
{
	const struct provider *provider = ts->sync->repository->provider;
	g_autoptr(Issue) replaced = issue_copy(seen);
	g_auto(SyncedFields) theirs = { 0 };
	g_auto(ConflictValues) values = { 0 };
	unsigned written = ts->pending.sent.confirmed;

	if (text_is(seen->title, ts->issue->title))
		written &= ~SYNCED_BIT(SYNCED_TITLE);
	if (text_is(seen->body, ts->issue->body))
		written &= ~SYNCED_BIT(SYNCED_NOTES);
	if (!written || !provider->read_replaced)
		return true;
	provider->read_replaced(ts->sync->client, ts->issue, replaced);
	read_fields(&theirs, ts, replaced);

	const unsigned lost = written & synced_fields_differences(&theirs, &ts->merge.remote) &
			      synced_fields_differences(&theirs, &ts->merge.result);
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++) {
		if (!(lost & SYNCED_BIT(field)))
			continue;
		values.lost[field] = g_strdup(theirs.value[field]);
		text_take(&ts->outcome->conflicts.lost[field], g_strdup(theirs.value[field]));
	}
	ts->outcome->overwritten |= lost;
	ts->outcome->overruled &= ~lost;
	return conflicts_add(ts->sync->caller->workspace, ts->key, &values, err);
}

static bool send_patch(struct task_sync *ts, const struct issue_patch *patch, GError **err)
{
	g_autoptr(Issue) seen = issue_copy(ts->issue);

	if (!send_save_pending(ts, &ts->merge.result, err))
		return false;
	if (!ts->sync->repository->provider->update(ts->sync->client, &ts->issue, patch, err))
		return false;
	if (patch->title)
		ts->pending.sent.confirmed |= SYNCED_BIT(SYNCED_TITLE);
	if (patch->body)
		ts->pending.sent.confirmed |= SYNCED_BIT(SYNCED_NOTES);
	check_kept(ts, patch);
	if (!keep_overwritten(ts, seen, err))
		return false;
	if (ts->merge.outgoing & SYNCED_BIT(SYNCED_ASSIGNEE))
		return send_assignee(ts, err);
	return true;
}

/* The outgoing fields that the issue still lacks. */
static unsigned missing_fields(const struct task_sync *ts)
{
	const struct merge *merge = &ts->merge;
	g_auto(SyncedFields) now = { 0 };

	read_fields(&now, ts, ts->issue);
	unsigned bits =
		synced_fields_differences(&now, &merge->result) & ~ts->pending.sent.confirmed;
	if (!*merge->result.value[SYNCED_ASSIGNEE] &&
	    !names_have(ts->issue->assignees, merge->base.value[SYNCED_ASSIGNEE]))
		bits &= ~SYNCED_BIT(SYNCED_ASSIGNEE);
	return bits;
}

bool send_changes(struct task_sync *ts, GError **err)
{
	g_auto(IssuePatch) patch = { 0 };

	make_patch(ts, &patch);
	if (ts->sync->caller->dry_run) {
		ts->outcome->sent = ts->merge.outgoing;
		return true;
	}
	const bool sent = send_patch(ts, &patch, err);
	ts->outcome->sent |= ts->merge.outgoing & ~missing_fields(ts);
	return sent;
}

bool send_duplicate_of(struct task_sync *ts, gint64 first, GError **err)
{
	g_autofree char *body = g_strdup_printf("Duplicate of #%" G_GINT64_FORMAT, first);
	char *none[] = { NULL };
	const struct issue_patch patch = {
		.body = body, .state = ISSUE_CLOSE, .add_labels = none, .remove_labels = none
	};

	return ts->sync->repository->provider->update(ts->sync->client, &ts->issue, &patch, err);
}
