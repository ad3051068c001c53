#include "plan/records/json.h"

#include "base/text.h"
#include "plan/pull/pull.h"
#include "plan/records/shared_results.h"
#include "plan/records/stored_plan.h"
#include "plan/result_json.h"

static const char *const kind_names[RECORD_KIND_COUNT] = {
	[RECORD_MADE] = "made",	      [RECORD_APPROVE] = "approve", [RECORD_ASK] = "ask",
	[RECORD_START] = "start",     [RECORD_BASE] = "base",	    [RECORD_USAGE] = "usage",
	[RECORD_SAY] = "say",	      [RECORD_HEARD] = "heard",	    [RECORD_QUESTION] = "question",
	[RECORD_FINISH] = "finish",   [RECORD_AMEND] = "amend",	    [RECORD_WAIT] = "wait",
	[RECORD_STOP] = "stop",	      [RECORD_RESUME] = "resume",   [RECORD_DISPATCH] = "dispatch",
	[RECORD_ALLOW] = "allow",     [RECORD_HOLD] = "hold",	    [RECORD_DISCARD] = "discard",
	[RECORD_LANDING] = "landing", [RECORD_PASS] = "pass",	    [RECORD_UNPASS] = "unpass",
	[RECORD_CHECKED] = "checked", [RECORD_CHOOSE] = "choose",   [RECORD_PULL] = "pull",
	[RECORD_RESTORE] = "restore",
};

/* Most flags are stored only when they are true. */
static void write_flag(cJSON *json, const char *name, bool flag)
{
	if (flag)
		json_set_bool(json, name, true);
}

static void write_header(cJSON *json, const struct journal_header *header)
{
	json_set_string(json, "createdAt", header->created_at);
	json_set_string(json, "by", header->by);
	write_flag(json, "fromChat", header->from_chat);
	json_set_int(json, "version", header->version);
}

static void write_approve(cJSON *json, const struct record *record)
{
	const struct approval_terms *terms = record->approve.terms;
	cJSON *terms_json = cJSON_CreateObject();

	copy_setup_add_to_json(&terms->copy_setup, terms_json);
	if (terms->project_checks)
		json_set(terms_json, "verify", json_from_texts(text_list(terms->project_checks)));
	json_set_string(terms_json, "branch", terms->branch);
	json_set_string(terms_json, "detachedAt", terms->detached_at);
	json_set_string(terms_json, "by", terms->by_policy ? "policy" : "person");
	write_flag(terms_json, "stacks", terms->stacks);
	json_set(json, "terms", terms_json);
	write_flag(json, "edit", record->approve.edit);
	/* A plan may be large, so it is not copied. */
	json_set(json, "plan", cJSON_CreateObjectReference(record->approve.plan->json->child));
	if (record->approve.done && *record->approve.done)
		json_set(json, "done", json_from_texts(record->approve.done));
}

static void write_usage(cJSON *json, const struct usage *usage)
{
	json_set_int(json, "prompt", usage->prompt);
	json_set_int(json, "cached", usage->cached);
	if (usage->cache_written)
		json_set_int(json, "cacheWritten", usage->cache_written);
	json_set_int(json, "output", usage->output);
	if (usage->cost != 0)
		json_set(json, "cost", cJSON_CreateNumber(usage->cost));
	write_flag(json, "estimated", usage->estimated);
}

static void write_finish(cJSON *json, const struct finish *finish)
{
	result_add_to_json(finish->result, json);
	json_set_string(json, "state", state_names[finish->state]);
	if (finish->budget)
		json_set_int(json, "budget", finish->budget);
	write_flag(json, "resumes", finish->resumes);
	write_flag(json, "atTokenCap", finish->at_token_cap);
	write_flag(json, "stackConflicts", finish->stack_conflicts);
	write_flag(json, "lands", finish->lands);
}

static cJSON *parts_json(const struct landing *landing)
{
	cJSON *parts = cJSON_CreateArray();

	for (guint i = 0; i < landing->part_count; i++) {
		const struct landing_part *part = &landing->parts[i];
		cJSON_AddItemToArray(parts, json_object("job", part->job, "tree", part->tree, "to",
							part->to, "message", part->message, NULL));
	}
	return parts;
}

static void write_landing(cJSON *json, const struct landing *landing)
{
	write_flag(json, "onBranch", landing->target.kind == LANDING_ON_BRANCH);
	json_set_string(json, "start", landing->target.start);
	write_flag(json, "forPull", landing->target.for_pull);
	json_set_string(json, "commit", landing->commit);
	json_set(json, "parts", parts_json(landing));
	write_flag(json, "squash", landing->squash);
	json_set_string(json, "from", landing->from);
	json_set_string(json, "to", landing->to);
	json_set_string(json, "branch", landing->branch);
	json_set_string(json, "head", landing->head);
	json_set_string(json, "message", landing->message);
	json_set_string(json, "noCommit", landing->why_no_commit);
	write_flag(json, "byPolicy", landing->by_policy);
	write_flag(json, "undo", landing->undo);
	uncommitted_add_to_json(&landing->uncommitted, json);
}

static void write_note_source(cJSON *json, const struct note_source *source)
{
	json_set_string(json, "ownWords", source->own_words);
	json_set_string(json, "reviewer", source->reviewer);
	json_set_string(json, "plan", source->plan);
	json_set_string(json, "outcome", source->outcome);
	json_set_string(json, "feedback", source->feedback);
	write_flag(json, "shown", source->is_shown);
}

static void write_members_of_kind(cJSON *json, const struct record *record)
{
	switch (record->kind) {
	case RECORD_MADE:
		write_header(json, &record->made);
		break;
	case RECORD_APPROVE:
		write_approve(json, record);
		break;
	case RECORD_ASK:
		json_set_string(json, "duty", job_kind_names[record->ask.kind]);
		json_set_copy(json, "spec", record->ask.spec);
		break;
	case RECORD_START:
		json_set_string(json, "worker", record->worker);
		break;
	case RECORD_BASE:
		json_set_string(json, "base", record->base.base);
		json_set_string(json, "tree", record->base.tree);
		if (record->base.conflicts)
			json_set(json, "conflicts", json_from_texts(record->base.conflicts));
		break;
	case RECORD_USAGE:
		write_usage(json, &record->usage);
		break;
	case RECORD_SAY:
		json_set_string(json, "text", record->text);
		write_note_source(json, &record->source);
		break;
	case RECORD_QUESTION:
		json_set_string(json, "text", record->text);
		break;
	case RECORD_HEARD:
		json_set_int(json, "count", record->heard);
		break;
	case RECORD_FINISH:
		write_finish(json, &record->finish);
		break;
	case RECORD_AMEND:
		result_add_to_json(record->amended, json);
		break;
	case RECORD_PULL:
		json_set(json, "pull", pull_json(record->pull));
		break;
	case RECORD_CHECKED:
		result_add_to_json(record->checked, json);
		break;
	case RECORD_DISPATCH:
		json_set_bool(json, "force", record->force);
		break;
	case RECORD_ALLOW:
		json_set_int(json, "from", record->allowance_from);
		break;
	case RECORD_HOLD:
		json_set_bool(json, "held", record->held);
		break;
	case RECORD_LANDING:
		if (record->landing)
			write_landing(json, record->landing);
		break;
	case RECORD_PASS:
		write_flag(json, "byHand", record->by_hand);
		break;
	case RECORD_WAIT:
	case RECORD_STOP:
	case RECORD_RESTORE:
	case RECORD_RESUME:
	case RECORD_CHOOSE:
	case RECORD_DISCARD:
	case RECORD_UNPASS:
		break;
	}
}

cJSON *record_json(const struct record *record)
{
	cJSON *json = json_object("e", kind_names[record->kind], "job", record->job, NULL);

	if (record->by_model)
		json_set_string(json, "by", "model");
	write_members_of_kind(json, record);
	json_set_string(json, "reason", record->reason);
	json_set_int(json, "at", record->at);
	return json;
}

static const char *read_text(const cJSON *json, const char *name, struct arena *arena)
{
	return arena_text(arena, json_string(json, name));
}

/* NULL if the member is absent. */
static const char *const *read_texts(const cJSON *json, const char *name, struct arena *arena)
{
	if (!json_has(json, name))
		return NULL;

	char **texts = json_texts(json_get(json, name));
	arena_keep(arena, texts, (GDestroyNotify)g_strfreev);
	return text_list(texts);
}

static struct journal_header read_header(const cJSON *json, struct arena *arena)
{
	return (struct journal_header){ .version = json_int(json, "version", 0),
					.created_at = read_text(json, "createdAt", arena),
					.by = read_text(json, "by", arena),
					.from_chat = json_bool(json, "fromChat", false) };
}

static void free_terms(void *data)
{
	struct approval_terms *terms = data;

	copy_setup_clear(&terms->copy_setup);
	g_strfreev(terms->project_checks);
	g_free(terms);
}

static const struct approval_terms *read_terms(const cJSON *json, struct arena *arena)
{
	struct approval_terms *terms = g_new(struct approval_terms, 1);

	*terms = (struct approval_terms){ .by_policy = text_is(json_string(json, "by"), "policy"),
					  .stacks = json_bool(json, "stacks", false),
					  .branch = read_text(json, "branch", arena),
					  .detached_at = read_text(json, "detachedAt", arena),
					  .copy_setup = copy_setup_from_json(json) };
	if (json_has(json, "verify"))
		terms->project_checks = json_texts(json_get(json, "verify"));
	arena_keep(arena, terms, free_terms);
	return terms;
}

static bool read_approve(struct record *record, const struct stored_record *stored,
			 struct arena *arena, GError **err)
{
	const cJSON *json = stored->json;
	const struct plan *plan = stored_plan_read(stored->plan, err);

	if (!plan)
		return false;
	arena_keep(arena, (struct plan *)plan, (GDestroyNotify)plan_unref);

	record->approve.plan = plan;
	record->approve.terms = read_terms(json_get(json, "terms"), arena);
	record->approve.edit = json_bool(json, "edit", false);
	record->approve.done = read_texts(json, "done", arena);
	return true;
}

/* A kind of job that is not known is read as a task, which run_apply() refuses. */
static void read_ask(struct record *record, const cJSON *json, struct arena *arena)
{
	const int kind = text_index(json_string(json, "duty"), job_kind_names);
	cJSON *spec = cJSON_Duplicate(json_get(json, "spec"), true);

	arena_keep(arena, spec, (GDestroyNotify)cJSON_Delete);
	record->ask.kind = kind < 0 ? JOB_TASK : (enum job_kind)kind;
	record->ask.spec = spec;
}

static struct usage read_usage(const cJSON *json)
{
	const cJSON *cost = json_get(json, "cost");

	return (struct usage){ .prompt = json_int(json, "prompt", 0),
			       .cached = json_int(json, "cached", 0),
			       .cache_written = json_int(json, "cacheWritten", 0),
			       .output = json_int(json, "output", 0),
			       .cost = cost ? cost->valuedouble : 0,
			       .estimated = json_bool(json, "estimated", false) };
}

/* A state that no attempt can end in counts as a failure. */
static enum state read_final_state(const cJSON *json)
{
	const int state = text_index(json_string(json, "state"), state_names);

	if (state < 0 || state == STATE_DRAFT || state == STATE_RUNNING)
		return STATE_FAILED;
	return (enum state)state;
}

static struct finish read_finish(const struct stored_record *stored, struct arena *arena)
{
	const cJSON *json = stored->json;

	return (struct finish){ .state = read_final_state(json),
				.resumes = json_bool(json, "resumes", false),
				.at_token_cap = json_bool(json, "atTokenCap", false),
				.stack_conflicts = json_bool(json, "stackConflicts", false),
				.lands = json_bool(json, "lands", false),
				.budget = json_int(json, "budget", 0),
				.result = shared_result_read(stored, arena) };
}

static struct landing_part read_part(const cJSON *json, struct arena *arena)
{
	return (struct landing_part){ .job = read_text(json, "job", arena),
				      .tree = read_text(json, "tree", arena),
				      .to = read_text(json, "to", arena),
				      .message = read_text(json, "message", arena) };
}

/* A record without parts is of one result, and has that part's members itself. */
static void read_parts(struct landing *landing, const cJSON *json, struct arena *arena)
{
	const cJSON *list = json_get(json, "parts");
	const cJSON *item;
	struct landing_part *parts = g_new(struct landing_part, cJSON_GetArraySize(list) + 1);

	cJSON_ArrayForEach(item, list)
		parts[landing->part_count++] = read_part(item, arena);
	if (!landing->part_count)
		parts[landing->part_count++] = read_part(json, arena);
	arena_keep(arena, parts, g_free);
	landing->parts = parts;
}

static struct landing_target read_target(const cJSON *json, struct arena *arena)
{
	if (!json_bool(json, "onBranch", false))
		return (struct landing_target){ LANDING_IN_CHECKOUT };
	return (struct landing_target){ .kind = LANDING_ON_BRANCH,
					.for_pull = json_bool(json, "forPull", false),
					.branch = read_text(json, "branch", arena),
					.start = read_text(json, "start", arena) };
}

static const struct landing *read_landing(const cJSON *json, struct arena *arena)
{
	if (!json_has(json, "to"))
		return NULL;

	struct landing landing = {
		.target = read_target(json, arena),
		.squash = json_bool(json, "squash", false),
		.commit = read_text(json, "commit", arena),
		.from = read_text(json, "from", arena),
		.to = read_text(json, "to", arena),
		.branch = read_text(json, "branch", arena),
		.head = read_text(json, "head", arena),
		.message = read_text(json, "message", arena),
		.why_no_commit = read_text(json, "noCommit", arena),
		.by_policy = json_bool(json, "byPolicy", false),
		.undo = json_bool(json, "undo", false),
		.uncommitted = uncommitted_from_json(json),
	};
	read_parts(&landing, json, arena);
	arena_keep(arena, landing.uncommitted.paths, (GDestroyNotify)g_strfreev);
	arena_keep(arena, landing.uncommitted.as_committed, (GDestroyNotify)g_strfreev);
	return arena_copy(arena, &landing, sizeof(landing));
}

static const struct pull *read_pull(const cJSON *json, struct arena *arena)
{
	struct pull *pull = pull_of_json(json_get(json, "pull"));

	arena_keep(arena, pull, (GDestroyNotify)pull_free);
	return pull;
}

static struct note_source read_note_source(const cJSON *json, struct arena *arena)
{
	return (struct note_source){ .own_words = read_text(json, "ownWords", arena),
				     .reviewer = read_text(json, "reviewer", arena),
				     .plan = read_text(json, "plan", arena),
				     .outcome = read_text(json, "outcome", arena),
				     .feedback = read_text(json, "feedback", arena),
				     .is_shown = json_bool(json, "shown", false) };
}

static bool read_members_of_kind(struct record *record, const struct stored_record *stored,
				 struct arena *arena, GError **err)
{
	const cJSON *json = stored->json;

	switch (record->kind) {
	case RECORD_MADE:
		record->made = read_header(json, arena);
		break;
	case RECORD_APPROVE:
		return read_approve(record, stored, arena, err);
	case RECORD_ASK:
		read_ask(record, json, arena);
		break;
	case RECORD_START:
		record->worker = read_text(json, "worker", arena);
		break;
	case RECORD_BASE:
		record->base.base = read_text(json, "base", arena);
		record->base.tree = read_text(json, "tree", arena);
		record->base.conflicts = read_texts(json, "conflicts", arena);
		break;
	case RECORD_USAGE:
		record->usage = read_usage(json);
		break;
	case RECORD_SAY:
		record->text = read_text(json, "text", arena);
		record->source = read_note_source(json, arena);
		break;
	case RECORD_QUESTION:
		record->text = read_text(json, "text", arena);
		break;
	case RECORD_HEARD:
		record->heard = json_int(json, "count", 0);
		break;
	case RECORD_FINISH:
		record->finish = read_finish(stored, arena);
		break;
	case RECORD_AMEND:
		record->amended = shared_result_read(stored, arena);
		break;
	case RECORD_PULL:
		record->pull = read_pull(json, arena);
		break;
	case RECORD_CHECKED:
		record->checked = shared_result_read(stored, arena);
		break;
	case RECORD_DISPATCH:
		record->force = json_bool(json, "force", false);
		break;
	case RECORD_ALLOW:
		record->allowance_from = json_int(json, "from", 0);
		break;
	case RECORD_HOLD:
		record->held = json_bool(json, "held", true);
		break;
	case RECORD_LANDING:
		record->landing = read_landing(json, arena);
		break;
	case RECORD_PASS:
		record->by_hand = json_bool(json, "byHand", false);
		break;
	case RECORD_WAIT:
	case RECORD_STOP:
	case RECORD_RESTORE:
	case RECORD_RESUME:
	case RECORD_CHOOSE:
	case RECORD_DISCARD:
	case RECORD_UNPASS:
		break;
	}
	return true;
}

static int find_kind(const char *name)
{
	for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
		if (text_is(kind_names[kind], name))
			return kind;
	return -1;
}

struct stored_record stored_record_parse(struct span line)
{
	struct stored_record stored = { .line = line };

	stored.json = stored_parse_without(line, "plan", &stored.plan);
	return stored;
}

void stored_record_clear(struct stored_record *stored)
{
	g_clear_pointer(&stored->json, cJSON_Delete);
}

bool record_from_stored(struct record *record, const struct stored_record *stored,
			struct arena *arena, GError **err)
{
	const cJSON *json = stored->json;
	const int kind = find_kind(json_string(json, "e"));

	if (kind < 0) {
		error_set(err, ERR_FAILED,
			  "its journal has a record that this dshboard does not know");
		return false;
	}
	*record = (struct record){
		.kind = (enum record_kind)kind,
		.job = read_text(json, "job", arena),
		.at = json_int(json, "at", 0),
		/* In the first record, "by" names whoever made the plan. */
		.by_model = kind != RECORD_MADE && text_is(json_string(json, "by"), "model"),
		.reason = read_text(json, "reason", arena),
	};
	return read_members_of_kind(record, stored, arena, err);
}

void run_apply_stored(struct run *run, const struct stored_record *stored)
{
	g_autoptr(GError) error = NULL;
	struct record record;

	if (record_from_stored(&record, stored, run->arena, &error)) {
		run_apply(run, &record);
		return;
	}
	run->changes++;
	run_set_problem(run, error->message);
}
