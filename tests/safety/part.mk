EXTRA_DIST += tests/safety/lib.sh
SH_TESTS += \
	tests/safety/landing.sh \
	tests/safety/prune.sh \
	tests/safety/sandbox.sh \
	tests/safety/workspaces.sh
