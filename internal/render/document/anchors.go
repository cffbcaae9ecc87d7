package document

import (
	"slices"

	"gpubench/internal/render/table"
)

// anchors is the IDs on a page. A link to any other is not written, so that none
// leads to what a limit left out.
type anchors map[string]bool

func anchorsIn(blocks []Block) anchors {
	found := anchors{}
	walk(blocks, func(block Block) {
		switch b := block.(type) {
		case Section:
			found[b.ID] = true
		case Card:
			found[b.ID] = true
		case Table:
			found[b.ID] = true
		case Plots:
			for _, p := range b {
				found[p.ID] = true
			}
		}
	})
	return found
}

func (a anchors) links(links []table.Link) []table.Link {
	return slices.DeleteFunc(slices.Clone(links), func(l table.Link) bool { return !a[l.ID] })
}

func (a anchors) table(t table.Table) table.Table {
	t.Links = a.links(t.Links)
	t.Rows = slices.Clone(t.Rows)
	for r, row := range t.Rows {
		t.Rows[r] = slices.Clone(row)
		for c, cell := range row {
			if !a[cell.Target] {
				t.Rows[r][c].Target = ""
			}
		}
	}
	return t
}
