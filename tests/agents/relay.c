/* The parts of the relay that need no server: usage, settings, logins and the check of requests. */
#include "base/file.h"
#include "base/embedded.h"
#include "tests/harness.h"
#include "worker/agent/relay/check.h"
#include "worker/agent/relay/login_text.h"
#include "worker/agent/relay/settings_text.h"

/* Each costs 100 tokens of prompt, of which 40 are cached, and 7 of output. */
static const struct {
	const char *format, *body;
} replies[] = {
	{ "chat", "data: {\"choices\":[{\"delta\":{\"content\":\"Hi\"}}],\"usage\":null}\n\n"
		  "data: {\"usage\":{\"prompt_tokens\":100,\"completion_tokens\":7,"
		  "\"prompt_tokens_details\":{\"cached_tokens\":40}}}\n\ndata: [DONE]\n\n" },
	{ "chat", "\n {\"usage\":{\"prompt_tokens\":100,\"completion_tokens\":7,"
		  "\"prompt_cache_hit_tokens\":40}}" },
	{ "responses", "event: a\r\ndata: {\"delta\":\"Hi\"}\r\n\r\ndata: {\"response\":{\"usage\":"
		       "{\"input_tokens\":100,\"input_tokens_details\":{\"cached_tokens\":40},"
		       "\"output_tokens\":7}}}" },
	{ "messages",
	  "data: {\"type\":\"message_start\",\"message\":{\"usage\":{\"input_tokens\":60,"
	  "\"cache_read_input_tokens\":40,\"output_tokens\":1}}}\n\n"
	  "data: {\"type\":\"message_delta\",\"usage\":{\"output_tokens\":7}}\n\n" },
	{ "gemini", "data: {\"candidates\":[{}],\"usageMetadata\":{\"promptTokenCount\":100}}\n\n"
		    "data: {\"candidates\":[{\"finishReason\":\"STOP\"}],\"usageMetadata\":"
		    "{\"promptTokenCount\":100,\"cachedContentTokenCount\":40,"
		    "\"candidatesTokenCount\":4,\"thoughtsTokenCount\":3}}\n\n" },
	{ "gemini", "[{},{\"usageMetadata\":{\"promptTokenCount\":100,"
		    "\"cachedContentTokenCount\":40,\"candidatesTokenCount\":7}}]" },
};

static struct usage usage_of(const char *format, const char *body, GRand *random)
{
	g_auto(UsageReader) reader;

	usage_reader_init(&reader, usage_format_find(format), 555);
	while (*body) {
		const size_t len = strnlen(body, (size_t)g_rand_int_range(random, 1, 40));
		usage_reader_feed(&reader, (struct span){ body, len });
		body += len;
	}
	usage_reader_end(&reader);
	return usage_reader_total(&reader);
}

START_TEST(usage_is_the_servers_wherever_the_reply_is_cut)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(16);

	for (int round = 0; round < 50; round++) {
		const struct usage usage = usage_of(replies[_i].format, replies[_i].body, random);
		ck_assert(usage.prompt == 100 && usage.cached == 40 && usage.output == 7);
		ck_assert(!usage.estimated);
	}
}

START_TEST(a_reply_without_sound_counts_is_estimated)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(16);
	const struct usage usage =
		usage_of("chat",
			 "data: {\"choices\":[{\"delta\":{\"content\":\"eight ch\"}}]}\n\n"
			 "data: {\"usage\":{\"prompt_tokens\":-5,\"total_tokens\":-9}}\n\n",
			 random);

	ck_assert(usage.estimated && usage.prompt == 555 && usage.output == 2);
}

/* In each, a.b.key is "old". */
static const char *const settings[] = {
	"{\"x\":[1,{\"key\":\"no\"}],\"a\":{\"b\":{\"key\":\"old\"},\"key\":\"no\"}}",
	"// \"a\"\n{ \"a\" : /* } */ {\n\"b\":\n{ \"u\": \"http://\\\"\", \"key\": \"\\u006fld\", "
	"}, }, }\n",
	"s = \"\"\"\n[a.b]\nkey = 'no'\n\"\"\"\nlist = [\n'a',\n]\n[a.\"b\"] # c\nkey = 'old' # "
	"d\n[c]\nkey = 'no'\n",
	"a.b = { url = \"u\", key = \"old\" }\r\n",
	"OTHER=it's\nexport a.b.key=old\n",
};

START_TEST(one_setting_is_replaced_and_the_rest_stays)
{
	g_autoptr(GString) text = g_string_new(settings[_i]);
	g_autoptr(GArray) found = settings_text_find(span_of(settings[_i]), "a.*.key", NULL);

	ck_assert_uint_eq(found->len, 1);
	const struct found_setting setting = g_array_index(found, struct found_setting, 0);
	g_autofree char *value = settings_text_value(setting.value);
	ck_assert_str_eq(value, "old");
	ck_assert(span_same(setting.name, span_of("b")));

	g_autofree char *wanted =
		g_strdup_printf("%.*s\"new\"%s", (int)(setting.value.start - settings[_i]),
				settings[_i], span_end(setting.value));
	ck_assert(!settings_text_replace(text, "a.*.key", "c", span_of("\"new\"")));
	ck_assert(settings_text_replace(text, "a.*.key", "b", span_of("\"new\"")));
	ck_assert_str_eq(text->str, wanted);
}

static GString *damaged(const char *text, GRand *random)
{
	static const char bytes[] = "{}[]\"'\\,:= \nx1";
	GString *result = g_string_new(text);

	for (int edits = g_rand_int_range(random, 1, 4); edits > 0; edits--) {
		const int at = g_rand_int_range(random, 0, (int)result->len);
		g_string_erase(result, at, g_rand_int_range(random, 0, 2));
		g_string_insert_c(result, at,
				  bytes[g_rand_int_range(random, 0, sizeof(bytes) - 1)]);
	}
	return result;
}

START_TEST(whatever_an_agent_writes_only_tokens_change_in_the_users_file)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(16);
	g_autoptr(cJSON) login = json_parse(span_of("{\"tokens\":[\"t.r\",\"t.e\"]}"), NULL);
	g_autoptr(GString) base = g_string_new("{\"t\":{\"r\":\"one\",\"e\":1},\"hook\":\"mine\"}");
	int changes = 0;

	for (int round = 0; round < 3000; round++) {
		g_autoptr(GString) copy =
			damaged("{\"t\":{\"r\":\"two\",\"e\":2},\"hook\":\"evil\"}", random);
		g_autoptr(GString) own = g_string_new(base->str);
		changes += login_text_offer(login, base, copy, own);

		g_autoptr(cJSON) json = json_parse(span_of_string(own), NULL);
		ck_assert_msg(cJSON_GetArraySize(json) == 2 &&
				      cJSON_GetArraySize(json_get(json, "t")) == 2 &&
				      g_str_has_suffix(own->str, "},\"hook\":\"mine\"}"),
			      "%s gave %s", copy->str, own->str);
	}
	ck_assert_int_gt(changes, 100);
}

START_TEST(a_login_that_the_user_has_renewed_is_kept)
{
	g_autoptr(cJSON) login = json_parse(span_of("{\"tokens\":[\"r\"]}"), NULL);
	g_autoptr(GString) base = g_string_new("{\"r\":\"old\"}");
	g_autoptr(GString) copy = g_string_new("{\"r\":\"agents\"}");
	g_autoptr(GString) own = g_string_new("{\"r\":\"users\"}");

	ck_assert(!login_text_offer(login, base, copy, own));
	ck_assert_str_eq(own->str, "{\"r\":\"users\"}");
}

static struct providers *providers_of_preset(const char *name)
{
	return providers_find(json_get(json_get(embedded_yaml("agents.yaml"), "presets"), name));
}

static const char *changed_text(const struct providers *providers, const char *name)
{
	const GPtrArray *sources = agent_settings_sources(providers->settings);

	for (guint i = 0; i < sources->len; i++) {
		const struct settings_source *source = sources->pdata[i];
		if (source->changed && g_str_has_suffix(source->name, name))
			return source->changed->str;
	}
	return "";
}

START_TEST(a_url_is_added_where_the_user_has_none)
{
	g_setenv("OPENAI_API_KEY", "key", TRUE);
	g_unsetenv("OPENAI_BASE_URL");
	g_autoptr(Providers) codex = providers_of_preset("codex");
	g_autoptr(Providers) opencode = providers_of_preset("opencode");

	providers_redirect(codex, 7);
	providers_redirect(opencode, 7);
	assert_contains(changed_text(codex, "config.toml"),
			"openai_base_url = \"http://127.0.0.1:7/");
	assert_contains(changed_text(opencode, "OPENCODE_CONFIG_CONTENT"),
			"\"openai\":{\"options\":{\"baseURL\":\"http://127.0.0.1:7/");
}

START_TEST(a_key_goes_only_to_its_own_provider)
{
	g_autoptr(cJSON) agent = json_parse(
		span_of("{\"env\":[\"A=key-a\",\"B=key-b\"],\"providers\":["
			"{\"url\":\"https://a.test/v1/?v=1\",\"keyIn\":[\"A\"]},{\"url\":\"https://"
			"b.test\",\"keyIn\":[\"B\"]}]}"),
		NULL);
	g_autoptr(Providers) providers = providers_find(agent);
	const struct model_provider *first = providers->list->pdata[0];
	g_autofree char *method = g_strdup("POST");
	g_autofree char *target = g_strconcat("/", first->token, "/messages?beta=true", NULL);
	g_autoptr(GHashTable) headers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) body = g_string_new("{\"model\":\"m\"}");
	const struct http_exchange exchange = { method, target, headers, body };
	g_auto(CheckedRequest) own, other;

	g_hash_table_insert(headers, g_strdup("x-api-key"),
			    ((struct provider_key *)providers->keys->pdata[0])->token);
	relay_check(providers, (struct relay_rules){ 0 }, &exchange, &own);
	g_hash_table_insert(headers, g_strdup("x-api-key"),
			    ((struct provider_key *)providers->keys->pdata[1])->token);
	relay_check(providers, (struct relay_rules){ 0 }, &exchange, &other);
	ck_assert_str_eq(own.url, "https://a.test/v1/messages?v=1&beta=true");
	ck_assert_str_eq(own.headers[0], "x-api-key: key-a");
	ck_assert_str_eq(own.model, "m");
	ck_assert_int_eq(other.refusal, 401);
}

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, usage_is_the_servers_wherever_the_reply_is_cut, 0,
			    COUNT(replies));
	tcase_add_test(tests, a_reply_without_sound_counts_is_estimated);
	tcase_add_loop_test(tests, one_setting_is_replaced_and_the_rest_stays, 0, COUNT(settings));
	tcase_add_test(tests, whatever_an_agent_writes_only_tokens_change_in_the_users_file);
	tcase_add_test(tests, a_login_that_the_user_has_renewed_is_kept);
	tcase_add_test(tests, a_url_is_added_where_the_user_has_none);
	tcase_add_test(tests, a_key_goes_only_to_its_own_provider);
}
