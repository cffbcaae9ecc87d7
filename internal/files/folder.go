// Package files is the one way in which gpubench saves a file. A file is whole
// or absent, and one that gpubench did not write is never replaced or deleted.
//
// gpubench knows its own files by their content, so a folder needs no index, and
// stays its own when it is copied or restored from a CI cache.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// File is something that gpubench saves.
type File struct {
	// Name is the path within a Folder.
	Name string
	Mark Mark
	// Measured says that the file holds measurements, which cannot be made again.
	Measured bool
}

// Folder is a place for files. One that has only its Path is ready for use, and
// the first write makes it.
type Folder struct {
	Path string
	// Overwrite lets Vacant accept gpubench's own measurements.
	Overwrite bool
	made      bool
}

// Prepare makes the folder that --out names, before anything is measured. It
// fails unless the folder can be written and is Vacant for the files. An empty
// path means a new folder that is named for the time.
func Prepare(path string, overwrite bool, files ...File) (*Folder, error) {
	if path == "" {
		f, err := NewWithin(".")
		if err != nil {
			return nil, fmt.Errorf("cannot make a folder for the results here: %w: choose another with --out", err)
		}
		return f, nil
	}
	_, err := os.Stat(path)
	f := &Folder{Path: path, Overwrite: overwrite, made: errors.Is(err, fs.ErrNotExist)}
	if err := f.tryWriting(); err != nil {
		return nil, fmt.Errorf("--out %s cannot be written: %w", path, err)
	}
	if err := f.Vacant(files...); err != nil {
		return nil, err
	}
	return f, nil
}

// NewWithin makes a folder in parent that did not exist, and names it for the time.
func NewWithin(parent string) (*Folder, error) {
	base := filepath.Join(parent, time.Now().Format("gpubench-20060102-150405"))
	for n := 1; ; n++ {
		path := numbered(base, n, "")
		err := os.Mkdir(path, 0o777)
		if err == nil {
			return &Folder{Path: path, made: true}, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
}

func (f *Folder) tryWriting() error {
	if err := os.MkdirAll(f.Path, 0o777); err != nil {
		return err
	}
	trial, err := os.CreateTemp(f.Path, ".gpubench-*")
	if err != nil {
		return err
	}
	_, err = trial.WriteString("trial")
	return errors.Join(err, trial.Close(), os.Remove(trial.Name()))
}

// Abandon removes the folder if it is new and nothing was saved in it.
func (f *Folder) Abandon() {
	if f.made {
		_ = os.Remove(f.Path) // it fails, as it should, on a folder that holds anything
	}
}

// PathOf returns where the file is saved.
func (f *Folder) PathOf(file File) string { return filepath.Join(f.Path, file.Name) }

// Check fails, and names the file, if something that gpubench did not write has
// the name of one of the files.
func (f *Folder) Check(files ...File) error {
	for _, file := range files {
		if err := checkOwner(f.PathOf(file), file.Mark); err != nil {
			return err
		}
	}
	return nil
}

// Vacant is Check, and also fails on earlier measurements that may not be overwritten.
func (f *Folder) Vacant(files ...File) error {
	if err := f.Check(files...); err != nil {
		return err
	}
	for _, file := range files {
		if file.Measured && !f.Overwrite && exists(f.PathOf(file)) {
			return fmt.Errorf("--out %s already holds %s: choose another folder, or replace it with --overwrite", f.Path, file.Name)
		}
	}
	return nil
}

// Write saves what encode writes, as WriteBytes does.
func (f *Folder) Write(file File, encode func(io.Writer) error) error {
	var content bytes.Buffer
	if err := encode(&content); err != nil {
		return err
	}
	return f.WriteBytes(file, content.Bytes())
}

// WriteBytes saves a file whole or not at all, if it passes Check.
func (f *Folder) WriteBytes(file File, content []byte) error {
	path := f.PathOf(file)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := f.Check(file); err != nil {
		return err
	}
	return writeAtomically(path, content)
}

// Remove deletes those of the files that exist. It deletes none unless all pass Check.
func (f *Folder) Remove(files ...File) error {
	if err := f.Check(files...); err != nil {
		return err
	}
	for _, file := range files {
		err := os.Remove(f.PathOf(file))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
