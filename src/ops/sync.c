#include "ops/handlers.h"

const struct op sync_ops[] = {
	{ 0 },
};
