# Files that syncing and the protocols share.
