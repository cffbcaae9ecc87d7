package tune

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/inspect"
	"gpubench/internal/stat"
)

func TestAReasonNeverContradictsTheMeasurement(t *testing.T) {
	for _, test := range []struct {
		from    inspect.Space
		verdict stat.Verdict
		want    string
	}{
		{inspect.Constant, stat.Faster, "They miss."},
		{inspect.Global, stat.Slower, "They miss."},
		{inspect.Constant, stat.Slower, "does not foresee this change."},
		{inspect.Global, stat.Faster, "does not foresee this change."},
		{inspect.Constant, stat.Same, "at fixed offsets."},
	} {
		c := &candidate{
			reads: []inspect.Read{{Kernel: "k", Symbol: "table", Kind: inspect.Fixed, Advice: readcost.Global, Reason: "They miss."}},
		}
		moved := &build{kernels: []KernelEffect{{Kernel: "k", Effect: Effect{Verdict: test.verdict}}}}
		c.Space = test.from
		assert.Regexp(t, test.want+"$", c.reason(moved), test)
	}
}
