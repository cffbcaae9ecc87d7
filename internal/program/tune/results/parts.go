package results

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"gpubench/internal/text/units"
)

// compareContent compares a file, or what a program printed.
func (s *Store) compareContent(originals []Blob, variant Blob) (difference, error) {
	originals = distinct(originals)
	all := append([]Blob{variant}, originals...)
	if slices.Contains(originals, variant) || slices.ContainsFunc(all, func(b Blob) bool { return !b.kept || b.size > maxTextBytes }) {
		return s.compareData(originals, variant)
	}
	texts := make([]text, len(all))
	for i, b := range all {
		content, err := s.read(b, 0, b.size)
		if err != nil {
			return difference{}, err
		}
		if bytes.Contains(content, []byte{0}) {
			return s.compareData(originals, variant)
		}
		texts[i] = parseText(string(content))
	}
	return compareText(texts[1:], texts[0]), nil
}

// compareData compares binary data with the original's distinct versions of it.
func (s *Store) compareData(originals []Blob, variant Blob) (difference, error) {
	kept := slices.DeleteFunc(slices.Clone(originals), func(b Blob) bool { return !b.kept })
	switch {
	case slices.Contains(originals, variant):
		return difference{}, nil
	case variant.kept && len(kept) == len(originals):
		return s.compareBinary(originals, variant)
	case len(originals) == 1:
		return difference{changed, "other bytes, and too many to allow for rounding"}, nil
	}
	return difference{agreement: noisy}, nil
}

// orders are views of a run's downloads, from the strictest. Threads change
// their order from run to run, and a loop that runs for a set time their number.
var orders = []func([]Blob) []Blob{func(pieces []Blob) []Blob { return pieces }, sorted, distinct}

func sorted(blobs []Blob) []Blob {
	return slices.SortedFunc(slices.Values(blobs), func(a, b Blob) int { return cmp.Compare(a.digest, b.digest) })
}

func distinct(blobs []Blob) []Blob { return slices.Compact(sorted(blobs)) }

// compareDevice compares all that came back from the device.
func (s *Store) compareDevice(originals [][]Blob, variant []Blob) (difference, error) {
	for _, order := range orders {
		first := order(originals[0])
		if slices.ContainsFunc(originals[1:], func(run []Blob) bool { return !slices.Equal(order(run), first) }) {
			continue
		}
		if slices.Equal(order(variant), first) {
			return difference{}, nil
		}
		break
	}
	sameSizes := func(a, b []Blob) bool {
		return slices.EqualFunc(a, b, func(a, b Blob) bool { return a.size == b.size })
	}
	if !allEqual(originals, sameSizes) {
		return difference{agreement: noisy}, nil
	}
	if !sameSizes(variant, originals[0]) {
		return difference{reshaped, exactAmount(variant) + ", where the original has " + exactAmount(originals[0])}, nil
	}
	return s.comparePieces(originals, variant)
}

func (s *Store) comparePieces(originals [][]Blob, variant []Blob) (difference, error) {
	var worst difference
	// A benchmark gets the same data back many times.
	compared := map[Blob][]Blob{}
	for i, piece := range variant {
		var versions []Blob
		for _, run := range originals {
			versions = append(versions, run[i])
		}
		versions = distinct(versions)
		if slices.Equal(compared[piece], versions) {
			continue
		}
		compared[piece] = versions
		d, err := s.compareData(versions, piece)
		if err != nil {
			return d, err
		}
		d.example = fmt.Sprintf("in piece %d of %d, %s", i+1, len(variant), d.example)
		worst = worse(worst, d)
		if worst.agreement >= changed {
			break
		}
	}
	return worst, nil
}

// Amount words how much data some pieces hold, to three digits.
func Amount(pieces []Blob) string {
	return units.RoughSize(float64(totalSize(pieces))) + " in " + units.Count(len(pieces), "piece")
}

// exactAmount is Amount with no rounding, which could hide a difference.
func exactAmount(pieces []Blob) string {
	return units.Size(int(totalSize(pieces))) + " in " + units.Count(len(pieces), "piece")
}

func totalSize(pieces []Blob) (total int64) {
	for _, b := range pieces {
		total += b.size
	}
	return total
}

func allEqual[T any](items []T, equal func(a, b T) bool) bool {
	return !slices.ContainsFunc(items[1:], func(item T) bool { return !equal(items[0], item) })
}
