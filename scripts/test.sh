#!/usr/bin/env bash
# Runs `go test` with these arguments, and then names what was skipped and
# why, which `go test` itself says only among all its -v output.
set -euo pipefail

GPUBENCH_SKIP_LOG=$(mktemp)
export GPUBENCH_SKIP_LOG
trap 'rm -f "$GPUBENCH_SKIP_LOG"' EXIT

status=0
"${GO:-go}" test -count=1 "$@" || status=$?
if [ -s "$GPUBENCH_SKIP_LOG" ]; then
	echo "Skipped:"
	sort -u "$GPUBENCH_SKIP_LOG" | sed 's/^/  /'
fi
exit "$status"
