/*
 * Configuration: built-in defaults, the user's file, the workspace's file, then --config.
 * A loaded config never changes, so any thread may read it and hold a reference. keys.c has keys
 * and defaults.
 */
#pragma once

#include "base/json.h"

#include <stdatomic.h>

/* In each of these, a later value guards less. */
enum mode {
	MODE_SUGGEST,
	MODE_OFF,
	MODE_HYBRID,
	MODE_AUTO,
};

enum acceptance {
	ACCEPT_ALL,
	ACCEPT_WRITES,
	ACCEPT_CHECKS,
};

enum land {
	LAND_CHECKOUT,
	LAND_BRANCH,
	LAND_PULL,
};

enum worktrees {
	WORKTREES_SEPARATE,
	WORKTREES_SHARED,
};

/* What a model entry or its preset may set differently. */
struct limits {
	gint64 preferred_workers, max_concurrent_agents, max_active_generations;
	const cJSON *by_context; /* [{maxContextTokens, maxActiveGenerations}] */
	gint64 hard_context, total_context;
	gint64 context_budget, output_reserve, safety_reserve;
	gint64 max_output; /* the longest answer that the model allows; 0 unless its server said */
};

struct config {
	const char *store_path; /* NULL while it leads outside the workspace and is not trusted */
	enum worktrees worktrees;
	bool mouse, bell;
	const cJSON *keys, *colors;

	enum mode mode;
	enum acceptance acceptance;
	enum land land;
	bool require_review, allow_writes, allow_parallel_writes, unattended, sandbox;
	gint64 min_complexity, max_workers, max_total_agents, aging_ms;
	struct limits limits;
	gint64 compaction_chars, max_handoff_chars, max_result_chars;
	gint64 keep_days;
	gint64 max_plan_tokens, max_turns, max_awaiting_review, max_retries, max_verify_retries;
	gint64 plan_timeout_ms, stall_timeout_ms, outage_timeout_ms, command_timeout_ms;
	gint64 user_daily_tokens; /* maxDailyTokens in the user's own file, or 0 */
	gint64 max_memory_mb, max_processes, max_disk_mb; /* 0 where the machine decides */

	/* Every key by its own name, checked and of its own type; "one or a list" is a list. */
	cJSON *tree;
	cJSON *given;	     /* the same without the defaults */
	GPtrArray *warnings; /* "file:line: ..." */
	/* What in the workspace needs `dshboard trust`, one "key: value" a line; "" if nothing. */
	GString *guarded;
	bool trusted; /* else those keys are not in effect */
	atomic_int references;
};

static inline gint64 config_worker_cap(const struct config *config)
{
	return MIN(config->max_workers, config->max_total_agents);
}

struct config_sources {
	const char *root;  /* the workspace */
	const char *extra; /* --config, or NULL */
	const char *trust; /* the file that holds `guarded` as it was last trusted */
};

/* The files that config_load() reads, whether they exist or not. Free with g_strfreev(). */
char **config_paths(const struct config_sources *sources);
/* The built-in layer, as `tree` has it; the caller frees. */
cJSON *config_defaults(void);
struct config *config_load(const struct config_sources *sources, GError **err);
struct config *config_ref(struct config *config);
void config_unref(struct config *config);
AUTOPTR(Config, config, config_unref)
/* Whether the two have the same settings in effect, and the same faults. */
bool config_same(const struct config *a, const struct config *b);

/* $XDG_CONFIG_HOME/dshboard/NAME; the caller frees. */
char *config_user_path(const char *name);
/* Overwrites those limits that `settings`, a checked tree such as a model entry, names. */
void config_apply_limits(struct limits *limits, const cJSON *settings);
/* What the user's own file alone says. The caller frees. */
cJSON *config_read_user(GError **err);
/*
 * Puts settings in the user's file, keeping its comments. A group is merged by key, as between
 * files. Refused if the file would no longer load.
 */
bool config_set_user(const cJSON *settings, GError **err);
