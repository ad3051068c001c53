#include "ops/viewing.h"

struct viewing viewing_of(const struct session *session, const struct run *run, const char *id)
{
	const enum viewer viewer = session->actor == ACTOR_PERSON ? VIEWER_PERSON : VIEWER_SCRIPT;

	return (struct viewing){ session->workspace, viewer, run->name, id };
}

bool viewing_is_by_person(const struct session *session)
{
	return session->actor == ACTOR_PERSON && session->prints_to_terminal;
}

void viewing_note(const struct session *session, const struct run *run, const char *id,
		  const char *rev)
{
	const struct viewing viewing = viewing_of(session, run, id);

	if (session->actor != ACTOR_MODEL)
		shown_note(&viewing, rev);
}
