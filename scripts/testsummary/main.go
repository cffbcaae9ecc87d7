// Testsummary reads the output of `go test -json`. It prints what plain `go test`
// would, and ends with a line for each reason that tests were skipped, and the totals.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

func main() {
	if err := summarize(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "testsummary:", err)
		os.Exit(2)
	}
}

// event is a line of `go test -json`. Test is empty in those about a whole package.
type event struct{ Action, Package, Test, Output string }

// test is one that has started.
type test struct {
	output strings.Builder
	// subtests holds the ways in which its subtests ended.
	subtests map[string]bool
}

type summary struct {
	out io.Writer
	// running holds the tests of each package that have not ended.
	running map[string]map[string]*test
	// ended counts tests by "pass", "fail" and "skip".
	ended          map[string]int
	failedPackages int
	skips          skips
}

func summarize(in io.Reader, out io.Writer) error {
	s := summary{out: out, running: map[string]map[string]*test{}, ended: map[string]int{}, skips: skips{}}
	lines := bufio.NewReader(in)
	for {
		line, err := lines.ReadString('\n')
		var e event
		if json.Unmarshal([]byte(line), &e) != nil {
			e = event{Output: line}
		}
		if e.Test == "" {
			s.packageEvent(e)
		} else {
			s.testEvent(e)
		}
		if errors.Is(err, io.EOF) {
			s.finish()
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (s *summary) packageEvent(e event) {
	if strings.HasPrefix(e.Output, "FAIL\t") || e.Action == "fail" {
		// After a crash or a timeout, the reason is in the output of a test that never ended.
		for _, name := range slices.Backward(slices.Sorted(maps.Keys(s.running[e.Package]))) {
			s.endTest(event{Action: "fail", Package: e.Package, Test: name})
		}
	}
	if e.Action == "fail" {
		s.failedPackages++
	}
	if e.Output != "PASS\n" {
		fmt.Fprint(s.out, e.Output)
	}
}

func (s *summary) testEvent(e event) {
	if s.running[e.Package] == nil {
		s.running[e.Package] = map[string]*test{}
	}
	t, started := s.running[e.Package][e.Test]
	switch {
	case e.Action == "run":
		s.running[e.Package][e.Test] = &test{subtests: map[string]bool{}}
	case !started:
		fmt.Fprint(s.out, e.Output)
	case e.Action == "pass" || e.Action == "fail" || e.Action == "skip":
		s.endTest(e)
	case !strings.HasPrefix(e.Output, "=== "):
		t.output.WriteString(e.Output)
	}
}

// endTest counts a test, unless it only repeats what its subtests did.
func (s *summary) endTest(e event) {
	running := s.running[e.Package]
	t := running[e.Test]
	delete(running, e.Test)
	for name, parent := range running {
		if strings.HasPrefix(e.Test, name+"/") {
			parent.subtests[e.Action] = true
		}
	}
	if e.Action == "fail" {
		fmt.Fprint(s.out, t.output.String())
	}
	if e.Action == "pass" && len(t.subtests) > 0 || e.Action == "fail" && t.subtests["fail"] {
		return
	}
	s.ended[e.Action]++
	if e.Action == "skip" {
		s.skips.add(t.output.String())
	}
}

func (s *summary) finish() {
	fmt.Fprintln(s.out)
	for _, line := range s.skips.lines() {
		fmt.Fprintln(s.out, line)
	}
	fmt.Fprintf(s.out, "%d passed, %d failed, %d skipped", s.ended["pass"], s.ended["fail"], s.ended["skip"])
	if s.failedPackages > 0 { // one that does not compile has no failed test
		fmt.Fprintf(s.out, "; FAIL in %d of the packages", s.failedPackages)
	}
	fmt.Fprintln(s.out)
}
