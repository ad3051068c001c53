#include "workcopy/copy.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/files.h"
#include "workcopy/fingerprint.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>

#define TEMPORARY "temp-"
#define LOOK_MS 30000

struct place {
	char *path, *files, *caches;
	char *key;  /* of one that stays on the shelf: its tree and terms */
	char *seal; /* of one that commands take turns to write in, as it was furnished */
	int users;
	pthread_mutex_t lock; /* while it is made or furnished */
	bool made, furnished;
};

/* A yard's temporary copies are in one folder, which is locked for as long as its process lives. */
struct shelf {
	pthread_mutex_t lock;
	GPtrArray *places;
	char *path;
	int alive;
	atomic_uint made;
};

struct copy {
	struct yard *yard;
	struct copy_order order;
	struct place *place;
	bool setup_failed;
};

static struct place *place_new(char *path, const char *key)
{
	struct place *place = g_new(struct place, 1);

	*place = (struct place){ path, folder_part(path, "files"), folder_part(path, "caches"),
				 g_strdup(key) };
	pthread_mutex_init(&place->lock, NULL);
	return place;
}

static void place_free(struct place *place)
{
	pthread_mutex_destroy(&place->lock);
	g_free(place->path);
	g_free(place->files);
	g_free(place->caches);
	g_free(place->key);
	g_free(place->seal);
	g_free(place);
}

static void place_discard(const struct yard *yard, struct place *place)
{
	folder_discard(yard->vault, place->path);
	place_free(place);
}

static struct shelf *shelf_new(const struct workspace *workspace, GError **err)
{
	g_autofree char *copies = workspace_path(workspace, "copies");
	g_autofree char *path = workspace_path(workspace, "copies/" TEMPORARY "XXXXXX");
	autofd int sweeping = file_make_folder(copies, 0700, err) ? file_lock(copies, err) : -1;

	if (sweeping < 0 || !(g_mkdtemp(path) || fail_errno(err, "cannot make %s", path)))
		return NULL;
	struct shelf *shelf = g_new(struct shelf, 1);
	*shelf = (struct shelf){ .places = g_ptr_array_new(), .alive = file_lock(path, NULL) };
	shelf->path = g_steal_pointer(&path);
	pthread_mutex_init(&shelf->lock, NULL);
	return shelf;
}

static void *open_sandbox(void *data)
{
	struct yard *yard = data;
	GError *error = NULL;

	yard->sandbox = sandbox_new(yard->vault, &error);
	return error;
}

struct yard *yard_open(const struct workspace *workspace, char **snapshot, GError **err)
{
	g_autoptr(Yard) yard = g_new0(struct yard, 1);
	pthread_t thread;
	void *refusal;

	yard->workspace = workspace;
	if (!(yard->vault = vault_open(workspace, err)) ||
	    !(yard->shelf = shelf_new(workspace, err)))
		return NULL;
	if (pthread_create(&thread, NULL, open_sandbox, yard) != 0)
		g_error("out of threads");
	g_autofree char *tree = snapshot ? vault_snapshot(yard->vault, err) : NULL;
	pthread_join(thread, &refusal);
	if (refusal) {
		g_clear_error(err);
		g_propagate_error(err, refusal);
	}
	if (refusal || (snapshot && !(*snapshot = g_steal_pointer(&tree))))
		return NULL;
	return g_steal_pointer(&yard);
}

void yard_free(struct yard *yard)
{
	struct shelf *shelf = yard ? yard->shelf : NULL;

	if (shelf) {
		for (guint i = 0; i < shelf->places->len; i++)
			place_discard(yard, shelf->places->pdata[i]);
		file_remove_tree(shelf->path);
		file_close(&shelf->alive);
		pthread_mutex_destroy(&shelf->lock);
		g_ptr_array_unref(shelf->places);
		g_free(shelf->path);
		g_free(shelf);
	}
	if (yard) {
		sandbox_free(yard->sandbox);
		vault_free(yard->vault);
	}
	g_free(yard);
}

void yard_sweep(const struct workspace *workspace)
{
	g_autofree char *copies = workspace_path(workspace, "copies");
	autofd int sweeping = file_lock(copies, NULL);
	g_auto(GStrv) names = file_list(copies);

	for (char **name = names; sweeping >= 0 && *name; name++) {
		g_autofree char *path = folder_part(copies, *name);
		autofd int unused = g_str_has_prefix(*name, TEMPORARY) ? file_try_lock(path) : -1;
		if (unused >= 0)
			file_remove_tree(path);
	}
}

static char *writer_path(const struct workspace *workspace, const char *name)
{
	return workspace_path(workspace, "copies/%s", name);
}

bool copy_survives(const struct workspace *workspace, const char *name)
{
	g_autofree char *path = writer_path(workspace, name);

	return folder_is_made(path);
}

void yard_rescue(const struct yard *yard, const char *name)
{
	g_autofree char *path = writer_path(yard->workspace, name);
	g_autofree char *base = folder_origin(path);
	g_autoptr(cJSON) ignored = cJSON_CreateArray();
	g_autofree char *tree =
		base ? folder_collect(yard->vault, path, NULL, ignored, NULL) : NULL;

	if (!base || (tree && vault_keep(yard->vault, name, base, tree, NULL)))
		folder_discard(yard->vault, path);
}

static char *shelf_path(struct shelf *shelf)
{
	return g_strdup_printf("%s/%u", shelf->path, ++shelf->made);
}

/* With no `key` the place is new and not kept. One for other files that nobody uses gives way. */
static struct place *shelve(const struct yard *yard, const char *key, int most_users)
{
	struct shelf *shelf = yard->shelf;
	struct place *place = NULL, *unused = NULL;

	pthread_mutex_lock(&shelf->lock);
	for (guint i = 0; key && i < shelf->places->len; i++) {
		struct place *other = shelf->places->pdata[i];
		if (text_is(other->key, key) && other->users < most_users)
			place = other;
		else if (!other->users)
			unused = other;
	}
	if (place)
		unused = NULL;
	else
		place = place_new(shelf_path(shelf), key);
	if (key && !place->users++ && !g_ptr_array_find(shelf->places, place, NULL))
		g_ptr_array_add(shelf->places, place);
	g_ptr_array_remove(shelf->places, unused);
	pthread_mutex_unlock(&shelf->lock);
	if (unused)
		place_discard(yard, unused);
	return place;
}

struct copy *copy_new(struct yard *yard, const struct copy_order *order)
{
	struct copy *copy = g_new(struct copy, 1);
	/* Without a layer, a command gets a copy to itself, which the next has if it is untouched.
	 */
	const bool alone = order->use == COPY_TO_RUN &&
			   (json_has(order->terms, "setup") || !sandbox_has_layers(yard->sandbox));
	g_autofree char *terms = json_print(json_get(order->terms, "copyIgnored"));
	g_autofree char *key = g_strconcat(order->tree, terms, alone ? " alone " : NULL,
					   json_string(order->terms, "setup"), NULL);

	*copy = (struct copy){ yard, *order };
	copy->order.use = alone ? COPY_TO_CHECK : order->use;
	if (order->use == COPY_TO_WRITE) {
		copy->place = place_new(writer_path(yard->workspace, order->name), NULL);
		g_autofree char *mark = folder_part(copy->place->path, "furnished");
		copy->place->made = folder_is_made(copy->place->path);
		copy->place->furnished = copy->place->made && file_exists(mark);
	} else {
		copy->place = shelve(yard, order->use == COPY_TO_CHECK ? NULL : key,
				     alone ? 1 : G_MAXINT);
	}
	return copy;
}

void copy_discard(struct copy *copy)
{
	folder_discard(copy->yard->vault, copy->place->path);
	copy->place->made = copy->place->furnished = false;
}

static char **sealed_folders(const struct place *place)
{
	g_autofree char *upper = folder_part(place->caches, "upper");

	return g_strdupv((char *[]){ place->files, upper, NULL });
}

static bool is_untouched(const struct place *place)
{
	g_auto(GStrv) folders = sealed_folders(place);
	g_autofree char *now = place->seal ? seal_read(folders) : NULL;

	return now && text_is(now, place->seal);
}

static void give_back(const struct copy *copy)
{
	struct shelf *shelf = copy->yard->shelf;
	const bool stays = copy->order.use != COPY_TO_CHECK || is_untouched(copy->place);

	pthread_mutex_lock(&shelf->lock);
	if (stays)
		copy->place->users--;
	else
		g_ptr_array_remove(shelf->places, copy->place);
	pthread_mutex_unlock(&shelf->lock);
	if (!stays)
		place_discard(copy->yard, copy->place);
}

void copy_free(struct copy *copy)
{
	if (copy && copy->order.use == COPY_TO_WRITE)
		place_free(copy->place);
	else if (copy)
		give_back(copy);
	g_free(copy);
}

static void fill_cell(const struct copy *copy, struct cell *cell)
{
	const enum copy_use use = copy->order.use;

	cell->folder = copy->place->files;
	cell->sight = use == COPY_TO_READ  ? SEE_READ_ONLY
		      : use == COPY_TO_RUN ? SEE_LAYERED
					   : SEE_WRITABLE;
	cell->caches = cell->sight == SEE_WRITABLE ? copy->place->caches : NULL;
	cell->fetches = cell->network || json_has(copy->order.terms, "setup");
}

static bool run_shell(const struct copy *copy, const char *script, enum shell_flags flags,
		      struct outcome *outcome, GError **err)
{
	struct cell cell = { (const char *[]){ "/bin/sh", "-c", script, NULL },
			     .network = flags & SHELL_NETWORK, .launched = flags & SHELL_LAUNCHED };

	fill_cell(copy, &cell);
	stream_print(copy->order.stream, STREAM_COMMAND, "%s", script);
	const struct oversight oversight = { copy->order.stream,
					     copy->yard->workspace->config->command_timeout_ms,
					     copy->order.cancel };
	if (!outcome_run(copy->yard->sandbox, cell, &oversight, outcome, err))
		return false;
	if (!outcome_passed(outcome)) {
		g_autofree char *how = outcome_describe(outcome);
		stream_print(copy->order.stream, STREAM_ERROR, "%s", how);
	}
	return true;
}

static struct repository *start_repository(const struct copy *copy, const char *tree, GError **err)
{
	g_autofree char *dir = shelf_path(copy->yard->shelf);

	return repository_start(copy->yard->vault, dir, tree, err);
}

static bool equip(const struct copy *copy, struct repository *repository, GError **err)
{
	return folder_add_git(copy->place->path, repository, err) &&
	       folder_add_ignored(copy->yard->vault, copy->place->path,
				  json_get(copy->order.terms, "copyIgnored"), err);
}

/*
 * Setup has the network and runs the project's scripts, so it runs on the user's own files, and
 * what workers wrote is put in afterwards. If it fails, the commands that needed it will say so.
 */
static bool make_set_up(struct copy *copy, const char *setup, GError **err)
{
	const struct vault *vault = copy->yard->vault;
	const char *path = copy->place->path, *tree = copy->order.tree;
	g_autofree char *first = copy->order.network ? g_strdup(tree) : vault_snapshot(vault, err);
	g_autoptr(Repository) repository = first ? start_repository(copy, first, err) : NULL;
	g_auto(Outcome) outcome = { 0 };

	if (!repository || !folder_start(vault, path, first, err) ||
	    !equip(copy, repository, err) || !run_shell(copy, setup, SHELL_NETWORK, &outcome, err))
		return false;
	copy->setup_failed = !outcome_passed(&outcome);
	return (outcome.exit.ending != ENDED_CANCELLED || fail(err, ERR_FAILED, "stopped")) &&
	       folder_finish(vault, path, tree, err);
}

/* This and furnish() need the place's lock. */
static bool make(struct copy *copy, GError **err)
{
	struct place *place = copy->place;
	const char *setup =
		copy->order.use == COPY_TO_READ ? NULL : json_string(copy->order.terms, "setup");

	if (!place->made)
		place->made = setup ? make_set_up(copy, setup, err)
				    : folder_make(copy->yard->vault, place->path, copy->order.tree,
						  FOLDER_REUSED, err);
	return place->made;
}

static bool furnish(struct copy *copy, GError **err)
{
	g_autofree char *mark = folder_part(copy->place->path, "furnished");
	g_auto(GStrv) folders = sealed_folders(copy->place);
	g_autoptr(Repository) repository = start_repository(copy, copy->order.tree, err);

	if (!repository || !make(copy, err) || !equip(copy, repository, err) ||
	    !file_save(mark, span_of(""), FILE_CACHED, err))
		return false;
	if (copy->place->key && copy->order.use == COPY_TO_CHECK && !copy->setup_failed)
		copy->place->seal = seal_make(folders, mark);
	return true;
}

const char *copy_folder(struct copy *copy, GError **err)
{
	pthread_mutex_lock(&copy->place->lock);
	const bool made = make(copy, err);
	pthread_mutex_unlock(&copy->place->lock);
	return made ? copy->place->files : NULL;
}

bool copy_furnish(struct copy *copy, struct cell *cell, GError **err)
{
	struct place *place = copy->place;

	pthread_mutex_lock(&place->lock);
	place->furnished = place->furnished || furnish(copy, err);
	const bool furnished = place->furnished;
	pthread_mutex_unlock(&place->lock);
	fill_cell(copy, cell);
	return furnished;
}

bool copy_shell(struct copy *copy, const char *script, enum shell_flags flags,
		struct outcome *outcome, GError **err)
{
	return copy_furnish(copy, &(struct cell){ 0 }, err) &&
	       run_shell(copy, script, flags, outcome, err);
}

bool copy_look(struct copy *copy, const char *const *argv, struct outcome *outcome, GError **err)
{
	const struct cell cell = { argv, copy_folder(copy, err), SEE_READ_ONLY };

	return cell.folder &&
	       outcome_run(copy->yard->sandbox, cell,
			   &(struct oversight){ NULL, LOOK_MS, copy->order.cancel }, outcome, err);
}

char *copy_collect(struct copy *copy, cJSON *ignored, GError **err)
{
	if (!copy->place->made)
		return g_strdup(copy->order.tree);
	return folder_collect(copy->yard->vault, copy->place->path,
			      json_get(copy->order.terms, "copyIgnored"), ignored, err);
}
