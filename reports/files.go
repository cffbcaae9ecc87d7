package reports

import (
	"bytes"

	"gpubench/bench/result"
	"gpubench/internal/files"
)

// Write writes dir/report.html and dir/plots/*.png, making the folders. It
// replaces an earlier report there and removes its other plots. It touches no
// file that it did not write: if one is in the way, it fails and writes nothing.
func Write(dir string, runs ...*result.Run) error {
	return WriteWithProgress(dir, nil, runs...)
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
	plots := make([]files.Plot, len(g.all))
	for i, p := range g.all {
		plots[i] = files.Plot{Name: p.file, PNG: p.PNG}
	}
	folder := files.Folder{Path: dir}
	return folder.WriteReport(html.Bytes(), plots, progress)
}
