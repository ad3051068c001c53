#include "worker/agent/relay/zstd.h"

#include "base/library.h"

/* These have been the same since version 1.0, so the build needs no header of the library. */
static struct {
	size_t (*decompress)(void *into, size_t room, const void *packed, size_t len);
	unsigned (*is_error)(size_t result);
} zstd;

static const struct library_function functions[] = {
	{ "ZSTD_decompress", (void **)&zstd.decompress },
	{ "ZSTD_isError", (void **)&zstd.is_error },
	{ 0 },
};
static struct library libzstd = { "libzstd.so.1", "libzstd1", functions };

GBytes *zstd_unpack(struct span packed, size_t limit, GError **err)
{
	if (!library_load(&libzstd, err))
		return NULL;

	/* Only the pages that are written take memory. */
	g_autofree char *text = g_malloc(limit + 1);
	const size_t len = zstd.decompress(text, limit, packed.start, packed.len);
	if (zstd.is_error(len)) {
		fail(err, ERR_FAILED, "its body is damaged, or unpacks to over %zu MiB",
		     limit >> 20);
		return NULL;
	}
	text[len] = '\0';
	return g_bytes_new_take(g_realloc(g_steal_pointer(&text), len + 1), len);
}
