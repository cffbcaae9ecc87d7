package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"regexp"
	"slices"
)

// Mark reports whether gpubench wrote content, which is that of the file at path.
// A Mark accepts what every release has written under that name.
type Mark func(path string, content io.Reader) bool

// checkOwner fails if anything is at path but a plain file that has the mark.
func checkOwner(path string, mark Mark) error {
	const remedy = "move it, or write somewhere else"
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder, and was not written by gpubench: %s", path, remedy)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a link or a special file, and was not written by gpubench: %s", path, remedy)
	}
	content, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // another job has just removed it
	}
	if err != nil {
		return fmt.Errorf("cannot tell whether gpubench wrote a file: %w: %s", err, remedy)
	}
	defer content.Close() //nolint:errcheck // nothing was written
	if !mark(path, content) {
		return fmt.Errorf("%s was not written by gpubench: %s", path, remedy)
	}
	return nil
}

// Begins marks the files whose start matches the regular expression.
func Begins(pattern string) Mark {
	return func(_ string, content io.Reader) bool {
		const maxStartBytes = 64 << 10
		start, err := io.ReadAll(io.LimitReader(content, maxStartBytes))
		return err == nil && regexp.MustCompile(`\A(?:`+pattern+`)`).Match(start)
	}
}

// HasFormat marks the JSON objects whose key "format" has this value.
func HasFormat(format string) Mark {
	return func(_ string, content io.Reader) bool {
		for key, value := range members(content) {
			if key == "format" {
				return string(value) == `"`+format+`"`
			}
		}
		return false
	}
}

// HasKeys marks the JSON objects that have all of these keys.
func HasKeys(keys ...string) Mark {
	return func(_ string, content io.Reader) bool {
		found := map[string]bool{}
		for key := range members(content) {
			found[key] = true
		}
		return !slices.ContainsFunc(keys, func(key string) bool { return !found[key] })
	}
}

// members yields the keys and values of a JSON object, as far as it is valid.
func members(content io.Reader) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		decoder := json.NewDecoder(content)
		open, err := decoder.Token()
		if err != nil || open != json.Delim('{') {
			return
		}
		for {
			token, err := decoder.Token()
			key, isKey := token.(string)
			if err != nil || !isKey {
				return
			}
			var value json.RawMessage
			err = decoder.Decode(&value)
			if err != nil || !yield(key, value) {
				return
			}
		}
	}
}
