// Package history keeps runs in a folder, one immutable file each, and finds
// where a series shifted.
package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/text/atomicfile"
	"gpubench/internal/text/origin"
	"gpubench/internal/text/textfile"
	"gpubench/internal/text/units"
)

// Limits on an entry, far above real use.
const (
	maxEntryBytes = 64 * units.MiB
	maxLabelBytes = 1000
)

var document = textfile.Document{What: "a gpubench history entry", Format: "gpubench-history", Version: 1}

// entry is the content of one file.
type entry struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	ID      string `json:"id"`
	Label   string `json:"label,omitempty"`
	dataset.Set
}

// entryName matches TIME-RUN-DIGEST.json. RUN finds a run that was added before.
// DIGEST is of the file's bytes, so two files of one name never differ, even
// where two clones added one run under different labels.
var entryName = regexp.MustCompile(`^\d{8}T\d{6}Z-([0-9a-f]{16})-[0-9a-f]{8}\.json$`)

// Add stores a run in dir, which it creates, and returns the entry's path. A run
// that is there already is left as it is, and added is false. A run that does
// not say when it was measured takes the time now.
func Add(dir string, set *dataset.Set, label string, now time.Time) (path string, added bool, err error) {
	if len(label) > maxLabelBytes {
		return "", false, fmt.Errorf("the label is longer than the limit of %d bytes", maxLabelBytes)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", false, textfile.Named(dir, err)
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return "", false, textfile.Named(dir, err)
	}
	for _, file := range files {
		if m := entryName.FindStringSubmatch(file.Name()); m != nil && m[1] == set.ID {
			return filepath.Join(dir, file.Name()), false, nil
		}
	}
	e := entry{document.Format, document.Version, set.ID, label, *set}
	if e.Time.IsZero() {
		e.Time = now.UTC()
	}
	data, err := e.encode()
	if err != nil {
		return "", false, fmt.Errorf("%s: %w", set.Name, err)
	}
	digest := sha256.Sum256(data)
	path = filepath.Join(dir, fmt.Sprintf("%s-%s-%x.json", e.Time.Format("20060102T150405Z"), e.ID, digest[:4]))
	return path, true, atomicfile.Write(path, data)
}

// encode writes one series a line, with its values to seven digits.
func (e entry) encode() ([]byte, error) {
	series := e.Series
	e.Series = []dataset.Series{}
	data, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	data = bytes.TrimSuffix(data, []byte("]}")) // the series come last
	for _, s := range series {
		s.Values = slices.Clone(s.Values)
		for i, v := range s.Values {
			s.Values[i], _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 7, 64), 64) // always a number
		}
		line, err := json.Marshal(s)
		if err != nil {
			return nil, err
		}
		data = append(append(append(data, '\n'), line...), ',')
	}
	data = append(bytes.TrimSuffix(data, []byte(",")), "]}"...)
	if len(data) >= maxEntryBytes {
		return nil, fmt.Errorf("its history entry would be larger than the limit of %s", units.Size(maxEntryBytes))
	}
	return append(data, '\n'), nil
}

func loadEntry(path string) (*entry, error) {
	text, err := textfile.Load(path, maxEntryBytes)
	if err != nil {
		return nil, err
	}
	return parseEntry(text, path)
}

func parseEntry(text []byte, name string) (*entry, error) {
	e := new(entry)
	if err := document.Decode(text, name, e, func() (string, int) { return e.Format, e.Version }); err != nil {
		return nil, err
	}
	if err := e.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return e, nil
}

func (e *entry) check() error {
	switch {
	case e.ID == "":
		return errors.New("id: is missing")
	case e.Time.IsZero():
		return errors.New("time: is missing")
	case e.Target.Backend == origin.Emu && !e.Target.Emulated:
		return errors.New(`target.emulated: must be true, since the back end is "emu"`)
	case len(e.Series) == 0 && len(e.Failures) == 0:
		return errors.New("series: is missing")
	}
	for i, s := range e.Series {
		switch {
		case s.Name == "" || s.Unit == "" || len(s.Values) == 0:
			return fmt.Errorf("series[%d]: needs a name, a unit and values", i)
		case s.Better != result.Lower && s.Better != result.Higher && s.Better != result.Neutral:
			return fmt.Errorf("series[%d].better: %s is not lower, higher or neutral", i, textfile.Excerpt(string(s.Better)))
		}
		if j := slices.IndexFunc(s.Values, func(v float64) bool { return !dataset.InRange(v) }); j >= 0 {
			return fmt.Errorf("series[%d].values[%d]: %g is not of a usable size", i, j, s.Values[j])
		}
	}
	return nil
}
