/* doctor's test of each configured model: one tiny request. */
#include "ops/doctor/doctor.h"

#include "base/clock.h"
#include "base/mask.h"
#include "base/text.h"
#include "model/probe.h"
#include "model/request.h"
#include "worker/catalog.h"

#define PATIENCE_MS 60000
#define KEEP_ALIVE_PATIENCE_MS 10000
#define FEW_TOKENS 16

struct patience {
	struct model_listener listener; /* first, so that its functions find the rest */
	gint64 ms;
};

/* A task waits minutes in a busy server's queue, but a person is waiting for doctor. */
static gint64 keep_alive_patience(const struct checkup *checkup)
{
	return MIN(KEEP_ALIVE_PATIENCE_MS, checkup->session->workspace->config->stall_timeout_ms);
}

static bool ignore_text(struct model_listener *listener, enum log_kind kind, const char *text)
{
	(void)listener;
	(void)kind;
	(void)text;
	return true;
}

static bool wait_briefly(struct model_listener *listener, gint64 waited_ms)
{
	return waited_ms < ((const struct patience *)listener)->ms;
}

/* The request offers a tool, since a server may serve plain chat and refuse tools. */
static void send_test_request(struct http *http, const struct endpoint *endpoint,
			      gint64 patience_ms, struct model_reply *reply)
{
	g_autoptr(GPtrArray) messages = message_list_new();
	g_autoptr(GPtrArray) tools = tool_list_new();
	g_autoptr(cJSON) no_parameters = json_object("type", "object", NULL);
	struct patience patience = { { ignore_text, wait_briefly }, patience_ms };
	const struct model_request request = { .endpoint = endpoint,
					       .messages = messages,
					       .tools = tools,
					       .max_output = FEW_TOKENS,
					       .silence_limit = PATIENCE_MS,
					       .listener = &patience.listener };

	json_set(no_parameters, "properties", cJSON_CreateObject());
	tool_list_add(tools, "ping", NULL, no_parameters);
	g_ptr_array_add(messages, message_new(MESSAGE_USER, "Say OK."));
	model_send(http, &request, reply);
}

static void report_capacity(const struct checkup *checkup, struct http *http,
			    const struct endpoint *endpoint)
{
	const gint64 context = probe_server(http, endpoint, NULL).context;
	const gint64 budget = endpoint->limits.context_budget;

	if (!context)
		return;
	checkup_report(checkup, context < budget ? VERDICT_WARNING : VERDICT_OK,
		       "%s holds %d tokens a request, and a task's budget is %d", endpoint->name,
		       (int)context, (int)budget);
}

/* Fails if the endpoint lacks its URL or its key. */
static struct http *open_client(const struct worker_catalog *catalog,
				const struct endpoint *endpoint, GError **err)
{
	const struct task_spec spec = { .worker = endpoint->name, .role = AS_NONE };
	struct assignment assignment;

	if (!catalog_assign(catalog, &spec, JOB_TASK, NULL, &assignment, err))
		return NULL;
	return http_new(err);
}

static void try_endpoint(const struct checkup *checkup, const struct worker_catalog *catalog,
			 const struct endpoint *endpoint)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Http) http = open_client(catalog, endpoint, &error);
	g_auto(ModelReply) reply = { 0 };
	const gint64 began = clock_ticks();

	if (!http) {
		checkup_report(checkup, VERDICT_PROBLEM, "%s", error->message);
		return;
	}
	send_test_request(http, endpoint, keep_alive_patience(checkup), &reply);
	if (reply.outcome == MODEL_WITHDRAWN) {
		checkup_report(checkup, VERDICT_PROBLEM,
			       "%s at %s sent only keep-alives for %.1f s; it may be busy, so try "
			       "again later",
			       endpoint->name, endpoint->base_url,
			       (double)keep_alive_patience(checkup) / 1000);
		return;
	}
	if (!model_has_answered(&reply)) {
		g_autofree char *cause =
			mask_copy_for_person(text_list(catalog->secrets), reply.cause);
		checkup_report(checkup, VERDICT_PROBLEM, "%s: %s", endpoint->name, cause);
		return;
	}
	checkup_report(checkup, VERDICT_OK, "%s answers at %s in %d ms", endpoint->name,
		       endpoint->base_url, (int)(clock_ticks() - began));
	report_capacity(checkup, http, endpoint);
}

void doctor_check_models(const struct checkup *checkup)
{
	g_autoptr(WorkerCatalog) catalog = catalog_new(checkup->session->workspace->config);

	for (guint i = 0; i < catalog->endpoints->len; i++)
		try_endpoint(checkup, catalog, catalog_endpoint(catalog, (int)i));

	const cJSON *main_agent = catalog_main_agent(catalog);
	if (main_agent)
		checkup_report(checkup, VERDICT_OK, "the agent %s plans, advises and chats",
			       main_agent->string);
	else if (!catalog->endpoints->len)
		checkup_report(
			checkup, VERDICT_OK,
			"none is set up, so only commands and agents run; see 'dshboard setup'");
}
