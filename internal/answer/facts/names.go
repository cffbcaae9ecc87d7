package facts

import (
	"path/filepath"
	"slices"
	"strings"
)

// Distinguishing chooses the words that name some things by what differs. Each
// row describes one thing, in columns from the most telling, and a short row
// counts as empty in the rest. A column is chosen if it tells apart things that
// those before it do not, or if it is among the first always and differs at all.
func Distinguishing(rows [][]string, always int) (columns []int) {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	names := make([]string, len(rows))
	for column := range width {
		values, longer := make([]string, len(rows)), make([]string, len(rows))
		for i, row := range rows {
			if column < len(row) {
				values[i] = row[column]
			}
			longer[i] = names[i] + "\x00" + values[i]
		}
		if column < always && Distinct(values) > 1 || Distinct(longer) > Distinct(names) {
			columns, names = append(columns, column), longer
		}
	}
	return columns
}

// Distinct counts the different names.
func Distinct(names []string) int { return len(slices.Compact(slices.Sorted(slices.Values(names)))) }

// PathNames names files of results by the parts of their paths that differ: "old"
// and "new" for runs/old/results.json and runs/new. "-" is standard input.
func PathNames(paths []string) []string {
	rows := make([][]string, len(paths))
	for i, path := range paths {
		if path == "-" {
			rows[i] = []string{"standard input"}
			continue
		}
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		path = strings.TrimSuffix(strings.TrimSuffix(filepath.ToSlash(path), ".gz"), ".json")
		rows[i] = strings.Split(strings.TrimSuffix(path, "/results"), "/")
		slices.Reverse(rows[i])
	}
	columns := Distinguishing(rows, 0)
	if len(columns) == 0 {
		columns = []int{0}
	}
	names := make([]string, len(paths))
	for i, row := range rows {
		var parts []string
		for _, column := range slices.Backward(columns) {
			if column < len(row) {
				parts = append(parts, row[column])
			}
		}
		names[i] = strings.Join(parts, "/")
	}
	return names
}
