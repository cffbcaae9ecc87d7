package reports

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
	"regexp"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/render/page"
	"gpubench/internal/text/atomicfile"
)

var reservedOnWindows = regexp.MustCompile(`^(?:con|prn|aux|nul|com\d|lpt\d)\.`)

// Write writes dir/report.html and dir/plots/*.png, making the folders. It
// replaces an earlier report there and removes its other plots. It touches no
// file that it did not write: if one is in the way, it fails and writes nothing.
func Write(dir string, runs ...*result.Run) error {
	r, err := newReport(runs)
	if err != nil {
		return err
	}
	g := newGallery(r)
	pagePath, plots := filepath.Join(dir, "report.html"), filepath.Join(dir, "plots")
	if err := checkOurs(pagePath, []byte(page.Generator)); err != nil {
		return err
	}
	for _, p := range g.all {
		if err := checkOurs(filepath.Join(plots, p.file), stamp(p.file)); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(plots, 0o755); err != nil {
		return err
	}
	var html bytes.Buffer
	if err := g.writeHTML(&html); err != nil {
		return err
	}
	if err := atomicfile.Write(pagePath, html.Bytes()); err != nil {
		return err
	}
	errs := make([]error, len(g.all))
	inParallel(len(g.all), func(i int) { errs[i] = g.all[i].save(plots) })
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return g.removeStale(plots)
}

func (p *picture) save(dir string) error {
	image, err := p.PNG()
	if err != nil {
		return err
	}
	const header = 33 // the signature and the IHDR chunk, which come first in every PNG
	return atomicfile.Write(filepath.Join(dir, p.file), slices.Concat(image[:header], stamp(p.file), image[header:]))
}

// stamp is a PNG text chunk that marks a plot as ours. It holds the file's
// name, so a copy that someone keeps under another name is theirs.
func stamp(file string) []byte {
	body := []byte("tEXtSoftware\x00gpubench report, as " + file)
	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(body)-len("tEXt")))
	return binary.BigEndian.AppendUint32(append(chunk, body...), crc32.ChecksumIEEE(body))
}

// checkOurs fails if something is at path that is not a file with mark near its start.
func checkOurs(path string, mark []byte) error {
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

func (g *gallery) removeStale(dir string) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		if path := filepath.Join(dir, file.Name()); !g.files[file.Name()] && checkOurs(path, stamp(file.Name())) == nil {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}
