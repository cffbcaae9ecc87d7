package fleet

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/standout"
	"gpubench/internal/stat"
	"gpubench/internal/testing/testenv"
)

// It fails if an answer comes to use more of a process than its median.
func TestThinningChangesNoProfile(t *testing.T) {
	path := testenv.H100(t, "h200")
	run, err := result.Load(path)
	require.NoError(t, err)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, text, "", " "))
	for _, text := range [][]byte{text, indented.Bytes()} {
		assert.Less(t, len(thin(text)), len(text)/2)
		profile, err := loadProfile("-", bytes.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, standout.NewProfile(run), profile)
	}
}

func TestThinningHidesNoFault(t *testing.T) {
	run := tiny("a")
	run.Cases[1].Metrics[0].Processes[2].Steady = []float64{1, 777777, 3}
	run.Cases[1].Arm, run.Cases[1].Label = "steady", `"steady":[1,2]`
	var text strings.Builder
	require.NoError(t, run.WriteJSON(&text))
	for _, sample := range []string{"2", "2e3", "-2", "1e40", "02", "2.", ".2", "1.2.3", "NaN", `"2"`, "", "[2]", "2 2", "0x2", "\v2"} {
		changed := strings.Replace(text.String(), "777777", sample, 1)
		profile, err := loadProfile("-", strings.NewReader(changed))
		if whole, want := result.Read(strings.NewReader(changed), "standard input"); want != nil {
			assert.EqualError(t, err, want.Error(), sample)
		} else {
			assert.Equal(t, standout.NewProfile(whole), profile, sample)
		}
	}
}

func TestMedianBySelection(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for n := 1; n < 600; n++ {
		xs := make([]float64, n)
		for i := range xs {
			xs[i] = float64(random.IntN(1 << (n % 12))) // with many ties, or few
		}
		want := stat.Median(xs)
		require.Equal(t, want, median(xs), n)
	}
}
