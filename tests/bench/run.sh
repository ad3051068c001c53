#!/bin/sh
# Usage: run.sh [NAME...]
# Runs tests/bench/NAME.sh, or every script here, on inputs made from one fresh SEED.
set -u
here=$(dirname "$0")
export SEED="${SEED:-$(od -An -N3 -tu4 /dev/urandom | tr -d ' ')}"

if [ $# = 0 ]; then
	for script in "$here"/*.sh; do
		name=$(basename "$script" .sh)
		[ "$name" = run ] || [ "$name" = lib ] || set -- "$@" "$name"
	done
fi
echo "seed $SEED, $(nproc) cores,$(sed -n '/^model name/{s/.*://p;q;}' /proc/cpuinfo)"
status=0
for name; do
	printf '\n== %s\n' "$name"
	sh "$here/$name.sh" || status=1
done
exit $status
