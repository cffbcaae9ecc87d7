package sass

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const goodChase = `
LDC R1, c[0x0][0x28]
CS2R RZ, SR_CLOCKLO
CS2R R4, SR_CLOCKLO
DEPBAR.LE SB0, 0x0
LDC R2, c[0x3][R9]
LDC R3, c[0x3][R2]
LDC R9, c[0x3][R3]
ISETP.NE.U32.AND P0, PT, R9, 0x1, PT
CS2R R5, SR_CLOCKLO
IADD R6, R6, -0x1
@P1 BRA 0x10
EXIT`

// listed returns instructions, one on each line, as the kernel that Parse makes
// of their listing.
func listed(t *testing.T, instructions string) Kernel {
	listing := "\tcode for sm_60\n\t\tFunction : chase\n"
	for i, line := range strings.Split(strings.TrimSpace(instructions), "\n") {
		listing += fmt.Sprintf("   /*%04x*/   %s ;   /* 0x50c8000005070004 */\n   /* 0x001fc400fe2007f6 */\n", 16*i, line)
	}
	kernels := Parse(listing)
	require.Len(t, kernels, 1)
	return kernels[0]
}

func TestAuditNamesEachFault(t *testing.T) {
	want := Chase{Opcode: "LDC", Bank: "c[0x3]", Loads: 3}
	require.NoError(t, listed(t, goodChase).Audit(want))

	const second, wait = "LDC R3, c[0x3][R2]", "ISETP.NE.U32.AND P0, PT, R9, 0x1, PT"
	for _, fault := range []struct{ old, new, message string }{
		{second, "ULDC UR3, c[0x3][UR2]", `load 2 is "ULDC UR3, c[0x3][UR2]"`},
		{second, "LDC R3, c[0x0][R2]", "not a plain LDC c[0x3]"},
		{second, "@P2 " + second, "not a plain LDC"},
		{second, "NOP", "times 2 loads and not 3"},
		{second, "LDC R3, c[0x3][R20]", "does not follow from R2"},
		{second, "LDC R2, c[0x3][R9]", "does not follow from R2"},
		{second, "SHL R2, R2, 0x2\n" + second, `"SHL R2, R2, 0x2" lies in the chain`},
		{wait, "NOP", "does not wait"},
		{wait, "ISETP.NE.U32.AND P0, PT, R3, 0x1, PT", "does not wait"},
		{wait, wait + "\nSTG.E [R6], R9", "is timed with the chain"},
		{"CS2R R5, SR_CLOCKLO", "NOP", "1 clock reads"},
		{"@P1 BRA 0x10", "NOP", "in no loop"},
		{"@P1 BRA 0x10", "@P1 BRA 0x40", "in no loop"},
		{"IADD R6, R6, -0x1", "IADD R6, R6, -c[0x0][0x148]", "also reads memory"},
	} {
		kernel := listed(t, strings.Replace(goodChase, fault.old, fault.new, 1))
		assert.ErrorContains(t, kernel.Audit(want), fault.message, fault.new)
	}
}
