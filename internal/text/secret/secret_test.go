package secret

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAKnownSettingKeepsItsValue(t *testing.T) {
	for pair, want := range map[string]string{
		"CUDA_MODULE_LOADING=EAGER": "CUDA_MODULE_LOADING=EAGER",
		"CUDA_API_KEY=x":            "CUDA_API_KEY=<hidden>",
		"COLOUR=a=b\nc":             "COLOUR=<hidden>",
		"TOKEN=<hidden-b>":          "TOKEN=<hidden-b>",
		"TOKEN=<hidden-x>":          "TOKEN=<hidden>",
		"Bearer x=":                 "<hidden>",
	} {
		assert.Equal(t, want, Variable(pair))
		assert.Equal(t, want, Variable(want))
	}
}

func TestALineLosesEveryWordOfAHiddenValue(t *testing.T) {
	assert.Equal(t, "A=<hidden> POCL_DEVICES=cpu basic Z=<hidden>", Line("A=two words POCL_DEVICES=cpu basic Z=x y"))
}
