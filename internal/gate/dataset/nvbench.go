package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gpubench/internal/answer/facts"
	"gpubench/internal/stat"
	"gpubench/internal/text/textfile"
)

// nvbenchFile is what nvbench's --json writes, in version 1 of its layout.
type nvbenchFile struct {
	Meta struct {
		Version struct {
			JSON struct {
				Major int `json:"major"`
			} `json:"json"`
			NVBench struct {
				String string `json:"string"`
			} `json:"nvbench"`
		} `json:"version"`
	} `json:"meta"`
	Devices []struct {
		ID   int    `json:"id"`
		Name string `json:"name"`
	} `json:"devices"`
	Benchmarks []struct {
		Name   string         `json:"name"`
		States []nvbenchState `json:"states"`
	} `json:"benchmarks"`
}

// nvbenchState is one point of a benchmark's axes on one device.
type nvbenchState struct {
	Name      string `json:"name"`
	Device    int    `json:"device"`
	Skipped   bool   `json:"is_skipped"`
	Reason    string `json:"skip_reason"`
	Summaries []struct {
		Tag  string `json:"tag"`
		Data []struct {
			Name string `json:"name"`
			// Value is text even for a number, which may be "inf" or "nan".
			Value string `json:"value"`
		} `json:"data"`
	} `json:"summaries"`
}

// nvbenchTime is a time that becomes a row. Its tags are named without their last
// parts, such as "/mean", and their values are in seconds.
type nvbenchTime struct {
	unit, tag string
	// noise is the time whose samples stand for this one's, and samples is the tag of their count.
	noise, samples string
	onGPU          bool
}

// A batch reports only its mean, and is no noisier than the single launches.
var nvbenchTimes = []nvbenchTime{
	{"gpu-ns/op", "nv/cold/time/gpu", "nv/cold/time/gpu", "nv/cold/sample_size", true},
	{"batch-ns/op", "nv/batch/time/gpu", "nv/cold/time/gpu", "nv/cold/sample_size", true},
	{"cpu-ns/op", "nv/cpu_only/time/cpu", "nv/cpu_only/time/cpu", "nv/cpu_only/sample_size", false},
}

const (
	// nvbenchClock is the tag of the mean SM clock during a state's single launches, in Hz.
	nvbenchClock = "nv/cold/sm_clock_rate/mean"
	// nvbenchDevice begins the name of a state that ran on a device.
	nvbenchDevice = "Device="
	// minNVBenchSamples is the least count of samples from which nvbench itself estimates noise.
	minNVBenchSamples = 5
	// normalIQR is the interquartile range of a normal distribution, in standard deviations.
	normalIQR = 1.349
	// clockStepMHz is the usual step between SM clocks, so rounding to it takes out a reading's jitter.
	clockStepMHz = 15

	smClockFact facts.Key = "SM clock"
)

// nvbenchError begins the reason for which nvbench skips a state that threw.
const nvbenchError = "Unexpected error: "

func parseNVBench(text []byte, name string) (*Set, error) {
	var file nvbenchFile
	if err := textfile.DecodeJSON(text, name, &file); err != nil {
		return nil, err
	}
	if major := file.Meta.Version.JSON.Major; major > 1 {
		return nil, fmt.Errorf("%s: is in version %d of nvbench's JSON, and this gpubench reads version 1", name, major)
	}
	b := newBuilder(name)
	b.set.Remedy = "let nvbench take more samples, so that it reports their noise (--min-samples, --timeout)"
	b.target.Device = file.deviceNames()
	b.fact("nvbench", file.Meta.Version.NVBench.String)
	b.fact(smClockFact, file.smClock())
	devices := file.usedDevices()
	for _, benchmark := range file.Benchmarks {
		for _, state := range benchmark.States {
			row := strings.Join(strings.Fields(benchmark.Name+" "+state.renumbered(devices)), "/")
			if err := b.addState(row, &state); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", name, textfile.Excerpt(row), err)
			}
		}
	}
	return b.finish(), nil
}

// deviceNames names the models that any state ran on. The file lists every device of the machine.
func (f *nvbenchFile) deviceNames() string {
	used := map[int]bool{}
	for _, benchmark := range f.Benchmarks {
		for _, state := range benchmark.States {
			used[state.Device] = true
		}
	}
	var names []string
	for _, device := range f.Devices {
		if used[device.ID] {
			names = append(names, device.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and ")
}

// usedDevices returns the device numbers in the states' names, in ascending order.
func (f *nvbenchFile) usedDevices() []int {
	used := map[int]bool{}
	for _, benchmark := range f.Benchmarks {
		for _, state := range benchmark.States {
			if device, _, ok := state.splitName(); ok {
				used[device] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(used))
}

// splitName splits a name such as "Device=1 N=4". A state that ran only on the CPU names no device.
func (s *nvbenchState) splitName() (device int, axes string, ok bool) {
	first, axes, _ := strings.Cut(s.Name, " ")
	number, named := strings.CutPrefix(first, nvbenchDevice)
	device, err := strconv.Atoi(number)
	return device, axes, named && err == nil
}

// renumbered returns the state's name with its device numbered by its place among
// those used, so that a row's name does not depend on which card a job was given.
func (s *nvbenchState) renumbered(used []int) string {
	device, axes, ok := s.splitName()
	if !ok {
		return s.Name
	}
	place, _ := slices.BinarySearch(used, device)
	return nvbenchDevice + strconv.Itoa(place) + " " + axes
}

// smClock words the median of the states' SM clocks, and is empty if none has one.
func (f *nvbenchFile) smClock() string {
	var clocks []float64
	for _, benchmark := range f.Benchmarks {
		for _, state := range benchmark.States {
			if hz, ok := state.clock(); ok {
				clocks = append(clocks, hz/1e6)
			}
		}
	}
	if len(clocks) == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f MHz", math.Round(stat.Median(clocks)/clockStepMHz)*clockStepMHz)
}

// clock returns the state's SM clock in Hz, if it has a usable one.
func (s *nvbenchState) clock() (hz float64, ok bool) {
	const minHz = 1e6
	hz = s.number(nvbenchClock)
	return hz, hz >= minHz
}

func (b *builder) addState(row string, state *nvbenchState) error {
	row = cmp.Or(row, "(unnamed)")
	switch {
	case state.Skipped && strings.HasPrefix(state.Reason, nvbenchError):
		b.set.Failures = append(b.set.Failures, Failure{Name: row, Cause: state.Reason})
		return nil
	case state.Skipped:
		b.set.Skips = append(b.set.Skips, Skip{row, state.Reason})
		return nil
	}
	for _, time := range nvbenchTimes {
		tag, spread := state.estimate(time)
		text, ok := state.value(tag)
		if !ok {
			continue
		}
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("%s is %s, which is not a number", tag, textfile.Excerpt(text))
		}
		key, ns := Key{Name: row, Unit: time.unit}, seconds*1e9
		if err := b.observeMean(key, ns, spread); err != nil {
			return err
		}
		if hz, ok := state.clock(); ok && time.onGPU && InRange(ns) {
			series := &b.set.Series[b.index[key]]
			series.Paces = append(series.Paces, 1e9/hz)
		}
	}
	return nil
}

// estimate returns the tag that stands for a time, with the spread of its samples.
// That is the median where the state has quartiles, since outliers move neither.
// Otherwise it is the mean.
func (s *nvbenchState) estimate(time nvbenchTime) (tag string, spread Spread) {
	samples := int(s.number(time.samples))
	_, hasMedian := s.value(time.tag + "/median")
	q1, q3 := s.number(time.tag+"/q1"), s.number(time.tag+"/q3")
	if !hasMedian || q1 < 0 || q3 < q1 {
		return time.tag + "/mean", Spread{s.number(time.noise + "/stdev/relative"), samples}
	}
	tag = time.tag + "/median"
	if samples < minNVBenchSamples {
		return tag, Spread{}
	}
	return tag, Spread{(q3 - q1) / normalIQR / s.number(tag), samples}
}

func (s *nvbenchState) value(tag string) (string, bool) {
	for _, summary := range s.Summaries {
		for _, datum := range summary.Data {
			if summary.Tag == tag && datum.Name == "value" {
				return datum.Value, true
			}
		}
	}
	return "", false
}

// number is -1 for a summary that is absent or has no usable value.
func (s *nvbenchState) number(tag string) float64 {
	text, _ := s.value(tag)
	if v, err := strconv.ParseFloat(text, 64); err == nil && v >= 0 && v < 1e15 {
		return v
	}
	return -1
}
