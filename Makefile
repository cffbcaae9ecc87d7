GO ?= go

.PHONY: build test race test-release lint kernels tracer calibrate gpu-tests verify-gpu dist

# The gpubench binary, in this folder.
build:
	CGO_ENABLED=0 $(GO) build -trimpath -buildvcs=auto -o gpubench ./cmd/gpubench

# Every test that this machine has the tools for. It needs only Go, and ends by naming the missing tools.
# The two slowest packages start first, so that neither is left running alone at the end.
test:
	CGO_ENABLED=0 GO=$(GO) scripts/test.sh ./internal/testing/e2e ./internal/program/tune ./...

# The tests under the race detector, which needs cgo and a C compiler. It leaves
# out the simulations of the gate and of tune's comparison, which have one goroutine, and the longest whole runs.
race:
	CGO_ENABLED=1 GO=$(GO) scripts/test.sh -race $$($(GO) list ./... | grep -vE '/(regress|tune/results|e2e)$$')
	CGO_ENABLED=1 GO=$(GO) scripts/test.sh -race -run 'Signal|Killed|Outlives|Compare|TestAB|Version1|RealBinding' ./internal/testing/e2e

# What users are given: the archives under qemu and Wine, the conda package, go install, the example, fleet on Slurm.
test-release:
	CGO_ENABLED=0 GO=$(GO) scripts/test.sh -tags release ./internal/testing/release ./internal/testing/cluster ./internal/testing/ordinary ./internal/program/inspect
	CGO_ENABLED=0 GO=$(GO) scripts/test.sh -tags release -run 'NVCC|CMake' ./internal/program/tune
	CGO_ENABLED=0 GO=$(GO) scripts/test.sh -tags release -run 'TableKernels|CostKernels|SharingKernels|EffectsOfCompiled' ./internal/program/sass

lint:
	GO=$(GO) scripts/lint.sh

# Rebuild the committed kernel images with the pinned nvcc.
kernels:
	scripts/build-kernels.sh

# Rebuild the committed library that `gpubench trace` injects, with the pinned gcc.
tracer:
	scripts/build-tracer.sh

# Measure gpubench against its own targets. Run it on an idle machine.
CALIBRATE ?= .
calibrate:
	CGO_ENABLED=0 $(GO) test -p 1 -run '^$$' -bench '^BenchmarkCalibrate.*$(CALIBRATE)' -benchtime 1x -timeout 2h \
		$$(grep -rl --include '*_test.go' '^func BenchmarkCalibrate' . | xargs -n 1 dirname | sort -u)

# An archive in dist/ that tests a GPU machine which has no Go and no network.
gpu-tests:
	GO=$(GO) scripts/gpu-tests.sh

# On a machine with a GPU: test everything, and pack the evidence in one archive.
verify-gpu:
	GO=$(GO) scripts/verify-gpu.sh

# The release archives, the conda packages and their checksums, in dist/.
dist:
	scripts/dist.sh
