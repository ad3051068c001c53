/* Reads a task from one line of text. The caller frees the fields. */
#pragma once

#include "base/json.h"

/*
 * The fields that a line such as "Fix login #api @sam p:P1" stands for. Tags and the name count
 * only at the end, so that "Replace @Autowired in services" keeps all its words.
 */
cJSON *quick_entry_read(const char *line);
/* The same for a line of an export, whose title is escaped, so that every tag and name counts. */
cJSON *quick_entry_read_escaped(const char *line);
