// Package history keeps runs in a folder, one immutable file each, and finds
// where a series shifted.
package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gpubench/internal/files"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/text/textfile"
	"gpubench/internal/text/units"
)

// Limits on an entry, far above real use.
const (
	maxEntryBytes = 64 * units.MiB
	maxLabelBytes = 1000
)

var entryFile = textfile.Document{What: "a gpubench history entry", Format: "gpubench-history", Version: 1}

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
var entryName = regexp.MustCompile(`^(\d{8}T\d{6}Z)-([0-9a-f]{16})-([0-9a-f]{8})\.json$`)

const nameTime = "20060102T150405Z"

// Add stores a run in dir, which it creates, and returns the entry's path. A run
// that is there already is left as it is, and added is false, unless its entry is
// damaged. A run that does not say when it was measured takes the time now.
func Add(dir string, set *dataset.Set, label string, now time.Time) (path string, added bool, err error) {
	if err := CheckLabel(label); err != nil {
		return "", false, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", false, textfile.Named(dir, err)
	}
	folder := files.Folder{Path: dir}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", false, textfile.Named(dir, err)
	}
	var damaged []files.File
	for _, file := range entries {
		m := entryName.FindStringSubmatch(file.Name())
		if m == nil || m[2] != set.ID {
			continue
		}
		earlier := files.Digested(file.Name())
		if intact(folder.PathOf(earlier)) {
			path = folder.PathOf(earlier)
			continue
		}
		damaged = append(damaged, earlier)
		if first, err := time.Parse(nameTime, m[1]); err == nil && set.Time.IsZero() {
			now = first // the run keeps its place in the order
		}
	}
	if path != "" {
		return path, false, folder.Remove(damaged...)
	}
	e := entry{entryFile.Format, entryFile.Version, set.ID, label, *set}
	if e.Time.IsZero() {
		e.Time = now.UTC()
	}
	data, err := e.encode()
	if err != nil {
		return "", false, fmt.Errorf("%s: %w", set.Name, err)
	}
	file := files.Digested(fmt.Sprintf("%s-%s-%s.json", e.Time.Format(nameTime), e.ID, digest(data)))
	if err := folder.WriteBytes(file, data); err != nil {
		return "", false, err
	}
	damaged = slices.DeleteFunc(damaged, func(old files.File) bool { return old.Name == file.Name })
	return folder.PathOf(file), true, folder.Remove(damaged...)
}

// CheckLabel returns an error if label cannot name a run.
func CheckLabel(label string) error {
	if len(label) > maxLabelBytes {
		return fmt.Errorf("the label is longer than the limit of %d bytes", maxLabelBytes)
	}
	return nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:4])
}

// intact reports whether the file at path is as it was written, though perhaps
// by a newer gpubench, or cannot be opened to tell.
func intact(path string) bool {
	data, err := os.ReadFile(path)
	if err != nil || strings.HasSuffix(path, "-"+digest(data)+".json") {
		return true
	}
	_, err = loadEntry(path)
	return err == nil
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
		s.Values, s.Paces, s.Repeats = slices.Clone(s.Values), nil, nil // a history shows one run as it was measured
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
	e, err := parseEntry(text, path)
	if err != nil {
		return nil, err
	}
	if m := entryName.FindStringSubmatch(filepath.Base(path)); m != nil && m[3] != digest(text) {
		// A formatter may have laid the same content out anew.
		if again, err := e.encode(); err != nil || m[3] != digest(again) {
			return nil, fmt.Errorf("%s: was changed after it was written: its content does not have the digest in its name", path)
		}
	}
	e.HideValues()
	return e, nil
}

func parseEntry(text []byte, name string) (*entry, error) {
	e := new(entry)
	if err := entryFile.Decode(text, name, e, func() (string, int) { return e.Format, e.Version }); err != nil {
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
	}
	return e.Check()
}
