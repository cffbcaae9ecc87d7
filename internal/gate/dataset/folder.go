package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/facts"
	"gpubench/internal/stat"
	"gpubench/internal/text/textfile"
)

// folder joins the files of a folder into one set, with a value from each process.
type folder struct {
	set   *Set
	index map[Key]int
	// files holds the name, ID, target and facts of each file that was joined.
	files []*Set
	// baseTimes holds each file's Pairing.BaseTime, by the index of the series.
	baseTimes    map[int][]float64
	skipped      map[Skip]bool
	observations int
}

// loadFolder reads each file in the folder at path as one process, in the order of their names.
func loadFolder(path string) (*Set, error) {
	f := folder{index: map[Key]int{}, baseTimes: map[int][]float64{}, skipped: map[Skip]bool{},
		set: &Set{Name: path, Facts: Facts{}, Independent: true, Remedy: fmt.Sprintf("run at least %d processes, and put a file from each in the folder", stat.MinForInterval)}}
	paths, err := f.list()
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		file, err := loadFile(path)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(f.files, func(other *Set) bool { return other.ID == file.ID }); i >= 0 {
			f.warn(fmt.Sprintf("%s: is left out: it is a copy of %s", path, f.files[i].Name))
			continue
		}
		if err := f.join(file); err != nil {
			return nil, fmt.Errorf("%s: %w", f.set.Name, err)
		}
	}
	return f.finish(), nil
}

// list returns the paths of the files to read, of which there is at least one.
func (f *folder) list() ([]string, error) {
	entries, err := os.ReadDir(f.set.Name)
	if err != nil {
		return nil, textfile.Named(f.set.Name, err)
	}
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") })
	if len(entries) > maxFolderEntries {
		return nil, fmt.Errorf("%s: holds more than the limit of %d files and subfolders", f.set.Name, maxFolderEntries)
	}
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(f.set.Name, entry.Name())
		if file, ok := resultsIn(path); ok {
			path = file
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, textfile.Named(path, err)
		case info.IsDir():
			f.warn(path + ": is left out: it is a folder with no results.json, trace.json or tune.json")
		case !info.Mode().IsRegular():
			return nil, fmt.Errorf("%s: is not a regular file", path)
		default:
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s: is a folder with no results: expected a results.json, a trace.json, a tune.json or a file for each process", f.set.Name)
	}
	return paths, nil
}

// join adds one file to the set. Every field of Set that a reader fills is joined
// here, except for ID and Facts, which finish draws from all the files.
func (f *folder) join(file *Set) error {
	for _, other := range f.files {
		if conflict := setupConflict(other, file); conflict != "" {
			return fmt.Errorf("%s and %s cannot be processes of one run: %s", other.Name, file.Name, conflict)
		}
	}
	f.files = append(f.files, &Set{Name: file.Name, ID: file.ID, Target: file.Target, Facts: file.Facts})

	set := f.set
	set.Target.Backend = cmp.Or(set.Target.Backend, file.Target.Backend)
	set.Target.Device = cmp.Or(set.Target.Device, file.Target.Device)
	set.Target.Emulated = set.Target.Emulated || file.Target.Emulated
	set.Target.CPU = set.Target.CPU || file.Target.CPU
	set.Disturbed = cmp.Or(set.Disturbed, file.Disturbance())
	set.Unwatched = set.Unwatched || file.Unwatched
	set.FromLog = set.FromLog || file.FromLog
	set.Findings = slices.Compact(slices.Sorted(slices.Values(append(set.Findings, file.Findings...))))
	if set.Time.IsZero() || !file.Time.IsZero() && file.Time.Before(set.Time) {
		set.Time = file.Time
	}
	for _, warning := range file.Warnings {
		f.warn(warning)
	}
	for _, failure := range file.Failures {
		if !strings.Contains(failure.Cause, file.Name) {
			failure.Cause = file.Name + ": " + failure.Cause
		}
		set.Failures = append(set.Failures, failure)
	}
	for _, skip := range file.Skips {
		if !f.skipped[skip] {
			f.skipped[skip] = true
			set.Skips = append(set.Skips, skip)
		}
	}
	for _, series := range file.Series {
		if !file.Independent {
			series = asOneProcess(series)
		}
		f.joinSeries(series)
	}
	switch {
	case len(set.Series)+len(set.Failures)+len(set.Skips) > maxSeries:
		return fmt.Errorf("holds more than the limit of %d series", maxSeries)
	case f.observations > maxObservations:
		return fmt.Errorf("holds more than the limit of %d values", maxObservations)
	}
	return nil
}

// setupConflict says why the values of two files cannot share a row, or returns "".
func setupConflict(a, b *Set) string {
	if conflict := a.Target.Conflict(b.Target); conflict != "" {
		return conflict
	}
	// Pooled, the runs of a cluster's nodes would hide one that is slow.
	if one, other := a.Facts[facts.Host], b.Facts[facts.Host]; isRunFolder(a) && isRunFolder(b) && one != other {
		return fmt.Sprintf("they ran on different hosts, %s and %s; `gpubench compare --fleet` compares each node with its own earlier results",
			textfile.Excerpt(one), textfile.Excerpt(other))
	}
	if a.Timing() != b.Timing() {
		return fmt.Sprintf("the timing methods differ: %s and %s", a.Timing(), b.Timing())
	}
	return ""
}

// isRunFolder reports whether a file was read from a folder that `gpubench run` wrote.
func isRunFolder(file *Set) bool { return strings.HasPrefix(filepath.Base(file.Name), "results.json") }

// asOneProcess reduces a series' values and paces to their medians.
func asOneProcess(s Series) Series {
	if len(s.Paces) == len(s.Values) {
		s.Paces = []float64{stat.Median(s.Paces)}
	} else {
		s.Paces = nil
	}
	s.Values = []float64{stat.Median(s.Values)}
	return s
}

// joinSeries adds a file's values to their row, and takes ownership of its slices.
// A row keeps its paces only while every value has one.
func (f *folder) joinSeries(s Series) {
	f.observations += len(s.Values)
	key := Key{s.Pkg, s.Name, s.Unit}
	i, seen := f.index[key]
	if !seen {
		i = len(f.set.Series)
		f.index[key] = i
		s.Processes = nil // each file numbers its own
		f.set.Series = append(f.set.Series, s)
	}
	if s.Pairing != nil {
		f.baseTimes[i] = append(f.baseTimes[i], s.Pairing.BaseTime)
	}
	if !seen {
		return
	}
	row := &f.set.Series[i]
	row.Values = append(row.Values, s.Values...)
	row.Paces = append(row.Paces, s.Paces...)
	if len(row.Paces) != len(row.Values) {
		row.Paces = nil
	}
	row.Spread = nil
	row.Exact = row.Exact || s.Exact
	if row.Better == result.Neutral {
		row.Better = s.Better // only one file need declare a unit
	}
}

func (f *folder) warn(text string) {
	switch count := len(f.set.Warnings); {
	case count < maxWarnings:
		f.set.Warnings = append(f.set.Warnings, text)
	case count == maxWarnings:
		f.set.Warnings = append(f.set.Warnings, f.set.Name+": later problems are not listed")
	}
}

// finish sets what depends on all the files. The ID does not depend on their names.
func (f *folder) finish() *Set {
	ids := make([]string, len(f.files))
	stated := map[facts.Key][]string{}
	for i, file := range f.files {
		ids[i] = file.ID
		for key, value := range file.Facts {
			stated[key] = append(stated[key], value)
		}
	}
	slices.Sort(ids)
	f.set.ID = digest([]byte(strings.Join(ids, "\n")))
	for _, key := range slices.Sorted(maps.Keys(stated)) {
		f.joinFact(key, stated[key])
	}
	for i, times := range f.baseTimes {
		if pairing := f.set.Series[i].Pairing; pairing != nil {
			pairing.BaseTime = stat.Median(times)
		}
	}
	return f.set
}

// joinFact keeps the most common of the files' values, and of equals the first to reach
// that count. It warns of a difference in hardware, software or settings.
func (f *folder) joinFact(key facts.Key, values []string) {
	counts := map[string]int{}
	usual := values[0]
	for _, value := range values {
		counts[value]++
		if counts[value] > counts[usual] {
			usual = value
		}
	}
	f.set.Facts[key] = usual
	other := slices.IndexFunc(values, func(value string) bool { return value != usual })
	if other >= 0 && !(Change{What: string(key)}).Passing() {
		f.warn(fmt.Sprintf("%s: its files differ in %s: %s and %s", f.set.Name, Change{What: string(key)}.Label(), textfile.Excerpt(usual), textfile.Excerpt(values[other])))
	}
}
