#include "sync/send.h"

#include "base/text.h"
#include "sync/provider.h"

#define TEXT_BITS (FIELD_BIT(FIELD_TITLE) | FIELD_BIT(FIELD_NOTES))

static void patch_clear(struct patch *patch)
{
	g_free(patch->title);
	g_free(patch->body);
	g_strfreev(patch->add_labels);
	g_strfreev(patch->remove_labels);
}
AUTOCLEAR(Patch, patch, patch_clear)

static char *title_for(struct job *job, const struct card *card)
{
	const struct provider *provider = job->sync->site->provider;
	const size_t length = (size_t)g_utf8_strlen(card->value[FIELD_TITLE], -1);

	if (length && length <= provider->max_title)
		return g_strdup(card->value[FIELD_TITLE]);
	sync_outcome_problem(job->outcome,
			     "the title has %zu characters, and %s takes 1 to %zu; change it",
			     length, provider->title, provider->max_title);
	return NULL;
}

static char *body_for(struct job *job, const struct card *card)
{
	const struct provider *provider = job->sync->site->provider;
	g_autofree char *body = issue_body(job->sync->site, card->value[FIELD_NOTES], job->key);
	const size_t chars = (size_t)g_utf8_strlen(body, -1);
	const size_t bytes = strlen(body);

	if (chars > provider->max_body_chars) {
		sync_outcome_problem(
			job->outcome,
			"the notes are too long for %s; shorten them by %zu characters",
			provider->title, chars - provider->max_body_chars);
		return NULL;
	}
	if (bytes > provider->max_body_bytes) {
		sync_outcome_problem(job->outcome,
				     "the notes are too long for %s; shorten them by %zu bytes",
				     provider->title, bytes - provider->max_body_bytes);
		return NULL;
	}
	return g_steal_pointer(&body);
}

static void check_tags(struct job *job, const struct card *card)
{
	const struct site *site = job->sync->site;

	for (char **tag = card->tags; *tag; tag++) {
		if (issue_is_tag(site, *tag))
			continue;
		const char *why = "the name is reserved";
		if (!site->provider->label_fits(*tag))
			why = site->provider->label_rule;
		sync_outcome_problem(job->outcome, "the tag '%s' cannot be a label (%s); rename it",
				     *tag, why);
	}
}

bool send_save_pending(struct job *job, const struct card *card, GError **err)
{
	card_clear(&job->pending.sent.marks);
	job->pending = (struct pending_write){ .after = issue_cache_last_number(job->sync->cache) };
	if (job->issue)
		job->pending.number = job->issue->number;
	card_marks(&job->pending.sent.marks, card);
	job->has_pending = true;
	return pending_save(job->sync->pending, job->key, &job->pending, err);
}

bool send_new_issue(struct job *job, GError **err)
{
	g_auto(Card) card = { 0 };
	g_auto(Patch) patch = { 0 };

	card_of_task(&card, job->task);
	patch.title = title_for(job, &card);
	patch.body = body_for(job, &card);
	patch.add_labels = issue_labels_for(job->sync->site, &card);
	if (job->sync->caller->dry_run) {
		check_tags(job, &card);
		return true;
	}
	if (!patch.title || !patch.body)
		return true;
	if (!send_save_pending(job, &card, err))
		return false;
	job->issue =
		client_create(job->sync->client, patch.title, patch.body, patch.add_labels, err);
	job->pending.sent.confirmed = TEXT_BITS;
	return job->issue != NULL;
}

static bool needs_body(const struct job *job)
{
	g_autofree char *anchor = issue_anchor(job->issue);
	const bool pushing = job->mode == SYNC_PUSH || job->mode == SYNC_PUSH_NEW;

	if (job->merge.outgoing & FIELD_BIT(FIELD_NOTES))
		return true;
	if (pushing && !text_is(anchor, job->key))
		return true;
	/* GitLab takes commands out of the stored text at any write, unless they are escaped. */
	return issue_has_command(job->sync->site, job->issue);
}

static void make_patch(struct job *job, struct patch *patch)
{
	const struct card *card = &job->merge.result;
	const bool done = text_is(card->value[FIELD_STATUS], status_names[STATUS_DONE]);
	g_auto(GStrv) wanted = issue_labels_for(job->sync->site, card);
	g_auto(GStrv) present = issue_mapped_labels(job->sync->site, job->issue);

	if (job->merge.outgoing & FIELD_BIT(FIELD_TITLE))
		patch->title = title_for(job, card);
	if (needs_body(job))
		patch->body = body_for(job, card);
	if (done != job->issue->closed)
		patch->state = done ? STATE_CLOSE : STATE_REOPEN;
	check_tags(job, card);
	patch->add_labels = names_without(wanted, present);
	patch->remove_labels = names_without(present, wanted);
}

/* Both services answer with success after dropping what the token may not set. */
static void check_kept(struct job *job, const struct patch *patch)
{
	const struct site *site = job->sync->site;
	const struct issue *issue = job->issue;
	g_auto(GStrv) dropped = names_without(patch->add_labels, issue->labels);
	g_autofree char *names = g_strjoinv(", ", dropped);

	if (*dropped)
		sync_outcome_problem(
			job->outcome,
			"%s dropped the label %s; the token in $%s may lack permission",
			site->provider->title, names, site->token_env);
	for (char **label = patch->remove_labels; *label; label++)
		if (names_have(issue->labels, *label))
			sync_outcome_problem(
				job->outcome,
				"%s kept the label %s; the token in $%s may lack permission",
				site->provider->title, *label, site->token_env);
	if (patch->state != STATE_KEEP && issue->closed != (patch->state == STATE_CLOSE))
		sync_outcome_problem(
			job->outcome, "%s left the issue %s; the token in $%s may lack permission",
			site->provider->title, issue->closed ? "closed" : "open", site->token_env);
}

static bool send_assignee(struct job *job, GError **err)
{
	const struct site *site = job->sync->site;
	const char *login = job->merge.result.value[FIELD_ASSIGNEE];
	const char *former = job->merge.base.value[FIELD_ASSIGNEE];

	if (!site->provider->assign(job->sync->client, &job->issue, login, former, err))
		return false;
	const bool not_added = *login && !names_have(job->issue->assignees, login);
	const bool not_removed = names_have(job->issue->assignees, former);
	if (not_added || not_removed)
		sync_outcome_problem(
			job->outcome,
			"%s dropped the change of assignee; the token in $%s may lack permission",
			site->provider->title, site->token_env);
	return true;
}

static bool send_patch(struct job *job, const struct patch *patch, GError **err)
{
	if (!send_save_pending(job, &job->merge.result, err))
		return false;
	if (!job->sync->site->provider->update(job->sync->client, &job->issue, patch, err))
		return false;
	if (patch->title)
		job->pending.sent.confirmed |= FIELD_BIT(FIELD_TITLE);
	if (patch->body)
		job->pending.sent.confirmed |= FIELD_BIT(FIELD_NOTES);
	check_kept(job, patch);
	if (job->merge.outgoing & FIELD_BIT(FIELD_ASSIGNEE))
		return send_assignee(job, err);
	return true;
}

/* The outgoing fields that the issue still lacks. */
static unsigned missing_fields(const struct job *job)
{
	const struct merge *merge = &job->merge;
	g_auto(Card) now = { 0 };

	issue_read(&now, job->sync->site, job->issue,
		   &(struct hints){ &merge->base, &merge->result, &merge->result });
	unsigned bits = card_differences(&now, &merge->result) & ~job->pending.sent.confirmed;
	if (!*merge->result.value[FIELD_ASSIGNEE] &&
	    !names_have(job->issue->assignees, merge->base.value[FIELD_ASSIGNEE]))
		bits &= ~FIELD_BIT(FIELD_ASSIGNEE);
	return bits;
}

bool send_changes(struct job *job)
{
	g_auto(Patch) patch = { 0 };
	g_autoptr(GError) error = NULL;

	make_patch(job, &patch);
	if (job->sync->caller->dry_run) {
		job->outcome->sent = job->merge.outgoing;
		return true;
	}
	if (!send_patch(job, &patch, &error))
		sync_outcome_problem(job->outcome, "%s", error->message);
	job->outcome->sent = job->merge.outgoing & ~missing_fields(job);
	return !error;
}
