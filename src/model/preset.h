/* The kinds of server in data/endpoints.yaml. They last for ever, and any thread may read them. */
#pragma once

#include "base/json.h"

/* How a server is asked for its capacity. */
enum endpoint_probe {
	PROBE_NONE,
	PROBE_PROPS, /* llama.cpp's /props, and else as PROBE_LIST */
	PROBE_LIST,  /* the model's entry in /models */
	PROBE_ENTRY, /* /models/NAME */
	PROBE_OLLAMA,
	PROBE_LM_STUDIO,
};

enum preset_place {
	PRESET_ANYWHERE, /* the URL tells */
	PRESET_LOCAL,
	PRESET_HOSTED,
};

/* A text is NULL where the preset has none. */
struct preset {
	const char *name;
	const char *title; /* for a person */
	enum preset_place place;
	const char *const *hosts; /* patterns for the host, or "host:port", of such a server */
	/*
	 * An entry that is named after it and has a URL elsewhere does not get it, since such an
	 * entry may be older than the preset and must not begin to send the preset's key.
	 */
	bool name_needs_host;

	const char *base_url;
	const char *url_variable; /* in which other tools take another URL; only `setup` reads it */
	const char *path;	  /* that is added to the server's root; may be empty */
	const char *api;	  /* NULL for chat */
	const char *model;
	bool needs_model; /* it has no usual model, and refuses a request that names none */
	const char *key_variable;
	const char *key_header; /* carries the key of `key_variable`; NULL for a bearer token */
	const char *cap_field;	/* limits the answer in chat completions; NULL for max_tokens */
	const char *reasoning_field; /* in which chat completions get earlier reasoning back */
	enum endpoint_probe probe;
	const cJSON *limits; /* as in the config */
	const cJSON *bodies; /* see preset_body() */
};

/* The list ends with an empty row. */
const struct preset *presets_all(void);
const struct preset *preset_find(const char *name);
/* The preset that an entry under `models` names, or that its own name or its URL points to. */
const struct preset *preset_of_entry(const char *name, const cJSON *entry);

/* Whether a server of this kind at `url` gets the limits for one consumer GPU. */
bool preset_is_local(const struct preset *preset, const char *url);
/* The limits of every other server, as in the config. */
const cJSON *preset_hosted_limits(void);
/* The members that requests in this wire format need for this model, or NULL. */
const cJSON *preset_body(const struct preset *preset, const char *api, const char *model);
