package page

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gpubench/internal/render/chart"
	"gpubench/internal/stat/parallel"
	"gpubench/internal/text/atomicfile"
)

// Plot is a chart with the name of its PNG file.
type Plot struct {
	chart.Chart
	File string
}

// Save writes html as dir/report.html and the plots into dir/plots, making the
// folders. It replaces an earlier report there and removes its other plots. It
// touches no file that it did not write: if one is in the way, it fails and
// writes nothing. progress may be nil.
func Save(dir string, html []byte, plots []Plot, progress func(done float64)) error {
	pagePath, plotDir := filepath.Join(dir, "report.html"), filepath.Join(dir, "plots")
	if err := CheckOurs(pagePath, []byte(Generator)); err != nil {
		return err
	}
	kept := map[string]bool{}
	for _, p := range plots {
		kept[p.File] = true
		if err := CheckOurs(filepath.Join(plotDir, p.File), stamp(p.File)); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(plotDir, 0o755); err != nil {
		return err
	}
	if err := atomicfile.Write(pagePath, html); err != nil {
		return err
	}
	if err := parallel.Track(len(plots), progress, func(i int) error { return plots[i].save(plotDir) }); err != nil {
		return err
	}
	return removeStale(plotDir, kept)
}

func (p Plot) save(dir string) error {
	image, err := p.PNG()
	if err != nil {
		return err
	}
	const header = 33 // the signature and the IHDR chunk, which come first in every PNG
	return atomicfile.Write(filepath.Join(dir, p.File), slices.Concat(image[:header], stamp(p.File), image[header:]))
}

// stamp is a PNG text chunk that marks a plot as ours. It holds the file's
// name, so a copy that someone keeps under another name is theirs.
func stamp(file string) []byte {
	body := []byte("tEXtSoftware\x00gpubench report, as " + file)
	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(body)-len("tEXt")))
	return binary.BigEndian.AppendUint32(append(chunk, body...), crc32.ChecksumIEEE(body))
}

// CheckOurs fails if something is at path that is not a file with mark near its start.
func CheckOurs(path string, mark []byte) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		start, err := io.ReadAll(io.LimitReader(file, 256))
		if err = errors.Join(err, file.Close()); err != nil || bytes.Contains(start, mark) {
			return err
		}
	}
	return fmt.Errorf("%s was not written by gpubench: move it, or choose another folder", path)
}

func removeStale(dir string, kept map[string]bool) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		if path := filepath.Join(dir, file.Name()); !kept[file.Name()] && CheckOurs(path, stamp(file.Name())) == nil {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}
