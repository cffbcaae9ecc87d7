// Package sass reads machine code through cuobjdump. It says how a kernel uses
// its module's variables, and audits what a latency kernel really executes
// between its two clock reads.
package sass

import (
	"regexp"
	"slices"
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
	register = regexp.MustCompile(`\bU?R\d+\b`)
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

func (in Instruction) String() string {
	return strings.TrimSpace(in.Guard + " " + in.Opcode + " " + strings.Join(in.Operands, ", "))
}

// Mnemonic returns the opcode without its modifiers.
func (in Instruction) Mnemonic() string {
	mnemonic, _, _ := strings.Cut(in.Opcode, ".")
	return mnemonic
}

// IsLoad reports whether the instruction is a load, from any memory.
func (in Instruction) IsLoad() bool {
	return slices.Contains([]string{"LD", "LDG", "LDS", "LDL", "LDC", "LDCU", "ULDC", "TEX", "TLD", "TLDS"}, in.Mnemonic())
}

// target returns the register that the instruction writes, or "" if it writes
// none or only a predicate.
func (in Instruction) target() string {
	if in.isCompare() {
		return ""
	}
	return register.FindString(strings.Join(in.Operands, " "))
}

// reads reports whether a register is among the instruction's sources.
func (in Instruction) reads(name string) bool {
	sources := register.FindAllString(strings.Join(in.Operands, " "), -1)
	if in.target() != "" {
		sources = sources[1:]
	}
	return slices.Contains(sources, name)
}

func (in Instruction) isCompare() bool { return strings.HasSuffix(in.Mnemonic(), "SETP") }

// readsClock is false for the read into the zero register with which Pascal
// precedes each real one.
func (in Instruction) readsClock() bool {
	return slices.Contains(in.Operands, "SR_CLOCKLO") && in.target() != ""
}

// idles reports whether the instruction computes nothing.
func (in Instruction) idles() bool {
	return in.Mnemonic() == "NOP" || in.Mnemonic() == "DEPBAR" || slices.Equal(in.Operands, []string{"RZ", "SR_CLOCKLO"})
}

// Loop returns the innermost loop around k.Code[i], or nil.
func (k Kernel) Loop(i int) []Instruction {
	for end := i; end < len(k.Code); end++ {
		in := k.Code[end]
		if in.Mnemonic() != "BRA" || len(in.Operands) == 0 {
			continue
		}
		to, err := strconv.ParseInt(in.Operands[len(in.Operands)-1], 0, 0)
		if err == nil && int(to) <= k.Code[i].Address {
			start := slices.IndexFunc(k.Code, func(in Instruction) bool { return in.Address >= int(to) })
			return k.Code[start : end+1]
		}
	}
	return nil
}
