#include "board/quick_entry.h"

#include "base/text.h"
#include "board/details/day.h"
#include "board/details/spaced_names.h"
#include "board/task.h"

/* Takes a word such as "due:friday" for the field `name`. With no day in it, it is just a word. */
static bool take_day(cJSON *fields, const char *name, const char *word)
{
	const size_t len = strlen(name);

	if (g_ascii_strncasecmp(word, name, len) != 0 || word[len] != ':' ||
	    day_of_words(word + len + 1, day_today()) == NO_DAY)
		return false;
	json_set_string(fields, name, word + len + 1);
	return true;
}

/* "#42" stays in the title, where it usually names an issue. */
static bool take_term(cJSON *fields, const char *word)
{
	g_autofree char *name = spaced_name_unquote(word + 1);

	if (word[0] == '#' && word[1] && word[1 + strspn(word + 1, "0123456789")])
		json_push(fields, "tags", cJSON_CreateString(name));
	else if (word[0] == '@' && word[1] && !json_has(fields, "assignee"))
		json_set_string(fields, "assignee", name);
	else if (g_ascii_strncasecmp(word, "p:", 2) == 0 && priority_of(span_of(word + 2)) >= 0)
		json_set_string(fields, "priority", word + 2);
	else
		return take_day(fields, "due", word) || take_day(fields, "defer", word);
	return true;
}

/* Whether the word is a colour such as "#ff8800", or a package such as "@types/node". */
static bool is_code(const char *word)
{
	if (word[0] == '@')
		return strchr(word, '/') != NULL;

	const size_t digits = strspn(word + 1, "0123456789abcdefABCDEF");
	const bool is_hex = !word[1 + digits] && strpbrk(word, G_CSET_DIGITS);
	return word[0] == '#' && is_hex && (digits == 6 || digits == 8);
}

static bool is_term(const char *word)
{
	g_autoptr(cJSON) unused = cJSON_CreateObject();

	return !is_code(word) && take_term(unused, word);
}

/* Returns the position of the first word after the title's own. */
static guint end_of_title(char **words)
{
	/* No title ends in one of these, so the word after it belongs to it: "Talk to @ann". */
	static const char *const unfinished[] = { "to",	  "with", "and", "or",	 "of",	  "for",
						  "from", "by",	  "the", "into", "about", NULL };
	guint end = g_strv_length(words);

	while (end > 0 && is_term(words[end - 1]))
		end--;
	if (end > 0 && words[end] && text_index(words[end - 1], unfinished) >= 0)
		end++;
	return end;
}

/* Tags and names count only from the position `first` on. */
static cJSON *read_entry(char **words, guint first)
{
	g_autoptr(GString) title = g_string_new(NULL);
	cJSON *fields = cJSON_CreateObject();

	for (guint i = 0; words[i]; i++) {
		const bool is_in_sentence = i < first && strchr("#@", words[i][0]);
		if (!is_in_sentence && take_term(fields, words[i]))
			continue;
		if (title->len)
			g_string_append_c(title, ' ');
		g_string_append(title, words[i]);
	}
	json_set_string(fields, "title", title->str);
	return fields;
}

cJSON *quick_entry_read(const char *line)
{
	g_auto(GStrv) words = spaced_names_split(line, " \t\r\n");

	return read_entry(words, end_of_title(words));
}

cJSON *quick_entry_read_escaped(const char *line)
{
	g_auto(GStrv) words = text_split(line, " \t\r\n");

	return read_entry(words, 0);
}
