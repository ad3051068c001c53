#include "run/plan_saving.h"

#include "base/file.h"
#include "base/text.h"
#include "board/describe.h"
#include "board/edit.h"
#include "run/rule_store.h"

static void set_or_clear(cJSON *fields, const char *name, const cJSON *value)
{
	if (value)
		json_set_copy(fields, name, value);
	else
		json_set(fields, name, cJSON_CreateNull());
}

static void put_entry(const struct workspace *workspace, struct board *board,
		      const struct origin *origin, const cJSON *head)
{
	static const char *const kept[] = { "summary",	      "goal",
					    "risk",	      "requiresConfirmation",
					    "parallelWrites", "acceptance" };
	g_autofree char *store = store_real_path(workspace->store);
	g_autoptr(cJSON) fields = json_object("createdAt", origin->created_at, NULL);

	if (!file_is_within(store, workspace->root) ||
	    workspace->config->worktrees == WORKTREES_SHARED)
		json_set_string(fields, "workspace", workspace->root);

	for (size_t i = 0; i < COUNT(kept); i++)
		set_or_clear(fields, kept[i], json_get(head, kept[i]));
	if (origin->goal)
		json_set_string(fields, "goal", origin->goal);
	plan_base_write(fields, origin->base);
	plans_change_entry(board, origin->id, fields);
}

static void clear_extra_fields(cJSON *fields, const struct task *card)
{
	g_autoptr(cJSON) extra = card_extra_fields(card);
	const cJSON *field;

	cJSON_ArrayForEach(field, extra)
		json_set(fields, field->string, cJSON_CreateNull());
}

static cJSON *card_of(const struct task_spec *spec, const struct origin *origin,
		      const struct task *old)
{
	static const char *const not_copied[] = { "id",	      "key",   "createdAt", "dependsOn",
						  "waitsFor", "notes", NULL };
	g_autofree char *notes = describe_work(spec->prompt, spec->run, spec->criteria);
	cJSON *fields =
		json_object("notes", notes, "createdBy", origin->by, "plan", origin->id, NULL);

	if (old)
		clear_extra_fields(fields, old);
	json_set_string(fields, "key", spec->id);
	for (const cJSON *field = spec->json->child; field; field = field->next)
		if (!g_strv_contains(not_copied, field->string))
			json_set_copy(fields, field->string, field);
	if (old)
		json_set(fields, "dependsOn", cJSON_CreateArray());
	return fields;
}

/* Gives each task of the draft its card's id, and removes the cards that it no longer has. */
static bool match_cards(struct board *board, const char *id, const struct plan *draft, char **ids,
			GError **err)
{
	g_autoptr(GStrvBuilder) unused = g_strv_builder_new();

	for (size_t row = 0; row < board_rows(board); row++) {
		const struct row_summary *summary = board_row_summary(board, row);
		if (!summary || !text_is(summary->plan, id))
			continue;
		const struct task *card = board_at(board, row);
		g_autofree char *key = json_span_text(span_get(span_of(card->extra), "key"));
		const struct task_spec *spec = plan_find(draft, text_or(key, card->id));
		if (spec && !ids[spec - draft->tasks])
			ids[spec - draft->tasks] = g_strdup(card->id);
		else
			g_strv_builder_add(unused, card->id);
	}
	g_auto(GStrv) gone = g_strv_builder_end(unused);
	if (!*gone)
		return true;
	return edit_remove(board, text_list(gone), err);
}

/* The ids of the cards that a task depends on, or NULL while one of them has no card yet. */
static cJSON *dependency_ids(const struct task_spec *spec, char *const *ids)
{
	g_autoptr(cJSON) list = cJSON_CreateArray();

	for (guint i = 0; i < spec->deps->len; i++) {
		const char *id = ids[plan_index(spec->deps, i)];
		if (!id)
			return NULL;
		cJSON_AddItemToArray(list, cJSON_CreateString(id));
	}
	return g_steal_pointer(&list);
}

static bool put_cards(struct board *board, const struct origin *origin, const struct plan *draft,
		      char **ids, GError **err)
{
	g_autofree bool *is_linked = g_new0(bool, draft->count);

	for (guint i = 0; i < draft->count; i++) {
		const struct task_spec *spec = &draft->tasks[i];
		g_autoptr(cJSON) fields = card_of(spec, origin, board_find(board, ids[i]));
		bool is_saved;
		if (ids[i]) {
			is_saved = edit_change(board, ids[i], fields, err) != NULL;
		} else {
			/* Most tasks follow their dependencies, so their rows are written once. */
			json_set(fields, "dependsOn", dependency_ids(spec, ids));
			is_linked[i] = json_has(fields, "dependsOn");
			ids[i] = edit_add_row(board, fields, err);
			is_saved = ids[i] != NULL;
		}
		if (!is_saved) {
			g_prefix_error(err, "task '%s': ", spec->id);
			return false;
		}
	}
	for (guint i = 0; i < draft->count; i++) {
		if (is_linked[i] || !draft->tasks[i].deps->len)
			continue;
		g_autoptr(cJSON) fields = cJSON_CreateObject();
		json_set(fields, "dependsOn", dependency_ids(&draft->tasks[i], ids));
		edit_store(board, ids[i], fields);
	}
	return true;
}

bool plans_save(const struct workspace *workspace, struct board *board, const struct origin *origin,
		const struct plan *draft, GError **err)
{
	g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(cJSON) rules = rule_store_of_board(board);
	g_autoptr(BoardPlans) before = plans_new(board);

	g_ptr_array_set_size(ids, (int)draft->count);
	if (!plans_check_rules(draft, rules, err))
		return false;
	const bool is_on_board = plans_entry(before, origin->id) != NULL;
	if (is_on_board && !match_cards(board, origin->id, draft, (char **)ids->pdata, err))
		return false;
	put_entry(workspace, board, origin, draft->json);
	return put_cards(board, origin, draft, (char **)ids->pdata, err);
}

bool plans_adopt(const struct workspace *workspace, struct board *board,
		 const struct origin *origin, const char *id, GError **err)
{
	const struct task *card = board_find(board, id);
	g_autoptr(cJSON) own = card_extra_fields(card);
	g_autoptr(cJSON) head = json_object("summary", card->title, NULL);
	g_autoptr(cJSON) fields = json_object("plan", origin->id, NULL);

	if (!json_bool(own, "readOnly", false)) {
		json_set_bool(fields, "readOnly", false);
		if (!json_has(own, "writeScopes"))
			json_push(fields, "writeScopes", cJSON_CreateString("**"));
	}
	put_entry(workspace, board, origin, head);
	return edit_change(board, id, fields, err) != NULL;
}
