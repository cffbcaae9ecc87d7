// Package textfile reads text as shells, editors and CI systems save it, and
// words what is wrong with a file by name, place and cause.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gpubench/internal/text/units"
)

// Encodings words what can be read, for the message about a file in which nothing was found.
const Encodings = "files are read as UTF-8, or as UTF-16 with a byte-order mark, and may be gzipped"

const gzipMagic = "\x1f\x8b"

// Limit is given the start of a text. It returns the most bytes that the whole
// may have, and words for the kind of text if that decided the limit.
type Limit func(start []byte) (maxBytes int, kind string)

// Load reads the file at path as Read does.
func Load(path string, limit int) ([]byte, error) { return LoadWithin(path, fixed(limit)) }

// Read returns the text of r, unpacked if it is gzipped, as UTF-8 with "\n" line
// ends. It refuses input that is or unpacks to more than limit bytes. Errors
// begin with name.
func Read(r io.Reader, name string, limit int) ([]byte, error) {
	return ReadWithin(r, name, fixed(limit))
}

func fixed(limit int) Limit { return func([]byte) (int, string) { return limit, "" } }

// LoadWithin reads the file at path as ReadWithin does.
func LoadWithin(path string, limit Limit) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Named(path, err)
	}
	defer file.Close() //nolint:errcheck // nothing was written
	return ReadWithin(file, path, limit)
}

// ReadWithin is Read with a limit that depends on how the text starts.
func ReadWithin(r io.Reader, name string, limit Limit) ([]byte, error) {
	size := 0
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			size = int(info.Size())
			if info.IsDir() {
				return nil, fmt.Errorf("%s: is a folder, not a file", name)
			}
		}
	}
	in := bufio.NewReader(r)
	if magic, _ := in.Peek(len(gzipMagic)); string(magic) != gzipMagic { // a failed read fails again below
		text, err := read(in, size, limit, "larger than")
		if err != nil {
			return nil, Named(name, err)
		}
		return text, nil
	}
	var text []byte
	unpacked, err := gzip.NewReader(in)
	if err == nil {
		text, err = read(unpacked, 0, limit, "unpacks to more than")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file is truncated: it ends in the middle of its gzip data")
	}
	if err != nil {
		return nil, Named(name, err)
	}
	return text, nil
}

// read takes the size of the input, or 0 where that is not known.
func read(r io.Reader, size int, limit Limit, exceeds string) ([]byte, error) {
	const startBytes = 1024
	in := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	start, _ := in.Peek(startBytes) // a failed read fails again below
	maxBytes, kind := limit(start)
	tooLarge := fmt.Errorf("%s the limit of %s%s", exceeds, units.Size(maxBytes), kind)
	if size > maxBytes {
		return nil, tooLarge
	}
	text, err := readAll(io.LimitReader(in, int64(maxBytes)+1), size, maxBytes)
	if err != nil {
		return nil, err
	}
	if text == nil {
		return nil, tooLarge
	}
	return plainLines(text), nil
}

func plainLines(text []byte) []byte {
	text = bytes.TrimRight(text, "\x1a") // the end-of-file mark that cmd.exe's copy adds
	// Files joined end to end have a mark where each began, and text that passed
	// through two Windows programs has two returns before each line feed.
	for _, lineEnd := range []string{"\r\r\n", "\r\n", "\r", "\n\ufeff"} {
		if bytes.Contains(text, []byte(lineEnd)) {
			text = bytes.ReplaceAll(text, []byte(lineEnd), []byte("\n"))
		}
	}
	return text
}

// readAll returns nil for more than maxBytes. It reads in pieces, since a
// buffer that doubles takes four times the limit before it passes it.
func readAll(r io.Reader, size, maxBytes int) ([]byte, error) {
	var pieces [][]byte
	total := 0
	for room := max(size+1, 64*units.KiB); ; room = min(max(total, 64*units.KiB), 4*units.MiB) {
		piece := bytes.NewBuffer(make([]byte, 0, room+bytes.MinRead))
		if _, err := piece.ReadFrom(io.LimitReader(r, int64(room))); err != nil {
			return nil, err
		}
		pieces, total = append(pieces, piece.Bytes()), total+piece.Len()
		switch {
		case total > maxBytes:
			return nil, nil
		case piece.Len() < room && len(pieces) == 1:
			return pieces[0], nil
		case piece.Len() < room:
			return bytes.Join(pieces, nil), nil
		}
	}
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
	const maxRunes = 60
	if utf8.RuneCountInString(text) > maxRunes {
		return fmt.Sprintf("%.*q…", maxRunes, text)
	}
	return fmt.Sprintf("%q", text)
}
