#include "model/preset.h"

#include "base/embedded.h"
#include "base/net/host.h"
#include "base/text.h"

#include <pthread.h>

static struct preset *presets;

/* The position of the member's value in `names`. The first name is that of a missing member. */
static int read_choice(const cJSON *json, const char *member, const char *const *names)
{
	const int index = text_index(text_or(json_string(json, member), names[0]), names);

	g_assert(index >= 0);
	return index;
}

static const char *read_path(const cJSON *json)
{
	const char *url = json_string(json, "baseUrl");

	if (!url)
		return text_or(json_string(json, "path"), "/v1");
	return strchrnul(strstr(url, "://") + strlen("://"), '/');
}

static struct preset read_preset(const cJSON *json)
{
	static const char *const places[] = { "anywhere", "local", "hosted", NULL };
	static const char *const probes[] = { "none",	"props",    "list", "entry",
					      "ollama", "lmstudio", NULL };

	return (struct preset){
		.name = json->string,
		.title = json_string(json, "title"),
		.place = (enum preset_place)read_choice(json, "place", places),
		.hosts = text_list(json_texts(json_get(json, "hosts"))),
		.name_needs_host = json_bool(json, "nameNeedsHost", false),
		.base_url = json_string(json, "baseUrl"),
		.url_variable = json_string(json, "urlEnv"),
		.path = read_path(json),
		.api = json_string(json, "api"),
		.model = json_string(json, "model"),
		.needs_model = json_bool(json, "needsModel", false),
		.key_variable = json_string(json, "apiKeyEnv"),
		.key_header = json_string(json, "keyHeader"),
		.cap_field = json_string(json, "cap"),
		.reasoning_field = json_string(json, "reasoning"),
		.probe = (enum endpoint_probe)read_choice(json, "probe", probes),
		.limits = json_get(json, "limits"),
		.bodies = json_get(json, "bodies"),
	};
}

static void read_presets(void)
{
	const cJSON *all = json_get(embedded_yaml("endpoints.yaml"), "presets"), *json;
	size_t count = 0;

	presets = g_new0(struct preset, (size_t)cJSON_GetArraySize(all) + 1);
	cJSON_ArrayForEach(json, all)
		presets[count++] = read_preset(json);
}

const struct preset *presets_all(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_presets);
	return presets;
}

const struct preset *preset_find(const char *name)
{
	for (const struct preset *preset = presets_all(); preset->name; preset++)
		if (text_is(preset->name, name))
			return preset;
	return NULL;
}

static bool url_points_to(const char *url, const struct preset *preset)
{
	int port;
	g_autofree char *host = host_of_url(url, &port);
	g_autofree char *with_port = g_strdup_printf("%s:%d", host, port);

	for (const char *const *pattern = preset->hosts; *pattern; pattern++)
		if (g_pattern_match_simple(*pattern, host) ||
		    g_pattern_match_simple(*pattern, with_port))
			return true;
	return false;
}

const struct preset *preset_of_entry(const char *name, const cJSON *entry)
{
	const struct preset *named = preset_find(json_string(entry, "preset"));
	const struct preset *namesake = preset_find(name);
	const char *url = text_or(json_string(entry, "baseUrl"), "");

	if (named)
		return named;
	if (namesake && (!namesake->name_needs_host || !*url))
		return namesake;
	for (const struct preset *preset = presets_all(); preset->name; preset++)
		if (url_points_to(url, preset))
			return preset;
	return preset_find("generic");
}

bool preset_is_local(const struct preset *preset, const char *url)
{
	if (preset->place != PRESET_ANYWHERE)
		return preset->place == PRESET_LOCAL;

	int port;
	g_autofree char *host = host_of_url(url, &port);
	return host_is_private(host);
}

const cJSON *preset_hosted_limits(void)
{
	return json_get(embedded_yaml("endpoints.yaml"), "hostedLimits");
}

const cJSON *preset_body(const struct preset *preset, const char *api, const char *model)
{
	const cJSON *row;

	cJSON_ArrayForEach(row, preset->bodies)
		if (text_is(json_string(row, "api"), api) &&
		    g_regex_match_simple(json_string(row, "models"), model, 0, 0))
			return json_get(row, "body");
	return NULL;
}
