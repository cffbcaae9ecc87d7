package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// maxObjects bounds the memory that decoding takes: "{}" is two bytes in a file
// and hundreds in a struct.
const maxObjects = 2_000_000

// Document names a versioned JSON format: an object with the keys "format" and
// "version".
type Document struct {
	// What words the format for a message: "a gpubench results file".
	What   string
	Format string
	// Version is the newest that can be read.
	Version int
}

// Decode fills into, a pointer to a struct, from text. header returns the format
// and version that were decoded into it.
func (d Document) Decode(text []byte, name string, into any, header func() (format string, version int)) error {
	start := bytes.TrimSpace(text)
	if len(start) == 0 {
		return fmt.Errorf("%s: is empty", name)
	}
	if start[0] != '{' {
		line, _, _ := bytes.Cut(start[:min(len(start), 256)], []byte("\n"))
		return fmt.Errorf("%s:%s: not %s, which is a JSON object: it begins %s; %s",
			name, place(text, bytes.IndexByte(text, start[0])), d.What, Excerpt(string(line)), Encodings)
	}
	if err := countObjects(text, name); err != nil {
		return err
	}
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return syntaxError(text, name, syntax)
	}
	format, version := header()
	if err != nil {
		// Another format or version explains a value that does not fit.
		var h struct {
			Format  string `json:"format"`
			Version int    `json:"version"`
		}
		headerErr := json.Unmarshal(text, &h)
		format, version = h.Format, h.Version
		if headerErr != nil && format == d.Format {
			return valueError(text, name, headerErr)
		}
	}
	switch {
	case format == "":
		return fmt.Errorf("%s: not %s: it lacks \"format\": %q", name, d.What, d.Format)
	case format != d.Format:
		return fmt.Errorf("%s: not %s: its \"format\" is %s, not %q", name, d.What, Excerpt(format), d.Format)
	case version > d.Version:
		return fmt.Errorf("%s: \"version\" is %d, and this gpubench reads up to %d: use a newer gpubench", name, version, d.Version)
	case version < 1:
		return fmt.Errorf("%s: \"version\" is missing or less than 1", name)
	case err != nil:
		return valueError(text, name, err)
	}
	return nil
}

// DecodeJSON fills into from text, in a format that is another program's.
func DecodeJSON(text []byte, name string, into any) error {
	if err := countObjects(text, name); err != nil {
		return err
	}
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return syntaxError(text, name, syntax)
	} else if err != nil {
		return valueError(text, name, err)
	}
	return nil
}

func countObjects(text []byte, name string) error {
	if bytes.Count(text, []byte("{")) > maxObjects {
		return fmt.Errorf("%s: holds more than the limit of %d JSON objects", name, maxObjects)
	}
	return nil
}

func syntaxError(text []byte, name string, err *json.SyntaxError) error {
	at := max(int(err.Offset)-1, 0)
	switch cause := err.Error(); {
	case strings.Contains(cause, "unexpected end"), len(bytes.TrimSpace(text[at:])) == 0, at == len(text)-1 && strings.Contains(cause, "' '"):
		return fmt.Errorf("%s:%s: the file is truncated: it ends in the middle of its JSON", name, place(text, len(text)))
	case strings.Contains(cause, "after top-level value"):
		return fmt.Errorf("%s:%s: more text follows the JSON object: a file holds one object", name, place(text, at))
	case text[at] == 0:
		return fmt.Errorf("%s:%s: not valid JSON: it has a zero byte; %s", name, place(text, at), Encodings)
	case bytes.HasPrefix(text[at:], []byte("<<<<<<<")):
		return fmt.Errorf("%s:%s: holds an unresolved merge conflict", name, place(text, at))
	}
	return fmt.Errorf("%s:%s: not valid JSON: %w", name, place(text, at), err)
}

func valueError(text []byte, name string, err error) error {
	if stamp, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("%s:%s: %s is not a time in RFC 3339 form, such as 2026-01-31T09:30:00Z",
			name, place(text, bytes.Index(text, []byte(`"`+stamp.Value+`"`))), Excerpt(stamp.Value))
	}
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return fmt.Errorf("%s: %.200s", name, err.Error())
	}
	want := "a whole number in range, with no decimal point"
	switch wrong.Type.Kind() {
	case reflect.Float64:
		want = "a finite number"
	case reflect.String:
		want = "a string"
	case reflect.Bool:
		want = "true or false"
	case reflect.Slice:
		want = "a list"
	case reflect.Struct, reflect.Map:
		want = "an object"
	}
	// The path holds the Go name of each embedded struct, which the file does not.
	keys := slices.DeleteFunc(strings.Split(wrong.Field, "."), func(key string) bool { return key != strings.ToLower(key) })
	return fmt.Errorf("%s:%s: %q must be %s, but holds a JSON %.40s", name, place(text, int(wrong.Offset)-1), strings.Join(keys, "."), want, wrong.Value)
}

// place words a byte offset as "line:column".
func place(text []byte, offset int) string {
	before := text[:min(max(offset, 0), len(text))]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fmt.Sprintf("%d:%d", bytes.Count(before, []byte("\n"))+1, column+1)
}
