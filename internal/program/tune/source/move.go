package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/program/inspect"
)

// Change is a file before and after a move. The two have the same number of
// lines, so the compiler's messages and __LINE__ hold for both.
type Change struct {
	Path, Before, After string
}

// edit puts text in the place of the bytes from at to end.
type edit struct {
	at, end int
	text    string
}

// Move returns the files that change when each of symbols goes to the other memory.
func (p *Project) Move(symbols []Symbol) ([]Change, error) {
	edits := map[*File][]edit{}
	for _, d := range p.declarations {
		moves := make([]bool, len(d.declarators))
		for i, v := range d.declarators {
			moves[i] = slices.ContainsFunc(symbols, func(s Symbol) bool { return s.Name == v.name && s.Space == p.space(d) })
		}
		more, err := p.move(d, moves)
		if err != nil {
			return nil, err
		}
		edits[d.file] = append(edits[d.file], more...)
	}
	return p.changes(edits), nil
}

func (p *Project) changes(edits map[*File][]edit) []Change {
	var changes []Change
	for _, f := range p.files {
		if len(edits[f]) > 0 {
			changes = append(changes, Change{Path: f.Path, Before: f.Text, After: apply(f.Text, edits[f])})
		}
	}
	return changes
}

// move edits one declaration. Where only some of its names move, it becomes
// several, in the same order.
func (p *Project) move(d *declaration, moves []bool) ([]edit, error) {
	var edits []edit
	moved := p.respecify(d)
	if moves[0] {
		edits = moved
	}
	for i, v := range d.declarators {
		if i == 0 || moves[i] == moves[i-1] {
			continue
		}
		if slices.ContainsFunc(d.specifiers, func(t token) bool { return t.is("{", "#") }) {
			return nil, fmt.Errorf("%s shares its declaration with %s, and the type there cannot be repeated: declare each by itself",
				v.name, d.declarators[i-1].name)
		}
		var again []edit
		if moves[i] {
			again = moved
		}
		text := "; " + spell(d.specifiers, again)
		if d.file.Text[v.comma.end()] > ' ' {
			text += " "
		}
		edits = append(edits, edit{v.comma.at, v.comma.end(), text})
	}
	return edits, nil
}

// respecify returns the edits that put a whole declaration in the other memory.
func (p *Project) respecify(d *declaration) []edit {
	from, to := deviceWord, constantWord
	if p.space(d) == inspect.Constant {
		from, to = to, from
	}
	var edits []edit
	for i, t := range d.specifiers {
		if !p.means(t, from) {
			continue
		}
		words := []string{from}
		if t.text != from {
			words = slices.DeleteFunc(slices.Clone(p.aliases[t.text]), func(word string) bool { return word == to })
		}
		e := edit{t.at, t.end(), strings.Replace(strings.Join(words, " "), from, to, 1)}
		if t.text == from && (d.specifiers.get(i-1).is(to) || d.specifiers.get(i+1).is(to)) {
			e.text, e.end = "", len(d.file.Text)-len(strings.TrimLeft(d.file.Text[e.end:], " \t"))
		}
		edits = append(edits, e)
	}
	return edits
}

// spell writes tokens on one line, with the edits of whole tokens made.
func spell(ts tokens, edits []edit) string {
	var out strings.Builder
	for i, t := range ts {
		if i > 0 && ts[i-1].end() < t.at {
			out.WriteByte(' ')
		}
		if j := slices.IndexFunc(edits, func(e edit) bool { return e.at == t.at }); j >= 0 {
			t.text = edits[j].text
		}
		out.WriteString(t.text)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func apply(text string, edits []edit) string {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.at, b.at) })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		out.WriteString(text[done:e.at] + e.text)
		done = e.end
	}
	return out.String() + text[done:]
}
