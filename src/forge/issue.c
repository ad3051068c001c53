#include "forge/issue.h"

#include "base/text.h"
#include "forge/provider.h"

#define ANCHOR_START "<!-- " PACKAGE_NAME ":"
#define ANCHOR_END " -->"

struct issue *issue_copy(const struct issue *issue)
{
	struct issue *copy = g_new(struct issue, 1);

	*copy = *issue;
	copy->url = g_strdup(issue->url);
	copy->title = g_strdup(issue->title);
	copy->body = g_strdup(issue->body);
	copy->labels = g_strdupv(issue->labels);
	copy->assignees = g_strdupv(issue->assignees);
	copy->assignee_ids = g_strdupv(issue->assignee_ids);
	return copy;
}

bool issue_equal(const struct issue *a, const struct issue *b)
{
	g_autoptr(cJSON) stored_a = issue_json(a);
	g_autoptr(cJSON) stored_b = issue_json(b);

	return cJSON_Compare(stored_a, stored_b, true);
}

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

/* Only the last anchor counts, since the notes may quote one. People may write below it. */
static struct span find_anchor(const char *body)
{
	const char *start = g_strrstr(body, ANCHOR_START);

	if (!start)
		return span_of(NULL);
	const char *key = start + strlen(ANCHOR_START);
	const char *end = key + strspn(key, "0123456789abcdef");
	if (!g_str_has_prefix(end, ANCHOR_END))
		return span_of(NULL);
	return (struct span){ start, (size_t)(end - start) + strlen(ANCHOR_END) };
}

char *issue_anchor(const struct issue *issue)
{
	const struct span anchor = find_anchor(issue->body);

	if (!anchor.start)
		return NULL;
	return g_strndup(anchor.start + strlen(ANCHOR_START),
			 anchor.len - strlen(ANCHOR_START ANCHOR_END));
}

/*
 * Any "/word" counts as a command, since GitLab keeps adding commands. It also counts after
 * backslashes, so that adding a backslash to each such line can be undone exactly.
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

static bool command_starts_at(const struct forge_repository *repository, const char *text,
			      const char *p)
{
	const bool starts_line = p == text || p[-1] == '\n';

	return repository->provider->runs_commands && starts_line && is_command(p);
}

static char *escape_commands(const struct forge_repository *repository, const char *text)
{
	GString *out = g_string_sized_new(strlen(text));

	for (const char *p = text; *p; p++) {
		if (command_starts_at(repository, text, p))
			g_string_append_c(out, '\\');
		g_string_append_c(out, *p);
	}
	return g_string_free(out, FALSE);
}

static char *unescape_commands(const struct forge_repository *repository, const char *text)
{
	GString *out = g_string_sized_new(strlen(text));

	for (const char *p = text; *p; p++) {
		const bool is_escape = *p == '\\' && command_starts_at(repository, text, p);
		if (!is_escape)
			g_string_append_c(out, *p);
	}
	return g_string_free(out, FALSE);
}

bool issue_has_command(const struct forge_repository *repository, const struct issue *issue)
{
	for (const char *p = strchr(issue->body, '/'); p; p = strchr(p + 1, '/'))
		if (command_starts_at(repository, issue->body, p))
			return true;
	return false;
}

char *issue_body(const struct forge_repository *repository, const char *notes, const char *key)
{
	g_autofree char *text = escape_commands(repository, notes);

	return g_strconcat(text, *text ? "\n\n" : "", ANCHOR_START, key, ANCHOR_END, NULL);
}

static char *notes_of(const struct forge_repository *repository, const struct issue *issue)
{
	g_autofree char *body = synced_plain_notes(issue->body);
	g_autoptr(GString) text = g_string_new(body);
	const struct span anchor = find_anchor(body);

	if (anchor.start)
		g_string_erase(text, anchor.start - body,
			       (gssize)(anchor.len + strspn(span_end(anchor), "\n")));
	return g_strchomp(unescape_commands(repository, text->str));
}

static const char *const open_statuses[] = { "todo", "in_progress", "blocked", NULL };

/* The value among `values` that the label stands for, or NULL. */
static const char *value_of(const struct forge_repository *repository, const char *label,
			    const char *const *values)
{
	for (; *values; values++) {
		g_autofree char *name = g_strconcat(repository->label_prefix, *values, NULL);
		if (text_same_folded(name, label))
			return *values;
	}
	return NULL;
}

static bool is_status_or_priority(const struct forge_repository *repository, const char *label)
{
	return value_of(repository, label, open_statuses) ||
	       value_of(repository, label, priority_names);
}

bool issue_is_tag(const struct forge_repository *repository, const char *name)
{
	g_autofree char *plain = synced_plain_title(name);

	/* A URL cannot name "." or "..", so such a label could never be taken off. */
	const bool only_dots = name[strspn(name, ".")] == '\0';

	if (!text_is(plain, name) || *name == '#' || only_dots)
		return false;
	return repository->provider->label_fits(name) && !is_status_or_priority(repository, name);
}

/*
 * Chooses among a field's labels. There are two if a person added the new value and left the old
 * one, or if a write of ours was interrupted.
 */
static const char *choose_label(char **found, enum synced_field field,
				const struct issue_hints *hints)
{
	const char *base = hints->base->value[field];

	if (hints->sent && names_have(found, hints->sent->value[field]))
		return hints->sent->value[field];
	if (hints->sent && names_have(found, base))
		return base;
	if (found[1] && text_is(found[0], base))
		return found[1];
	return found[0];
}

/* Reads a field whose labels stand for `values`. Returns its bit if it has several labels. */
static unsigned read_label(struct synced_fields *fields, enum synced_field field,
			   const char *const *values, const struct forge_repository *repository,
			   const struct issue *issue, const struct issue_hints *hints)
{
	g_auto(GStrv) found = NULL;

	for (char **label = issue->labels; *label; label++) {
		const char *value = value_of(repository, *label, values);
		if (value)
			names_add(&found, value);
	}
	if (!found)
		return 0;
	synced_fields_set(fields, field, choose_label(found, field, hints));
	if (found[1])
		return SYNCED_BIT(field);
	return 0;
}

static const char *choose_assignee(const struct issue *issue, const struct issue_hints *hints)
{
	const struct synced_fields *const candidates[] = { hints->base, hints->sent, hints->local };

	for (size_t i = 0; i < COUNT(candidates); i++)
		if (candidates[i] &&
		    names_have(issue->assignees, candidates[i]->value[SYNCED_ASSIGNEE]))
			return candidates[i]->value[SYNCED_ASSIGNEE];
	return issue->assignees[0];
}

unsigned issue_read(struct synced_fields *fields, const struct forge_repository *repository,
		    const struct issue *issue, const struct issue_hints *hints)
{
	synced_fields_blank(fields);
	text_take(&fields->value[SYNCED_TITLE], synced_plain_title(issue->title));
	text_take(&fields->value[SYNCED_NOTES], notes_of(repository, issue));
	synced_fields_set(fields, SYNCED_ASSIGNEE, choose_assignee(issue, hints));
	for (char **label = issue->labels; *label; label++)
		if (issue_is_tag(repository, *label))
			names_add(&fields->tags, *label);
	unsigned doubled =
		read_label(fields, SYNCED_PRIORITY, priority_names, repository, issue, hints);
	if (issue->closed)
		synced_fields_set(fields, SYNCED_STATUS, status_names[STATUS_DONE]);
	else
		doubled |=
			read_label(fields, SYNCED_STATUS, open_statuses, repository, issue, hints);
	return doubled;
}

char **issue_labels_for(const struct forge_repository *repository,
			const struct synced_fields *fields)
{
	const char *const values[] = { fields->value[SYNCED_STATUS],
				       fields->value[SYNCED_PRIORITY] };
	char **labels = g_new0(char *, 1);

	for (size_t i = 0; i < COUNT(values); i++) {
		g_autofree char *label = g_strconcat(repository->label_prefix, values[i], NULL);
		if (is_status_or_priority(repository, label))
			names_add(&labels, label);
	}
	for (char **tag = fields->tags; *tag; tag++)
		if (issue_is_tag(repository, *tag))
			names_add(&labels, *tag);
	return labels;
}

char **issue_mapped_labels(const struct forge_repository *repository, const struct issue *issue)
{
	char **labels = g_new0(char *, 1);

	for (char **label = issue->labels; *label; label++)
		if (is_status_or_priority(repository, *label) || issue_is_tag(repository, *label))
			names_add(&labels, *label);
	return labels;
}
