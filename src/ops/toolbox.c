/* Operations as tools for the main model. */
#include "ops/ops.h"

#include "engine/engine.h"

struct engine *op_start_engine(const struct workspace *workspace, const char *only, GError **err)
{
	return engine_start(workspace, &(struct engine_options){ .only = only }, err);
}
