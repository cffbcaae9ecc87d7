package sass

import "slices"

// Machine code has offsets into the constant bank, and no names. An indexed read
// belongs to the table in which the constant part of its address lies, unless
// that is just before another: table[i-1] has its constant part there.
const nearBytes = 32

// readConstant records a step's read of the user's bank.
func (s *scan) readConstant(i int, o operand, at value) {
	in := s.steps[i]
	bytes := 4 * in.words
	switch {
	case in.has("U8") || in.has("S8"):
		bytes = 1
	case in.has("U16") || in.has("S16"):
		bytes = 2
	case in.has("WIDE") && o.number%8 != 0:
		bytes = 4
	case in.is("DSETP"):
		bytes = 8
	}
	if !at.exact() {
		use := Use{Variables: s.tablesAt(int(at.low), int(at.high), bytes), Access: Uniform}
		if at.thread {
			use.Access = PerThread
		}
		use.UniformLoop = s.looped[i] && !slices.ContainsFunc(o.registers, func(r int) bool { return !isUniform(r) })
		s.add(use)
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

// settle drops a doubtful read where the function surely reads the first of its
// tables in the same way, as an unrolled loop does near a table's end.
func (s *scan) settle() {
	all := slices.Clone(s.uses)
	s.uses = slices.DeleteFunc(s.uses, func(u Use) bool {
		return len(u.Variables) > 1 && slices.ContainsFunc(all, func(sure Use) bool {
			return sure.Access == u.Access && slices.Equal(sure.Variables, u.Variables[:1])
		})
	})
}
