EXTRA_DIST += tests/agents/lib.sh tests/agents/scripted.sh
SH_TESTS += \
	tests/agents/acp.sh \
	tests/agents/faults.sh \
	tests/agents/setting.sh
