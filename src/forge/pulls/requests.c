#include "forge/pulls/requests.h"

#include "base/text.h"
#include "forge/provider.h"
#include "sandbox/output/excerpt.h"

const struct pull_api *pull_api_of(const struct forge_client *client)
{
	if (client->repository->provider == &gitlab_provider)
		return &gitlab_pull_api;
	return &github_pull_api;
}

char *pulls_repository_name(const struct forge_client *client)
{
	g_autofree char *name =
		g_strjoin("/", client->repository->host, client->repository->repo, NULL);

	return g_ascii_strdown(name, -1);
}

static bool is_commit_id(const char *text)
{
	return g_regex_match_simple("^[0-9a-f]{40,64}\\z", text_or(text, ""), 0, 0);
}

/* The head goes into addresses and to git, so it must be an id. GitLab may have none at first. */
static bool take_remote(const struct forge_client *client, const struct remote_pull *remote,
			struct pull *pull, GError **err)
{
	if (remote->number <= 0 || (remote->head && !is_commit_id(remote->head)))
		return fail(err, ERR_FAILED,
			    "%s did not answer with a pull request; check sync.baseUrl",
			    client->repository->host);
	pull->number = remote->number;
	pull->state = remote->state;
	pull->conflicts = remote->conflicts;
	text_take(&pull->label, g_strdup_printf("%s%" G_GINT64_FORMAT, pull_api_of(client)->sigil,
						remote->number));
	text_take(&pull->url, text_clean(text_or(remote->url, ""), TEXT_LINE));
	text_take(&pull->head, g_strdup(remote->head));
	if (remote->state == PULL_MERGED && is_commit_id(remote->merged_as))
		text_take(&pull->merged_as, g_strdup(remote->merged_as));
	return true;
}

/* An ended request of another commit only had a branch of the same name. */
static bool is_ours(const struct remote_pull *remote, const struct pull *pull)
{
	if (remote->from_fork != (pull->fork != NULL) || !text_is(remote->branch, pull->branch))
		return false;
	return remote->state == PULL_OPEN || (pull->pushed && text_is(remote->head, pull->pushed));
}

bool pulls_find(struct forge_client *client, struct pull *pull, GError **err)
{
	const struct pull_api *api = pull_api_of(client);
	g_autofree char *query =
		api->branch_query(text_or(pull->fork, client->repository->repo), pull->branch);
	g_autofree char *url = pull_api_url(client, "%s?%s", api->pulls, query);
	g_autoptr(cJSON) found = pull_api_list(client, url, NULL, NULL, err);

	if (!found)
		return false;
	for (const cJSON *json = found->child; json; json = json->next) {
		const struct remote_pull remote = api->read(json);
		if (is_ours(&remote, pull))
			return take_remote(client, &remote, pull, err);
	}
	return true;
}

/* The caller frees. */
static char *head_of(const struct pull *pull)
{
	if (!pull->fork)
		return g_strdup(pull->branch);
	return g_strdup_printf("%.*s:%s", (int)strcspn(pull->fork, "/"), pull->fork, pull->branch);
}

static bool create(struct forge_client *client, struct pull *pull, const char *title,
		   const char *body, GError **err)
{
	const struct provider *provider = client->repository->provider;
	const struct pull_api *api = pull_api_of(client);
	g_autofree char *url = pull_api_url(client, "%s", api->pulls);
	g_autofree char *fitting = text_cut(title, provider->max_title);
	g_autofree char *head = head_of(pull);
	g_autoptr(cJSON) fields =
		json_object("title", fitting, provider->body_name, body, api->head_name, head,
			    api->base_name, pull->base, NULL);
	g_autoptr(cJSON) json = forge_client_post_once(client, url, fields, err);

	if (!json)
		return false;
	const struct remote_pull remote = api->read(json);
	return take_remote(client, &remote, pull, err);
}

bool pulls_open(struct forge_client *client, struct pull *pull, const char *title, const char *body,
		GError **err)
{
	if (!pulls_find(client, pull, err))
		return false;
	if (pull->number || create(client, pull, title, body, err))
		return true;
	/* Only the answer may have been lost. */
	if (!pulls_find(client, pull, NULL) || !pull->number)
		return false;
	g_clear_error(err);
	return true;
}

static char *url_of(const struct forge_client *client, const struct pull *pull)
{
	return pull_api_url(client, "%s/%" G_GINT64_FORMAT, pull_api_of(client)->pulls,
			    pull->number);
}

struct body_change {
	struct forge_replacement replacement;
	const char *member;
	const struct body_editor *editor;
};

static cJSON *edited_body(const struct forge_replacement *replacement, const cJSON *present,
			  GError **err)
{
	const struct body_change *change = (const struct body_change *)replacement;
	const char *text = text_or(json_string(present, change->member), "");
	g_autofree char *body = text_with_line_feeds(text, strlen(text));
	g_autofree char *edited = change->editor->edit(change->editor, body);

	(void)err;
	if (text_is(edited, body))
		return cJSON_CreateObject();
	return json_object(change->member, edited, NULL);
}

bool pulls_edit_body(struct forge_client *client, const struct pull *pull,
		     const struct body_editor *editor, GError **err)
{
	g_autofree char *url = url_of(client, pull);
	const struct body_change change = { { pull_api_of(client)->edit_method, url, edited_body },
					    client->repository->provider->body_name,
					    editor };
	g_autoptr(cJSON) answer = forge_client_replace(client, &change.replacement, err);

	return answer != NULL;
}

/* `remote` borrows from the result. */
static cJSON *get(struct forge_client *client, struct pull *pull, struct remote_pull *remote,
		  GError **err)
{
	const struct pull_api *api = pull_api_of(client);
	g_autofree char *url = url_of(client, pull);
	g_autoptr(cJSON) json = forge_client_call(client, "GET", url, NULL, err);

	if (!json)
		return NULL;
	*remote = api->read(json);
	if (!take_remote(client, remote, pull, err))
		return NULL;
	return g_steal_pointer(&json);
}

bool pulls_read_state(struct forge_client *client, struct pull *pull, GError **err)
{
	struct remote_pull remote;
	g_autoptr(cJSON) json = get(client, pull, &remote, err);

	return json != NULL;
}

/* Adds a member to `access` for each author. A forge does not find those who are no members. */
static bool ask_write_access(struct forge_client *client, const GArray *comments, cJSON *access,
			     GError **err)
{
	for (guint i = 0; i < comments->len; i++) {
		const char *user = g_array_index(comments, struct pull_comment, i).user;
		bool may = false;
		if (json_has(access, user))
			continue;
		if (!pull_api_of(client)->may_write(client, user, &may, err) &&
		    client->status != 404)
			return false;
		g_clear_error(err);
		json_set_bool(access, user, may);
	}
	return true;
}

static bool drop_comments_of_outsiders(struct forge_client *client, const struct pull *pull,
				       GArray *comments, GError **err)
{
	const struct pull_api *api = pull_api_of(client);
	g_autoptr(cJSON) access = cJSON_CreateObject();

	if (!ask_write_access(client, comments, access, err)) {
		/* GitHub answers that question only for those who may write themselves. */
		const bool is_withheld = pull->fork && client->status == 403 && !client->halted;
		if (!is_withheld || !api->find_writers)
			return false;
		g_clear_error(err);
		if (!api->find_writers(client, pull->number, comments, access, err))
			return false;
	}
	for (guint i = comments->len; i-- > 0;)
		if (!json_bool(access, g_array_index(comments, struct pull_comment, i).user, false))
			g_array_remove_index(comments, i);
	return true;
}

/* Each person's last verdict counts, and a mere comment does not replace one. */
static enum pull_review sum_of_reviews(const struct remote_pull *remote,
				       const struct pull_news *news)
{
	g_autoptr(GHashTable) decided = g_hash_table_new(g_str_hash, g_str_equal);
	enum pull_review sum = news->approved ? PULL_APPROVED : PULL_UNREVIEWED;

	if (remote->changes_requested)
		return PULL_CHANGES_REQUESTED;
	for (guint i = news->comments->len; i-- > 0;) {
		const struct pull_comment *comment =
			&g_array_index(news->comments, struct pull_comment, i);
		const bool counts = comment->verdict == PULL_COMMENTED ||
				    g_hash_table_add(decided, comment->user);
		if (counts && comment->verdict > sum)
			sum = comment->verdict;
	}
	return sum;
}

static void drop_comments_that_ask_nothing(GArray *comments)
{
	for (guint i = comments->len; i-- > 0;) {
		struct pull_comment *comment = &g_array_index(comments, struct pull_comment, i);
		if (!*g_strstrip(comment->text) || comment->verdict == PULL_APPROVED ||
		    comment->verdict == PULL_UNREVIEWED)
			g_array_remove_index(comments, i);
	}
}

bool pulls_read(struct forge_client *client, struct pull *pull, struct pull_news *news,
		GError **err)
{
	const struct pull_api *api = pull_api_of(client);
	struct remote_pull remote;
	g_autoptr(cJSON) json = get(client, pull, &remote, err);

	if (!json)
		return false;
	if (pull->state != PULL_OPEN)
		return true;
	if (remote.head && !api->read_ci(client, &remote, news, err))
		return false;
	if (!api->read_comments(client, &remote, news, err) ||
	    !drop_comments_of_outsiders(client, pull, news->comments, err))
		return false;
	pull->ci = news->ci;
	pull->review = sum_of_reviews(&remote, news);
	drop_comments_that_ask_nothing(news->comments);
	return true;
}

/* GitHub starts each line with the time, and GitLab marks sections. Both only cost tokens. */
static char *without_log_marks(const char *log)
{
	g_autoptr(GRegex) marks = g_regex_new("^(\\xef\\xbb\\xbf)?\\d{4}-\\d\\d-\\d\\dT[0-9:.]+Z "
					      "|section_(start|end):\\d+:[^\\r\\n]*\\r",
					      G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);

	return g_regex_replace_literal(marks, log, -1, 0, "", 0, NULL);
}

char *pulls_read_log(struct forge_client *client, const struct failed_job *job, size_t limit,
		     GError **err)
{
	g_autoptr(GString) raw = forge_client_download(client, job->log_url, err);
	g_autoptr(GString) plain = g_string_new(NULL);
	g_autoptr(Excerpt) excerpt = excerpt_new(limit);

	if (!raw)
		return NULL;
	text_append_unescaped(plain, raw->str, raw->len);
	g_autofree char *unmarked = without_log_marks(plain->str);
	const char *log = text_or(unmarked, plain->str);
	g_autofree char *lines = text_with_line_feeds(log, strlen(log));
	g_autofree char *clean = text_clean(lines, TEXT_BLOCK);
	excerpt_add(excerpt, span_of(clean));
	return g_string_free(excerpt_finish(excerpt), FALSE);
}
