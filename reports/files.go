package reports

import (
	"bytes"
	"sync"

	"gpubench/bench/result"
	"gpubench/internal/render/page"
)

// Write writes dir/report.html and dir/plots/*.png, making the folders. It
// replaces an earlier report there and removes its other plots. It touches no
// file that it did not write: if one is in the way, it fails and writes nothing.
func Write(dir string, runs ...*result.Run) error {
	return WriteWithProgress(dir, func(float64) {}, runs...)
}

// WriteWithProgress is Write, and calls progress with the share of the plots that are written.
func WriteWithProgress(dir string, progress func(done float64), runs ...*result.Run) error {
	r, err := newReport(runs)
	if err != nil {
		return err
	}
	g := newGallery(r)
	var html bytes.Buffer
	if err := g.writeHTML(&html); err != nil {
		return err
	}
	plots := make([]page.Plot, len(g.all))
	var mutex sync.Mutex
	written := 0
	saved := func() {
		mutex.Lock()
		defer mutex.Unlock()
		written++
		progress(float64(written) / float64(len(plots)))
	}
	for i, p := range g.all {
		plots[i] = page.Plot{Chart: p.Chart, File: p.file, Saved: saved}
	}
	return page.Save(dir, html.Bytes(), plots)
}
