package compat

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/synthetic"
	"gpubench/internal/testing/testenv"
)

// plans returns the cases of a default, a quick and a full run. A released case
// may leave the default run, so long as one of the three has it.
func plans(t *testing.T, config bench.Config) []result.Case {
	t.Helper()
	var cases []result.Case
	for _, mode := range []struct{ quick, full bool }{{}, {quick: true}, {full: true}} {
		config.Quick, config.Full = mode.quick, mode.full
		session, err := bench.Start(t.Context(), config)
		require.NoError(t, err)
		cases = append(cases, session.Planned().Cases...)
		session.Finish(t.Context())
	}
	return cases
}

func TestCasesAndTheirIDs(t *testing.T) {
	t.Parallel()
	cases, ids := names{}, names{}
	for _, c := range plans(t, bench.Config{Backend: "emu"}) {
		cases.add(c.Name)
		ids.add("series", c.Series)
		ids.add("series", c.Series, "arm", c.Arm)
		if c.Panel != "" {
			ids.add("series", c.Series, "panel", c.Panel)
		}
		for _, m := range c.Metrics {
			ids.add("series", c.Series, "unit", m.Unit)
		}
	}
	keeps(t, "cases", cases)
	keeps(t, "series", ids)
}

// On the other back ends, names carry other calls. Their sizes follow the device, and are left out.
func TestCasesOfOtherBackEnds(t *testing.T) {
	size := regexp.MustCompile(`/size=\w+$`)
	for backend, provide := range map[string]func(t *testing.T){
		"driver": func(t *testing.T) { t.Setenv("LD_LIBRARY_PATH", filepath.Dir(standin.Driver(t))) },
		"opencl": func(t *testing.T) { testenv.UsePoCL(t) },
	} {
		t.Run(backend, func(t *testing.T) {
			provide(t)
			session, err := bench.Start(t.Context(), bench.Config{Backend: backend, Full: true})
			require.NoError(t, err)
			defer session.Finish(t.Context())
			cases := names{}
			for _, c := range session.Planned().Cases {
				cases.add(size.ReplaceAllString(c.Name, ""))
			}
			keeps(t, "cases-"+backend, cases)
		})
	}
}

func TestAnswerIDs(t *testing.T) {
	ids := names{}
	for _, a := range answer.All(synthetic.Small(1)) {
		ids.add(a.ID)
	}
	keeps(t, "answers", ids)
}
