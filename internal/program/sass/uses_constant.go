package sass

import (
	"cmp"
	"slices"
)

// Machine code has offsets into the constant bank, and no names. An indexed read
// belongs to the table in which the constant part of its address lies, unless
// that is just before another: table[i-1] has its constant part there.
const nearBytes = 32

// indexedRead is a read at a register plus an offset.
type indexedRead struct {
	Use
	step, register int
	base           value
	offset, bytes  int
	// fromEnd says that a loop goes down from an index that is not in the code.
	fromEnd bool
}

// start is the constant part of the address.
func (r indexedRead) start() int { return int(r.base.low) + r.offset }

// accessBytes is how much of memory a step moves for a thread.
func (s step) accessBytes() int {
	unaligned := slices.ContainsFunc(s.sources, func(o operand) bool { return o.bank >= 0 && o.number%8 != 0 })
	switch {
	case s.has("U8") || s.has("S8"):
		return 1
	case s.has("U16") || s.has("S16"):
		return 2
	case s.has("WIDE") && unaligned:
		return 4
	case s.is("DSETP"):
		return 8
	}
	return 4 * s.words
}

// readConstant records a step's read of constant memory.
func (s *scan) readConstant(i int, o operand, at value) {
	bytes, base := s.steps[i].accessBytes(), at.plus(exactly(-o.number))
	// An offset has 16 bits, and a listing shows one in the upper half of the bank as negative.
	if at.low < -nearBytes && (o.bank != userBank || int(at.low)+bankBytes < s.ConstantBytes) || at.low < 0 && at.exact() {
		at, o.number = at.plus(exactly(bankBytes)), o.number+bankBytes
	}
	if !at.exact() {
		read := indexedRead{Use: Use{Access: Uniform}, step: i, register: o.registers[0], base: base, offset: int(o.number), bytes: bytes, fromEnd: at.descends && at.free}
		if at.thread {
			read.Access = PerThread
		}
		switch o.bank {
		case userBank:
			s.indexed = append(s.indexed, read)
		case paramBank:
			s.indexedParams = append(s.indexedParams, read)
		}
		return
	}
	if o.bank != userBank {
		return
	}
	// One wide read can take in several small variables.
	for _, v := range s.constants {
		if from, to := max(int(at.low), v.Offset), min(int(at.low)+bytes, v.Offset+v.Bytes); from < to {
			s.add(Use{Variables: []string{v.Name}, Access: Fixed, Offset: from - v.Offset, Bytes: to - from})
		}
	}
}

// tablesAt names the variables that an indexed read may belong to, given the
// range of its address's constant part.
func (m *module) tablesAt(low, high, bytes int) []string {
	var inside, ahead []string
	atStart := false
	for _, v := range m.constants {
		switch {
		case v.Bytes <= bytes: // it has nothing to index
		case v.Offset <= high && low < v.Offset+v.Bytes:
			inside = append(inside, v.Name)
			atStart = high == v.Offset
		case v.Offset > high && v.Offset-high <= nearBytes:
			ahead = append(ahead, v.Name)
		}
	}
	if !atStart {
		inside = append(inside, ahead...)
	}
	if len(inside) == 0 && len(m.constants) == 1 && len(m.Variables) > 0 && m.constants[0].Bytes == m.ConstantBytes {
		return []string{m.constants[0].Name}
	}
	return inside
}

// tableAbove names the table of a read such as table[n-1-k], whose constant part lies before that table.
func (m *module) tableAbove(r indexedRead) []string {
	const maxUnrolled = 16
	for _, v := range m.constants {
		if ahead := v.Offset - r.start(); r.fromEnd && v.Bytes > r.bytes && ahead >= 0 && ahead <= maxUnrolled*max(r.bytes, 4) {
			return []string{v.Name}
		}
	}
	return nil
}

// attribute finds the table of each indexed read.
func (s *scan) attribute() {
	reads := s.indexed
	sameBase := func(a, b indexedRead) int {
		return cmp.Or(a.register-b.register, cmp.Compare(a.base.low, b.base.low), cmp.Compare(a.base.high, b.base.high))
	}
	slices.SortStableFunc(reads, func(a, b indexedRead) int { return cmp.Or(sameBase(a, b), a.offset-b.offset) })
	sure := map[string]bool{}
	stride := 0 // between the last two reads, if they are of one table
	for i := range reads {
		r := &reads[i]
		r.Variables = s.tablesAt(r.start(), int(r.base.high)+r.offset, r.bytes)
		if i == 0 || sameBase(reads[i-1], *r) != 0 {
			stride = 0
		} else if before, gap := reads[i-1], r.offset-reads[i-1].offset; gap <= before.bytes || gap == stride {
			// An unrolled loop reads on in even steps, and its code can go past the end of a short table.
			r.Variables, stride = before.Variables, cmp.Or(gap, stride)
		} else if len(r.Variables) > 0 && slices.Equal(before.Variables, r.Variables[:1]) {
			r.Variables, stride = before.Variables, gap
		} else {
			stride = 0
		}
		if above := s.tableAbove(*r); above != nil {
			r.Variables = above
		}
		if len(r.Variables) == 1 {
			sure[r.Variables[0]] = true
		}
	}
	for i := range reads {
		r := &reads[i]
		// Near the end of a table that the function reads anyway, there is little doubt.
		if len(r.Variables) > 1 && r.base.low == r.base.high && sure[r.Variables[0]] {
			r.Variables = r.Variables[:1]
		}
		s.current = r.step
		s.add(r.Use)
	}
}
