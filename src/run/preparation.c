#include "run/preparation.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/lockfiles.h"
#include "workcopy/proposal.h"

#define PREPARATION_FILE "preparation.json"

/* The last approval. If its `warm` is NULL, it names its paths itself and nothing is proposed. */
struct remembered {
	bool exists;
	struct copy_setup setup;
	bool setup_was_proposed; /* so it lapses once the checkout has its dependencies */
	char **declined;	 /* the kinds that a person took off a proposal */
};

static struct remembered remembered_read(const struct workspace *workspace)
{
	g_autofree char *path = workspace_path(workspace, PREPARATION_FILE);
	g_autoptr(GBytes) text = file_read(path, 1 << 24, NULL);
	g_autoptr(cJSON) json = NULL;

	if (text)
		json = json_parse(span_of_bytes(text), NULL);
	return (struct remembered){ .exists = json != NULL,
				    .setup = copy_setup_from_json(json),
				    .setup_was_proposed =
					    json_bool(json, "setupWasProposed", false),
				    .declined = json_texts(json_get(json, "declined")) };
}

static bool remembered_save(const struct workspace *workspace, const struct remembered *remembered,
			    GError **err)
{
	g_autofree char *path = workspace_path(workspace, PREPARATION_FILE);
	g_autoptr(cJSON) json = cJSON_CreateObject();

	copy_setup_add_to_json(&remembered->setup, json);
	if (remembered->setup_was_proposed)
		json_set_bool(json, "setupWasProposed", true);
	if (*remembered->declined)
		json_set(json, "declined", json_from_texts(text_list(remembered->declined)));

	g_autofree char *text = json_print(json);
	return file_save(path, span_of(text), FILE_CACHED, err);
}

static void remembered_clear(struct remembered *remembered)
{
	copy_setup_clear(&remembered->setup);
	g_strfreev(remembered->declined);
}
AUTOCLEAR(Remembered, remembered, remembered_clear)

static bool is_configured(const struct workspace *workspace)
{
	const cJSON *config = workspace->config->tree;

	return json_has(config, "setup") || json_has(config, "copyIgnored");
}

struct copy_setup preparation_remembered(const struct workspace *workspace)
{
	if (is_configured(workspace)) {
		struct copy_setup setup = copy_setup_from_json(workspace->config->tree);
		g_clear_pointer(&setup.warm, g_strfreev);
		return setup;
	}

	g_auto(Remembered) remembered = remembered_read(workspace);
	return copy_setup_duplicate(&remembered.setup);
}

struct copy_setup preparation_for_unapproved(const struct workspace *workspace)
{
	g_auto(Remembered) remembered = remembered_read(workspace);
	struct copy_setup setup = copy_setup_duplicate(&remembered.setup);

	g_clear_pointer(&setup.command, g_free);
	if (is_configured(workspace))
		g_clear_pointer(&setup.warm, g_strfreev);
	return setup;
}

static bool contains(char **list, const char *item)
{
	return list && g_strv_contains(text_list(list), item);
}

/* Adds to `builder` those of `items` that are in neither list. Any of the three may be NULL. */
static void add_others(GStrvBuilder *builder, char **items, char **except, char **nor)
{
	for (char **item = items; item && *item; item++)
		if (!contains(except, *item) && !contains(nor, *item))
			g_strv_builder_add(builder, *item);
}

/* `left_out` takes the list of what is not proposed. */
static char **propose_kinds(const struct workspace *workspace, const struct remembered *remembered,
			    GStrvBuilder *left_out)
{
	g_autoptr(ShadowRepo) repo = shadow_open(workspace, NULL);
	g_autoptr(GStrvBuilder) kinds = g_strv_builder_new();
	g_auto(Proposal) proposal = { 0 };

	if (repo)
		proposal = proposal_make(repo);
	add_others(kinds, remembered->setup.warm, NULL, NULL);
	add_others(kinds, proposal.kinds, remembered->setup.warm, remembered->declined);
	for (char **kind = proposal.kinds; kind && *kind; kind++) {
		g_autofree char *line = g_strdup_printf("%s (declined)", *kind);
		if (contains(remembered->declined, *kind))
			g_strv_builder_add(left_out, line);
	}
	for (guint i = 0; proposal.left_out && proposal.left_out[i]; i++) {
		const char *line = proposal.left_out[i];
		g_autofree char *kind = g_strndup(line, (size_t)(strrchr(line, '(') - line) - 1);
		if (!contains(remembered->setup.warm, kind))
			g_strv_builder_add(left_out, line);
	}
	return g_strv_builder_end(kinds);
}

cJSON *preparation_propose(const struct workspace *workspace)
{
	g_auto(Remembered) remembered = remembered_read(workspace);
	g_auto(CopySetup) setup = preparation_remembered(workspace);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	const bool is_explicit =
		is_configured(workspace) || (remembered.exists && !remembered.setup.warm);
	cJSON *preparation = cJSON_CreateObject();

	if (!is_explicit) {
		g_strfreev(setup.warm);
		setup.warm = propose_kinds(workspace, &remembered, builder);
		if (!remembered.exists || remembered.setup_was_proposed) {
			text_take(&setup.command, lockfiles_propose_setup(workspace->root));
			setup.is_proposed = true;
		}
	}
	copy_setup_add_to_json(&setup, preparation);

	g_auto(GStrv) left_out = g_strv_builder_end(builder);
	if (*left_out)
		json_set(preparation, "leftOut", json_from_texts(text_list(left_out)));
	return preparation;
}

static char **others(char **items, char **except)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	add_others(builder, items, except, NULL);
	return g_strv_builder_end(builder);
}

struct copy_setup preparation_awaiting_approval(const struct workspace *workspace)
{
	g_autoptr(cJSON) proposal = preparation_propose(workspace);
	g_auto(CopySetup) proposed = copy_setup_from_json(proposal);
	g_auto(CopySetup) present = preparation_for_unapproved(workspace);

	return (struct copy_setup){
		.command = g_steal_pointer(&proposed.command),
		.copy_ignored = others(proposed.copy_ignored, present.copy_ignored),
		.warm = others(proposed.warm, present.warm),
	};
}

void preparation_override(cJSON *preparation, const cJSON *choices)
{
	const char *chosen = json_string(choices, "setup");

	if (chosen && !text_is(chosen, json_string(preparation, "setup")))
		json_set(preparation, "setupIsProposed", NULL);
	if (json_has(choices, "warm"))
		json_set(preparation, "copyIgnored", NULL);
	json_merge(preparation, choices);
	if (json_has(preparation, "copyIgnored")) {
		json_set(preparation, "warm", NULL);
		json_set(preparation, "leftOut", NULL);
	}
}

bool preparation_approve(const struct workspace *workspace, const cJSON *choices,
			 struct copy_setup *setup, GError **err)
{
	g_autoptr(cJSON) chosen = preparation_propose(workspace);
	g_auto(CopySetup) proposed = copy_setup_from_json(chosen);
	g_auto(Remembered) remembered = remembered_read(workspace);
	g_autoptr(GStrvBuilder) declined = g_strv_builder_new();

	preparation_override(chosen, choices);
	if (text_empty(json_string(chosen, "setup")))
		json_set(chosen, "setup", NULL);
	*setup = copy_setup_from_json(chosen);

	const bool was_proposed = !remembered.exists || remembered.setup_was_proposed;
	add_others(declined, remembered.declined, setup->warm, NULL);
	if (setup->warm)
		add_others(declined, proposed.warm, setup->warm, NULL);

	g_auto(Remembered) next = {
		.setup = copy_setup_duplicate(setup),
		.setup_was_proposed =
			setup->warm && was_proposed && text_is(setup->command, proposed.command),
		.declined = g_strv_builder_end(declined),
	};
	return remembered_save(workspace, &next, err);
}
