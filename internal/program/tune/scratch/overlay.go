package scratch

import (
	"errors"
	"io/fs"
	"path/filepath"
)

// Overlay is files that were written in a copy, and are kept outside it.
type Overlay struct {
	dir   string
	files map[string]stamp
}

// Take keeps the written files that are wanted in the folder dir, and restores the copy.
func (c *Copy) Take(dir string, wanted func(path string) bool) (*Overlay, error) {
	now := c.scan()
	o := &Overlay{dir, map[string]stamp{}}
	for _, path := range c.written(now) {
		if !wanted(path) {
			continue
		}
		o.files[path] = now[path]
		if err := c.Export(path, filepath.Join(dir, path)); err != nil {
			return nil, errors.Join(err, c.Restore())
		}
	}
	return o, c.Restore()
}

// Place returns where an overlay keeps a file, if it has it.
func (o *Overlay) Place(path string) (string, bool) {
	_, has := o.files[path]
	return filepath.Join(o.dir, path), has
}

// Put lays an overlay's files over a copy until it is restored. Written does not list them.
func (c *Copy) Put(o *Overlay) error {
	c.laid = o.files
	for path, s := range o.files {
		if err := c.root.Remove(inRoot(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := errors.Join(c.root.MkdirAll(inRoot(filepath.Dir(path)), 0o777), c.copyFile(filepath.Join(o.dir, path), entry{path, s})); err != nil {
			return err
		}
	}
	return nil
}
