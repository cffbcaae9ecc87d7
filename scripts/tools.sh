#!/usr/bin/env bash
# Installs development tools from conda-forge, each in a folder of its own under
# GPUBENCH_TOOLS, and prints each folder. A tool that is up to date is left alone.
#
# Usage: scripts/tools.sh NAME...
set -euo pipefail

tools=${GPUBENCH_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/gpubench}

packages() {
	case $1 in
	cuda-12.9) echo cuda-version=12.9 cuda-nvcc-tools=12.9.86 cuda-nvcc-impl=12.9.86 cuda-cudart-dev \
		cuda-driver-dev cuda-cuobjdump cuda-nvdisasm cuda-nvml-dev ;;
	cudart-12.0) echo cuda-version=12.0 cuda-cudart ;;
	cudart-13.2) echo cuda-version=13.2 cuda-cudart ;;
	tracer) echo cuda-version=13.2 cuda-cupti-dev=13.2.23 cuda-cudart-dev cuda-crt-dev_linux-64 \
		gcc_impl_linux-{64,aarch64}=15.2.0 binutils_impl_linux-{64,aarch64}=2.45 sysroot_linux-{64,aarch64}=2.17 ;;
	golangci-lint) echo golangci-lint=2.12.2 ;;
	actionlint) echo actionlint ;;
	rattler-build) echo rattler-build=0.63 ;;
	*)
		echo "tools.sh: unknown tool '$1': choose from cuda-12.9, cudart-12.0, cudart-13.2, tracer, golangci-lint, actionlint, rattler-build" >&2
		return 2
		;;
	esac
}

for name in "$@"; do
	list=$(packages "$name")
	dir=$tools/$name
	if [ "$(cat "$dir/.complete" 2>/dev/null)" != "$list" ]; then
		if ! command -v micromamba >/dev/null; then
			echo "tools.sh: installing $name needs micromamba on PATH" >&2
			exit 1
		fi
		rm -rf "$dir"
		read -ra specs <<<"$list"
		micromamba create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "${specs[@]}" >&2
		echo "$list" >"$dir/.complete"
	fi
	echo "$dir"
done
