package reports

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// problem is the cases that failed, or were skipped, for one reason.
type problem struct {
	Failed bool
	// Heading counts the cases, and names the runs if there are several.
	Heading string
	Reason  string
	// Names lists the cases, with a sweep's points on one line.
	Names []string
	// Output is the end of what a worker printed. It may hold a secret, so only text shows it.
	Output []string
}

func (p problem) line() string { return p.Heading + ": " + p.Reason }

// fold names every case, and is open if they failed.
func (p problem) fold() document.Fold {
	f := document.Fold{Summary: p.line(), Open: p.Failed, Blocks: []document.Block{document.Code(p.Names)}}
	if p.Failed {
		f.Tone = table.Bad
	}
	return f
}

func (p problem) printed() document.Facts {
	facts := make(document.Facts, len(p.Output))
	for i, line := range p.Output {
		facts[i].Text = line
	}
	if len(facts) > 0 {
		facts[0].Label = "its output"
	}
	return facts
}

// numerals matches numbers that stand alone, and not those inside a name such as sm_90.
var numerals = regexp.MustCompile(`\b(?:0x[0-9a-f]+|\d+(?:\.\d+)?)(?: ?(?:[KMG]i)?B)?\b`)

// problems groups the cases that have no figures, failures first. Reasons that
// differ only in their numbers, such as a size or an offset, count as one.
func (r *report) problems() []problem {
	type key struct {
		failed bool
		shape  string
	}
	type group struct {
		first  *result.Case
		varies bool
		runs   groups[string, struct{}]
		cases  groups[string, *result.Case]
	}
	var found groups[key, group]
	for _, run := range r.runs {
		for i := range run.Cases {
			c := &run.Cases[i]
			if run.summaries[i] != nil {
				continue
			}
			g := found.at(key{c.Status == result.Failed, numerals.ReplaceAllString(reason(c), "0")})
			g.first = cmp.Or(g.first, c)
			g.varies = g.varies || reason(c) != reason(g.first)
			g.runs.at(run.name)
			*g.cases.at(c.Name) = c
		}
	}
	var problems []problem
	for k, g := range found.all() {
		p := problem{Failed: k.failed, Reason: reason(g.first), Names: foldNames(&g.cases)}
		p.Heading = units.Count(len(g.cases.keys), "case") + " skipped"
		if k.failed {
			p.Heading = units.Count(len(g.cases.keys), "case") + " failed"
		}
		if len(g.runs.keys) < len(r.runs) {
			p.Heading += " in " + prose.Some(g.runs.keys, 4)
		}
		if g.varies {
			p.Reason += " (this is the first case's reason; the others differ only in their numbers)"
		}
		if f := g.first.Failure; f != nil {
			p.Output = lastLines(f.Output, 8)
		}
		problems = append(problems, p)
	}
	slices.SortStableFunc(problems, func(a, b problem) int { return trueFirst(a.Failed, b.Failed) })
	return problems
}

// reason says why a case has no figures.
func reason(c *result.Case) string {
	if c.Failure != nil {
		return failureText(c.Failure)
	}
	return safe.Clip(cmp.Or(c.Reason, "no sample was taken"), maxText)
}

// failureText is the failure's message, with whichever particulars it leaves out.
func failureText(f *result.Failure) string {
	text := cmp.Or(f.Message, string(f.Kind), "failed")
	for _, fact := range []string{f.Call, f.Error} {
		if !strings.Contains(text, fact) {
			text += "; " + fact
		}
	}
	if f.Offset != nil && !strings.Contains(text, fmt.Sprint(*f.Offset)) {
		text += fmt.Sprintf("; first wrong byte at offset %d", *f.Offset)
	}
	return safe.Clip(text, maxText)
}

// foldNames writes the points of one sweep as a shell would: "Copy/size={4B,1KiB}".
func foldNames(cases *groups[string, *result.Case]) []string {
	var sweeps groups[string, []string]
	for name, c := range cases.all() {
		cut := len(name)
		if (*c).X.Key != "" {
			cut = strings.LastIndex(name, "=") + 1
		}
		ends := sweeps.at(name[:cut])
		*ends = append(*ends, name[cut:])
	}
	var names []string
	for stem, ends := range sweeps.all() {
		points := *ends
		if len(points) > 6 {
			points = []string{points[0], points[1], "…", points[len(points)-1]}
		}
		if name := strings.Join(points, ","); len(points) > 1 {
			stem += "{" + name + "}"
		} else {
			stem += name
		}
		names = append(names, safe.Clip(stem, 200))
	}
	return names
}

func lastLines(output string, limit int) []string {
	var lines []string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, safe.Clip(line, 200))
		}
	}
	return lines[max(0, len(lines)-limit):]
}
