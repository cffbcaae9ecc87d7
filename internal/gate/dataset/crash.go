package dataset

import "gpubench/internal/text/textfile"

// deathLine matches what the runtime, go test, make or a shell prints when a test binary dies.
var deathLine = lazily(`^(?:panic: |fatal error: |SIG[A-Z]+: |signal: |exit status [1-9]\d*$|\*\*\* Test killed|make(?:\[\d+\])?: \*\*\* |` +
	`(?:\S+: line \d+: +\d+ )?(?:Killed|Terminated|Aborted|Segmentation fault|Bus error|Illegal instruction)(?:$|  +| \(core dumped\)))`)

// death is a sign that a test binary died. A benchmark may only have logged such
// words, so it counts once the binary has had its chance to go on.
type death struct {
	line int
	text string
}

// noteDeath reports whether text, from the line being read, is a sign of death.
func (p *parser) noteDeath(s *stream, text string) bool {
	if !deathLine().MatchString(text) {
		return false
	}
	if s.death == nil {
		s.death = &death{p.line, text}
	}
	return true
}

// recordCrash records the failure of a binary that never spoke again, nor said FAIL.
func (p *parser) recordCrash(s *stream) {
	if s.death == nil {
		return
	}
	i := len(p.set.Failures)
	if p.addFailure(Failure{Pkg: s.pkg, Name: s.open}, s.death.line); len(p.set.Failures) > i {
		p.set.Failures[i].Quote = textfile.Excerpt(s.death.text)
	}
	s.open, s.death = "", nil
}
