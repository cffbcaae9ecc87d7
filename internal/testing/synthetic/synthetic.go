// Package synthetic makes results for tests, from a seed. They have the shape of
// a real run and are marked emulated.
package synthetic

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/text/units"
)

// Full returns a run at least as large as a default one: over 350 cases, from
// 10 processes of 200 samples.
func Full(seed uint64) *result.Run { return build(seed, 10, 200, true) }

// Small returns a run with every built-in answer and few cases and samples.
func Small(seed uint64) *result.Run { return build(seed, 6, 24, false) }

type builder struct {
	run     *result.Run
	rand    *rand.Rand
	samples int
	series  string
}

func build(seed uint64, processes, samples int, full bool) *result.Run {
	b := &builder{rand: rand.New(rand.NewPCG(seed, 0)), samples: samples, run: &result.Run{
		Format: result.Format, Version: result.Version, Tool: "test", Seed: seed, Processes: processes, Emulated: true,
		Started: time.Date(2026, time.January, 2, 3, 4, 5, 0, time.UTC), Seconds: 21,
		Command: []string{"gpubench", "run", "--seed", fmt.Sprint(seed)},
		Environment: result.Environment{Backend: "emu", Host: fmt.Sprint("node-", seed), OS: "linux", Arch: "amd64", CPUs: 2,
			Devices: []result.Device{{Name: "Synthetic device", Capability: 86}}},
	}}
	b.experiment(catalog.Control)
	b.declare(catalog.SeriesControl)
	b.add("", catalog.ArmFloor, result.Sweep{}, 40)
	b.add("", catalog.ArmHostWork, result.Sweep{}, 5000)
	b.coldStart()
	b.copies(full)
	b.reads(full)
	b.experiment("Broadcast")
	b.declare(catalog.SeriesBroadcast)
	for n := 1; n <= 4; n++ {
		b.add("4 KiB", catalog.ArmSerial, result.Sweep{Key: "devices", Value: n}, 9000*float64(n))
		b.add("4 KiB", catalog.ArmFanOut, result.Sweep{Key: "devices", Value: n}, 7000+2500*float64(n))
	}
	b.experiment("Update")
	b.declare(catalog.SeriesUpdate)
	for _, size := range []int{16, 256, 4096} {
		b.add("", catalog.ArmBySymbol, bySize(size), 14000+float64(size)/5)
		b.add("", catalog.ArmByParams, bySize(size), 7000+3*float64(size))
	}
	return b.run
}

func (b *builder) coldStart() {
	b.experiment("ColdStart")
	b.declare(catalog.SeriesPhases)
	b.add("", catalog.ArmLibrary, result.Sweep{}, 2e6)
	b.add("", catalog.ArmContext, result.Sweep{}, 9e7)
	for _, series := range []string{catalog.SeriesSymbolFirst, catalog.SeriesMemcpyFirst} {
		b.declare(series)
		b.add("", catalog.ArmFirst, result.Sweep{}, 1e8)
		b.add("", catalog.ArmSecond, result.Sweep{}, 3e4)
		b.add("", catalog.ArmSteady, result.Sweep{}, 8000)
	}
}

func (b *builder) copies(full bool) {
	b.experiment("Copy")
	arms, panels := []string{catalog.ArmToConstant, catalog.ArmToMalloc}, []string{}
	if full {
		arms, panels = append(arms, catalog.ArmToDevice, catalog.ArmToLookup), make([]string, 16)
	}
	sweep := func(panel string, sizes ...int) {
		for _, size := range sizes {
			for i, arm := range arms {
				b.add(panel, arm, bySize(size), 9000-1000*float64(i)+float64(size)/10).Bytes = size
			}
		}
	}
	b.declare(catalog.SeriesUpload)
	sweep("", 4, 64, 1024, 4096, 65536)
	b.declare(catalog.SeriesUploadAsync)
	for i := range panels {
		sweep(fmt.Sprint("style ", i), 4, 256, 4096, 65536)
	}
}

func (b *builder) reads(full bool) {
	b.experiment("Read")
	cycles := func(arm string, x result.Sweep, value float64) {
		c := b.add("", arm, x, value)
		c.Metrics[0].Unit = catalog.UnitCycles
		c.Metrics = append(c.Metrics, b.metric(catalog.UnitLoadTime, value/1.5))
	}
	b.declare(catalog.SeriesLatency)
	steps := 2
	if full {
		steps = 8
	}
	for octave := 512; octave < 64*units.KiB; octave *= 2 {
		for size := octave; size < 2*octave; size += octave / steps {
			latency := 26.0
			if size > 2*units.KiB {
				latency = 90
			}
			cycles(catalog.ArmConstant, bySize(size), latency)
		}
		cycles(catalog.ArmGlobal, bySize(octave), 33)
	}
	b.declare(catalog.SeriesDivergence)
	for n := 1; n <= 32; n *= 2 {
		cycles(catalog.ArmConstant, result.Sweep{Key: "addresses", Value: n}, 26*float64(n))
		cycles(catalog.ArmGlobal, result.Sweep{Key: "addresses", Value: n}, 33)
	}
}

func bySize(bytes int) result.Sweep { return result.Sweep{Key: "size", Value: bytes, InBytes: true} }

func (b *builder) experiment(name string) {
	b.run.Experiments = append(b.run.Experiments, result.Experiment{Name: name, Method: "How " + name + " was measured."})
}

func (b *builder) current() *result.Experiment { return &b.run.Experiments[len(b.run.Experiments)-1] }

func (b *builder) declare(series string) {
	b.series = series
	b.current().Series = append(b.current().Series, result.Series{ID: series, Title: "The " + series + " series"})
}

// add appends a case whose samples lie around median. The pointer is good until the next add.
func (b *builder) add(panel, arm string, x result.Sweep, median float64) *result.Case {
	name := b.current().Name + "/series=" + b.series
	if panel != "" {
		name += fmt.Sprintf("/panel=%x", panel)
	}
	if name += "/arm=" + arm; x.Key != "" {
		name += fmt.Sprintf("/%s=%d", x.Key, x.Value)
	}
	b.run.Cases = append(b.run.Cases, result.Case{Name: name, Experiment: b.current().Name, Series: b.series, Panel: panel,
		Arm: arm, Label: "the " + arm + " way", X: x, Status: result.OK, Metrics: []result.Metric{b.metric(result.TimeUnit, median)}})
	return &b.run.Cases[len(b.run.Cases)-1]
}

// metric has a shift of about 1% for each process, skewed noise, a slow first
// sample, and now and then an outlier.
func (b *builder) metric(unit string, median float64) result.Metric {
	m := result.Metric{Unit: unit, Better: result.Lower}
	for process := range b.run.Processes {
		level := median * (1 + 0.01*b.rand.NormFloat64())
		p := result.Samples{Process: process, Warmup: []float64{3 * level}}
		for range b.samples {
			v := level * (1 + 0.02*(b.rand.ExpFloat64()-math.Ln2))
			if b.rand.IntN(200) == 0 {
				v *= 4
			}
			p.Steady = append(p.Steady, math.Round(10*v)/10)
		}
		m.Processes = append(m.Processes, p)
	}
	return m
}
