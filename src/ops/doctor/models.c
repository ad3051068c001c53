/* doctor's test of each configured model: one tiny request. */
#include "ops/doctor/doctor.h"

#include "base/clock.h"
#include "base/mask.h"
#include "base/text.h"
#include "model/chat_completions.h"
#include "worker/catalog.h"

#define PATIENCE_MS 60000
#define FEW_TOKENS 16

static void try_endpoint(const struct checkup *c, const struct worker_catalog *catalog,
			 const struct endpoint *endpoint)
{
	g_autoptr(GError) error = NULL;
	const struct task_spec spec = { .worker = endpoint->name, .role = AS_NONE };
	g_autoptr(Http) http =
		catalog_assign(catalog, &spec, JOB_TASK, NULL, &(struct assignment){ 0 }, &error)
			? http_new(&error)
			: NULL;
	g_autoptr(cJSON) messages = cJSON_CreateArray();
	g_autoptr(cJSON) tools =
		json_parse(span_of("[{\"type\":\"function\",\"function\":{\"name\":\"ping\","
				   "\"parameters\":{\"type\":\"object\",\"properties\":{}}}}]"),
			   NULL);
	g_auto(ChatAnswer) answer = { 0 };
	const gint64 began = clock_ticks();

	if (!http) {
		checkup_report(c, VERDICT_PROBLEM, "%s", error->message);
		return;
	}
	/* With a tool, since a server may serve plain chat and refuse those. */
	cJSON_AddItemToArray(messages, json_object("role", "user", "content", "Say OK.", NULL));
	chat_send(http,
		  &(struct chat_request){ endpoint, messages, tools, FEW_TOKENS, PATIENCE_MS },
		  &answer);
	if (answer.result != CHAT_ANSWERED && answer.result != CHAT_GARBLED) {
		g_autofree char *cause =
			secrets_redacted(text_list(catalog->secrets), answer.cause);
		checkup_report(c, VERDICT_PROBLEM, "%s: %s", endpoint->name, cause);
		return;
	}
	checkup_report(c, VERDICT_OK, "%s answers at %s in %d ms", endpoint->name,
		       endpoint->base_url, (int)(clock_ticks() - began));

	const struct chat_capacity holds = chat_probe(http, endpoint, NULL);
	if (holds.context)
		checkup_report(c,
			       holds.context < endpoint->limits.context_budget ? VERDICT_WARNING
									       : VERDICT_OK,
			       "%s holds %d tokens a request, and a task's budget is %d",
			       endpoint->name, (int)holds.context,
			       (int)endpoint->limits.context_budget);
}

void doctor_check_models(const struct checkup *c)
{
	g_autoptr(WorkerCatalog) catalog = catalog_new(c->session->workspace->config);

	for (guint i = 0; i < catalog->endpoints->len; i++)
		try_endpoint(c, catalog, catalog_endpoint(catalog, (int)i));
	if (!catalog->endpoints->len)
		checkup_report(
			c, VERDICT_OK,
			"none is set up, so only commands and agents run; see 'dshboard setup'");
}
