package scratch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Copy is one copy of a Listing. It names files by the user's paths. Its own
// changes go through an os.Root, so that no link can lead them to the user's files.
type Copy struct {
	listing *Listing
	// Top is the folder that stands for "/".
	Top  string
	root *os.Root
	// saved is the state to which Restore returns.
	saved map[string]stamp
	// backups has the files that Restore cannot take from the user's folder.
	backups map[string]string
	// laid has the files of an overlay that is in place.
	laid map[string]stamp
}

// Copy makes a copy in the new folder top.
func (l *Listing) Copy(ctx context.Context, top string) (*Copy, error) {
	if err := os.MkdirAll(top, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	c := &Copy{listing: l, Top: top, root: root, backups: map[string]string{}}
	for _, e := range l.entries {
		if e.target != e.path {
			e.target = c.Translate(e.target)
		}
		if err := errors.Join(ctx.Err(), c.make(e)); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	c.saved = c.scan()
	return c, nil
}

// Close leaves the files where they are.
func (c *Copy) Close() error { return c.root.Close() }

// Path returns the place of a user's path in the copy.
func (c *Copy) Path(path string) string { return filepath.Join(c.Top, path) }

// inRoot names a user's path for the os.Root.
func inRoot(path string) string { return "." + path }

func (c *Copy) make(e entry) error {
	switch {
	case e.mode.IsDir():
		return c.root.MkdirAll(inRoot(e.path), 0o777)
	case e.mode&fs.ModeSymlink != 0:
		return c.root.Symlink(e.target, inRoot(e.path))
	case !e.mode.IsRegular():
		return nil
	}
	return c.copyFile(c.Saved(e.path), e)
}

// Saved returns a file outside the copy that has what Restore would put at a path.
func (c *Copy) Saved(path string) string { return cmp.Or(c.backups[path], path) }

func (c *Copy) copyFile(from string, e entry) error {
	in, err := os.Open(from)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return nil // nor could a build or the program read it
	}
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // it is only read
	out, err := c.root.OpenFile(inRoot(e.path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, e.mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), c.root.Chtimes(inRoot(e.path), time.Time{}, time.Unix(0, e.modified)))
}

// Write replaces a file.
func (c *Copy) Write(path, text string) error {
	return errors.Join(c.root.Remove(inRoot(path)), c.root.WriteFile(inRoot(path), []byte(text), 0o666))
}

func (c *Copy) scan() map[string]stamp {
	stamps := map[string]stamp{}
	_ = filepath.WalkDir(c.Top, func(place string, found fs.DirEntry, _ error) error { // what cannot be read counts as gone
		path := strings.TrimPrefix(place, c.Top)
		if found == nil || path == "" {
			return nil
		}
		switch info, _ := found.Info(); {
		case info == nil:
		case info.IsDir():
			stamps[path] = folder(path).stamp
			if info.Mode()&0o700 != 0o700 {
				_ = c.root.Chmod(inRoot(path), 0o700) // or what it holds could not be put back
			}
		case info.Mode().IsRegular():
			stamps[path] = file(path, info).stamp
		default:
			target, _ := os.Readlink(place) // a pipe or a socket has none
			stamps[path] = stamp{mode: info.Mode().Type(), target: target}
		}
		return nil
	})
	return stamps
}

// Written lists the files that are new or changed since the copy was made or saved.
func (c *Copy) Written() []string { return c.written(c.scan()) }

func (c *Copy) written(now map[string]stamp) []string {
	var paths []string
	for path, s := range now {
		if before, known := c.saved[path]; s.mode.IsRegular() && (!known || before != s) && c.laid[path] != s {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// Save makes the present state the one to which Restore returns. It keeps the written files in the folder backups.
func (c *Copy) Save(backups string) error {
	now := c.scan()
	for _, path := range c.written(now) {
		c.backups[path] = filepath.Join(backups, path)
		if err := c.Export(path, c.backups[path]); err != nil {
			return err
		}
	}
	c.saved = now
	return nil
}

// Export copies a file that Written has listed to a place outside the copy.
func (c *Copy) Export(path, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	in, err := c.root.Open(inRoot(path))
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // it is only read
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// Restore undoes all changes since the copy was made or saved, so that each run starts from the same files.
func (c *Copy) Restore() error {
	c.laid = nil
	now := c.scan()
	// A folder sorts before what it holds.
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(now))) {
		if before, known := c.saved[path]; known && before == now[path] {
			continue
		}
		delete(now, path)
		if err := c.root.RemoveAll(inRoot(path)); err != nil {
			return err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.saved)) {
		if _, intact := now[path]; intact {
			continue
		}
		if err := c.make(entry{path, c.saved[path]}); err != nil {
			return err
		}
	}
	return nil
}

// RemoveAll removes a folder of copies, with the read-only folders that some builds make.
func RemoveAll(dir string) {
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
