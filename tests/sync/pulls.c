#include "tests/sync/pulls.h"

#include "base/clock.h"
#include "base/text.h"
#include "git/git.h"

#define LOG_PATH "/signed-log/"
#define FIRST_ID 7000000000LL

static gint64 next_id(void)
{
	static gint64 last = FIRST_ID;

	return ++last;
}

/* Each change gets a second of its own, since GitHub's times have no finer unit. */
static gint64 next_time(void)
{
	static gint64 last;
	const gint64 now = clock_now();

	last = MAX(last + 1000, now);
	return last;
}

static struct git git_of(const struct mock_forge *forge)
{
	return (struct git){ .dir = json_string(forge->settings, "gitDir") };
}

/* The repository that has the branches of requests. */
static struct git git_of_heads(const struct mock_forge *forge)
{
	return (struct git){ .dir = text_or(json_string(forge->settings, "forkDir"),
					    git_of(forge).dir) };
}

/* The branch's commit, or NULL. Starting git at every request would double the cost of a test. */
static char *read_branch(const struct mock_forge *forge, const char *branch)
{
	const struct git git = git_of_heads(forge);
	g_autofree char *ref = g_strconcat("refs/heads/", branch, NULL);
	g_autofree char *path = g_build_filename(git.dir, ref, NULL);
	char *loose = NULL;

	if (g_file_get_contents(path, &loose, NULL, NULL))
		return g_strchomp(loose);
	return git_line(git_run(&git, NULL, "show-ref", "--hash", "--verify", ref, NULL));
}

void pulls_refresh(struct mock_forge *forge)
{
	for (guint i = 0; i < forge->pulls->len; i++) {
		struct mock_pull *pull = forge->pulls->pdata[i];
		g_autofree char *head = read_branch(forge, pull->branch);
		if (!text_is(pull->state, "open") || text_is(head, pull->head))
			continue;
		if (head)
			text_take(&pull->head, g_strdup(head));
		else
			pull->state = "closed";
		pull->updated = next_time();
	}
}

struct mock_pull *pulls_find_number(const struct mock_forge *forge, const char *number)
{
	gint64 n;

	if (!number || !g_ascii_string_to_signed(number, 10, 0, forge->pulls->len, &n, NULL) || !n)
		return NULL;
	return forge->pulls->pdata[n - 1];
}

static int newest_first(const void *a, const void *b)
{
	const gint64 first = (*(struct mock_pull *const *)a)->updated;
	const gint64 second = (*(struct mock_pull *const *)b)->updated;

	return first > second ? -1 : 1;
}

GPtrArray *pulls_listed(const struct mock_forge *forge, const char *branch)
{
	GPtrArray *found = g_ptr_array_new();

	for (guint i = 0; i < forge->pulls->len; i++) {
		struct mock_pull *pull = forge->pulls->pdata[i];
		if (!branch || text_is(branch, pull->branch))
			g_ptr_array_add(found, pull);
	}
	g_ptr_array_sort(found, newest_first);
	return found;
}

const char *pulls_refusal(const struct mock_forge *forge, const char *branch, const char *base)
{
	if (!branch || !base)
		return "A branch is missing";

	g_autofree char *head = read_branch(forge, branch);
	g_autofree char *base_tip = read_branch(forge, base);
	g_autoptr(GPtrArray) same = pulls_listed(forge, branch);
	if (!head || !base_tip)
		return "There is no such branch";
	if (text_is(head, base_tip))
		return "No commits between the branches";
	for (guint i = 0; i < same->len; i++)
		if (text_is(((const struct mock_pull *)same->pdata[i])->state, "open"))
			return "A request already exists for this branch";
	return NULL;
}

struct mock_pull *pulls_add(struct mock_forge *forge, const char *branch, const char *base,
			    const char *title, const char *body)
{
	struct mock_pull *pull = g_new(struct mock_pull, 1);

	*pull = (struct mock_pull){ .number = forge->pulls->len + 1,
				    .title = g_strdup(title),
				    .body = g_strdup(body),
				    .branch = g_strdup(branch),
				    .base = g_strdup(base),
				    .state = "open",
				    .comments = cJSON_CreateArray() };
	g_ptr_array_add(forge->pulls, pull);
	pulls_refresh(forge);
	return pull;
}

void pulls_set_body(struct mock_pull *pull, const char *body)
{
	text_take(&pull->body, g_strdup(body));
	pull->updated = next_time();
}

const cJSON *pulls_find_job(const struct mock_forge *forge, const char *id)
{
	for (const cJSON *job = forge->jobs->child; job; job = job->next)
		if (json_int(job, "id", 0) == g_ascii_strtoll(id, NULL, 10))
			return job;
	return NULL;
}

bool pulls_may_write(const char *login)
{
	return text_is(login, "alice") || text_is(login, "bob");
}

void answer_page(const struct mock_forge *forge, const struct mock_request *request, cJSON *items,
		 const char *member, struct mock_answer *answer)
{
	const guint asked = forge_query_number(request, "per_page", 20);
	const int size = (int)MIN(asked, json_int(forge->settings, "pageSize", 100));
	const int page = (int)forge_query_number(request, "page", 1);
	cJSON *body = items;

	for (int i = 0; i < (page - 1) * size; i++)
		cJSON_DeleteItemFromArray(items, 0);
	if (cJSON_GetArraySize(items) > size)
		forge_link_next(
			forge, &(struct mock_listing){ .path = request->path, .page_name = "page" },
			request, (guint)page, answer);
	while (cJSON_GetArraySize(items) > size)
		cJSON_DeleteItemFromArray(items, size);
	if (member) {
		body = cJSON_CreateObject();
		json_set(body, member, items);
	}
	answer_json(answer, 200, body);
}

void answer_log(const struct mock_forge *forge, const cJSON *job, struct mock_answer *answer)
{
	if (!json_has(job, "log")) {
		answer_message(answer, 404, "Not Found");
		return;
	}
	answer->status = 302;
	g_string_append_printf(answer->headers,
			       "Location: http://localhost%s" LOG_PATH "%" G_GINT64_FORMAT "\r\n",
			       strrchr(forge->origin, ':'), json_int(job, "id", 0));
}

bool pulls_serve_log(const struct mock_forge *forge, const struct mock_request *request,
		     struct mock_answer *answer)
{
	if (!g_str_has_prefix(request->path, LOG_PATH))
		return false;
	if (g_hash_table_contains(request->headers, "authorization")) {
		answer_message(answer, 400, "A signed address takes no token");
		return true;
	}
	answer->status = 200;
	g_string_append(
		answer->body,
		json_string(pulls_find_job(forge, request->path + strlen(LOG_PATH)), "log"));
	return true;
}

/* A job of the same name on the same commit goes on under its id. */
static void run_job(struct mock_forge *forge, const struct mock_pull *pull, const cJSON *fields)
{
	g_autofree char *time = clock_format(next_time());
	cJSON *job = forge->jobs->child;

	while (job && !(text_is(json_string(job, "sha"), pull->head) &&
			text_is(json_string(job, "name"), json_string(fields, "name"))))
		job = job->next;
	if (!job) {
		job = json_object("sha", pull->head, "branch", pull->branch, NULL);
		json_set_int(job, "id", next_id());
		cJSON_InsertItemInArray(forge->jobs, 0, job);
	}
	json_merge(job, fields);
	json_set_string(job, "updated", time);
}

static void merge(const struct mock_forge *forge, struct mock_pull *pull, const cJSON *order)
{
	const struct git git = git_of(forge);
	g_autofree char *base = g_strconcat("refs/heads/", pull->base, NULL);
	const bool fetched =
		git_ok(git_run(&git, NULL, "fetch", git_of_heads(forge).dir, pull->branch, NULL));
	g_autofree char *tree =
		git_line(git_run(&git, NULL, "merge-tree", "--write-tree", base, pull->head, NULL));
	/* Git drops a parent that is named twice. */
	const char *second = json_bool(order, "squash", false) ? base : pull->head;

	pull->merged_as = git_line(git_run(&git, NULL, "-c", "user.name=Forge", "-c",
					   "user.email=forge@example.invalid", "commit-tree", "-m",
					   "Merge", "-p", base, "-p", second, tree, NULL));
	if (!fetched || !pull->merged_as ||
	    !git_ok(git_run(&git, NULL, "update-ref", base, pull->merged_as, NULL)))
		g_error("cannot merge %s", pull->branch);
}

void pulls_control(struct mock_forge *forge, const cJSON *order)
{
	g_autofree char *number = json_text(json_get(order, "pull"));
	struct mock_pull *pull = pulls_find_number(forge, number);

	if (!pull)
		return;
	pulls_refresh(forge);
	/* As on the real services, CI does not count as an update of the request. */
	if (json_has(order, "job")) {
		run_job(forge, pull, json_get(order, "job"));
		return;
	}
	if (json_has(order, "comment")) {
		cJSON *comment = cJSON_Duplicate(json_get(order, "comment"), true);
		json_set_int(comment, "id", next_id());
		cJSON_AddItemToArray(pull->comments, comment);
	}
	if (json_has(order, "body"))
		pulls_set_body(pull, json_string(order, "body"));
	if (json_has(order, "state"))
		pull->state = g_intern_string(json_string(order, "state"));
	if (text_is(json_string(order, "state"), "merged"))
		merge(forge, pull, order);
	pull->updated = next_time();
}

cJSON *pulls_dump(const struct mock_forge *forge)
{
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < forge->pulls->len; i++) {
		const struct mock_pull *pull = forge->pulls->pdata[i];
		cJSON_AddItemToArray(list, json_object("title", pull->title, "body", pull->body,
						       "branch", pull->branch, "base", pull->base,
						       "state", pull->state, NULL));
	}
	return list;
}
