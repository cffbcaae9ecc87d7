package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/program/tune/source"
	"gpubench/internal/stat"
)

// search tries each edit and the user's variants, and last the best edits together.
func (t *tuner) search(ctx context.Context) error {
	next := t.plan()
	for _, v := range t.Variants {
		b := t.newBuild(v.Name)
		b.flags = v.Flags
		next = append(next, b)
	}
	t.variants = slices.Clone(next)
	// As many are built as can be at once, and then timed, so that the first verdict comes early.
	for size := t.builder.firstBatch(); len(next) > 0; size = len(next) {
		size = min(size, len(next))
		if err := t.try(ctx, next[:size]); err != nil {
			return err
		}
		next = next[size:]
	}
	if err := t.combine(ctx); err != nil {
		return err
	}
	// compare and gate read the original's times, whether or not anything was tried beside it.
	for len(t.baseline.runs) < stat.MinForInterval {
		if err := t.round(ctx, []*build{t.original}); err != nil {
			return err
		}
	}
	t.traceHost(ctx)
	return nil
}

func (t *tuner) try(ctx context.Context, builds []*build) error {
	t.compileAll(ctx, builds)
	t.dropNeedless(builds)
	return t.sample(ctx)
}

// combine makes each symbol's best edit in one build.
func (t *tuner) combine(ctx context.Context) error {
	var winners []*build
	for _, c := range t.candidates {
		if b := c.best(false); b != nil {
			winners = append(winners, b)
		}
	}
	if len(winners) < 2 {
		t.together = cmp.Or(winners...)
		return nil
	}
	var titles []string
	var steps []source.Edit
	t.together = t.newBuild("")
	for _, b := range winners {
		titles, steps = append(titles, b.name), append(steps, b.trials[0].steps...)
		t.together.trials = append(t.together.trials, b.trials[0])
	}
	t.together.name = strings.Join(titles, "; ")
	t.variants = append(t.variants, t.together)
	if err := t.edit(t.together, steps...); err != nil {
		t.together.drop(fmt.Errorf("cannot be written, since after one edit %w", err))
		return ctx.Err()
	}
	return t.try(ctx, []*build{t.together})
}
