/* A form for the arguments of the operation `setup`, for a server that is not offered. */
#pragma once

#include "tui/app.h"

/* It starts from a copy of `arguments`, which may be NULL. `save` takes what was filled in. */
void setup_form_open(struct app *app, const cJSON *arguments,
		     void (*save)(struct app *app, cJSON *arguments));
