package sass

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/cubin"
)

func TestSourceName(t *testing.T) {
	for linker, want := range map[string]string{
		"plain": "plain", "_ZL4taps": "taps", "_ZN2ns5tableIfEE": "ns::table<float>", "_Z2tkILi3EEvPfi": "tk<3>",
		"_ZZ3usePfiE5local": "use::local", "__nv_static_25__4fd5384c_6_ext_cu__Z1kPf_st": "st", "__nv_static_99_x": "__nv_static_99_x",
		"_ZN36_INTERNAL_b4d0bbab_6_mix_cu_bfad495938_GLOBAL__N__b4d0bbab_6_mix_cu_bfad49596hiddenE": "hidden",
	} {
		assert.Equal(t, want, SourceName(linker))
	}
}

// smallModule makes a kernel of instructions that are 16 bytes apart, in a module
// with the constants a, n and b, and with the address of g first in its bank.
func smallModule(code string) (*Cubin, Kernel) {
	listing := "Function : k\n"
	for i, line := range strings.Split(code, ";") {
		listing += fmt.Sprintf("/*%04x*/ %s ;\n", 16*i, line)
	}
	c := &Cubin{File: cubin.File{Kernels: []string{"k"}, Variables: []cubin.Variable{{Name: "g", Bytes: 4},
		{Name: "a", Constant: true, Bytes: 0x100}, {Name: "n", Constant: true, Offset: 0x100, Bytes: 4}, {Name: "b", Constant: true, Offset: 0x104, Bytes: 0x100}}}}
	c.Addresses = map[int]cubin.Relocation{0: {Symbol: "g"}}
	return c, Parse(listing)[0]
}

var accessNames = []string{"fixed", "uniform", "per-thread", "load", "atomic", "store", "escape"}

func usesOf(code string) (uses []string) {
	c, kernel := smallModule(code)
	for _, u := range newModule(c).scan(kernel).uses {
		text := accessNames[u.Access] + " " + strings.Join(u.Variables, "|")
		uses = append(uses, text)
	}
	return uses
}

func TestUses(t *testing.T) {
	const thread, parameter, address = "S2R R0, SR_TID.X;", "LDC R0, c[0x0][0x210];", "LDC.64 R2, c[0x4][RZ];"
	for code, want := range map[string][]string{
		"FADD R1, R1, -c[0x3][0x100]":                    {"fixed n"},
		"ULDC.64 UR4, c[0x3][0x100]":                     {"fixed n", "fixed b"},
		"MOV R0, 0x108; LDC R1, c[0x3][R0]":              {"fixed b"},
		thread + "LDC R1, c[0x3][R0]":                    {"per-thread a"},
		thread + "LDC R1, c[0x3][R0+0x104]":              {"per-thread b"},
		parameter + "LDC R1, c[0x3][R0+0x104]":           {"uniform b"},
		thread + "LDC R1, c[0x3][R0+0x100]":              {"per-thread b"}, // b[i-1], since n has nothing to index
		thread + "LDC R1, c[0x3][R0+0xf8]":               {"per-thread a|b"},
		thread + "LDC R1, c[0x3][R0+0x4000]":             {"per-thread "},
		thread + "LDG.E R0, [R0.64]; LDC R1, c[0x3][R0]": {"per-thread a"},
		thread + "HFMA2.MMA R1, -RZ, RZ, 0, 1.54972076416015625e-05; LEA R0, R0, R1, 0x2; LDC R1, c[0x3][R0]": {"per-thread b"},
		// Threads that branch apart bring different indices.
		thread + "ISETP.GE.AND P0, PT, R0, 0x4, PT; MOV R1, 0x0; @P0 BRA 0x50; MOV R1, 0x8; LDC R1, c[0x3][R1]":    {"per-thread a"},
		parameter + "ISETP.GE.AND P0, PT, R0, 0x4, PT; MOV R1, 0x0; @P0 BRA 0x50; MOV R1, 0x8; LDC R1, c[0x3][R1]": {"uniform a"},
		"UMOV UR4, 0x0; ULDC UR5, c[0x3][UR4]; UIADD3 UR4, UR4, 0x200, URZ; @P0 BRA 0x10; ULDC UR5, c[0x3][UR4]":   {"uniform a"},

		address + "LDG.E R0, desc[UR4][R2.64]; STG.E desc[UR4][R6.64], R0": {"load g"},
		address + "LDG.E.STRONG.SYS R0, [R2]":                              nil,
		address + "IADD3 R4, P0, R2, R8, RZ; STG.E [R4.64+0x4], R0":        {"store g"},
		address + "ATOMG.E.ADD.STRONG.GPU PT, R4, [R2.64], R0":             {"atomic g"},
		address + "STG.E.64 [R6.64], R2":                                   {"escape g"},
		address + "MOV R4, R2; CALL.ABS.NOINC R8":                          {"escape g"},
		address + "LDC.64 R2, c[0x0][0x210]; STG.E [R2.64], R0":            nil,
	} {
		assert.Equal(t, want, usesOf(code), code)
	}
}
