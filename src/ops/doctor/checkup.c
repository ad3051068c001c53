#include "ops/doctor/checkup.h"
