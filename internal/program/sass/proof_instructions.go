package sass

import (
	"slices"
	"strings"
)

// What a proof knows of instructions. The names lack the U of the uniform datapath.
var (
	// copies move each word of their source to the same word of their result.
	copies = []string{"MOV", "MOV32I", "R2UR", "LDC", "LDCU", "LD", "LDG"}
	// The results of these depend on all of their sources. An integer's low bytes depend only on low bytes.
	integerArithmetic = []string{"IADD", "IADD3", "IADD32I", "VIADD", "IMAD", "LEA"}
	otherArithmetic   = []string{"FADD", "FMUL", "FFMA", "FMNMX", "DADD", "DMUL", "DFMA", "MUFU", "FRND", "F2F", "F2I", "I2F", "I2FP", "IABS", "IMNMX", "VIMNMX"}
	// selections take one of two sources.
	selections = []string{"SEL", "FSEL"}
	// outputs are the work of a kernel.
	outputs = []string{"ST", "STG", "RED", "REDG", "ATOM", "ATOMG"}
	// These change nothing but their results, into which no source is sure to go.
	opaque = strings.Fields(`ISETP FSETP DSETP HSETP2 FSET HSET2 PLOP3 LOP3 LOP SHF SHL SHR PRMT SGXT BMSK BREV FLO POPC IDP VIADDMNMX VIMNMX3 VABSDIFF
		HADD2 HMUL2 HFMA2 HMNMX2 F2FP F2IP I2I I2IP FCHK P2R S2R S2UR CS2R LEPC VOTE VOTEU MATCH REDUX SHFL LDS LDL STS STL ATOMS LDGSTS LDGDEPBAR
		NOP YIELD BAR BSSY BSYNC BREAK BMOV WARPSYNC ENDCOLLECTIVE DEPBAR MEMBAR ERRBAR CGAERRBAR CCTL NANOSLEEP`)
	// operationOf is exact for these, in their forms with 32 bits and no carry.
	countable = slices.Concat(integerArithmetic, []string{"MOV", "MOV32I", "R2UR", "CS2R", "HFMA2", "SHF", "LOP3", "PLOP3", "ISETP"})

	understood = slices.Concat(copies, integerArithmetic, otherArithmetic, selections, outputs, opaque)
)

// isA is like is, and also takes an instruction of the uniform datapath for its namesake.
func (s step) isA(mnemonics ...string) bool {
	return slices.Contains(mnemonics, strings.TrimPrefix(s.Mnemonic(), "U"))
}

func (s step) hasAny(modifiers ...string) bool { return slices.ContainsFunc(modifiers, s.has) }

// understood reports whether it is known which registers and how much memory a step changes.
func (s step) understood() bool {
	return s.isA(understood...) && !s.has("256") && !strings.Contains(s.Opcode, "x")
}

// countable reports whether operationOf gives a step's first result exactly.
func (s step) countable() bool {
	if !s.isA(countable...) || s.hasAny("X", "EX", "S64", "U64", "BF16_V2") || s.has("HI") && !s.isA("SHF") {
		return false
	}
	if len(s.targets) == 0 || s.targets[0] >= firstPredicate && !s.isA("ISETP", "PLOP3") {
		return false
	}
	readsSign := slices.ContainsFunc(s.Operands, func(text string) bool { return strings.HasSuffix(text, ".SIGN") })
	return !readsSign && slices.Equal(parseOperand(s.Operands[0]).registers, s.targets[:1])
}

// widths returns how many registers a step's result covers, and how many one of its sources does.
func (s step) widths(source int) (result, operand int) {
	words := func(wide bool) int { return 1 + int(bit(wide)) }
	double, long := s.has("F64"), s.hasAny("S64", "U64")
	switch {
	case s.isA("F2F"):
		// The result's type comes before the source's.
		narrows := strings.Contains(s.Opcode, "32.F64") || strings.Contains(s.Opcode, "16.F64")
		return words(double && !narrows), words(narrows)
	case s.isA("F2I"):
		return words(long), words(double)
	case s.isA("I2F"):
		return words(double), words(long)
	case s.has("WIDE"):
		return 2, words(source == 2)
	case s.is("DSETP") || (double || long) && !s.isA("SHF"):
		return 2, 2
	}
	return s.words, s.words
}

// narrowBytes returns 1 or 2 for a step that takes only so many bytes of a word, and otherwise 4.
func (s step) narrowBytes() int {
	switch {
	case s.isA("F2I") || s.isA("F2F") && strings.Contains(s.Opcode, "16.F"): // it is the result that is narrow
	case s.hasAny("U8", "S8"):
		return 1
	case s.hasAny("U16", "S16") || s.isA("F2F", "MUFU") && s.hasAny("F16", "BF16"):
		return 2
	}
	return 4
}
