//go:build release && !race

package sass

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/kernels"
)

// tableReads counts a kernel's reads by kind, with the words that each moves.
// Those of bank 0 count only with params, since every kernel has parameters.
func tableReads(k Kernel, params bool) map[string]int {
	reads := map[string]int{}
	for _, in := range k.Code {
		kind := strings.NewReplacer("TLDS", "TLD", "LDCU", "ULDC").Replace(loadKind(in))
		switch from := bank(in); {
		case in.Mnemonic() == "FFMA" && (from == "c[0x3]" || params && from == "c[0x0]"):
			kind = "operand"
		case params && from == "c[0x0]" && in.IsLoad():
			kind = strings.Replace(in.Mnemonic(), "LDCU", "ULDC", 1)
		case kind == "" || from == "c[0x2]": // which holds the compiler's own literals
			continue
		}
		reads[kind] += 1 + strings.Count(in.Opcode, ".64") + 3*strings.Count(in.Opcode, ".128")
	}
	return reads
}

// Each table kernel must read a word for each that it adds up, by the instruction
// that its memory and its way of indexing stand for, and by no other.
func TestTableKernelsReadAsNamed(t *testing.T) {
	t.Parallel()
	for _, k := range disassemble(t, kernels.ReadTable) {
		way, memory, _ := strings.Cut(k.Name, "_")
		kind := map[string]string{"global": "LDG", "ldg": "LDG read-only", "shared": "LDS", "texture": "TLD"}[memory]
		switch {
		case kind != "":
		case way == "scattered" || way == "loop" && k.Arch < 75:
			kind = "LDC"
		case way == "fixed" && k.Arch < 90:
			kind = "operand"
		default:
			kind = "ULDC"
		}
		words := 8 // as far as the loop is unrolled
		if way != "scattered" {
			words = len(slices.DeleteFunc(slices.Clone(k.Code), func(in Instruction) bool { return in.Mnemonic() != "FFMA" }))
		}
		if way == "fixed" {
			assert.Contains(t, []int{512, 2048}, words, "%s on sm_%d", k.Name, k.Arch)
			assert.False(t, slices.ContainsFunc(k.Code, func(in Instruction) bool { return in.Mnemonic() == "STL" }), "%s spills on sm_%d", k.Name, k.Arch)
		}
		reads, want := tableReads(k, memory == "param"), map[string]int{kind: words}
		switch memory {
		case "shared":
			want["LDG"] = 1 // which fills it
		case "param": // whose other parameters are read too
			assert.InDelta(t, words, reads[kind], 6, "%s on sm_%d: %v", k.Name, k.Arch, reads)
			continue
		}
		assert.Equal(t, want, reads, "%s on sm_%d", k.Name, k.Arch)
	}
}

// The intrusion must take each of the three paths, and the chase must be whole.
func TestSharingKernelsTakeEveryPath(t *testing.T) {
	t.Parallel()
	for _, k := range disassemble(t, kernels.ReadSharing) {
		want := map[string]int{"LDG": 8, "LDG read-only": 8, "TLD": 8}
		if k.Name == "sharing_constant" {
			want["LDC"] = loadsInRound
		} else {
			want["LDG"] += 2 * loadsInRound
		}
		assert.Equal(t, want, tableReads(k, false), "%s on sm_%d", k.Name, k.Arch)
	}
}

// Each cost kernel must load by the instruction and at the width in its name.
func TestCostKernelsReadAsNamed(t *testing.T) {
	t.Parallel()
	for _, k := range disassemble(t, kernels.ReadCost) {
		name := strings.Split(k.Name, "_")
		opcodes := map[string]int{}
		for _, in := range k.Code {
			opcodes[in.Mnemonic()]++
			if (bank(in) == "c[0x3]" || in.Mnemonic() == "LDG") && name[1] == "8" {
				assert.Contains(t, in.Opcode, ".64", "%s on sm_%d", k.Name, k.Arch)
			}
		}
		if opcode, ok := map[string]string{"float": "FFMA", "double": "DFMA", "special": "POPC"}[name[0]]; ok {
			assert.Equal(t, 64, opcodes[opcode], "%s on sm_%d", k.Name, k.Arch)
			continue
		}
		if name[0] == "uniform" { // whose counts leave nothing to the code after the first loop
			k.Code = k.Code[:slices.IndexFunc(k.Code, func(in Instruction) bool { return in.Mnemonic() == "BRA" && newStep(in).destination() < in.Address })]
		}
		want := "ULDC"
		switch {
		case name[0] == "global":
			want = "LDG"
		case name[0] == "indexed" || name[0] == "uniform" && k.Arch < 75:
			want = "LDC"
		case name[0] == "immediate" && k.Arch < 90:
			want = "operand"
		}
		assert.Equal(t, []string{want}, slices.Collect(maps.Keys(tableReads(k, false))), "%s on sm_%d", k.Name, k.Arch)
	}
}
