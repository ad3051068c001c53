/* The files of data/ that are compiled in. */
#pragma once

#include "base/json.h"

struct embedded_file {
	const char *name; /* below data/ */
	const char *text;
};

/* Ends with an empty row; made by data/embed.sh. */
extern const struct embedded_file embedded_files[];

/* These abort on a name that is not compiled in, or a fault in the file. */
const char *embedded_text(const char *name);
/* Parsed once and never freed; any thread may read it. */
const cJSON *embedded_yaml(const char *name);
