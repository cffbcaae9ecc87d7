package levels

import (
	"cmp"
	"slices"
	"strconv"
)

// InL2 reports whether a level of a GPU's global memory lies past L1, given the
// size that the device reports for its last cache. No L1 is an eighth of that.
func (l Level) InL2(lastCache int) bool { return l.Bytes > cmp.Or(lastCache, 4<<20)/8 }

// Names names the levels of a GPU's global memory: "L1", "L2" or else "near L2"
// and "far L2", and "DRAM". A last level that begins inside the last cache is not
// taken for DRAM. Levels that fit no such scheme are numbered.
func Names(found []Level, lastCache int) []string {
	names := make([]string, len(found))
	end := len(found)
	if end > 0 && !found[end-1].Edge && found[end-1].From >= lastCache && found[end-1].InL2(lastCache) && end > 1 {
		end--
		names[end] = "DRAM"
	}
	first := slices.IndexFunc(found[:end], func(l Level) bool { return l.InL2(lastCache) })
	if first < 0 {
		first = end
	}
	if first > 1 || end-first > 2 {
		for i := range end {
			names[i] = "level " + strconv.Itoa(i+1)
		}
		return names
	}
	copy(names[:first], []string{"L1"})
	copy(names[first:end], [][]string{nil, {"L2"}, {"near L2", "far L2"}}[end-first])
	return names
}
