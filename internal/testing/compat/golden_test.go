package compat

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/e2e"
)

var record = flag.Bool("record", false, "add today's names to the lists in testdata")

func TestMain(m *testing.M) { e2e.Main(m) }

// names is a set of entries, each of one line.
type names map[string]bool

// add joins words into an entry.
func (n names) add(words ...string) { n[strings.Join(words, " ")] = true }

// lacks returns the entries of released that n does not have, sorted.
func (n names) lacks(released names) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(released)), func(entry string) bool { return n[entry] })
}

// A list has an entry on each line, except that entries which differ only after
// their last "=" share one, as in "size={4B,16B}".
func parseList(text string) names {
	n := names{}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		stem, values, folded := strings.Cut(line, "={")
		if !folded {
			n.add(line)
			continue
		}
		for value := range strings.SplitSeq(strings.TrimSuffix(values, "}"), ",") {
			n.add(stem + "=" + value)
		}
	}
	return n
}

func (n names) list() string {
	var lines []string
	sweeps := map[string][]string{}
	for _, entry := range slices.Sorted(maps.Keys(n)) {
		if i := strings.LastIndex(entry, "="); i >= 0 && !strings.ContainsAny(entry, " ,") {
			sweeps[entry[:i]] = append(sweeps[entry[:i]], entry[i+1:])
		} else {
			lines = append(lines, entry+"\n")
		}
	}
	for stem, values := range sweeps {
		lines = append(lines, stem+"={"+strings.Join(values, ",")+"}\n")
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func listPath(list string) string { return filepath.Join("testdata", list+".txt") }

func released(t *testing.T, list string) names {
	t.Helper()
	text, err := os.ReadFile(listPath(list))
	if !*record {
		require.NoError(t, err)
		require.NotEmpty(t, text)
	}
	return parseList(string(text))
}

// keeps fails the test if today lacks an entry of the list.
func keeps(t *testing.T, list string, today names) {
	t.Helper()
	if gone := today.lacks(released(t, list)); len(gone) > 0 {
		t.Errorf("%d released entries of %s are gone or have changed. Keep them working beside the new ones:\n%s",
			len(gone), listPath(list), strings.Join(gone[:min(len(gone), 40)], "\n"))
	} else if *record {
		require.NoError(t, os.WriteFile(listPath(list), []byte(today.list()), 0o644))
	}
}

func TestAListMissesWhatWentAndAllowsWhatCame(t *testing.T) {
	old := parseList("Copy/to=a/size={4B,8B}\r\nrun --out\n")
	assert.Equal(t, names{"Copy/to=a/size=4B": true, "Copy/to=a/size=8B": true, "run --out": true}, old)
	assert.Equal(t, old, parseList(old.list()))
	assert.Equal(t, []string{"Copy/to=a/size=8B"}, parseList("Copy/to=a/size={4B,16B}\nrun --out\nrun --new\n").lacks(old))
}
