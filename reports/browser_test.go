package reports

import (
	"slices"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/render/page/pagetest"
	"gpubench/internal/testing/synthetic"
)

const copyTable = "#experiment-1 .table"

// shown returns the text of one column of the Copy table's visible rows.
func shown(p *pagetest.Page, column int) (texts []string) {
	for _, cell := range p.MustEval(`(table, column) => [...document.querySelector(table).querySelectorAll("tbody tr")]
		.filter((row) => row.offsetHeight).map((row) => row.cells[column].firstChild.textContent)`, copyTable, column).Arr() {
		texts = append(texts, cell.Str())
	}
	return texts
}

func TestPageInChromium(t *testing.T) {
	p := pagetest.Open(t, []byte(written(t, HTML, synthetic.Small(1))))
	sizes := []string{"4 B", "4 B", "64 B", "64 B", "1 KiB", "1 KiB", "4 KiB", "4 KiB", "64 KiB", "64 KiB"}
	p.MustElement("#experiment-1 summary").MustClick()
	require.Equal(t, sizes, shown(p, 0))

	t.Run("sorts by value, and back", func(t *testing.T) {
		arms, falling := shown(p, 1), slices.Clone(sizes)
		slices.Reverse(falling)
		p.MustElement(copyTable + " th:nth-child(2) button").MustClick()
		assert.True(t, slices.IsSorted(shown(p, 1)))
		for _, want := range [][]string{sizes, falling, sizes} {
			p.MustElement(copyTable + " th button").MustClick()
			assert.Equal(t, want, shown(p, 0))
		}
		assert.Equal(t, arms, shown(p, 1))
	})
	t.Run("charts follow the scheme, but not on paper", func(t *testing.T) {
		ink := func(media, scheme string) string {
			require.NoError(t, proto.EmulationSetEmulatedMedia{Media: media,
				Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}.Call(p))
			return p.MustEval(`() => getComputedStyle(document.querySelector("svg text")).fill`).Str()
		}
		assert.Equal(t, ink("print", "dark"), ink("screen", "light"))
		assert.NotEqual(t, ink("screen", "dark"), ink("screen", "light"))
	})
	p.AssertSound(t)

	t.Run("reads without JavaScript", func(t *testing.T) {
		require.NoError(t, proto.EmulationSetScriptExecutionDisabled{Value: true}.Call(p))
		loaded := p.WaitEvent(&proto.PageLoadEventFired{})
		require.NoError(t, proto.PageReload{}.Call(p))
		loaded()
		assert.False(t, p.MustHas("th button"))
		require.NoError(t, p.Navigate(p.MustElement(`#symbol-vs-memcpy a[href^="#table"]`).MustProperty("href").Str()))
		assert.Equal(t, sizes, shown(p, 0))
	})
}

func TestAwkwardTextInChromium(t *testing.T) {
	p := pagetest.Open(t, []byte(written(t, HTML, awkwardRun(1), awkwardRun(2), awkwardRun(3))))
	assert.Equal(t, 1, p.MustEval(`() => document.querySelectorAll("script, img, [onload]").length`).Int())
	assert.Contains(t, p.MustElement("h1 + p").MustText(), "<script>alert(1)</script>")
	p.AssertSound(t)
	_, records := p.Download(t, "#table-copy-upload")
	for _, record := range records[1:] {
		assert.Regexp(t, `^'=1\+1 </text>.*" onload="x`, record[1], "a spreadsheet must not see a formula")
		assert.Contains(t, record[len(record)-1], "[emulated]")
	}

	// The checks themselves must be able to fail.
	p.MustEval(`() => { document.body.style.width = "900px"; console.error("planted"); }`)
	assert.Positive(t, p.Overhang())
	assert.Eventually(t, func() bool { return len(p.Faults()) == 1 }, time.Minute, time.Millisecond)
}
