package result

import (
	"bytes"
	"fmt"
	"io"

	"gpubench/internal/text/textfile"
	"gpubench/internal/text/units"
)

// maxFileBytes is the largest results file that is read.
const maxFileBytes = 512 * units.MiB

// limit gives up early on what cannot be a results file.
func limit(start []byte) (int, string) {
	start = bytes.TrimSpace(start)
	if len(start) > 0 && start[0] != '{' {
		return 16 * units.MiB, " for input that does not begin as a results file does"
	}
	return maxFileBytes, ""
}

var document = textfile.Document{What: "a gpubench results file (results.json)", Format: Format, Version: Version}

// Load reads the results file at path, as Read does.
func Load(path string) (*Run, error) {
	text, err := textfile.LoadWithin(path, limit)
	if err != nil {
		return nil, err
	}
	return parse(text, path)
}

// Read reads a results file of this or an earlier version, in any common
// encoding, gzipped or not, and of up to 512 MiB. An error begins with name, and gives the place
// and the cause.
//
// In a run that Read returns, the names of cases, the units of a case and the
// process numbers of a metric are unique, every status and direction is a
// defined one, every failed case has its Failure, no count is negative, and
// arithmetic on the samples does not overflow. The values of variables are hidden
// as Environment.Variables says, even if the file holds them.
func Read(r io.Reader, name string) (*Run, error) {
	text, err := textfile.ReadWithin(r, name, limit)
	if err != nil {
		return nil, err
	}
	return parse(text, name)
}

func parse(text []byte, name string) (*Run, error) {
	run := new(Run)
	if err := document.Decode(text, name, run, func() (string, int) { return run.Format, run.Version }); err != nil {
		return nil, err
	}
	if err := checkRun(run); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	run.hideValues()
	return run, nil
}
