package dataset

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"gpubench/bench/result"
	"gpubench/internal/text/textfile"
	"gpubench/internal/text/units"
)

// Limits on input, far above real use.
const (
	maxFileBytes    = 512 * units.MiB
	maxTextBytes    = 128 * units.MiB
	maxLines        = 2_000_000
	maxSeries       = 100_000
	maxObservations = 5_000_000
	// maxLineBytes is the longest line that can be a result. A longer one is log text.
	maxLineBytes = 64 * units.KiB
	// A value is 0 or has a magnitude between these, so that squares and ratios stay finite.
	minValue, maxValue = 1e-31, 1e30
)

// Load reads the file at path as Read does. A folder stands for its results.json.
func Load(path string) (*Set, error) {
	if _, err := os.Stat(filepath.Join(path, "results.json")); err == nil {
		path = filepath.Join(path, "results.json")
	}
	text, err := textfile.Load(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return parse(text, path)
}

// Read reads a results file, or the output of go test -bench with or without
// -json. Input with neither a result nor a failure is an error.
func Read(r io.Reader, name string) (*Set, error) {
	text, err := textfile.Read(r, name, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return parse(text, name)
}

// resultsStart matches a JSON object that has a key of a results file near its start.
var resultsStart = lazily(`^\s*\{\s*"(?:format|cases|command)"\s*:`)

func parse(text []byte, name string) (*Set, error) {
	start := bytes.TrimSpace(text)
	if len(start) == 0 {
		return nil, fmt.Errorf("%s: is empty: it holds no benchmark results", name)
	}
	object, marked := start[0] == '{', bytes.Contains(start, []byte(`"`+result.Format+`"`))
	if object && (marked || resultsStart().Match(start) && !bytes.Contains(start, []byte("\n"+prefix))) {
		return parseRun(text, name)
	}
	set, err := parseText(text, name)
	switch {
	case err != nil:
		return nil, err
	case len(set.Series) > 0 || len(set.Failures) > 0:
		return set, nil
	case len(set.Warnings) > 0:
		return nil, fmt.Errorf("%s; the file holds no other benchmark results", set.Warnings[0])
	case bytes.Contains(start, []byte(`"Action"`)):
		return nil, fmt.Errorf(`%s: holds no benchmark results: go test -json needs -bench, and must keep its form of one "output" event a line`, name)
	case object || marked:
		return parseRun(text, name) // for its account of what is wrong
	}
	first, _, _ := bytes.Cut(start, []byte("\n"))
	return nil, fmt.Errorf("%s: holds no benchmark results: expected results.json or the output of go test -bench, and it begins %s",
		name, textfile.Excerpt(string(first[:min(len(first), 256)])))
}

func parseRun(text []byte, name string) (*Set, error) {
	run, err := result.Read(bytes.NewReader(text), name)
	if err != nil {
		return nil, err
	}
	set := FromRun(run, name)
	if len(set.Series) == 0 && len(set.Failures) == 0 {
		return nil, fmt.Errorf("%s: holds no results: no case was measured", name)
	}
	return set, nil
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:8])
}
