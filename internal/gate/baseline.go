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
	"slices"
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

var document = textfile.Document{What: "a gpubench baseline", Format: "gpubench-baseline", Version: 2}

// baseline is the content of a file. Each series has its own runs.
type baseline struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Recorded has the IDs of the latest runs that changed it, so that none does so twice.
	Recorded []string `json:"recorded"`
	dataset.Set
}

// baselines is all those of a folder, with the firstBaseline last.
type baselines []*baseline

// loadBaselines returns those that can be read, and an error if any cannot.
func loadBaselines(dir string) (baselines, error) {
	entries, err := os.ReadDir(filepath.Join(dir, baselinesDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, textfile.Named(dir, err)
	}
	var all baselines
	var fault error
	keep := func(b *baseline, err error) {
		if err == nil {
			all = append(all, b)
		} else if fault == nil {
			fault = fmt.Errorf("%w; restore that file, or delete it and start again with --accept", err)
		}
	}
	for _, file := range entries {
		if !strings.HasPrefix(file.Name(), ".") && filepath.Ext(file.Name()) == ".json" {
			keep(loadBaseline(filepath.Join(dir, baselinesDir, file.Name())))
		}
	}
	first, err := dataset.Load(filepath.Join(dir, firstBaseline))
	if err == nil {
		keep(&baseline{Set: *first, Recorded: []string{first.ID}}, nil)
	} else if !errors.Is(err, fs.ErrNotExist) {
		keep(nil, err)
	}
	return all, fault
}

func loadBaseline(path string) (*baseline, error) {
	text, err := textfile.Load(path, maxBaselineBytes)
	if err != nil {
		return nil, err
	}
	b := new(baseline)
	if err := document.Decode(text, path, b, func() (string, int) { return b.Format, b.Version }); err != nil {
		return nil, err
	}
	if b.Version == 1 {
		var v1 baselineV1
		if err := textfile.DecodeJSON(text, path, &v1); err != nil {
			return nil, err
		}
		v1.migrate(&b.Set)
	}
	if err := b.Check(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	b.Name = path
	b.HideValues()
	return b, nil
}

// choose returns the baseline for the run's set-up, or nil.
func (all baselines) choose(run *dataset.Set) *baseline {
	if i := slices.IndexFunc(all, func(b *baseline) bool { return b.SameSetup(run) }); i >= 0 {
		return all[i]
	}
	return nil
}

// machineOf words a set's device, back end and CPU model.
func machineOf(set *dataset.Set) string {
	return cmp.Or(strings.Trim(set.Target.String()+", "+set.Facts[facts.CPU], ", "), "an unnamed machine")
}

// describeSetup words what a baseline is kept for.
func describeSetup(set *dataset.Set) string {
	if set.Target.Backend == "" && set.Facts[facts.Timing] == "" {
		return machineOf(set)
	}
	return machineOf(set) + ", with " + string(set.Timing()) + " timing"
}

// save writes the baseline as the run with this ID left it.
func (b *baseline) save(dir, id string) error {
	const maxRecorded = 20
	b.Format, b.Version = document.Format, document.Version
	b.Recorded = append(b.Recorded[max(len(b.Recorded)+1-maxRecorded, 0):], id)
	data, err := json.Marshal(b)
	if err != nil {
		return err
	}
	if len(data) >= maxBaselineBytes {
		return fmt.Errorf("the baseline would be larger than the limit of %s", units.Size(maxBaselineBytes))
	}
	set := &b.Set
	// The digest keeps apart the setups whose names look alike.
	t := set.Target
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %t %t %q %q", t.Backend, t.Device, t.Emulated, t.CPU, set.Facts[facts.CPU], set.Timing()))
	folder := files.Folder{Path: filepath.Join(dir, baselinesDir)}
	return folder.WriteBytes(files.Digested(fmt.Sprintf("%s-%x.json", safe.FileName(machineOf(set)), digest[:4])), append(data, '\n'))
}
