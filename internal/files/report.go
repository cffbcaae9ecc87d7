package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"gpubench/internal/parallel"
)

const (
	plotsDir = "plots"
	// pngHeaderBytes is the signature and the IHDR chunk, which come first in every PNG.
	pngHeaderBytes = 33
)

// Plot is a picture of a report.
type Plot struct {
	// Name is that of its file within the folder plots.
	Name string
	PNG  func() ([]byte, error)
}

// WriteReport saves html as ReportPage and the plots beside it, and removes the
// other plots of an earlier report. It writes nothing unless all pass Check.
// progress may be nil.
func (f *Folder) WriteReport(html []byte, plots []Plot, progress func(done float64)) error {
	all := []File{ReportPage}
	for _, p := range plots {
		all = append(all, plotFile(p.Name))
	}
	if err := f.Check(all...); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(f.Path, plotsDir), 0o777); err != nil {
		return err
	}
	if err := f.WriteBytes(ReportPage, html); err != nil {
		return err
	}
	if err := (parallel.Loop{Progress: progress}).Run(len(plots), func(i int) error { return f.writePlot(plots[i]) }); err != nil {
		return err
	}
	return f.removeOtherPlots(plots)
}

// CheckPlots is Check for a report whose plots are not known yet. names matches
// every name that one of them may get.
func (f *Folder) CheckPlots(names *regexp.Regexp) error {
	present, err := f.plots(names.MatchString)
	if err != nil {
		return err
	}
	return f.Check(present...)
}

func (f *Folder) writePlot(p Plot) error {
	image, err := p.PNG()
	if err != nil {
		return err
	}
	return f.WriteBytes(plotFile(p.Name), slices.Concat(image[:pngHeaderBytes], stamp(p.Name), image[pngHeaderBytes:]))
}

func (f *Folder) removeOtherPlots(kept []Plot) error {
	others, err := f.plots(func(name string) bool {
		return !slices.ContainsFunc(kept, func(p Plot) bool { return p.Name == name })
	})
	if err != nil {
		return err
	}
	return f.Remove(slices.DeleteFunc(others, func(file File) bool { return f.Check(file) != nil })...)
}

// plots lists what the folder of the plots holds under the chosen names, whoever wrote it.
func (f *Folder) plots(chosen func(name string) bool) ([]File, error) {
	dir := filepath.Join(f.Path, plotsDir)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) && !exists(dir) {
		return nil, nil
	}
	var found []File
	for _, entry := range entries {
		if chosen(entry.Name()) {
			found = append(found, plotFile(entry.Name()))
		}
	}
	return found, err
}

func plotFile(name string) File {
	return File{Name: filepath.Join(plotsDir, name), Mark: func(_ string, content io.Reader) bool {
		start := make([]byte, pngHeaderBytes+len(stamp(name)))
		_, err := io.ReadFull(content, start)
		return err == nil && bytes.HasSuffix(start, stamp(name))
	}}
}

// stamp is a PNG text chunk that marks a plot as gpubench's. It holds the file's
// name, so a copy that someone keeps under another name is theirs.
func stamp(name string) []byte {
	body := []byte("tEXtSoftware\x00gpubench report, as " + name)
	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(body)-len("tEXt")))
	return binary.BigEndian.AppendUint32(append(chunk, body...), crc32.ChecksumIEEE(body))
}
