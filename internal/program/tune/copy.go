package tune

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gpubench/internal/program/tune/source"
	"gpubench/internal/text/units"
)

const (
	// A data file past largestCopied is linked and not copied.
	largestCopied = 64 * units.MiB
	// A project past either limit is refused: each build gets a copy.
	mostFiles = 100_000
	mostBytes = 2 * units.GiB
	// The copy in which programs only run takes this much, and links to the rest.
	// So does a build's, of what lies behind links that leave the root.
	runFiles = 2000
	runBytes = 256 * units.MiB
)

var sourceExtensions = []string{".cu", ".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc", ".ipp", ".tpp", ".c", ".cc", ".cpp", ".cxx"}

func isSource(path string) bool {
	return slices.Contains(sourceExtensions, strings.ToLower(filepath.Ext(path)))
}

func readSources(paths []string) ([]source.File, error) {
	files := make([]source.File, len(paths))
	for i, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files[i] = source.File{Path: path, Text: string(text)}
	}
	return files, nil
}

// writeChanges replaces files in the copy at dir, and never writes through a link.
func writeChanges(dir string, changes []source.Change) error {
	for _, c := range changes {
		path := filepath.Join(dir, c.Path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.RemoveAll(path), os.WriteFile(path, []byte(c.After), 0o666)); err != nil {
			return fmt.Errorf("cannot be copied: %w", err)
		}
	}
	return nil
}

// configured reports whether dir is a build folder of CMake or Meson. Those
// hold the absolute paths of the user's files, and would build in them.
func configured(dir string) bool {
	return exists(filepath.Join(dir, "CMakeCache.txt")) && !exists(filepath.Join(dir, "CMakeLists.txt")) ||
		exists(filepath.Join(dir, "meson-private"))
}

// generated reports whether an entry is such a folder, or what configuring left among the sources.
func generated(path string, info fs.FileInfo) bool {
	return info.Name() == "CMakeCache.txt" || info.Name() == "CMakeFiles" || !info.Mode().IsRegular() && configured(path) ||
		(info.Name() == "Makefile" || info.Name() == "build.ninja") && exists(filepath.Join(filepath.Dir(path), "CMakeCache.txt"))
}

// walkRoot visits what a build's copy holds, from the top down.
func (t *tuner) walkRoot(ctx context.Context, visit func(path string, info fs.FileInfo) error) error {
	files, bytes := 0, int64(0)
	return walk(ctx, t.Root, t.work, func(path string, info fs.FileInfo) error {
		if generated(path, info) {
			return filepath.SkipDir
		}
		if files++; !linked(info) {
			bytes += info.Size()
		}
		if files > mostFiles || bytes > mostBytes {
			return fmt.Errorf("%s holds over %d files or %s, too much to copy for each build: run tune in a smaller folder",
				t.Root, mostFiles, units.Size(mostBytes))
		}
		return visit(path, info)
	})
}

// walk visits the entries below top level by level. It does not enter work, a folder
// for which visit returns SkipDir, nor one that it may not read.
func walk(ctx context.Context, top, work string, visit func(path string, info fs.FileInfo) error) error {
	for queue := []string{top}; len(queue) > 0; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0])
		for _, entry := range entries {
			path := filepath.Join(queue[0], entry.Name())
			info, err := entry.Info()
			if err != nil || entry.Name() == ".git" || slices.Contains([]string{work, "/proc", "/sys", "/dev"}, path) {
				continue
			}
			switch err := errors.Join(ctx.Err(), visit(path, info)); {
			case errors.Is(err, filepath.SkipDir):
			case err != nil:
				return err
			case info.IsDir():
				queue = append(queue, path)
			}
		}
	}
	return nil
}

// linked reports whether a file is large, and none that a build would write.
func linked(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Size() > largestCopied && info.Mode()&0o100 == 0 && !isSource(info.Name()) &&
		!loadable(info.Name()) && !slices.Contains([]string{".a", ".o"}, filepath.Ext(info.Name()))
}

// copier fills one copy of the user's folder.
type copier struct {
	*tuner
	dir string
	// whole is set for a build. Where programs only run, it copies as far as is cheap.
	whole bool
	files int
	bytes int64
	// links wait until it is known which of their targets the copy holds.
	links []link
}

// copyRoot copies the user's folder to its place below dir.
func (t *tuner) copyRoot(ctx context.Context, dir string, whole bool) error {
	c := &copier{tuner: t, dir: dir, whole: whole}
	err := os.MkdirAll(filepath.Join(dir, t.Dir), 0o777)
	if err == nil && whole {
		err = t.walkRoot(ctx, c.copyEntry)
	} else if err == nil {
		err = walk(ctx, t.Root, t.work, c.copyEntry)
	}
	if err == nil {
		err = c.copyLinks(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot be copied: %w", err)
	}
	return nil
}

func (c *copier) copyEntry(path string, info fs.FileInfo) error {
	to := filepath.Join(c.dir, path)
	if info.Mode()&fs.ModeSymlink != 0 {
		return c.addLink(path)
	}
	if c.spares(path, info) {
		c.shared.add(path, info)
		if err := os.Symlink(path, to); err != nil {
			return err
		}
		return filepath.SkipDir
	}
	switch {
	case info.IsDir():
		return os.MkdirAll(to, 0o777)
	case info.Mode().IsRegular():
		return copyFile(path, to, info)
	}
	return nil
}

// spares reports whether an entry is linked and not copied, and counts what is copied.
func (c *copier) spares(path string, info fs.FileInfo) bool {
	switch {
	case slices.Contains(c.shared.written, path):
		return false
	case linked(info):
		return true
	case c.whole && within(c.Root, path), info.IsDir() && c.leadsToWork(path):
		return false
	case c.files >= runFiles || c.bytes+info.Size() > runBytes:
		return true
	}
	c.files, c.bytes = c.files+1, c.bytes+info.Size()
	return false
}

// leadsToWork reports whether dir holds the current folder, or a file that the request names.
func (t *tuner) leadsToWork(dir string) bool {
	return slices.ContainsFunc(slices.Concat([]string{"."}, t.Outputs, t.Args), func(word string) bool {
		return within(dir, t.path(word[strings.IndexByte(word, '=')+1:]))
	})
}

// copyFile keeps a file's time, except that sources become new: a Makefile
// that does not know its headers must compile them again too.
func copyFile(from, to string, info fs.FileInfo) error {
	in, err := os.Open(from)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return nil // nor could a build or the program read it
	} else if err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o200)
	if err == nil {
		_, err = io.Copy(out, in)
		err = errors.Join(err, out.Close())
	}
	if err = errors.Join(err, in.Close()); err != nil || isSource(from) {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// removeAll also clears the read-only folders that some builds make.
func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // what is left is in the temporary folder
}
