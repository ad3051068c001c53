#include "ops/handlers.h"

const struct op rule_ops[] = {
	{ 0 },
};
