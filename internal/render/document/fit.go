package document

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// part is the least that a limit leaves out: a paragraph, a card's title, a whole
// group, or one row, item, line or plot of a longer block.
type part struct {
	importance Importance
	// row is its place within its block, and order its place in the document.
	row, order int
}

func (l Limit) holds(text string) bool {
	return (l.Bytes == 0 || len(text) <= l.Bytes) && (l.Lines == 0 || strings.Count(text, "\n") <= l.Lines)
}

// fit ranks the document's parts, and writes as many of the first as the limit holds.
func (d *Document) fit(format Format, limit Limit, write func([]Block) string) string {
	var parts []part
	all := selection{format: format, keeps: func(p part) bool {
		parts = append(parts, p)
		return true
	}}
	whole := all.of(d.Blocks, Normal)
	if limit == (Limit{}) {
		return write(whole)
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Or(cmp.Compare(b.importance, a.importance), a.row-b.row) })
	rank := make([]int, len(parts))
	for i, p := range parts {
		rank[p.order] = i
	}
	withFirst := func(n int) string {
		s := selection{format: format, rest: cmp.Or(d.Rest, "the full report"), keeps: func(p part) bool { return rank[p.order] < n }}
		blocks := s.of(d.Blocks, Normal)
		return write(append(blocks, s.apology()...))
	}

	// Doubling from a modest number avoids writing the whole of a huge document.
	const firstTry = 1024
	fitting, tried := 0, min(firstTry, len(parts))
	for {
		text := withFirst(tried)
		if !limit.holds(text) {
			break
		}
		if tried == len(parts) {
			return text
		}
		fitting, tried = tried, min(2*tried, len(parts))
	}
	more := sort.Search(tried-fitting-1, func(n int) bool { return !limit.holds(withFirst(fitting + n + 1)) })
	return withFirst(fitting + max(more, 0))
}
