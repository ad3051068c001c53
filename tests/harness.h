/*
 * main() for Check programs. Each test runs in a new empty folder, which is also its HOME and
 * holds its XDG folders.
 */
#pragma once

#include "base/error.h"

#include <check.h>

/* Each program defines this, adding its tests to the case. */
void test_suite(TCase *tests);

#define assert_ok(call, error)                                                                     \
	ck_assert_msg((call), "%s: %s", #call, (error) ? (error)->message : "failed")
#define assert_contains(text, part)                                                                \
	ck_assert_msg(strstr((text), (part)), "'%s' is not in: %.1500s", (part), (text))

/* Asserts that there is an error, and that its message has `part` in it. */
#define assert_error(error, part) assert_contains((error) ? (error)->message : "no error", (part))

/* Makes the folders on the way. */
void test_write(const char *path, const char *content);
/* The caller frees. */
char *test_read(const char *path);
