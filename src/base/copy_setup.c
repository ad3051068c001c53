#include "base/copy_setup.h"

#include "base/text.h"

struct copy_setup copy_setup_from_json(const cJSON *object)
{
	struct copy_setup setup = { .command = g_strdup(json_string(object, "setup")),
				    .is_proposed = json_bool(object, "setupIsProposed", false) };

	if (json_has(object, "copyIgnored"))
		setup.copy_ignored = json_texts(json_get(object, "copyIgnored"));
	if (json_has(object, "warm"))
		setup.warm = json_texts(json_get(object, "warm"));
	return setup;
}

void copy_setup_add_to_json(const struct copy_setup *setup, cJSON *object)
{
	if (setup->command)
		json_set_string(object, "setup", setup->command);
	if (setup->command && setup->is_proposed)
		json_set_bool(object, "setupIsProposed", true);
	if (setup->copy_ignored)
		json_set(object, "copyIgnored", json_from_texts(text_list(setup->copy_ignored)));
	if (setup->warm)
		json_set(object, "warm", json_from_texts(text_list(setup->warm)));
}

const char *copy_setup_reach(const struct copy_setup *setup)
{
	if (setup->is_proposed)
		return "the project's registries";
	return "your whole network";
}

struct copy_setup copy_setup_duplicate(const struct copy_setup *setup)
{
	if (!setup)
		return (struct copy_setup){ 0 };
	return (struct copy_setup){ .command = g_strdup(setup->command),
				    .is_proposed = setup->is_proposed,
				    .copy_ignored = g_strdupv(setup->copy_ignored),
				    .warm = g_strdupv(setup->warm) };
}

void copy_setup_clear(struct copy_setup *setup)
{
	g_clear_pointer(&setup->command, g_free);
	g_clear_pointer(&setup->copy_ignored, g_strfreev);
	g_clear_pointer(&setup->warm, g_strfreev);
}
