package gpu

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/answer"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

// updateProgram is one for testdata/update.cu. With no reads its kernel is empty.
type updateProgram struct {
	values, reads, blocks int
	horner                bool
}

// drawPrograms gives empty and device-filling kernels in turn, with 16 B to 32 KiB of values.
func drawPrograms(count int) []updateProgram {
	const minValues, maxValues = 4, 8188
	random, programs := rand.New(rand.NewPCG(2027, 1)), make([]updateProgram, count)
	for i := range programs {
		programs[i] = updateProgram{values: int(minValues * math.Pow(maxValues/minValues, random.Float64())), blocks: 1}
		if i%2 == 1 {
			programs[i].reads, programs[i].blocks, programs[i].horner = 8<<random.IntN(4), 4096<<random.IntN(4), random.IntN(2) == 0
		}
	}
	return programs
}

// updateLoop is a program, with the steps that it queues before it waits.
type updateLoop struct{ program, steps int }

// timeUpdates returns each loop's microseconds for a step, by way, as the median of five processes.
func timeUpdates(t testing.TB, programs []updateProgram) map[updateLoop]map[string]float64 {
	var calls strings.Builder
	for i, p := range programs {
		fmt.Fprintf(&calls, "program<%d, %d, %t>(%d, %d);\n", p.values, p.reads, p.horner, i, p.blocks)
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "programs.inc"), []byte(calls.String()), 0o600))
	binary := compile(t, "update.cu", "-I", dir)
	type key struct {
		updateLoop
		way string
	}
	samples := map[key][]float64{}
	for range 5 {
		for line := range strings.Lines(output(t, binary)) {
			var k key
			var us float64
			_, err := fmt.Sscan(line, &k.program, &k.steps, &k.way, &us)
			require.NoError(t, err)
			samples[k] = append(samples[k], us)
		}
	}
	times := map[updateLoop]map[string]float64{}
	for k, all := range samples {
		if times[k.updateLoop] == nil {
			times[k.updateLoop] = map[string]float64{}
		}
		times[k.updateLoop][k.way] = stat.Median(all)
	}
	return times
}

func advisedWay(a answer.Answer, p updateProgram, steps int) string {
	choices := map[[2]bool][]answer.Choice{
		{false, false}: a.Choices, {false, true}: a.Pipelined, {true, false}: a.Filling, {true, true}: a.FillingPipelined,
	}[[2]bool{p.reads > 0, steps > 1}]
	if 4*p.values <= choices[0].To {
		return choices[0].Arm
	}
	return choices[len(choices)-1].Arm
}

// BenchmarkUpdateAdvice requires that the advised way is within 10% or 1 µs of the
// best, 19 times in 20, in generated programs that share no code with the suite.
func BenchmarkUpdateAdvice(b *testing.B) {
	testenv.GPU(b)
	a := e2e.Measure(b, 0, "--backend", "cuda", "--only", "^Update/").Answers(b)[catalog.AnswerUpdate]
	fmt.Println(a.Advice) // not the benchmark's log, which is cut to ten lines
	programs := drawPrograms(60)
	times := timeUpdates(b, programs)
	held, worst := 0.0, 1.0
	for loop, ways := range times {
		p := programs[loop.program]
		way := advisedWay(a, p, loop.steps)
		best := slices.Min(slices.Collect(maps.Values(ways)))
		if ways[way] <= max(1.1*best, best+1) {
			held++
			continue
		}
		worst = max(worst, ways[way]/best)
		fmt.Printf("%+v, %d steps: %s is advised, of %v\n", p, loop.steps, way, ways)
	}
	report(b, map[string]float64{"loops": float64(len(times)), "held": held, "worst-ratio": worst})
	assert.GreaterOrEqual(b, held, 0.95*float64(len(times)))
}
