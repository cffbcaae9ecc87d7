package finding

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPatternChoosesAKindAndASymbol(t *testing.T) {
	taps, gain, slow := New(StreamRace, "filter::taps<float, 4>", "", ""), New(StreamRace, "gain", "", ""), New(SlowRead, "gain", "", "")
	for text, kept := range map[string][]Finding{
		"stream-race":                         {slow},
		"stream-race:gain":                    {taps, slow},
		"stream-race:::filter::taps<float,4>": {gain, slow},
		"stream-race:taps":                    {taps, gain, slow},
	} {
		p, err := ParsePattern(text)
		require.NoError(t, err)
		assert.Equal(t, kept, Without([]Finding{taps, gain, slow}, []Pattern{p}), text)
	}
	for text, want := range map[string]string{"": "no kind", "race": "stream-race", "stream-race,slow-read": "no kind", "stream-race:": "symbol"} {
		_, err := ParsePattern(text)
		assert.ErrorContains(t, err, want, text)
	}
}
