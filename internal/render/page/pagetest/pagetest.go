// Package pagetest opens pages in headless Chromium for tests.
package pagetest

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// The widths of two screens, in CSS pixels.
const (
	PhoneWidth = 390
	DeskWidth  = 1280
)

// Height is that of the window, which is a phone's.
const Height = 844

// Page is an open page.
type Page struct {
	*rod.Page
	mutex  sync.Mutex
	faults []string
}

// Open shows html, from a file, in the Chromium on PATH.
func Open(t testing.TB, html []byte) *Page {
	t.Helper()
	chromium := launcher.New().Bin(testenv.Program(t, "chromium", "chromium-browser")).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("no-first-run").
		Set("disable-background-networking").Set("disable-component-update").Set("disable-sync").
		Set("host-resolver-rules", "MAP * ~NOTFOUND")
	control, err := chromium.Launch()
	require.NoError(t, err)
	t.Cleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	browser := rod.New().ControlURL(control).NoDefaultDevice().Timeout(2 * time.Minute)
	require.NoError(t, browser.Connect())
	tab, err := browser.Page(proto.TargetCreateTarget{})
	require.NoError(t, err)

	p := &Page{Page: tab}
	go p.watch()()
	p.Resize(t, DeskWidth)
	p.Show(t, html)
	return p
}

// Show puts another page in the same window, which is much quicker than Open.
func (p *Page) Show(t testing.TB, html []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), pageFile)
	require.NoError(t, os.WriteFile(path, html, 0o600))
	loaded := p.WaitEvent(&proto.PageLoadEventFired{})
	require.NoError(t, p.Navigate((&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()))
	loaded()
}

const pageFile = "page.html"

func (p *Page) watch() (wait func()) {
	fault := func(what ...any) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.faults = append(p.faults, fmt.Sprint(what...))
	}
	return p.EachEvent(
		func(e *proto.NetworkRequestWillBeSent) {
			if e.Type != proto.NetworkResourceTypeDocument && e.Request.URL != "data:," || strings.HasPrefix(e.Request.URL, "http") {
				fault("request: ", e.Request.URL)
			}
		},
		func(e *proto.RuntimeExceptionThrown) { fault("exception: ", e.ExceptionDetails.Text) },
		func(e *proto.RuntimeConsoleAPICalled) { fault("console: ", e.Type) },
		func(e *proto.LogEntryAdded) { fault("log: ", e.Entry.Text) },
	)
}

// Faults lists the requests, exceptions and console messages so far.
func (p *Page) Faults() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.faults)
}

// Resize sets the width of the window.
func (p *Page) Resize(t testing.TB, width int) {
	t.Helper()
	require.NoError(t, p.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: width, Height: Height, DeviceScaleFactor: 1}))
}

// Overhang returns how many pixels the page scrolls sideways, with everything unfolded.
func (p *Page) Overhang() int {
	return p.MustEval(`() => {
		document.querySelectorAll("details").forEach((details) => { details.open = true; });
		return document.documentElement.scrollWidth - document.documentElement.clientWidth;
	}`).Int()
}

// Clipped lists, with everything unfolded, the cells and headings that reach past
// the window or their own box, any box that scrolls but the menu, and the text of
// charts that was cut short.
func (p *Page) Clipped() (faults []string) {
	for _, fault := range p.MustEval(`() => {
		document.querySelectorAll("details").forEach((details) => { details.open = true; });
		const outside = (box) => box.width > 0 && (box.left < 0 || box.right > document.documentElement.clientWidth);
		const spills = (node) => !node.querySelector("small") && node.scrollWidth > node.clientWidth + 1;
		return [
			...[...document.querySelectorAll("td, th, td small, h1, h2, h3, figcaption")].filter((node) => outside(node.getBoundingClientRect()) || spills(node)),
			...[...document.querySelectorAll("figure, figure > div, table")].filter((node) => getComputedStyle(node).overflow !== "visible"),
			...[...document.querySelectorAll("svg text")].filter((node) => node.textContent.endsWith("…")),
		].map((node) => node.tagName + ": " + node.textContent.slice(0, 120));
	}`).Arr() {
		faults = append(faults, fault.Str())
	}
	return faults
}

// InView reports whether the top of the first element that matches a selector is
// what a reader sees there: inside the window, unfolded, and under nothing else.
func (p *Page) InView(selector string) bool {
	return p.MustEval(`(selector) => {
		const node = document.querySelector(selector), box = node.getBoundingClientRect();
		return node.contains(document.elementFromPoint(box.left + box.width / 2, box.top + 4));
	}`, selector).Bool()
}

// Save clicks an element, and returns the name and the content of the file that it downloads.
func (p *Page) Save(t testing.TB, selector string) (name, content string) {
	t.Helper()
	dir := t.TempDir()
	downloaded := p.Browser().WaitDownload(dir)
	p.MustElement(selector).MustClick()
	file := downloaded()
	data, err := os.ReadFile(filepath.Join(dir, file.GUID))
	require.NoError(t, err)
	return file.SuggestedFilename, string(data)
}

// Download clicks the CSV button of a table, and returns the name and the records of the file.
func (p *Page) Download(t testing.TB, table string) (name string, records [][]string) {
	t.Helper()
	name, content := p.Save(t, table+" .csv")
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(content, "\ufeff"))).ReadAll()
	require.NoError(t, err)
	return name, records
}

// AssertSound asserts that the page is readable on a desk and on a phone, and has had no fault.
func (p *Page) AssertSound(t testing.TB) {
	t.Helper()
	for _, width := range []int{DeskWidth, PhoneWidth} {
		p.Resize(t, width)
		p.AssertReadable(t)
	}
	assert.Empty(t, p.Faults())
}
