package sass

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/answer/readcost"
)

// walked sums up the first warp's loads in a smallModule: how many, and the most addresses in one.
func walked(code string) string {
	c, kernel := smallModule(code)
	warp := c.Study([]Kernel{kernel}).Profiles["k"].Warps[0]
	loads, addresses := 0.0, 0
	for _, load := range warp.Loads {
		loads, addresses = loads+load.Times, max(addresses, len(load.Addresses))
	}
	return fmt.Sprintf("%.0f at %d", loads, addresses)
}

func TestAWalkCountsLoadsAndAddresses(t *testing.T) {
	const (
		thread, parameter = "S2R R0, SR_TID.X;", "LDC R0, c[0x0][0x210];"
		read              = "IMAD.SHL.U32 R1, R1, 0x4, RZ; LDC R2, c[0x3][R1]"
		loop              = "MOV R1, RZ; LDC R2, c[0x3][R1]; IADD3 R1, R1, 0x4, RZ;"
	)
	for code, want := range map[string]string{
		thread + "MOV R1, R0;" + read:                                                              "1 at 32",
		thread + "LOP3.LUT R1, R0, 0x3, RZ, 0xc0, !PT;" + read:                                     "1 at 4",
		thread + "SHF.R.U32.HI R1, RZ, 0x5, R0;" + read:                                            "1 at 1",
		thread + "IMAD.HI.U32 R1, R0, 0x55555556, RZ;" + read:                                      "1 at 11",
		thread + "LDG.E R1, [R0.64]; LOP3.LUT R1, R1, 0x1, RZ, 0xc0, !PT;" + read:                  "1 at 2",
		"S2R R1, SR_TID.Y;" + read:                                                                 "1 at 1",
		parameter + "LDG.E R1, [R0.64];" + read:                                                    "1 at 1",
		thread + "ISETP.GE.AND P0, PT, R0, 0x4, PT; MOV R1, RZ; @P0 BRA 0x50; MOV R1, 0x8;" + read: "1 at 2",

		// A known bound is followed. Any other loop covers its table, of 64 words, and no more.
		parameter + loop + "ISETP.NE.AND P0, PT, R1, 0x28, PT; @P0 BRA 0x20":                                                        "10 at 1",
		parameter + loop + "ISETP.LT.AND P0, PT, R1, R0, PT; @P0 BRA 0x20":                                                          "64 at 1",
		parameter + loop + "ISETP.GE.AND P0, PT, R1, R0, PT; @P0 BRA 0x70; BRA 0x20; EXIT":                                          "64 at 1",
		parameter + "MOV R1, RZ; LDC R2, c[0x3][0x100]; IADD3 R1, R1, 0x1, RZ; ISETP.NE.AND P0, PT, R1, 0x100000, PT; @P0 BRA 0x20": "1048576 at 1",
		// Both sides of a branch are read.
		parameter + "ISETP.GE.AND P0, PT, R0, 0x4, PT; @P0 BRA 0x50; LDC R2, c[0x3][0x4]; BRA 0x60; LDC R2, c[0x3][0x8]; EXIT": "2 at 1",
		"LDC R2, c[0x3][0x4]; BRA 0x0": "25002 at 1",
	} {
		assert.Equal(t, want, walked(code), code)
	}
}

func TestAWalkLeavesOutSlowPathsThatReadNoTable(t *testing.T) {
	for condition, want := range map[string]float64{"LDG.E R0, [R2.64]": 0, "LDC R0, c[0x0][0x210]": 3} {
		c, kernel := smallModule(condition + "; ISETP.GE.AND P0, PT, R0, 0x4, PT; @P0 BRA 0x60;" + strings.Repeat("DFMA R4, R4, R4, R4;", 3) + "EXIT")
		assert.InDelta(t, want, c.Study([]Kernel{kernel}).Profiles["k"].Warps[0].Work[readcost.Double], 0, condition)
	}
}

func TestTruthTable(t *testing.T) {
	for table := range uint32(256) {
		assert.Equal(t, table, truthTable(table, 0xf0, 0xcc, 0xaa)&0xff)
	}
}

// Later toolkits will give instructions other operands than these do.
func TestAWalkEndsOnAnyCode(t *testing.T) {
	opcodes := strings.Fields(`BRA BRA BRX CALL.REL RET EXIT SSY SYNC LDC LDC.64 ULDC LDL STL LDG.E STG.E MOV IMAD.MOV.U32 IMAD IMAD.WIDE IADD3 LEA.HI
		ISETP.LT.AND PLOP3.LUT LOP3.LUT SHF.R SEL SHFL.IDX F2I HFMA2 S2R PRMT VIMNMX`)
	operands := strings.Fields(`R0 R1 R2 -R2 UR4 RZ P0 !P0 PT 0x0 0x4 0x30 0x70 -0x8 SR_TID.X [R1] [R0+0x4] c[0x3][R0] c[0x3][UR4+0x104] c[0x3][0x100]
		c[0x3][-0x4] c[0x0][R0+0x210] c[0x0][0x0] c[0x2][0x0]`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var code []string
		for range 10 {
			words := []string{[]string{"", "", "@P0"}[random.IntN(3)], opcodes[random.IntN(len(opcodes))]}
			for range random.IntN(6) {
				words = append(words, operands[random.IntN(len(operands))])
			}
			code = append(code, strings.Join(words, " "))
		}
		c, kernel := smallModule(strings.Join(code, ";"))
		require.NotPanics(t, func() { c.Study([]Kernel{kernel}) }, code)
		require.NotPanics(t, func() { c.scanAll([]Kernel{kernel}).prove("k").uses() }, code)
	}
}
