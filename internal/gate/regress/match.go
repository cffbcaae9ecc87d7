package regress

import (
	"cmp"
	"slices"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
)

// match pairs the series of two runs, in the new run's order, and makes the rows
// of those that are added, missing or failed.
func match(before, after *dataset.Set) (pairs []*pair, others []Row) {
	partners := findPartners(before, after)
	failures := newFailureIndex(after.Failures)
	keys := after.Keys()
	taken := make([]bool, len(before.Series))
	for i := range after.Series {
		var old *dataset.Series
		if j := partners[i]; j >= 0 && samePairing(&before.Series[j], &after.Series[i]) {
			old, taken[j] = &before.Series[j], true
		}
		switch row := newRow(old, &after.Series[i]); {
		case failures.mark(&row):
			others = append(others, row)
		case old == nil:
			row.Verdict = Added
			others = append(others, row)
		default:
			pairs = append(pairs, &pair{Row: row, key: keys[i]})
		}
	}
	skipped := map[string]*dataset.Skip{}
	for _, skip := range after.Skips {
		skipped[skip.Name] = &skip
	}
	for j := range before.Series {
		// An answer is missing only with its cases, which have their own rows.
		if !taken[j] && before.Series[j].Pairing == nil {
			row := newRow(&before.Series[j], nil)
			row.Verdict = Missing
			if skip := cmp.Or(skipped[row.Name], skipped[row.Benchmark]); skip != nil {
				row.Note, row.Quote = skipNote(skip, after.FromLog)
			}
			failures.mark(&row)
			others = append(others, row)
		}
	}
	return pairs, append(others, failures.rest()...)
}

// samePairing reports whether two series of one name set the same cases against
// each other, or none. Runs with other sizes answer at another size.
func samePairing(a, b *dataset.Series) bool {
	if a.Pairing == nil || b.Pairing == nil {
		return a.Pairing == b.Pairing
	}
	return a.Pairing.Subject == b.Pairing.Subject && a.Pairing.Base == b.Pairing.Base
}

// newFindings returns a failed row for each finding of wrong results that only the new run has.
func newFindings(before, after *dataset.Set) (rows []Row) {
	for _, finding := range after.Findings {
		if !slices.Contains(before.Findings, finding) {
			rows = append(rows, Row{Name: finding, Benchmark: finding, Procs: 1, Verdict: Failed, Note: "trace found wrong results that the old run did not have: see its report"})
		}
	}
	return rows
}

// skipNote words a skip for Row.Note and Row.Quote.
func skipNote(skip *dataset.Skip, fromLog bool) (note, quote string) {
	if fromLog {
		return "skipped", skip.Reason
	}
	return "skipped: " + skip.Reason, ""
}

// findPartners gives each new series the index of its old one, or -1. Names as
// they were written come first, then ever looser keys.
func findPartners(before, after *dataset.Set) []int {
	partners := slices.Repeat([]int{-1}, len(after.Series))
	taken := make([]bool, len(before.Series))
	pass := func(oldKeys, newKeys []dataset.Key) {
		free := make(map[dataset.Key]int, len(oldKeys))
		for j, key := range oldKeys {
			if !taken[j] {
				free[key] = j
			}
		}
		for i, key := range newKeys {
			if j, ok := free[key]; ok && partners[i] < 0 && !taken[j] {
				partners[i], taken[j] = j, true
			}
		}
	}
	pass(writtenKeys(before), writtenKeys(after))
	if !slices.Contains(partners, -1) {
		return partners
	}
	oldKeys, newKeys := before.Keys(), after.Keys()
	pass(oldKeys, newKeys)
	// A file that was filtered down to its results has lost its pkg lines.
	oldPkg, oldOne := onlyPackage(oldKeys)
	newPkg, newOne := onlyPackage(newKeys)
	if oldOne && newOne && (oldPkg == "" || newPkg == "") {
		for j := range oldKeys {
			oldKeys[j].Pkg = newPkg
		}
		pass(oldKeys, newKeys)
	}
	return partners
}

func writtenKeys(set *dataset.Set) []dataset.Key {
	keys := make([]dataset.Key, len(set.Series))
	for i, s := range set.Series {
		keys[i] = dataset.Key{Pkg: s.Pkg, Name: s.Name, Unit: s.Unit}
	}
	return keys
}

func onlyPackage(keys []dataset.Key) (string, bool) {
	if len(keys) == 0 {
		return "", false
	}
	return keys[0].Pkg, !slices.ContainsFunc(keys, func(k dataset.Key) bool { return k.Pkg != keys[0].Pkg })
}

// newRow describes two series, of which one may be nil.
func newRow(before, after *dataset.Series) Row {
	s := cmp.Or(after, before)
	row := Row{Pkg: s.Pkg, Name: s.Name, Unit: s.Unit, Better: s.Better, OldSeries: before, NewSeries: after}
	row.Benchmark, row.Procs = dataset.SplitProcs(s.Name)
	if before != nil {
		row.Old, row.OldCount = medianOf(before)
	}
	if after != nil {
		row.New, row.NewCount = medianOf(after)
	}
	if row.Old != nil && row.New != nil && *row.Old != 0 {
		row.Change = new(*row.New / *row.Old - 1)
	}
	return row
}

// medianOf returns the median of the medians of a series' runs, and how many values they have.
func medianOf(s *dataset.Series) (median *float64, values int) {
	var medians []float64
	for _, sample := range s.Samples() {
		medians = append(medians, stat.Median(sample.Values))
		values += len(sample.Values)
	}
	return new(stat.Median(medians)), values
}

// failureIndex finds the failure of a row, and remembers which have no row.
type failureIndex struct {
	all    []dataset.Failure
	byName map[[2]string]int
	shown  []bool
}

func newFailureIndex(failures []dataset.Failure) failureIndex {
	index := failureIndex{failures, map[[2]string]int{}, make([]bool, len(failures))}
	for i, f := range failures {
		index.byName[[2]string{f.Pkg, f.Name}] = i
	}
	return index
}

// mark fails row if its benchmark failed. Go names a failure with or without
// the GOMAXPROCS suffix, and before or after it has named the package.
func (x failureIndex) mark(row *Row) bool {
	for _, name := range [][2]string{{row.Pkg, row.Name}, {row.Pkg, row.Benchmark}, {"", row.Name}, {"", row.Benchmark}} {
		if i, ok := x.byName[name]; ok {
			row.Verdict, row.Note, x.shown[i] = Failed, x.all[i].Cause, true
			row.Quote = x.all[i].Quote
			return true
		}
	}
	return false
}

func (x failureIndex) rest() []Row {
	var rows []Row
	for i, f := range x.all {
		if !x.shown[i] {
			row := Row{Pkg: f.Pkg, Name: cmp.Or(f.Name, "(the run)"), Verdict: Failed, Note: f.Cause, Quote: f.Quote}
			row.Benchmark, row.Procs = dataset.SplitProcs(row.Name)
			rows = append(rows, row)
		}
	}
	return rows
}
