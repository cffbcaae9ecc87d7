// Package outdir keeps a run's files in a folder, and never at the cost of
// another run's.
package outdir

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gpubench/bench/result"
	"gpubench/internal/text/atomicfile"
	"gpubench/reports"
)

// The files that hold measurements. Reports can be made again from them.
const (
	resultsFile    = "results.json"
	benchmarksFile = "bench.txt"
)

// Dir is a folder that was found fit to take a run.
type Dir struct {
	Path      string
	overwrite bool
	made      bool
	// guarded names the files that hold measurements.
	guarded []string
}

// Prepare makes sure, before anything is measured, that path can be written and
// holds no results, unless they may be overwritten. An empty path means a new
// folder named for the time.
func Prepare(path string, overwrite bool) (*Dir, error) {
	return PrepareFor(path, overwrite, resultsFile, benchmarksFile)
}

// PrepareFor is Prepare for a command whose measurements are in other files.
func PrepareFor(path string, overwrite bool, guarded ...string) (*Dir, error) {
	if path == "" {
		path, err := makeNew(".")
		if err != nil {
			return nil, fmt.Errorf("cannot make a folder for the results here: %w: choose another with --out", err)
		}
		return &Dir{Path: path, made: true, guarded: guarded}, nil
	}
	_, err := os.Stat(path)
	d := &Dir{Path: path, overwrite: overwrite, made: errors.Is(err, fs.ErrNotExist), guarded: guarded}
	if err := d.tryWriting(); err != nil {
		return nil, fmt.Errorf("--out %s cannot be written: %w", path, err)
	}
	if name := d.atRisk(); name != "" {
		return nil, fmt.Errorf("--out %s already holds %s: choose another folder, or replace it with --overwrite", path, name)
	}
	return d, nil
}

// DevicePrefix and an ordinal name the folder, within a run's, of a further device's run.
const DevicePrefix = "device-"

// Within is Prepare for a folder inside d.
func (d *Dir) Within(name string) (*Dir, error) {
	return Prepare(filepath.Join(d.Path, name), d.overwrite)
}

// DeviceFolders returns the paths of the devices' folders that d already has, and
// makes sure that each is fit to take a run.
func (d *Dir) DeviceFolders() (paths []string, err error) {
	entries, err := os.ReadDir(d.Path)
	for _, entry := range entries {
		ordinal, named := strings.CutPrefix(entry.Name(), DevicePrefix)
		if _, notNumber := strconv.Atoi(ordinal); named && notNumber == nil && err == nil {
			_, err = d.Within(entry.Name())
			paths = append(paths, filepath.Join(d.Path, entry.Name()))
		}
	}
	return paths, err
}

func (d *Dir) tryWriting() error {
	if err := os.MkdirAll(d.Path, 0o777); err != nil {
		return err
	}
	for _, name := range d.guarded {
		if info, err := os.Lstat(filepath.Join(d.Path, name)); err == nil && info.IsDir() {
			return fmt.Errorf("its %s is a folder", name)
		}
	}
	trial, err := os.CreateTemp(d.Path, ".gpubench-*")
	if err != nil {
		return err
	}
	_, err = trial.WriteString("trial")
	return errors.Join(err, trial.Close(), os.Remove(trial.Name()))
}

// atRisk returns the name of a file that saving would destroy unasked, if there is one.
func (d *Dir) atRisk() string {
	for _, name := range d.guarded {
		if _, err := os.Lstat(filepath.Join(d.Path, name)); err == nil && !d.overwrite {
			return name
		}
	}
	return ""
}

// makeNew makes a folder in parent that did not exist.
func makeNew(parent string) (string, error) {
	base := filepath.Join(parent, time.Now().Format("gpubench-20060102-150405"))
	for path, n := base, 2; ; path, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if err := os.Mkdir(path, 0o777); !errors.Is(err, fs.ErrExist) {
			return path, err
		}
	}
}

// Abandon removes the folder if Prepare made it and nothing was saved in it.
func (d *Dir) Abandon() {
	if d.made {
		_ = os.Remove(d.Path) // it fails, as it should, on a folder that holds anything
	}
}

// Save writes the results, the benchmark text and the report. If another run
// has taken the folder since Prepare, or if a partial run would replace a
// complete one, they go to a new folder within it, and Path changes. An error
// says where the measurements are.
func (d *Dir) Save(run *result.Run) error {
	if err := d.saveResults(run); err != nil {
		return rescue(run, err)
	}
	err := write(d.Path, benchmarksFile, run.WriteBenchmarks)
	if err != nil {
		_ = os.Remove(filepath.Join(d.Path, benchmarksFile)) // an earlier run's, if any, must not pass for this one's
	}
	if err := cmp.Or(err, reports.Write(d.Path, run)); err != nil {
		return fmt.Errorf("%w; this run is saved in %s, from which `gpubench report` makes the other files", err, filepath.Join(d.Path, resultsFile))
	}
	return nil
}

func (d *Dir) saveResults(run *result.Run) error {
	if err := os.MkdirAll(d.Path, 0o777); err != nil {
		return err
	}
	if d.atRisk() != "" || run.Partial && d.holdsWholeRun() {
		path, err := makeNew(d.Path)
		if err != nil {
			return err
		}
		d.Path = path
	}
	return write(d.Path, resultsFile, run.WriteJSON)
}

// holdsWholeRun reports whether the folder has results that are not known to be partial.
func (d *Dir) holdsWholeRun() bool {
	held, err := result.Load(filepath.Join(d.Path, resultsFile))
	return !errors.Is(err, fs.ErrNotExist) && (err != nil || !held.Partial)
}

// rescue puts results that cause kept from their folder in a temporary one.
func rescue(run *result.Run, cause error) error {
	dir, err := os.MkdirTemp("", "gpubench-results-")
	if err != nil {
		return cause
	}
	if write(dir, resultsFile, run.WriteJSON) != nil {
		return errors.Join(cause, os.Remove(dir))
	}
	return fmt.Errorf("%w; this run is saved in %s instead", cause, filepath.Join(dir, resultsFile))
}

// Write saves one file in the folder, whole or not at all.
func (d *Dir) Write(name string, encode func(io.Writer) error) error {
	if err := os.MkdirAll(d.Path, 0o777); err != nil {
		return err
	}
	return write(d.Path, name, encode)
}

func write(dir, name string, encode func(io.Writer) error) error {
	var content bytes.Buffer
	if err := encode(&content); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, name), content.Bytes())
}
