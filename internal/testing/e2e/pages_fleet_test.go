package e2e

import (
	"os"
	"path/filepath"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// readFleet has four nodes that are named by their files. The name of the slow one starts with a digit.
func readFleet(r reader) {
	t := r.t
	const slow, ordinary = "8xh100-rack2-07", "8xh100-rack2-01"
	args, dir := []string{"report", "--fleet", "--format", "html"}, t.TempDir()
	for node, run := range map[string]string{ordinary: "repeat-1", "gpu-b": "repeat-2", "gpu-c": "repeat-3", slow: "symbol-plus-1000ns"} {
		path := filepath.Join(dir, node+".json")
		require.NoError(t, os.Rename(testenv.H100(t, run), path))
		args = append(args, path)
	}
	r.atBothWidths(Gpubench(t, args...).Stdout, func() {
		finding := r.shown(".answer h3, .answer p")
		require.NotEmpty(t, finding)
		for _, query := range []string{slow, "RACK2-07"} {
			assert.Equal(t, finding, r.search(query, ".answer h3, .answer p"), query)
			assert.True(t, r.InView(".answer"))
			assert.NotEmpty(t, r.shown("svg"), "the plots that show the node")
		}
		assert.Empty(t, r.search(ordinary, ".answer"))
		assert.NotEmpty(t, r.shown("tbody tr"))
		r.search("", "tr")
	})
	assertPlainNumbers(r)
}
