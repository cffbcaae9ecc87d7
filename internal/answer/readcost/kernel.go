// Package readcost estimates a kernel's time with a table in constant memory and
// in global memory. All that it knows of a GPU comes from a run of Read.
package readcost

// Instruction is the kind of instruction that reads constant memory. The compiler
// chooses it, and each kind has caches and costs of its own.
type Instruction int

const (
	// Immediate has its address in the code: an operand, or from sm_90 a uniform load.
	Immediate Instruction = iota
	// Uniform is a uniform load at an address that the warp computes.
	Uniform
	// Indexed is LDC, which takes an address from each thread, and serves one at a time.
	Indexed
)

// Load is one read of constant memory by a warp.
type Load struct {
	// Table numbers the variable.
	Table       int
	Instruction Instruction
	// Bytes is what a thread gets.
	Bytes int
	// Times is how many such loads it stands for.
	Times float64
	// Addresses are the distinct places in constant memory that the threads ask for.
	Addresses []int
	// Base is the part of the first thread's address that the code computes, and is 0 if it computes none.
	Base int
}

// Unit is a part of a multiprocessor that executes instructions.
type Unit int

// The units. Every instruction also passes through Issue.
const (
	Issue Unit = iota
	Double
	Special
	Memory
	unitCount
)

// Work counts a warp's instructions for each unit.
type Work [unitCount]float64

// Warp is what one warp executes.
type Warp struct {
	Work  Work
	Loads []Load
	// Spills has, by table, the bytes that a thread moves to and from local memory
	// because the compiler loaded constants early and ran out of registers.
	Spills map[int]int
}
