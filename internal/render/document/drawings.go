package document

import (
	"slices"

	"gpubench/internal/parallel"
)

// drawings holds the SVG of plots, so that fitting a page draws each of them once.
type drawings map[*Plot]string

// add draws the plots that it does not hold yet.
func (d drawings) add(plots []*Plot) {
	plots = slices.DeleteFunc(plots, func(p *Plot) bool { return d[p] != "" })
	images := make([]string, len(plots))
	parallel.Each(len(plots), func(i int) { images[i] = string(plots[i].SVG()) })
	for i, p := range plots {
		d[p] = images[i]
	}
}
