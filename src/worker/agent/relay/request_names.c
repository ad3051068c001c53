#include "worker/agent/relay/request_names.h"

#include "base/json.h"
#include "base/text.h"

#include <pthread.h>

#define MAX_NAME 100

static const struct {
	enum name_trait trait;
	const char *names;
} named_traits[] = {
	/* Chat completions, with what OpenRouter, Qwen and local servers add. */
	{ NAME_IN_REQUEST,
	  "model models messages tools tool_choice functions function_call parallel_tool_calls "
	  "stream stream_options max_tokens max_completion_tokens temperature top_p top_k top_a "
	  "min_p n seed stop logit_bias logprobs top_logprobs frequency_penalty presence_penalty "
	  "repetition_penalty repeat_penalty response_format prediction modalities verbosity user "
	  "metadata store service_tier safety_identifier prompt_cache_key prompt_cache_retention "
	  "prompt_cache_options reasoning reasoning_effort reasoning_format reasoning_split "
	  "include_reasoning thinking enable_thinking thinking_budget preserve_thinking "
	  "chat_template_kwargs cache_prompt tool_stream vl_high_resolution_images random_seed "
	  "safe_prompt prompt_mode provider route transforms usage session_id extra_body" },
	/* Responses */
	{ NAME_IN_REQUEST,
	  "input instructions include text truncation max_output_tokens max_tool_calls "
	  "previous_response_id context_management client_metadata access_programs "
	  "request_country" },
	/* Messages */
	{ NAME_IN_REQUEST,
	  "system stop_sequences cache_control output_config output_format speed inference_geo "
	  "anthropic_version anthropic_beta betas compaction diagnostics fallbacks "
	  "fallback_credit_token safeguards" },
	/* Gemini */
	{ NAME_IN_REQUEST, "contents system_instruction generation_config safety_settings "
			   "tool_config labels generate_content_request" },
	{ NAME_IN_TOOL,
	  "type name description function custom function_declarations tools parameters "
	  "input_schema output_schema input_examples format strict execution cache_control "
	  "defer_loading eager_input_streaming allowed_callers async max_characters model max_uses "
	  "max_tokens caching display_width_px display_height_px display_number enable_zoom "
	  "output_format size quality background" },
	/* Schemas, the arguments and results of calls, and the sources of an earlier reply. */
	{ NAME_OF_DATA,
	  "parameters parameters_json_schema input_schema output_schema input_examples schema "
	  "json_schema response_schema response_json_schema input args arguments response "
	  "format citations annotations action" },
	{ NAME_OF_ADDRESS, "file file_id file_data image images video videos audio input_audio" },
	{ NAME_OF_SOUND, "audio input_audio" },
	{ NAME_OF_BYTES, "data" },
	{ NAME_OF_MODEL, "model models fallbacks" },
	{ NAME_OF_TOOLS, "tools" },
	{ NAME_OF_TOOL, "definition" },
	{ NAME_OF_CHOICE, "tool_choice" },
	{ NAME_OF_TYPE, "type" },
	{ NAME_OF_FUNCTION, "input_schema function function_declarations" },
	{ NAME_OF_REQUEST, "generate_content_request extra_body" },
};

static GHashTable *traits_by_name;
static GRegex *harmless_tools, *searching_models;

/* Writes the form in which names are compared. False if the name is too long or not ASCII. */
static bool simplify(struct span name, char simple[static MAX_NAME + 1])
{
	if (name.len > MAX_NAME)
		return false;
	for (size_t i = 0; i < name.len; i++) {
		if (!g_ascii_isprint(name.start[i]) || name.start[i] == '\\')
			return false;
		if (name.start[i] != '_' && name.start[i] != '-')
			*simple++ = g_ascii_tolower(name.start[i]);
	}
	*simple = '\0';
	return true;
}

static unsigned listed_traits(const char *simple)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(traits_by_name, simple));
}

static void make_tables(void)
{
	char simple[MAX_NAME + 1];

	traits_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (size_t i = 0; i < COUNT(named_traits); i++) {
		g_auto(GStrv) names = text_split(named_traits[i].names, " ");
		for (char **name = names; *name; name++) {
			simplify(span_of(*name), simple);
			const unsigned traits = listed_traits(simple) | named_traits[i].trait;
			g_hash_table_insert(traits_by_name, g_strdup(simple),
					    GUINT_TO_POINTER(traits));
		}
	}
	harmless_tools = g_regex_new(
		"^(function|custom|namespace|local_shell|apply_patch|image_generation|tool_search|"
		"tool_search_tool_\\w+|(bash|text_editor|computer|memory|advisor)_\\d+)\\z",
		G_REGEX_RAW, 0, NULL);
	/* A preset of OpenRouter may hold any model and any tool. */
	searching_models = g_regex_new("(?<![a-z])(online|search|deep-research|sonar|perplexity|"
				       "compound)(?![a-z])|@preset",
				       G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
}

static void need_tables(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_tables);
}

static bool ends_like_address(const char *simple)
{
	return g_str_has_suffix(simple, "url") || g_str_has_suffix(simple, "urls") ||
	       g_str_has_suffix(simple, "uri") || g_str_has_suffix(simple, "uris");
}

unsigned request_name_traits(struct span key)
{
	char simple[MAX_NAME + 1];

	need_tables();
	if (!simplify(key, simple))
		return NAME_IS_UNCLEAR;
	if (ends_like_address(simple))
		return NAME_OF_ADDRESS;
	return listed_traits(simple);
}

bool request_is_harmless_tool(const char *type)
{
	need_tables();
	return g_regex_match(harmless_tools, type, 0, NULL);
}

bool request_is_harmless_choice(const char *type)
{
	static const char *const choices[] = { "auto", "any",		"none", "required",
					       "tool", "allowed_tools", NULL };

	return g_strv_contains(choices, type) || request_is_harmless_tool(type);
}

bool request_model_searches(const char *model)
{
	need_tables();
	return g_regex_match(searching_models, model, 0, NULL);
}
