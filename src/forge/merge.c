#include "forge/merge.h"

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

static void advance_base_tags(struct synced_fields *base, const struct synced_fields *sent,
			      const struct synced_fields *remote)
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

/* Adds to the base what arrived of our own write, so that it counts as no change of theirs. */
static void advance_base(struct synced_fields *base, const struct sent_fields *sent,
			 const struct synced_fields *remote)
{
	const unsigned changed = synced_fields_differences(base, remote);
	unsigned arrived =
		~synced_fields_differences(&sent->marks, remote) | (sent->confirmed & changed);

	/* After our assignee is taken off, the issue may show another one in place of none. */
	if (!*sent->marks.value[SYNCED_ASSIGNEE])
		arrived |= changed & SYNCED_BIT(SYNCED_ASSIGNEE);
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		if (arrived & SYNCED_BIT(field))
			synced_fields_set(base, field, sent->marks.value[field]);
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
	struct issue_hints hints = { .base = input->base, .local = &merge->local };
	g_auto(SyncedFields) base = { 0 };
	g_auto(SyncedFields) local = { 0 };

	if (input->sent)
		hints.sent = &input->sent->marks;
	synced_fields_of_task(&merge->local, input->task);
	const unsigned doubled =
		issue_read(&merge->remote, input->repository, input->issue, &hints);
	synced_fields_marks(&local, &merge->local);
	synced_fields_marks(&merge->base, &merge->remote);
	synced_fields_copy(&base, input->base);
	if (input->sent)
		advance_base(&base, input->sent, &merge->base);

	const unsigned apart =
		synced_fields_differences(&local, &merge->base) & ~SYNCED_BIT(SYNCED_TAGS);
	const unsigned ours = apart & synced_fields_differences(&local, &base);
	const unsigned theirs = apart & synced_fields_differences(&merge->base, &base);
	/* If both sides assigned someone where there was nobody, the issue can have both. */
	unsigned joint = 0;
	if (!*base.value[SYNCED_ASSIGNEE])
		joint = ours & SYNCED_BIT(SYNCED_ASSIGNEE);
	merge->conflicts = ours & theirs & ~joint;
	unsigned taken = theirs & ~ours;
	if (issue_is_newer(input))
		taken |= merge->conflicts;

	synced_fields_copy(&merge->result, &merge->local);
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++) {
		if (taken & SYNCED_BIT(field))
			synced_fields_set(&merge->result, field, merge->remote.value[field]);
		/* While the issue has two values, only the old base tells which one is new. */
		if ((doubled | joint) & SYNCED_BIT(field))
			synced_fields_set(&merge->base, field, base.value[field]);
	}
	g_strfreev(merge->result.tags);
	merge->result.tags = merge_tags(base.tags, merge->local.tags, merge->remote.tags);
	merge->incoming = synced_fields_differences(&merge->result, &merge->local);
	merge->outgoing = synced_fields_differences(&merge->result, &merge->remote) | doubled;
}

void merge_clear(struct merge *merge)
{
	synced_fields_clear(&merge->local);
	synced_fields_clear(&merge->remote);
	synced_fields_clear(&merge->result);
	synced_fields_clear(&merge->base);
	*merge = (struct merge){ 0 };
}

cJSON *merge_edits(const struct merge *merge)
{
	cJSON *edits = synced_fields_json(&merge->result);

	for (enum synced_field field = 0; field < SYNCED_FIELD_COUNT; field++)
		if (!(merge->incoming & SYNCED_BIT(field)))
			json_set(edits, synced_field_names[field], NULL);
	return edits;
}

void merge_collect_conflicts(const struct merge *merge, struct conflict_values *values)
{
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++) {
		if (!(merge->conflicts & SYNCED_BIT(field)))
			continue;
		const bool issue_won = merge->incoming & SYNCED_BIT(field);
		const struct synced_fields *loser = issue_won ? &merge->local : &merge->remote;
		text_take(&values->lost[field], g_strdup(loser->value[field]));
	}
}

bool conflict_values_empty(const struct conflict_values *values)
{
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		if (values->lost[field])
			return false;
	return true;
}

void conflict_values_clear(struct conflict_values *values)
{
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		g_clear_pointer(&values->lost[field], g_free);
}
