package history

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/parallel"
	"gpubench/internal/text/textfile"
)

// Limits on a folder, far above real use.
const (
	maxRuns   = 50_000
	maxPoints = 30_000_000
)

// History is the runs of a folder in the order of their times.
type History struct {
	// Emulated says that some of the numbers are not a GPU's.
	Emulated bool      `json:"emulated"`
	Runs     []Run     `json:"runs"`
	Series   []*Series `json:"series"`
	// Warnings name the files in the folder that are not entries.
	Warnings []string `json:"-"`
}

// Run is one entry.
type Run struct {
	Index int       `json:"index"`
	ID    string    `json:"id"`
	Label string    `json:"label"`
	Time  time.Time `json:"time"`
	dataset.Target
	Failures int `json:"failures,omitempty"`
	// Rejected says that a gate did not pass the run, and Disturbed how other programs used its device.
	Rejected  bool   `json:"rejected,omitempty"`
	Disturbed string `json:"disturbed,omitempty"`
	// Changes are the differences in setup from the last run on the same target,
	// or for a target's first run, from the run before.
	Changes []dataset.Change `json:"environment_changes,omitempty"`

	// entry lacks its series.
	entry *entry
}

// Series is one benchmark in one unit on one target, so that emulated and
// measured numbers never share a line.
type Series struct {
	Pkg    string           `json:"pkg"`
	Name   string           `json:"name"`
	Unit   string           `json:"unit"`
	Better result.Direction `json:"better"`
	dataset.Target
	Shifts []Shift `json:"shifts"`
	// Unconfirmed is a step in the latest runs, which are too few to call it lasting.
	Unconfirmed *Shift `json:"unconfirmed,omitempty"`
	// Creep is the latest gradual change besides the shifts, from its Run to the end of that level.
	Creep *Shift `json:"creep,omitempty"`
	// Values holds the median of each run in Runs.
	Runs   []int     `json:"runs"`
	Values []float64 `json:"values"`

	// levels has the stretches between its shifts, and crept the run at which its creep ends.
	levels []stretch
	crept  int
	// spans holds the interval of each value.
	spans []span
	// anchor is the id of the series' plot on the page.
	anchor string
	role   dataset.Role
	// answer says that the series sets two cases against each other.
	answer bool
	// floor is the latest time of an empty call, in the series' unit.
	floor float64
	// baseTime is the latest time of the case that a paired difference is taken from.
	baseTime float64
}

// Open reads every entry of dir.
// It tells progress, which may be nil, the share of the entries that are read.
func Open(dir string, progress func(done float64)) (*History, error) {
	return open(dir, nil, progress)
}

// OpenRecent reads the newest entries of dir, as far back as Noise looks for set.
func OpenRecent(dir string, set *dataset.Set) (*History, error) { return open(dir, set, nil) }

func open(dir string, next *dataset.Set, progress func(done float64)) (*History, error) {
	names, err := entryFiles(dir)
	if err != nil {
		return nil, err
	}
	h := &History{Runs: []Run{}, Series: []*Series{}}
	l := &loader{series: map[seriesKey]*Series{}}
	var runs []*reduced
	for wanted := recentRuns; len(names) > 0 && (next == nil || wanted > 0); {
		batch := names
		if next != nil {
			batch = newest(names, wanted)
		}
		names = names[len(batch):]
		loaded, faults := make([]*reduced, len(batch)), make([]error, len(batch))
		_ = parallel.Loop{Progress: progress}.Run(len(batch), func(i int) error {
			loaded[i], faults[i] = l.load(filepath.Join(dir, batch[i]))
			return nil // a file that is no entry is only left out
		})
		for i, err := range faults {
			switch {
			case errors.Is(err, errTooMany):
				return nil, err
			case err != nil && entryName.MatchString(batch[i]):
				return nil, fmt.Errorf("%w; delete that entry, or add its run again", err)
			case err != nil:
				h.Warnings = append(h.Warnings, "left out "+err.Error())
			default:
				runs = append(runs, loaded[i])
				if next != nil && loaded[i].usableForNoise(next) {
					wanted--
				}
			}
		}
	}
	slices.Reverse(runs) // of two entries for one run, the first by name is kept
	slices.SortStableFunc(runs, func(a, b *reduced) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	h.gather(runs)
	return h, nil
}

// entryFiles lists the JSON files of dir: those whose names give no time, and
// then the others from the newest.
func entryFiles(dir string) ([]string, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, textfile.Named(dir, err)
	}
	var renamed, dated []string
	for _, f := range slices.Backward(files) {
		switch name := f.Name(); {
		case f.IsDir() || strings.HasPrefix(name, ".") || !strings.EqualFold(filepath.Ext(name), ".json"):
		case entryName.MatchString(name):
			dated = append(dated, name)
		default:
			renamed = append(renamed, name)
		}
	}
	if len(renamed)+len(dated) > maxRuns {
		return nil, fmt.Errorf("%s: holds more than the limit of %d runs", dir, maxRuns)
	}
	return append(renamed, dated...), nil
}

// newest returns the start of names, up to the nth that has a time and any
// others of the same second.
func newest(names []string, n int) []string {
	end := 0
	for end < len(names) && !entryName.MatchString(names[end]) {
		end++
	}
	for end = min(end+n, len(names)); end < len(names) && names[end][:len(nameTime)] == names[end-1][:len(nameTime)]; {
		end++
	}
	return names[:end]
}

// reduced is an entry with only a median kept of each series.
type reduced struct {
	*entry
	points []point
	floor  float64
}

type point struct {
	series          *Series
	value, baseTime float64
	span            span
}

type seriesKey struct {
	dataset.Key
	dataset.Target
}

// loader lets the entries share one Series for each key.
type loader struct {
	mu     sync.Mutex
	series map[seriesKey]*Series
	points int
}

var errTooMany = fmt.Errorf("the history holds more than the limit of %d points", maxPoints)

func (l *loader) load(path string) (*reduced, error) {
	l.mu.Lock()
	full := l.points > maxPoints
	l.mu.Unlock()
	if full {
		return nil, fmt.Errorf("%s: %w", filepath.Dir(path), errTooMany)
	}
	e, err := loadEntry(path)
	if err != nil {
		return nil, err
	}
	r := &reduced{entry: e, points: make([]point, len(e.Series)), floor: e.Floor()}
	for i, s := range e.Series {
		r.points[i].value, r.points[i].span = medianAndSpan(&s)
		r.points[i].baseTime = s.BaseTime()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.points += len(r.points)
	for i, key := range e.Keys() {
		s := l.series[seriesKey{key, e.Target}]
		if s == nil {
			s = &Series{Pkg: key.Pkg, Name: key.Name, Unit: key.Unit, Better: result.Neutral, Target: e.Target,
				role: e.Series[i].Role, answer: e.Series[i].Pairing != nil}
			l.series[seriesKey{key, e.Target}] = s
		}
		// Entries load in any order, so of two declared directions the same one must win.
		if better := e.Series[i].Better; better < s.Better {
			s.Better = better
		}
		r.points[i].series = s
	}
	e.Series = nil
	return r, nil
}

func (h *History) gather(runs []*reduced) {
	seen, latest := map[string]bool{}, map[dataset.Target]*reduced{}
	var previous *reduced
	for _, r := range runs {
		if seen[r.ID] {
			continue
		}
		run := Run{Index: len(h.Runs), ID: r.ID, Label: r.Label, Time: r.Time, Target: r.Target, Failures: len(r.Failures),
			Rejected: r.Rejected, Disturbed: r.Disturbance(), entry: r.entry}
		if before := cmp.Or(latest[r.Target], previous); before != nil {
			run.Changes = slices.DeleteFunc(dataset.Changes(&before.Set, &r.Set), dataset.Change.Passing)
		}
		seen[r.ID], latest[r.Target], previous = true, r, r
		h.Runs, h.Emulated = append(h.Runs, run), h.Emulated || r.Target.Emulated
		for _, p := range r.points {
			s := p.series
			if len(s.Runs) == 0 {
				h.Series = append(h.Series, s)
			} else if s.Runs[len(s.Runs)-1] == run.Index {
				continue
			}
			s.Runs, s.Values = append(s.Runs, run.Index), append(s.Values, p.value)
			s.spans = append(s.spans, p.span)
			s.baseTime = p.baseTime
			if s.Unit == result.TimeUnit {
				s.floor = r.floor
			}
		}
	}
}
