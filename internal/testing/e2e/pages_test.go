package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/render/page/pagetest"
	"gpubench/internal/testing/testenv"
)

// reader is someone with a page of real results in Chromium.
type reader struct {
	*pagetest.Page
	t *testing.T
}

func (r reader) waitFor(what string, condition func() bool) {
	r.t.Helper()
	require.Eventually(r.t, condition, 15*time.Second, 10*time.Millisecond, what)
}

func (r reader) top() int { return r.MustEval(`() => Math.round(scrollY)`).Int() }

// settle waits as a reader would. Chromium scrolls in a later frame than the one
// in which it navigates, and that scroll would undo the next step's.
func (r reader) settle() {
	r.MustEval(`async () => { for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame); }`)
}

// follow clicks a link, sees what it leads to, and returns where the link was.
func (r reader) follow(link, target string) (top int) {
	r.t.Helper()
	top = r.MustEval(`(selector) => {
		const link = document.querySelector(selector);
		link.scrollIntoView({ block: "center" });
		const top = Math.round(scrollY);
		link.click();
		return top;
	}`, link).Int()
	r.settle()
	r.waitFor(target+" is in view", func() bool { return r.InView(target) })
	return top
}

func (r reader) back(top int) {
	r.t.Helper()
	r.MustEval(`() => new Promise((done) => { addEventListener("popstate", () => done(), { once: true }); history.back(); })`)
	r.settle()
	r.waitFor("Back returns to where the reader was", func() bool { return r.top() == top })
}

// search types a query, and returns the text of each element that matches a selector and is then shown.
func (r reader) search(query, selector string) (texts []string) {
	box := r.MustElement("nav input")
	r.MustEval(`() => { const box = document.querySelector("nav input"); box.focus(); box.select(); }`)
	if r.Keyboard.MustType(input.Backspace); query != "" {
		r.MustInsertText(query)
	}
	require.Equal(r.t, query, box.MustProperty("value").Str())
	return r.shown(selector)
}

func (r reader) shown(selector string) (texts []string) {
	for _, text := range r.MustEval(`(selector) => [...document.querySelectorAll(selector)]
		.filter((node) => node.checkVisibility()).map((node) => node.ariaLabel ?? node.textContent)`, selector).Arr() {
		texts = append(texts, text.Str())
	}
	return texts
}

// atBothWidths also checks that nothing is clipped or hard to read.
func (r reader) atBothWidths(html string, read func()) {
	for _, width := range []int{pagetest.PhoneWidth, pagetest.DeskWidth} {
		r.Resize(r.t, width)
		r.Show(r.t, []byte(html))
		read()
		assert.Empty(r.t, r.Clipped(), width)
		r.AssertReadable(r.t)
	}
}

func TestPagesOfAnH100InChromium(t *testing.T) {
	p := pagetest.Open(t, nil)
	h100 := func(name string) string { return testenv.H100(t, name) }
	t.Run("report", func(t *testing.T) {
		readReport(reader{p, t}, Gpubench(t, "report", h100("costs"), "--format", "html").Stdout)
	})
	t.Run("side by side", func(t *testing.T) {
		readSideBySide(reader{p, t}, Gpubench(t, "report", h100("costs"), h100("opencl"), "--format", "html").Stdout)
	})
	t.Run("fleet", func(t *testing.T) { readFleet(reader{p, t}) })
	t.Run("comparison", func(t *testing.T) {
		readComparison(reader{p, t}, Gpubench(t, "compare", h100("repeat-1"), h100("symbol-plus-1000ns"), "--format", "html").Stdout)
	})
	t.Run("history", func(t *testing.T) {
		dir := t.TempDir()
		require.Zero(t, Gpubench(t, "history", "add", "--dir", dir, h100("repeat-1"), h100("repeat-2"), h100("symbol-plus-1000ns")).Status)
		readHistory(reader{p, t}, Gpubench(t, "history", "show", "--dir", dir, "--format", "html").Stdout)
	})
	assert.Empty(t, p.Faults())

	p.MustEval(`() => { document.querySelector("h1").style.width = "2000px"; }`)
	assert.NotEmpty(t, p.Clipped(), "the check can fail")
}

func readReport(r reader, html string) {
	t := r.t
	assert.Less(t, len(html), 2_000_000)
	r.atBothWidths(html, func() {
		assert.Empty(t, r.MustEval(`() => [...document.querySelectorAll("a")].map((a) => a.hash).filter((id) => document.querySelectorAll("[id='" + id.slice(1) + "']").length !== 1)`).Arr(), "broken links")
		assert.Empty(t, r.shown(".answer:not(:has(svg)), .answer:not(:has(a[href^='#table']))"), "answers without a picture or a table")
		assert.Empty(t, r.shown(".answer:not(#const-vs-global, :has(a[href^='#plot']))"), "answers without a link to a plot; that on reads links to tables of ratios")
		assert.Regexp(t, `^Parameters: For a kernel`, r.texts(".contents li:last-child")[0])
		assertFirstScreen(r)
		r.back(r.follow(".contents li:last-child a", "#update"))
		atAnswer := r.follow("#const-cache a[href^='#table']", "#table-read-latency")
		r.MustEval(`() => scrollBy(0, 1500)`)
		assert.True(t, r.InView("#table-read-latency th.m"), "the header stays in view")
		assert.True(t, r.InView("nav"))
		atTable := r.follow("#table-read-latency a[href='#const-cache']", "#const-cache")
		r.back(atTable)
		r.back(atAnswer)
		r.follow("#symbol-vs-memcpy a[href^='#plot']", "#plot-copy-upload")
		r.follow("#plot-copy-upload a", "#symbol-vs-memcpy")

		found := r.search("64 KiB pinned upload", "td small")
		assert.Contains(t, found, "Copy/call=cudaMemcpyToSymbol/from=pinned/to=constant/mode=sync/until=done/size=64KiB")
		for _, name := range found {
			assert.Regexp(t, `from=pinned/.*size=64KiB$`, name)
		}
		assert.Contains(t, r.MustElement("nav output").MustText(), fmt.Sprint(len(found), " rows"))
		assert.Equal(t, found, r.search("64kb pinned upload", "td small"))
		assert.Equal(t, found[:1], r.search(found[0], "td small"), "a case's name finds that case")
		assert.Empty(t, r.search("no such words", "tr, .answer"))

		found = r.search("4 KiB pageable upload completion", "td small")
		r.back(r.follow("#table-copy-upload a[href='#symbol-vs-memcpy']", "#symbol-vs-memcpy"))
		r.waitFor("Back takes the search up again", func() bool { return assert.ObjectsAreEqual(found, r.shown("td small")) })
		assertSearchUnderstands(r)
		assert.NotEmpty(t, r.search("", ".answer"))
		assertReadsLeadToTheirRatios(r)
		assertBimodalCasesAreNamed(r)
		assertFocusIsSeen(r, "#first-call a", "#table-copy-upload .csv", "#case-names summary")
	})

	name, rows := r.Download(t, "#table-copy-upload")
	assert.Equal(t, "table-copy-upload.csv", name)
	assert.Equal(t, []string{"size (B)", "label", "case", "median (ns/op)", "low (ns/op)", "high (ns/op)"}, rows[0][:6])
	assert.Regexp(t, `^4096,cudaMemcpyToSymbol to __constant__,Copy/\S+size=4KiB,80\d\d[.\d]*,78\d\d[.\d]*,82\d\d[.\d]*$`, strings.Join(rows[11][:6], ","))
}

const slowedCase = "Copy/call=cudaMemcpyToSymbol/from=pageable/to=constant/mode=sync/until=return/size=4B"

func readComparison(r reader, html string) {
	r.atBothWidths(html, func() {
		assert.Equal(r.t, []string{slowedCase, "+38.6%"}, r.search(slowedCase, "td.k, td.m"))
		assert.True(r.t, r.InView("tbody tr:not([hidden]) .m"))
		assert.Equal(r.t, []string{"to=lookup"}, r.search("to=lookup", "#case-names dt"))
		r.search("", "tr")
	})
	_, rows := r.Download(r.t, ".table")
	assert.Equal(r.t, []string{slowedCase, "2723.5", "ns/op", "3776", "ns/op", "+38.6%"}, rows[3][:6], "a spreadsheet gets the change as a number")
	r.Resize(r.t, 1920)
	assert.Empty(r.t, r.Clipped())
}

func readHistory(r reader, html string) {
	r.atBothWidths(html, func() {
		assert.Contains(r.t, r.MustElement(".lede").MustText(), "an unconfirmed step in 21 measurements")
		row := r.search(slowedCase, "#index td")
		require.Len(r.t, row, 6)
		assert.Equal(r.t, []string{slowedCase, "2.72 µs/op", "3.78 µs/op", "+38.6%", "3", "unconfirmed step"}, row)
		assert.Len(r.t, r.shown("svg"), 1)
		r.back(r.follow("#index tr:not([hidden]) a", ".plot:target"))
		assert.Equal(r.t, []string{"to=lookup"}, r.search("to=lookup", "#case-names dt"))
		r.search("", "tr")
		assertFocusIsSeen(r, "#index tbody tr:nth-child(40) a")
	})
}
