package emu

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi/clock"
)

func BenchmarkCalls(b *testing.B) {
	r := newRig(b)
	src, dst, symbol := r.pattern(64, cuda.Pageable), must(r.Malloc(64)), r.symbol("constant_table")
	toSymbol := func() error { return r.MemcpyToSymbol(symbol, src.Ptr, 64, 0, cuda.HostToDevice) }
	for _, call := range []struct {
		name   string
		device int
		run    func() error
	}{
		{"Memcpy", 0, func() error { return r.Memcpy(dst, src.Ptr, 64, cuda.HostToDevice) }},
		{"MemcpyToSymbol", 0, toSymbol},
		{"MemcpyToSymbolOnDevice1", 1, toSymbol},
		{"DeviceSynchronize", 0, r.DeviceSynchronize},
		{"SetDevice", 0, func() error { return r.SetDevice(0) }},
	} {
		b.Run(call.name, func(b *testing.B) {
			r.t = b
			onThread(b)
			r.ok(r.SetDevice(call.device))
			b.ReportAllocs()
			for b.Loop() {
				if err := call.run(); err != nil {
					b.Fatal(err)
				}
			}
			r.ok(r.SetDevice(0))
		})
	}
}

func BenchmarkPeek(b *testing.B) {
	const bytes = 4 << 20
	r := newRig(b)
	launch := r.bindPeek("peek_device", must(r.Malloc(bytes)), 0, bytes)
	b.SetBytes(bytes)
	for b.Loop() {
		r.ok(r.LaunchKernel(launch, cuda.DefaultStream))
		r.ok(r.DeviceSynchronize())
	}
}

// BenchmarkCalibrateDelay compares what short planted delays add to a call, on the
// real clock, with what was asked for.
func BenchmarkCalibrateDelay(b *testing.B) {
	delays := []time.Duration{0, 300, 2000, 3000, 3300}
	onThread(b)
	runtimes, samples := make([]cuda.Runtime, len(delays)), make([][]time.Duration, len(delays))
	for i, d := range delays {
		runtimes[i] = must(Open(must(ParseSettings([]string{"delay.Free=" + d.String()})), nil))
	}
	for range 2001 {
		for i, rt := range runtimes {
			start := clock.Now()
			err := rt.Free(0)
			samples[i] = append(samples[i], clock.Now()-start)
			require.NoError(b, err)
		}
	}
	median := func(i int) time.Duration { return slices.Sorted(slices.Values(samples[i]))[len(samples[i])/2] }
	var misses []time.Duration
	for i := 1; i < len(delays); i++ {
		misses = append(misses, median(i)-median(0)-delays[i])
	}
	low, high := slices.Min(misses), slices.Max(misses)
	alone, between := max(low.Abs(), high.Abs()), high-low
	b.ReportMetric(float64(alone), "delay-miss-ns")
	b.ReportMetric(float64(between), "difference-miss-ns")
	if alone > 60*time.Nanosecond || between > 30*time.Nanosecond {
		b.Errorf("a delay was off by %v and a difference of two by %v: the targets are 60ns and 30ns", alone, between)
	}
}
