package reports

import (
	"gpubench/bench/result"
	"gpubench/internal/files"
	"gpubench/internal/render/document"
)

// Folder is a place for a report and its plots.
type Folder struct {
	Path string
	// Progress, if set, is called with the share of the plots that are written.
	Progress func(done float64)
}

// Write writes report.html and plots/*.png, making the folders. It replaces an
// earlier report there and removes its other plots. It touches no file that it
// did not write: if one is in the way, it fails and writes nothing.
func (f Folder) Write(runs ...*result.Run) error {
	r, err := newReport(runs)
	if err != nil {
		return err
	}
	d := newBuilder(r, document.HTML).whole()
	folder := files.Folder{Path: f.Path}
	return folder.WriteReport([]byte(d.Render(document.HTML, document.Limit{})), d.PlotFiles(), f.Progress)
}

// Write writes dir/report.html and dir/plots/*.png, as [Folder.Write] does.
func Write(dir string, runs ...*result.Run) error { return Folder{Path: dir}.Write(runs...) }
