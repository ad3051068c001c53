EXTRA_DIST += tests/safety/lib.sh
SH_TESTS += \
	tests/safety/landing.sh \
	tests/safety/prune.sh \
	tests/safety/sandbox.sh \
	tests/safety/workspaces.sh

include tests/safety/landing.mk
include tests/safety/gates.mk
include tests/safety/undo.mk
include tests/safety/secrets.mk
include tests/safety/leaving.mk
include tests/safety/lasting.mk
include tests/safety/forge.mk
include tests/safety/plain.mk
