EXTRA_DIST += tests/agents/lib.sh tests/agents/scripted.sh
EXTRA_DIST += tests/interop/acp.sh tests/interop/llama.sh tests/interop/slurm.sh
EXTRA_DIST += tests/interop/agent-model.js tests/interop/keys.sh tests/interop/roles.sh
SH_TESTS += \
	tests/agents/acp.sh \
	tests/agents/faults.sh \
	tests/agents/keys.sh \
	tests/agents/logins.sh \
	tests/agents/metering.sh \
	tests/agents/provider-tools.sh \
	tests/agents/roles.sh \
	tests/agents/setting.sh \
	tests/agents/user-setup.sh \
	tests/agents/withheld-logins.sh
C_TESTS += tests/bin/relay
tests_bin_relay_SOURCES = tests/agents/relay.c
C_TESTS += tests/bin/request-filter
tests_bin_request_filter_SOURCES = tests/agents/request-filter.c
