// Package pagetest opens pages in headless Chromium for tests.
package pagetest

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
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

// PhoneWidth is the width of a phone's screen, in CSS pixels.
const PhoneWidth = 390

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

	path := filepath.Join(t.TempDir(), "page.html")
	require.NoError(t, os.WriteFile(path, html, 0o600))
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
	p := &Page{Page: tab}
	go p.watch(address)()
	p.Resize(t, 1280)
	require.NoError(t, tab.Navigate(address))
	require.NoError(t, tab.WaitLoad())
	return p
}

func (p *Page) watch(address string) (wait func()) {
	fault := func(what ...any) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.faults = append(p.faults, fmt.Sprint(what...))
	}
	return p.EachEvent(
		func(e *proto.NetworkRequestWillBeSent) {
			if e.Request.URL != address && e.Request.URL != "data:," {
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
	require.NoError(t, p.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: width, Height: 900, DeviceScaleFactor: 1}))
}

// Overhang returns how many pixels the page scrolls sideways, with everything unfolded.
func (p *Page) Overhang() int {
	return p.MustEval(`() => {
		document.querySelectorAll("details").forEach((details) => { details.open = true; });
		return document.documentElement.scrollWidth - document.documentElement.clientWidth;
	}`).Int()
}

// AssertSound asserts that the page fits a phone and has had no fault.
func (p *Page) AssertSound(t testing.TB) {
	t.Helper()
	p.Resize(t, PhoneWidth)
	assert.Zero(t, p.Overhang(), "sideways scroll on a phone")
	assert.Empty(t, p.Faults())
}
