#include "board/import/mapping.h"

#include "base/embedded.h"
#include "base/text.h"

static const char *const meaning_names[] = {
	[MEANS_ID] = "id",
	[MEANS_TITLE] = "title",
	[MEANS_STATUS] = "status",
	[MEANS_CATEGORY] = "category",
	[MEANS_PRIORITY] = "priority",
	[MEANS_CREATED] = "created",
	[MEANS_UPDATED] = "updated",
	[MEANS_DUE] = "due",
	[MEANS_DEFER] = "defer",
	[MEANS_PARENT] = "parent",
	[MEANS_FINISHED] = "finished",
	[MEANS_RESOLUTION] = "resolution",
	[MEANS_ASSIGNEE] = "assignee",
	[MEANS_TAGS] = "tags",
	[MEANS_KIND] = "kind",
	[MEANS_NOTES] = "notes",
	[MEANS_SECTION] = "section",
	[MEANS_DEPENDENCIES] = "dependencies",
	[MEANS_BLOCKS] = "blocks",
	[MEANS_COMMENTS] = "comments",
	[MEANS_IGNORED] = "ignored",
};

static const struct mapped_word unknown_word = { .status = -1, .priority = -1 };

const cJSON *mapping_table(const char *name)
{
	return json_get(embedded_yaml("imports.yaml"), name);
}

bool mapping_lists(const cJSON *list, const char *word)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, list)
		if (word && g_ascii_strcasecmp(item->valuestring, word) == 0)
			return true;
	return false;
}

/* Returns the word without letter case, spaces, punctuation and emoji. "#" names a column. */
static char *plain_word(const char *word)
{
	char *plain = text_fold(word), *to = plain;

	for (const char *from = plain; *from;) {
		const gunichar c = g_utf8_get_char(from);
		const char *next = g_utf8_next_char(from);
		const bool counts = c == '#' || (!g_unichar_ispunct(c) && !g_unichar_isspace(c));
		while (counts && from < next)
			*to++ = *from++;
		from = next;
	}
	*to = '\0';
	return plain;
}

static void add_keys(struct mapping *mapping, enum meaning meaning)
{
	const cJSON *keys = json_get(mapping->table, "keys"), *name;
	struct mapped_key key = { meaning, 0 };

	cJSON_ArrayForEach(name, json_get(keys, meaning_names[meaning])) {
		g_hash_table_insert(mapping->keys, plain_word(name->valuestring),
				    g_memdup2(&key, sizeof(key)));
		key.rank++;
	}
}

static struct mapped_word *word_entry(struct mapping *mapping, const cJSON *word)
{
	g_autofree char *plain = plain_word(word->valuestring);
	struct mapped_word *entry = g_hash_table_lookup(mapping->words, plain);

	if (entry)
		return entry;
	entry = g_memdup2(&unknown_word, sizeof(unknown_word));
	g_hash_table_insert(mapping->words, g_steal_pointer(&plain), entry);
	return entry;
}

static void add_words(struct mapping *mapping)
{
	const cJSON *word;

	for (int status = 0; status < STATUS_COUNT; status++)
		cJSON_ArrayForEach(word, json_get(mapping_table("statuses"), status_names[status]))
			word_entry(mapping, word)->status = status;
	for (int priority = 0; priority < PRIORITY_COUNT; priority++)
		cJSON_ArrayForEach(word,
				   json_get(mapping_table("priorities"), priority_names[priority]))
			word_entry(mapping, word)->priority = priority;
	cJSON_ArrayForEach(word, mapping_table("tagged"))
		word_entry(mapping, word)->is_tagged = true;
	cJSON_ArrayForEach(word, mapping_table("deleted"))
		word_entry(mapping, word)->is_deleted = true;
	cJSON_ArrayForEach(word, mapping_table("plain_kinds"))
		word_entry(mapping, word)->is_plain_kind = true;
}

void mapping_init(struct mapping *mapping, const char *format)
{
	*mapping = (struct mapping){
		.format = format,
		.table = json_get(mapping_table("formats"), format),
		.keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	for (enum meaning meaning = MEANS_ID; meaning < MEANS_NOTHING; meaning++)
		add_keys(mapping, meaning);
	add_words(mapping);
}

void mapping_clear(struct mapping *mapping)
{
	g_clear_pointer(&mapping->keys, g_hash_table_unref);
	g_clear_pointer(&mapping->words, g_hash_table_unref);
}

struct mapped_key mapping_key(const struct mapping *mapping, const char *key)
{
	g_autofree char *plain = plain_word(key);
	const struct mapped_key *found = g_hash_table_lookup(mapping->keys, plain);

	if (found)
		return *found;
	return (struct mapped_key){ MEANS_NOTHING, 0 };
}

struct mapped_word mapping_word(const struct mapping *mapping, const char *word)
{
	if (!word)
		return unknown_word;

	g_autofree char *plain = plain_word(word);
	const struct mapped_word *found = g_hash_table_lookup(mapping->words, plain);
	struct mapped_word mapped = found ? *found : unknown_word;

	if (mapped.status < 0)
		mapped.status = status_of(span_of(plain));
	if (mapped.priority < 0)
		mapped.priority = priority_of(span_of(plain));
	return mapped;
}

/* Returns how many of the listed keys the object has. */
static int count_keys(struct scan object, const cJSON *names)
{
	const cJSON *name;
	int count = 0;

	cJSON_ArrayForEach(name, names) {
		struct scan scan = object;
		struct span key;
		bool found = false;
		for (scan_enter(&scan, '{'); !found && scan_member(&scan, &key); scan_value(&scan))
			found = span_names(key, name->valuestring);
		if (found)
			count++;
	}
	return count;
}

bool mapping_recognises(const char *format, struct scan scan)
{
	if (scan_peek(&scan) != '{')
		return false;

	const cJSON *rules = json_get(json_get(mapping_table("formats"), format), "recognise");
	const cJSON *all = json_get(rules, "all");

	return count_keys(scan, all) == cJSON_GetArraySize(all) &&
	       count_keys(scan, json_get(rules, "any")) > 0 &&
	       count_keys(scan, json_get(rules, "none")) == 0;
}
