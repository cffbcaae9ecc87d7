package cudaerr

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryNamedErrorHasItsOwnAdvice(t *testing.T) {
	for code := range codeNames {
		if code == Success {
			continue
		}
		a := advice[code]
		assert.NotEmpty(t, a.Cause, "%v", code)
		assert.NotEmpty(t, a.Next, "%v", code)
	}
	assert.Contains(t, Code(12345).Advice().String(), "gpubench doctor")
}
