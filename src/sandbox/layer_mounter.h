/*
 * Mounts a command's layers in a user namespace of our own, in which bubblewrap then starts.
 * Bubblewrap's overlays flush the whole disk when their command ends, and each file as it is first
 * written; ours are volatile and flush nothing. They also work with a bubblewrap that has none.
 * Ours need Linux 5.11, and bubblewrap has its own from version 0.11.
 */
#pragma once

#include "sandbox/mount.h"

/*
 * Adds the arguments that go before bubblewrap's command line. `place` is an empty folder, which
 * stays empty outside the namespace, or NULL to leave the layers to bubblewrap. Returns the mounts
 * that bubblewrap is to make instead of `mounts`. The caller frees.
 */
struct mount_list *layer_mounter_add_arguments(GStrvBuilder *argv, const char *place,
					       const struct mount_list *mounts);

/* Takes those arguments and the rest. It becomes bubblewrap, and returns only if it fails. */
void layer_mounter_run(char **args, GError **err);
