// Package scratch makes the copies of a user's folder in which tune builds and
// runs. In a copy, each file lies at its absolute path below the copy's top. All
// that is not copied is a link to the user's own, which the sandbox lets a
// program read and not write. So a relative path reads what it always did.
package scratch

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gpubench/internal/text/units"
)

// A copy takes the entries nearest to the top, and of their files the smallest. The rest are links.
const (
	maxEntries = 100_000
	maxBytes   = units.GiB
)

// Request says what a copy holds. Its paths are absolute.
type Request struct {
	// Root is the folder to copy, and Dir the current one inside it. Neither has a link in it.
	Root, Dir string
	// Alias is another name of Root, as a shell's $PWD may be, or is empty.
	Alias string
	// Outputs are files that programs must be able to write, wherever they are. The copy starts without them.
	Outputs []string
	// Omit says which entries are left out.
	Omit func(path string, info fs.FileInfo) bool
}

// Listing is the user's folder as it was when it was read.
type Listing struct {
	Request
	// entries has each folder before what it holds.
	entries []entry
}

// entry is a folder, a file or a link in a copy.
type entry struct {
	// path is the user's name for it.
	path string
	stamp
}

// stamp changes whenever an entry does.
type stamp struct {
	mode     fs.FileMode
	size     int64
	modified int64
	target   string
}

func folder(path string) entry { return entry{path, stamp{mode: fs.ModeDir}} }

func link(path, target string) entry { return entry{path, stamp{mode: fs.ModeSymlink, target: target}} }

func file(path string, info fs.FileInfo) entry {
	return entry{path, stamp{mode: info.Mode().Perm(), size: info.Size(), modified: info.ModTime().UnixNano()}}
}

// List reads the user's folder, and the folders on the way to it.
func List(ctx context.Context, r Request) (*Listing, error) {
	l := &Listing{Request: r}
	ways := r.ways()
	for _, dir := range ways {
		l.entries = append(l.entries, folder(dir))
	}
	for queue := slices.Clone(ways); len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		children, _ := os.ReadDir(queue[0]) // a program could not list it either
		for _, child := range children {
			path := filepath.Join(queue[0], child.Name())
			if slices.Contains(ways, path) || slices.Contains(r.Outputs, path) {
				continue
			}
			e, ok := l.describe(path, child)
			if !ok {
				continue
			}
			l.entries = append(l.entries, e)
			if e.mode.IsDir() {
				queue = append(queue, path)
			}
		}
	}
	l.linkLargest()
	return l, ctx.Err()
}

// ways returns the folders that lead to Dir and to the Outputs, from the top down.
func (r Request) ways() []string {
	ways := []string{r.Dir}
	for _, path := range append([]string{r.Dir}, r.Outputs...) {
		for path != filepath.Dir(path) {
			path = filepath.Dir(path)
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				ways = append(ways, path)
			}
		}
	}
	slices.Sort(ways)
	return slices.Compact(ways)
}

// describe says what the copy has for one of the user's entries, if anything.
func (l *Listing) describe(path string, child fs.DirEntry) (e entry, ok bool) {
	if !Within(l.Root, path) || child.Name() == ".git" || slices.Contains([]string{"/proc", "/sys", "/dev"}, path) {
		return link(path, path), true
	}
	info, err := child.Info()
	switch {
	case err != nil || l.Omit(path, info):
		return e, false
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return link(path, target), err == nil
	case len(l.entries) >= maxEntries:
		return link(path, path), true
	case info.IsDir():
		return folder(path), true
	case info.Mode().IsRegular():
		return file(path, info), true
	}
	return link(path, path), true
}

// linkLargest turns the files that do not fit in maxBytes into links.
func (l *Listing) linkLargest() {
	var files []*entry
	for i := range l.entries {
		files = append(files, &l.entries[i])
	}
	slices.SortStableFunc(files, func(a, b *entry) int { return cmp.Compare(a.size, b.size) })
	var total int64
	for _, e := range files {
		total += e.size
		if total > maxBytes {
			*e = link(e.path, e.path)
		}
	}
}

// Renew makes the copied files that match count as written just now, and lists them.
func (l *Listing) Renew(matches func(path string) bool) []string {
	var paths []string
	now := time.Now().UnixNano()
	for i, e := range l.entries {
		if e.mode.IsRegular() && matches(e.path) {
			l.entries[i].modified = now
			paths = append(paths, e.path)
		}
	}
	return paths
}

// Within reports whether path is dir or lies below it, by their names alone.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
