// Package gpu holds the tests and benchmarks that need a real GPU. Each starts
// with testenv.GPU, and runs gpubench through package e2e.
//
// They are compiled into one binary that runs where there is no Go and no
// checkout, so their CUDA sources are embedded from testdata:
//
//	CGO_ENABLED=0 go test -c -o gpu.test ./internal/testing/gpu
//	GPUBENCH_TEST_GPU=1 ./gpu.test -test.v
//
// scripts/verify-gpu.sh runs every test. Benchmarks measure the project's
// targets, and run only when asked for, with -test.bench . -test.benchtime 1x.
package gpu
