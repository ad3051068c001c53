#include "tui/board/issue_tag.h"

#include "forge/binding.h"

char *issue_tag(const struct task *task, enum role *role)
{
	g_auto(Binding) binding = { 0 };

	if (!binding_read(&binding, task))
		return NULL;
	const enum binding_step step = binding_step(&binding, task);
	if (step == BINDING_IN_STEP)
		*role = ROLE_FAINT;
	else if (step == BINDING_AHEAD)
		*role = ROLE_WARNING;
	else
		*role = ROLE_ERROR;
	return g_strdup_printf("#%" G_GINT64_FORMAT " %s", binding.number,
			       binding_step_names[step]);
}
