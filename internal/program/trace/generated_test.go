package trace

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/parallel"
	"gpubench/internal/program/finding"
	"gpubench/internal/testing/sharing"
	"gpubench/internal/testing/testenv"
)

var (
	firstSeed = flag.Uint64("first-seed", 1, "generate programs for a GPU from this `seed` on")
	batches   = flag.Int("batches", 2, "generate this `number` of batches of programs for a GPU")
)

const batchSeeds = 20

// score counts the broken programs, and those among them that get their finding.
type score struct {
	lock          sync.Mutex
	broken, found int
}

// add judges the run of a variant, which is named as its arguments are.
func (s *score) add(t *testing.T, run string, report *Report) {
	number, variant, _ := strings.Cut(run, " ")
	seed, err := strconv.ParseUint(number, 10, 64)
	assert.NoError(t, err)
	program := sharing.Generate(seed)
	if variant == "" {
		for _, f := range report.Findings {
			assert.False(t, f.ID.Harms(), "seed %d is correct, and gets [%s] %s", seed, f.ID, f.Text)
		}
		// These programs are so short that every unchanged copy is minor, so the counts are checked.
		for _, symbol := range report.Symbols {
			assert.LessOrEqual(t, symbol.Unchanged, int64(program.Correct.Unchanged[symbol.Name]), "unchanged copies to %s", symbol.Name)
		}
		return
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	s.broken++
	if slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.ID == program.Want.ID && f.Symbol == program.Want.Symbol }) {
		s.found++
	} else {
		t.Logf("missed %s of %s: found %q, and did not check %q", program.Want.ID, program.Want.Symbol, located(report), report.Unchecked)
	}
	for _, f := range report.Findings {
		assert.True(t, !f.ID.Harms() || f.Symbol == program.Want.Symbol, "seed %d breaks %s, and gets [%s] %s", seed, program.Want.Symbol, f.ID, f.Text)
	}
}

func (s *score) check(t *testing.T) {
	t.Logf("%d of %d broken programs get their finding", s.found, s.broken)
	assert.GreaterOrEqual(t, 100*s.found, 95*s.broken)
}

func TestGeneratedProgramsOnAGPU(t *testing.T) {
	testenv.GPU(t)
	var s score
	require.NoError(t, parallel.Loop{Goroutines: 10}.Run(*batches, func(batch int) error {
		var seeds []uint64
		var runs []string
		for i := range batchSeeds {
			seed := *firstSeed + uint64(batch*batchSeeds+i)
			seeds, runs = append(seeds, seed), append(runs, fmt.Sprint(seed), fmt.Sprint(seed, " broken"))
		}
		executable, err := sharing.Build(t.Context(), nvcc(t), t.TempDir(), seeds, "-arch=native")
		if err != nil {
			return err
		}
		r := newRecording()
		for _, run := range runs {
			s.add(t, run, r.trace(t, run, exec.CommandContext(t.Context(), executable, strings.Fields(run)...)))
		}
		r.save(t, fmt.Sprint("seeds-", seeds[0]))
		return nil
	}))
	s.check(t)
}

func TestRecordedGeneratedPrograms(t *testing.T) {
	paths, err := filepath.Glob("testdata/recorded/seeds-*.json.gz")
	require.NoError(t, err)
	var s score
	for _, path := range paths {
		r := recorded(t, strings.TrimSuffix(filepath.Base(path), ".json.gz"))
		for name, run := range r.Runs {
			s.add(t, name, run.replay(r))
		}
	}
	s.check(t)
	assert.GreaterOrEqual(t, s.broken, 200)
}
