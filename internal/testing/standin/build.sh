#!/usr/bin/env bash
# Builds the stand-ins for NVIDIA's libraries, under the names of the real ones:
#
#   OUTDIR/runtime/libcudart.so.12   or cudart64_12.dll
#   OUTDIR/driver/libcuda.so.1       or nvcuda.dll
#
# Usage: [CXX=COMPILER] [CUDA_INCLUDE=DIR] internal/testing/standin/build.sh OUTDIR
#
# CXX may be a cross-compiler. NVIDIA's headers come from CUDA_INCLUDE, or else
# from scripts/tools.sh. README.md, beside this script, says how to steer the libraries.
set -euo pipefail

if (($# != 1)); then
	echo "usage: [CXX=COMPILER] [CUDA_INCLUDE=DIR] $0 OUTDIR" >&2
	exit 2
fi
out=$1
src=$(cd "$(dirname "$0")/src" && pwd)
root=$(cd "$src/../../../.." && pwd)
read -ra cxx <<<"${CXX:-g++}"
if [ -z "${CUDA_INCLUDE:-}" ]; then
	toolkit=$("$root/scripts/tools.sh" cuda-12.9)
	targets=("$toolkit"/targets/*/include)
	CUDA_INCLUDE=${targets[0]}
fi

work=$(mktemp -d)
trap 'wait; rm -rf "$work"' EXIT

# What the sources take from headers that they cannot simply include: the name of
# each error, and the declarations of the calls that nvcc's host stubs make.
sed -En 's/^ +(cudaError[A-Za-z]+|cudaSuccess) += .*/NAME(\1)/p' "$CUDA_INCLUDE/driver_types.h" >"$work/runtime_names.inc"
sed -En 's/^ +(CUDA_ERROR_[A-Z_]+|CUDA_SUCCESS) += .*/NAME(\1)/p' "$CUDA_INCLUDE/cuda.h" >"$work/driver_names.inc"
calls='RegisterFatBinary|RegisterFatBinaryEnd|UnregisterFatBinary|RegisterVar|RegisterFunction|InitModule'
calls+='|PushCallConfiguration|PopCallConfiguration|GetKernel|LaunchKernel'
{
	echo 'extern "C" {'
	awk "/^extern .* __cuda($calls)\\(/ { inside = 1 } inside { print } /;/ { inside = 0 }" \
		"$CUDA_INCLUDE/crt/host_runtime.h" "$CUDA_INCLUDE/crt/device_functions.h"
	echo '}'
} >"$work/compiler_interface.inc"

# A call whose name NVIDIA does not declare is an error, as a wrong signature is.
flags=(-std=c++17 -O1 -fno-exceptions -fno-strict-aliasing -Wall -Wextra -Werror -Wno-unknown-pragmas
	-isystem "$CUDA_INCLUDE" -I "$work" -I "$root/kernels")
exported=(-Wmissing-declarations)
machine=$("${cxx[@]}" -dumpmachine)
if [[ $machine == *mingw* ]]; then
	runtime=cudart64_12.dll driver=nvcuda.dll
	link() { "${cxx[@]}" -shared -static -o "$@"; }
else
	runtime=libcudart.so.12 driver=libcuda.so.1
	# Nothing but the calls is shared, so that each copy of a library has its own state.
	flags+=(-fPIC -fvisibility=hidden -fvisibility-inlines-hidden)
	link() { "${cxx[@]}" -shared -Wl,-Bsymbolic,--no-undefined,-soname,"$(basename "$1")" -o "$@"; }
fi

# compile NAME FLAG... -- FILE... builds files as one unit, which reads the
# standard headers only once.
compile() {
	local name=$1 extra=()
	shift
	while [ "$1" != -- ]; do
		extra+=("$1")
		shift
	done
	shift
	printf '#include "%s"\n' "$@" | "${cxx[@]}" "${flags[@]}" "${extra[@]}" -I "$src" -x c++ -c - -o "$work/$name.o"
}

compile core -- settings.cc devices.cc memory.cc streams.cc modules.cc &
core=$!
compile kernels -O2 -- kernels.cc
compile runtime "${exported[@]}" -- runtime.cc runtime_symbols.cc runtime_driver.cc
compile driver "${exported[@]}" -- driver.cc
wait "$core"

mkdir -p "$out/runtime" "$out/driver"
link "$out/runtime/$runtime" "$work"/{runtime,core,kernels}.o
link "$out/driver/$driver" "$work"/{driver,core,kernels}.o
