#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>

static bool find_functions(const struct library *library)
{
	void *handle = dlopen(library->file, RTLD_LAZY);

	if (!handle)
		return false;
	for (const struct library_function *each = library->functions; each->name; each++) {
		*each->pointer = dlsym(handle, each->name);
		if (!*each->pointer)
			return false;
	}
	return true;
}

bool library_load(struct library *library, GError **err)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	if (!library->was_tried) {
		library->was_tried = true;
		if (!find_functions(library))
			library->problem = g_strdup(dlerror());
		else if (library->set_up)
			library->set_up();
	}
	pthread_mutex_unlock(&lock);
	if (library->problem)
		return fail(err, ERR_FAILED, "cannot load %s (%s); install %s", library->file,
			    library->problem, library->package);
	return true;
}
