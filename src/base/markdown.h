/* Parses Markdown with md4c, which is loaded on first use. */
#pragma once

#include "base/json_scan.h"

#include <md4c.h>

/* Calls the parser's functions with `data` for each block, span and text. */
bool markdown_parse(struct span text, const MD_PARSER *parser, void *data, GError **err);
