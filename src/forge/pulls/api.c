#include "forge/pulls/api.h"

#include "base/text.h"

#define MAX_PAGES 100

static void failed_job_clear(void *data)
{
	const struct failed_job *job = data;

	g_free(job->key);
	g_free(job->name);
	g_free(job->summary);
	g_free(job->log_url);
}

static void pull_comment_clear(void *data)
{
	const struct pull_comment *comment = data;

	g_free(comment->key);
	g_free(comment->author);
	g_free(comment->text);
	g_free(comment->user);
	g_free(comment->path);
}

void pull_news_init(struct pull_news *news)
{
	*news = (struct pull_news){
		.failed_jobs = g_array_new(FALSE, FALSE, sizeof(struct failed_job)),
		.comments = g_array_new(FALSE, FALSE, sizeof(struct pull_comment)),
		.ci_etags = cJSON_CreateObject(),
	};
	g_array_set_clear_func(news->failed_jobs, failed_job_clear);
	g_array_set_clear_func(news->comments, pull_comment_clear);
}

void pull_news_clear(struct pull_news *news)
{
	g_clear_pointer(&news->failed_jobs, g_array_unref);
	g_clear_pointer(&news->comments, g_array_unref);
	g_clear_pointer(&news->ci_etags, cJSON_Delete);
}

void pull_news_add_state(struct pull_news *news, enum ci_state state)
{
	if (state > news->ci)
		news->ci = state;
}

void pull_news_add_failure(struct pull_news *news, struct failed_job job)
{
	pull_news_add_state(news, CI_FAILED);
	g_array_append_val(news->failed_jobs, job);
}

void pull_news_add_comment(struct pull_news *news, struct pull_comment comment)
{
	g_array_append_val(news->comments, comment);
}

char *pull_news_key(const char *kind, const cJSON *object)
{
	return g_strdup_printf("%s:%" G_GINT64_FORMAT, kind, json_int(object, "id", 0));
}

char *pull_api_url(const struct forge_client *client, const char *format, ...)
{
	/* On both providers, the address of the issues is the repository's and one more part. */
	GString *url =
		g_string_new_len(client->issues, strrchr(client->issues, '/') - client->issues);
	va_list args;

	va_start(args, format);
	g_string_append_vprintf(url, format, args);
	va_end(args);
	return g_string_free(url, FALSE);
}

cJSON *pull_api_list(struct forge_client *client, const char *url, const char *member, cJSON *etags,
		     GError **err)
{
	g_autoptr(cJSON) all = cJSON_CreateArray();
	g_autofree char *next = g_strdup(url);

	for (int pages = 0; next; pages++) {
		g_auto(ForgePage) page = { 0 };
		if (pages == MAX_PAGES)
			return fail_null(err, ERR_FAILED, "%s has over %d pages", url, MAX_PAGES);
		if (!forge_client_fetch(client, next, NULL, &page, err))
			return NULL;
		cJSON *items = page.json;
		if (member)
			items = cJSON_GetObjectItemCaseSensitive(page.json, member);
		if (!cJSON_IsArray(items))
			return fail_null(err, ERR_FAILED, "%s did not answer with a list", next);
		while (items->child)
			cJSON_AddItemToArray(all, cJSON_DetachItemViaPointer(items, items->child));
		if (etags && pages == 0)
			json_set_string(etags, url, text_or(page.etag, ""));
		text_take(&next, g_steal_pointer(&page.next));
	}
	return g_steal_pointer(&all);
}
