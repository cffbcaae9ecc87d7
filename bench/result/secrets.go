package result

import (
	"bytes"
	"encoding/json"
	"strings"

	"gpubench/internal/text/secret"
)

// MarshalJSON leaves out Output, since a worker may print a secret.
func (f Failure) MarshalJSON() ([]byte, error) {
	type plain Failure
	f.Output = ""
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // the caller's encoder escapes, if it is set to
	err := encoder.Encode(plain(f))
	return text.Bytes(), err
}

// hideValues keeps the variables' values that earlier releases saved out of
// whatever is made from their files.
func (r *Run) hideValues() {
	r.Environment.Variables = secret.Variables(r.Environment.Variables)
	if len(r.Command) == 0 || r.Command[0] != "env" {
		return
	}
	for i := 1; i < len(r.Command) && strings.Contains(r.Command[i], "="); i++ {
		r.Command[i] = secret.Variable(r.Command[i])
	}
}
