package source

import (
	"errors"
	"slices"
)

// Unroll puts "#pragma unroll" before each loop whose counter indexes a table, unless it has a pragma.
type Unroll struct{ Symbol }

func (u Unroll) splices(p *Project) (splices []splice, err error) {
	err = errors.New("no loop's counter indexes it")
	for _, fn := range p.functions(p.seeing(u.Symbol)) {
		ts := fn.file.tokens
		for i := fn.open; fn.onDevice && i < fn.end; i++ {
			if !ts[i].is("for") || !loopIndexes(ts, i, u.word()) {
				continue
			}
			err = nil
			indent, first := fn.file.indent(ts[i])
			if first && !ts[i-1].is("#") && !ts[i-1].word() { // a word may be a macro for a pragma
				splices = append(splices, fn.file.insert(ts[i].at, "#pragma unroll\n"+indent))
			}
		}
	}
	return splices, err
}

// loopIndexes reports whether the loop at i has its counter in a subscript of a table.
func loopIndexes(ts tokens, i int, table string) bool {
	body := min(ts.closing(i+1), len(ts))
	assignment := slices.IndexFunc(ts[i:body], func(t token) bool { return t.is("=") })
	if assignment < 0 {
		return false
	}
	counter := ts[i+assignment-1].text
	for at, end := body, ts.statementEnd(body+1); at < end; at++ {
		for open := at + 1; ts[at].is(table) && ts.get(open).is("["); open = ts.closing(open) + 1 {
			if ts[open:ts.closing(open)].has(counter) {
				return true
			}
		}
	}
	return false
}
