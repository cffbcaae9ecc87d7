#!/usr/bin/env bash
# Runs `go test` with these arguments. It ends with a line for each tool that tests
# were skipped for, and the totals. The exit status is that of `go test`.
set -euo pipefail

go=${GO:-go}
"$go" test -count=1 -json "$@" | "$go" run gpubench/scripts/testsummary
