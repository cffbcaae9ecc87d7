package reports

import (
	"gpubench/internal/answer"
	"gpubench/internal/render/chart"
)

func styleOf(pen answer.Pen) chart.Style { return chart.Style(pen.Colour + pen.Dashes*chart.Colours) }

func (g *gallery) style(s *sheet, a *arm) chart.Style {
	pen, fixed := answer.PenOf(s.series, a.id)
	if fixed {
		return styleOf(pen)
	}
	return g.styles[a.id]
}

// armStyles gives each arm one style for the whole report, which no arm beside it in a plot has.
func armStyles(r *report) map[string]chart.Style {
	styles := map[string]chart.Style{}
	var panels groups[string, []*panel]
	for _, e := range r.entries {
		if e != e.arm.entries[0] {
			continue
		}
		pen, fixed := answer.PenOf("", e.arm.id)
		if fixed {
			styles[e.arm.id] = styleOf(pen)
			continue
		}
		in := panels.at(e.arm.id)
		*in = append(*in, e.panel)
	}
	for id, in := range panels.all() {
		styles[id] = freeStyle(*in, styles)
	}
	return styles
}

// freeStyle returns the first style that no arm of the panels has yet.
func freeStyle(panels []*panel, styles map[string]chart.Style) chart.Style {
	// Arms past a plot's limit are not drawn, and need no style of their own.
	const maxDrawn = 3 * chart.Colours
	taken := map[chart.Style]bool{}
	for _, p := range panels {
		for _, other := range p.arms[:min(len(p.arms), maxDrawn)] {
			style, styled := styles[other.id]
			if styled {
				taken[style] = true
			}
		}
	}
	var free chart.Style
	for taken[free] {
		free++
	}
	return free
}
