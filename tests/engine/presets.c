/* Presets, and the limits that an endpoint starts with. Nothing here sends a request. */
#include "tests/harness.h"

#include "base/text.h"
#include "board/workspace.h"
#include "config/keys.h"
#include "model/endpoint.h"

#define HOSTED_CAP 16384
#define LOCAL_CAP 2048

typedef struct endpoint Endpoint;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Endpoint, endpoint_clear)

static struct workspace *open_with(const char *users, const char *extra)
{
	g_autoptr(GError) error = NULL;

	test_write("config/dshboard/config.yaml", users);
	test_write("ws/extra.yaml", extra);
	struct workspace *workspace = workspace_open("ws", "ws/extra.yaml", &error);
	assert_ok(workspace, error);
	return workspace;
}

static struct endpoint first_endpoint(const struct workspace *workspace)
{
	const cJSON *entry = json_get(workspace->config->tree, "models")->child;
	struct endpoint endpoint;

	endpoint_init(&endpoint, workspace->config, entry->string, entry);
	return endpoint;
}

START_TEST(the_config_knows_every_preset)
{
	size_t i = 0;

	for (; preset_names[i]; i++)
		ck_assert_pstr_eq(presets_all()[i].name, preset_names[i]);
	ck_assert_ptr_null(presets_all()[i].name);
}
END_TEST

START_TEST(local_is_loopback_a_private_address_or_a_local_preset)
{
	static const char *const local[] = {
		"http://127.0.0.1:9/v1", "localhost:9",		  "http://[::1]:9",
		"http://10.1.2.3",	 "http://172.31.0.1",	  "http://user@192.168.1.9:81",
		"http://100.100.1.1",	 "http://[fd00::1]",	  "http://[fe80::1%25eth0]:9",
		"http://gpu-box:9",	 "https://GPU.local./v1", "http://[::ffff:10.0.0.1]",
	};
	static const char *const hosted[] = {
		"https://models.example/v1",	"http://172.32.0.1",
		"http://100.128.0.1",		"http://[2001:db8::1]",
		"http://10.0.0.1.example",	"http://localhost@models.example",
		"https://local.example/.local", "http://[::ffff:203.0.113.1]",
	};

	for (size_t i = 0; i < COUNT(local); i++)
		ck_assert_msg(preset_is_local(preset_find("generic"), local[i]), "%s", local[i]);
	for (size_t i = 0; i < COUNT(hosted); i++) {
		ck_assert_msg(!preset_is_local(preset_find("generic"), hosted[i]), "%s", hosted[i]);
		ck_assert(preset_is_local(preset_find("vllm"), hosted[i]));
	}
}
END_TEST

static const struct {
	const char *entry, *url, *key_variable;
	gint64 cap;
} entries[] = {
	{ "m: { baseUrl: 'https://models.example' }", "https://models.example/v1/chat/completions",
	  NULL, HOSTED_CAP },
	{ "m: { baseUrl: 'http://models.example:1234' }",
	  "http://models.example:1234/v1/chat/completions", NULL, LOCAL_CAP },
	{ "anthropic: {}", "https://api.anthropic.com/v1/messages", "ANTHROPIC_API_KEY",
	  HOSTED_CAP },
	{ "m: { preset: anthropic, body: { thinking: {} } }",
	  "https://api.anthropic.com/v1/messages", "ANTHROPIC_API_KEY", HOSTED_CAP },
	{ "openai: {}", "https://api.openai.com/v1/responses", "OPENAI_API_KEY", HOSTED_CAP },
	{ "m: { preset: gemini }",
	  "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
	  "GEMINI_API_KEY", HOSTED_CAP },
	{ "m: { baseUrl: 'https://mine.openai.azure.com/' }",
	  "https://mine.openai.azure.com/openai/v1/responses", "AZURE_OPENAI_API_KEY", HOSTED_CAP },
	/* A body that was written for chat completions keeps its entry there. */
	{ "m: { baseUrl: 'https://api.anthropic.com/v1', apiKeyEnv: K, body: { temperature: 0 } }",
	  "https://api.anthropic.com/v1/chat/completions", "K", HOSTED_CAP },
	{ "m: { preset: openai, body: { seed: 1 } }", "https://api.openai.com/v1/chat/completions",
	  "OPENAI_API_KEY", HOSTED_CAP },
	/* Neither a name nor a look-alike sends a maker's key elsewhere. */
	{ "gemini: { baseUrl: 'http://127.0.0.1:9' }", "http://127.0.0.1:9/v1/chat/completions",
	  NULL, LOCAL_CAP },
	{ "m: { baseUrl: 'https://models.example//api.anthropic.com' }",
	  "https://models.example//api.anthropic.com/chat/completions", NULL, HOSTED_CAP },
};

START_TEST(an_entry_gets_its_preset)
{
	g_autofree char *config = g_strdup_printf("models: { %s }", entries[_i].entry);
	g_autoptr(Workspace) workspace = open_with(config, "");
	g_auto(Endpoint) endpoint = first_endpoint(workspace);
	g_autofree char *url = endpoint_url(&endpoint, endpoint_route(&endpoint));

	ck_assert_str_eq(url, entries[_i].url);
	ck_assert_pstr_eq(endpoint.key_variable, entries[_i].key_variable);
	ck_assert_int_eq(endpoint.limits.output_reserve, entries[_i].cap);
}
END_TEST

static const struct {
	const char *users, *extra;
	gint64 workers, streams, plan;
	guint warnings;
} concurrencies[] = {
	{ "models: { m: {} }", "", 2, 1, 6 },
	{ "models: { m: { preset: ollama } }", "concurrency: 9", 9, 9, 9 },
	{ "models: { m: { preset: deepseek, concurrency: 20 } }", "", 20, 20, 20 },
	{ "models: { m: { preset: deepseek } }", "concurrency: 1", 1, 1, 6 },
	{ "{ models: { m: {} }, maxConcurrentAgents: 1, maxWorkers: 3 }", "concurrency: 4", 4, 4,
	  3 },
	{ "{ models: { m: {} }, concurrency: 4 }", "maxConcurrentAgents: 1", 1, 4, 6 },
	{ "{ models: { m: { maxActiveGenerations: 2 } }, concurrency: 4 }", "", 4, 2, 6 },
	{ "{ models: { m: {} }, concurrency: 4, maxActiveGenerations: 2 }", "", 4, 4, 6, 1 },
};

START_TEST(one_key_sets_how_many_run)
{
	g_autoptr(Workspace) workspace =
		open_with(concurrencies[_i].users, concurrencies[_i].extra);
	g_auto(Endpoint) endpoint = first_endpoint(workspace);
	const struct limits *limits = &endpoint.limits;
	const gint64 streams = tier_width(limits, limits->hard_context);

	ck_assert_int_eq(MIN(limits->preferred_workers, limits->max_concurrent_agents),
			 concurrencies[_i].workers);
	ck_assert_int_eq(streams, concurrencies[_i].streams);
	ck_assert_int_ge(limits->total_context, streams * limits->hard_context);
	ck_assert_int_eq(config_worker_cap(workspace->config), concurrencies[_i].plan);
	ck_assert_uint_eq(workspace->config->warnings->len, concurrencies[_i].warnings);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, the_config_knows_every_preset);
	tcase_add_test(tests, local_is_loopback_a_private_address_or_a_local_preset);
	tcase_add_loop_test(tests, an_entry_gets_its_preset, 0, COUNT(entries));
	tcase_add_loop_test(tests, one_key_sets_how_many_run, 0, COUNT(concurrencies));
}
