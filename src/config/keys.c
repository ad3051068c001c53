#include "config/keys.h"

#define AT(member) .offset = (1 + offsetof(struct config, member))
#define LIMIT(member) .offset = (1 + offsetof(struct limits, member))
#define CHOICES(...) .choices = ((const char *const[]){ __VA_ARGS__, NULL })

static const struct option_row tier_options[] = {
	{ "maxContextTokens", OPTION_INT, .minimum = 1, .help = "The largest tier of this row" },
	{ "maxActiveGenerations", OPTION_INT, .minimum = 1, .help = "Streams open at that tier" },
	{ 0 },
};

const char *const keys_set_by_concurrency[] = { "preferredWorkers", "maxConcurrentAgents",
						"maxActiveGenerations", "concurrencyByContext",
						NULL };

const struct option_row limit_options[] = {
	{ "concurrency", OPTION_INT, .minimum = 1,
	  .help = "How many workers run at once. It takes the place of the next four keys, and "
		  "raises totalContextTokens and maxWorkers to fit unless they are given" },
	{ "preferredWorkers", OPTION_INT, LIMIT(preferred_workers), .minimum = 1,
	  .default_value = "2",
	  .help = "Workers that a plan starts with; each result admits one more" },
	{ "maxConcurrentAgents", OPTION_INT, LIMIT(max_concurrent_agents), .minimum = 1,
	  .default_value = "2",
	  .help = "Workers running at once, commands and outside agents included" },
	{ "maxActiveGenerations", OPTION_INT, LIMIT(max_active_generations), .minimum = 1,
	  .default_value = "2", .help = "Streams open at once on an endpoint" },
	{ "concurrencyByContext", OPTION_LIST, LIMIT(by_context), .members = tier_options,
	  .default_value = "[{\"maxContextTokens\": 49152, \"maxActiveGenerations\": 2},"
			   "{\"maxContextTokens\": 98304, \"maxActiveGenerations\": 1}]",
	  .help = "Larger tiers get fewer streams, and those above the last row get one" },
	{ "hardContextTokens", OPTION_INT, LIMIT(hard_context), .minimum = 1,
	  .default_value = "98304", .help = "The most that one request may cost" },
	{ "totalContextTokens", OPTION_INT, LIMIT(total_context), .minimum = 1,
	  .default_value = "98304",
	  .help = "The most that all open requests on an endpoint may cost" },
	{ "contextBudget", OPTION_INT, LIMIT(context_budget), .minimum = 1,
	  .default_value = "24576",
	  .help = "A task's budget, reserves included, where its plan names none" },
	{ "outputReserveTokens", OPTION_INT, LIMIT(output_reserve), .minimum = 1,
	  .default_value = "2048",
	  .help = "The part of a budget kept for the answer, which is also its first cap" },
	{ "safetyReserveTokens", OPTION_INT, LIMIT(safety_reserve), .default_value = "1024",
	  .help = "The part of a budget kept for error in the estimate" },
	{ 0 },
};

static const struct option_row price_options[] = {
	{ "input", OPTION_NUMBER, .help = "For the prompt" },
	{ "cached", OPTION_NUMBER, .help = "For a cached prompt; by default as input" },
	{ "cacheWrite", OPTION_NUMBER,
	  .help = "For writing to the cache; by default 1.25 times input" },
	{ "output", OPTION_NUMBER, .help = "For the answer" },
	{ 0 },
};

const char *const preset_names[] = { "deepseek",   "anthropic", "openai",    "gemini",
				     "openrouter", "azure",	"llama.cpp", "ollama",
				     "lmstudio",   "vllm",	"generic",   NULL };

static const struct option_row model_options[] = {
	{ "preset", OPTION_CHOICE, .choices = preset_names,
	  .help = "The kind of server; by default taken from the entry's name or its URL" },
	{ "api", OPTION_CHOICE, CHOICES("chat", "responses", "messages"),
	  .help = "The wire format: chat completions, OpenAI's Responses or Anthropic's Messages; "
		  "by default the preset's" },
	{ "baseUrl", OPTION_TEXT,
	  .help = "The URL before /chat/completions, /responses or /messages; it may have a "
		  "query" },
	{ "model", OPTION_TEXT, .help = "The model's name on that server" },
	{ "apiKeyEnv", OPTION_TEXT, .help = "The environment variable that holds the key" },
	{ "price", OPTION_GROUP, .members = price_options,
	  .help = "The prices of a million tokens, for showing costs" },
	{ "body", OPTION_ANY_MAP, .help = "More fields for each request, such as temperature" },
	{ 0 },
};

#define NAMED_PROVIDER_HELP "As above, for this name; its places are added to the row's"

static const struct option_row named_provider_options[] = {
	{ "url", OPTION_TEXT, .help = NAMED_PROVIDER_HELP },
	{ "urlIn", OPTION_TEXTS, .help = NAMED_PROVIDER_HELP },
	{ "keyIn", OPTION_TEXTS, .help = NAMED_PROVIDER_HELP },
	{ "fallback", OPTION_BOOL, .help = NAMED_PROVIDER_HELP },
	{ 0 },
};

static const struct option_row provider_options[] = {
	{ "url", OPTION_TEXT, .help = "The base URL, unless a place in urlIn has one" },
	{ "urlIn", OPTION_TEXTS, .help = "The places where the agent reads its base URL" },
	{ "keyIn", OPTION_TEXTS, .help = "The places where it reads its key" },
	{ "keyVariableIn", OPTION_TEXTS, .help = "The places that name a variable with the key" },
	{ "variablesIn", OPTION_TEXTS,
	  .help = "Places, with * for its name, where a file may set that variable" },
	{ "onlyIf", OPTION_TEXTS, .help = "The row applies only if one of these places is set" },
	{ "unless", OPTION_TEXTS, .help = "The row does not apply if one of these places is set" },
	{ "fallback", OPTION_BOOL,
	  .help = "Relay it without a key, if nothing earlier is relayed" },
	{ "paths", OPTION_TEXTS,
	  .help = "More paths to relay unchecked and uncounted, such as /v1/embeddings" },
	{ "members", OPTION_TEXTS, .help = "More request members to relay unchecked" },
	{ "named", OPTION_NAMED, .members = named_provider_options,
	  .help = "More about single names that the * of a place stands for" },
	{ 0 },
};

static const struct option_row login_options[] = {
	{ "file", OPTION_TEXT, .help = "A JSON file among the writable paths" },
	{ "tokens", OPTION_TEXTS,
	  .help = "The fields, such as tokens.refresh, whose changes reach your own file" },
	{ "expiry", OPTION_TEXT, .help = "The field, a time or a JWT, that says when it expires" },
	{ "hosts", OPTION_TEXTS,
	  .help = "The hosts that the agent reaches while you are logged in" },
	{ "relayed", OPTION_BOOL, .help = "Whether requests with this login are relayed" },
	{ 0 },
};

static const struct option_row agent_options[] = {
	{ "acp", OPTION_TEXTS, .help = "The program and arguments of an ACP agent" },
	{ "command", OPTION_TEXTS,
	  .help = "The program and arguments of an agent that reads its brief on standard input, "
		  "or from the file that the argument {brief} stands for" },
	{ "env", OPTION_TEXTS, .help = "Variables it is given: NAME, or NAME=value" },
	{ "writable", OPTION_TEXTS,
	  .help = "Folders and files of its settings and login; each task gets a copy" },
	{ "omit", OPTION_TEXTS,
	  .help = "Names, such as those of histories, left out of that copy; /name only at its "
		  "top" },
	{ "readable", OPTION_TEXTS, .help = "More folders that it may read" },
	{ "network", OPTION_HOSTS,
	  .help = "The hosts that it reaches besides its provider, or true for the host's whole "
		  "network" },
	{ "services", OPTION_PORTS,
	  .help = "Ports of this machine that it reaches, such as a local model's" },
	{ "providers", OPTION_LIST, .members = provider_options,
	  .help = "The servers that its requests are relayed to, with keys that it never sees" },
	{ "relay", OPTION_BOOL, .help = "With false, it gets your real keys and login" },
	{ "logins", OPTION_LIST, .members = login_options, .help = "Its login files" },
	{ "authenticate", OPTION_TEXTS,
	  .help = "The ACP methods to try if it wants a login and you have none" },
	{ "patch", OPTION_TEXT,
	  .help = "The text of the file that the argument {patch} stands for; in it, {package} is "
		  "the folder that the program is installed in" },
	{ "startTimeoutMs", OPTION_INT, .minimum = 1,
	  .help = "The time that an ACP agent has to open its session; by default 120000" },
	{ "silenceTimeoutMs", OPTION_INT, .minimum = 1,
	  .help = "An agent that is silent this long is ended; by default 3600000" },
	{ 0 },
};

#define ROLE_HELP "The worker for the tasks that have this role"

static const struct option_row role_options[] = {
	{ "planner", OPTION_TEXTS, .help = "The main model: it plans, advises and chats" },
	{ "researcher", OPTION_TEXTS, .help = ROLE_HELP },
	{ "architect", OPTION_TEXTS, .help = ROLE_HELP },
	{ "backend", OPTION_TEXTS, .help = ROLE_HELP },
	{ "frontend", OPTION_TEXTS, .help = ROLE_HELP },
	{ "tester", OPTION_TEXTS, .help = ROLE_HELP },
	{ "documentation", OPTION_TEXTS, .help = ROLE_HELP },
	{ "reviewer", OPTION_TEXTS, .help = ROLE_HELP },
	{ 0 },
};

static const struct option_row sync_options[] = {
	{ "enabled", OPTION_BOOL, .default_value = "false",
	  .help = "Allows syncing with issues, and pull requests" },
	{ "provider", OPTION_CHOICE, CHOICES("github", "gitlab"), .default_value = "github",
	  .help = "The kind of service" },
	{ "repo", OPTION_TEXT, .help = "owner/repo, or a GitLab project's path" },
	{ "baseUrl", OPTION_TEXT, .help = "The API of GitHub Enterprise or a self-hosted GitLab" },
	{ "tokenEnv", OPTION_TEXT,
	  .help = "The variable that holds the token; by default GITHUB_TOKEN or GITLAB_TOKEN" },
	{ "labelPrefix", OPTION_TEXT,
	  .default_value = "dsh:", .help = "Starts the labels for status and priority" },
	{ "followSeconds", OPTION_INT, .minimum = 1, .default_value = "60",
	  .help = "How often an open board asks about its pull requests" },
	{ 0 },
};

#define MAX_WORKERS_HELP                                                                           \
	"The most model tasks in a model's plan, and the most tasks of one plan under way at "     \
	"once; the smaller value applies"
#define IGNORED_HELP "These keys of the plugins are accepted, and have no effect"

const struct option_row config_options[] = {
	{ "storePath", OPTION_TEXT, AT(store_path), .default_value = ".dsh/tasks.json",
	  .help = "The board's file; an absolute path lets workspaces share one board" },
	{ "worktrees", OPTION_CHOICE, AT(worktrees), CHOICES("separate", "shared"),
	  .default_value = "separate",
	  .help = "With shared, all worktrees of a clone use the board of the main one" },
	{ "mouse", OPTION_BOOL, AT(mouse), .default_value = "true",
	  .help = "Whether the interface captures the mouse" },
	{ "theme", OPTION_CHOICE, CHOICES("auto", "dark", "light", "mono"), .default_value = "auto",
	  .help = "The colour scheme" },
	{ "colors", OPTION_ANY_MAP, GUARD_ALWAYS, AT(colors),
	  .help = "Colours by role, as in dshboard-keys(7)" },
	{ "keys", OPTION_ANY_MAP, GUARD_ALWAYS, AT(keys),
	  .help = "Keys by action, as in dshboard-keys(7)" },
	{ "filters", OPTION_ANY_MAP,
	  .help = "Searches by name, for list --filter NAME and filter:NAME" },
	{ "bell", OPTION_BOOL, AT(bell), .default_value = "true",
	  .help = "Ring the bell when something needs a person" },
	{ "notify", OPTION_TEXT, GUARD_ALWAYS,
	  .help = "A shell command run when something needs a person; $DSHBOARD_ID and "
		  "$DSHBOARD_MESSAGE say what" },

	{ "models", OPTION_NAMED, GUARD_ALWAYS, .members = model_options, .with_limits = true,
	  .help = "Endpoints by name; each may set its own limits" },
	{ "agents", OPTION_NAMED, GUARD_ALWAYS, .members = agent_options,
	  .help = "Other programs as workers, by name" },
	{ "worker", OPTION_TEXTS, GUARD_ALWAYS,
	  .help = "The default model or agent; a list of models is a pool" },
	{ "roles", OPTION_GROUP, GUARD_ALWAYS, .members = role_options,
	  .help = "Workers that replace the default one" },
	{ "launcher", OPTION_TEXTS, GUARD_ALWAYS,
	  .help = "A command, such as [srun, -n1], through which agents and command tasks start" },

	{ "mode", OPTION_CHOICE, GUARD_RAISING, AT(mode),
	  CHOICES("suggest", "off", "hybrid", "auto"), .default_value = "hybrid",
	  .help = "suggest stops at every plan; off plans only when asked; hybrid runs read-only "
		  "plans at once; auto, with allowWrites, also starts plans that write" },
	{ "minComplexityScore", OPTION_INT, AT(min_complexity), .default_value = "55",
	  .help = "The score from which a Chat message is planned unasked" },
	{ "requireReview", OPTION_BOOL, AT(require_review), .default_value = "true",
	  .help = "Generated plans end with a reviewer" },
	{ "acceptance", OPTION_CHOICE, GUARD_RAISING, AT(acceptance),
	  CHOICES("all", "writes", "checks"), .default_value = "writes",
	  .help = "What waits for a person: all results, those of writers, or those of writers "
		  "without passing verify commands. With all, the tasks after a result wait too" },
	{ "land", OPTION_CHOICE, GUARD_NONE, AT(land), CHOICES("checkout", "branch", "pr"),
	  .default_value = "checkout",
	  .help = "Where accepted work goes: into the checkout, onto a branch of its own, or "
		  "into a pull request" },
	{ "allowWrites", OPTION_BOOL, GUARD_RAISING, AT(allow_writes), .default_value = "false",
	  .help = "Lets mode auto, and a model's executeWrites, start plans that write" },
	{ "allowParallelWrites", OPTION_BOOL, GUARD_RAISING, AT(allow_parallel_writes),
	  .default_value = "true",
	  .help = "Writers of different plans run at once, and those of one plan if their "
		  "scopes are disjoint; false keeps one at a time" },
	{ "unattended", OPTION_BOOL, GUARD_USER, AT(unattended), .default_value = "false",
	  .help = "Lets approve, accept and trust work without a terminal" },
	{ "sandbox", OPTION_BOOL, GUARD_USER, AT(sandbox), .default_value = "true",
	  .help = "With false or off, workers' commands run with all of the user's rights" },
	{ "sandboxRead", OPTION_TEXTS, GUARD_ALWAYS,
	  .help = "More folders, such as toolchains, that the sandbox may read" },
	{ "sandboxEnv", OPTION_TEXTS, GUARD_ALWAYS, .help = "More variables kept in the sandbox" },
	{ "services", OPTION_PORTS, GUARD_ALWAYS,
	  .help = "Ports of this machine, such as [6379], that every task and its checks reach" },
	{ "copyIgnored", OPTION_TEXTS, GUARD_ALWAYS,
	  .help = "Ignored paths, such as node_modules, that work copies get" },
	{ "setup", OPTION_TEXT, GUARD_ALWAYS,
	  .help = "A command that prepares a work copy; it has the network" },
	{ "verify", OPTION_TEXTS, GUARD_ALWAYS,
	  .help = "Commands that check the result of every writer; they have no network but "
		  "services" },

	{ "maxWorkers", OPTION_INT, AT(max_workers), .minimum = 1, .default_value = "6",
	  .help = MAX_WORKERS_HELP },
	{ "maxTotalAgents", OPTION_INT, AT(max_total_agents), .minimum = 1, .default_value = "6",
	  .help = MAX_WORKERS_HELP },
	{ "priorityAgingMs", OPTION_INT, AT(aging_ms), .minimum = 1, .default_value = "30000",
	  .help = "A queued task rises by one priority each time this passes" },
	{ "contextCompactionChars", OPTION_INT, AT(compaction_chars), .minimum = 128,
	  .default_value = "4096", .help = "The size of all dependencies' reports in a brief" },
	{ "maxHandoffChars", OPTION_INT, AT(max_handoff_chars), .minimum = 128,
	  .default_value = "16384",
	  .help = "A model's plan may have this size, and its report is cut to it" },
	{ "maxResultChars", OPTION_INT, AT(max_result_chars), .minimum = 128,
	  .default_value = "16384",
	  .help = "The size of a result that is handed to the main model" },
	{ "maxPlanTokens", OPTION_INT, GUARD_RAISING, AT(max_plan_tokens), .minimum = 1,
	  .default_value = "2000000", .help = "A plan pauses when it has spent this many tokens" },
	{ "maxDailyTokens", OPTION_INT, GUARD_RAISING, .minimum = 1,
	  .help = "Plans pause when they have spent this many tokens in a day; in your own file, "
		  "it counts all workspaces together" },
	{ "maxTurns", OPTION_INT, GUARD_RAISING, AT(max_turns), .minimum = 1, .default_value = "60",
	  .help = "A worker pauses after this many requests" },
	{ "maxAwaitingReview", OPTION_INT, GUARD_RAISING, AT(max_awaiting_review), .minimum = 1,
	  .default_value = "4",
	  .help = "While this many results wait, no task starts that would add one; a plan's stack "
		  "counts as one" },
	{ "maxRetries", OPTION_INT, GUARD_RAISING, AT(max_retries), .default_value = "5",
	  .help = "How often a failed request is tried again" },
	{ "maxVerifyRetries", OPTION_INT, GUARD_RAISING, AT(max_verify_retries),
	  .default_value = "2", .help = "How often a failed check goes back to the worker" },
	{ "planTimeoutMs", OPTION_INT, GUARD_RAISING, AT(plan_timeout_ms), .minimum = 1,
	  .default_value = "240000",
	  .help = "Planning or advice pauses after this long; an agent has half an hour unless "
		  "this is set" },
	{ "stallTimeoutMs", OPTION_INT, AT(stall_timeout_ms), .minimum = 1,
	  .default_value = "300000",
	  .help = "An endpoint that is silent for this long is given up and tried again" },
	{ "outageTimeoutMs", OPTION_INT, GUARD_RAISING, AT(outage_timeout_ms),
	  .default_value = "3600000",
	  .help = "Tasks wait this long for an endpoint that has answered before and is down" },
	{ "commandTimeoutMs", OPTION_INT, GUARD_RAISING, AT(command_timeout_ms), .minimum = 1,
	  .default_value = "1800000", .help = "The time limit of a command" },
	{ "maxMemoryMb", OPTION_INT, GUARD_ALWAYS, AT(max_memory_mb), .minimum = 1,
	  .help = "The memory of a task, with its files in /tmp; by default three quarters of the "
		  "machine's" },
	{ "maxProcesses", OPTION_INT, GUARD_RAISING, AT(max_processes), .minimum = 8,
	  .default_value = "8192", .help = "The processes and threads of a task" },
	{ "maxDiskMb", OPTION_INT, GUARD_ALWAYS, AT(max_disk_mb), .minimum = 1,
	  .help = "What a task may write in a round; by default three quarters of the free space" },
	{ "keepDays", OPTION_INT, GUARD_USER, AT(keep_days), .default_value = "30",
	  .help = "Days that the logs and landed work of a plan are kept after it has ended" },
	{ "minimumVramHeadroomGiB", OPTION_IGNORED, .help = IGNORED_HELP },
	{ "subagentProvider", OPTION_IGNORED, .help = IGNORED_HELP },
	{ "parentOrchestratorOnly", OPTION_IGNORED, .help = IGNORED_HELP },

	{ "sync", OPTION_GROUP, GUARD_ALWAYS, .members = sync_options,
	  .help = "GitHub or GitLab issues" },
	{ 0 },
};
