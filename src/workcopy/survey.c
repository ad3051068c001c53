#include "workcopy/survey.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/data_in_outputs.h"
#include "workcopy/file_times.h"
#include "workcopy/proposal.h"
#include "workcopy/secret_scan.h"

#include <fts.h>
#include <unistd.h>

/* A folder within both limits is copied in a few milliseconds. */
#define SMALL_ENTRIES 200
#define SMALL_BYTES (8 << 20)

/* The levels of a folder of packages that we look at. A venv has lib/python3/site-packages. */
#define NODE_MODULES_LEVELS 1
#define DEPENDENCY_LEVELS 3

/* Further down in a folder of outputs are the files that a build tool keeps track of itself. */
#define GENERATED_LEVELS 2
#define MOST_GENERATED 200

#define APPROVED_DATA 1 /* as an entry's fts_number */

/* One walk through an ignored path. */
struct path_walk {
	const char *root;
	const struct ignored_path *ignored;
	struct secret_scan *secrets; /* NULL if they are not looked for */
	GPtrArray *hidden;	     /* takes them */
	struct survey *survey;	     /* takes what is learnt of outputs, or NULL */
	struct data_finder *data;    /* NULL if data is not looked for */
	char *const *kinds;	     /* those that are approved, with `data` */

	guint64 signature;
	gint64 entries, bytes;
};

static bool is_compiled(const FTSENT *entry)
{
	const bool is_program = entry->fts_statp->st_mode & S_IXUSR;

	if (is_program && !strchr(entry->fts_name, '.'))
		return true;
	return ignored_name_is("compiledFiles", entry->fts_name);
}

static bool may_be_generated_input(const struct survey *survey, const FTSENT *entry)
{
	const char *name = entry->fts_name;

	if (entry->fts_level == 0)
		return strchr(name + 1, '.') && !ignored_name_is("filesEverywhere", name);
	if (entry->fts_level > GENERATED_LEVELS || survey->generated->len >= MOST_GENERATED)
		return false;
	return *name != '.' && (ignored_name_is("generatedSources", name) ||
				ignored_name_is("generatedScripts", name));
}

/* A configured build knows what makes its files, and may be unable to make some of them again. */
static void forget_what_configure_made(GArray *generated)
{
	for (guint i = generated->len; i > 0; i--) {
		const struct generated_file *file =
			&g_array_index(generated, struct generated_file, i - 1);
		if (!file->is_loose || ignored_name_is("madeByConfigure", file->path))
			g_array_remove_index(generated, i - 1);
	}
}

static void note_output(struct survey *survey, const FTSENT *entry, const char *path)
{
	const struct stat *st = entry->fts_statp;
	const gint64 made_at = MIN(time_modified(st), time_changed(st));

	survey->last_build = MAX(survey->last_build, MAX(made_at, 1));
	if (time_modified(st) > time_changed(st) && !survey->future_output)
		survey->future_output = g_strdup(path);
	if (entry->fts_level <= 2 && ignored_name_is("configuredMarks", path))
		survey->was_configured = true;
	if (!survey->has_dependency_files)
		survey->has_dependency_files = ignored_name_is("dependencyFiles", path);
	if (!survey->has_generated_sources)
		survey->has_generated_sources = ignored_name_is("generatedSources", path);
	if (may_be_generated_input(survey, entry)) {
		const struct generated_file file = { g_strdup(path),
						     .is_loose = entry->fts_level == 0 };
		g_array_append_val(survey->generated, file);
	}
	if (is_compiled(entry)) {
		const struct compiled_file file = { g_strdup(path), made_at,
						    .is_loose = entry->fts_level == 0 };
		g_array_append_val(survey->compiled, file);
	}
}

/* It may hold other branches of the project, and a login in the address of its remote. */
static bool is_users_repository(const FTSENT *entry)
{
	if (entry->fts_info != FTS_D)
		return false;

	g_autofree char *git = g_build_filename(entry->fts_path, ".git", NULL);
	if (!g_str_has_suffix(entry->fts_name, ".git") && !file_exists(git))
		return false;
	for (const FTSENT *above = entry->fts_parent; above->fts_level > 0;
	     above = above->fts_parent)
		if (ignored_name_is("clonesOfBuild", above->fts_name))
			return false;
	return true;
}

/* Returns whether it is data that nobody has approved. */
static bool is_left_out_as_data(const struct path_walk *walk, FTSENT *entry)
{
	if (!walk->data)
		return false;
	/* What is in an approved folder of data is approved too. */
	if (entry->fts_level > 0 && entry->fts_parent->fts_number == APPROVED_DATA) {
		entry->fts_number = APPROVED_DATA;
		return false;
	}

	g_autofree char *kind = data_finder_judge(walk->data, walk->ignored->path, entry).kind;
	if (!kind)
		return false;
	if (!g_strv_contains((const char *const *)walk->kinds, kind))
		return true;
	entry->fts_number = APPROVED_DATA;
	return false;
}

/* Among installed packages, only the top of their folder is searched. Their keys are test data. */
static bool must_be_hidden(const struct path_walk *walk, const FTSENT *entry, const char *path)
{
	if (!walk->secrets)
		return false;
	if (entry->fts_info == FTS_DEFAULT || text_is(entry->fts_name, ".dsh"))
		return true;
	if (walk->ignored->role == IGNORED_DEPENDENCIES) {
		const bool is_package = entry->fts_info != FTS_F && *entry->fts_name != '.';
		if (entry->fts_level != 1 || is_package)
			return false;
	} else if (entry->fts_level > 0) {
		if (is_users_repository(entry) || ignored_name_is("privateInOutputs", path))
			return true;
	}
	return secret_scan_finds(walk->secrets, path, entry->fts_statp);
}

/* The folders come in no fixed order, so the signature is a sum. */
static void add_to_signature(struct path_walk *walk, const char *path, const struct stat *st)
{
	guint64 parts[] = { text_hash(path, strlen(path)), (guint64)time_changed(st) };

	/* The time of a folder of packages changes whenever a tool makes its cache there. */
	if (walk->ignored->role == IGNORED_DEPENDENCIES && text_is(path, walk->ignored->path))
		parts[1] = 0;
	walk->signature += text_hash((const char *)parts, sizeof(parts));
}

/* Returns whether to go on into it, if it is a folder. */
static bool visit_dependency(struct path_walk *walk, const FTSENT *entry, const char *path)
{
	int levels = DEPENDENCY_LEVELS;

	if (ignored_name_is("cachesInDependencies", path))
		return false;
	add_to_signature(walk, path, entry->fts_statp);
	if (g_str_has_suffix(walk->ignored->path, "node_modules"))
		levels = NODE_MODULES_LEVELS;
	return entry->fts_level < levels;
}

/* Returns whether to go on into it, if it is a folder. */
static bool visit(struct path_walk *walk, FTSENT *entry)
{
	const char *path = entry->fts_path + strlen(walk->root) + 1;
	const bool is_hidden =
		is_left_out_as_data(walk, entry) || must_be_hidden(walk, entry, path);

	if (is_hidden)
		g_ptr_array_add(walk->hidden, g_strdup(path));
	if (walk->ignored->role == IGNORED_DEPENDENCIES)
		return visit_dependency(walk, entry, path);
	add_to_signature(walk, path, entry->fts_statp);
	walk->entries++;
	walk->bytes += entry->fts_statp->st_size;

	const bool is_output = walk->ignored->role == IGNORED_OUTPUT && entry->fts_info == FTS_F;
	if (walk->survey && is_output && !is_hidden)
		note_output(walk->survey, entry, path);
	return true;
}

static void walk_path(struct path_walk *walk)
{
	g_autofree char *full = g_build_filename(walk->root, walk->ignored->path, NULL);
	FTS *fts = fts_open((char *[]){ full, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);

	if (!fts)
		return;
	for (FTSENT *entry; (entry = fts_read(fts));) {
		const int type = entry->fts_info;
		if (type == FTS_DP || type == FTS_NS || type == FTS_ERR || type == FTS_DNR)
			continue;
		if (!visit(walk, entry))
			fts_set(fts, entry, FTS_SKIP);
	}
	fts_close(fts);
}

guint64 survey_signature(const struct workspace *workspace, const struct ignored_path *ignored)
{
	struct path_walk walk = { workspace->root, ignored };

	walk_path(&walk);
	return walk.signature;
}

GPtrArray *survey_hidden(const struct shadow_repo *repo, char *const *kinds,
			 const struct ignored_path *ignored)
{
	g_autoptr(SecretScan) secrets = secret_scan_new(repo->workspace);
	g_autoptr(DataFinder) data = data_finder_new(repo);
	struct path_walk walk = { repo->workspace->root, ignored, secrets,
				  g_ptr_array_new_with_free_func(g_free), .kinds = kinds };

	if (proposal_leaves_out_data_in(walk.root, ignored))
		walk.data = data;
	walk_path(&walk);
	return walk.hidden;
}

/* `walk` is new, and has all but its `data`. */
static void add_path(struct survey *survey, struct path_walk walk, struct data_finder *data)
{
	const struct ignored_path *ignored = walk.ignored;
	g_autofree char *full = g_build_filename(walk.root, ignored->path, NULL);
	const guint first_hidden = survey->hidden->len;

	if (access(full, R_OK) != 0)
		return;
	if (proposal_leaves_out_data_in(walk.root, ignored))
		walk.data = data;
	walk_path(&walk);
	if (survey->hidden->len > first_hidden &&
	    text_is(survey->hidden->pdata[first_hidden], ignored->path))
		return;

	const bool is_small = ignored->role != IGNORED_DEPENDENCIES &&
			      walk.entries <= SMALL_ENTRIES && walk.bytes <= SMALL_BYTES;
	const struct surveyed_path path = { ignored, walk.signature,
					    .is_large = ignored->is_folder && !is_small };
	g_array_append_val(survey->paths, path);
}

static void compiled_file_clear(void *file)
{
	g_free(((struct compiled_file *)file)->path);
}

static void generated_file_clear(void *file)
{
	g_free(((struct generated_file *)file)->path);
}

struct survey *survey_new(const struct shadow_repo *repo, char *const *kinds)
{
	struct survey *survey = g_new(struct survey, 1);

	*survey = (struct survey){
		.workspace = repo->workspace,
		.paths = g_array_new(FALSE, FALSE, sizeof(struct surveyed_path)),
		.hidden = g_ptr_array_new_with_free_func(g_free),
		.compiled = g_array_new(FALSE, FALSE, sizeof(struct compiled_file)),
		.generated = g_array_new(FALSE, FALSE, sizeof(struct generated_file)),
	};
	g_array_set_clear_func(survey->compiled, compiled_file_clear);
	g_array_set_clear_func(survey->generated, generated_file_clear);
	if (!kinds || !*kinds)
		return survey;

	g_autoptr(SecretScan) secrets = secret_scan_new(repo->workspace);
	g_autoptr(DataFinder) data = data_finder_new(repo);
	survey->ignored = ignored_paths_list(repo);
	for (guint i = 0; i < survey->ignored->len; i++) {
		const struct ignored_path *ignored =
			&g_array_index(survey->ignored, struct ignored_path, i);
		const struct path_walk walk = { repo->workspace->root, ignored, secrets,
						survey->hidden,	       survey,	.kinds = kinds };
		if (g_strv_contains((const char *const *)kinds, ignored->kind))
			add_path(survey, walk, data);
	}
	if (survey->was_configured)
		forget_what_configure_made(survey->generated);
	secret_scan_save(secrets);
	return survey;
}

void survey_free(struct survey *survey)
{
	if (!survey)
		return;
	g_clear_pointer(&survey->ignored, g_array_unref);
	g_array_unref(survey->paths);
	g_ptr_array_unref(survey->hidden);
	g_array_unref(survey->compiled);
	g_array_unref(survey->generated);
	g_free(survey->future_output);
	g_free(survey);
}
