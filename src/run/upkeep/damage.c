#include "run/upkeep/damage.h"

#include "run/journal.h"
#include "run/plan_cards.h"

#include <fcntl.h>
#include <unistd.h>

/* Every journal that last changed before this file's modification time was found sound. */
#define CHECKED_FILE "plans/checked"

static bool is_before(struct timespec a, struct timespec b)
{
	return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

static bool is_sound(const struct workspace *workspace, const char *name)
{
	struct journal *journal = journal_new(workspace, name);
	const bool sound = !journal->run->problem;

	journal_free(journal);
	return sound;
}

static void note_checked(const char *path, struct timespec until)
{
	autofd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0)
		futimens(fd, (struct timespec[]){ until, until });
}

char **damage_find(const struct workspace *workspace, enum damage_search search)
{
	g_autoptr(GStrvBuilder) damaged = g_strv_builder_new();
	g_autofree char *checked_path = workspace_path(workspace, CHECKED_FILE);
	g_auto(GStrv) names = journal_closed_names(workspace);
	struct stat checked = { 0 };
	struct timespec began;
	bool any_read = false, any_damaged = false;

	/* This clock is the one that stamps files. */
	clock_gettime(CLOCK_REALTIME_COARSE, &began);
	if (search == DAMAGE_IN_ALL || stat(checked_path, &checked) != 0)
		checked = (struct stat){ 0 };
	for (char **name = names; *name; name++) {
		g_autofree char *path = journal_closed_path(workspace, *name);
		struct stat st;
		if (stat(path, &st) != 0 || is_before(st.st_ctim, checked.st_mtim))
			continue;
		any_read = true;
		if (is_sound(workspace, *name))
			continue;
		any_damaged = true;
		g_strv_builder_add(damaged, *name);
	}
	if (any_damaged)
		unlink(checked_path);
	else if (any_read)
		note_checked(checked_path, began);
	return g_strv_builder_end(damaged);
}

/* The name of the journal of the plan that left the board with `id`, or NULL. */
static char *journal_of_removed(const struct transaction *transaction, const char *id)
{
	const struct task *card = board_find(transaction->before, id);

	if (card && !card->plan)
		return NULL;
	g_autofree char *plan = card ? g_strdup(card->plan) : id_normal(id, 'P');
	g_autoptr(BoardPlans) before = plans_new(transaction->before);
	g_autoptr(BoardPlans) after = plans_new(transaction->board);
	if (plans_card_ids(after, plan)->len > 0)
		return NULL;
	return plans_journal_name(plans_entry(before, plan));
}

bool damage_follow_removal(const struct workspace *workspace, const struct transaction *transaction,
			   const char *id, GString *told, GError **err)
{
	g_autofree char *name = journal_of_removed(transaction, id);

	if (!name || is_sound(workspace, name))
		return true;

	struct journal *journal = journal_new(workspace, name);
	g_autofree char *kept = journal_discard_unusable(journal, err);
	if (kept)
		g_string_append_printf(told,
				       "the journal of %s could not be used; it is kept as %s\n",
				       journal->run->id, kept);
	journal_free(journal);
	return kept != NULL;
}
