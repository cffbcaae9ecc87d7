package regress

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gpubench/internal/gate/dataset"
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
		c.Note("The run lacks %s of the baseline. Allow that with --allow-missing, or retire them with --accept.", units.Count(missing, "row"))
	}
	if before.Timing() != after.Timing() {
		c.Note("The timing method changed from %s to %s, so no time or rate counts as regressed or improved.", before.Timing(), after.Timing())
	}
	if change := c.ControlChange; change != nil && math.Abs(*change) > c.Threshold {
		if options.Interleaved && options.Control == nil {
			c.Note("The host-only control changed by %s although the runs were interleaved.", Signed(*change))
		} else {
			c.Note("The control changed by %s, so the machine's own speed changed.", Signed(*change))
		}
	}
	if names := dataset.HiddenInBoth(before, after); len(names) > 0 && !options.Interleaved {
		c.Note("Whether %s changed is not checked, since the runs do not save such values.", strings.Join(names, " or "))
	}
	if len(before.Failures) > 0 {
		c.Note("The old run had %s, which cannot fail the gate.", units.Count(len(before.Failures), "failure"))
	}
	c.noteEvidence(before, after, pairs, options)
	if len(before.Warnings)+len(after.Warnings) > 0 {
		c.Note("Some of the input was left out or does not agree, and the warnings say which.")
	}
	c.Warnings = options.Thresholds.Unused(len(c.Rows), func(i int) (string, string) { return c.Rows[i].Name, c.Rows[i].Unit })
	c.Notes = append(c.Notes, c.Warnings...)
}

// cautions returns the notes that hold with or without an old run.
func (c *Comparison) cautions(run *dataset.Set) []string {
	var notes []string
	if c.Undecided != "" {
		notes = append(notes, sentence(c.Undecided))
	}
	if why := run.Disturbance(); why != "" {
		notes = append(notes, "The new run was disturbed: "+why+".")
	} else if run.Unwatched {
		notes = append(notes, "Whether other processes used the device is unknown, since NVML did not list them.")
	}
	return notes
}

func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] + "." }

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
		c.Note("%d of %d rows have too few runs to fail the gate: %s.", tooFew, len(pairs), moreRuns(before, after, pairs, options))
	}
	if weak := count(pairs, func(p *pair) bool { return p.NewSeries.Spread != nil }); weak > 0 {
		c.Note("In %d of %d rows the new run is one process, so the noise between processes is assumed and not measured. "+
			"To measure it, give a folder with a file for each of six processes.", weak, len(pairs))
	}
	if (!before.Independent || !after.Independent) && slices.ContainsFunc(pairs, func(p *pair) bool { return len(p.NewSeries.Values) > 1 }) {
		c.Note("Each repeat in the input is one observation. Repeats that share a process, as those of -count usually do, understate the noise.")
	}
}
