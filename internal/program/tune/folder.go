package tune

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gpubench/internal/program/tune/scratch"
	"gpubench/internal/program/tune/source"
)

// findFolders gives Dir and Root their names without links, in which ".." means what it says.
func (t *tuner) findFolders() (err error) {
	given := t.Root
	alias, err := filepath.Abs(t.path(given))
	if err != nil {
		return err
	}
	if t.Dir, err = physical(t.Dir); err != nil {
		return err
	}
	if t.Root, err = physical(t.path(given)); err != nil {
		return fmt.Errorf("--root: %w", err)
	}
	if !scratch.Within(t.Root, t.Dir) {
		return fmt.Errorf("--root %s does not hold the current folder", given)
	}
	if behindLinks(alias) == t.Root {
		t.rootAlias = alias
	}
	return nil
}

// listFolder decides what the copies hold.
func (t *tuner) listFolder(ctx context.Context) (err error) {
	t.listing, err = scratch.List(ctx, scratch.Request{Root: t.Root, Dir: t.Dir, Alias: t.rootAlias, Outputs: t.outputs(),
		Omit: func(path string, info fs.FileInfo) bool {
			return path == t.work || t.Build != "" && generated(path, info)
		}})
	return err
}

// outputs returns the paths of the files that the user named.
func (t *tuner) outputs() []string {
	var paths []string
	for _, name := range t.Outputs {
		path := t.path(name)
		if t.rootAlias != "" && scratch.Within(t.rootAlias, path) {
			path = t.Root + strings.TrimPrefix(path, t.rootAlias)
		}
		paths = append(paths, path)
	}
	return paths
}

// configured reports whether dir is a build folder of CMake or Meson. Those
// hold the absolute paths of the user's files, and would compile them.
func configured(dir string) bool {
	return exists(filepath.Join(dir, "CMakeCache.txt")) && !exists(filepath.Join(dir, "CMakeLists.txt")) ||
		exists(filepath.Join(dir, "meson-private"))
}

// generated reports whether an entry is such a folder, or what configuring left among the sources.
func generated(path string, info fs.FileInfo) bool {
	return info.Name() == "CMakeCache.txt" || info.Name() == "CMakeFiles" || !info.Mode().IsRegular() && configured(path) ||
		(info.Name() == "Makefile" || info.Name() == "build.ninja") && exists(filepath.Join(filepath.Dir(path), "CMakeCache.txt"))
}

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

// path makes a path of the user's absolute.
func (t *tuner) path(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(t.Dir, path)
}

func (t *tuner) relative(path string) string {
	relative, err := filepath.Rel(t.Dir, t.path(path))
	if err != nil {
		return path
	}
	return relative
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// physical returns the absolute path without links.
func physical(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// behindLinks returns the file that path leads to, or path if there is none.
func behindLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
