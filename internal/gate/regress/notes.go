package regress

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// Note adds a sentence that a reader should see before the rows.
func (c *Comparison) Note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// annotate adds what a reader should know before trusting the rows.
func (c *Comparison) annotate(before, after *dataset.Set, pairs []*pair, options *Options) {
	if conflict := before.Target.Conflict(after.Target); conflict != "" {
		c.Note("This comparison was forced: %s.", conflict)
	}
	if why := before.Disturbance(); why != "" {
		c.Note("The old run was disturbed: %s.", why)
	}
	c.Notes = append(c.Notes, c.cautions(after)...)
	if missing := c.Count(Missing); missing > 0 && options.Strict && !options.AllowMissing {
		c.Note("This run lacks %s that the baseline has. Pass --allow-missing to allow that, or --accept to make this run the baseline.",
			units.Count(missing, "measurement"))
	}
	if before.Timing() != after.Timing() {
		c.Note("The timing method changed from %s to %s, so no time or rate counts as regressed or improved.", before.Timing(), after.Timing())
	}
	if change := c.ControlChange; change != nil && math.Abs(*change) > c.Threshold {
		if options.Interleaved && options.Control == nil {
			c.Note("The time of the control, which does no work on the device, changed by %s although A and B took turns.", units.Change(*change))
		} else {
			c.Note("The time of the control changed by %s, so the host's speed differed between the runs.", units.Change(*change))
		}
	}
	if names := dataset.HiddenInBoth(before, after); len(names) > 0 && !options.Interleaved {
		c.Note("Whether %s changed is not checked, since results do not save values that may be secret.", strings.Join(names, " or "))
	}
	if len(before.Failures) > 0 {
		c.Note("The old run had %s. Only failures of the new run count.", units.Count(len(before.Failures), "failure"))
	}
	c.noteEvidence(before, after, pairs, options)
	if len(before.Warnings)+len(after.Warnings) > 0 {
		c.Note("Part of the input was left out or is inconsistent. The warnings on standard error say which part.")
	}
	c.Warnings = options.Thresholds.Unused(len(c.Rows), func(i int) (string, string) { return c.Rows[i].Name, c.Rows[i].Unit })
	c.Notes = append(c.Notes, c.Warnings...)
}

// cautions returns the notes that hold with or without an old run.
func (c *Comparison) cautions(run *dataset.Set) []string {
	var notes []string
	if c.Undecided != "" {
		notes = append(notes, prose.Sentence(c.Undecided))
	}
	if why := run.Disturbance(); why != "" {
		notes = append(notes, "The new run was disturbed: "+why+".")
	} else if run.Unwatched {
		notes = append(notes, "Whether other processes used the device is unknown, since NVML did not list them.")
	}
	return notes
}

func count(pairs []*pair, counts func(*pair) bool) int {
	n := 0
	for _, p := range pairs {
		if counts(p) {
			n++
		}
	}
	return n
}

func (c *Comparison) noteEvidence(before, after *dataset.Set, pairs []*pair, options *Options) {
	if tooFew := count(pairs, func(p *pair) bool { return p.Reason == TooFew }); tooFew > 0 && c.Undecided == "" {
		c.Note("%d of %d measurements have too few values to show a regression: %s.", tooFew, len(pairs), moreRuns(before, after, pairs, options))
	}
	if weak := count(pairs, func(p *pair) bool { return p.NewSeries.Spread != nil }); weak > 0 {
		c.Note("In %d of %d measurements the new run is one process, so the noise between processes is assumed and not measured. "+
			"To measure it, give a folder with a file for each of six processes.", weak, len(pairs))
	}
	if (!before.Independent || !after.Independent) && slices.ContainsFunc(pairs, func(p *pair) bool { return len(p.NewSeries.Values) > 1 }) {
		c.Note("Each repeat in the input counts as one value. Repeats within one process, as with go test -count, understate the noise: " +
			"to avoid that, give a folder with a file for each process.")
	}
}
