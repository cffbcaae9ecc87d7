#!/usr/bin/env bash
# Packs what tests gpubench on a GPU machine that has no Go and no network:
# static binaries, and scripts/verify-gpu.sh to run them.
#
# Usage: scripts/gpu-tests.sh [DIR]
# It writes dist/gpubench-gpu-tests.tar.xz, or with DIR leaves the files there.
#   GOARCH     the machine's processor, if it is not this one's
#   GPUBENCH   a binary to test, in place of one built from this tree
set -euo pipefail
export CGO_ENABLED=0

root=$(cd "$(dirname "$0")/.." && pwd)
if [ $# -eq 0 ]; then
	stage=$(mktemp -d)
	trap 'rm -rf "$stage"' EXIT
fi
mkdir -p "${1:-$stage/gpubench-gpu-tests}"
dir=$(cd "${1:-$stage/gpubench-gpu-tests}" && pwd)

flags=(-trimpath -ldflags '-s -w')
if [ -n "${GPUBENCH:-}" ]; then
	cp "$GPUBENCH" "$dir/gpubench"
else
	"${GO:-go}" build -C "$root" "${flags[@]}" -o "$dir/" ./cmd/gpubench
fi
"${GO:-go}" test -C "$root" -c "${flags[@]}" -o "$dir/" ./cuda ./bench ./internal/testing/gpu ./internal/program/trace
cp "$root/scripts/verify-gpu.sh" "$root/LICENSE" "$dir/"

if [ $# -eq 0 ]; then
	mkdir -p "${DIST:=$root/dist}"
	tar -C "$stage" -cJf "$DIST/gpubench-gpu-tests.tar.xz" gpubench-gpu-tests
	echo "$DIST/gpubench-gpu-tests.tar.xz"
fi
