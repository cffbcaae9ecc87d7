package dataset

import (
	"bytes"
	"fmt"
	"strings"

	"gpubench/internal/text/textfile"
	"gpubench/internal/text/units"
)

// parser reads Go benchmark output. x/perf's benchfmt cannot serve: it drops a
// result that the benchmark's own output interrupts, and does not see failures.
type parser struct {
	builder
	lines []string
	// line numbers the line being read, from 1.
	line     int
	streams  []*stream
	packages map[string]*stream
	// measured holds the benchmarks that have had results. Within the closing
	// summary of gotestsum, which prints some of their lines again, echoed does.
	measured, echoed map[string]bool
}

// stream is the output of one test binary, or of several in turn.
type stream struct {
	pkg string
	// open is the name of a benchmark whose figures are yet to come.
	open     string
	openLine int
	openErr  error
	// explain, if set, takes the indented line that follows a failure or a skip.
	explain func(string)
	death   *death
	// unfinished is the start of a line that a later event will end.
	unfinished []byte
}

// misreadPrefixes are "Benchmark" in UTF-16 read as UTF-8, and the other way round
// at each alignment. Such results would pass for log text, and be lost in silence.
var misreadPrefixes = []string{"B\x00e\x00n\x00c\x00h\x00m\x00a\x00r\x00k", "\u6542\u636e\u6d68\u7261", "\u6e65\u6863\u616d\u6b72"}

func parseText(text []byte, name string) (*Set, error) {
	if len(text) > maxTextBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %s%s", name, units.Size(maxTextBytes), forText)
	}
	if bytes.Count(text, []byte("\n")) > maxLines {
		return nil, fmt.Errorf("%s: has more than the limit of %d lines", name, maxLines)
	}
	for _, word := range misreadPrefixes {
		if bytes.Contains(text, []byte(word)) {
			return nil, fmt.Errorf("%s: has results in UTF-16 with no byte-order mark, or in two encodings, as when >> appends from two shells; %s", name, textfile.Encodings)
		}
	}
	p := &parser{builder: newBuilder(name), lines: logLines(string(text)), streams: []*stream{{}}, packages: map[string]*stream{},
		measured: map[string]bool{}}
	for i, line := range p.lines {
		p.line = i + 1
		var err error
		switch trimmed := strings.TrimSpace(line); {
		case isEvent(trimmed):
			err = p.event(trimmed)
		case len(p.packages) > 0 && p.onLastLine() && beginsEvent(trimmed):
			err = p.truncated()
		default:
			err = p.text(p.streams[0], line)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := p.end(); err != nil {
		return nil, err
	}
	p.set.Failures = withoutEchoes(p.set.Failures)
	return p.finish(), nil
}

func (p *parser) end() error {
	for _, s := range p.streams {
		if err := p.flush(s); err != nil {
			return err
		}
		if p.recordCrash(s); s.open != "" && len(p.set.Failures) == 0 {
			return fmt.Errorf("%s: the file is truncated, or the benchmark never finished: %s has no result (%w)",
				p.place(s.openLine), textfile.Excerpt(s.open), s.openErr)
		}
	}
	return nil
}

// onLastLine reports whether the line being read has no line end.
func (p *parser) onLastLine() bool { return p.line == len(p.lines) }

func (p *parser) truncated() error {
	return fmt.Errorf("%s: the file is truncated: it ends in the middle of a line", p.place(p.line))
}

var (
	failedTest    = lazily(`^(?:Benchmark\S*\s+)?--- FAIL: (\S+)`)
	failedPackage = lazily(`^FAIL(?:\t\s*(\S+)(?:\s.*)?|\s+(\S+)\s+(?:[\d.]+s|\[.*\]))?$`)
)

func (p *parser) text(s *stream, line string) error {
	trimmed, explain := strings.TrimSpace(line), s.explain
	s.explain = nil
	if strings.Contains(trimmed, "FAIL") {
		if m := failedTest().FindStringSubmatch(trimmed); m != nil {
			p.fail(s, m[1])
			return nil
		}
		if m := failedPackage().FindStringSubmatch(trimmed); m != nil {
			p.failPackage(s, m[1]+m[2])
			return nil
		}
	}
	word, rest := cutWord(line)
	if name, ok := benchmarkName(word); ok {
		return p.named(s, name, rest)
	}
	if p.noteDeath(s, strings.TrimRight(line, " \t")) {
		return nil
	}
	if explain != nil && strings.HasPrefix(line, "  ") && word != "---" {
		explain(trimmed)
		return nil
	}
	if s.open != "" {
		if measures := trailingMeasures(trimmed); measures != nil {
			return p.result(s, s.open, measures)
		}
	}
	return p.remark(s, line)
}

// remark reads a line that is no part of a result.
func (p *parser) remark(s *stream, line string) error {
	trimmed := strings.TrimSpace(line)
	word, rest := cutWord(line)
	key, isConfig := strings.CutSuffix(word, ":")
	if isConfig && (key == "goos" || key == "pkg") {
		p.recordCrash(s) // another binary has begun
	}
	switch {
	case trimmed == "PASS", word == "ok" && strings.Contains(rest, "\t"):
		p.abandon(s)
		p.goTest, s.death = true, nil
	case p.echoed == nil && (trimmed == "=== Failed" || trimmed == "=== Skipped"):
		p.echoed, p.measured = p.measured, map[string]bool{}
	case word == "DONE":
		p.echoed, p.measured = nil, map[string]bool{}
	case strings.HasPrefix(trimmed, skipMark):
		p.skip(s, strings.TrimPrefix(trimmed, skipMark))
	case word == "Unit":
		p.declare(strings.Fields(rest))
	case isConfig && key == "pkg" && len(strings.Fields(rest)) == 1:
		p.abandon(s)
		s.pkg = strings.TrimSpace(rest)
	case gluedName(line) > 0:
		return p.text(s, line[gluedName(line):])
	case isConfig && s.open == "":
		p.configure(key, strings.TrimSpace(rest))
	}
	return nil
}

// named reads a line that begins with a benchmark's name.
func (p *parser) named(s *stream, name, rest string) error {
	if test, skipped := strings.CutPrefix(strings.TrimSpace(rest), skipMark); skipped {
		p.skip(s, test)
		return nil
	}
	measures, err := parseMeasures(rest)
	if err != nil {
		measures = trailingMeasures(rest)
	}
	if measures != nil {
		p.abandon(s)
		return p.result(s, name, measures)
	}
	// Go puts a tab after a name. Where tabs have become spaces, a GOMAXPROCS
	// suffix or a figure tells a result from a sentence that begins with a name.
	_, procs := SplitProcs(name)
	after := strings.TrimLeft(rest, " ")
	switch {
	case strings.IndexAny(after, "\t0123456789") == 0, procs > 1 && after != "":
		p.abandon(s)
		s.open, s.openLine, s.openErr = name, p.line, err
		p.noteDeath(s, strings.TrimSpace(after))
	case after == "" && p.onLastLine() && len(p.packages) == 0:
		return p.truncated()
	}
	return nil // go test -v names each benchmark on a line of its own
}

func (p *parser) result(s *stream, name string, measures []measure) error {
	if s.open, s.death = "", nil; p.echoed[name] {
		return nil
	}
	p.measured[name] = true
	if p.onLastLine() && len(p.packages) == 0 && p.cutShort(measures[len(measures)-1].unit) {
		return p.truncated()
	}
	for _, m := range measures {
		if !InRange(m.value) {
			p.warn(p.line, fmt.Sprintf("%g %s is left out: it is not a finite value of a usable size", m.value, m.unit))
		} else if err := p.observe(Key{s.pkg, name, m.unit}, m.value); err != nil {
			return fmt.Errorf("%s: %w", p.place(p.line), err)
		}
	}
	return nil
}

// abandon gives up waiting for the figures of an open benchmark.
func (p *parser) abandon(s *stream) {
	if s.open != "" {
		p.warn(s.openLine, fmt.Sprintf("%s has no result on line %d, which is left out: %v", textfile.Excerpt(s.open), s.openLine, s.openErr))
	}
	s.open = ""
}

// fail records the failure of a test or benchmark, or with no name of s's package.
func (p *parser) fail(s *stream, test string) {
	if test == "" {
		p.failPackage(s, s.pkg)
		return
	}
	s.open = ""
	if name, ok := benchmarkName(test); ok {
		test = name
	}
	i := len(p.set.Failures)
	if p.addFailure(Failure{Pkg: s.pkg, Name: test}, p.line); len(p.set.Failures) > i {
		s.explain = func(why string) { p.set.Failures[i].Quote = why }
	}
}

const skipMark = "--- SKIP: "

func (p *parser) skip(s *stream, text string) {
	s.open = ""
	test, _ := cutWord(text)
	if name, ok := benchmarkName(test); ok {
		s.explain = func(why string) { p.set.Skips = append(p.set.Skips, Skip{name, why}) }
	}
}

// failPackage records a FAIL line. A benchmark that was running has died.
func (p *parser) failPackage(s *stream, pkg string) {
	if s.open != "" {
		p.addFailure(Failure{Pkg: s.pkg, Name: s.open}, s.openLine)
		s.open = ""
	}
	s.death = nil
	p.addFailure(Failure{Pkg: pkg}, p.line)
}
