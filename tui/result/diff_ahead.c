#include "tui/result/diff_ahead.h"

#include "base/text.h"
#include "plan/whole/waiting.h"
#include "tui/op_queue.h"

/* A smaller diff is made in about the time that its sheet needs to read the evidence. */
#define MIN_FILES 20

static const struct inbox_item *first_item(const struct overview *overview)
{
	if (!overview || !overview->inbox->len)
		return NULL;
	return &g_array_index(overview->inbox, struct inbox_item, 0);
}

/* Names the diff of the first item, if it has one that is worth making ahead; or NULL. */
static char *name_large_diff(const struct overview *overview)
{
	const struct inbox_item *item = first_item(overview);
	g_autoptr(GString) trees = g_string_new(NULL);
	guint files = 0;

	if (!item || (item->kind != INBOX_RESULT && item->kind != INBOX_STACK))
		return NULL;
	g_autoptr(GPtrArray) results = whole_results(item->plan->run);
	for (guint i = 0; i < results->len; i++) {
		const struct job *job = results->pdata[i];
		if ((item->job && item->job != job) || !job->tree || !job->result->files)
			continue;
		files += job->result->files->count;
		g_string_append(trees, job->tree);
	}
	if (files < MIN_FILES)
		return NULL;
	return text_steal(&trees);
}

void diff_ahead_follow(struct app *app, const struct overview *before)
{
	g_autofree char *wanted = name_large_diff(app->overview);
	g_autofree char *made = name_large_diff(before);

	if (!wanted || text_is(wanted, made) || app->quitting)
		return;

	/* A diff that only goes to a file does not count as shown. */
	cJSON *args = json_object("id", inbox_id(first_item(app->overview)), NULL);
	json_set_bool(args, "toFile", true);
	op_queue_start(app, (struct op_request){ "diff", args, .quiet = true });
}
