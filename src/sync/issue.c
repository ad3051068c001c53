#include "sync/issue.h"

#include "base/text.h"
#include "sync/provider.h"

#define ANCHOR_START "<!-- " PACKAGE_NAME ":"
#define ANCHOR_END " -->"

void issue_free(struct issue *issue)
{
	if (!issue)
		return;
	g_free(issue->url);
	g_free(issue->title);
	g_free(issue->body);
	g_strfreev(issue->labels);
	g_strfreev(issue->assignees);
	g_strfreev(issue->assignee_ids);
	g_free(issue);
}

cJSON *issue_json(const struct issue *issue)
{
	cJSON *json =
		json_object("url", issue->url, "title", issue->title, "body", issue->body, NULL);

	json_set_int(json, "number", issue->number);
	json_set_int(json, "id", issue->id);
	json_set_int(json, "updated", issue->updated);
	json_set(json, "labels", json_from_texts(text_list(issue->labels)));
	json_set(json, "assignees", json_from_texts(text_list(issue->assignees)));
	json_set_bool(json, "closed", issue->closed);
	json_set_bool(json, "moved", issue->moved);
	return json;
}

struct issue *issue_of_json(const cJSON *json)
{
	struct issue *issue = g_new(struct issue, 1);

	*issue = (struct issue){
		.number = json_int(json, "number", 0),
		.id = json_int(json, "id", 0),
		.updated = json_int(json, "updated", 0),
		.url = g_strdup(text_or(json_string(json, "url"), "")),
		.title = g_strdup(text_or(json_string(json, "title"), "")),
		.body = g_strdup(text_or(json_string(json, "body"), "")),
		.labels = json_texts(json_get(json, "labels")),
		.assignees = json_texts(json_get(json, "assignees")),
		.closed = json_bool(json, "closed", false),
		.moved = json_bool(json, "moved", false),
	};
	return issue;
}

/* The last anchor is ours, since notes may quote one. People do write below it. */
static struct span find_anchor(const char *body)
{
	const char *start = g_strrstr(body, ANCHOR_START);
	const char *key = start ? start + strlen(ANCHOR_START) : "";
	const char *end = key + strspn(key, "0123456789abcdef");

	if (!g_str_has_prefix(end, ANCHOR_END))
		return span_of(NULL);
	return (struct span){ start, (size_t)(end - start) + strlen(ANCHOR_END) };
}

char *issue_anchor(const struct issue *issue)
{
	const struct span anchor = find_anchor(issue->body);

	return anchor.start ? g_strndup(anchor.start + strlen(ANCHOR_START),
					anchor.len - strlen(ANCHOR_START ANCHOR_END))
			    : NULL;
}

/*
 * Any "/word" counts, since the list of commands grows. So does one behind backslashes: adding
 * one more to each such line, and taking one off, then undo each other exactly.
 */
static bool is_command(const char *line)
{
	const char *slash = line + strspn(line, "\\"), *end = slash + 1;

	if (*slash != '/')
		return false;
	while (g_ascii_isalnum(*end) || *end == '_' || *end == '-' || (*end & 0x80))
		end++;
	return end > slash + 1 && (!*end || g_ascii_isspace(*end));
}

enum commands {
	COMMANDS_DISARM,
	COMMANDS_RESTORE,
};

static char *convert(const struct site *site, const char *text, enum commands how)
{
	GString *out = g_string_sized_new(strlen(text));

	for (const char *p = text; *p; p++) {
		const bool command = site->provider->runs_commands &&
				     (p == text || p[-1] == '\n') && is_command(p);
		if (command && how == COMMANDS_DISARM)
			g_string_append_c(out, '\\');
		if (!command || how == COMMANDS_DISARM || *p != '\\')
			g_string_append_c(out, *p);
	}
	return g_string_free(out, FALSE);
}

bool issue_has_command(const struct site *site, const struct issue *issue)
{
	for (const char *p = issue->body; site->provider->runs_commands && *p; p++)
		if (*p == '/' && (p == issue->body || p[-1] == '\n') && is_command(p))
			return true;
	return false;
}

char *issue_body(const struct site *site, const char *notes, const char *key)
{
	g_autofree char *text = convert(site, notes, COMMANDS_DISARM);

	return g_strconcat(text, *text ? "\n\n" : "", ANCHOR_START, key, ANCHOR_END, NULL);
}

static char *notes_of(const struct site *site, const struct issue *issue)
{
	g_autofree char *body = card_plain_notes(issue->body);
	g_autoptr(GString) text = g_string_new(body);
	const struct span anchor = find_anchor(body);

	if (anchor.start)
		g_string_erase(text, anchor.start - body,
			       (gssize)(anchor.len + strspn(span_end(anchor), "\n")));
	return g_strchomp(convert(site, text->str, COMMANDS_RESTORE));
}

static const char *const open_statuses[] = { "todo", "in_progress", "blocked", NULL };

/* The value among `values` that the label stands for, or NULL. */
static const char *value_of(const struct site *site, const char *label, const char *const *values)
{
	for (; *values; values++) {
		g_autofree char *name = g_strconcat(site->label_prefix, *values, NULL);
		if (text_same_folded(name, label))
			return *values;
	}
	return NULL;
}

static bool is_ours(const struct site *site, const char *label)
{
	return value_of(site, label, open_statuses) || value_of(site, label, priority_names);
}

bool issue_is_tag(const struct site *site, const char *name)
{
	g_autofree char *plain = card_plain_title(name);

	/* A URL cannot name "." or "..", so such a label could never be taken off. */
	return text_is(plain, name) && *name != '#' && name[strspn(name, ".")] &&
	       site->provider->label_fits(name) && !is_ours(site, name);
}

/*
 * A second label is either a person's, who added the new value and left the old one, or the trace
 * of our own interrupted write.
 */
static const char *choose_label(char **found, enum card_field field, const struct hints *hints)
{
	const char *base = hints->base->value[field];

	if (hints->sent && names_have(found, hints->sent->value[field]))
		return hints->sent->value[field];
	if (hints->sent && names_have(found, base))
		return base;
	return found[1] && text_is(found[0], base) ? found[1] : found[0];
}

static unsigned read_label(struct card *card, enum card_field field, const struct site *site,
			   const struct issue *issue, const struct hints *hints)
{
	g_auto(GStrv) found = NULL;

	for (char **label = issue->labels; *label; label++) {
		const char *value = value_of(
			site, *label, field == FIELD_STATUS ? open_statuses : priority_names);
		if (value)
			names_add(&found, value);
	}
	if (!found)
		return 0;
	card_set(card, field, choose_label(found, field, hints));
	return found[1] ? FIELD_BIT(field) : 0;
}

static const char *choose_assignee(const struct issue *issue, const struct hints *hints)
{
	const struct card *const cards[] = { hints->base, hints->sent, hints->local };

	for (size_t i = 0; i < COUNT(cards); i++)
		if (cards[i] && names_have(issue->assignees, cards[i]->value[FIELD_ASSIGNEE]))
			return cards[i]->value[FIELD_ASSIGNEE];
	return issue->assignees[0];
}

unsigned issue_read(struct card *card, const struct site *site, const struct issue *issue,
		    const struct hints *hints)
{
	card_blank(card);
	text_take(&card->value[FIELD_TITLE], card_plain_title(issue->title));
	text_take(&card->value[FIELD_NOTES], notes_of(site, issue));
	card_set(card, FIELD_ASSIGNEE, choose_assignee(issue, hints));
	for (char **label = issue->labels; *label; label++)
		if (issue_is_tag(site, *label))
			names_add(&card->tags, *label);
	if (issue->closed)
		card_set(card, FIELD_STATUS, status_names[STATUS_DONE]);
	return read_label(card, FIELD_PRIORITY, site, issue, hints) |
	       (issue->closed ? 0 : read_label(card, FIELD_STATUS, site, issue, hints));
}

char **issue_labels_for(const struct site *site, const struct card *card)
{
	char **labels = g_new0(char *, 1);

	for (enum card_field field = FIELD_STATUS; field <= FIELD_PRIORITY; field++) {
		g_autofree char *label = g_strconcat(site->label_prefix, card->value[field], NULL);
		if (is_ours(site, label))
			names_add(&labels, label);
	}
	for (char **tag = card->tags; *tag; tag++)
		if (issue_is_tag(site, *tag))
			names_add(&labels, *tag);
	return labels;
}

char **issue_mapped_labels(const struct site *site, const struct issue *issue)
{
	char **labels = g_new0(char *, 1);

	for (char **label = issue->labels; *label; label++)
		if (is_ours(site, *label) || issue_is_tag(site, *label))
			names_add(&labels, *label);
	return labels;
}
