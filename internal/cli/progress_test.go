package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTimeLeftKeepsThePaceSoFar(t *testing.T) {
	assert.Equal(t, ", about 1m30s left", timeLeft(10*time.Second, 0.1))
	assert.Empty(t, timeLeft(time.Hour, 1))
}

func TestOnlyASlowJobShowsItsProgress(t *testing.T) {
	var out strings.Builder
	p := slowProgress(&out, "drawing")
	p.quiet = time.Hour
	p.show(0.3)
	assert.Empty(t, out.String())
	p.started = p.started.Add(-2 * time.Hour)
	for _, done := range []float64{0.5, 0.6, 1} {
		p.show(done)
	}
	assert.Regexp(t, `^drawing: 50% done, about 2h\S+ left\ndrawing: 100% done\n$`, out.String())
}
