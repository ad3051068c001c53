#include "board/merge/items.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "board/layout.h"
#include "board/merge/lost_comments.h"
#include "board/merge/members.h"
#include "board/merge/references.h"

/* Turns the ids that one version uses into what all versions can be compared by. */
struct version_translator {
	struct id_translator translator;
	const struct item_merge *merge;
	enum version version;
};

static const struct match *find_named(const struct version_translator *from, enum list_kind kind,
				      const char *id)
{
	const struct list_item *item =
		g_hash_table_lookup(from->merge->lists[kind].by_id[from->version], id);

	return item ? item->match : NULL;
}

static bool is_built_in(enum list_kind kind, const char *id)
{
	return id_number(span_of(id), list_forms[kind].letter) < list_forms[kind].first_number;
}

/* A task that only lost its dependency on a removed task does not count as changed. */
static const char *translate_to_key(const struct id_translator *translator, enum list_kind kind,
				    const char *id)
{
	const struct match *match =
		find_named((const struct version_translator *)translator, kind, id);

	if (!match || is_built_in(kind, id))
		return id;
	if (match->in[VERSION_BASE] && !(match->in[VERSION_OURS] && match->in[VERSION_THEIRS]))
		return NULL;
	return match->key;
}

static const char *translate_to_merged_id(const struct id_translator *translator,
					  enum list_kind kind, const char *id)
{
	const struct version_translator *from = (const struct version_translator *)translator;
	const struct match *match = find_named(from, kind, id);

	if (is_built_in(kind, id))
		return id;
	if (match)
		return match->id;
	/* It named nothing in its own version, and must not come to name the other side's item. */
	if (g_hash_table_contains(from->merge->lists[kind].taken, id))
		return NULL;
	return id;
}

/* NULL if that version lacks the item. */
static GString *translate(const struct item_merge *merge, const struct match *match,
			  enum version version, struct id_translator how)
{
	const struct version_translator translator = { how, merge, version };
	const struct list_item *item = match->in[version];

	if (!item)
		return NULL;

	GString *text = g_string_new_len(item->text.start, (gssize)item->text.len);
	if (item->id)
		references_translate(text, &translator.translator, merge->indent);
	return text;
}

static bool was_changed(const struct item_merge *merge, const struct match *match,
			enum version side)
{
	const struct id_translator to_key = { translate_to_key };
	g_autoptr(GString) before = translate(merge, match, VERSION_BASE, to_key);
	g_autoptr(GString) after = translate(merge, match, side, to_key);

	return !items_are_same(span_of_string(before), span_of_string(after));
}

static bool was_removed_by_one_side(const struct match *match)
{
	return match->in[VERSION_BASE] && !match->in[VERSION_OURS] != !match->in[VERSION_THEIRS];
}

static bool stays(const struct item_merge *merge, const struct match *match)
{
	if (!was_removed_by_one_side(match))
		return match_item(match) != NULL;
	return was_changed(merge, match, match->in[VERSION_OURS] ? VERSION_OURS : VERSION_THEIRS);
}

void items_remark_lost(GString *remarks, const char *owner, const GArray *lost)
{
	for (guint i = 0; i < lost->len; i++) {
		const struct lost_value *value = &g_array_index(lost, struct lost_value, i);
		g_autofree char *shown = merge_shown_line(value->text);
		g_string_append_printf(
			remarks, "both sides changed the %s of %s; the later change replaced: %s\n",
			value->member, owner, shown);
	}
}

static GString *merge_versions(const struct item_merge *merge, const struct match *match,
			       enum list_kind kind)
{
	static const char *const skipped[] = { "id", FORMER_IDS, NULL };
	const struct id_translator to_id = { translate_to_merged_id };
	g_autoptr(GString) base = translate(merge, match, VERSION_BASE, to_id);
	g_autoptr(GString) ours = translate(merge, match, VERSION_OURS, to_id);
	g_autoptr(GString) theirs = translate(merge, match, VERSION_THEIRS, to_id);

	if (!ours)
		return g_steal_pointer(&theirs);
	if (!theirs || json_same(span_of_string(ours), span_of_string(theirs)))
		return g_steal_pointer(&ours);
	if (base && json_same(span_of_string(ours), span_of_string(base)))
		return g_steal_pointer(&theirs);

	const struct object_merge versions = {
		{ base ? span_of_string(base) : span_of(NULL), span_of_string(ours),
		  span_of_string(theirs) },
		skipped,
		merge->indent,
	};
	g_autoptr(GArray) lost = lost_values_new();
	GString *text = members_merge(&versions, lost);
	items_remark_lost(merge->remarks, match->id, lost);
	if (kind == LIST_TASKS)
		lost_comments_add(text, lost, merge->indent);
	return text;
}

void item_advance_time(GString *row, const char *indent)
{
	g_autofree char *text = json_span_name(span_get(span_of_string(row), "updatedAt"));
	gint64 time;

	if (!text || !clock_parse(text, &time))
		return;

	g_autofree char *later = clock_format(time + 1);
	g_autoptr(cJSON) value = cJSON_CreateString(later);
	row_set_member(row, "updatedAt", value, indent);
}

static void write_ids(const struct item_merge *merge, const struct match *match)
{
	g_autoptr(cJSON) former = match_former_ids(match);
	g_autoptr(cJSON) id = cJSON_CreateString(match->id);

	if (!former->child)
		return;
	row_set_member(match->merged, "id", id, merge->indent);
	row_set_member(match->merged, FORMER_IDS, former, merge->indent);
	/*
	 * Every edit of a task rewrites its time. With another time here, plain git cannot apply an
	 * edit that was made under the old id to the task that has that id now.
	 */
	if (match->lost_id)
		item_advance_time(match->merged, merge->indent);
}

/* How a remark names the item: by its label, or by `unlabelled` if it has none. The caller frees.
 */
static char *name_in_remark(const struct match *match, const char *unlabelled)
{
	g_autofree char *label = merge_shown_line(match_item(match)->label);

	if (text_empty(label))
		return g_strdup(unlabelled);
	return g_strdup_printf("'%s'", label);
}

static void finish_match(struct item_merge *merge, struct match *match, enum list_kind kind)
{
	match->merged = merge_versions(merge, match, kind);
	if (!match->id)
		return;
	write_ids(merge, match);
	row_keep_remote_last(match->merged, match_item(match)->text, merge->indent);

	if (match->lost_id) {
		g_autofree char *name = name_in_remark(match, "the newer one");
		g_string_append_printf(merge->remarks, "both sides made a %s, so %s is now %s\n",
				       match->lost_id, name, match->id);
		merge->renumbered = true;
	}
	if (was_removed_by_one_side(match)) {
		g_autofree char *name = name_in_remark(match, "");
		g_string_append_printf(
			merge->remarks,
			"one side removed %s%s%s and the other changed it, so it stays\n",
			match->id, *name ? " " : "", name);
	}
}

static bool is_text_of(const struct match *match, enum version side)
{
	return match->in[side] && span_same(span_of_string(match->merged), match->in[side]->text);
}

/* The merged file has the style of our version, whose own rows stay as they are. */
static void lay_out(const struct item_merge *merge, const struct match *match)
{
	const struct board *ours = merge->boards[VERSION_OURS];

	if (is_text_of(match, VERSION_OURS))
		return;
	if (is_text_of(match, VERSION_THEIRS) &&
	    layout_is_same(ours, merge->boards[VERSION_THEIRS]))
		return;
	layout_apply(ours, match->merged, 2);
}

static void drop_removed_copies(struct item_merge *merge, enum list_kind kind)
{
	const GPtrArray *matches = merge->lists[kind].matches;

	for (guint i = 0; i < matches->len; i++) {
		struct match *match = matches->pdata[i];
		if (!match->removed_as_copy)
			continue;

		g_autofree char *name =
			name_in_remark(match, text_or(match_item(match)->id, "an item"));
		match->stays = false;
		g_string_append_printf(merge->remarks,
				       "both sides had %s from copies of one commit, and one "
				       "removed it, so it stays removed\n",
				       name);
	}
}

/* Tasks name plans and rules, so each step is done for all lists before the next begins. */
void items_merge(struct item_merge *merge)
{
	for (int kind = 0; kind < LIST_COUNT; kind++)
		matching_match(&merge->lists[kind]);
	for (int kind = 0; kind < LIST_COUNT; kind++) {
		const GPtrArray *matches = merge->lists[kind].matches;
		for (guint i = 0; i < matches->len; i++) {
			struct match *match = matches->pdata[i];
			match->stays = stays(merge, match);
		}
	}
	if (merge->history)
		copies_find_removed(merge->lists, merge->boards, merge->history);
	for (int kind = 0; kind < LIST_COUNT; kind++) {
		drop_removed_copies(merge, kind);
		matching_assign_ids(&merge->lists[kind]);
	}
	for (int kind = 0; kind < LIST_COUNT; kind++) {
		const GPtrArray *matches = merge->lists[kind].matches;
		for (guint i = 0; i < matches->len; i++) {
			struct match *match = matches->pdata[i];
			if (!match->stays)
				continue;
			finish_match(merge, match, kind);
			lay_out(merge, match);
		}
	}
}
