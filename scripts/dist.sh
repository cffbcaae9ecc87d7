#!/usr/bin/env bash
# Builds release archives, a conda channel and their checksums into DIST (default: dist).
# The same commit and Go version give the same archives. Needs GNU tar, gzip and zip.
#
# The conda packages need rattler-build, which is installed if micromamba is on PATH.
# With neither of the two, it says so and builds only the archives.
#
# Usage: scripts/dist.sh [OS/ARCH...]
# VERSION overrides the version that `git describe` gives.
set -euo pipefail
export LC_ALL=C TZ=UTC CGO_ENABLED=0
umask 022

die() {
	echo "dist.sh: $1" >&2
	exit 2
}

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${DIST:=$root/dist}"
out=$(cd "$DIST" && pwd)
cd "$root"

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null)} || die "this is no git clone: set VERSION"
[[ $version =~ ^[A-Za-z0-9][A-Za-z0-9._+-]*$ ]] || die "the version '$version' cannot be part of a file name"
# Outside a clone, take the first day that a zip file can hold.
epoch=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || echo 315532800)}
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 windows/amd64

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Prints the licence of everything that is linked into the binary.
notices() {
	printf '===== Go =====\n\n'
	cat "$(go env GOROOT)/LICENSE" 2>/dev/null || echo "See the LICENSE file of the Go distribution."
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/gpubench | sort -u |
		while read -r module dir; do
			find "$dir" -maxdepth 2 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -ipath '*licenses/*' \) | sort |
				while read -r file; do
					printf '\n===== %s: %s =====\n\n' "$module" "${file#"$dir"/}"
					cat "$file"
				done
		done
}

# Adds the shell completions to a folder. They are the same on every platform, and
# the folder's own binary may be one that this machine cannot run.
add_completions() {
	mkdir "$1/completions"
	for shell in bash zsh fish; do
		go run -trimpath -buildvcs=false ./cmd/gpubench completion $shell >"$1/completions/$shell"
	done
}

conda=yes
if command -v micromamba >/dev/null; then
	PATH=$(scripts/tools.sh rattler-build)/bin:$PATH
elif ! command -v rattler-build >/dev/null; then
	conda=no
	echo "dist.sh: building no conda package, since neither rattler-build nor micromamba, which would install it, is on PATH" >&2
fi

built=()
for platform in "$@"; do
	[[ $platform =~ ^[a-z0-9]+/[a-z0-9]+$ ]] || die "'$platform' is no OS/ARCH, such as linux/amd64"
	name=gpubench-$version-${platform/\//-}
	mkdir "$stage/$name"
	(
		export GOOS=${platform%/*} GOARCH=${platform#*/}
		go build -trimpath -buildvcs=false -ldflags "-s -w -X gpubench/internal/machine/version.stamp=$version" \
			-o "$stage/$name/" ./cmd/gpubench
		notices >"$stage/$name/THIRD-PARTY.txt"
	)
	cp -R LICENSE README.md CHANGELOG.md CONTRIBUTING.md docs "$stage/$name/"
	mkdir "$stage/$name/scripts"
	cp -R scripts/ci scripts/slurm-cluster.sh "$stage/$name/scripts/"
	chmod -R u=rwX,go=rX "$stage/$name"
	find "$stage/$name" -exec touch -d "@$epoch" {} +
	if [[ $platform == windows/* ]]; then
		archive=$name.zip
		(cd "$stage" && find "$name" | sort | zip -q -X -@ "$archive")
	else
		archive=$name.tar.gz
		tar -C "$stage" --sort=name --format=ustar --owner=0 --group=0 --numeric-owner -cf - "$name" | gzip -n >"$stage/$archive"
	fi
	mv "$stage/$archive" "$out/"
	built+=("$archive")
	if [[ $platform == linux/* && $conda == yes ]]; then
		add_completions "$stage/$name"
		packages=$(packaging/conda/build.sh "$stage/$name" "${platform#*/}" "$version" "$out/conda")
		for package in $packages; do
			built+=("conda/$package")
		done
	fi
done
(cd "$out" && sha256sum "${built[@]}" >SHA256SUMS)
for file in "${built[@]}" SHA256SUMS; do
	echo "$out/$file"
done
