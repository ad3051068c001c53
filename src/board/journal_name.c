#include "board/journal_name.h"

#include <glib.h>

char *state_journal_name(const char *plan, const char *created_at)
{
	g_autofree char *safe = g_strndup(plan, 60);
	g_autofree char *both = g_strjoin(" ", plan, created_at, NULL);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);

	g_strcanon(safe, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
	return g_strdup_printf("%s.%.10s", safe, hash);
}
