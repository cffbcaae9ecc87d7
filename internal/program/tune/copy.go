package tune

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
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

// walkRoot visits what a build's copy holds, from the top down.
func (t *tuner) walkRoot(ctx context.Context, visit func(path string, info fs.FileInfo) error) error {
	files, bytes := 0, int64(0)
	return t.walk(ctx, func(path string, info fs.FileInfo) error {
		if info.Name() == "CMakeCache.txt" || info.Name() == "CMakeFiles" || !info.Mode().IsRegular() && configured(path) ||
			(info.Name() == "Makefile" || info.Name() == "build.ninja") && exists(filepath.Join(filepath.Dir(path), "CMakeCache.txt")) {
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

// walk visits the root's entries level by level. It does not enter a folder
// for which visit returns SkipDir, nor one that it may not read.
func (t *tuner) walk(ctx context.Context, visit func(path string, info fs.FileInfo) error) error {
	for queue := []string{t.Root}; len(queue) > 0; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0])
		for _, entry := range entries {
			path := filepath.Join(queue[0], entry.Name())
			info, err := entry.Info()
			if err != nil || entry.Name() == ".git" || slices.Contains([]string{t.work, "/proc", "/sys", "/dev"}, path) {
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

// copyRoot copies the user's folder to its place below dir: whole for a build,
// and otherwise as far as is cheap.
func (t *tuner) copyRoot(ctx context.Context, dir string, whole bool) error {
	walk, files, bytes := t.walk, 0, int64(0)
	if whole {
		walk = t.walkRoot
	}
	err := errors.Join(os.MkdirAll(filepath.Join(dir, t.Dir), 0o777), walk(ctx, func(path string, info fs.FileInfo) error {
		to := filepath.Join(dir, path)
		switch files++; {
		case info.Mode()&fs.ModeSymlink != 0:
			return t.copyLink(dir, path)
		case linked(info), !whole && (files > runFiles || bytes+info.Size() > runBytes) && !within(path, t.Dir):
			if err := os.Symlink(path, to); err != nil {
				return err
			}
			return filepath.SkipDir
		case info.IsDir():
			return os.MkdirAll(to, 0o777)
		case info.Mode().IsRegular():
			bytes += info.Size()
			return copyFile(path, to, info)
		}
		return nil
	}))
	if err != nil {
		return fmt.Errorf("cannot be copied: %w", err)
	}
	return nil
}

// copyLink points into the copy where the link points into the root.
func (t *tuner) copyLink(dir, path string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil { // to something that the build has yet to make
		if target, err = os.Readlink(path); err != nil {
			return err
		}
	}
	if within(t.Root, target) {
		target = filepath.Join(dir, target)
	}
	return os.Symlink(target, filepath.Join(dir, path))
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

// inCopy rewrites a program's arguments for the copy at dir. A path into the
// root leads into the copy, and one that leaves the root leads where it did.
func (t *tuner) inCopy(dir string, args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		prefix, path := "", arg
		if name, value, ok := strings.Cut(arg, "="); ok {
			prefix, path = name+"=", value
		}
		if strings.HasPrefix(path, "../") && !within(t.Root, t.path(path)) {
			args[i] = prefix + t.path(path)
		} else {
			args[i] = t.textInCopy(dir, arg)
		}
	}
	return args
}

// textInCopy turns each absolute path into the root to one into the copy at dir.
func (t *tuner) textInCopy(dir, text string) string {
	root := regexp.MustCompile(`(^|[\s'"=:,;<>(|&]|(?:^|\s)-[A-Za-z])(` + regexp.QuoteMeta(t.Root) + `(?:$|[\s'":,;)|&/]))`)
	return root.ReplaceAllString(text, "${1}"+strings.ReplaceAll(dir, "$", "$$")+"${2}")
}

func (t *tuner) relative(path string) string {
	relative, err := filepath.Rel(t.Dir, t.path(path))
	if err != nil {
		return path
	}
	return relative
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// physical returns the absolute path without links, in which ".." means what it says.
func physical(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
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
