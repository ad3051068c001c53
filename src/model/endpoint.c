#include "model/endpoint.h"

#include "base/text.h"

char *endpoint_key(const struct endpoint *endpoint)
{
	const char *value =
		text_empty(endpoint->key_variable) ? NULL : g_getenv(endpoint->key_variable);

	return text_empty(value) ? NULL : g_strstrip(g_strdup(value));
}

void endpoint_price(const struct endpoint *endpoint, struct usage *usage)
{
	const cJSON *price = json_get(endpoint->settings, "price");
	const cJSON *input = json_get(price, "input"), *output = json_get(price, "output");
	const cJSON *cached = json_has(price, "cached") ? json_get(price, "cached") : input;

	if (price)
		usage->cost = ((input ? input->valuedouble : 0) *
				       (double)(usage->prompt - usage->cached) +
			       (cached ? cached->valuedouble : 0) * (double)usage->cached +
			       (output ? output->valuedouble : 0) * (double)usage->output) /
			      1e6;
}
