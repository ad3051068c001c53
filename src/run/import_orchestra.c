#include "run/import_orchestra.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/text_search.h"
#include "board/edit.h"
#include "plan/rules.h"
#include "run/plan_cards.h"
#include "run/plan_saving.h"
#include "run/rule_store.h"

#define FILE_VERSION 1
#define MAX_ENTRIES 1000 /* boards, and rules */
#define ORIGIN "importedFrom"
#define READ_ONLY " (imported read-only, since dsh-orchestra names no write scopes)"

static const char *const built_in[] = { "kb-l1-1", "kb-l1-2", "kb-l1-3", "kb-l1-4",
					"kb-l2-1", "kb-l2-2", NULL };

static const char *const node_types[] = { "master", "task", "kb", "note", NULL };
static const char *const edge_kinds[] = { "depends", "constraint", "dispatch", "result", NULL };
static const char *const statuses[] = { "draft",  "dispatching", "running", "review",
					"passed", "rejected",	 "error",   NULL };

struct orchestra_reader {
	const struct workspace *workspace;
	struct transaction *transaction;
	struct import *import;
	GHashTable *rules;    /* level and text -> the rule's id here */
	GHashTable *selected; /* an entry's id there -> the id here of its rule of level 3 or 4 */
	size_t added, skipped_rules;
};

bool orchestra_recognise(struct span text)
{
	struct scan scan = scan_of(text);
	struct span key;

	if (scan_peek(&scan) != '{')
		return false;
	for (scan_enter(&scan, '{'); scan_member(&scan, &key); scan_value(&scan)) {
		if (span_names(key, "tasks"))
			return false;
		if (span_names(key, "boards"))
			return true;
	}
	return false;
}

static char *id_of(const cJSON *object, const char *name)
{
	return json_text(json_get(object, name));
}

/* Passing over a word that we do not know would silently drop a task, a wire or a result. */
static bool check_word(const cJSON *object, const char *name, const char *const *words,
		       GError **err)
{
	const char *word = text_or(json_string(object, name), "");
	g_autofree char *valid = text_join(words, ", ");

	if (g_strv_contains(words, word))
		return true;
	return fail(err, ERR_FAILED, "the %s of '%s' is '%s', which is none of %s", name,
		    text_or(json_string(object, "id"), ""), word, valid);
}

static char *wording_of(const cJSON *entry)
{
	const char *title = json_string(entry, "title"), *text = json_string(entry, "text");

	if (text_is_blank(text))
		return NULL;
	if (text_is_blank(title))
		return g_strstrip(g_strdup(text));
	return g_strstrip(g_strdup_printf("%s: %s", title, text));
}

static int level_of(const cJSON *entry)
{
	g_autofree char *text = id_of(entry, "level");

	if (!text)
		return 3;
	const gint64 level = g_ascii_strtoll(text, NULL, 10);
	return (int)CLAMP(level, 0, RULE_LEVELS + 1);
}

static char *rule_key(gint64 level, const char *text)
{
	return g_strdup_printf("%d %s", (int)level, text);
}

/* Returns the id of the rule with that level and text, which it adds if there is none. */
static const char *put_rule(struct orchestra_reader *reader, const struct rule_change *rule,
			    GError **err)
{
	g_autofree char *key = rule_key(rule->level, rule->text);
	char *id = g_hash_table_lookup(reader->rules, key);

	if (id)
		return id;
	if (reader->added == MAX_ENTRIES)
		return fail_null(err, ERR_FAILED, "it has more than %d rules", MAX_ENTRIES);
	id = rule_store_change(reader->workspace, reader->transaction, rule, err);
	if (!id)
		return NULL;
	reader->added++;
	g_hash_table_insert(reader->rules, g_steal_pointer(&key), id);
	return id;
}

static bool is_built_in(const cJSON *entry)
{
	return text_index(json_string(entry, "id"), built_in) >= 0;
}

static bool put_entry(struct orchestra_reader *reader, const cJSON *entry, GError **err)
{
	g_autofree char *text = wording_of(entry);
	g_autofree char *own = id_of(entry, "id");
	const struct rule_change rule = { NULL, level_of(entry), text,
					  json_bool(entry, "enabled", true) ? RULE_AS_IT_IS
									    : RULE_DISABLE };

	if (!text || (rule.level == 1 && rule.use == RULE_DISABLE)) {
		reader->skipped_rules++;
		return true;
	}
	const char *id = NULL;
	if (rule.level)
		id = put_rule(reader, &rule, err);
	else
		error_set(err, ERR_FAILED, "a rule's level is 1, 2, 3 or 4");
	if (!id)
		g_prefix_error(err, "rule '%s': ", text_or(own, ""));
	else if (own && rule.level > 2)
		g_hash_table_insert(reader->selected, g_steal_pointer(&own), (char *)id);
	else if (rule.level == 1)
		g_string_append_printf(reader->import->notices,
				       "%s is of level 1, so it holds on all your boards\n", id);
	return id != NULL;
}

/* Rules of level 1 are saved at once and cannot be taken back, so a failure is only reported. */
static void put_user_entries(struct orchestra_reader *reader, const cJSON *entries)
{
	const cJSON *entry;

	cJSON_ArrayForEach(entry, entries) {
		g_autoptr(GError) error = NULL;
		if (!is_built_in(entry) && level_of(entry) == 1 &&
		    !put_entry(reader, entry, &error))
			import_left_out(reader->import, 1, error->message);
	}
}

static void add_once(cJSON *task, const char *list, const char *id)
{
	g_auto(GStrv) have = json_texts(json_get(task, list));

	if (id && !g_strv_contains(text_list(have), id))
		json_push(task, list, cJSON_CreateString(id));
}

static const char *first_not_blank(const char *text, const char *fallback)
{
	return text_is_blank(text) ? fallback : text;
}

static cJSON *task_of(const struct orchestra_reader *reader, const cJSON *node, const char *id)
{
	static const char *const copied[] = { "boundary", "inputs", "deliverables", "acceptance",
					      "kbLevels" };
	const char *title = json_string(node, "title"), *goal = json_string(node, "goal");
	g_autofree char *line =
		text_clean(first_not_blank(title, first_not_blank(goal, id)), TEXT_LINE);
	g_autofree char *cut = text_cut(line, text_is_blank(title) ? 120 : EDIT_MAX_TITLE);
	g_auto(GStrv) entries = json_texts(json_get(node, "kbIds"));
	cJSON *task =
		json_object("id", id, "title", cut, "prompt", first_not_blank(goal, cut), NULL);

	for (size_t i = 0; i < COUNT(copied); i++)
		json_set_copy(task, copied[i], json_get(node, copied[i]));
	for (char **entry = entries; *entry; entry++)
		add_once(task, "rules", g_hash_table_lookup(reader->selected, *entry));
	return task;
}

/* A node that stands for an entry of level 1 or 2 needs no wire, since those always apply. */
static bool add_constraint(struct orchestra_reader *reader, cJSON *task, const cJSON *node,
			   GError **err)
{
	g_autofree char *entry = id_of(node, "kbId");
	g_autofree char *text = wording_of(node);
	const char *id = NULL;
	const struct rule_change rule = { NULL, MIN(level_of(node), RULE_LEVELS), text };

	if (entry)
		id = g_hash_table_lookup(reader->selected, entry);
	if (!id && text && rule.level > 2) {
		id = put_rule(reader, &rule, err);
		if (!id)
			return false;
	}
	add_once(task, "rules", id);
	return true;
}

struct orchestra_graph {
	cJSON *draft;
	GHashTable *nodes, *tasks; /* by id: as in the file, and in the draft */
	GHashTable *notes;	   /* those that no task is wired to */
};

static void graph_clear(struct orchestra_graph *graph)
{
	cJSON_Delete(graph->draft);
	g_hash_table_unref(graph->tasks);
	g_hash_table_unref(graph->notes);
	g_hash_table_unref(graph->nodes);
}
AUTOCLEAR(OrchestraGraph, orchestra_graph, graph_clear)

static bool read_nodes(const struct orchestra_reader *reader, struct orchestra_graph *graph,
		       const cJSON *board, GError **err)
{
	const cJSON *node;

	cJSON_ArrayForEach(node, json_get(board, "nodes")) {
		char *id = id_of(node, "id");
		if (text_empty(id) || g_hash_table_contains(graph->nodes, id)) {
			g_free(id);
			return fail(err, ERR_FAILED, "the node '%s' has no id of its own",
				    text_or(json_string(node, "title"), ""));
		}
		g_hash_table_insert(graph->nodes, id, (cJSON *)node);
		if (!check_word(node, "type", node_types, err) ||
		    (json_get(node, "status") && !check_word(node, "status", statuses, err)))
			return false;
		if (text_is(json_string(node, "type"), "note"))
			g_hash_table_add(graph->notes, id);
		if (!text_is(json_string(node, "type"), "task"))
			continue;
		cJSON *task = task_of(reader, node, id);
		json_push(graph->draft, "tasks", task);
		g_hash_table_insert(graph->tasks, id, task);
	}
	return true;
}

static bool read_edges(struct orchestra_reader *reader, const struct orchestra_graph *graph,
		       const cJSON *board, GError **err)
{
	const cJSON *edge;
	size_t dangling = 0;

	cJSON_ArrayForEach(edge, json_get(board, "edges")) {
		const char *kind = json_string(edge, "kind");
		g_autofree char *from = id_of(edge, "from");
		g_autofree char *to = id_of(edge, "to");
		const cJSON *source = g_hash_table_lookup(graph->nodes, text_or(from, ""));
		cJSON *task = g_hash_table_lookup(graph->tasks, text_or(to, ""));
		if (!check_word(edge, "kind", edge_kinds, err))
			return false;
		if (text_is(kind, "dispatch") || text_is(kind, "result"))
			continue;
		if (task && source && text_is(kind, "depends") &&
		    g_hash_table_contains(graph->tasks, from))
			add_once(task, "dependsOn", from);
		else if (!task || !source || !text_is(kind, "constraint"))
			dangling++;
		else if (add_constraint(reader, task, source, err))
			g_hash_table_remove(graph->notes, from);
		else
			return false;
	}
	import_left_out(reader->import, dangling, "wires that lead nowhere");
	import_left_out(reader->import, g_hash_table_size(graph->notes),
			"notes that are wired to no task");
	return true;
}

/* Adds what a plan's draft cannot hold: where the task came from, and its result there. */
static bool finish_card(struct board *board, const char *id, const cJSON *node, const char *origin,
			GError **err)
{
	const char *result = json_string(json_get(node, "result"), "summary");
	g_autofree char *own = id_of(node, "id");
	g_autofree char *from = g_strjoin("/", origin, own, NULL);
	g_autofree char *notes = g_strconcat(board_find(board, id)->notes,
					     "\n\nResult in dsh-orchestra: ", result, NULL);
	g_autoptr(cJSON) fields = json_object(ORIGIN, from, NULL);

	if (!text_is_blank(result))
		json_set_string(fields, "notes", notes);
	if (text_is(json_string(node, "status"), "passed"))
		json_set_string(fields, "status", status_names[STATUS_DONE]);
	return edit_change(board, id, fields, err) != NULL;
}

static bool save_plan(struct orchestra_reader *reader, const struct orchestra_graph *graph,
		      const char *goal, const char *origin, GError **err)
{
	struct board *board = reader->transaction->board;
	const size_t first = board_rows(board);
	g_autoptr(Plan) plan = plan_new(graph->draft, err);
	if (!plan)
		return false;
	g_autofree char *id = plans_issue(reader->workspace, board, err);
	g_autofree char *now = clock_format(clock_now());
	g_autoptr(cJSON) mark = json_object(ORIGIN, origin, NULL);

	if (!id || !plans_save(reader->workspace, board, &(struct origin){ id, now, goal, "user" },
			       plan, err))
		return false;
	plans_change_entry(board, id, mark);
	for (guint i = 0; i < plan->count; i++) {
		g_autofree char *card = g_strdup(board_id_at(board, first + i));
		if (!finish_card(board, card, g_hash_table_lookup(graph->nodes, plan->tasks[i].id),
				 origin, err))
			return false;
	}
	g_string_append_printf(reader->import->notices, "%s is %s\n", id, plan->summary);
	return true;
}

static char *plan_from(const struct board *board, const char *origin)
{
	g_autoptr(cJSON) entries = board_member(board, "plans");
	const cJSON *entry;

	cJSON_ArrayForEach(entry, entries)
		if (text_is(json_string(entry, ORIGIN), origin))
			return g_strdup(text_or(json_string(entry, "id"), "its plan"));
	return NULL;
}

/* A plan may have been edited or run here since, so it is left as it is. */
static void count_known(const struct orchestra_reader *reader, const struct orchestra_graph *graph,
			const char *origin, const char *plan)
{
	g_autofree char *what = g_strdup_printf(
		"tasks that %s does not have; remove it to import its board anew", plan);
	const cJSON *task;
	size_t missing = 0;

	cJSON_ArrayForEach(task, json_get(graph->draft, "tasks")) {
		g_autofree char *from = g_strjoin("/", origin, json_string(task, "id"), NULL);
		if (!g_hash_table_contains(reader->import->origins, from))
			missing++;
	}
	reader->import->known += g_hash_table_size(graph->tasks) - missing;
	import_left_out(reader->import, missing, what);
}

static bool import_board(struct orchestra_reader *reader, const cJSON *board, GError **err)
{
	const char *goal = json_string(board, "goal");
	g_autofree char *id = id_of(board, "id");
	g_autofree char *origin = g_strconcat("orchestra:", id, NULL);
	g_autofree char *known = plan_from(reader->transaction->board, origin);
	g_autofree char *summary =
		g_strconcat(text_or(json_string(board, "name"), text_or(id, "")), READ_ONLY, NULL);
	g_auto(OrchestraGraph) graph = {
		json_object("summary", summary, NULL),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(g_str_hash, g_str_equal)
	};

	if (text_empty(id) || !cJSON_IsArray(json_get(board, "nodes")))
		return fail(err, ERR_FAILED, "it needs an id and a list of nodes");
	if (!read_nodes(reader, &graph, board, err))
		return false;
	if (known) {
		count_known(reader, &graph, origin, known);
		return true;
	}
	if (!g_hash_table_size(graph.tasks)) {
		import_left_out(reader->import, 1, "a board without tasks");
		return true;
	}
	if (!read_edges(reader, &graph, board, err))
		return false;
	return save_plan(reader, &graph, first_not_blank(goal, NULL), origin, err);
}

static bool import_all(struct orchestra_reader *reader, const cJSON *file, GError **err)
{
	g_autoptr(cJSON) rules = rule_store_read(reader->transaction->board, err);
	const cJSON *entries = json_get(file, "kb"), *item;

	if (!rules)
		return false;
	cJSON_ArrayForEach(item, rules)
		g_hash_table_insert(reader->rules,
				    rule_key(json_int(item, "level", 0), json_string(item, "text")),
				    g_strdup(json_string(item, "id")));
	cJSON_ArrayForEach(item, entries)
		if (!is_built_in(item) && level_of(item) != 1 && !put_entry(reader, item, err))
			return false;
	cJSON_ArrayForEach(item, json_get(file, "boards")) {
		if (!import_board(reader, item, err)) {
			g_prefix_error(err, "board '%s': ", text_or(json_string(item, "name"), ""));
			return false;
		}
	}
	put_user_entries(reader, entries);

	size_t built_in_count = 0;
	cJSON_ArrayForEach(item, entries)
		if (is_built_in(item))
			built_in_count++;
	import_left_out(reader->import, built_in_count,
			"built-in rules, which 'rules' lists in our own words");
	import_left_out(reader->import, reader->skipped_rules,
			"rules that are empty, or of level 1 and disabled");
	if (reader->added)
		g_string_append_printf(reader->import->notices, "rules added: %zu\n",
				       reader->added);
	return true;
}

bool orchestra_import(const struct workspace *workspace, struct transaction *transaction,
		      struct import *import, struct span text, GError **err)
{
	g_autoptr(cJSON) file = json_parse_bounded(text, err);
	g_autoptr(GHashTable) rules =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) selected =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const cJSON *boards = json_get(file, "boards");

	if (!file)
		return false;
	if (json_int(file, "version", FILE_VERSION) > FILE_VERSION)
		return fail(err, ERR_FAILED, "it is from a newer dsh-orchestra than we know");
	if (!cJSON_IsArray(boards) || cJSON_GetArraySize(boards) > MAX_ENTRIES)
		return fail(err, ERR_FAILED, "it needs a list of at most %d boards", MAX_ENTRIES);
	return import_all(
		&(struct orchestra_reader){ workspace, transaction, import, rules, selected }, file,
		err);
}
