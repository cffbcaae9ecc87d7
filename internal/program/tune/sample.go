package tune

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/trace"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// Verdicts are looked at where the median's interval first sheds an outlier:
// after 6, 9, 12 and 15 rounds.
const (
	roundsPerLook = 3
	maxRounds     = 15
)

// baseline is what the original does.
type baseline struct {
	// first is left out of the times: it filled the caches of files and of the JIT.
	first *trace.Report
	runs  []*trace.Report
	// uploads has the bytes of each table that never changed, and host what trace found outside the kernels.
	uploads map[string]string
	host    []finding.Finding
}

func (b baseline) all() []*trace.Report { return append([]*trace.Report{b.first}, b.runs...) }

// pair is a variant's process, and the original's of the same round.
type pair struct{ before, after *trace.Report }

func (t *tuner) warmUp(ctx context.Context) error {
	var err error
	if t.baseline.first, err = t.run(ctx, t.original); err != nil {
		if !isRefusal(err) && len(t.original.blocked) == 0 {
			err = fmt.Errorf("%w: it runs in a copy of the current folder, or of --root, with the arguments after --", err)
		}
		t.original.drop(err)
		return t.original.err()
	}
	return nil
}

// sample runs the builds in turns with the original, each until its verdict is clear or it
// has lost to a rival. Every other round goes backwards, so that drift favours none.
func (t *tuner) sample(ctx context.Context) error {
	for round := 1; ; round++ {
		// A build that has lost comes back if its rival's results turn out to be wrong.
		open := slices.DeleteFunc(slices.Clone(t.variants), func(b *build) bool { return b.status != "" || b.argv == nil || b.hasLost() })
		if len(open) == 0 {
			return ctx.Err()
		}
		t.sayRound(round, len(open))
		turns := append([]*build{t.original}, open...)
		if round%2 == 0 {
			slices.Reverse(turns)
		}
		if err := t.round(ctx, turns); err != nil {
			return err
		}
		for _, b := range open {
			if b.status == "" && len(b.pairs) >= stat.MinForInterval && len(b.pairs)%roundsPerLook == 0 {
				t.look(b)
			}
		}
	}
}

func (t *tuner) look(b *build) {
	t.judge(b)
	switch {
	case b.timed() && !b.clear() && len(b.pairs) < maxRounds:
		b.status = ""
	case b.status == Measured:
		t.say("With %s, the kernels are %s", b.name, b.total)
	case b.status == Unverified:
		t.say("With %s, the kernels are %s, but the results are unverified", b.name, b.total)
	}
}

func (t *tuner) sayRound(round, variants int) {
	const quiet = 3 * time.Second
	switch left := time.Duration(t.baseline.first.WallNS) * time.Duration((stat.MinForInterval-round+1)*(variants+1)); {
	case round > 1 && time.Since(t.lastSaid) < quiet:
	case left > 0:
		t.say("Round %d of at least %d, the original and %s in turns: about %s left",
			round, stat.MinForInterval, units.Count(variants, "variant"), max(left.Round(time.Second), time.Second))
	default:
		t.say("Round %d of at most %d, for %s with no clear verdict yet", round, maxRounds, units.Count(variants, "variant"))
	}
}

func (t *tuner) round(ctx context.Context, turns []*build) error {
	runs := map[*build]*trace.Report{}
	defer func() {
		for b, run := range runs {
			if b == t.original {
				t.baseline.runs = append(t.baseline.runs, run)
			} else if runs[t.original] != nil {
				b.pairs = append(b.pairs, pair{runs[t.original], run})
			}
		}
	}()
	for _, b := range turns {
		run, err := t.run(ctx, b)
		switch {
		case err == nil:
			runs[b] = run
		case ctx.Err() != nil:
			return ctx.Err()
		case b == t.original:
			return fmt.Errorf("on a repeat, the original %w", err)
		default:
			b.drop(err)
		}
	}
	return nil
}
