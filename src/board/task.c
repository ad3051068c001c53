#include "board/task.h"

#include "base/clock.h"
#include "base/text.h"
#include "board/details/day.h"
#include "board/merge/references.h"

const char *const status_names[] = { "todo", "in_progress", "blocked", "done", NULL };
const char *const status_titles[] = { "To Do", "In Progress", "Blocked", "Done", NULL };
const char *const priority_names[] = { "P0", "P1", "P2", "P3", NULL };

/* The accepted spellings of each value, in lower case and without separators. */
static const char *const status_words[][9] = {
	{ "todo", "open", "pending", "backlog", "new", "notstarted", "待办" },
	{ "inprogress", "doing", "started", "active", "wip", "inreview", "review", "进行中" },
	{ "blocked", "waiting", "onhold", "stuck", "阻塞" },
	{ "done", "closed", "completed", "complete", "finished", "resolved", "完成", "已完成" },
};
static const char *const priority_words[][9] = {
	{ "p0", "0", "urgent", "critical", "highest", "blocker" },
	{ "p1", "1", "high", "h" },
	{ "p2", "2", "medium", "normal", "m" },
	{ "p3", "3", "low", "lowest", "l" },
};

/* Whether `word` is `name` when letter case and separators are ignored. */
static bool spells(struct span word, const char *name)
{
	for (const char *p = word.start; p < span_end(word); p++) {
		if (*p == '_' || *p == '-' || *p == ' ')
			continue;
		const bool is_upper = *p >= 'A' && *p <= 'Z';
		const int lower = is_upper ? *p - 'A' + 'a' : *p;
		if (lower != *name++)
			return false;
	}
	return !*name;
}

static int look_up(struct span word, const char *const words[4][9])
{
	for (int choice = 0; word.len && choice < 9; choice++)
		for (int value = 0; value < 4; value++)
			if (words[value][choice] && spells(word, words[value][choice]))
				return value;
	return -1;
}

int status_of(struct span word)
{
	return look_up(word, status_words);
}

int priority_of(struct span word)
{
	return look_up(word, priority_words);
}

static int look_up_json(struct span value, const char *const words[4][9])
{
	const int plain = look_up(span_unquoted(value), words);

	if (plain >= 0)
		return plain;
	g_autofree char *unescaped = json_span_name(value);
	if (!unescaped)
		return -1;
	return look_up(span_of(g_strstrip(unescaped)), words);
}

int status_of_json(struct span value)
{
	return look_up_json(value, status_words);
}

int priority_of_json(struct span value)
{
	return look_up_json(value, priority_words);
}

bool status_parse(const char *word, enum status *status, GError **err)
{
	const int value = status_of(span_of(word));

	*status = (enum status)MAX(value, 0);
	if (value < 0)
		return fail(err, ERR_USAGE,
			    "unknown status '%s'; use todo, in_progress, blocked or done",
			    text_or(word, ""));
	return true;
}

bool priority_parse(const char *word, enum priority *priority, GError **err)
{
	const int value = priority_of(span_of(word));

	*priority = (enum priority)MAX(value, 0);
	if (value < 0)
		return fail(err, ERR_USAGE, "unknown priority '%s'; use P0, P1, P2 or P3",
			    text_or(word, ""));
	return true;
}

gint64 id_number(struct span id, char letter)
{
	const char *p = id.start, *end = span_end(id);
	gint64 number = 0;

	/* Clearing the bit 0x20 makes an ASCII letter a capital. */
	if (p < end && ((*p & ~0x20) == letter || *p == '#')) {
		p++;
		if (p < end && *p == '-')
			p++;
	}
	if (end - p > 15)
		return 0;
	for (; p < end; p++) {
		if (*p < '0' || *p > '9')
			return 0;
		number = number * 10 + (*p - '0');
	}
	return number;
}

char *id_normal(const char *id, char letter)
{
	const gint64 number = id_number(span_of(id), letter);

	if (!number)
		return g_strdup(id);
	return g_strdup_printf("%c-%" G_GINT64_FORMAT, letter, number);
}

enum task_member {
	MEMBER_ID,
	MEMBER_TITLE,
	MEMBER_STATUS,
	MEMBER_PRIORITY,
	MEMBER_TAGS,
	MEMBER_ASSIGNEE,
	MEMBER_NOTES,
	MEMBER_ORDER,
	MEMBER_CREATED_AT,
	MEMBER_UPDATED_AT,
	MEMBER_DONE_AT,
	MEMBER_CREATED_BY,
	MEMBER_SESSION_ID,
	MEMBER_REMOTE,
	MEMBER_DEPENDS_ON,
	MEMBER_PLAN,
	MEMBER_PARENT,
	MEMBER_DUE,
	MEMBER_DEFER,
	MEMBER_COMMENTS,
	MEMBER_FORMER_IDS,
	MEMBER_LINK_TIMES, /* only the file has it */
	MEMBER_REV,
	MEMBER_COUNT
};

static const char *const member_names[MEMBER_COUNT] = {
	"id",	     "title",	 "status",    "priority",  "tags",   "assignee",
	"notes",     "order",	 "createdAt", "updatedAt", "doneAt", "createdBy",
	"sessionId", "remote",	 "dependsOn", "plan",	   "parent", "due",
	"defer",     "comments", FORMER_IDS,  LINK_TIMES,  "rev",
};

/* Rows mostly have our key order, so the search starts after the last hit. */
static int member_of(struct span key, int last)
{
	for (int i = 1; i <= MEMBER_COUNT; i++)
		if (span_names(key, member_names[(last + i) % MEMBER_COUNT]))
			return (last + i) % MEMBER_COUNT;
	return -1;
}

/*
 * Puts the known members in `values`, and returns the others as a JSON object, or NULL if there are
 * none. A key in another letter case counts only if the member has no value yet.
 */
static char *split_row(struct span row, struct span values[MEMBER_COUNT])
{
	struct scan scan = scan_of(row);
	g_autofree char *copy = NULL;
	struct span key;
	GString *extra = NULL;
	int last = MEMBER_COUNT - 1;

	for (scan_enter(&scan, '{'); scan_named_member(&scan, &key, &copy);) {
		const struct span value = scan_value(&scan);
		const int member = member_of(key, last);
		if (member >= 0 &&
		    (!values[member].start || span_same(key, span_of(member_names[member])))) {
			values[member] = value;
			last = member;
			continue;
		}
		if (extra)
			g_string_append_c(extra, ',');
		else
			extra = g_string_new("{");
		if (key.start == copy)
			json_append_string(extra, copy);
		else
			g_string_append_len(extra, key.start - 1, (gssize)key.len + 2);
		span_append_compact(g_string_append_c(extra, ':'), value);
	}
	if (!extra)
		return NULL;
	g_string_append_c(extra, '}');
	return g_string_free(extra, FALSE);
}

static char *unless_empty(char *text)
{
	if (text && !*text)
		g_clear_pointer(&text, g_free);
	return text;
}

char *task_read_name(struct span value)
{
	return unless_empty(json_span_text(value));
}

char *task_read_id(struct span value)
{
	g_autofree char *name = unless_empty(json_span_name(value));

	return name ? id_normal(name, 'T') : NULL;
}

static char **read_list(struct span value, char *(*text_of)(struct span value))
{
	if (!value.start)
		return g_new0(char *, 1);
	if (*value.start != '[') {
		g_autofree char *text = text_of(value);
		return text_split(text_or(text, ""), ",;");
	}
	GPtrArray *list = g_ptr_array_sized_new(2);
	struct scan scan = scan_of(value);
	for (scan_enter(&scan, '['); scan_item(&scan);) {
		char *text = unless_empty(text_of(scan_value(&scan)));
		if (text)
			g_ptr_array_add(list, text);
	}
	g_ptr_array_add(list, NULL);
	return (char **)g_ptr_array_free(list, FALSE);
}

char **task_read_list(struct span value)
{
	return read_list(value, json_span_text);
}

char **task_read_ids(struct span value, char letter)
{
	char **ids = read_list(value, json_span_name);

	for (char **id = ids; *id; id++)
		text_take(id, id_normal(*id, letter));
	return ids;
}

char **task_read_dependencies(struct span value)
{
	return task_read_ids(value, 'T');
}

/* Converts epoch numbers and other ISO spellings to our spelling. Other text stays as it is. */
static char *read_time(struct span value)
{
	g_autofree char *text = unless_empty(json_span_name(value));

	if (!text)
		return NULL;
	const bool is_normal =
		strlen(text) == strlen("2027-01-02T08:00:00.000Z") && text[10] == 'T';
	if (is_normal)
		return g_steal_pointer(&text);
	char *normal = clock_normal(text);
	if (normal)
		return normal;
	return g_steal_pointer(&text);
}

static char *read_day(struct span value, int day)
{
	if (day == NO_DAY)
		return task_read_name(value);
	return day_format(day);
}

/* Returns NULL for a value that is absent or null. */
static char *read_json(struct span value)
{
	if (!value.start || *value.start == 'n')
		return NULL;

	GString *text = g_string_new(NULL);
	span_append_compact(text, value);
	return g_string_free(text, FALSE);
}

static char *read_text(struct span value, const char *fallback)
{
	char *text = task_read_name(value);

	if (text)
		return text;
	return g_strdup(fallback);
}

static char *rev_of(struct span row)
{
	guint64 hash = text_hash(row.start, row.len);
	char digits[10];

	for (size_t i = 0; i < sizeof(digits); i++, hash >>= 4)
		digits[i] = "0123456789abcdef"[hash & 15];
	return g_strndup(digits, sizeof(digits));
}

struct task *task_read(struct span row, const char *id)
{
	struct span values[MEMBER_COUNT] = { 0 };
	char *extra = split_row(row, values);
	const int status = status_of_json(values[MEMBER_STATUS]);
	const int priority = priority_of_json(values[MEMBER_PRIORITY]);
	const int due = day_of_json(values[MEMBER_DUE]), defer = day_of_json(values[MEMBER_DEFER]);
	struct task *task = g_new(struct task, 1);

	*task = (struct task){
		.id = g_strdup(id),
		.title = read_text(values[MEMBER_TITLE], "(untitled)"),
		.notes = read_text(values[MEMBER_NOTES], ""),
		.tags = task_read_list(values[MEMBER_TAGS]),
		.depends_on = task_read_dependencies(values[MEMBER_DEPENDS_ON]),
		.former_ids = task_read_list(values[MEMBER_FORMER_IDS]),
		.assignee = task_read_name(values[MEMBER_ASSIGNEE]),
		.created_at = read_time(values[MEMBER_CREATED_AT]),
		.updated_at = read_time(values[MEMBER_UPDATED_AT]),
		.done_at = read_time(values[MEMBER_DONE_AT]),
		.created_by = task_read_name(values[MEMBER_CREATED_BY]),
		.session_id = task_read_name(values[MEMBER_SESSION_ID]),
		.plan = task_read_name(values[MEMBER_PLAN]),
		.parent = task_read_id(values[MEMBER_PARENT]),
		.due = read_day(values[MEMBER_DUE], due),
		.defer = read_day(values[MEMBER_DEFER], defer),
		.due_day = due,
		.defer_day = defer,
		.status = status < 0 ? STATUS_TODO : (enum status)status,
		.priority = priority < 0 ? PRIORITY_P2 : (enum priority)priority,
		.order = span_number(values[MEMBER_ORDER]),
		.comments = read_json(values[MEMBER_COMMENTS]),
		.remote = read_json(values[MEMBER_REMOTE]),
		.extra = extra,
		.rev = rev_of(row),
		.refs = 1,
	};
	return task;
}

const struct task *task_ref(const struct task *task)
{
	if (task)
		atomic_fetch_add(&((struct task *)task)->refs, 1);
	return task;
}

void task_unref(const struct task *shared)
{
	struct task *task = (struct task *)shared;

	if (!task || atomic_fetch_sub(&task->refs, 1) > 1)
		return;
	char *const texts[] = { task->id,	  task->title,	    task->notes,   task->assignee,
				task->created_at, task->updated_at, task->done_at, task->created_by,
				task->session_id, task->plan,	    task->remote,  task->extra,
				task->rev,	  task->folded,	    task->parent,  task->due,
				task->defer,	  task->comments };
	for (size_t i = 0; i < COUNT(texts); i++)
		g_free(texts[i]);
	g_strfreev(task->tags);
	g_strfreev(task->depends_on);
	g_strfreev(task->former_ids);
	g_free(task);
}

const char *task_folded(const struct task *task)
{
	char *known = atomic_load(&task->folded);

	if (known)
		return known;
	g_autofree char *tags = g_strjoinv("\n", task->tags);
	g_autofree char *all = g_strjoin("\n", task->title, task->notes, tags, NULL);
	char *folded = text_fold(all);
	if (atomic_compare_exchange_strong(&((struct task *)task)->folded, &known, folded))
		return folded;
	g_free(folded);
	return known;
}

static GString *append_key(GString *out, enum task_member member)
{
	g_string_append(out, member == MEMBER_ID ? "{\"" : ",\"");
	return g_string_append(g_string_append(out, member_names[member]), "\":");
}

static void append_list(GString *out, char **list)
{
	g_string_append_c(out, '[');
	for (char **item = list; *item; item++) {
		if (item != list)
			g_string_append_c(out, ',');
		json_append_string(out, *item);
	}
	g_string_append_c(out, ']');
}

void task_append_json(GString *out, const struct task *task)
{
	json_append_string(append_key(out, MEMBER_ID), task->id);
	json_append_string(append_key(out, MEMBER_TITLE), task->title);
	json_append_string(append_key(out, MEMBER_STATUS), status_names[task->status]);
	json_append_string(append_key(out, MEMBER_PRIORITY), priority_names[task->priority]);
	append_list(append_key(out, MEMBER_TAGS), task->tags);
	json_append_string(append_key(out, MEMBER_ASSIGNEE), task->assignee);
	json_append_string(append_key(out, MEMBER_NOTES), task->notes);
	json_append_number(append_key(out, MEMBER_ORDER), task->order);
	json_append_string(append_key(out, MEMBER_CREATED_AT), task->created_at);
	json_append_string(append_key(out, MEMBER_UPDATED_AT), task->updated_at);
	json_append_string(append_key(out, MEMBER_DONE_AT), task->done_at);
	json_append_string(append_key(out, MEMBER_CREATED_BY), task->created_by);
	json_append_string(append_key(out, MEMBER_SESSION_ID), task->session_id);
	g_string_append(append_key(out, MEMBER_REMOTE), text_or(task->remote, "null"));
	if (*task->depends_on)
		append_list(append_key(out, MEMBER_DEPENDS_ON), task->depends_on);
	if (task->plan)
		json_append_string(append_key(out, MEMBER_PLAN), task->plan);
	if (task->parent)
		json_append_string(append_key(out, MEMBER_PARENT), task->parent);
	if (task->due)
		json_append_string(append_key(out, MEMBER_DUE), task->due);
	if (task->defer)
		json_append_string(append_key(out, MEMBER_DEFER), task->defer);
	if (task->comments)
		g_string_append(append_key(out, MEMBER_COMMENTS), task->comments);
	if (*task->former_ids)
		append_list(append_key(out, MEMBER_FORMER_IDS), task->former_ids);
	if (task->extra)
		g_string_append_len(g_string_append_c(out, ','), task->extra + 1,
				    (gssize)strlen(task->extra) - 2);
	json_append_string(append_key(out, MEMBER_REV), task->rev);
	g_string_append_c(out, '}');
}

cJSON *task_json(const struct task *task)
{
	g_autoptr(GString) text = g_string_new(NULL);

	task_append_json(text, task);
	return json_parse((struct span){ text->str, text->len }, NULL);
}
