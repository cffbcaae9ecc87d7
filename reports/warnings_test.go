package reports

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWarningNamesItsCasesOrSomeOfThem(t *testing.T) {
	run := ownRun()
	for i := range 4 {
		c := ownRun().Cases[0]
		c.Name, c.Metrics[0].Processes[0].Throttled = fmt.Sprint("Memset/way=slow", i), 1
		run.Cases = append(run.Cases, c)
	}
	r := galleryOf(t, run)
	require.Len(t, r.warnings(4), 1)
	assert.Regexp(t, `^4 cases .*: Memset/way=slow0, Memset/way=slow1, Memset/way=slow2 and Memset/way=slow3\. `, r.warnings(4)[0])
	assert.Regexp(t, `^4 cases .*, such as Memset/way=slow0\. `, r.warnings(1)[0])

	run.Cases = run.Cases[1:]
	assert.Regexp(t, `^All 4 cases [^/]*$`, galleryOf(t, run).warnings(4)[0])
}
