/*
 * The wire formats as their makers serve them, for chat-server. Each refuses what its maker
 * refuses, and signs its reasoning. A script's `signingKey` goes into each signature, so changing
 * it makes all earlier ones false.
 *
 * A rule may have `reasoning`, `commentary`, `text`, `report`, `plan`, `refusal`, `calls`,
 * `finish`, `usage` (as the format words it) and `cut`.
 */
#pragma once

#include "base/json.h"
#include "base/text.h"

struct strict_request {
	const char *head;
	const cJSON *body, *script;
};

/* What a rule says to answer. */
struct strict_answer {
	const char *reasoning, *commentary, *text, *refusal, *finish;
	const cJSON *calls; /* of {id, name, arguments as text} */
	const cJSON *usage;
	gint64 prompt_tokens;
	bool cut;
};

struct strict_format {
	const char *route;
	/* The maker's words for what is wrong with the request, or NULL. */
	const char *(*objection)(const struct strict_request *request);
	cJSON *(*error)(const struct strict_request *request, const char *message);
	/* The messages as {role, content}, with one for each turn of the model, for matching rules.
	 */
	cJSON *(*as_chat)(const cJSON *body);
	void (*answer)(GString *out, const struct strict_request *request,
		       const struct strict_answer *answer);
};

extern const struct strict_format strict_chat, strict_responses, strict_messages;

/* NULL if the path is no format's route. */
const struct strict_format *strict_format_at(const char *path);
/* The events that answer by this rule. The caller frees. */
char *strict_answer(const struct strict_format *format, const struct strict_request *request,
		    const cJSON *rule);

/* For the formats. */

/* Takes the event. */
void strict_put(GString *out, cJSON *event);
/* Takes `value`, and returns `object`. */
cJSON *strict_with(cJSON *object, const char *name, cJSON *value);
/* One half of the text, which is `half` 0 or 1. The caller frees. */
char *strict_half(const char *text, int half);
/* A signature of the model, the key and the text. The caller frees. */
char *strict_sign(const struct strict_request *request, const char *text);
/* A signature that is also bound to the tools and to the first `count` messages. */
char *strict_sign_bound(const struct strict_request *request, const char *text, int count);
bool strict_is(const cJSON *object, const char *name, const char *value);
/* Whether the object has a member that is not among the names, which spaces separate. */
bool strict_has_other(const cJSON *object, const char *names);
bool strict_is_name(const char *name);
