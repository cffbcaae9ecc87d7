package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// link is one of the user's symbolic links.
type link struct{ path, target string }

func (c *copier) addLink(path string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil { // to something that the build has yet to make
		target, err = os.Readlink(path)
	}
	c.links = append(c.links, link{path, target})
	return err
}

// copyLinks copies what the root's links lead to, since objects and results are
// often kept on another disk. A link then points into the copy wherever it can.
func (c *copier) copyLinks(ctx context.Context) error {
	held := []string{c.Root}
	holds := func(path string) bool {
		return slices.ContainsFunc(held, func(top string) bool { return within(top, path) })
	}
	// A folder sorts before what it holds.
	for _, l := range slices.SortedFunc(slices.Values(c.links), func(a, b link) int { return cmp.Compare(a.target, b.target) }) {
		info, err := os.Stat(l.target)
		if err != nil || !filepath.IsAbs(l.target) || holds(l.target) || within(l.target, c.Root) || installed(l.target, info) {
			continue
		}
		if err := c.copyTarget(ctx, l.target, info); err != nil {
			return err
		}
		held = append(held, l.target)
	}
	for _, l := range c.links {
		if holds(l.target) {
			l.target = filepath.Join(c.dir, l.target)
		}
		if err := os.Symlink(l.target, filepath.Join(c.dir, l.path)); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) copyTarget(ctx context.Context, target string, info fs.FileInfo) error {
	to := filepath.Join(c.dir, target)
	if !info.IsDir() {
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		if err := c.copyEntry(target, info); !errors.Is(err, filepath.SkipDir) {
			return err
		}
		return nil
	}
	if err := os.MkdirAll(to, 0o777); err != nil {
		return err
	}
	return walk(ctx, target, c.work, func(path string, info fs.FileInfo) error {
		if c.whole && generated(path, info) {
			return filepath.SkipDir
		}
		return c.copyEntry(path, info)
	})
}

// installed reports whether path is a device, a program or a part of the system, which work only where they are.
func installed(path string, info fs.FileInfo) bool {
	return !info.IsDir() && (!info.Mode().IsRegular() || info.Mode()&0o100 != 0 || loadable(path)) ||
		slices.ContainsFunc([]string{"/usr", "/opt", "/nix", "/proc", "/sys", "/dev"}, func(top string) bool { return within(top, path) })
}

// sharedFiles is the user's files that the copies link to.
type sharedFiles struct {
	lock  sync.Mutex
	times map[string]time.Time
	// written lists those that changed while the original first ran.
	written []string
}

func (s *sharedFiles) add(path string, info fs.FileInfo) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.times == nil {
		s.times = map[string]time.Time{}
	}
	if info.Mode().IsRegular() {
		s.times[path] = info.ModTime()
	}
}

// unshare copies the linked files that the original has written, so that no
// variant leaves its results in them.
func (t *tuner) unshare() error {
	for _, path := range slices.Sorted(maps.Keys(t.shared.times)) {
		info, err := os.Stat(path)
		if err != nil || info.ModTime().Equal(t.shared.times[path]) {
			continue
		}
		t.shared.written = append(t.shared.written, path)
		to := filepath.Join(t.original.runDir, path)
		if target, _ := os.Readlink(to); target != path { // what is no link is the copy's own
			continue
		}
		if err := errors.Join(os.Remove(to), copyFile(path, to, info)); err != nil {
			return fmt.Errorf("%s cannot be copied: %w", t.relative(path), err)
		}
	}
	return nil
}
