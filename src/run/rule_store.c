#include "run/rule_store.h"

#include "base/file.h"
#include "base/text.h"
#include "base/text_search.h"
#include "plan/rules.h"

#define USER_FILE "rules.json"
#define MAX_RULE 65536

static cJSON *read_user(GError **err)
{
	g_autofree char *path = config_user_path(USER_FILE);

	if (!file_exists(path))
		return cJSON_CreateArray();
	g_autoptr(GBytes) text = file_read(path, (size_t)16 << 20, err);
	if (!text)
		return NULL;
	g_autoptr(cJSON) list = json_parse(span_of_bytes(text), err);
	if (!list) {
		g_prefix_error(err, "%s: ", path);
		return NULL;
	}
	if (!cJSON_IsArray(list))
		return fail_null(err, ERR_FAILED, "%s must hold a list of rules", path);
	return g_steal_pointer(&list);
}

static cJSON *read_board(const struct board *board)
{
	if (!board)
		return cJSON_CreateArray();

	g_autoptr(cJSON) list = board_member(board, "rules");
	if (!cJSON_IsArray(list))
		return cJSON_CreateArray();
	return g_steal_pointer(&list);
}

cJSON *rule_store_read(const struct board *board, GError **err)
{
	g_autoptr(cJSON) user = read_user(err);
	g_autoptr(cJSON) own = read_board(board);

	if (!user)
		return NULL;
	return rules_merge(user, own);
}

cJSON *rule_store_of_board(const struct board *board)
{
	g_autoptr(cJSON) own = read_board(board);

	return rules_merge(NULL, own);
}

static bool check_change(const cJSON *old, const struct rule_change *change, int level,
			 GError **err)
{
	const bool is_level_one = json_int(old, "level", level) == 1;

	if (change->id && !old)
		return fail(err, ERR_FAILED, "there is no rule %s; 'rules' lists them", change->id);
	if (level < 1 || level > RULE_LEVELS)
		return fail(err, ERR_USAGE, "a rule's level is 1, 2, 3 or 4");
	if (change->text && (text_is_blank(change->text) || strlen(change->text) > MAX_RULE))
		return fail(err, ERR_USAGE, "a rule needs a text of at most %d bytes", MAX_RULE);
	if (is_level_one && json_bool(old, "builtIn", false) &&
	    (change->use == RULE_REMOVE || level != 1))
		return fail(err, ERR_FAILED,
			    "%s is built in: it can be reworded, but not removed or demoted",
			    change->id);
	if (is_level_one && change->use == RULE_DISABLE)
		return fail(err, ERR_FAILED, "a rule of level 1 cannot be disabled");
	if (is_level_one != (level == 1))
		return fail(err, ERR_FAILED,
			    "rules of level 1 are kept per user and the others per board; add it "
			    "anew at that level");
	return true;
}

/* The user's rules are U-N and the board's are R-N. No number is used twice. */
static char *new_id(const struct workspace *workspace, const cJSON *list, int level, GError **err)
{
	const char letter = level == 1 ? 'U' : 'R';
	gint64 last = store_issued(workspace->store, letter);
	const cJSON *rule;

	last = MAX(last, level == 1 ? 0 : FIRST_RULE_NUMBER - 1);
	cJSON_ArrayForEach(rule, list)
		last = MAX(last, id_number(span_of(json_string(rule, "id")), letter));
	if (!store_note_issued(workspace->store, letter, last + 1, err))
		return NULL;
	return g_strdup_printf("%c-%" G_GINT64_FORMAT, letter, last + 1);
}

static void apply(cJSON *list, const char *id, const cJSON *old, const struct rule_change *change,
		  int level)
{
	cJSON *entry = (cJSON *)rules_find(list, id);

	if (!entry) {
		entry = json_object("id", id, NULL);
		cJSON_AddItemToArray(list, entry);
	}
	json_set_int(entry, "level", level);
	if (change->text)
		json_set_string(entry, "text", change->text);
	if (change->use == RULE_ENABLE)
		json_set(entry, "enabled", NULL);
	if (change->use == RULE_DISABLE)
		json_set_bool(entry, "enabled", false);
	if (change->use == RULE_REMOVE && json_bool(old, "builtIn", false))
		json_set_bool(entry, "removed", true);
	else if (change->use == RULE_REMOVE)
		cJSON_Delete(cJSON_DetachItemViaPointer(list, entry));
}

static bool save_user(const cJSON *list, GError **err)
{
	g_autofree char *named = config_user_path(USER_FILE);
	g_autofree char *path = file_real_path(named);
	g_autoptr(GString) text = g_string_new(NULL);

	json_append_pretty(text, list, "\n");
	return file_save(path, span_of_string(g_string_append_c(text, '\n')), FILE_DURABLE, err);
}

char *rule_store_change(const struct workspace *workspace, struct transaction *transaction,
			const struct rule_change *change, GError **err)
{
	g_autofree char *folder = config_user_path("");
	autofd int lock = -1;
	const cJSON *old = NULL;

	if (file_exists(folder))
		lock = file_lock(folder, NULL);
	g_autoptr(cJSON) all = rule_store_read(transaction->board, err);
	if (!all)
		return NULL;
	if (change->id) {
		g_autofree char *given = id_normal(change->id, 'R');
		old = rules_find(all, given);
	}
	const int level = change->level ? change->level : (int)json_int(old, "level", 2);
	if (!check_change(old, change, level, err))
		return NULL;

	g_autoptr(cJSON) list = level == 1 ? read_user(err) : read_board(transaction->board);
	if (!list)
		return NULL;
	g_autofree char *id = g_strdup(json_string(old, "id"));
	if (!old)
		id = new_id(workspace, list, level, err);
	if (!id)
		return NULL;
	apply(list, id, old, change, level);
	if (level > 1)
		board_put_member(transaction->board, "rules", list);
	else if (!save_user(list, err))
		return NULL;
	return g_steal_pointer(&id);
}
