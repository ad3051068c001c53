#include "ops/handlers.h"

const struct op plan_ops[] = {
	{ 0 },
};
