/*
 * Masks the values of secrets_known() in what is stored, shown or sent on.
 *
 * Text for a person gets "[secret]". Text for a model gets a placeholder, such as
 * "[secret:5f0c21d7a9e3]", because a model may write it back. A value has the same placeholder in
 * all of a user's processes, and the placeholder says nothing about the value.
 *
 * Each `secrets` is a list that ends with NULL, longest first, or is NULL itself.
 */
#pragma once

#include "base/json_scan.h"

#define SECRET_MASK_START "[secret" /* of both forms */
#define PLACEHOLDER_START "secret:" /* after its bracket */

/* For a person. */
void mask_for_person(const char *const *secrets, GString *text);
char *mask_copy_for_person(const char *const *secrets, const char *text);
/*
 * For text of which more may come. It redacts the start of `text` that no further bytes can
 * change, and returns the length that this start then has.
 */
size_t mask_settled_for_person(const char *const *secrets, GString *text);
/* How many bytes at the end of `text` may be the start of a secret. */
size_t mask_partial_at_end(const char *const *secrets, struct span text);

/* For a model. */
void mask_for_model(const char *const *secrets, GString *text);
char *mask_copy_for_model(const char *const *secrets, const char *text);
size_t mask_settled_for_model(const char *const *secrets, GString *text);

/*
 * The first placeholder in `text`; its `start` is NULL if there is none. Placeholders end in check
 * digits, so text that only looks like one is not taken for one. One that has lost its brackets
 * counts too.
 */
struct span mask_find_placeholder(struct span text);
/* Which of `secrets` it stands for, or NULL. */
const char *mask_placeholder_value(const char *const *secrets, struct span placeholder);
/* `text` with "[secret]" in the place of each placeholder; the caller frees. */
char *placeholders_redacted(const char *text);
