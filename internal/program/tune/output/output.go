// Package output decides whether a changed program still gives the original's
// results. It learns from repeats of the original what may vary.
package output

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"gpubench/internal/text/units"
)

// longestText is the most that is compared line by line. Anything longer must
// match byte for byte.
const longestText = 4 * units.MiB

// Content is one run's standard output, or one of its files.
type Content struct {
	digest [sha256.Size]byte
	// text is empty where the content is opaque: too long, or not text.
	text   string
	opaque bool
}

// Read takes in r. Text that names dir, which differs from build to build, is
// read as if it did not.
func Read(r io.Reader, dir string) (Content, error) {
	head, err := io.ReadAll(io.LimitReader(r, longestText+1))
	if err != nil {
		return Content{}, err
	}
	c := Content{opaque: len(head) > longestText || bytes.IndexByte(head, 0) >= 0}
	if !c.opaque {
		head = bytes.ReplaceAll(head, []byte(dir), nil)
		c.text = string(head)
	}
	hash := sha256.New()
	_, err = io.Copy(hash, io.MultiReader(bytes.NewReader(head), r))
	hash.Sum(c.digest[:0])
	return c, err
}

// Distinct returns list with c added, unless it is there already.
func Distinct(list []Content, c Content) []Content {
	if slices.ContainsFunc(list, func(o Content) bool { return o.digest == c.digest }) {
		return list
	}
	return append(list, c)
}

// Model is what the repeats of the original have in common.
type Model struct {
	originals []Content
	// lines is nil where the content is opaque.
	lines *lineModel
}

// Learn takes the distinct contents of the original's repeats: one or more.
func Learn(originals []Content) *Model {
	m := &Model{originals: originals}
	if !slices.ContainsFunc(originals, func(c Content) bool { return c.opaque }) {
		m.lines = learnLines(originals)
	}
	return m
}

// Differs says how c departs from the original, or is empty if it does not.
func (m *Model) Differs(c Content) string {
	switch {
	case slices.ContainsFunc(m.originals, func(o Content) bool { return o.digest == c.digest }):
		return ""
	case m.lines != nil && !c.opaque:
		return m.lines.differs(c.text)
	case m.lines == nil && len(m.originals) > 1:
		return ""
	}
	return "its bytes differ from the original's"
}

// Coverage words how much of the content called name is compared, and reports
// whether a wrong result could show in that.
func (m *Model) Coverage(name string) (text string, telling bool) {
	switch l := m.lines; {
	case l == nil && len(m.originals) > 1:
		return name + " differs between runs of the original", false
	case l == nil:
		return "every byte of " + name, true
	case l.total == 0:
		return name + " is empty", false
	case l.compared == 0:
		return name + " holds only timings, headings and text that varies", false
	case l.compared == l.total:
		return "all of " + name, true
	default:
		return fmt.Sprintf("%d of %s of %s", l.compared, units.Count(l.total, "line"), name), true
	}
}

func quote(l line) string {
	const longest = 160
	text := []rune(strings.TrimSpace(l.text))
	if len(text) > longest {
		text = append(text[:longest], '…')
	}
	return `"` + string(text) + `"`
}
