// Package textfile reads text as shells and editors save it, and words what is
// wrong with a file by name, place and cause.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"gpubench/internal/text/units"
)

// Load reads the file at path as Read does.
func Load(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Named(path, err)
	}
	defer file.Close() //nolint:errcheck // nothing was written
	return Read(file, path, limit)
}

// Read returns the text of r as UTF-8 with "\n" line ends. It refuses input of
// more than limit bytes and input that is not text. Errors begin with name.
func Read(r io.Reader, name string, limit int) ([]byte, error) {
	tooLarge := fmt.Errorf("%s: larger than the limit of %s", name, units.Size(limit))
	var data bytes.Buffer
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			if info.IsDir() {
				return nil, fmt.Errorf("%s: is a folder, not a file", name)
			}
			if info.Size() > int64(limit) {
				return nil, tooLarge
			}
			data.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	if _, err := data.ReadFrom(io.LimitReader(r, sniffBytes)); err != nil {
		return nil, Named(name, err)
	}
	encoding, err := sniff(data.Bytes())
	if err != nil {
		return nil, Named(name, err)
	}
	if data.Len() == sniffBytes {
		if _, err := data.ReadFrom(io.LimitReader(r, int64(limit-sniffBytes)+1)); err != nil {
			return nil, Named(name, err)
		}
	}
	if data.Len() > limit {
		return nil, tooLarge
	}
	text, err := decode(data.Bytes(), encoding)
	if err != nil {
		return nil, Named(name, err)
	}
	return text, nil
}

// Named puts name before err's cause, without repeating a path that err holds.
func Named(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Excerpt quotes the start of text for a message.
func Excerpt(text string) string {
	const most = 60
	count := 0
	for i := range text {
		if count++; count > most {
			return fmt.Sprintf("%q…", text[:i])
		}
	}
	return fmt.Sprintf("%q", text)
}
