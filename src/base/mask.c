#include "base/mask.h"

#include "base/file.h"
#include "base/text.h"
#include "base/xdg.h"

#include <unistd.h>

#define TAG_DIGITS 8
#define CHECK_DIGITS 4
#define PLACEHOLDER_LENGTH (strlen(PLACEHOLDER_START) + TAG_DIGITS + CHECK_DIGITS)

enum mask_form {
	FOR_PERSON,
	FOR_MODEL,
};

/* Without a salt, whoever sees a placeholder could test guesses at its value. */
static char *salt;

/*
 * The salt is the target of a symlink, which the first process makes whole in one step. If that
 * fails, this process has a salt of its own, and the next one refuses its placeholders.
 */
static void load_salt(void)
{
	g_autofree char *folder = xdg_state_folder();
	g_autofree char *path = g_build_filename(folder, ".mask-salt", NULL);
	g_autofree char *fresh = g_uuid_string_random();

	if (!file_make_folder(folder, 0700, NULL) || symlink(fresh, path) != 0)
		salt = g_file_read_link(path, NULL);
	if (!salt)
		salt = g_steal_pointer(&fresh);
}

/* This and placeholder_for() give a placeholder without its brackets. */
static char *placeholder_with_tag(const char *tag)
{
	g_autofree char *check = g_compute_checksum_for_string(G_CHECKSUM_SHA256, tag, TAG_DIGITS);

	return g_strdup_printf(PLACEHOLDER_START "%.*s%.*s", TAG_DIGITS, tag, CHECK_DIGITS, check);
}

static char *placeholder_for(const char *value)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_salt);
	g_autofree char *tag = g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)salt,
							 strlen(salt), value, -1);
	return placeholder_with_tag(tag);
}

/* Where `part` next starts in `text`, or the length of `text`. */
static size_t next_place(struct span text, size_t from, const char *part)
{
	const char *at = memmem(text.start + from, text.len - from, part, strlen(part));

	return at ? (size_t)(at - text.start) : text.len;
}

/* The placeholder at `at`, with its brackets if it has both. */
static struct span with_brackets(struct span text, size_t at)
{
	const size_t end = at + PLACEHOLDER_LENGTH;

	if (at > 0 && text.start[at - 1] == '[' && end < text.len && text.start[end] == ']')
		return (struct span){ text.start + at - 1, PLACEHOLDER_LENGTH + 2 };
	return (struct span){ text.start + at, PLACEHOLDER_LENGTH };
}

struct span mask_find_placeholder(struct span text)
{
	for (size_t at = next_place(text, 0, PLACEHOLDER_START);
	     at + PLACEHOLDER_LENGTH <= text.len;
	     at = next_place(text, at + 1, PLACEHOLDER_START)) {
		g_autofree char *real =
			placeholder_with_tag(text.start + at + strlen(PLACEHOLDER_START));
		if (strlen(real) == PLACEHOLDER_LENGTH &&
		    memcmp(text.start + at, real, PLACEHOLDER_LENGTH) == 0)
			return with_brackets(text, at);
	}
	return (struct span){ 0 };
}

const char *mask_placeholder_value(const char *const *secrets, struct span placeholder)
{
	for (; secrets && *secrets; secrets++) {
		g_autofree char *candidate = placeholder_for(*secrets);
		if (memmem(placeholder.start, placeholder.len, candidate, strlen(candidate)))
			return *secrets;
	}
	return NULL;
}

char *placeholders_redacted(const char *text)
{
	GString *out = g_string_new(NULL);

	for (struct span found; (found = mask_find_placeholder(span_of(text))).start;
	     text = span_end(found)) {
		g_string_append_len(out, text, found.start - text);
		g_string_append(out, SECRET_MASK_START "]");
	}
	g_string_append(out, text);
	return g_string_free(out, FALSE);
}

static void append_mask(GString *out, const char *secret, enum mask_form form)
{
	if (form == FOR_PERSON) {
		g_string_append(out, SECRET_MASK_START "]");
		return;
	}
	g_autofree char *placeholder = placeholder_for(secret);
	g_string_append_printf(out, "[%s]", placeholder);
}

/*
 * Masks, from left to right, each secret that starts before `limit`; of those that start at one
 * place, the longest. It returns where the part of `text` that it has dealt with now ends.
 */
static size_t replace(const char *const *secrets, GString *text, size_t limit, enum mask_form form)
{
	const guint count = secrets ? g_strv_length((char **)secrets) : 0;
	const struct span all = span_of_string(text);
	g_autofree size_t *places = g_new(size_t, count + 1);
	g_autoptr(GString) out = g_string_new(NULL);
	size_t done = 0;

	for (guint i = 0; i < count; i++)
		places[i] = next_place(all, 0, secrets[i]);
	places[count] = limit;
	for (;;) {
		guint first = count;
		for (guint i = 0; i < count; i++) {
			if (places[i] < done)
				places[i] = next_place(all, done, secrets[i]);
			if (places[i] < places[first])
				first = i;
		}
		if (first == count)
			break;
		g_string_append_len(out, all.start + done, (gssize)(places[first] - done));
		append_mask(out, secrets[first], form);
		done = places[first] + strlen(secrets[first]);
	}
	g_string_prepend_len(g_string_erase(text, 0, (gssize)done), out->str, (gssize)out->len);
	return out->len + MAX(limit, done) - done;
}

void mask_for_person(const char *const *secrets, GString *text)
{
	replace(secrets, text, text->len, FOR_PERSON);
}

char *mask_copy_for_person(const char *const *secrets, const char *text)
{
	GString *copy = g_string_new(text);

	mask_for_person(secrets, copy);
	return g_string_free(copy, FALSE);
}

size_t mask_settled_for_person(const char *const *secrets, GString *text)
{
	const size_t unsettled = mask_partial_at_end(secrets, span_of_string(text));

	return replace(secrets, text, text->len - unsettled, FOR_PERSON);
}

size_t mask_partial_at_end(const char *const *secrets, struct span text)
{
	size_t most = 0;

	for (; secrets && *secrets; secrets++)
		for (size_t len = MIN(strlen(*secrets) - 1, text.len); len > most; len--)
			if (memcmp(span_end(text) - len, *secrets, len) == 0)
				most = len;
	return most;
}

void mask_for_model(const char *const *secrets, GString *text)
{
	replace(secrets, text, text->len, FOR_MODEL);
}

size_t mask_settled_for_model(const char *const *secrets, GString *text)
{
	const size_t unsettled = mask_partial_at_end(secrets, span_of_string(text));

	return replace(secrets, text, text->len - unsettled, FOR_MODEL);
}

char *mask_copy_for_model(const char *const *secrets, const char *text)
{
	GString *copy = g_string_new(text);

	mask_for_model(secrets, copy);
	return g_string_free(copy, FALSE);
}
