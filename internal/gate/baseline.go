package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gpubench/internal/answer/facts"
	"gpubench/internal/files"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/textfile"
	"gpubench/internal/text/units"
)

const (
	baselinesDir = "baselines"
	// firstBaseline is a baseline in the form of one results file. It serves
	// its own setup until that has a file in baselinesDir, and is never written.
	firstBaseline    = "baseline.json"
	maxBaselineBytes = 128 * units.MiB
)

var document = textfile.Document{What: "a gpubench baseline", Format: "gpubench-baseline", Version: 1}

// baselineFile is the content of a baseline. Its series may come from several runs.
type baselineFile struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	dataset.Set
}

// baselines is all those of a folder, with the firstBaseline last.
type baselines []*dataset.Set

// loadBaselines returns those that can be read, and an error if any cannot.
func loadBaselines(dir string) (baselines, error) {
	entries, err := os.ReadDir(filepath.Join(dir, baselinesDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, textfile.Named(dir, err)
	}
	var all baselines
	var fault error
	keep := func(set *dataset.Set, err error) {
		if err == nil {
			all = append(all, set)
		} else if fault == nil {
			fault = fmt.Errorf("%w; restore that file, or delete it and start again with --accept", err)
		}
	}
	for _, file := range entries {
		if !strings.HasPrefix(file.Name(), ".") && filepath.Ext(file.Name()) == ".json" {
			keep(loadBaseline(filepath.Join(dir, baselinesDir, file.Name())))
		}
	}
	if first, err := dataset.Load(filepath.Join(dir, firstBaseline)); !errors.Is(err, fs.ErrNotExist) {
		keep(first, err)
	}
	return all, fault
}

func loadBaseline(path string) (*dataset.Set, error) {
	text, err := textfile.Load(path, maxBaselineBytes)
	if err != nil {
		return nil, err
	}
	var file baselineFile
	if err := document.Decode(text, path, &file, func() (string, int) { return file.Format, file.Version }); err != nil {
		return nil, err
	}
	if err := file.Check(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file.Name = path
	file.HideValues()
	return &file.Set, nil
}

// choose returns the baseline for the run's device and CPU model, or nil. One
// with another timing method serves until there is one with the run's.
func (all baselines) choose(run *dataset.Set) *dataset.Set {
	var retimed *dataset.Set
	for _, base := range all {
		if base.SameSetup(run) {
			return base
		}
		if base.Target == run.Target && base.Facts[facts.CPU] == run.Facts[facts.CPU] {
			retimed = cmp.Or(retimed, base)
		}
	}
	return retimed
}

// setup words what a baseline is kept for.
func setup(set *dataset.Set) string {
	return cmp.Or(strings.Trim(set.Target.String()+", "+set.Facts[facts.CPU], ", "), "an unnamed machine")
}

func saveBaseline(dir string, set *dataset.Set) error {
	data, err := json.Marshal(baselineFile{document.Format, document.Version, *set})
	if err != nil {
		return err
	}
	// The digest keeps apart the setups whose names look alike.
	t := set.Target
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %t %t %q %q", t.Backend, t.Device, t.Emulated, t.CPU, set.Facts[facts.CPU], set.Timing()))
	folder := files.Folder{Path: filepath.Join(dir, baselinesDir)}
	return folder.WriteBytes(files.Digested(fmt.Sprintf("%s-%x.json", safe.FileName(setup(set)), digest[:4])), append(data, '\n'))
}
