package sass

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// proved words the uses of a kernel in a smallModule, with a "!" after each that is Always.
func proved(code string) string {
	c, kernel := smallModule(code)
	c.Variables[0].Bytes = 0x40
	var uses []string
	for _, u := range c.scanAll([]Kernel{kernel}).prove("k").uses() {
		uses = append(uses, fmt.Sprintf("%s %s %d+%d%s", accessNames[u.Access], u.Variables[0], u.Offset, u.Bytes, map[bool]string{true: "!"}[u.Always]))
	}
	return strings.Join(uses, ", ")
}

func TestAProofFindsWhatIsAlwaysUsed(t *testing.T) {
	const (
		pair, store = "LDC.64 R2, c[0x3][RZ];", "STG.E [R8.64], R0; EXIT"
		loop        = "MOV R1, RZ; LDC R2, c[0x3][R1]; FADD R0, R0, R2; IADD3 R1, R1, 0x4, RZ;"
	)
	for code, want := range map[string]string{
		pair + "@P0 EXIT; FADD R0, R2, R3;" + store:                       "fixed a 0+8!",
		pair + "MOV R0, R2; @P0 FADD R0, R0, R3;" + store:                 "fixed a 0+4!, fixed a 4+4",
		pair + "FSEL R0, R2, R3, P0;" + store:                             "fixed a 0+8",
		pair + "LOP3.LUT R0, R2, R5, RZ, 0xc0, !PT;" + store:              "fixed a 0+8",
		pair + "STG.E [R8.64], R2; @P0 STG.E [R10.64], R3; EXIT":          "fixed a 0+4!, fixed a 4+4",
		pair + "@P0 STG.E [R8.64], R2; @P1 STG.E [R10.64], R3; EXIT":      "fixed a 0+8",
		pair + "STG.E.U8 [R8.64], R2; EXIT":                               "fixed a 0+8",
		pair + "IMAD.U32 R0, R2, 0x10000, RZ;" + store:                    "fixed a 0+8",
		pair + "F2F.F64.F32 R2, R5; MOV R0, R3;" + store:                  "fixed a 0+8",
		pair + "NOVEL R4, R5; MOV R0, R2;" + store:                        "fixed a 0+8",
		pair + "CALL.REL.NOINC 0x40;" + store + "; MOV R0, R3; RET.REL":   "fixed a 4+4!, fixed a 0+4",
		loop + "ISETP.NE.AND P0, PT, R1, 0x28, PT; @P0 BRA 0x10;" + store: "fixed a 0+40!",
		loop + "ISETP.NE.AND P0, PT, R1, R5, PT; @P0 BRA 0x10;" + store:   "fixed a 0+4!, uniform a 0+0",
	} {
		assert.Equal(t, want, proved(code), code)
	}
}

func TestAProofGivesOnlyExactParts(t *testing.T) {
	const address = "LDC.64 R2, c[0x4][RZ];"
	for code, want := range map[string]string{
		address + "LDG.E.64 R4, [R2.64+0x8]; STG.E [R2.64], R4; EXIT":                    "load g 8+4!, load g 12+4, store g 0+4",
		address + "IADD3 R2, P0, R2, 0x10, RZ; REDG.E.ADD.F64 [R2.64+-0x8], R4; EXIT":    "atomic g 8+8",
		address + "@P0 IADD3 R2, R2, 0x10, RZ; STG.E [R2.64], R4; EXIT":                  "store g 0+0",
		address + "IMAD.WIDE R2, R0, 0x4, R2; STG.E [R2.64], R4; EXIT":                   "store g 0+0",
		address + "STG.E [R2.64], R4; IADD3 R2, R2, 0x4, RZ; @P0 BRA 0x10; EXIT":         "store g 0+0",
		address + "STG.E [R2.64+0x40], R4; EXIT":                                         "store g 0+0",
		address + "LDG.E.STRONG.SYS R0, [R2.64]; STG.E [R8.64], R0; EXIT":                "",
		address + "BRX R0 -0x20; IADD3 R2, R2, 0x4, RZ; STG.E [R2.64], R4; EXIT":         "store g 0+0",
		"S2R R0, SR_TID.X; @P0 MOV R0, 0x8; LDC R1, c[0x3][R0]; STG.E [R8.64], R1; EXIT": "uniform a 0+0",
	} {
		assert.Equal(t, want, proved(code), code)
	}
}
