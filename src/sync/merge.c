#include "sync/merge.h"

#include "base/clock.h"
#include "base/text.h"

/* A tag survives the merge if both sides have it, or if one side added it. */
static char **merge_tags(char *const *base, char *const *ours, char *const *theirs)
{
	g_auto(GStrv) removed = names_without(base, theirs);
	g_auto(GStrv) added = names_without(theirs, base);
	char **tags = names_without(ours, removed);

	for (char **tag = added; *tag; tag++)
		names_add(&tags, *tag);
	return tags;
}

static void advance_base_tags(struct card *base, const struct card *sent, const struct card *remote)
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

/* Adds to the base what arrived of our own write, so that it is not taken for the issue's change.
 */
static void advance_base(struct card *base, const struct sent_fields *sent,
			 const struct card *remote)
{
	const unsigned changed = card_differences(base, remote);
	unsigned arrived = ~card_differences(&sent->marks, remote) | (sent->confirmed & changed);

	/* After our assignee is taken off, the issue may show another one in place of none. */
	if (!*sent->marks.value[FIELD_ASSIGNEE])
		arrived |= changed & FIELD_BIT(FIELD_ASSIGNEE);
	for (enum card_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		if (arrived & FIELD_BIT(field))
			card_set(base, field, sent->marks.value[field]);
	advance_base_tags(base, &sent->marks, remote);
}

static bool issue_is_newer(const struct merge_input *input)
{
	gint64 edited = 0;

	clock_parse(text_or(input->task->updated_at, ""), &edited);
	return input->issue->updated > edited;
}

void merge_run(struct merge *merge, const struct merge_input *input)
{
	struct hints hints = { .base = input->base, .local = &merge->local };
	g_auto(Card) base = { 0 };
	g_auto(Card) local = { 0 };

	if (input->sent)
		hints.sent = &input->sent->marks;
	card_of_task(&merge->local, input->task);
	const unsigned doubled = issue_read(&merge->remote, input->site, input->issue, &hints);
	card_marks(&local, &merge->local);
	card_marks(&merge->base, &merge->remote);
	card_copy(&base, input->base);
	if (input->sent)
		advance_base(&base, input->sent, &merge->base);

	const unsigned apart = card_differences(&local, &merge->base) & ~FIELD_BIT(FIELD_TAGS);
	const unsigned ours = apart & card_differences(&local, &base);
	const unsigned theirs = apart & card_differences(&merge->base, &base);
	/* If both sides assigned someone where there was nobody, the issue can have both. */
	unsigned joint = 0;
	if (!*base.value[FIELD_ASSIGNEE])
		joint = ours & FIELD_BIT(FIELD_ASSIGNEE);
	merge->conflicts = ours & theirs & ~joint;
	unsigned taken = theirs & ~ours;
	if (issue_is_newer(input))
		taken |= merge->conflicts;

	card_copy(&merge->result, &merge->local);
	for (enum card_field field = 0; field < SYNCED_VALUE_COUNT; field++) {
		if (taken & FIELD_BIT(field))
			card_set(&merge->result, field, merge->remote.value[field]);
		/* While the issue has two values, only the old base tells which one is new. */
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

	for (enum card_field field = 0; field < SYNCED_FIELD_COUNT; field++)
		if (!(merge->incoming & FIELD_BIT(field)))
			json_set(edits, card_field_names[field], NULL);
	return edits;
}

void merge_collect_conflicts(const struct merge *merge, struct conflict_values *values)
{
	for (enum card_field field = 0; field < SYNCED_VALUE_COUNT; field++) {
		if (!(merge->conflicts & FIELD_BIT(field)))
			continue;
		const bool issue_won = merge->incoming & FIELD_BIT(field);
		const struct card *loser = issue_won ? &merge->local : &merge->remote;
		text_take(&values->lost[field], g_strdup(loser->value[field]));
	}
}

bool conflict_values_empty(const struct conflict_values *values)
{
	for (enum card_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		if (values->lost[field])
			return false;
	return true;
}

void conflict_values_clear(struct conflict_values *values)
{
	for (enum card_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		g_clear_pointer(&values->lost[field], g_free);
}
