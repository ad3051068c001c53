#include "tui/board/issue_tag.h"

#include "forge/binding.h"

char *issue_tag(const struct task *task, enum role *role)
{
	g_auto(Binding) binding = { 0 };

	if (!binding_read(&binding, task))
		return NULL;
	const enum binding_step step = binding_step(&binding, task);
	*role = step == BINDING_IN_STEP ? ROLE_FAINT
		: step == BINDING_AHEAD ? ROLE_WARNING
					: ROLE_ERROR;
	return g_strdup_printf("#%" G_GINT64_FORMAT " %s", binding.number,
			       binding_step_names[step]);
}
