/* The writes of a job: what can be sent, sending it, and checking that it was kept. */
#include "sync/job.h"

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
	job_problem(job, "the title has %zu characters, and %s takes 1 to %zu; change it", length,
		    provider->title, provider->max_title);
	return NULL;
}

static char *body_for(struct job *job, const struct card *card)
{
	const struct provider *provider = job->sync->site->provider;
	g_autofree char *body = issue_body(job->sync->site, card->value[FIELD_NOTES], job->key);
	const size_t chars = (size_t)g_utf8_strlen(body, -1), bytes = strlen(body);

	if (chars > provider->max_body_chars)
		job_problem(job, "the notes are too long for %s; shorten them by %zu characters",
			    provider->title, chars - provider->max_body_chars);
	else if (bytes > provider->max_body_bytes)
		job_problem(job, "the notes are too long for %s; shorten them by %zu bytes",
			    provider->title, bytes - provider->max_body_bytes);
	else
		return g_steal_pointer(&body);
	return NULL;
}

static void check_tags(struct job *job, const struct card *card)
{
	const struct site *site = job->sync->site;

	for (char **tag = card->tags; *tag; tag++)
		if (!issue_is_tag(site, *tag))
			job_problem(job, "the tag '%s' cannot be a label (%s); rename it", *tag,
				    site->provider->label_fits(*tag) ? "the name is reserved"
								     : site->provider->label_rule);
}

bool job_intend(struct job *job, const struct card *card, GError **err)
{
	struct ledger *ledger = job->sync->ledger;

	card_clear(&job->intent.attempt.sent);
	job->intent =
		(struct intent){ job->issue ? job->issue->number : 0, ledger_last_number(ledger) };
	card_marks(&job->intent.attempt.sent, card);
	job->intended = true;
	return intent_save(ledger, job->key, &job->intent, err);
}

bool job_create(struct job *job, GError **err)
{
	g_auto(Card) card = { 0 };
	g_auto(Patch) patch = { 0 };

	card_of_task(&card, job->task);
	patch.title = title_for(job, &card);
	patch.body = body_for(job, &card);
	patch.add_labels = issue_labels_for(job->sync->site, &card);
	if (job->sync->caller->dry_run)
		check_tags(job, &card);
	if (!patch.title || !patch.body || job->sync->caller->dry_run)
		return true;
	if (!job_intend(job, &card, err))
		return false;
	job->issue =
		client_create(job->sync->client, patch.title, patch.body, patch.add_labels, err);
	job->intent.attempt.confirmed = TEXT_BITS;
	return job->issue != NULL;
}

static bool needs_body(const struct job *job)
{
	g_autofree char *anchor = issue_anchor(job->issue);

	/* GitLab takes commands out of the stored text at any write, unless they are disarmed. */
	return (job->merge.outgoing & FIELD_BIT(FIELD_NOTES)) ||
	       (job->mode >= SYNC_PUSH && !text_is(anchor, job->key)) ||
	       issue_has_command(job->sync->site, job->issue);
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
		job_problem(job, "%s dropped the label %s; the token in $%s may lack permission",
			    site->provider->title, names, site->token_env);
	for (char **label = patch->remove_labels; *label; label++)
		if (names_have(issue->labels, *label))
			job_problem(job,
				    "%s kept the label %s; the token in $%s may lack permission",
				    site->provider->title, *label, site->token_env);
	if (patch->state != STATE_KEEP && issue->closed != (patch->state == STATE_CLOSE))
		job_problem(job, "%s left the issue %s; the token in $%s may lack permission",
			    site->provider->title, issue->closed ? "closed" : "open",
			    site->token_env);
}

static bool send_assignee(struct job *job, GError **err)
{
	const struct site *site = job->sync->site;
	const char *login = job->merge.result.value[FIELD_ASSIGNEE];
	const char *former = job->merge.base.value[FIELD_ASSIGNEE];

	if (!site->provider->assign(job->sync->client, &job->issue, login, former, err))
		return false;
	if ((*login && !names_have(job->issue->assignees, login)) ||
	    names_have(job->issue->assignees, former))
		job_problem(
			job,
			"%s dropped the change of assignee; the token in $%s may lack permission",
			site->provider->title, site->token_env);
	return true;
}

static bool send_patch(struct job *job, const struct patch *patch, GError **err)
{
	if (!job_intend(job, &job->merge.result, err) ||
	    !job->sync->site->provider->update(job->sync->client, &job->issue, patch, err))
		return false;
	job->intent.attempt.confirmed = (patch->title ? FIELD_BIT(FIELD_TITLE) : 0) |
					(patch->body ? FIELD_BIT(FIELD_NOTES) : 0);
	check_kept(job, patch);
	return !(job->merge.outgoing & FIELD_BIT(FIELD_ASSIGNEE)) || send_assignee(job, err);
}

/* The outgoing fields that the issue still lacks. */
static unsigned missing(const struct job *job)
{
	const struct merge *merge = &job->merge;
	g_auto(Card) now = { 0 };

	issue_read(&now, job->sync->site, job->issue,
		   &(struct hints){ &merge->base, &merge->result, &merge->result });
	unsigned bits = card_differences(&now, &merge->result) & ~job->intent.attempt.confirmed;
	if (!*merge->result.value[FIELD_ASSIGNEE] &&
	    !names_have(job->issue->assignees, merge->base.value[FIELD_ASSIGNEE]))
		bits &= ~FIELD_BIT(FIELD_ASSIGNEE);
	return bits;
}

bool job_send(struct job *job)
{
	g_auto(Patch) patch = { 0 };
	g_autoptr(GError) error = NULL;

	make_patch(job, &patch);
	if (job->sync->caller->dry_run) {
		job->outcome->sent = job->merge.outgoing;
		return true;
	}
	if (!send_patch(job, &patch, &error))
		job_problem(job, "%s", error->message);
	job->outcome->sent = job->merge.outgoing & ~missing(job);
	return !error;
}
