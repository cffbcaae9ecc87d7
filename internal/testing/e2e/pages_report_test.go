package e2e

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/render/page/pagetest"
)

// texts returns the text of each element that matches a selector, folded or not.
func (r reader) texts(selector string) (texts []string) {
	for _, text := range r.MustEval(`(selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent)`, selector).Arr() {
		texts = append(texts, text.Str())
	}
	return texts
}

// assertFirstScreen wants the first answer's result, and at least the top of its plot, without scrolling.
func assertFirstScreen(r reader) {
	const plotTop = 120
	box := func(selector, edge string) int {
		return r.MustEval(`(selector, edge) => Math.round(document.querySelector(selector).getBoundingClientRect()[edge])`, selector, edge).Int()
	}
	require.Zero(r.t, r.top())
	assert.Less(r.t, box(".answer .headline", "bottom"), pagetest.Height)
	assert.Less(r.t, box(".answer svg", "top")+plotTop, pagetest.Height)
}

// finds returns the names of the cases that a search leaves, and the ids of the answers. It
// sets the box's value, which is several times quicker than typing.
func (r reader) finds(query string) (found []string) {
	for _, name := range r.MustEval(`(value) => {
		Object.assign(document.querySelector("nav input"), { value }).dispatchEvent(new Event("input"));
		return [...document.querySelectorAll(".answer.found, .found tr:not([hidden]) small")].map((node) => node.id || node.textContent);
	}`, query).Arr() {
		found = append(found, name.Str())
	}
	return found
}

func assertSearchUnderstands(r reader) {
	for _, test := range []struct {
		spellings []string
		// Some case that is found matches wanted, and none matches unwanted.
		wanted, unwanted string
	}{
		{[]string{"256 B", "256 bytes", "256B", "256-byte", "0.25 KiB"}, `^Copy/.*size=256B$`, `^Copy/.*size=\d+KiB$`},
		{[]string{"64 KiB pinned", "65536 pinned", "page-locked 64k", "65,536 bytes, page locked"}, `from=pinned/.*size=64KiB$`, `from=pageable|size=4KiB`},
		{[]string{"H2D", "HtoD", "host to device", "uploads"}, `^Copy/.*from=pinned`, `^Copy/.*from=(buffer|constant)`},
		{[]string{"D2H", "device-to-host", "download"}, `to=pageable`, `from=pageable`},
		{[]string{"D2D", "device to device"}, `from=buffer/to=constant`, `pageable`},
		{[]string{"kernel parameters", "kernel arguments", "Kernel args"}, `^Update/way=params`, `^Copy/`},
		{[]string{"from=pinned sync"}, `mode=sync`, `Async/|from=pageable`},
	} {
		first := r.finds(test.spellings[0])
		assert.True(r.t, slices.ContainsFunc(first, regexp.MustCompile(test.wanted).MatchString), test.spellings[0])
		assert.False(r.t, slices.ContainsFunc(first, regexp.MustCompile(test.unwanted).MatchString), test.spellings[0])
		for _, spelling := range test.spellings[1:] {
			assert.Equal(r.t, first, r.finds(spelling), spelling)
		}
	}

	assert.Contains(r.t, r.finds("256 bytes"), "const-vs-global")
	detail := r.texts("#first-call details li")[0]
	assert.Contains(r.t, r.finds(detail), "first-call", "a sentence of an answer finds it")
	assert.Contains(r.t, r.shown("#first-call li"), detail, "and is unfolded")
	r.finds("to=lookup")
	assert.Equal(r.t, []string{"to=lookup"}, r.shown("#case-names dt"), "a part of a name finds its meaning")
}

// assertReadsLeadToTheirRatios wants every ratio in the rules for reads in a table that the answer links to.
func assertReadsLeadToTheirRatios(r reader) {
	var linked []string
	for _, link := range r.MustElements("#const-vs-global a[href^='#table']") {
		linked = append(linked, r.texts(link.MustProperty("hash").Str()+" td.m")...)
	}
	quoted := regexp.MustCompile(`[\d.]+×`).FindAllString(strings.Join(r.texts("#const-vs-global td"), " "), -1)
	require.NotEmpty(r.t, quoted)
	assert.Subset(r.t, linked, quoted)
}

func assertBimodalCasesAreNamed(r reader) {
	flagged := r.finds("bimodal")
	warnings := strings.Join(r.shown("#warnings li"), " ")
	r.finds("")
	require.NotEmpty(r.t, flagged)
	for _, name := range flagged {
		assert.Contains(r.t, warnings, name)
	}
}

// assertFocusIsSeen tabs back to elements that lie under the menu, and under a table's header.
func assertFocusIsSeen(r reader, selectors ...string) {
	r.Overhang() // unfolds everything
	for _, selector := range selectors {
		for _, top := range []int{10, 50} {
			assert.False(r.t, r.FocusIsCovered(r.t, selector, top), "%s at %d pixels", selector, top)
		}
	}
}

// readSideBySide has a CUDA run and an OpenCL one, which word some questions differently and share few cases.
func readSideBySide(r reader, html string) {
	t := r.t
	r.atBothWidths(html, func() {
		assertFirstScreen(r)
		require.Len(t, r.texts(".answer[id^='symbol-vs-memcpy']"), 2)
		assert.Subset(t, r.texts("#table-read-caches td"), []string{"256 B", "2 KiB", "64 B"}, "the sizes of the caches and their lines")
	})

	drawsOne := 0
	for _, plot := range r.MustEval(`() => [...document.querySelectorAll(".plot svg")]
		.map((svg) => [svg.ariaLabel, [...svg.querySelectorAll(".t")].map((text) => text.textContent).join("\n")])`).Arr() {
		source, legend := plot.Arr()[0].Str(), plot.Arr()[1].Str()
		assert.Equal(t, strings.Contains(legend, ", opencl"), strings.Contains(source, "opencl back end"), source)
		if !strings.Contains(legend, ", opencl") {
			drawsOne++
		}
	}
	assert.Positive(t, drawsOne)
	assertPlainNumbers(r)
}

// assertPlainNumbers also checks that no two downloads share a name.
func assertPlainNumbers(r reader) {
	quantity, numbers := regexp.MustCompile(`^[+-]?[\d.]+ ?(×|[nµm]?s|[KM]iB|B)( ±\d+%)?$`), 0
	for name, records := range r.Downloads(r.t) {
		for _, field := range slices.Concat(records[1:]...) {
			if _, err := strconv.ParseFloat(field, 64); err == nil {
				numbers++
			} else if name != "table-environment.csv" && quantity.MatchString(field) {
				assert.Fail(r.t, "a quantity is text", "%q in %s", field, name)
			}
		}
	}
	assert.Positive(r.t, numbers)
}
