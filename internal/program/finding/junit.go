package finding

import (
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"

	"gpubench/internal/files"
	"gpubench/internal/text/safe"
)

// JUnit is a command's outcome, for a CI system's list of tests.
type JUnit struct {
	// Suite names what was checked, as in "trace ./blur".
	Suite     string
	Findings  []Finding
	Unchecked []string
	// Err is why the check is incomplete, if it is.
	Err error
}

// JUnitFile is a JUnit report with this name.
func JUnitFile(name string) files.File {
	return files.File{Name: name, Mark: files.Begins(regexp.QuoteMeta(xml.Header + `<testsuites name="gpubench"`))}
}

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Name    string     `xml:"name,attr"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string   `xml:"message,attr"`
	Type    Severity `xml:"type,attr,omitempty"`
	Text    string   `xml:",chardata"`
}

// Write gives a failed case for each finding, and a skipped one for each thing that
// was not checked. A complete check with no finding has one case that passes.
func (j JUnit) Write(w io.Writer) error {
	suite := junitSuite{Name: safe.Line(j.Suite), Failures: len(j.Findings), Skipped: len(j.Unchecked)}
	for _, f := range j.Findings {
		suite.add(failedCase(f))
	}
	if j.Err != nil {
		suite.Errors = 1
		suite.add(junitCase{Name: "the check completes", Error: &junitMessage{Message: safe.Line(j.Err.Error())}})
	} else if len(j.Findings) == 0 {
		suite.add(junitCase{Name: "no findings"})
	}
	for _, text := range j.Unchecked {
		suite.add(junitCase{Name: "not checked: " + safe.Clip(text, 200), Skipped: &junitMessage{Message: safe.Line(text)}})
	}
	numberNamesakes(suite.Cases)
	encoded, err := xml.MarshalIndent(junitSuites{Name: "gpubench", Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	return err
}

func (s *junitSuite) add(c junitCase) {
	c.Class = s.Name
	s.Cases = append(s.Cases, c)
	s.Tests++
}

// failedCase leaves the line out of the name, so that a case keeps its history when code moves.
func failedCase(f Finding) junitCase {
	name := strings.TrimSpace(string(f.ID) + " " + f.Symbol)
	if f.Kernel != "" {
		name += " in " + f.Kernel
	}
	text := f.Text
	if where := f.String(); where != "" {
		text = where + ": " + text
	}
	return junitCase{Name: safe.Clip(name, 200), File: safe.Line(f.File), Line: f.Line,
		Failure: &junitMessage{Message: safe.Line(f.Text), Type: f.Severity, Text: safe.Line(text)}}
}

// numberNamesakes keeps the names apart, since CI systems show only one case of a name.
func numberNamesakes(cases []junitCase) {
	seen := map[string]int{}
	for i, c := range cases {
		seen[c.Name]++
		if n := seen[c.Name]; n > 1 {
			cases[i].Name = fmt.Sprintf("%s (%d)", c.Name, n)
		}
	}
}
