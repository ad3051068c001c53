libdsh_a_SOURCES += \
	src/sandbox/boundary.c \
	src/sandbox/boundary.h \
	src/sandbox/bwrap.c \
	src/sandbox/bwrap.h \
	src/sandbox/caches.c \
	src/sandbox/caches.h \
	src/sandbox/environment.c \
	src/sandbox/environment.h \
	src/sandbox/exec.c \
	src/sandbox/exec.h \
	src/sandbox/hiding.c \
	src/sandbox/hiding.h \
	src/sandbox/host_view.c \
	src/sandbox/host_view.h \
	src/sandbox/interactive.c \
	src/sandbox/interactive.h \
	src/sandbox/kernel_file.c \
	src/sandbox/kernel_file.h \
	src/sandbox/layer.c \
	src/sandbox/layer.h \
	src/sandbox/layer_mounter.c \
	src/sandbox/layer_mounter.h \
	src/sandbox/limits/cgroup.c \
	src/sandbox/limits/cgroup.h \
	src/sandbox/limits/filter.h \
	src/sandbox/limits/order.c \
	src/sandbox/limits/order.h \
	src/sandbox/limits/usage.c \
	src/sandbox/limits/usage.h \
	src/sandbox/limits/watcher.c \
	src/sandbox/limits/watcher.h \
	src/sandbox/mount.c \
	src/sandbox/mount.h \
	src/sandbox/mount_program.c \
	src/sandbox/mount_program.h \
	src/sandbox/network/address_rule.c \
	src/sandbox/network/address_rule.h \
	src/sandbox/network/allowed_hosts.c \
	src/sandbox/network/allowed_hosts.h \
	src/sandbox/network/dial.c \
	src/sandbox/network/dial.h \
	src/sandbox/network/gateway.c \
	src/sandbox/network/gateway.h \
	src/sandbox/network/gateway_command.c \
	src/sandbox/network/gateway_command.h \
	src/sandbox/network/gateway_order.c \
	src/sandbox/network/gateway_order.h \
	src/sandbox/network/listeners.c \
	src/sandbox/network/listeners.h \
	src/sandbox/network/proxy.c \
	src/sandbox/network/proxy.h \
	src/sandbox/network/proxy_request.c \
	src/sandbox/network/proxy_request.h \
	src/sandbox/network/registry_hosts.c \
	src/sandbox/network/registry_hosts.h \
	src/sandbox/network/socket_copy.c \
	src/sandbox/network/socket_copy.h \
	src/sandbox/network/step.c \
	src/sandbox/network/step.h \
	src/sandbox/network/tunnel.c \
	src/sandbox/network/tunnel.h \
	src/sandbox/network/tunnel_frame.c \
	src/sandbox/network/tunnel_frame.h \
	src/sandbox/output/capture.c \
	src/sandbox/output/capture.h \
	src/sandbox/output/excerpt.c \
	src/sandbox/output/excerpt.h \
	src/sandbox/output/line_kind.c \
	src/sandbox/output/line_kind.h \
	src/sandbox/output/notable_lines.c \
	src/sandbox/output/notable_lines.h \
	src/sandbox/places.c \
	src/sandbox/places.h \
	src/sandbox/registries.c \
	src/sandbox/registries.h \
	src/sandbox/sandbox.c \
	src/sandbox/sandbox.h \
	src/sandbox/script.c \
	src/sandbox/script.h \
	src/sandbox/shell/descendants.c \
	src/sandbox/shell/descendants.h \
	src/sandbox/shell/own_program.c \
	src/sandbox/shell/own_program.h \
	src/sandbox/shell/protocol.h \
	src/sandbox/shell/shell.c \
	src/sandbox/shell/shell.h \
	src/sandbox/shell/shell_command.c \
	src/sandbox/shell/shell_command.h \
	src/sandbox/shell/shell_state.c \
	src/sandbox/shell/shell_state.h \
	src/sandbox/shell/supervisor.c \
	src/sandbox/shell/supervisor.h \
	src/sandbox/sockets.c \
	src/sandbox/sockets.h \
	src/sandbox/toolchain.c \
	src/sandbox/toolchain.h \
	src/sandbox/trial_note.c \
	src/sandbox/trial_note.h \
	src/sandbox/visible.c \
	src/sandbox/visible.h

noinst_PROGRAMS = write-filter
write_filter_SOURCES = src/sandbox/limits/write_filter.c
write_filter_LDADD = $(SECCOMP_LIBS)
nodist_libdsh_a_SOURCES += data/filter.c
CLEANFILES += data/filter.c

data/filter.c: write-filter$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) data && ./write-filter$(EXEEXT) >$@.new && mv $@.new $@

EMBEDDED += \
	data/boundaries.yaml \
	data/caches.yaml \
	data/failures.yaml \
	data/registries.yaml
