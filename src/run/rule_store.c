#include "run/rule_store.h"

#include "base/file.h"
#include "base/text.h"
#include "plan/rules.h"

#define USER_FILE "rules.json"
#define MAX_RULE 65536
#define FIRST_NUMBER 7 /* after the built-in ones */

static cJSON *read_user(GError **err)
{
	g_autofree char *path = config_user_path(USER_FILE);

	if (!file_exists(path))
		return cJSON_CreateArray();
	g_autoptr(GBytes) text = file_read(path, (size_t)16 << 20, err);
	g_autoptr(cJSON) list = text ? json_parse(span_of_bytes(text), err) : NULL;
	if (text && !list)
		g_prefix_error(err, "%s: ", path);
	if (list && !cJSON_IsArray(list))
		return fail_null(err, ERR_FAILED, "%s must hold a list of rules", path);
	return g_steal_pointer(&list);
}

static cJSON *read_board(const struct board *board)
{
	g_autoptr(cJSON) list = board ? board_member(board, "rules") : NULL;

	return cJSON_IsArray(list) ? g_steal_pointer(&list) : cJSON_CreateArray();
}

cJSON *rule_store_read(const struct board *board, GError **err)
{
	g_autoptr(cJSON) user = read_user(err);
	g_autoptr(cJSON) own = read_board(board);

	return user ? rules_merge(user, own) : NULL;
}

cJSON *rule_store_of_board(const struct board *board)
{
	g_autoptr(cJSON) own = read_board(board);

	return rules_merge(NULL, own);
}

static bool check(const cJSON *old, const struct rule_change *c, int level, GError **err)
{
	const bool first = json_int(old, "level", level) == 1;

	if (c->id && !old)
		return fail(err, ERR_FAILED, "there is no rule %s; 'rules' lists them", c->id);
	if (level < 1 || level > RULE_LEVELS)
		return fail(err, ERR_USAGE, "a rule's level is 1, 2, 3 or 4");
	if (c->text && (!c->text[strspn(c->text, " \t\r\n")] || strlen(c->text) > MAX_RULE))
		return fail(err, ERR_USAGE, "a rule needs a text of at most %d bytes", MAX_RULE);
	if (first && json_bool(old, "builtIn", false) && (c->use == RULE_REMOVE || level != 1))
		return fail(err, ERR_FAILED,
			    "%s is built in: it can be reworded, but not removed or demoted",
			    c->id);
	if (first && c->use == RULE_DISABLE)
		return fail(err, ERR_FAILED, "a rule of level 1 cannot be disabled");
	if (first != (level == 1))
		return fail(err, ERR_FAILED,
			    "rules of level 1 are kept per user and the others per board; add it "
			    "anew at that level");
	return true;
}

static char *new_id(const struct workspace *w, const cJSON *list, char letter, GError **err)
{
	gint64 last = MAX(store_issued(w->store, letter), letter == 'R' ? FIRST_NUMBER - 1 : 0);
	const cJSON *rule;

	cJSON_ArrayForEach(rule, list)
		last = MAX(last, id_number(span_of(json_string(rule, "id")), letter));
	return store_note_issued(w->store, letter, last + 1, err)
		       ? g_strdup_printf("%c-%" G_GINT64_FORMAT, letter, last + 1)
		       : NULL;
}

static void apply(cJSON *list, const char *id, const cJSON *old, const struct rule_change *c,
		  int level)
{
	cJSON *entry = (cJSON *)rules_find(list, id);

	if (!entry)
		cJSON_AddItemToArray(list, entry = json_object("id", id, NULL));
	json_set_int(entry, "level", level);
	if (c->text)
		json_set_string(entry, "text", c->text);
	if (c->use == RULE_ENABLE || c->use == RULE_DISABLE)
		json_set(entry, "enabled", c->use == RULE_ENABLE ? NULL : cJSON_CreateFalse());
	if (c->use == RULE_REMOVE && json_bool(old, "builtIn", false))
		json_set_bool(entry, "removed", true);
	else if (c->use == RULE_REMOVE)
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

char *rule_store_change(const struct workspace *w, struct transaction *t,
			const struct rule_change *change, GError **err)
{
	g_autofree char *folder = config_user_path("");
	autofd int lock = file_exists(folder) ? file_lock(folder, NULL) : -1;
	g_autoptr(cJSON) all = rule_store_read(t->board, err);
	g_autofree char *given = change->id ? id_normal(change->id, 'R') : NULL;
	const cJSON *old = rules_find(all, given);
	const int level = change->level ? change->level : (int)json_int(old, "level", 2);

	if (!all || !check(old, change, level, err))
		return NULL;
	g_autoptr(cJSON) list = level == 1 ? read_user(err) : read_board(t->board);
	g_autofree char *id = old    ? g_strdup(json_string(old, "id"))
			      : list ? new_id(w, list, level == 1 ? 'U' : 'R', err)
				     : NULL;
	if (!list || !id)
		return NULL;
	apply(list, id, old, change, level);
	if (level > 1)
		board_put_member(t->board, "rules", list);
	return level > 1 || save_user(list, err) ? g_steal_pointer(&id) : NULL;
}
