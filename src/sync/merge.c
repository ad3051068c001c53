#include "sync/merge.h"

#include "base/clock.h"
#include "base/text.h"

/* A tag is there after the merge if both have it, or if the side that has it added it. */
static char **merge_tags(char *const *base, char *const *ours, char *const *theirs)
{
	g_auto(GStrv) removed = names_without(base, theirs);
	g_auto(GStrv) added = names_without(theirs, base);
	char **tags = names_without(ours, removed);

	for (char **tag = added; *tag; tag++)
		names_add(&tags, *tag);
	return tags;
}

static void credit_tags(struct card *base, const struct card *sent, const struct card *remote)
{
	g_auto(GStrv) before = base->tags;

	base->tags = g_new0(char *, 1);
	for (char **tag = before; *tag; tag++)
		if (names_have(sent->tags, *tag) || names_have(remote->tags, *tag))
			names_add(&base->tags, *tag);
	for (char **tag = sent->tags; *tag; tag++)
		if (names_have(remote->tags, *tag))
			names_add(&base->tags, *tag);
}

/* Moves the base over what arrived of our own write, so that it is not taken for their change. */
static void credit(struct card *base, const struct attempt *attempt, const struct card *remote)
{
	const unsigned moved = card_differences(base, remote);
	unsigned arrived = ~card_differences(&attempt->sent, remote) | (attempt->confirmed & moved);

	/* Taking our assignee off may leave someone else's in view. */
	if (!*attempt->sent.value[FIELD_ASSIGNEE])
		arrived |= moved & FIELD_BIT(FIELD_ASSIGNEE);
	for (enum card_field field = 0; field < FIELD_TAGS; field++)
		if (arrived & FIELD_BIT(field))
			card_set(base, field, attempt->sent.value[field]);
	credit_tags(base, &attempt->sent, remote);
}

static bool issue_is_newer(const struct merge_input *input)
{
	gint64 edited = 0;

	clock_parse(text_or(input->task->updated_at, ""), &edited);
	return input->issue->updated > edited;
}

void merge_run(struct merge *merge, const struct merge_input *input)
{
	const struct attempt *attempt = input->attempt;
	const struct hints hints = { input->base, &merge->local, attempt ? &attempt->sent : NULL };
	g_auto(Card) base = { 0 };
	g_auto(Card) local = { 0 };

	card_of_task(&merge->local, input->task);
	const unsigned doubled = issue_read(&merge->remote, input->site, input->issue, &hints);
	card_marks(&local, &merge->local);
	card_marks(&merge->base, &merge->remote);
	card_copy(&base, input->base);
	if (attempt)
		credit(&base, attempt, &merge->base);

	const unsigned apart = card_differences(&local, &merge->base) & ~FIELD_BIT(FIELD_TAGS);
	const unsigned ours = apart & card_differences(&local, &base);
	const unsigned theirs = apart & card_differences(&merge->base, &base);
	/* Two people assigned to an issue that had nobody are no conflict: it can have both. */
	const unsigned joint = *base.value[FIELD_ASSIGNEE] ? 0 : ours & FIELD_BIT(FIELD_ASSIGNEE);
	merge->conflicts = ours & theirs & ~joint;
	const unsigned taken = (theirs & ~ours) | (issue_is_newer(input) ? merge->conflicts : 0);

	card_copy(&merge->result, &merge->local);
	for (enum card_field field = 0; field < FIELD_TAGS; field++) {
		if (taken & FIELD_BIT(field))
			card_set(&merge->result, field, merge->remote.value[field]);
		/* Until the extra label is off, the old base is what tells the two apart. */
		if ((doubled | joint) & FIELD_BIT(field))
			card_set(&merge->base, field, base.value[field]);
	}
	g_strfreev(merge->result.tags);
	merge->result.tags = merge_tags(base.tags, merge->local.tags, merge->remote.tags);
	merge->incoming = card_differences(&merge->result, &merge->local);
	merge->outgoing = card_differences(&merge->result, &merge->remote) | doubled;
}

void merge_clear(struct merge *merge)
{
	card_clear(&merge->local);
	card_clear(&merge->remote);
	card_clear(&merge->result);
	card_clear(&merge->base);
	*merge = (struct merge){ 0 };
}

cJSON *merge_edits(const struct merge *merge)
{
	cJSON *edits = card_json(&merge->result);

	for (enum card_field field = 0; field <= FIELD_TAGS; field++)
		if (!(merge->incoming & FIELD_BIT(field)))
			json_set(edits, card_field_names[field], NULL);
	return edits;
}

cJSON *merge_losers(const struct merge *merge)
{
	cJSON *losers = cJSON_CreateObject();

	for (enum card_field field = 0; field < FIELD_TAGS; field++) {
		const struct card *loser =
			merge->incoming & FIELD_BIT(field) ? &merge->local : &merge->remote;
		if (merge->conflicts & FIELD_BIT(field))
			json_set_string(losers, card_field_names[field], loser->value[field]);
	}
	return losers;
}
