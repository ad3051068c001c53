#include "board/search.h"

#include "base/text.h"
#include "board/details/day.h"

#define SPACES " \t\r\n"
#define MAX_FILTERS_USED 100 /* in one search; this also ends filters that name each other */

struct search_reader {
	const struct search_context *context;
	int filters_used;
};

static bool read_text(struct search_reader *reader, struct query *query, const char *text,
		      GError **err);

void search_add_assignee(struct query *query, const struct search_context *context,
			 const char *name)
{
	if (g_ascii_strcasecmp(name, "@none") == 0) {
		query_add_unassigned(query);
		return;
	}
	query_add_assignee(query, name);
	if (g_ascii_strcasecmp(name, "@me") != 0)
		return;
	for (const char *const *mine = context->my_names(context->root); *mine; mine++)
		query_add_assignee(query, *mine);
}

/* A term KEY:VALUE that is being added to `query`. */
struct term {
	struct search_reader *reader;
	struct query *query;
	const char *value;
};

static bool read_status(const struct term *term, GError **err)
{
	enum status status;

	if (!status_parse(term->value, &status, err))
		return false;
	term->query->statuses |= 1U << status;
	return true;
}

static bool read_priority(const struct term *term, GError **err)
{
	enum priority priority;

	if (!priority_parse(term->value, &priority, err))
		return false;
	term->query->priorities |= 1U << priority;
	return true;
}

bool search_set_plan(struct query *query, const char *id, GError **err)
{
	if (g_ascii_strcasecmp(id, "none") == 0)
		id = "";
	else if (!id_number(span_of(id), 'P'))
		return fail(err, ERR_USAGE, "name a plan, such as P-1, or none");
	text_take(&query->plan, id_normal(id, 'P'));
	return true;
}

bool search_set_parent(struct query *query, const struct search_context *context, const char *id,
		       GError **err)
{
	if (g_ascii_strcasecmp(id, "none") == 0)
		id = "";
	else if (!id_number(span_of(id), 'T') && !board_find(context->board, id))
		return fail(err, ERR_USAGE, "name a task, such as T-1, or none");
	text_take(&query->parent, id_normal(id, 'T'));
	return true;
}

static bool read_plan(const struct term *term, GError **err)
{
	return search_set_plan(term->query, term->value, err);
}

static bool read_parent(const struct term *term, GError **err)
{
	return search_set_parent(term->query, term->reader->context, term->value, err);
}

static bool read_state(const struct term *term, GError **err)
{
	enum {
		IS_READY,
		IS_OVERDUE,
		IS_DEFERRED,
		IS_OPEN,
		IS_DONE
	};
	static const char *const states[] = {
		"ready", "overdue", "deferred", "open", "done", NULL
	};
	const int state = text_index(term->value, states);

	if (state < 0)
		return fail(err, ERR_USAGE,
			    "use is:ready, is:overdue, is:deferred, is:open or is:done");

	struct query *part = query_require(term->query);
	const unsigned done = 1U << STATUS_DONE;
	part->statuses = state == IS_DONE ? done : ~done;
	part->ready = state == IS_READY;
	if (state == IS_OVERDUE)
		part->due = (struct day_range){ NO_DAY + 1, day_today() - 1 };
	if (state == IS_DEFERRED)
		part->defer = (struct day_range){ day_today() + 1, G_MAXINT };
	return true;
}

/* A day alone means "by that day", since what was due earlier is due then too. */
static bool read_range(struct day_range *range, const char *text, GError **err)
{
	const size_t signs = strspn(text, "<=>");
	g_autofree char *relation = g_strndup(text, signs);
	const int day = day_parse(text + signs, err);

	if (day == NO_DAY)
		return false;
	if (signs == 0 || text_is(relation, "<="))
		*range = (struct day_range){ NO_DAY + 1, day };
	else if (text_is(relation, "<"))
		*range = (struct day_range){ NO_DAY + 1, day - 1 };
	else if (text_is(relation, "="))
		*range = (struct day_range){ day, day };
	else if (text_is(relation, ">="))
		*range = (struct day_range){ day, G_MAXINT };
	else if (text_is(relation, ">"))
		*range = (struct day_range){ day + 1, G_MAXINT };
	else
		return fail(err, ERR_USAGE, "only <, <=, =, >= or > can come before the day");
	return true;
}

static bool read_due(const struct term *term, GError **err)
{
	struct day_range range = { NO_DAY + 1, G_MAXINT };
	const bool is_any = !*term->value || g_ascii_strcasecmp(term->value, "any") == 0;

	if (g_ascii_strcasecmp(term->value, "none") == 0) {
		query_exclude(term->query)->due = range;
		return true;
	}
	if (!is_any && !read_range(&range, term->value, err))
		return false;
	query_require(term->query)->due = range;
	return true;
}

static bool refuse_filter(const cJSON *filters, const char *name, GError **err)
{
	g_autoptr(GString) known = g_string_new(NULL);
	const cJSON *filter;

	cJSON_ArrayForEach(filter, filters)
		g_string_append_printf(known, "%s%s", known->len ? ", " : "", filter->string);
	return fail(err, ERR_USAGE, "there is no filter '%s'; the config's 'filters' has %s", name,
		    text_or(known->str, "none"));
}

static bool read_filter(const struct term *term, GError **err)
{
	const cJSON *filters = term->reader->context->filters;
	const char *text = json_string(filters, term->value);

	if (!json_has(filters, term->value))
		return refuse_filter(filters, term->value, err);
	if (text_empty(text))
		return fail(err, ERR_USAGE, "the filter '%s' must be a search in quotes",
			    term->value);
	if (++term->reader->filters_used > MAX_FILTERS_USED)
		return fail(err, ERR_USAGE, "the filter '%s' leads back to itself", term->value);

	return read_text(term->reader, query_require(term->query), text, err);
}

static const struct term_kind {
	const char *key;
	bool (*read)(const struct term *term, GError **err);
} term_kinds[] = {
	{ "s", read_status },	       { "status", read_status }, { "p", read_priority },
	{ "priority", read_priority }, { "plan", read_plan },	  { "parent", read_parent },
	{ "is", read_state },	       { "due", read_due },	  { "filter", read_filter },
};

static bool board_has_word(const struct board *board, const char *word)
{
	g_auto(Query) query = { 0 };

	query_add_word(&query, word);
	for (size_t row = 0; row < board_rows(board); row++)
		if (query_matches(&query, board, row))
			return true;
	return false;
}

/* Such a word may be text, like "npm:build". If no task has it, it is more likely a wrong term. */
static bool read_unknown_term(const struct search_reader *reader, struct query *query,
			      const char *word, GError **err)
{
	if (!board_has_word(reader->context->board, word))
		return fail(err, ERR_USAGE,
			    "unknown term '%s', and no task has that text; the terms are #TAG, "
			    "@NAME, s:, p:, is:, due:, parent:, plan: and filter:",
			    word);
	query_add_word(query, word);
	return true;
}

static bool read_word(struct search_reader *reader, struct query *query, const char *word,
		      GError **err)
{
	const size_t letters = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z);
	const bool has_key = letters > 0 && word[letters] == ':' && word[letters + 1] != ':';
	g_autofree char *key = g_strndup(word, letters);

	for (size_t i = 0; has_key && i < COUNT(term_kinds); i++) {
		if (g_ascii_strcasecmp(key, term_kinds[i].key) != 0)
			continue;
		if (term_kinds[i].read(&(struct term){ reader, query, word + letters + 1 }, err))
			return true;
		/* The error of a filter already names the filter or its faulty term. */
		if (term_kinds[i].read != read_filter)
			g_prefix_error(err, "cannot search for '%s': ", word);
		return false;
	}
	if (has_key && g_ascii_isalnum(word[letters + 1]))
		return read_unknown_term(reader, query, word, err);

	const bool is_id = !g_ascii_isdigit(*word) && id_number(span_of(word), 'T') > 0;
	if (is_id) {
		struct query *part = query_require(query);
		part->id = id_normal(word, 'T');
		query_add_word(part, word);
	} else if (*word == '#') {
		query_add_tag(query, word);
	} else if (*word == '@') {
		search_add_assignee(query, reader->context, word);
	} else {
		query_add_word(query, word);
	}
	return true;
}

/* Reads the word at `text`, or the phrase, tag or name in quotes, and moves past it. */
static bool read_term(struct search_reader *reader, struct query *query, const char **text,
		      GError **err)
{
	const char first = **text;
	const char *opening = first == '#' || first == '@' ? *text + 1 : *text;

	if (*opening == '"') {
		const char *start = opening + 1, *end = strchrnul(start, '"');
		g_autofree char *quoted = g_strndup(start, (size_t)(end - start));
		if (first == '#')
			query_add_tag(query, quoted);
		else if (first == '@')
			query_add_assignee(query, quoted);
		else
			query_add_word(query, quoted);
		*text = *end ? end + 1 : end;
		return true;
	}

	g_autofree char *word = g_strndup(*text, strcspn(*text, SPACES));
	*text += strlen(word);
	return read_word(reader, query, word, err);
}

/* An option such as --force and an arrow are text, and so is a "-" before nothing. */
static bool starts_exclusion(const char *text)
{
	if (text[0] != '-' || strchr("->" SPACES, text[1]))
		return false;
	return !strchr("#@\"", text[1]) || !strchr(SPACES, text[2]);
}

static bool read_exclusion(struct search_reader *reader, struct query *query, const char **text,
			   GError **err)
{
	struct query *part = query_exclude(query);

	(*text)++;
	if (read_term(reader, part, text, err))
		return true;
	/* The part is still empty, so it would exclude every task. */
	g_ptr_array_remove(query->excluded, part);
	return false;
}

static bool read_text(struct search_reader *reader, struct query *query, const char *text,
		      GError **err)
{
	bool all_known = true;

	for (text += strspn(text, SPACES); *text; text += strspn(text, SPACES)) {
		GError **first_error = all_known ? err : NULL;
		const bool known = starts_exclusion(text)
					   ? read_exclusion(reader, query, &text, first_error)
					   : read_term(reader, query, &text, first_error);
		if (!known)
			all_known = false;
	}
	return all_known;
}

bool search_read(struct query *query, const struct search_context *context, const char *text,
		 GError **err)
{
	return read_text(&(struct search_reader){ context }, query, text, err);
}

bool search_add_filter(struct query *query, const struct search_context *context, const char *name,
		       GError **err)
{
	return read_filter(&(struct term){ &(struct search_reader){ context }, query, name }, err);
}
