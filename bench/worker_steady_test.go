package bench

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
)

// planSpreadMischief declares spread comparisons in which one arm goes wrong at
// one stage, and one that does not.
func planSpreadMischief(p *Plan) {
	add := func(name, stage string, x int, fault func() error) {
		p.Add(Case{Axes: []Axis{{Key: "fault", Value: name}, {Key: "at", Value: stage}}, X: ByCount("x", x), Spread: true, Prepare: func(e *Env) (Trial, error) {
			at := func(now string, reached bool) error {
				if reached && now == stage {
					return fault()
				}
				return nil
			}
			e.Defer(func() error { return at("release", true) })
			verified := 0
			return Trial{
				Run: func() error { return at("visit", spreadOpened) },
				Verify: func() error {
					verified++
					return errors.Join(at("open", verified == 1), at("close", verified == 2))
				},
			}, nil
		}})
	}
	well := func() error { return nil }
	add("none", "never", 1, well)
	add("none", "never", 2, well)
	add("once", "open", 2, func() error {
		if _, err := os.Stat(filepath.Join(os.Getenv(mischiefLog), "once")); err == nil {
			return nil
		}
		return errors.Join(errors.New("only once"), note("once", "."))
	})
	for _, stage := range spreadStages {
		add("crash", stage, 1, func() error { panic("on purpose") })
		add("hang", stage, 1, func() error { select {} })
		add("poison", stage, 1, func() error { return &cuda.Error{Func: "cudaMemcpy", Code: cudaerr.IllegalAddress} })
	}
	// A burst is prepared only after every spread comparison has been opened.
	for x := range 8 {
		p.Add(Case{Axes: []Axis{{Key: "fault", Value: "none"}}, X: ByCount("burst", x), Prepare: func(*Env) (Trial, error) {
			spreadOpened = true
			return Trial{Run: well, Verify: well}, nil
		}})
	}
}

var spreadStages = []string{"open", "visit", "close", "release"}

// spreadOpened says, in a worker, that its visits have begun.
var spreadOpened bool

func TestAFaultInASpreadComparisonCostsItsOwnCaseOnly(t *testing.T) {
	for fault, kind := range map[string]result.FailureKind{"crash": result.Crashed, "hang": result.Hung, "poison": result.Errored} {
		for _, stage := range spreadStages {
			t.Run(fault+" at "+stage, func(t *testing.T) {
				t.Parallel()
				m := newMischief(t, "^Spread/fault=(none|once|"+fault+"/at="+stage+")")
				var progress []float64
				m.config.Progress = func(done float64) { progress = append(progress, done) }
				if kind == result.Hung {
					m.config.Timeout = time.Second
				}
				_, cases := m.run(t.Context())
				assert.True(t, slices.IsSorted(progress), "progress went back: %v", progress)

				faulty, once := "Spread/fault="+fault+"/at="+stage+"/x=1", "Spread/fault=once/at=open/x=2"
				for name, want := range map[string]result.FailureKind{faulty: kind, once: result.Errored} {
					require.NotNil(t, cases[name].Failure, name)
					assert.Equal(t, want, cases[name].Failure.Kind, name)
					delete(cases, name)
				}
				for name, c := range cases {
					require.Equal(t, result.OK, c.Status, name)
					assert.Len(t, c.Metrics[0].Processes, 2, name)
				}
			})
		}
	}
}
