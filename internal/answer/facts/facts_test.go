package facts

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFilesAreNamedByWhatDiffersInTheirPaths(t *testing.T) {
	for _, c := range []struct{ paths, want []string }{
		{[]string{"runs/old/results.json", "runs/new", "-"}, []string{"old", "new", "standard input"}},
		{[]string{"a/night.json.gz", "b/night.json", "b/day", "./b/day"}, []string{"a/night", "b/night", "b/day", "b/day"}},
		{[]string{"gpu1/out/results.json", "gpu2/out/results.json"}, []string{"gpu1", "gpu2"}},
		{[]string{"runs/only/results.json"}, []string{"only"}},
	} {
		assert.Equal(t, c.want, PathNames(c.paths))
	}
}
