package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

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

// nvbenchTimes are the means that become rows, in seconds, each with the tags of
// its noise. A batch reports none, and is no noisier than the single launches.
var nvbenchTimes = []struct{ unit, mean, noise, samples string }{
	{"gpu-ns/op", "nv/cold/time/gpu/mean", "nv/cold/time/gpu/stdev/relative", "nv/cold/sample_size"},
	{"batch-ns/op", "nv/batch/time/gpu/mean", "nv/cold/time/gpu/stdev/relative", "nv/cold/sample_size"},
	{"cpu-ns/op", "nv/cpu_only/time/cpu/mean", "nv/cpu_only/time/cpu/stdev/relative", "nv/cpu_only/sample_size"},
}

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
	for _, benchmark := range file.Benchmarks {
		for _, state := range benchmark.States {
			row := strings.Join(strings.Fields(benchmark.Name+" "+state.Name), "/")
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
		text, ok := state.value(time.mean)
		if !ok {
			continue
		}
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("%s is %s, which is not a number", time.mean, textfile.Excerpt(text))
		}
		if err := b.observeMean(Key{Name: row, Unit: time.unit}, seconds*1e9, Spread{state.number(time.noise), int(state.number(time.samples))}); err != nil {
			return err
		}
	}
	return nil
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
