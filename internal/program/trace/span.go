package trace

import (
	"cmp"
	"slices"
)

// span is a range of a variable's bytes.
type span struct{ from, to uint64 }

func (s span) overlaps(other span) bool { return s.from < other.to && other.from < s.to }

func (s span) bytes() uint64 { return s.to - s.from }

// spans is a set of bytes. Its members are in order, and none touches another.
type spans []span

// maxSpans bounds a set. Past it, gaps are taken as filled.
const maxSpans = 1 << 12

func (set spans) with(s span) spans {
	first, _ := slices.BinarySearchFunc(set, s.from, func(old span, from uint64) int { return cmp.Compare(old.to, from) })
	end := first
	for end < len(set) && set[end].from <= s.to {
		s = span{min(s.from, set[end].from), max(s.to, set[end].to)}
		end++
	}
	set = slices.Replace(set, first, end, s)
	if len(set) > maxSpans {
		return spans{{set[0].from, set[len(set)-1].to}}
	}
	return set
}

func (set spans) bytes() (sum uint64) {
	for _, s := range set {
		sum += s.bytes()
	}
	return sum
}

// firstGap returns the first bytes of a span that are not in the set. They are none if all are.
func (set spans) firstGap(s span) span {
	for _, member := range set {
		switch {
		case !member.overlaps(s):
		case member.from > s.from:
			return span{s.from, member.from}
		default:
			s.from = min(member.to, s.to)
		}
	}
	return s
}
