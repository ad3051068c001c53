/* The name that a plan's journal and other files have in the state folder. */
#pragma once

/*
 * A clone may bring another plan with an id that was used here, so the name tells them apart. The
 * caller frees it.
 */
char *state_journal_name(const char *plan, const char *created_at);
