#include "review/verify.h"

cJSON *verify_run(const struct task_spec *spec, struct copy *copy, const char *const *secrets,
		  GError **err)
{
	g_autoptr(cJSON) checks = cJSON_CreateArray();
	const cJSON *command;

	cJSON_ArrayForEach(command, spec->verify) {
		g_auto(ExecResult) outcome = { 0 };
		if (!copy_shell(copy, command->valuestring, RUN_BY_LAUNCHER, &outcome, err))
			return NULL;
		if (outcome.exit.ending == ENDED_CANCELLED)
			return fail_null(err, ERR_FAILED, "stopped while verifying");
		g_autofree char *how = exec_describe(&outcome);
		g_autofree char *tail = exec_masked_tail(&outcome, secrets);
		cJSON *check = json_object("command", command->valuestring, "outcome", how,
					   "output", tail, NULL);
		json_set_bool(check, "pass", exec_passed(&outcome));
		cJSON_AddItemToArray(checks, check);
	}
	return g_steal_pointer(&checks);
}
