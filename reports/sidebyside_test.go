package reports

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/testing/synthetic"
)

func TestAPictureNamesOnlyTheRunsThatItDraws(t *testing.T) {
	whole, part := synthetic.Small(1), synthetic.Small(2)
	whole.Emulated, part.Environment.Devices[0].Name = false, "Other device"
	part.Cases = slices.Clone(part.Cases[:len(part.Cases)/2])
	counts := map[bool]int{}
	for _, p := range galleryOf(t, whole, part).all {
		// Only a legend or a row has the run's own mark.
		drawn := strings.Contains(string(p.SVG()), "[emulated]")
		counts[drawn]++
		assert.Equal(t, drawn, strings.Contains(p.Source, "Other device"), p.file)
		assert.Equal(t, drawn, strings.Contains(p.Badge, "emulated"), p.file)
	}
	assert.Len(t, counts, 2, "some pictures draw both runs, and some do not")
}
