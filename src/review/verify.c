#include "review/verify.h"

struct checks *verify_run(const struct task_spec *spec, struct copy *copy,
			  const char *const *secrets, GError **err)
{
	g_autoptr(Checks) checks = checks_new();
	const cJSON *command;

	cJSON_ArrayForEach(command, spec->verify) {
		g_auto(ExecResult) outcome = { 0 };
		if (!copy_shell(copy, command->valuestring, RUN_BY_LAUNCHER, &outcome, err))
			return NULL;
		if (outcome.exit.ending == ENDED_CANCELLED)
			return fail_null(err, ERR_FAILED, "stopped while verifying");
		checks_add(checks, (struct check){ .command = g_strdup(command->valuestring),
						   .outcome = exec_describe(&outcome),
						   .output = exec_masked_tail(&outcome, secrets),
						   .passed = exec_passed(&outcome) });
	}
	return g_steal_pointer(&checks);
}
