#!/usr/bin/env bash
# Formats, type-checks and lints every Go module here, tests too, and checks the
# shell scripts.
set -euo pipefail
cd "$(dirname "$0")/.."

go=${GO:-go}
linter=$(scripts/tools.sh golangci-lint)/bin/golangci-lint

unformatted=$(gofmt -l .)
if [ -n "$unformatted" ]; then
	printf 'gofmt would change:\n%s\n' "$unformatted" >&2
	exit 1
fi

export CGO_ENABLED=0
for module in $(git ls-files 'go.mod' '*/go.mod'); do
	(
		cd "$(dirname "$module")"
		"$go" mod tidy -diff
		"$go" build -o /dev/null ./...
		"$go" vet -tags release ./...
		"$linter" run ./...
	)
done
# The files that a Linux build leaves out. What only Linux uses is not unused.
mapfile -t others < <(git ls-files '*_windows.go' '*_other.go' | xargs -n 1 dirname | sort -u | sed 's|^|./|')
GOOS=windows "$linter" run --tests=false --disable unused "${others[@]}"

git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
