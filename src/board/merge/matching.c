#include "board/merge/matching.h"

#include "base/text.h"

const struct list_form list_forms[LIST_COUNT] = {
	[LIST_TASKS] = { "tasks", 'T', "title" },
	[LIST_PLANS] = { "plans", 'P', "summary" },
	[LIST_RULES] = { "rules", 'R', "text", FIRST_RULE_NUMBER },
};

enum list_kind list_kind_of(const char *id)
{
	for (int kind = 0; kind < LIST_COUNT; kind++)
		if (*id == list_forms[kind].letter)
			return kind;
	return LIST_TASKS;
}

static void item_free(void *data)
{
	struct list_item *item = data;

	g_free(item->id);
	g_strfreev(item->former_ids);
	g_free(item->created_at);
	g_free(item->label);
	g_free(item);
}

static void match_free(void *data)
{
	struct match *match = data;

	g_free(match->key);
	g_free(match->id);
	if (match->merged)
		g_string_free(match->merged, TRUE);
	g_free(match);
}

void matching_init(struct matching *matching, enum list_kind kind)
{
	*matching = (struct matching){ .form = &list_forms[kind],
				       .matches = g_ptr_array_new_with_free_func(match_free),
				       .taken = g_hash_table_new(g_str_hash, g_str_equal) };
	for (int version = 0; version < VERSION_COUNT; version++) {
		matching->items[version] = g_ptr_array_new_with_free_func(item_free);
		matching->by_id[version] = g_hash_table_new(g_str_hash, g_str_equal);
	}
}

void matching_clear(struct matching *matching)
{
	for (int version = 0; version < VERSION_COUNT; version++) {
		g_ptr_array_unref(matching->items[version]);
		g_hash_table_unref(matching->by_id[version]);
	}
	g_ptr_array_unref(matching->matches);
	g_hash_table_unref(matching->taken);
}

static char *text_of_member(struct span object, const char *name)
{
	char *text = json_span_name(span_get(object, name));

	return text ? text : g_strdup("");
}

const struct list_item *matching_add(struct matching *matching, enum version version,
				     struct span text, const char *id)
{
	struct list_item *item = g_new(struct list_item, 1);

	if (id && g_hash_table_contains(matching->by_id[version], id))
		id = NULL;
	*item = (struct list_item){ .text = text,
				    .id = g_strdup(id),
				    .former_ids = task_read_list(span_get(text, FORMER_IDS)),
				    .created_at = text_of_member(text, "createdAt"),
				    .label = text_of_member(text, matching->form->label) };
	g_ptr_array_add(matching->items[version], item);
	if (!id)
		return item;
	g_hash_table_insert(matching->by_id[version], item->id, item);
	matching->last_number =
		MAX(matching->last_number, id_number(span_of(id), matching->form->letter));
	return item;
}

static char *plain_key(const struct list_item *item)
{
	if (item->id)
		return g_strjoin(" ", text_or(*item->former_ids, item->id), item->created_at, NULL);
	return json_canonical(item->text);
}

/* Two items can share their first id and time only if that time is missing or rounded. */
static bool may_share_key(const struct matching *matching, const struct list_item *item)
{
	const struct list_form *form = matching->form;

	if (!item->id || id_number(span_of(item->id), form->letter) < form->first_number)
		return false;
	return !strchr(item->created_at, '.') || strstr(item->created_at, ".000");
}

/* Whether `other`, which has the same key as `item`, is another task, plan or rule. */
static bool is_another(const struct list_item *item, enum version version,
		       const struct match *others)
{
	if (others->in[version])
		return true;

	const struct list_item *ours = others->in[VERSION_OURS];
	return !others->in[VERSION_BASE] && ours && !text_is(ours->label, item->label);
}

/* The keys that stand for more than one item, which must be told apart by their labels. */
static GHashTable *find_shared_keys(const struct matching *matching)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	GHashTable *shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (int version = 0; version < VERSION_COUNT; version++) {
		for (guint i = 0; i < matching->items[version]->len; i++) {
			const struct list_item *item = matching->items[version]->pdata[i];
			if (!may_share_key(matching, item))
				continue;

			g_autofree char *key = plain_key(item);
			struct match *others = g_hash_table_lookup(seen, key);
			if (!others) {
				others = g_new0(struct match, 1);
				g_hash_table_insert(seen, g_strdup(key), others);
			}
			if (is_another(item, version, others))
				g_hash_table_add(shared, g_strdup(key));
			others->in[version] = item;
		}
	}
	return shared;
}

/* A version may hold one key twice, as when a row was copied by hand; each gets a match. */
static struct match *find_free_match(struct matching *matching, GHashTable *by_key, GString *key,
				     enum version version)
{
	struct match *match;

	while ((match = g_hash_table_lookup(by_key, key->str)) && match->in[version])
		g_string_append_c(key, '+');
	if (match)
		return match;
	match = g_new0(struct match, 1);
	match->key = g_strdup(key->str);
	g_hash_table_insert(by_key, match->key, match);
	g_ptr_array_add(matching->matches, match);
	return match;
}

void matching_match(struct matching *matching)
{
	g_autoptr(GHashTable) shared = find_shared_keys(matching);
	g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);

	for (int version = 0; version < VERSION_COUNT; version++) {
		for (guint i = 0; i < matching->items[version]->len; i++) {
			struct list_item *item = matching->items[version]->pdata[i];
			g_autofree char *plain = plain_key(item);
			g_autoptr(GString) key = g_string_new(plain);
			if (g_hash_table_contains(shared, plain))
				g_string_append_printf(key, " %s", item->label);
			item->match = find_free_match(matching, by_key, key, version);
			item->match->in[version] = item;
		}
	}
}

const struct list_item *match_item(const struct match *match)
{
	if (match->in[VERSION_OURS])
		return match->in[VERSION_OURS];
	return match->in[VERSION_THEIRS];
}

/* Orders ids of one letter by their numbers. NULL comes last. */
static int id_compare(const char *a, const char *b)
{
	if (!a || !b)
		return (a == NULL) - (b == NULL);
	return strverscmp(a, b);
}

/* A new id is always greater than the old, so of two the greater is the later. */
static const char *wanted_id(const struct match *match)
{
	const struct list_item *theirs = match->in[VERSION_THEIRS];
	const char *id = match_item(match)->id;

	if (theirs && id_compare(theirs->id, id) > 0)
		return theirs->id;
	return id;
}

int match_compare_ages(const struct match *a, const struct match *b)
{
	const int by_time = strcmp(match_item(a)->created_at, match_item(b)->created_at);

	if (by_time != 0)
		return by_time;
	return strverscmp(a->key, b->key);
}

static int compare_ages(const void *left, const void *right)
{
	return match_compare_ages(*(const struct match *const *)left,
				  *(const struct match *const *)right);
}

void matching_assign_ids(struct matching *matching)
{
	g_autoptr(GPtrArray) by_age = g_ptr_array_new();

	for (guint i = 0; i < matching->matches->len; i++) {
		struct match *match = matching->matches->pdata[i];
		if (match->stays && wanted_id(match))
			g_ptr_array_add(by_age, match);
	}
	g_ptr_array_sort(by_age, compare_ages);
	for (guint i = 0; i < by_age->len; i++) {
		struct match *match = by_age->pdata[i];
		if (g_hash_table_contains(matching->taken, wanted_id(match))) {
			match->lost_id = wanted_id(match);
			match->id = g_strdup_printf("%c-%" G_GINT64_FORMAT, matching->form->letter,
						    ++matching->last_number);
		} else {
			match->id = g_strdup(wanted_id(match));
		}
		g_hash_table_add(matching->taken, match->id);
	}
}

static int compare_id_pointers(const void *left, const void *right)
{
	return id_compare(*(const char *const *)left, *(const char *const *)right);
}

cJSON *match_former_ids(const struct match *match)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	cJSON *former = cJSON_CreateArray();

	for (int version = VERSION_OURS; version < VERSION_COUNT; version++) {
		const struct list_item *item = match->in[version];
		if (!item)
			continue;
		g_ptr_array_add(all, item->id);
		for (char **id = item->former_ids; *id; id++)
			g_ptr_array_add(all, *id);
	}
	g_ptr_array_sort(all, compare_id_pointers);
	for (guint i = 0; i < all->len; i++) {
		const bool is_repeated = i > 0 && text_is(all->pdata[i], all->pdata[i - 1]);
		if (!is_repeated && !text_is(all->pdata[i], match->id))
			cJSON_AddItemToArray(former, cJSON_CreateString(all->pdata[i]));
	}
	return former;
}
