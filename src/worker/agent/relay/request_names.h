/*
 * What the names in a request to a model mean, in all the formats that are relayed. Servers differ
 * in how exactly they compare names, so letter case and underscores do not count here.
 */
#pragma once

#include "base/json_scan.h"

/* A member's name has any number of these. */
enum name_trait {
	NAME_IN_REQUEST = 1 << 0, /* it may stand at the top of a request */
	NAME_IN_TOOL = 1 << 1,	  /* it may stand in the definition of a tool */
	NAME_OF_DATA = 1 << 2,	  /* below the top, its value is data that no server acts on */
	NAME_OF_ADDRESS = 1 << 3, /* its value holds a file, or says where the server finds one */
	NAME_OF_SOUND = 1 << 4,	  /* the `data` in its value may be an address */
	NAME_OF_BYTES = 1 << 5,	  /* it is that `data` */
	NAME_OF_MODEL = 1 << 6,
	NAME_OF_TOOLS = 1 << 7,	 /* its value is a list of tools */
	NAME_OF_TOOL = 1 << 8,	 /* its value is one tool */
	NAME_OF_CHOICE = 1 << 9, /* its value says which tool must be called */
	NAME_OF_TYPE = 1 << 10,
	NAME_OF_FUNCTION = 1 << 11, /* a tool that has it needs no type */
	NAME_OF_REQUEST = 1 << 12,  /* its value is a whole request */
	NAME_IS_UNCLEAR = 1 << 13,  /* a server might take it for another name */
};

/* `key` is as scan_member() gives it. Any thread may call these. */
unsigned request_name_traits(struct span key);
/* Whether tools of this type are run by the agent, or at least reach no network. */
bool request_is_harmless_tool(const char *type);
/* Whether a `tool_choice` of this type asks for none but such tools. */
bool request_is_harmless_choice(const char *type);
/* Whether the model of this name searches the web without being given a tool. */
bool request_model_searches(const char *model);
