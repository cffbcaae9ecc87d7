package dataset

import (
	"encoding/json"
	"fmt"
	"strings"
)

// event is a line of go test -json.
type event struct{ Action, Package, ImportPath, Test, Output string }

func isEvent(line string) bool {
	return strings.HasPrefix(line, `{"`) && strings.Contains(line, `"Action"`)
}

// beginsEvent reports whether line is as much of an event as was written.
func beginsEvent(line string) bool {
	return strings.HasPrefix(line, "{") && !json.Valid([]byte(line))
}

// event reads one event. Packages interleave and a line of output may be split
// over events, so each package has a stream of its own.
func (p *parser) event(line string) error {
	var e event
	if err := json.Unmarshal([]byte(line), &e); err != nil {
		if json.Valid([]byte(line)) {
			return nil // a line of someone's structured log
		}
		if p.onLastLine() {
			return p.truncated()
		}
		return fmt.Errorf("%s: not an event of go test -json: %w", p.place(p.line), err)
	}
	if e.Package == "" {
		e.Package, _, _ = strings.Cut(e.ImportPath, " ")
	}
	if e == (event{Action: e.Action}) {
		return nil // it says nothing of any test, so it too may be a log's
	}
	s := p.packages[e.Package]
	if s == nil {
		s = &stream{pkg: e.Package}
		p.packages[e.Package] = s
		p.streams = append(p.streams, s)
	}
	switch e.Action {
	case "output":
		return p.output(s, e.Output)
	case "fail", "build-fail":
		p.fail(s, e.Test)
	}
	return nil
}

func (p *parser) output(s *stream, text string) error {
	for {
		piece, rest, ended := strings.Cut(text, "\n")
		if len(s.unfinished) < maxLineBytes {
			s.unfinished = append(s.unfinished, piece...)
		}
		if !ended {
			return nil
		}
		if err := p.flush(s); err != nil {
			return err
		}
		text = rest
	}
}

func (p *parser) flush(s *stream) error {
	line := string(s.unfinished)
	s.unfinished = s.unfinished[:0]
	return p.text(s, plain(line))
}
