package catalog

import "fmt"

// The instructions whose cost is measured. The first three read constant memory.
const (
	// InstructionImmediate has its address in the code. It is an operand, or from sm_90 a uniform load.
	InstructionImmediate = "immediate"
	// InstructionUniform is a uniform load at an address that the warp computes.
	InstructionUniform = "uniform"
	// InstructionIndexed takes an address from each thread.
	InstructionIndexed = "indexed"
	InstructionGlobal  = "global"

	InstructionFloat   = "float"
	InstructionDouble  = "double"
	InstructionSpecial = "special"
)

// The rule for reads quotes the curves with this stride, and those with this many addresses or more.
const (
	RuleStride    = 256
	RuleAddresses = 4
)

// CostCurve is a way to read a table.
type CostCurve struct {
	Instruction string
	// A thread reads Width bytes, every Stride bytes. Both are 0 for arithmetic.
	Width, Stride int
	// The threads of a warp read at so many Addresses, Spread bytes apart.
	Addresses, Spread int
}

// Strided is the curve of words that a whole warp reads.
func Strided(instruction string, stride int) CostCurve {
	return CostCurve{instruction, 4, stride, 1, 0}
}

// Wide is the curve of neighbouring entries that a whole warp reads.
func Wide(instruction string, width int) CostCurve { return CostCurve{instruction, width, width, 1, 0} }

// Divergent is the curve of neighbouring words that a warp reads at several addresses.
func Divergent(instruction string, addresses, spread int) CostCurve {
	return CostCurve{instruction, 4, 4, addresses, spread}
}

// Arithmetic is the curve of an instruction that reads nothing.
func Arithmetic(instruction string) CostCurve {
	return CostCurve{Instruction: instruction, Addresses: 1}
}

// Arm is the curve's arm in SeriesCost.
func (c CostCurve) Arm() string {
	return fmt.Sprintf("%s-%d-%d-%dx%d", c.Instruction, c.Width, c.Stride, c.Addresses, c.Spread)
}

// InGlobal is the curve that reads global memory in the same way.
func (c CostCurve) InGlobal() CostCurve {
	c.Instruction = InstructionGlobal
	return c
}

// InRule reports whether the rule for reads quotes the curve.
func (c CostCurve) InRule() bool { return c.Stride == RuleStride || c.Spread == 4 }

// CostCurves has the counts of reads at which each curve is measured. The first at
// a stride of 4 fits any cache, and a single read shows what a warp costs anyway.
var CostCurves = []struct {
	CostCurve
	Reads []int
}{
	{Strided(InstructionImmediate, 4), []int{256}},
	{Strided(InstructionImmediate, 16), []int{256}},
	{Strided(InstructionImmediate, 64), []int{64}},
	{Strided(InstructionImmediate, 256), []int{16, 128}},
	{Strided(InstructionImmediate, 512), []int{8, 32}},

	{Strided(InstructionUniform, 4), []int{64, 128, 512}},
	{Strided(InstructionUniform, 8), []int{128, 512}},
	{Strided(InstructionUniform, 16), []int{32, 128}},
	{Strided(InstructionUniform, 32), []int{64}},
	{Strided(InstructionUniform, 64), []int{16, 64}},
	{Strided(InstructionUniform, 256), []int{16, 128}},
	{Strided(InstructionUniform, 512), []int{8, 32}},

	{Strided(InstructionIndexed, 4), []int{256, 1024}},
	{Strided(InstructionIndexed, 16), []int{256}},
	{Strided(InstructionIndexed, 64), []int{48, 64, 128}},
	{Strided(InstructionIndexed, 256), []int{16, 32, 128}},
	{Strided(InstructionIndexed, 512), []int{8, 32}},
	{Wide(InstructionIndexed, 8), []int{128}},
	{Divergent(InstructionIndexed, RuleAddresses, 4), []int{64}},
	{Divergent(InstructionIndexed, 32, 4), []int{64}},

	{Strided(InstructionGlobal, 4), []int{1, 256}},
	{Strided(InstructionGlobal, 256), []int{16, 128}},
	{Wide(InstructionGlobal, 8), []int{256}},
	{Divergent(InstructionGlobal, RuleAddresses, 4), []int{64}},
	{Divergent(InstructionGlobal, 32, 4), []int{64}},
	// These lie in 32 lines: in one bank of L1, and in all of them.
	{Divergent(InstructionGlobal, 32, 128), []int{64}},
	{Divergent(InstructionGlobal, 32, 132), []int{64}},

	{Arithmetic(InstructionFloat), []int{512}},
	{Arithmetic(InstructionDouble), []int{512}},
	{Arithmetic(InstructionSpecial), []int{512}},
}
