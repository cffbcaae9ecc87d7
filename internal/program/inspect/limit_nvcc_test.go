//go:build release

package inspect

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/finding"
	"gpubench/internal/testing/testenv"
)

// compile builds a source text for sm_90.
func compile(t *testing.T, name, flags, source string) string {
	path := filepath.Join(t.TempDir(), name+".cu")
	require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	return build(t, name, append(strings.Fields(flags), "-arch=sm_90", path)...)
}

func TestTheLinkedLimitAgreesWithNvlink(t *testing.T) {
	const inline = `inline __constant__ double shared[2500]; __global__ void %s(double *out, int i) { *out = shared[i]; }`
	first := compile(t, "first.o", "-dc", fmt.Sprintf(inline, "a")+"__constant__ __align__(256) char large[30000];")
	for _, c := range []struct {
		rest          string
		over, unclear bool
	}{
		{rest: "__constant__ char rest[15536];"},
		{rest: "__constant__ char rest[15537];", over: true},
		{rest: "static __constant__ char unused[15537];", over: true},
		{rest: "__constant__ char odd[3], other[5], rest[15527];", unclear: true},
	} {
		second := compile(t, "second.o", "-dc", fmt.Sprintf(inline, "b")+c.rest)
		for _, paths := range [][]string{{first, second}, {second, first}, {first, build(t, "second.a", "-lib", second)}} {
			r := inspectAll(t, paths...)
			assert.Equal(t, c.over, len(symbolsWith(r, finding.OverLimit)) == 1, c.rest)
			assert.Equal(t, c.unclear, strings.Contains(strings.Join(r.Unchecked, " "), "nvlink's padding"), c.rest)
			args := append([]string{"-arch=sm_90", "-dlink", "-o", filepath.Join(t.TempDir(), "linked.o")}, paths...)
			said, _ := exec.CommandContext(t.Context(), testenv.Tool(t, "cuda-12.9", "bin", "nvcc"), args...).CombinedOutput()
			if !c.unclear {
				assert.Equal(t, c.over, strings.Contains(string(said), "too much global constant data"), "%s: %s", c.rest, said)
			}
		}
	}
}

func TestOnlyOneProgramsSeparatelyCompiledObjectsAddUp(t *testing.T) {
	const a, b = "__constant__ float a[8250]; int main() {}", "__constant__ float b[8300];"
	first, second := compile(t, "a.o", "-dc", a), compile(t, "b.o", "-dc", b)
	archive := build(t, "b.a", "-lib", second)
	r := inspectAll(t, first, archive)
	require.Equal(t, []string{"over-limit b "}, found(r))
	assert.Regexp(t, `664 B more .* b \(33200 B, in .*b.a\(b.o\)\) and a \(33000 B, in .*a.o\)`, r.Findings[0].Text)

	assert.Empty(t, inspectAll(t, second, archive).Findings)
	assert.Empty(t, inspectAll(t, first, compile(t, "b.o", "-c", b)).Findings)
	r = inspectAll(t, first, compile(t, "b.o", "-dc", b+"int main() {}"))
	assert.Empty(t, r.Findings)
	assert.Contains(t, strings.Join(r.Unchecked, " "), "2 of them define main")
}

func TestOneFileOverTheLimitIsSeenInItsPTX(t *testing.T) {
	const source = "__constant__ char flag; __constant__ double first[4100], second[%d];"
	assert.Equal(t, []string{"over-limit first "}, found(inspectAll(t, compile(t, "big.ptx", "-ptx", fmt.Sprintf(source, 4092)))))
	fits := fmt.Sprintf(source, 4091)
	assert.Equal(t, inspectAll(t, compile(t, "full.cubin", "-cubin", fits)).Modules[0].ConstantBytes,
		inspectAll(t, compile(t, "full.ptx", "-ptx", fits)).Modules[0].ConstantBytes)
}
