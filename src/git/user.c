#include "git/user.h"

#include "base/text.h"
#include "git/git.h"

#include <pthread.h>

#define TIME_LIMIT 5000 /* ms */

/* Git lists a key once for each file that sets it, and the last one counts. */
static char *last_value(char **lines, const char *prefix)
{
	const char *value = NULL;

	for (; *lines; lines++)
		if (g_str_has_prefix(*lines, prefix))
			value = *lines + strlen(prefix);
	return g_strdup(value);
}

/* The first is the name that the user's comments carry. */
static char **find_aliases(const char *root)
{
	const struct git git = { root, .time_limit = TIME_LIMIT };
	g_autoptr(GString) settings =
		git_run(&git, NULL, "config", "--get-regexp", "^user\\.", NULL);
	g_auto(GStrv) lines = text_split(settings ? settings->str : "", "\n");
	g_autofree char *name = last_value(lines, "user.name ");
	g_autofree char *email = last_value(lines, "user.email ");
	g_autoptr(GStrvBuilder) aliases = g_strv_builder_new();

	if (name)
		g_strv_builder_add(aliases, name);
	g_strv_builder_add(aliases, g_get_user_name());
	if (email) {
		g_autofree char *local_part = g_strndup(email, strcspn(email, "@"));
		g_strv_builder_add_many(aliases, email, local_part, NULL);
	}
	return g_strv_builder_end(aliases);
}

const char *const *user_aliases(const char *root)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static GHashTable *by_root;

	pthread_mutex_lock(&lock);
	if (!by_root)
		by_root = g_hash_table_new(g_str_hash, g_str_equal);

	char **aliases = g_hash_table_lookup(by_root, root);
	if (!aliases) {
		aliases = find_aliases(root);
		g_hash_table_insert(by_root, g_strdup(root), aliases);
	}
	pthread_mutex_unlock(&lock);
	return text_list(aliases);
}

const char *user_name(const char *root)
{
	return user_aliases(root)[0];
}
