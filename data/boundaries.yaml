# How programs say that they lack something. Letter case does not count. A phrase alone proves
# nothing: its line must also name a file, variable or port that was withheld.
files:
  [no such file, not found, permission denied, cannot open, can't open, could not open, unable to open,
   cannot find, can't find, could not find, cannot access, cannot read, could not read, failed to read,
   cannot stat, does not exist, doesn't exist, bad interpreter, ENOENT, EACCES, NoSuchFile, FileNotFound]
gitObjects: [unable to read, missing blob, bad object]
variables:
  [not set, unset, must be set, unbound variable, not defined, undefined, missing, is required,
   is empty, environment variable, KeyError, NotPresent]
ports: [connection refused, ECONNREFUSED, failed to connect, could not connect, couldn't connect]
logins: [unauthorized, E401, "401 ", "status: 401", "got 401"]
# These name nothing, but only a command that has no network says them.
network:
  [network is unreachable, ENETUNREACH, temporary failure in name resolution, could not resolve host,
   couldn't resolve host, EAI_AGAIN, UnknownHostException, "dial tcp: lookup", failed to lookup address,
   network connectivity is disabled, the network was disabled, "--offline was specified", offline mode (via]
# A line with one of these must also name one of `filteredCalls`.
systemCalls:
  [function not implemented, ENOSYS, os error 38, errno 38, errno=38, not support, "n't support",
   unsupported, not available, kernel support]
filteredCalls: [io_uring, perf_event, userfaultfd, keyctl, add_key, request_key, bpf]

# A shell sets these itself.
shellVariables: [_, PWD, OLDPWD, SHLVL, SHELL, IFS, PS1, PS2]
