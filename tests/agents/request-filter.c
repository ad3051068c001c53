/* What is kept from a provider while its agent lacks the network. A ' stands for a " here. */
#include "base/file.h"
#include "tests/harness.h"
#include "worker/agent/relay/request_filter.h"

#define OWN "{'type':'function','name':'f'}"
#define TEXT "{'type':'text','text':'https://a.test'}"

/* NULL if the request is refused. The caller frees. */
static char *filtered_text(const char *request)
{
	g_autofree char *json = g_strdelimit(g_strdup(request), "'", '"');
	g_auto(FilteredRequest) filtered;

	if (!request_filter(span_of(json), NULL, &filtered, NULL))
		return NULL;
	return g_strdelimit(g_strdup(span_of_bytes(filtered.body).start), "\"", '\'');
}

static const char *const harmless[] = {
	"{'model':'nousresearch/hermes','seed':12345678901234567890,'enable_search':false}",
	"{'tools':[{'name':'WebFetch','input_schema':{'properties':{'url':{'default':'a.test'},"
	"'tools':{}}}},{'type':'bash_20250124','name':'bash'}],'tool_choice':{'type':'auto'}}",
	"{'safeguards':[{'type':'dangerous_tool_use','classifier_context':{'live_cwd':'/a'}}]}",
	"{'messages':[{'content':[{'type':'tool_use','input':{'url':'https://a.test','é':1}},"
	"{'type':'document','source':{'type':'text','data':'See: a.test'}}]}]}",
	"{'tools':[{'type':'namespace','tools':[" OWN "]},{'type':'custom','format':{'type':"
	"'grammar','definition':'start: a'}}],'tool_choice':'auto'}",
	"{'input':[{'content':[{'image_url':'data:image/png;base64,AA'},{'file_data':'/9j/A'}]}]}",
	"{'tools':[{'functionDeclarations':[{'parametersJsonSchema':{'url':'a.test'}}]}],"
	"'contents':[{'parts':[{'functionResponse':{'response':{'uri':'https://a.test'}}}]}]}",
};

START_TEST(a_request_that_reaches_nothing_stays_as_it_is)
{
	g_autofree char *text = filtered_text(harmless[_i]);

	ck_assert_pstr_eq(text, harmless[_i]);
}

static const char *const provider_tools[] = {
	"{'type':'web_fetch_20250910','name':'web_fetch'}",
	"{'type':'mcp','server_url':'https://a.test'}",
	"{'type':'openrouter:web_search'}",
	"{'type':'invented_tomorrow'}",
	"{'googleSearch':{}}",
	"{'type':'function','type':'web_search'}",
	"{'Type':'web_search','type':'function'}",
	"{'\\u0074ype':'web_search'}",
	"{'type':'function\\u0000web_search'}",
	"'web_search'",
};

START_TEST(a_tool_of_the_provider_is_taken_out_wherever_tools_are_given)
{
	static const char *const places[][2] = {
		{ "{'tools':[", "]}" },
		{ "{'tools':[],'TOOLS':[", "]}" },
		{ "{'input':[{'type':'additional_tools','tools':[", "]}]}" },
		{ "{'generate_content_request':{'tools':[", "]}}" },
	};

	for (size_t i = 0; i < COUNT(places); i++) {
		g_autofree char *request =
			g_strconcat(places[i][0], provider_tools[_i], "," OWN, places[i][1], NULL);
		g_autofree char *wanted = g_strconcat(places[i][0], OWN, places[i][1], NULL);
		g_autofree char *text = filtered_text(request);
		ck_assert_pstr_eq(text, wanted);
	}
}

static const char *const fetching_parts[] = {
	"{'type':'image','source':{'type':'url','url':'https://a.test/x'}}",
	"{'type':'image_url','image_url':{'url':'data:,','URL':' http://a'}}",
	"{'type':'input_file','file_url':'http\\u003a//a'}",
	"{'type':'file','file':{'file_data':'https://a.test/x.pdf'}}",
	"{'type':'input_audio','input_audio':{'data':'https://a.test/x'}}",
	"{'file_data':{'file_uri':'gs://a/x'}}",
	"{'image_url':'/etc/passwd'}",
	"{'type':'tool_addition','tool':{'definition':{'type':'web_fetch_20260209'}}}",
};

START_TEST(a_part_that_the_provider_would_fetch_is_taken_out)
{
	g_autofree char *request =
		g_strconcat("{'tools':[" OWN "],'messages':[{'content':[" TEXT ",",
			    fetching_parts[_i], "]}]}", NULL);
	g_autofree char *text = filtered_text(request);

	ck_assert_pstr_eq(text, "{'tools':[" OWN "],'messages':[{'content':[" TEXT "]}]}");
}

START_TEST(only_known_settings_stay)
{
	g_autofree char *text = filtered_text(
		"{'plugins':[{'id':'web'}],'n':1,'mcp_servers':[{}],'web_search_options':{},"
		"'t\\u006fols':[],'toolſ':[],'tool_choice':{'type':'web_search'},"
		"'extra_body':{'enable_search':true},'tools':[{'urlContext':{},"
		"'functionDeclarations':[]}]}");

	ck_assert_pstr_eq(text, "{'n':1,'extra_body':{},'tools':[{'functionDeclarations':[]}]}");
}

static const char *const refused[] = {
	"{'model':'m','model':'openai/gpt:\\u006fnline'}",
	"{'model':'gpt-4o-search-preview'}",
	"{'models':['m','perplexity/sonar-pro']}",
	"{'model':'m@preset/mine'}",
	"{'tools':[{'type':'web_search_20250305','name':'web_search'}]}",
	"{'model':'m'}{'plugins':[]}",
	"[{'plugins':[]}]",
	"",
};

START_TEST(a_request_that_only_searches_or_is_no_object_is_refused)
{
	g_autofree char *text = filtered_text(refused[_i]);

	ck_assert_pstr_eq(text, NULL);
}

START_TEST(what_comes_out_of_a_damaged_request_has_nothing_more_to_take_out)
{
	static const char bytes[] = "{}[]'\\,: _xU";
	g_autoptr(GRand) random = g_rand_new_with_seed(18);
	int passed = 0;

	for (int round = 0; round < 5000; round++) {
		g_autoptr(GString) request = g_string_new(NULL);
		g_string_printf(request, "{'tools':[" OWN ",%s],'messages':[%s]}",
				provider_tools[g_rand_int_range(random, 0, COUNT(provider_tools))],
				fetching_parts[g_rand_int_range(random, 0, COUNT(fetching_parts))]);
		request->str[g_rand_int_range(random, 0, (int)request->len)] =
			bytes[g_rand_int_range(random, 0, sizeof(bytes) - 1)];

		g_autofree char *once = filtered_text(request->str);
		if (!once)
			continue;
		g_autofree char *twice = filtered_text(once);
		ck_assert_pstr_eq(twice, once);
		passed++;
	}
	ck_assert_int_gt(passed, 1000);
}

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, a_request_that_reaches_nothing_stays_as_it_is, 0,
			    COUNT(harmless));
	tcase_add_loop_test(tests, a_tool_of_the_provider_is_taken_out_wherever_tools_are_given, 0,
			    COUNT(provider_tools));
	tcase_add_loop_test(tests, a_part_that_the_provider_would_fetch_is_taken_out, 0,
			    COUNT(fetching_parts));
	tcase_add_test(tests, only_known_settings_stay);
	tcase_add_loop_test(tests, a_request_that_only_searches_or_is_no_object_is_refused, 0,
			    COUNT(refused));
	tcase_add_test(tests, what_comes_out_of_a_damaged_request_has_nothing_more_to_take_out);
}
