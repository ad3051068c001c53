#!/bin/sh
# Usage: embed.sh SRCDIR data/FILE...
# Prints the C source that compiles those files in (see src/base/embedded.h).
set -eu
cd "$1"
shift
printf '#include "base/embedded.h"\n\nconst struct embedded_file embedded_files[] = {\n'
for file; do
	printf '\t{ "%s", ""\n' "${file#data/}"
	od -An -v -to1 "$file" | sed 's/ /\\/g; s/.*/\t  "&"/'
	printf '\t},\n'
done
printf '\t{ 0 },\n};\n'
