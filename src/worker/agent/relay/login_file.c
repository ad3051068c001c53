#include "worker/agent/relay/login_file.h"

#include "base/file.h"
#include "base/text.h"
#include "base/xdg.h"
#include "worker/agent/home.h"

#include <unistd.h>

#define TEMP_SUFFIX ".dshboard"

char *login_file_path(const cJSON *login)
{
	return file_expand(text_or(json_string(login, "file"), ""), g_get_home_dir());
}

char *login_file_original(const cJSON *login)
{
	g_autofree char *path = login_file_path(login);

	return agent_home_original(path);
}

/* The user's file is replaced when it is written, so it cannot hold the lock itself. */
int login_file_open_lock(const cJSON *login, const char *purpose, GError **err)
{
	g_autofree char *original = login_file_original(login);
	g_autofree char *subject = g_strconcat(original, "#", purpose, NULL);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, subject, -1);
	g_autofree char *folder = xdg_state_folder();
	g_autofree char *path = g_strdup_printf("%s/.logins/%.16s", folder, hash);

	return file_open_log(path, err);
}

bool login_file_write(const cJSON *login, const GString *text, GError **err)
{
	g_autofree char *path = login_file_original(login);
	g_autofree char *temp = g_strconcat(path, TEMP_SUFFIX, NULL);
	const struct span whole = span_of_string(text);

	return file_replace(&(struct replacement){ path, temp, &whole, 1, 0600, FILE_DURABLE },
			    err);
}

bool login_file_can_write(const cJSON *login, const GString *text, GError **err)
{
	g_autofree char *path = login_file_original(login);
	g_autofree char *temp = g_strconcat(path, TEMP_SUFFIX, NULL);
	const struct span whole = span_of_string(text);

	if (!file_stage(&(struct replacement){ path, temp, &whole, 1, 0600, FILE_CACHED }, err))
		return false;
	unlink(temp);
	return true;
}
