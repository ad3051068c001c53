# Checks against other people's software. They download it, so 'make check' leaves them out.
# Each script installs what it needs under interop/ in the build folder.
EXTRA_DIST += tests/interop/lib.sh tests/interop/github.sh tests/interop/github.js
EXTRA_DIST += tests/interop/formats.sh tests/interop/sdk-types.sh tests/interop/tool-model.py
EXTRA_DIST += tests/interop/package-sources.py tests/interop/projects.sh
EXTRA_DIST += tests/interop/proxies.sh tests/interop/user-setup.sh

.PHONY: interop
interop: all $(check_LIBRARIES) $(check_PROGRAMS)
	@$(AM_TESTS_ENVIRONMENT) failed=0; \
	for script in $(abs_srcdir)/tests/interop/*.sh; do \
		[ "$${script##*/}" != lib.sh ] || continue; \
		echo "== $${script##*/}"; \
		$(SHELL) "$$script" || failed=1; \
	done; \
	exit $$failed
