#include "workcopy/programs/program_use.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/copy_private.h"

#define HABITS                                                                                     \
	"program-use" /* in the state folder: a file for each list of checks and language          \
		       */

/* What the checks did with a language's old programs when they last passed. */
enum habit {
	HABIT_UNKNOWN,
	HABIT_REBUILDS,
	HABIT_DOES_WITHOUT,
};
static const char *const habit_names[] = { "unknown", "rebuilds", "does without", NULL };

struct language_use {
	const char *name;
	GPtrArray *programs; /* of struct old_program, borrowed */
	char *habit_file;
	enum habit habit;
	bool is_hidden;
};

struct program_use {
	const struct copy *copy;
	GArray *programs;
	GArray *languages; /* of struct language_use */
};

static struct language_use *language_at(const struct program_use *use, guint index)
{
	return &g_array_index(use->languages, struct language_use, index);
}

static void language_clear(void *data)
{
	struct language_use *language = data;

	g_ptr_array_unref(language->programs);
	g_free(language->habit_file);
}

static struct language_use language_read(const struct workspace *workspace, char *const *checks,
					 const char *name)
{
	g_autofree char *joined = text_join((const char *const *)checks, "\n");
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, joined, -1);
	char *file = workspace_path(workspace, HABITS "/%s-%s", hash, name);
	g_autofree char *noted = file_read_text(file, 64, NULL);
	const int habit = text_index(text_or(noted, ""), habit_names);

	return (struct language_use){ name, g_ptr_array_new(), file,
				      habit < 0 ? HABIT_UNKNOWN : (enum habit)habit };
}

static void add_program(struct program_use *use, char *const *checks, struct old_program *program)
{
	guint index = 0;

	while (index < use->languages->len &&
	       !text_is(language_at(use, index)->name, program->language))
		index++;
	if (index == use->languages->len) {
		const struct language_use language =
			language_read(use->copy->pool->workspace, checks, program->language);
		g_array_append_val(use->languages, language);
	}
	g_ptr_array_add(language_at(use, index)->programs, program);
}

static bool is_to_be_hidden(const struct copy *copy, enum habit habit, enum program_hiding hiding)
{
	if (hiding != HIDE_UNUSED_PROGRAMS)
		return hiding == HIDE_ALL_PROGRAMS;
	/* A check with the network gets no second try, so its first must be without them. */
	if (network_allows_any(copy->order.network))
		return habit != HABIT_REBUILDS;
	return habit == HABIT_DOES_WITHOUT;
}

static bool hide_language(const struct copy *copy, struct language_use *language, GError **err)
{
	const struct old_program *first = language->programs->pdata[0];

	log_print(copy->order.log, LOG_NOTICE,
		  "without old programs such as %s, which was built before the change to %s",
		  first->path, first->source);
	language->is_hidden = true;
	for (guint i = 0; i < language->programs->len; i++)
		if (!old_program_hide(copy, language->programs->pdata[i], err))
			return false;
	return true;
}

struct program_use *program_use_start(struct copy *copy, char *const *checks,
				      enum program_hiding hiding, GError **err)
{
	struct program_use *use = g_new(struct program_use, 1);

	*use = (struct program_use){ copy, old_programs_find(copy, checks),
				     g_array_new(FALSE, FALSE, sizeof(struct language_use)) };
	g_array_set_clear_func(use->languages, language_clear);
	for (guint i = 0; i < use->programs->len; i++)
		add_program(use, checks, &g_array_index(use->programs, struct old_program, i));
	for (guint i = 0; i < use->languages->len; i++) {
		struct language_use *language = language_at(use, i);
		if (is_to_be_hidden(copy, language->habit, hiding) &&
		    !hide_language(copy, language, err)) {
			program_use_free(use);
			return NULL;
		}
	}
	return use;
}

void program_use_free(struct program_use *use)
{
	if (!use)
		return;
	g_array_unref(use->languages);
	g_array_unref(use->programs);
	g_free(use);
}

bool program_use_withholds(const struct program_use *use)
{
	for (guint i = 0; use && i < use->languages->len; i++)
		if (language_at(use, i)->is_hidden)
			return true;
	return false;
}

static bool any_was_rebuilt(const struct copy *copy, const GPtrArray *programs)
{
	for (guint i = 0; i < programs->len; i++)
		if (old_program_was_rebuilt(copy, programs->pdata[i]))
			return true;
	return false;
}

/* Returns one that is still as it was found, by preference one that a check names. */
static const struct old_program *find_unchanged(const struct copy *copy, const GPtrArray *programs)
{
	const struct old_program *first = NULL;

	for (guint i = 0; i < programs->len; i++) {
		const struct old_program *program = programs->pdata[i];
		if (!old_program_exists(copy, program) || old_program_was_rebuilt(copy, program))
			continue;
		if (program->is_named)
			return program;
		if (!first)
			first = program;
	}
	return first;
}

static const struct old_program *judge_language(const struct copy *copy,
						const struct language_use *language)
{
	const struct old_program *unchanged = find_unchanged(copy, language->programs);
	const bool rebuilds = any_was_rebuilt(copy, language->programs);
	const bool may_have_run = unchanged && (unchanged->is_named || !rebuilds);
	enum habit habit = HABIT_REBUILDS;

	if (may_have_run)
		habit = HABIT_UNKNOWN;
	else if (language->is_hidden && !rebuilds)
		habit = HABIT_DOES_WITHOUT;
	if (habit != language->habit)
		file_save(language->habit_file, span_of(habit_names[habit]), FILE_CACHED, NULL);
	return may_have_run ? unchanged : NULL;
}

const struct old_program *program_use_judge(const struct program_use *use)
{
	const struct old_program *found = NULL;

	for (guint i = 0; i < use->languages->len; i++) {
		const struct old_program *program = judge_language(use->copy, language_at(use, i));
		if (!found)
			found = program;
	}
	return found;
}
