package dataset

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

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
	// maxFolderEntries counts the files and subfolders that are not hidden.
	maxFolderEntries = 1000
	// maxLineBytes is the longest line that can be a result. A longer one is log text.
	maxLineBytes = 64 * units.KiB
	// A value is 0 or has a magnitude between these, so that squares and ratios stay finite.
	minValue, maxValue = 1e-31, 1e30
)

// Load reads the file at path as Read does. A folder stands for its results.json,
// or else for its trace.json or tune.json. Any other folder holds a file for each process.
func Load(path string) (*Set, error) {
	if file, ok := resultsIn(path); ok {
		return loadFile(file)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return loadFolder(path)
	}
	return loadFile(path)
}

// resultsIn returns the file that a folder of gpubench's own output stands for.
func resultsIn(folder string) (path string, ok bool) {
	for _, name := range []string{"results.json", "results.json.gz", "trace.json", "tune.json"} {
		path := filepath.Join(folder, name)
		if _, err := os.Stat(path); err == nil {
			return path, true
		}
	}
	return "", false
}

func loadFile(path string) (*Set, error) {
	text, err := textfile.LoadWithin(path, limit)
	if err != nil {
		return nil, err
	}
	return parse(text, path)
}

// Read reads any format that Accepted lists, gzipped or not. Input with neither
// a result nor a failure is an error.
func Read(r io.Reader, name string) (*Set, error) {
	text, err := textfile.ReadWithin(r, name, limit)
	if err != nil {
		return nil, err
	}
	return parse(text, name)
}

const forText = " for benchmark text"

func limit(start []byte) (int, string) {
	start = bytes.TrimSpace(start)
	if bytes.HasPrefix(start, []byte("{")) && !isEvent(string(start)) {
		return maxFileBytes, " for a JSON file"
	}
	return maxTextBytes, forText
}

// resultsStart matches a JSON object that has a key of a results file near its start.
var resultsStart = lazily(`^\s*\{\s*"(?:format|cases|command)"\s*:`)

func parse(text []byte, name string) (*Set, error) {
	start := bytes.TrimSpace(text)
	if len(start) == 0 {
		return nil, fmt.Errorf("%s: is empty: it holds no benchmark results", name)
	}
	if start[0] == '{' && bytes.Contains(start, []byte(`"`+result.Format+`"`)) {
		return parseRun(text, name)
	}
	format := formatOf(start)
	if format == nil && resultsStart().Match(start) && !bytes.Contains(start, []byte("\n"+prefix)) {
		set, err := parseRun(text, name) // for its account of what is wrong
		if err != nil {
			err = fmt.Errorf("%w; expected %s", err, Accepted())
		}
		return set, err
	}
	read := parseText
	if format != nil {
		read = format.parse
	}
	set, err := read(text, name)
	switch {
	case err != nil:
		return nil, err
	case len(set.Series) > 0 || len(set.Failures) > 0:
		set.ID = cmp.Or(set.ID, digest(start))
		set.FromLog = format == nil
		return set, nil
	case len(set.Warnings) > 0:
		return nil, fmt.Errorf("%s; the file holds no other benchmark results", set.Warnings[0])
	case format != nil:
		return nil, fmt.Errorf("%s: is %s, but holds no results: nothing was measured", name, format.what)
	case bytes.Contains(start, []byte(`"Action"`)):
		return nil, fmt.Errorf(`%s: holds no benchmark results: go test -json needs -bench, and must keep its form of one "output" event a line`, name)
	case bytes.Contains(start, []byte(`"`+result.Format+`"`)):
		return parseRun(text, name)
	}
	return nil, fmt.Errorf("%s: holds no benchmark results: expected %s, and it begins %s; %s",
		name, Accepted(), textfile.Excerpt(strings.Join(strings.Fields(string(start[:min(len(start), 256)])), " ")), textfile.Encodings)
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
