package source

import (
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/program/inspect"
)

// Move puts a symbol in the other memory.
type Move struct{ Symbol }

func (m Move) splices(p *Project) (splices []splice, err error) {
	for _, d := range p.declarationsOf(m.Symbol) {
		moves := make([]bool, len(d.declarators))
		for i, v := range d.declarators {
			moves[i] = v.name == m.Name
		}
		more, err := p.move(d, moves)
		if err != nil {
			return nil, err
		}
		splices = append(splices, more...)
	}
	return splices, nil
}

// move edits one declaration. Where only some of its names move, it becomes
// several, in the same order.
func (p *Project) move(d *declaration, moves []bool) ([]splice, error) {
	var edits []splice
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
		var again []splice
		if moves[i] {
			again = moved
		}
		text := "; " + spell(d.specifiers, again)
		if d.file.Text[v.comma.end()] > ' ' {
			text += " "
		}
		edits = append(edits, d.file.replace(v.comma, text))
	}
	return edits, nil
}

// respecify returns the edits that put a whole declaration in the other memory.
func (p *Project) respecify(d *declaration) []splice {
	from, to := deviceWord, constantWord
	if p.space(d) == inspect.Constant {
		from, to = to, from
	}
	var edits []splice
	for i, t := range d.specifiers {
		if !p.means(t, from) {
			continue
		}
		words := []string{from}
		if t.text != from {
			words = slices.DeleteFunc(slices.Clone(p.aliases[t.text]), func(word string) bool { return word == to })
		}
		e := d.file.replace(t, strings.Replace(strings.Join(words, " "), from, to, 1))
		if t.text == from && (d.specifiers.get(i-1).is(to) || d.specifiers.get(i+1).is(to)) {
			e.text, e.end = "", len(d.file.Text)-len(strings.TrimLeft(d.file.Text[e.end:], " \t"))
		}
		edits = append(edits, e)
	}
	return edits
}

// spell writes tokens on one line, with the edits of whole tokens made.
func spell(ts tokens, edits []splice) string {
	var out strings.Builder
	for i, t := range ts {
		if i > 0 && ts[i-1].end() < t.at {
			out.WriteByte(' ')
		}
		if j := slices.IndexFunc(edits, func(e splice) bool { return e.at == t.at }); j >= 0 {
			t.text = edits[j].text
		}
		out.WriteString(t.text)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}
