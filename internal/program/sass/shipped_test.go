// These tests wait on NVIDIA's tools and share no memory, so the race detector
// would only repeat them.

//go:build !race

package sass

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/testing/testenv"
	"gpubench/kernels"
)

const loadsInRound = 61

// tool runs a program of the CUDA toolkit and returns its output.
func tool(t *testing.T, name string, args ...string) string {
	path := testenv.Tool(t, "cuda-12.9", "bin", name)
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Env = append(os.Environ(), "NVDISASM_PATH="+filepath.Dir(path))
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// disassemble returns every kernel of an embedded image on every architecture.
func disassemble(t *testing.T, image *cuda.Image) []Kernel {
	path := filepath.Join(t.TempDir(), image.Name+".fatbin")
	require.NoError(t, os.WriteFile(path, image.Fatbin, 0o600))
	listed := Parse(tool(t, "cuobjdump", "-sass", path))
	require.Equal(t, []int{50, 60, 70, 75, 80, 86, 87, 90, 100, 120}, image.Archs)
	require.Len(t, listed, len(image.Archs)*len(image.Kernels))
	return listed
}

// documented returns the opcode table of docs/read.md, by memory and architecture.
func documented(t *testing.T) map[string]map[int]string {
	text, err := os.ReadFile(testenv.Root("docs", "read.md"))
	require.NoError(t, err)
	_, table, found := strings.Cut(string(text), "| Memory | sm_")
	require.True(t, found, "docs/read.md has no opcode table")
	table, _, _ = strings.Cut(strings.ReplaceAll("| Memory | sm_"+table, "\r", ""), "\n\n")
	cells := func(row string) []string { return strings.Split(strings.Trim(row, "| "), "|") }
	rows := strings.Split(strings.ReplaceAll(strings.TrimSpace(table), "`", ""), "\n")

	opcodes := map[string]map[int]string{}
	for _, row := range rows[2:] {
		memory := strings.TrimSpace(cells(row)[0])
		opcodes[memory] = map[int]string{}
		for column, heading := range cells(rows[0])[1:] {
			for name := range strings.SplitSeq(heading, ",") {
				var arch int
				_, err := fmt.Sscanf(strings.TrimSpace(name), "sm_%d", &arch)
				require.NoError(t, err)
				opcodes[memory][arch] = strings.TrimSpace(cells(row)[column+1])
			}
		}
	}
	return opcodes
}

// documentedChase returns the chase that the docs promise. A cell of their table
// lists the instructions of one step, with the load last.
func documentedChase(opcodes map[string]map[int]string, memory string, arch int) Chase {
	step := strings.Split(opcodes[memory][arch], ", ")
	banks := map[string]string{"constant": "c[0x3]", "uniform": "c[0x3]", "param": "c[0x0]"}
	return Chase{Opcode: step[len(step)-1], Bank: banks[memory], Loads: loadsInRound, Arithmetic: step[:len(step)-1]}
}

func TestChasesTimeWhatTheDocsSay(t *testing.T) {
	t.Parallel()
	opcodes, audited := documented(t), map[string]int{}
	for _, k := range disassemble(t, kernels.ReadLatency) {
		memory, isChase := strings.CutPrefix(k.Name, "chase_")
		if !isChase {
			continue
		}
		want := documentedChase(opcodes, memory, k.Arch)
		switch memory {
		case "nothing":
			want.Loads = 0
		case "texture":
			k = plainFetches(k)
		}
		assert.NoError(t, k.Audit(want), "%s on sm_%d", k.Name, k.Arch)
		audited[memory]++
	}
	assert.Len(t, audited, len(opcodes)+1)
}

// plainFetches drops the modifiers of texture fetches. From sm_90 it also drops the
// two instructions that load the texture's handle, once before a round's first fetch.
func plainFetches(k Kernel) Kernel {
	k.Code = slices.Clone(k.Code)
	for i, in := range k.Code {
		if strings.HasPrefix(in.Opcode, "TLD") {
			k.Code[i].Opcode = in.Mnemonic()
		}
	}
	first := slices.IndexFunc(k.Code, func(in Instruction) bool { return strings.HasPrefix(in.Opcode, "TLD") })
	if k.Arch >= 90 && bank(k.Code[first-2]) == "c[0x0]" && k.Code[first-1].Opcode == "UMOV" {
		k.Code = slices.Delete(k.Code, first-2, first)
	}
	return k
}

func TestNaiveKernelsFail(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "g++")
	path := filepath.Join(t.TempDir(), "naive.fatbin")
	tool(t, "nvcc", "-fatbin", "-Wno-deprecated-gpu-targets", "-gencode", "arch=compute_60,code=sm_60",
		"-gencode", "arch=compute_86,code=sm_86", "-gencode", "arch=compute_120,code=sm_120", "testdata/naive.cu", "-o", path)
	naive := Parse(tool(t, "cuobjdump", "-sass", path))
	require.Len(t, naive, 6)

	opcodes := documented(t)
	for _, k := range naive {
		memory, fault := "constant", `^"(SHL|SHF|IMAD).* lies in the chain`
		if k.Name == "by_pointer" {
			memory, fault = "global", `is "LD\.E.* and not a plain LDG`
		}
		err := k.Audit(documentedChase(opcodes, memory, k.Arch))
		require.Error(t, err, "%s on sm_%d", k.Name, k.Arch)
		assert.Regexp(t, fault, err.Error(), "%s on sm_%d", k.Name, k.Arch)
	}
}

// The throughput kernels are only worth comparing while their loops hold the
// loads that the docs say: all of them, or for coefficients kept as operands or
// in registers, none.
func TestThroughputLoops(t *testing.T) {
	t.Parallel()
	want := map[string]string{
		"lookup_constant": "LDC", "lookup_global": "LDG", "lookup_ldg": "LDG read-only", "lookup_shared": "LDS",
		"coefficients_global": "LDG",
	}
	for _, k := range disassemble(t, kernels.ReadThroughput) {
		var loop []Instruction // the one around the last read or multiplication
		for i, in := range k.Code {
			if in.Mnemonic() == "FFMA" || loadKind(in) != "" {
				loop = k.Loop(i)
			}
		}
		require.NotEmpty(t, loop, "%s on sm_%d", k.Name, k.Arch)
		var loads, wanted []string
		for _, in := range loop {
			if kind := loadKind(in); kind != "" {
				loads = append(loads, kind)
			}
		}
		if kind, ok := want[k.Name]; ok {
			wanted = slices.Repeat([]string{kind}, 8)
		}
		assert.Equal(t, wanted, loads, "%s on sm_%d", k.Name, k.Arch)
	}
}

// loadKind names a load from a table, and is empty for anything else.
func loadKind(in Instruction) string {
	switch {
	case !in.IsLoad() || bank(in) == "c[0x0]":
		return ""
	case strings.Contains(in.Opcode, ".CONSTANT") || strings.Contains(in.Opcode, ".CI"):
		return in.Mnemonic() + " read-only"
	}
	return in.Mnemonic()
}
