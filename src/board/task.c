#include "board/task.h"

#include "base/clock.h"
#include "base/text.h"

const char *const status_names[] = { "todo", "in_progress", "blocked", "done", NULL };
const char *const status_titles[] = { "To Do", "In Progress", "Blocked", "Done", NULL };
const char *const priority_names[] = { "P0", "P1", "P2", "P3", NULL };

/* In lower case, without separators. */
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

static bool spells(struct span word, const char *name)
{
	for (const char *p = word.start; p < span_end(word); p++)
		if (*p != '_' && *p != '-' && *p != ' ' &&
		    (*p >= 'A' && *p <= 'Z' ? *p | 0x20 : *p) != *name++)
			return false;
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
	g_autofree char *unescaped = plain < 0 ? json_span_text(value) : NULL;

	return unescaped ? look_up(span_of(g_strstrip(unescaped)), words) : plain;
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
	return value >= 0 ||
	       fail(err, ERR_USAGE, "unknown status '%s'; use todo, in_progress, blocked or done",
		    text_or(word, ""));
}

bool priority_parse(const char *word, enum priority *priority, GError **err)
{
	const int value = priority_of(span_of(word));

	*priority = (enum priority)MAX(value, 0);
	return value >= 0 || fail(err, ERR_USAGE, "unknown priority '%s'; use P0, P1, P2 or P3",
				  text_or(word, ""));
}

gint64 id_number(struct span id, char letter)
{
	const char *p = id.start, *end = span_end(id);
	gint64 number = 0;

	if (p < end && ((*p & ~0x20) == letter || *p == '#'))
		p += p + 1 < end && p[1] == '-' ? 2 : 1;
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

	return number ? g_strdup_printf("%c-%" G_GINT64_FORMAT, letter, number) : g_strdup(id);
}

enum member {
	ID,
	TITLE,
	STATUS,
	PRIORITY,
	TAGS,
	ASSIGNEE,
	NOTES,
	ORDER,
	CREATED_AT,
	UPDATED_AT,
	DONE_AT,
	CREATED_BY,
	SESSION_ID,
	REMOTE,
	DEPENDS_ON,
	PLAN,
	REV,
	MEMBERS
};

static const char *const member_names[MEMBERS] = {
	"id",	     "title",  "status",    "priority",	 "tags",   "assignee",
	"notes",     "order",  "createdAt", "updatedAt", "doneAt", "createdBy",
	"sessionId", "remote", "dependsOn", "plan",	 "rev",
};

/* Rows mostly have our key order, so the search starts after the last hit. */
static int member_of(struct span key, int last)
{
	for (int i = 1; i <= MEMBERS; i++)
		if (span_names(key, member_names[(last + i) % MEMBERS]))
			return (last + i) % MEMBERS;
	return -1;
}

static char *split_row(struct span row, struct span values[MEMBERS])
{
	struct scan scan = scan_of(row);
	struct span key;
	GString *extra = NULL;
	int last = MEMBERS - 1;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key);) {
		const struct span value = scan_value(&scan);
		const int member = member_of(key, last);
		if (member >= 0 &&
		    (!values[member].start || span_same(key, span_of(member_names[member])))) {
			values[last = member] = value;
			continue;
		}
		extra = extra ? g_string_append_c(extra, ',') : g_string_new("{");
		g_string_append_len(extra, key.start - 1, (gssize)key.len + 2);
		span_append_compact(g_string_append_c(extra, ':'), value);
	}
	return extra ? g_string_free(g_string_append_c(extra, '}'), FALSE) : NULL;
}

char *task_read_name(struct span value)
{
	char *text = json_span_text(value);

	if (text && !*text)
		g_clear_pointer(&text, g_free);
	return text;
}

char **task_read_list(struct span value)
{
	if (!value.start)
		return g_new0(char *, 1);
	if (*value.start != '[') {
		g_autofree char *text = json_span_text(value);
		return text_split(text_or(text, ""), ",;");
	}
	GPtrArray *list = g_ptr_array_sized_new(2);
	struct scan scan = scan_of(value);
	for (scan_enter(&scan, '['); scan_item(&scan);) {
		char *text = task_read_name(scan_value(&scan));
		if (text)
			g_ptr_array_add(list, text);
	}
	g_ptr_array_add(list, NULL);
	return (char **)g_ptr_array_free(list, FALSE);
}

char **task_read_dependencies(struct span value)
{
	char **ids = task_read_list(value);

	for (char **id = ids; *id; id++)
		text_take(id, id_normal(*id, 'T'));
	return ids;
}

/* Epoch numbers and other ISO spellings become ours; what is not a date stays as it is. */
static char *read_time(struct span value)
{
	g_autofree char *text = task_read_name(value);

	if (!text || (value.len == sizeof("\"2027-01-02T08:00:00.000Z") && text[10] == 'T'))
		return g_steal_pointer(&text);
	char *normal = clock_normal(text);
	return normal ? normal : g_steal_pointer(&text);
}

static char *read_text(struct span value, const char *fallback)
{
	char *text = task_read_name(value);

	return text ? text : g_strdup(fallback);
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
	struct span v[MEMBERS] = { 0 };
	char *extra = split_row(row, v);
	const int status = status_of_json(v[STATUS]);
	const int priority = priority_of_json(v[PRIORITY]);
	struct task *task = g_new(struct task, 1);

	*task = (struct task){
		.id = g_strdup(id),
		.title = read_text(v[TITLE], "(untitled)"),
		.notes = read_text(v[NOTES], ""),
		.tags = task_read_list(v[TAGS]),
		.depends_on = task_read_dependencies(v[DEPENDS_ON]),
		.assignee = task_read_name(v[ASSIGNEE]),
		.created_at = read_time(v[CREATED_AT]),
		.updated_at = read_time(v[UPDATED_AT]),
		.done_at = read_time(v[DONE_AT]),
		.created_by = task_read_name(v[CREATED_BY]),
		.session_id = task_read_name(v[SESSION_ID]),
		.plan = task_read_name(v[PLAN]),
		.status = status < 0 ? STATUS_TODO : (enum status)status,
		.priority = priority < 0 ? PRIORITY_P2 : (enum priority)priority,
		.order = span_number(v[ORDER]),
		.extra = extra,
		.rev = rev_of(row),
		.refs = 1,
	};
	if (v[REMOTE].start && *v[REMOTE].start != 'n') {
		GString *remote = g_string_new(NULL);
		span_append_compact(remote, v[REMOTE]);
		task->remote = g_string_free(remote, FALSE);
	}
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
				task->rev,	  task->folded };
	for (size_t i = 0; i < COUNT(texts); i++)
		g_free(texts[i]);
	g_strfreev(task->tags);
	g_strfreev(task->depends_on);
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

static GString *append_key(GString *out, enum member member)
{
	g_string_append(out, member == ID ? "{\"" : ",\"");
	return g_string_append(g_string_append(out, member_names[member]), "\":");
}

static void append_list(GString *out, char **list)
{
	g_string_append_c(out, '[');
	for (char **item = list; *item; item++)
		json_append_string(item == list ? out : g_string_append_c(out, ','), *item);
	g_string_append_c(out, ']');
}

void task_append_json(GString *out, const struct task *task)
{
	json_append_string(append_key(out, ID), task->id);
	json_append_string(append_key(out, TITLE), task->title);
	json_append_string(append_key(out, STATUS), status_names[task->status]);
	json_append_string(append_key(out, PRIORITY), priority_names[task->priority]);
	append_list(append_key(out, TAGS), task->tags);
	json_append_string(append_key(out, ASSIGNEE), task->assignee);
	json_append_string(append_key(out, NOTES), task->notes);
	json_append_number(append_key(out, ORDER), task->order);
	json_append_string(append_key(out, CREATED_AT), task->created_at);
	json_append_string(append_key(out, UPDATED_AT), task->updated_at);
	json_append_string(append_key(out, DONE_AT), task->done_at);
	json_append_string(append_key(out, CREATED_BY), task->created_by);
	json_append_string(append_key(out, SESSION_ID), task->session_id);
	g_string_append(append_key(out, REMOTE), text_or(task->remote, "null"));
	if (*task->depends_on)
		append_list(append_key(out, DEPENDS_ON), task->depends_on);
	if (task->plan)
		json_append_string(append_key(out, PLAN), task->plan);
	if (task->extra)
		g_string_append_len(g_string_append_c(out, ','), task->extra + 1,
				    (gssize)strlen(task->extra) - 2);
	json_append_string(append_key(out, REV), task->rev);
	g_string_append_c(out, '}');
}

cJSON *task_json(const struct task *task)
{
	g_autoptr(GString) text = g_string_new(NULL);

	task_append_json(text, task);
	return json_parse((struct span){ text->str, text->len }, NULL);
}
