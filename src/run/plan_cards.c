#include "run/plan_cards.h"

#include "base/file.h"
#include "base/text.h"
#include "plan/rules.h"
#include "run/rule_store.h"

/* The member of a plan's entry that says how its rev is made. */
#define REV_VERSION "revVersion"

/*
 * Journals hold the revs that were approved, so a plan keeps the kind of rev that it began with.
 * An entry without that member has the first kind.
 */
enum rev_version {
	REV_OF_TEXT = 1,
	REV_OF_VALUES = 2, /* no other spelling of the board's JSON changes it */
};

static cJSON *read_entries(const struct board *board)
{
	g_autoptr(cJSON) list = board_member(board, "plans");

	if (!cJSON_IsArray(list))
		return cJSON_CreateArray();
	return g_steal_pointer(&list);
}

struct plan_entry {
	struct span text;
	cJSON *json; /* once it has been read */
};

struct plan_rows {
	size_t first, end; /* its cards are among these rows */
	GPtrArray *ids;	   /* of its cards, once they have been listed */
	char *rev;	   /* once it is known */
};

static void entry_free(void *data)
{
	cJSON_Delete(((struct plan_entry *)data)->json);
	g_free(data);
}

static void plan_rows_free(void *data)
{
	struct plan_rows *group = data;

	g_clear_pointer(&group->ids, g_ptr_array_unref);
	g_free(group->rev);
	g_free(group);
}

struct board_plans *plans_new(const struct board *board)
{
	struct board_plans *plans = g_new0(struct board_plans, 1);

	plans->board = board_ref(board);
	return plans;
}

void plans_free(struct board_plans *plans)
{
	if (!plans)
		return;
	g_clear_pointer(&plans->groups, g_hash_table_unref);
	g_clear_pointer(&plans->entries, g_hash_table_unref);
	cJSON_Delete(plans->rules);
	board_unref(plans->board);
	g_free(plans);
}

static GHashTable *entries_of(struct board_plans *plans)
{
	if (plans->entries)
		return plans->entries;
	const struct span list = board_member_text(plans->board, "plans");
	struct scan scan = scan_of(list.start ? list : span_of("[]"));

	plans->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
	for (scan_enter(&scan, '['); scan_item(&scan);) {
		const struct plan_entry entry = { scan_value(&scan) };
		char *id = json_span_text(span_get(entry.text, "id"));
		if (id)
			g_hash_table_insert(plans->entries, id, g_memdup2(&entry, sizeof(entry)));
	}
	return plans->entries;
}

const cJSON *plans_entry(struct board_plans *plans, const char *id)
{
	struct plan_entry *entry = g_hash_table_lookup(entries_of(plans), id);

	if (!entry)
		return NULL;
	if (!entry->json)
		entry->json = json_parse(entry->text, NULL);
	return entry->json;
}

GPtrArray *plans_ids(struct board_plans *plans)
{
	GPtrArray *ids = g_ptr_array_new();
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, entries_of(plans));
	for (void *id; g_hash_table_iter_next(&iter, &id, NULL);)
		g_ptr_array_add(ids, id);
	return ids;
}

GPtrArray *plans_unfinished(struct board_plans *plans)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *ids = g_ptr_array_new();

	for (size_t row = 0; row < board_rows(plans->board); row++) {
		const struct row_summary *summary = board_row_summary(plans->board, row);
		if (summary && summary->plan && summary->status != STATUS_DONE &&
		    g_hash_table_add(seen, (char *)summary->plan))
			g_ptr_array_add(ids, (char *)summary->plan);
	}
	return ids;
}

static const char *plan_at(const struct board *board, size_t row)
{
	const struct row_summary *summary = board_row_summary(board, row);

	return summary ? summary->plan : NULL;
}

static struct plan_rows *plan_rows_of(const struct board_plans *plans, const char *id, size_t first)
{
	struct plan_rows *group = g_hash_table_lookup(plans->groups, id);

	if (!group) {
		group = g_memdup2(&(struct plan_rows){ first }, sizeof(*group));
		g_hash_table_insert(plans->groups, g_strdup(id), group);
	}
	return group;
}

static struct plan_rows *group_of(struct board_plans *plans, const char *id)
{
	const struct board *board = plans->board;

	if (!plans->groups) {
		plans->groups =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, plan_rows_free);
		for (size_t row = 0; row < board_rows(board); row++)
			if (plan_at(board, row))
				plan_rows_of(plans, plan_at(board, row), row)->end = row + 1;
	}
	struct plan_rows *group = plan_rows_of(plans, id, 0);
	if (!group->ids) {
		group->ids = g_ptr_array_new();
		for (size_t row = group->first; row < group->end; row++)
			if (text_is(plan_at(board, row), id))
				g_ptr_array_add(group->ids, (char *)board_id_at(board, row));
	}
	return group;
}

const GPtrArray *plans_card_ids(struct board_plans *plans, const char *id)
{
	return group_of(plans, id)->ids;
}

typedef const struct task Card;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Card, task_unref)

/* Unlike board_find(), this does not leave each card of a large plan decoded on the board. */
static const struct task *read_card(const struct board *board, const char *id)
{
	return task_read(board_row_text(board, id), id);
}

cJSON *card_extra_fields(const struct task *card)
{
	return json_parse(span_of(text_or(card->extra, "{}")), NULL);
}

/* Only the rules that reach one of its briefs are part of a plan. */
static cJSON *rules_of(struct board_plans *plans, const GPtrArray *ids)
{
	cJSON *used = cJSON_CreateArray();
	g_autoptr(cJSON) choosers = cJSON_CreateArray();
	const cJSON *rule;

	if (!plans->rules)
		plans->rules = rule_store_of_board(plans->board);
	for (guint i = 0; i < ids->len; i++) {
		const struct span row = board_row_text(plans->board, ids->pdata[i]);
		if (!span_may_have_member(row, "rules") && !span_may_have_member(row, "kbLevels"))
			continue;
		g_autoptr(Card) card = read_card(plans->board, ids->pdata[i]);
		cJSON_AddItemToArray(choosers, card_extra_fields(card));
	}
	cJSON_ArrayForEach(rule, plans->rules) {
		const gint64 level = json_int(rule, "level", 0);
		bool applies = level == 2 && rule_applies(rule, NULL);
		for (const cJSON *card = choosers->child; level > 2 && !applies && card;
		     card = card->next)
			applies = rule_applies(rule, card);
		if (applies)
			cJSON_AddItemToArray(used, cJSON_Duplicate(rule, true));
	}
	return used;
}

static void append_part(GString *content, const char *text)
{
	g_string_append(content, text_or(text, ""));
	g_string_append_c(content, '\0');
}

static void append_json(GString *content, const char *json, enum rev_version version)
{
	if (version == REV_OF_VALUES)
		json_append_canonical(content, span_of(json));
	else
		g_string_append(content, text_or(json, ""));
}

/* What an approval covers of a card. */
static GString *card_content(const struct board *board, const char *id, enum rev_version version)
{
	g_autoptr(Card) card = read_card(board, id);
	const char *const parts[] = { card->id, card->created_at, card->title, card->notes };
	GString *content = g_string_new(NULL);

	for (size_t part = 0; part < COUNT(parts); part++)
		append_part(content, parts[part]);
	append_json(content, card->extra, version);
	g_string_append_c(content, '\0');
	for (char **dependency = card->depends_on; *dependency; dependency++)
		append_part(content, *dependency);
	append_part(content, "");
	return content;
}

static enum rev_version rev_version_of(const cJSON *entry)
{
	if (json_int(entry, REV_VERSION, REV_OF_TEXT) == REV_OF_VALUES)
		return REV_OF_VALUES;
	return REV_OF_TEXT;
}

static char *hash_plan(struct board_plans *plans, const cJSON *entry, const GPtrArray *ids)
{
	const enum rev_version version = rev_version_of(entry);
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autoptr(cJSON) rules = rules_of(plans, ids);
	g_autofree char *entry_text = json_print(entry);
	g_autofree char *rules_text = json_print(rules);
	g_autoptr(GString) head = g_string_new(NULL);

	append_json(head, entry_text, version);
	append_json(head, rules_text, version);
	g_checksum_update(sum, (const guchar *)head->str, (gssize)head->len + 1);
	for (guint i = 0; i < ids->len; i++) {
		g_autoptr(GString) content = card_content(plans->board, ids->pdata[i], version);
		g_checksum_update(sum, (const guchar *)content->str, (gssize)content->len);
	}
	return g_strndup(g_checksum_get_string(sum), 24);
}

char *plans_rev(struct board_plans *plans, const char *id)
{
	const cJSON *entry = plans_entry(plans, id);

	if (!entry)
		return NULL;

	struct plan_rows *group = group_of(plans, id);
	if (!group->rev)
		group->rev = hash_plan(plans, entry, group->ids);
	return g_strdup(group->rev);
}

static bool is_same_card(const struct board *board, const struct board *older, const char *id)
{
	if (span_same(board_row_text(board, id), board_row_text(older, id)))
		return true;

	/* What is the same as text has the same rev of either kind. */
	g_autoptr(GString) now = card_content(board, id, REV_OF_TEXT);
	g_autoptr(GString) before = card_content(older, id, REV_OF_TEXT);
	return g_string_equal(now, before);
}

static bool is_same_plan(struct board_plans *plans, struct board_plans *older, const char *id)
{
	const struct plan_entry *entry = g_hash_table_lookup(entries_of(plans), id);
	const struct plan_entry *old_entry = g_hash_table_lookup(entries_of(older), id);
	const GPtrArray *ids = plans_card_ids(plans, id), *old_ids = plans_card_ids(older, id);

	if (!entry || !span_same(entry->text, old_entry->text) || ids->len != old_ids->len)
		return false;
	for (guint i = 0; i < ids->len; i++)
		if (!text_is(ids->pdata[i], old_ids->pdata[i]) ||
		    !is_same_card(plans->board, older->board, ids->pdata[i]))
			return false;
	return true;
}

void plans_inherit_revs(struct board_plans *plans, struct board_plans *older)
{
	GHashTableIter iter;

	/* A transaction's board may have been changed after its revs were taken. */
	if (!older || !older->groups || board_changes(older->board)->len > 0)
		return;
	if (!span_same(board_member_text(plans->board, "rules"),
		       board_member_text(older->board, "rules")))
		return;
	g_hash_table_iter_init(&iter, older->groups);
	for (void *id, *value; g_hash_table_iter_next(&iter, &id, &value);) {
		const struct plan_rows *old = value;
		if (old->rev && is_same_plan(plans, older, id))
			text_take(&group_of(plans, id)->rev, g_strdup(old->rev));
	}
}

static bool is_in_plan(const struct board *board, const char *id, const char *plan)
{
	const struct row_summary *card = board_find_summary(board, id);

	return card && text_is(card->plan, plan);
}

static cJSON *task_of(const struct board *board, const char *card_id)
{
	g_autoptr(Card) card = read_card(board, card_id);
	cJSON *task = card_extra_fields(card);

	json_set_string(task, "id", card->id);
	json_set_string(task, "title", card->title);
	json_set_string(task, "createdAt", text_or(card->created_at, "unknown"));
	json_set_string(task, "priority", priority_names[card->priority]);
	if (json_has(task, "prompt") || json_has(task, "run"))
		json_set(task, "notes", NULL);
	else
		json_set_string(task, "notes", card->notes);
	json_set(task, "waitsFor", NULL);
	for (char **id = card->depends_on; *id; id++) {
		const bool in_same_plan = is_in_plan(board, *id, card->plan);
		json_push(task, in_same_plan ? "dependsOn" : "waitsFor", cJSON_CreateString(*id));
	}
	return task;
}

bool plans_check_rules(const struct plan *plan, const cJSON *rules, GError **err)
{
	const cJSON *id;

	for (const struct task_spec *spec = plan->tasks; spec < plan->tasks + plan->count; spec++)
		cJSON_ArrayForEach(id, json_get(spec->json, "rules"))
			if (!rules_find(rules, id->valuestring))
				return fail(err, ERR_FAILED,
					    "task '%s': unknown rule '%s'; 'rules' lists them",
					    spec->key, id->valuestring);
	return true;
}

static bool check_base(const struct plan *plan, GError **err)
{
	if (plan->base.ref && !plan->base.commit)
		return fail(err, ERR_FAILED,
			    "its base '%s' needs a baseCommit, the whole id of that commit",
			    plan->base.ref);
	return true;
}

struct plan *plans_read(struct board_plans *plans, const char *id, GError **err)
{
	g_autoptr(cJSON) head = cJSON_Duplicate(plans_entry(plans, id), true);
	g_autofree char *rev = plans_rev(plans, id);
	const GPtrArray *ids = plans_card_ids(plans, id);
	struct plan_builder builder;

	if (!head)
		return fail_null(err, ERR_FAILED, "there is no plan %s on this board", id);
	if (!ids->len)
		return fail_null(err, ERR_FAILED, "%s has no tasks left", id);
	json_set(head, "boardRules", rules_of(plans, ids));
	json_set_string(head, "rev", rev);
	if (!plan_begin(&builder, head, ids->len, err))
		return NULL;
	for (guint i = 0; i < ids->len; i++) {
		g_autoptr(cJSON) task = task_of(plans->board, ids->pdata[i]);
		plan_add(&builder, task);
	}

	struct plan *plan = plan_end(&builder, err);
	if (!plan || (plans_check_rules(plan, plans->rules, err) && check_base(plan, err)))
		return plan;
	plan_unref(plan);
	return NULL;
}

char *plans_issue(const struct workspace *workspace, const struct board *board, GError **err)
{
	g_autoptr(BoardPlans) plans = plans_new(board);
	g_autoptr(GPtrArray) ids = plans_ids(plans);
	gint64 last = store_issued(workspace->store, 'P');

	for (guint i = 0; i < ids->len; i++)
		last = MAX(last, id_number(span_of(ids->pdata[i]), 'P'));
	if (!store_note_issued(workspace->store, 'P', last + 1, err))
		return NULL;
	return g_strdup_printf("P-%" G_GINT64_FORMAT, last + 1);
}

void plans_change_entry(struct board *board, const char *id, const cJSON *fields)
{
	g_autoptr(cJSON) entries = read_entries(board);
	cJSON *entry = (cJSON *)rules_find(entries, id);
	const cJSON *field;

	if (!entry) {
		entry = json_object("id", id, NULL);
		json_set_int(entry, REV_VERSION, REV_OF_VALUES);
		cJSON_AddItemToArray(entries, entry);
	}
	cJSON_ArrayForEach(field, fields) {
		/* For this one flag, false differs from what holds without it. */
		const bool keeps_false = text_is(field->string, "parallelWrites");
		if (cJSON_IsNull(field) || (cJSON_IsFalse(field) && !keeps_false))
			json_set(entry, field->string, NULL);
		else
			json_set_copy(entry, field->string, field);
	}
	if (!fields)
		cJSON_Delete(cJSON_DetachItemViaPointer(entries, entry));
	board_put_member(board, "plans", entries);
}

char *plans_journal_name(const cJSON *entry)
{
	const char *id = json_string(entry, "id");

	if (!id)
		return NULL;
	return state_journal_name(id, text_or(json_string(entry, "createdAt"), ""));
}
