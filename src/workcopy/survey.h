/* A look at the checkout's build state: those of its ignored paths that a person has approved. */
#pragma once

#include "workcopy/ignored_paths.h"

struct surveyed_path {
	const struct ignored_path *ignored;
	guint64 signature; /* changes with anything in it; see survey_signature() */
	bool is_large;	   /* it is a folder that would take long to copy */
};

/* An output that is named after its source, such as an object file. */
struct compiled_file {
	char *path;
	gint64 made_at;
	bool is_loose; /* it is not inside an ignored folder */
};

/* An output that code or a check may read, such as a generated module. */
struct generated_file {
	char *path;
	bool is_loose;
};

struct survey {
	const struct workspace *workspace;
	GArray *ignored;     /* of struct ignored_path: all, approved or not */
	GArray *paths;	     /* of struct surveyed_path: the approved ones that are no secrets */
	GPtrArray *hidden;   /* what no copy may see inside those folders: secrets, data, sockets */
	GArray *compiled;    /* of struct compiled_file */
	GArray *generated;   /* of struct generated_file; of a folder only some near its top */
	gint64 last_build;   /* when the newest output was made, or 0 if there is none */
	char *future_output; /* one whose time is later than when it was written, or NULL */
	bool was_configured; /* the outputs include those of cmake, configure or the like */
	bool has_dependency_files;  /* a compiler has listed the headers of each object */
	bool has_generated_sources; /* they include files that a build may read but not make */
};

struct survey *survey_new(const struct shadow_repo *repo, char *const *kinds);
void survey_free(struct survey *survey);
AUTOPTR(Survey, survey, survey_free)

static inline const struct surveyed_path *survey_path(const struct survey *survey, guint index)
{
	return &g_array_index(survey->paths, struct surveyed_path, index);
}

static inline const struct compiled_file *survey_compiled(const struct survey *survey, guint index)
{
	return &g_array_index(survey->compiled, struct compiled_file, index);
}

/*
 * Reads a path's signature as it is now. Of a folder of packages only the upper levels count, which
 * every install changes.
 */
guint64 survey_signature(const struct workspace *workspace, const struct ignored_path *ignored);
/* Returns what `hidden` would hold now for this one path. The caller unrefs. */
GPtrArray *survey_hidden(const struct shadow_repo *repo, char *const *kinds,
			 const struct ignored_path *ignored);
