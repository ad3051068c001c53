#include "git/history_packs.h"

#include "base/file.h"
#include "base/text.h"
#include "git/history_folder.h"
#include "git/withheld/withhold.h"

#include <fcntl.h>
#include <unistd.h>

/* A pack of the chain is named "chain-POSITION-COMMIT-HASH". The others are made at each update. */
#define CHAIN_PREFIX "chain-"
#define MAX_CHAIN 8
/* Below the top, "chain-POSITION-COMMIT" and this name the list of a pack's replacements. */
#define REPLACEMENTS ".replacements"
/* With this, it names the record of the secrets that the pack lacks, if there are any. */
#define WITHHELD ".withheld"
/* The first pack ends this far back, so that it outlasts most rebases and changes of branch. */
#define RECENT_COMMITS 50

static char *packs_folder(const struct git *git)
{
	return g_build_filename(git->dir, HISTORY_PACKS, NULL);
}

/* Returns the commits of the chain, oldest first. Git writes a pack's index last. */
static GPtrArray *read_chain(const struct git *git)
{
	g_autofree char *folder = packs_folder(git);
	g_auto(GStrv) names = file_list(folder);
	GPtrArray *chain = g_ptr_array_new_with_free_func(g_free);

	for (char **name = names; *name; name++) {
		g_autofree char *next = g_strdup_printf(CHAIN_PREFIX "%u-", chain->len);
		if (!g_str_has_prefix(*name, next) || !g_str_has_suffix(*name, ".idx"))
			continue;
		const char *commit = *name + strlen(next);
		g_ptr_array_add(chain, g_strndup(commit, strcspn(commit, "-")));
	}
	return chain;
}

static char *chain_name(const GPtrArray *chain, guint position)
{
	return g_strdup_printf(CHAIN_PREFIX "%u-%s", position,
			       (const char *)chain->pdata[position]);
}

static bool is_in_chain(const GPtrArray *chain, const char *file)
{
	for (guint i = 0; i < chain->len; i++) {
		g_autofree char *name = chain_name(chain, i);
		if (g_str_has_prefix(file, name))
			return true;
	}
	return false;
}

static bool remove_all_but(const struct git *git, const GPtrArray *chain, GError **err)
{
	g_autofree char *folder = packs_folder(git);
	g_auto(GStrv) names = file_list(folder);

	for (char **name = names; *name; name++) {
		g_autofree char *path = g_build_filename(folder, *name, NULL);
		if (!is_in_chain(chain, *name) && unlink(path) != 0)
			return fail_errno(err, "cannot remove %s", path);
	}
	return file_make_folder(folder, 0700, err);
}

static bool is_ancestor(const struct git *git, const char *older, const char *newer)
{
	if (!newer)
		return false;
	return text_is(older, newer) ||
	       git_ok(git_run(git, NULL, "merge-base", "--is-ancestor", older, newer, NULL));
}

static bool pack_listed(struct git git, const GString *objects, const char *name, GError **err)
{
	g_autofree char *base = g_build_filename(git.dir, HISTORY_PACKS, name, NULL);

	git.input = span_of_string(objects);
	return git_ok(git_run(&git, err, "pack-objects", "-q", "--window=0", "--delta-base-offset",
			      base, NULL));
}

/* This repository has no remotes, so git cannot fetch what a partial clone lacks. */
static GString *list_objects(struct git git, const struct wanted_history *wanted,
			     const char *revisions, GError **err)
{
	const char *missing = wanted->is_partial ? "--missing=allow-any" : "--missing=error";

	git.input = span_of(revisions);
	return git_run(&git, err, "rev-list", "--objects", missing, "--stdin", NULL);
}

static bool write_pack(const struct git *git, const struct wanted_history *wanted, const char *name,
		       const char *revisions, GError **err)
{
	g_autoptr(GString) objects = list_objects(*git, wanted, revisions, err);

	return objects && pack_listed(*git, objects, name, err);
}

static const char *newest_of(const GPtrArray *chain)
{
	if (chain->len == 0)
		return NULL;
	return chain->pdata[chain->len - 1];
}

/* Call this before writing the pack, which counts as soon as it has its index. */
static bool save_beside(const struct git *git, const char *name, const char *ending,
			const GString *list, GError **err)
{
	g_autofree char *path = g_strconcat(git->dir, "/" HISTORY_PACKS "/", name, ending, NULL);

	return list->len == 0 || file_save(path, span_of_string(list), FILE_DURABLE, err);
}

/* Returns all that was saved beside the packs with this ending. */
static GString *read_beside(const char *git_dir, const char *ending, GError **err)
{
	g_autofree char *packs = g_build_filename(git_dir, HISTORY_PACKS, NULL);
	g_auto(GStrv) names = file_list(packs);
	g_autoptr(GString) all = g_string_new(NULL);

	for (char **name = names; *name; name++) {
		if (!g_str_has_suffix(*name, ending))
			continue;
		g_autofree char *path = g_build_filename(packs, *name, NULL);
		g_autoptr(GBytes) list = file_read(path, G_MAXSSIZE, err);
		if (!list)
			return NULL;
		g_string_append(all, span_of_bytes(list).start);
	}
	return g_steal_pointer(&all);
}

/* Lists the objects for the pack `name`: what `commit` reaches and `known` does not. */
static GString *list_new_objects(const struct git *git, const struct wanted_history *wanted,
				 const char *name, const char *commit, const char *known,
				 GError **err)
{
	if (*wanted->folder) {
		g_auto(FolderHistory) history = { 0 };
		if (!folder_history_make(&history, git, wanted->folder, commit, known, err) ||
		    !save_beside(git, name, REPLACEMENTS, history.replacements, err))
			return NULL;
		return g_steal_pointer(&history.objects);
	}

	g_autoptr(GString) revisions = g_string_new(NULL);
	g_string_append_printf(revisions, "%s\n", commit);
	if (known)
		g_string_append_printf(revisions, "^%s\n", known);
	return list_objects(*git, wanted, revisions->str, err);
}

static bool extend_chain(const struct git *git, const struct wanted_history *wanted,
			 struct withholding *withholding, GPtrArray *chain, const char *commit,
			 GError **err)
{
	const char *known = newest_of(chain);

	if (text_is(known, commit))
		return true;
	g_ptr_array_add(chain, g_strdup(commit));

	g_autofree char *name = chain_name(chain, chain->len - 1);
	g_autoptr(GString) objects = list_new_objects(git, wanted, name, commit, known, err);
	if (!objects)
		return false;

	g_autoptr(GString) withheld = withhold_secrets(git, withholding, objects, err);
	return withheld && save_beside(git, name, WITHHELD, withheld, err) &&
	       pack_listed(*git, objects, name, err);
}

static bool start_chain(const struct git *git, const struct wanted_history *wanted,
			struct withholding *withholding, GPtrArray *chain, GError **err)
{
	g_autofree char *name = g_strdup_printf("%s~%d", wanted->commit, RECENT_COMMITS);
	g_autofree char *older = git_line(git_run(git, NULL, "rev-parse", "--verify", name, NULL));

	if (!older)
		return true;
	return extend_chain(git, wanted, withholding, chain, older, err);
}

/* The chain starts anew if it holds a secret that was removed since, or lacks one that is back. */
static bool complete_chain(const struct git *git, const struct wanted_history *wanted,
			   GPtrArray *chain, GError **err)
{
	g_auto(HeadFiles) head = head_files_parse(wanted->entries);
	g_auto(HeadFiles) before = head_files_parse(wanted->last_entries);
	g_autoptr(GHashTable) replaced =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct withholding withholding = { &head, replaced };
	g_autoptr(GString) withheld = read_beside(git->dir, WITHHELD, err);

	if (!withheld)
		return false;
	withhold_read_record(&withholding, withheld->str);
	if (chain->len == 0 || wanted->last_entries->len == 0 ||
	    withhold_is_outdated(&withholding) || old_secrets_were_removed(git, &before, &head)) {
		g_ptr_array_set_size(chain, 0);
		g_hash_table_remove_all(replaced);
		if (!remove_all_but(git, chain, err) ||
		    !start_chain(git, wanted, &withholding, chain, err))
			return false;
	}
	return extend_chain(git, wanted, &withholding, chain, wanted->commit, err);
}

static bool pack_tags(const struct git *git, const struct wanted_history *wanted, GError **err)
{
	if (text_empty(wanted->tags))
		return true;

	g_autofree char *revisions = g_strdup_printf("%s^%s\n", wanted->tags, wanted->commit);
	return write_pack(git, wanted, "tags", revisions, err);
}

/* A partial clone may have fetched HEAD's files only after their commits were packed here. */
static bool pack_present_files(const struct git *git, const struct wanted_history *wanted,
			       GError **err)
{
	if (!wanted->is_partial)
		return true;

	g_autofree char *revisions = g_strdup_printf("%s:%s\n", wanted->commit, wanted->folder);
	return write_pack(git, wanted, "files", revisions, err);
}

bool history_packs_update(const struct git *git, const struct wanted_history *wanted, GError **err)
{
	g_autoptr(GPtrArray) chain = read_chain(git);

	/* Git slows down with many packs, so all but the first are then made again as one. */
	if (chain->len >= MAX_CHAIN)
		g_ptr_array_set_size(chain, 1);
	while (chain->len > 0 && !is_ancestor(git, newest_of(chain), wanted->commit))
		g_ptr_array_remove_index(chain, chain->len - 1);
	/* A stopped git gives no answer, and that is no reason to remove a pack. */
	if (git->cancel && event_raised(git->cancel))
		return fail(err, ERR_FAILED, "stopped");
	if (!remove_all_but(git, chain, err))
		return false;
	if (!wanted->commit)
		return true;
	return complete_chain(git, wanted, chain, err) && pack_tags(git, wanted, err) &&
	       pack_present_files(git, wanted, err);
}

bool history_packs_can_share(const struct git *git, const char *commit)
{
	g_autoptr(GString) older =
		git_run(git, NULL, "rev-list", "-1", "--first-parent",
			"--skip=" G_STRINGIFY(RECENT_COMMITS), commit, "^HEAD", "--", NULL);

	return older && older->len == 0;
}

bool history_packs_add_replacements(const char *git_dir, GString *refs, GError **err)
{
	g_autoptr(GString) commits = read_beside(git_dir, REPLACEMENTS, err);

	if (!commits)
		return false;
	g_autoptr(GString) withheld = read_beside(git_dir, WITHHELD, err);
	if (!withheld)
		return false;
	g_string_append(refs, commits->str);
	withhold_add_refs(withheld->str, refs);
	return true;
}

char *history_packs_find_withheld(const char *git_dir, const char *text)
{
	g_autoptr(GString) withheld = read_beside(git_dir, WITHHELD, NULL);

	if (!withheld)
		return NULL;
	return withhold_find_named(withheld->str, text);
}

static bool link_or_copy(const char *from, const char *to, GError **err)
{
	if (link(from, to) == 0)
		return true;

	autofd int source = open(from, O_RDONLY | O_CLOEXEC);
	autofd int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
	if (source < 0 || target < 0 || !file_copy_content(source, target))
		return fail_errno(err, "cannot write %s", to);
	return true;
}

bool history_packs_link(const char *git_dir, const char *folder, GError **err)
{
	g_autofree char *packs = g_build_filename(git_dir, HISTORY_PACKS, NULL);
	g_auto(GStrv) names = file_list(packs);

	if (!file_make_folder(folder, 0700, err))
		return false;
	for (char **name = names; *name; name++) {
		if (g_str_has_suffix(*name, REPLACEMENTS) || g_str_has_suffix(*name, WITHHELD))
			continue;
		g_autofree char *from = g_build_filename(packs, *name, NULL);
		g_autofree char *to = g_build_filename(folder, *name, NULL);
		if (!link_or_copy(from, to, err))
			return false;
	}
	return true;
}
