// Package sass reads machine code through cuobjdump. It says how a kernel uses
// its module's variables. Its tests also audit what a latency kernel really
// executes between its two clock reads.
package sass

import (
	"regexp"
	"strconv"
	"strings"
)

// Kernel is one function's code for one architecture.
type Kernel struct {
	Name string
	// Arch is the compute capability: 86 for sm_86.
	Arch int
	Code []Instruction
}

// Instruction is one line of a listing.
type Instruction struct {
	Address int
	// Guard is the predicate that it runs under, such as "@!P0", or empty.
	Guard string
	// Opcode has its modifiers: "LDG.E.64".
	Opcode   string
	Operands []string
}

var (
	archLine     = regexp.MustCompile(`^\s*code for sm_(\d+)`)
	functionLine = regexp.MustCompile(`^\s*Function : (\S+)`)
	// Braces enclose a pair that Maxwell and Pascal issue together.
	codeLine = regexp.MustCompile(`^\s*/\*([0-9a-f]+)\*/\s+\{?\s*(@\S+)?\s*([A-Z][\w.]*)([^;/}]*)`)
)

// Parse reads the output of "cuobjdump -sass".
func Parse(listing string) []Kernel {
	var kernels []Kernel
	arch := 0
	for line := range strings.Lines(listing) {
		if m := codeLine.FindStringSubmatch(line); m != nil && len(kernels) > 0 {
			address, _ := strconv.ParseInt(m[1], 16, 0) // the pattern admits only digits
			k := &kernels[len(kernels)-1]
			k.Code = append(k.Code, Instruction{int(address), m[2], m[3], strings.Fields(strings.ReplaceAll(m[4], ",", " "))})
		} else if m := archLine.FindStringSubmatch(line); m != nil {
			arch, _ = strconv.Atoi(m[1])
		} else if m := functionLine.FindStringSubmatch(line); m != nil {
			kernels = append(kernels, Kernel{Name: m[1], Arch: arch})
		}
	}
	return kernels
}

// Mnemonic returns the opcode without its modifiers.
func (in Instruction) Mnemonic() string {
	mnemonic, _, _ := strings.Cut(in.Opcode, ".")
	return mnemonic
}

func (in Instruction) isCompare() bool { return strings.HasSuffix(in.Mnemonic(), "SETP") }
