#include "ops/handlers.h"

const struct op work_ops[] = {
	{ 0 },
};
