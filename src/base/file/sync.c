#include "base/file/sync.h"

#include "base/file.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#define MAX_HELPERS 15 /* threads, beside the caller's */

struct syncing {
	const GPtrArray *paths;
	int *causes; /* for each path, the errno of its failure, or 0 */
	atomic_uint next;
};

/* Some file systems cannot sync a folder, and say so with EINVAL. */
static int sync_one(const char *path)
{
	autofd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0 && (fsync(fd) == 0 || errno == EINVAL))
		return 0;
	return errno;
}

static void *sync_the_rest(void *data)
{
	struct syncing *syncing = data;

	for (guint place; (place = syncing->next++) < syncing->paths->len;)
		syncing->causes[place] = sync_one(syncing->paths->pdata[place]);
	return NULL;
}

/* This thread takes part, so all is synced even if no other can be started. */
bool file_sync_all(const GPtrArray *paths, GError **err)
{
	g_autofree int *causes = g_new0(int, paths->len);
	struct syncing syncing = { paths, causes };
	pthread_t helpers[MAX_HELPERS];
	guint started = 0;

	while (started < MAX_HELPERS && started + 1 < paths->len &&
	       thread_start(&helpers[started], sync_the_rest, &syncing) == 0)
		started++;
	sync_the_rest(&syncing);
	for (guint i = 0; i < started; i++)
		pthread_join(helpers[i], NULL);
	for (guint i = 0; i < paths->len; i++)
		if (causes[i])
			return fail(err, ERR_FAILED, "cannot sync %s: %s",
				    (const char *)paths->pdata[i], g_strerror(causes[i]));
	return true;
}
