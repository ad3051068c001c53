#include "sandbox/sockets.h"

#include <string.h>

char **sockets_bound(void)
{
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree char *table = NULL;

	g_file_get_contents("/proc/net/unix", &table, NULL, NULL);

	/* A line has numbers and then the name, if any. An abstract name starts with "@". */
	char *rest = table;
	for (char *line; (line = strsep(&rest, "\n"));) {
		char *name = line + strspn(line, "0123456789abcdefABCDEF: ");
		if (*name == '/' && name > line && name[-1] == ' ' && g_hash_table_add(seen, name))
			g_strv_builder_add(paths, name);
	}
	return g_strv_builder_end(paths);
}
