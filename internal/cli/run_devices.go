package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/internal/backend/origin"
	"gpubench/internal/files"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
)

// ofOneDevice matches the cases that measure only a run's first device.
var ofOneDevice = regexp.MustCompile("^(Copy|Read|Update)/")

// eachDevice measures the devices after a run's first, each in a run of its own
// under the same case names, so that reports and compare can set them side by side.
type eachDevice struct {
	config bench.Config
	dir    *runFolder
	stderr io.Writer
	// earlier lists the devices' folders that dir held beforehand.
	earlier []string

	// runs begins with the first device's, and folders says where each is saved.
	runs    []*result.Run
	folders []string
	// missing says, for each device with no run, why it has none.
	missing []string
	// short is the first reason for which a further device was not wholly measured.
	short error
}

// measureRest goes on past a device that fails, since finding one is its purpose.
func (e *eachDevice) measureRest(ctx context.Context, first *result.Run, leftOut []string) {
	e.runs, e.folders = []*result.Run{first}, []string{e.dir.Path}
	rest := first.Environment.Devices[1:]
	if len(rest)+len(leftOut) == 0 {
		printNotices(e.stderr, []string{"--each-device adds nothing here: the run has one device"})
		return
	}
	if !slices.ContainsFunc(first.Cases, func(c result.Case) bool { return ofOneDevice.MatchString(c.Name) }) {
		printNotices(e.stderr, []string{"--each-device adds nothing here: --only leaves no case of Copy, Read or Update"})
		return
	}
	for _, why := range leftOut {
		e.missing = append(e.missing, prose.Sentence(why))
		e.short = cmp.Or(e.short, error(failure(why)))
	}
	for _, d := range rest {
		measured := len(e.runs)
		err := e.measureOne(ctx, first, d.Ordinal)
		if err == nil {
			continue
		}
		if len(e.runs) == measured {
			if ctx.Err() != nil {
				err = failure("interrupted before it was measured")
			}
			e.missing = append(e.missing, fmt.Sprintf("Device %d: %v.", d.Ordinal, err))
		}
		if ctx.Err() == nil {
			fmt.Fprintf(e.stderr, "Device %d: %s\n", d.Ordinal, safe.Line(err.Error()))
		}
		e.short = cmp.Or(e.short, error(failure(fmt.Sprintf("device %d: %v", d.Ordinal, err))))
	}
}

func (e *eachDevice) measureOne(ctx context.Context, first *result.Run, ordinal int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dir, err := e.dir.within(files.DevicePrefix + strconv.Itoa(ordinal))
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
	shown := newProgress(e.stderr)
	shown.passed = len(milestones) // in a log, a line for each device is progress enough
	run, _, err := measureWith(ctx, config, shown, fmt.Sprintf("Device %d: ", ordinal))
	if err != nil {
		return err
	}
	e.runs = append(e.runs, run)
	if err := dir.save(run); err != nil {
		return err
	}
	e.folders = append(e.folders, dir.Path)
	return shortfall(run)
}

// summary sets the devices side by side. It is "" unless there are several.
// odd is the failure that names the devices that stand out, or nil.
func (e *eachDevice) summary() (text string, odd error) {
	if len(e.runs)+len(e.missing) < 2 {
		return "", nil
	}
	notes := slices.Clone(e.missing)
	if stale := slices.DeleteFunc(slices.Clone(e.earlier), func(path string) bool { return slices.Contains(e.folders, path) }); len(stale) > 0 {
		notes = append(notes, "Kept from an earlier run: "+strings.Join(stale, ", ")+".")
	}
	command := safe.Command(append([]string{"gpubench", "report"}, e.folders...))
	sentences, ordinals := oddDevices(e.runs)
	text = fmt.Sprintf("\n%s\nFor every case: %s\n", deviceSummary(e.runs, append(sentences, notes...)), command)
	return text, standingOut(ordinals)
}

// standingOut returns the failure of the devices with these ordinals, or nil if there are none.
func standingOut(ordinals []string) error {
	switch len(ordinals) {
	case 0:
		return nil
	case 1:
		return failure("device " + ordinals[0] + " stands out")
	}
	return failure("devices " + prose.List(ordinals) + " stand out")
}
