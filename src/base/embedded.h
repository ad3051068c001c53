/* The files of data/ that are compiled in. */
#pragma once

#include "base/json.h"

struct data_file {
	const char *name; /* below data/ */
	const char *text;
};

/* Ends with an empty row; made by data/embed.sh. */
extern const struct data_file data_files[];

/* These abort on a name that is not compiled in, or a fault in the file. */
const char *data_text(const char *name);
/* Parsed once and never freed; any thread may read it. */
const cJSON *data_yaml(const char *name);
