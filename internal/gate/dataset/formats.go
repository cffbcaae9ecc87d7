package dataset

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// jsonFormat is a kind of file that is one JSON object.
type jsonFormat struct {
	// what names the format in the list of those accepted.
	what string
	// keys tell the format: its object has them all, and no earlier format's does.
	keys []string
	// parse may leave the set's ID empty, for a digest of the text. Its errors begin with name.
	parse func(text []byte, name string) (*Set, error)
}

// jsonFormats is every JSON format but the results file. A new one needs a line
// here, and a file that turns its measurements into series through newBuilder.
var jsonFormats = []jsonFormat{
	{"nvbench's JSON", []string{"devices", "benchmarks"}, parseNVBench},
	{"Google Benchmark's JSON", []string{"context", "benchmarks"}, parseGoogleBenchmark},
	{"trace.json", []string{"exit_status", "kernels"}, parseTrace},
	{"tune.json", []string{"original", "choices"}, parseTune},
}

// Accepted lists in words what Read takes.
func Accepted() string {
	names := []string{"gpubench's results.json", "the output of go test -bench (with or without -json)"}
	for _, format := range jsonFormats {
		names = append(names, format.what)
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// formatOf returns the format of text, or nil.
func formatOf(text []byte) *jsonFormat {
	keys := topKeys(text)
	for i, format := range jsonFormats {
		if !slices.ContainsFunc(format.keys, func(key string) bool { return !keys[key] }) {
			return &jsonFormats[i]
		}
	}
	return nil
}

// topKeys returns the keys of the object that text begins with, as far as it is
// valid, so that a damaged file is still known for what it is.
func topKeys(text []byte) map[string]bool {
	keys := map[string]bool{}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return keys
	}
	const maxKeys = 100
	for len(keys) < maxKeys {
		token, err := decoder.Token()
		key, ok := token.(string)
		if err != nil || !ok {
			break
		}
		keys[key] = true
		if decoder.Decode(new(json.RawMessage)) != nil {
			break
		}
	}
	return keys
}
