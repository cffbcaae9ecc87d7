#!/usr/bin/env bash
# Tests gpubench on a real GPU, in about three minutes: doctor, the checks, the
# conformance tests and every experiment on each back end, the Go benchmarks, and
# the GPU tests, which time plain CUDA C++ in turns with gpubench. It goes on
# after a failure, and packs all that it printed and wrote into one archive.
#
# It runs the binaries beside it, as `make gpu-tests` packs them. In a checkout
# it builds them first.
#
# Usage: verify-gpu.sh
#   GPUBENCH_BACKEND, GPUBENCH_CUDART, GPUBENCH_DEVICES   as the flags
#   RUN_FLAGS   more flags for each run, such as --quick
#   GPU_TESTS   a pattern for the GPU tests to run (default: all)
#   GPUBENCH    a binary to test, in place of one built from this tree
#   NVCC        the compiler for the tests that build CUDA programs
#   OUT         the folder that gets the archive (default: the current one)
#
# Exit status: 0 if no step failed, 1 if one did, 2 if there is no GPU to test.
set -uo pipefail

bin=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${OUT:=.}" && work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
name=gpubench-verify-$(date +%Y%m%d-%H%M%S)
dir=$work/$name
mkdir "$dir"
status=0

device_flags=(--backend "${GPUBENCH_BACKEND:-auto}" ${GPUBENCH_CUDART:+--cudart "$GPUBENCH_CUDART"})
selection=(${GPUBENCH_DEVICES:+--devices "$GPUBENCH_DEVICES"})
read -ra run_flags <<<"${RUN_FLAGS:-}"

note() { printf '%-20s%s\n' "$1" "$2" >>"$dir/summary.txt"; }

# step NAME COMMAND... runs a command, shows and keeps its output, and notes its outcome.
step() {
	local step=$1 start=$SECONDS
	shift
	printf '\n== %s\n' "$step"
	if "$@" 2>&1 | tee "$dir/$step.txt"; then
		note "$step" "passed in $((SECONDS - start)) s"
	else
		note "$step" "FAILED: see $step.txt"
		status=1
		return 1
	fi
}

finish() {
	printf '\n== summary\n'
	cat "$dir/summary.txt"
	tar -C "$work" -czf - "$name" >"$OUT/$name.tar.gz" || exit 2
	printf '\nSend back %s. It names this host, its GPUs, their processes and the paths of its CUDA libraries.\n' "$OUT/$name.tar.gz"
	exit "$1"
}

# setting KEY prints a configuration line's value from the run's benchmark text.
setting() { sed -n "s/^$1: //p" "$dir/run/bench.txt"; }

# on_selection COMMAND... shows a command only the devices that the run was told
# to use. The tests take the first that they see, which may be someone else's.
# shellcheck disable=SC2317 # step calls it
on_selection() (
	if [ -n "${GPUBENCH_DEVICES:-}" ]; then
		IFS=, read -ra visible <<<"${CUDA_VISIBLE_DEVICES:-}"
		chosen=
		while IFS=: read -r _ ordinal; do
			chosen+=,${visible[ordinal]:-$ordinal}
		done < <(grep -o '"ordinal":[0-9]*' "$dir/run/results.json")
		export CUDA_VISIBLE_DEVICES=${chosen#,}
	fi
	"$@"
)

find_nvcc() {
	local candidate tools=${GPUBENCH_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/gpubench}
	for candidate in "${NVCC:-nvcc}" ${CUDA_HOME:+"$CUDA_HOME/bin/nvcc"} /usr/local/cuda/bin/nvcc "$tools/cuda-12.9/bin/nvcc"; do
		command -v "$candidate" && return
	done
}

if [ ! -x "$bin/gpu.test" ]; then
	step build "$bin/gpu-tests.sh" "$work/bin" || finish 2
	bin=$work/bin
fi
: "${GPUBENCH:=$bin/gpubench}"
export GPUBENCH_TEST_GPU=1 GPUBENCH_SKIP_LOG=$dir/skipped.txt
: >"$GPUBENCH_SKIP_LOG"

nvidia-smi -q >"$dir/nvidia-smi.txt" 2>&1 || rm "$dir/nvidia-smi.txt"
step doctor "$GPUBENCH" doctor "${device_flags[@]}" "${selection[@]}"
"$GPUBENCH" doctor --format json "${device_flags[@]}" "${selection[@]}" >"$dir/doctor.json" 2>/dev/null
if ! grep -Eq '"backend": "(cuda|driver|opencl)"' "$dir/doctor.json"; then
	note stopped "there is no GPU to test: see doctor.txt"
	finish 2
fi

step check "$GPUBENCH" check "${device_flags[@]}" "${selection[@]}"
step run "$GPUBENCH" run "${device_flags[@]}" "${selection[@]}" "${run_flags[@]}" --out "$dir/run"
[ -f "$dir/run/bench.txt" ] || finish 1
[ "$(setting emulated)" != true ] || note numbers "emulated: $(setting device) is no GPU"
note timing "$(setting timing)"

for backend in cuda driver opencl; do
	# A back end that fails its self-test is still there to be tested.
	found=$("$GPUBENCH" doctor --format json --backend "$backend" ${GPUBENCH_CUDART:+--cudart "$GPUBENCH_CUDART"} 2>/dev/null)
	if [[ $found != *"\"backend\": \"$backend\""* ]]; then
		note "$backend" "skipped: see gpubench doctor --backend $backend"
		continue
	fi
	step "conformance-$backend" on_selection "$bin/cuda.test" -test.v -test.timeout 2m -test.run "^TestConformanceOnAGPU\$/^$backend\$"
	[ "$backend" = "$(setting backend)" ] ||
		step "run-$backend" "$GPUBENCH" run --backend "$backend" --quick --processes 1 "${selection[@]}" "${run_flags[@]}" --out "$dir/run-$backend"
done

# Each step of ColdStart would be a process of its own, so two stand for them all.
step go-bench "$bin/bench.test" -test.run '^$' -test.benchtime 2x -test.bench '^BenchmarkColdStart$/first=/step=first|^Benchmark([^C]|Co[^l]|C[^o])'

if [ "$(setting backend)" != cuda ]; then
	note gpu-tests "skipped: the run did not use the CUDA runtime"
else
	if nvcc=$(find_nvcc); then PATH=$(dirname "$nvcc"):$PATH; fi
	step gpu-tests on_selection "$bin/gpu.test" -test.v -test.timeout 10m -test.run "${GPU_TESTS:-.}"
	if [ -z "${GPU_TESTS:-}" ]; then
		step trace-tests on_selection "$bin/trace.test" -test.v -test.timeout 10m -test.run OnAGPU
	fi
fi
sort -u "$GPUBENCH_SKIP_LOG" | while read -r reason; do note skipped "$reason"; done
finish "$status"
