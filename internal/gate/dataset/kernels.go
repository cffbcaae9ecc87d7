package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gpubench/internal/program/finding"
	"gpubench/internal/text/textfile"
)

// A kernel has two rows: the mean device time of one launch, and the time of all its launches.
const launchUnit, totalUnit = "gpu-ns/op", "gpu-ns/run"

// programHeader is what trace.json and tune.json both say of a run.
type programHeader struct {
	Version int       `json:"version"` // absent stands for 1
	Started time.Time `json:"started"`
	Devices []string  `json:"devices"`
}

func (h programHeader) checkVersion(name, format string) error {
	if h.Version > 1 {
		return fmt.Errorf("%s: is in version %d of %s, and this gpubench reads version 1", name, h.Version, format)
	}
	return nil
}

func (h programHeader) builder(name string) builder {
	b := newBuilder(name)
	b.target.Device, b.set.Time = strings.Join(h.Devices, " and "), h.Started.UTC()
	return b
}

func kernelKey(name, unit string) Key { return Key{Name: "Kernel/" + name, Unit: unit} }

// parseTrace reads one process: each kernel's time with the noise of its launches, and the findings of wrong results.
func parseTrace(text []byte, name string) (*Set, error) {
	var file struct {
		programHeader
		ExitStatus int               `json:"exit_status"`
		Findings   []finding.Finding `json:"findings"`
		Kernels    []struct {
			Name     string   `json:"name"`
			Launches int      `json:"launches"`
			Untimed  int      `json:"untimed"`
			DeviceNS float64  `json:"device_ns"`
			StdevNS  *float64 `json:"stdev_ns"`
		} `json:"kernels"`
	}
	if err := textfile.DecodeJSON(text, name, &file); err != nil {
		return nil, err
	}
	if err := file.checkVersion(name, "trace.json"); err != nil {
		return nil, err
	}
	b := file.builder(name)
	b.set.Remedy = "trace a run that launches each kernel six times or more, or compare tune.json files, which hold several processes"
	if file.ExitStatus != 0 {
		b.set.Failures = append(b.set.Failures, Failure{Cause: fmt.Sprintf("the traced program exited with status %d", file.ExitStatus)})
	}
	for _, f := range file.Findings {
		if f.ID.Harms() {
			where := strings.Trim(f.Symbol+", "+f.Kernel, ", ")
			b.set.Findings = append(b.set.Findings, strings.TrimSuffix(string(f.ID)+": "+where, ": "))
		}
	}
	b.set.Findings = slices.Compact(slices.Sorted(slices.Values(b.set.Findings)))
	for _, k := range file.Kernels {
		timed := k.Launches - k.Untimed
		mean, spread := k.DeviceNS/float64(timed), Spread{}
		if k.StdevNS != nil {
			spread = Spread{*k.StdevNS / mean, timed}
		}
		err := errors.Join(b.observeMean(kernelKey(k.Name, launchUnit), mean, spread),
			b.observeMean(kernelKey(k.Name, totalUnit), mean*float64(k.Launches), spread))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return b.finish(), nil
}

// parseTune reads the kernels of the original, with a value from each process.
func parseTune(text []byte, name string) (*Set, error) {
	var file struct {
		programHeader
		Notes    []string `json:"notes"`
		Stopped  string   `json:"stopped"`
		Original struct {
			ExitStatus int `json:"exit_status"`
			Kernels    []struct {
				Name     string    `json:"name"`
				Launches []float64 `json:"launches"`
				DeviceNS []float64 `json:"device_ns"`
			} `json:"kernels"`
		} `json:"original"`
	}
	if err := textfile.DecodeJSON(text, name, &file); err != nil {
		return nil, err
	}
	if err := file.checkVersion(name, "tune.json"); err != nil {
		return nil, err
	}
	b := file.builder(name)
	b.set.Remedy = "let tune run to its end (--time-limit)"
	status := file.Original.ExitStatus
	for _, note := range file.Notes {
		_, _ = fmt.Sscanf(note, "The original exits with status %d", &status) // a file without exit_status has it only here
	}
	if status != 0 {
		b.set.Failures = append(b.set.Failures, Failure{Cause: fmt.Sprintf("the tuned program exited with status %d", status)})
	}
	// A run that only reached its time limit has measured the original soundly.
	if file.Stopped != "" && !strings.HasPrefix(file.Stopped, "the time limit") {
		b.set.Failures = append(b.set.Failures, Failure{Cause: "tune stopped early: " + textfile.Excerpt(file.Stopped)})
	}
	for _, k := range file.Original.Kernels {
		if len(k.Launches) != len(k.DeviceNS) {
			return nil, fmt.Errorf("%s: kernel %s has %d times and %d counts of launches", name, textfile.Excerpt(k.Name), len(k.DeviceNS), len(k.Launches))
		}
		for i, ns := range k.DeviceNS {
			err := errors.Join(b.observeUsable(kernelKey(k.Name, launchUnit), ns/k.Launches[i]), b.observeUsable(kernelKey(k.Name, totalUnit), ns))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	set := b.finish()
	set.Independent = true
	return set, nil
}
