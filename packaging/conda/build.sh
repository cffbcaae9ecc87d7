#!/usr/bin/env bash
# Packages one Linux binary for conda, and prints the packages' paths inside CHANNEL.
# scripts/dist.sh runs it, with rattler-build on PATH.
#
# Usage: packaging/conda/build.sh FILES ARCH VERSION CHANNEL
# FILES is the source that recipe.yaml describes, ARCH is as GOARCH, and VERSION as `git describe` gives it.
set -euo pipefail
files=$1 arch=$2 version=$3 channel=$4

case $arch in
amd64) subdir=linux-64 ;;
arm64) subdir=linux-aarch64 ;;
*)
	echo "There is no conda package for linux/$arch, since conda-forge has no CUDA for it." >&2
	exit 0
	;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

GPUBENCH_VERSION=$("$(dirname "$0")/version.sh" "$version")
export GPUBENCH_VERSION GPUBENCH_FILES=$files
# The recipe compiles nothing, so this needs no network. The release test installs the result.
if ! rattler-build build --recipe "$(dirname "$0")/recipe.yaml" --target-platform $subdir --output-dir "$work/out" \
	--test skip --no-include-recipe --package-format conda:9 --log-style plain >"$work/log" 2>&1; then
	cat "$work/log" >&2
	exit 1
fi

# A channel must have an index in noarch too. The new indexes list only the new packages.
mkdir -p "$channel/$subdir" "$channel/noarch"
cd "$work/out"
chmod 644 $subdir/*.conda # rattler-build leaves them private
cp --parents $subdir/*.conda $subdir/repodata.json noarch/repodata.json "$channel"
printf '%s\n' $subdir/*.conda
