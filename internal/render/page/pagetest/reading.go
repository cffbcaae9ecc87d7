package pagetest

import (
	_ "embed" // the checks
	"encoding/csv"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

//go:embed reading.js
var checks string

// check runs a function of reading.js with everything unfolded, and returns the faults that it lists.
func (p *Page) check(name string) (faults []string) {
	for _, fault := range p.MustEval(`() => {
		document.querySelectorAll("details").forEach((details) => { details.open = true; });
		` + checks + `
		return ` + name + `();
	}`).Arr() {
		faults = append(faults, fault.Str())
	}
	return faults
}

// SmallText lists the sizes under 12 pixels at which text is drawn, each with an example.
func (p *Page) SmallText() []string { return p.check("smallText") }

// BrokenNames lists the file names, flags and parts of case names that are split over
// two lines, though one would hold them.
func (p *Page) BrokenNames() []string { return p.check("brokenNames") }

// AmbiguousLinks lists the words that lead to more than one place.
func (p *Page) AmbiguousLinks() []string { return p.check("ambiguousLinks") }

// Downloads presses every CSV button, and returns the records of each file by its name,
// without saving any. It fails the test if two files share a name.
func (p *Page) Downloads(t testing.TB) map[string][][]string {
	t.Helper()
	files := map[string][][]string{}
	for _, file := range p.MustEval(`() => {` + checks + `return downloads(); }`).Arr() {
		name := file.Get("name").Str()
		records, err := csv.NewReader(strings.NewReader(file.Get("text").Str())).ReadAll()
		require.NoError(t, err, name)
		assert.Nil(t, files[name], "two downloads are called %s", name)
		files[name] = records
	}
	return files
}

// AssertReadable asserts what must hold of every page, at the window's present width.
func (p *Page) AssertReadable(t testing.TB) {
	t.Helper()
	assert.Zero(t, p.Overhang(), "sideways scroll")
	assert.Empty(t, p.SmallText(), "small text")
	assert.Empty(t, p.BrokenNames(), "broken names")
	assert.Empty(t, p.AmbiguousLinks(), "ambiguous links")
}

// FocusIsCovered presses Shift+Tab to reach the first element that matches a selector, when
// that lies so many pixels from the top of the window. It reports whether something then hides it.
func (p *Page) FocusIsCovered(t testing.TB, selector string, top int) bool {
	t.Helper()
	p.MustEval(`(selector) => document.querySelector(selector).focus()`, selector)
	require.NoError(t, p.Keyboard.Type(input.Tab))
	p.MustEval(`(selector, top) => scrollBy(0, document.querySelector(selector).getBoundingClientRect().top - top)`, selector, top)
	require.NoError(t, p.KeyActions().Press(input.ShiftLeft).Type(input.Tab).Do())
	require.True(t, p.MustEval(`(selector) => document.activeElement === document.querySelector(selector)`, selector).Bool())
	return p.MustEval(`() => {
		const box = document.activeElement.getClientRects()[0];
		return !document.activeElement.contains(document.elementFromPoint(box.left + box.width / 2, box.top + 2));
	}`).Bool()
}
