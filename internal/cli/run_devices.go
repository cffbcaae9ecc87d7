package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/internal/cli/outdir"
	"gpubench/internal/text/origin"
	"gpubench/internal/text/safe"
)

// ofOneDevice matches the cases that measure only a run's first device.
var ofOneDevice = regexp.MustCompile("^(Copy|Read|Update)/")

// eachDevice measures the devices after a run's first, each in a run of its own
// under the same case names, so that reports and compare can set them side by side.
type eachDevice struct {
	config bench.Config
	dir    *outdir.Dir
	stderr io.Writer

	// runs begins with the first device's.
	runs []*result.Run
	// short is the first reason for which a further device was not wholly measured.
	short error
}

// measureRest goes on past a device that fails, since finding one is its purpose.
func (e *eachDevice) measureRest(ctx context.Context, first *result.Run) {
	e.runs = []*result.Run{first}
	rest := first.Environment.Devices[1:]
	if len(rest) > 0 && !slices.ContainsFunc(first.Cases, func(c result.Case) bool { return ofOneDevice.MatchString(c.Name) }) {
		printNotices(e.stderr, []string{"--each-device adds nothing here: --only leaves no case of Copy, Read or Update"})
		return
	}
	for _, d := range rest {
		if ctx.Err() != nil {
			e.short = cmp.Or(e.short, error(failure(fmt.Sprintf("interrupted before device %d", d.Ordinal))))
			return
		}
		fmt.Fprintf(e.stderr, "Device %d:\n", d.Ordinal)
		if err := e.measureOne(ctx, first, d.Ordinal); err != nil {
			fmt.Fprintf(e.stderr, "Device %d: %s\n", d.Ordinal, safe.Line(err.Error()))
			e.short = cmp.Or(e.short, error(failure(fmt.Sprintf("device %d: %v", d.Ordinal, err))))
		}
	}
}

func (e *eachDevice) measureOne(ctx context.Context, first *result.Run, ordinal int) error {
	dir, err := e.dir.Within(outdir.DevicePrefix + strconv.Itoa(ordinal))
	if err != nil {
		return err
	}
	defer dir.Abandon()
	config := e.config
	config.Backend, config.Devices, config.Contexts = first.Environment.Backend, []int{ordinal}, 0
	config.Only = cmp.Or(config.Only, ofOneDevice.String())
	if config.Backend == origin.CUDA {
		config.Cudart = first.Environment.Library // another GPU might be given another runtime
	}
	run, err := measure(ctx, config, e.stderr)
	if err != nil {
		return err
	}
	e.runs = append(e.runs, run)
	return cmp.Or(dir.Save(run), shortfall(run))
}

// print sets the devices side by side, if there are several.
func (e *eachDevice) print(w io.Writer) error {
	if len(e.runs) < 2 {
		return nil
	}
	_, err := fmt.Fprintf(w, "\n%s\nFor every case: gpubench report %s %s*\n", deviceSummary(e.runs),
		safe.Line(e.dir.Path), safe.Line(filepath.Join(e.dir.Path, outdir.DevicePrefix)))
	return err
}
