#!/usr/bin/env bash
# Builds the library that `gpubench trace` injects, for each processor, with the
# pinned compilers and against glibc 2.17. With --check it changes nothing, and
# fails if a committed library differs from what it built.
#
# Usage: scripts/build-tracer.sh [--check]
set -euo pipefail
export LC_ALL=C
unset CPATH C_INCLUDE_PATH LIBRARY_PATH LD_RUN_PATH

root=$(cd "$(dirname "$0")/.." && pwd)
tools=$("$root/scripts/tools.sh" tracer)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$root/internal/program/trace/inject"

for target in amd64:x86_64 arm64:aarch64; do
	library=linux-${target%:*}.so
	cc=("$tools/bin/${target#*:}-conda-linux-gnu-gcc")
	# The compiler's own specs would add its folder to the library's search path.
	"${cc[@]}" -dumpspecs >"$work/specs"
	"${cc[@]}" -specs "$work/specs" -std=gnu11 -D_GNU_SOURCE -O2 -flto -frandom-seed=0 -Wall -Wextra -Werror \
		-Wno-unused-parameter -Wno-missing-field-initializers -isystem "$tools/targets/x86_64-linux/include" \
		-fPIC -fvisibility=hidden -shared -static-libgcc -s -Wl,--no-undefined,--build-id=none,-z,nodelete,-z,max-page-size=65536,-z,noseparate-code \
		./*.c -ldl -lpthread -o "$work/$library"
	if cmp -s "$work/$library" "$library"; then
		continue
	elif [ "${1:-}" = --check ]; then
		echo "build-tracer.sh: $library is not what its source builds: run 'make tracer'" >&2
		exit 1
	fi
	install -m 644 "$work/$library" "$library"
done
