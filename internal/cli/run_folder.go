package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gpubench/bench/result"
	"gpubench/bench/suite"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/files"
	"gpubench/internal/text/safe"
	"gpubench/reports"
)

// runFiles are the files of a run, beside its plots.
var runFiles = []files.File{files.Results, files.Benchmarks, files.ReportPage}

// runFolder is a folder that was found fit to take a run.
type runFolder struct{ *files.Folder }

// prepareRunFolder is files.Prepare for the files and the plots of a run.
func prepareRunFolder(path string, overwrite bool) (*runFolder, error) {
	folder, err := files.Prepare(path, overwrite, runFiles...)
	if err != nil {
		return nil, err
	}
	return &runFolder{folder}, folder.CheckPlots(runPlots())
}

// runPlots matches the names of a run's plots, which begin with the number of an
// answer or the name of an experiment.
func runPlots() *regexp.Regexp {
	stems := []string{`\d\d?-[a-z]+`, safe.FileName(catalog.Control)}
	for _, experiment := range suite.All() {
		stems = append(stems, safe.FileName(experiment.Name))
	}
	return regexp.MustCompile(`(?i)^(` + strings.Join(stems, "|") + `)(-[a-z0-9-]+)?\.png$`)
}

// within is prepareRunFolder for a folder inside d.
func (d *runFolder) within(name string) (*runFolder, error) {
	return prepareRunFolder(filepath.Join(d.Path, name), d.Overwrite)
}

var deviceFolder = regexp.MustCompile(`^` + files.DevicePrefix + `\d+$`)

// deviceFolders returns the paths of the devices' folders that d already has, and
// makes sure that each is fit to take a run.
func (d *runFolder) deviceFolders() ([]string, error) {
	entries, err := os.ReadDir(d.Path)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if !deviceFolder.MatchString(entry.Name()) {
			continue
		}
		device, err := d.within(entry.Name())
		if err != nil {
			return nil, err
		}
		paths = append(paths, device.Path)
	}
	return paths, nil
}

// save writes the results, the benchmark text and the report. If the folder has
// been taken since it was prepared, or if a partial run would replace a complete
// one, they go to a new folder within it, and Path changes. An error says where
// the measurements are.
func (d *runFolder) save(run *result.Run) error {
	if err := d.saveResults(run); err != nil {
		return rescue(run, err)
	}
	err := d.Write(files.Benchmarks, run.WriteBenchmarks)
	if err != nil {
		_ = d.Remove(files.Benchmarks) // an earlier run's, if any, must not pass for this one's
	}
	err = cmp.Or(err, reports.Write(d.Path, run))
	if err != nil {
		return fmt.Errorf("%w; this run is saved in %s, from which `gpubench report` makes the other files", err, d.PathOf(files.Results))
	}
	return nil
}

func (d *runFolder) saveResults(run *result.Run) error {
	if d.Vacant(files.Results, files.Benchmarks) != nil || run.Partial && d.holdsWholeRun() {
		folder, err := files.NewWithin(d.Path)
		if err != nil {
			return err
		}
		d.Folder = folder
	}
	return d.Write(files.Results, run.WriteJSON)
}

// holdsWholeRun reports whether the folder has results that are not known to be partial.
func (d *runFolder) holdsWholeRun() bool {
	held, err := result.Load(d.PathOf(files.Results))
	return !errors.Is(err, fs.ErrNotExist) && (err != nil || !held.Partial)
}

// rescue puts results that cause kept from their folder in a temporary one.
func rescue(run *result.Run, cause error) error {
	dir, err := os.MkdirTemp("", "gpubench-results-")
	if err != nil {
		return cause
	}
	folder := files.Folder{Path: dir}
	err = folder.Write(files.Results, run.WriteJSON)
	if err != nil {
		return errors.Join(cause, os.Remove(dir))
	}
	return fmt.Errorf("%w; this run is saved in %s instead", cause, folder.PathOf(files.Results))
}
