#include "ops/handlers.h"

const struct op exchange_ops[] = {
	{ 0 },
};
