EXTRA_DIST += tests/safety/lib.sh
SH_TESTS += \
	tests/safety/former-plans.sh \
	tests/safety/landing.sh \
	tests/safety/prune.sh \
	tests/safety/sandbox.sh \
	tests/safety/toolchains.sh \
	tests/safety/workspaces.sh

SH_TESTS += \
	tests/safety/bases.sh \
	tests/safety/branches.sh \
	tests/safety/checks.sh \
	tests/safety/commits.sh \
	tests/safety/random-landings.sh \
	tests/safety/shown.sh

C_TESTS += tests/bin/gates
tests_bin_gates_SOURCES = tests/safety/gates.c
C_TESTS += tests/bin/stacks
tests_bin_stacks_SOURCES = tests/safety/stacks.c
SH_TESTS += tests/safety/gates.sh

SH_TESTS += tests/safety/undo.sh
SH_TESTS += tests/safety/edits.sh
SH_TESTS += tests/safety/editors.sh
C_TESTS += tests/bin/saves
tests_bin_saves_SOURCES = tests/safety/saves.c

EMBEDDED += data/secrets.yaml
SH_TESTS += tests/safety/masks.sh tests/safety/secrets.sh
C_TESTS += tests/bin/masking
tests_bin_masking_SOURCES = tests/safety/masking.c
C_TESTS += tests/bin/secret-forms
tests_bin_secret_forms_SOURCES = tests/safety/secret-forms.c

SH_TESTS += \
	tests/safety/answers.sh \
	tests/safety/leaving.sh \
	tests/safety/outage.sh \
	tests/safety/proxy.sh
EXTRA_DIST += tests/engine/try.sh

SH_TESTS += \
	tests/safety/damage.sh \
	tests/safety/lasting.sh \
	tests/safety/replaced.sh \
	tests/safety/moving.sh

EXTRA_DIST += tests/safety/warm_lib.sh
SH_TESTS += \
	tests/safety/old-programs.sh \
	tests/safety/random-builds.sh \
	tests/safety/unlisted-inputs.sh \
	tests/safety/warm.sh

SH_TESTS += tests/safety/history.sh
SH_TESTS += tests/safety/boundaries.sh

SH_TESTS += tests/safety/limits.sh
check_PROGRAMS += tests/bin/try-calls
tests_bin_try_calls_SOURCES = tests/safety/try-calls.c
tests_bin_try_calls_LDADD =
SH_TESTS += tests/safety/whole.sh

EXTRA_DIST += tests/safety/network_lib.sh
SH_TESTS += tests/safety/allowing.sh tests/safety/network.sh
C_TESTS += tests/bin/addresses
tests_bin_addresses_SOURCES = tests/safety/addresses.c
check_PROGRAMS += tests/bin/net-peer
tests_bin_net_peer_SOURCES = tests/safety/net-peer.c
tests_bin_net_peer_LDADD =
