//go:build release

package inspect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/finding"
)

// stranded lists the variables of testdata/copies/shared.cuh that are faults.
var stranded = []string{"both_read", "config::verbose", "counted", "hidden", "managed", "produced", "set_elsewhere", "templated<float, 4>"}

func inspectAll(t *testing.T, paths ...string) *Report {
	t.Helper()
	o := options(t, 90)
	o.Libraries = true
	r, err := Files(t.Context(), paths, o)
	require.NoError(t, err)
	return r
}

func symbolsWith(r *Report, id finding.ID) (symbols []string) {
	for _, f := range r.Findings {
		if f.ID == id {
			symbols = append(symbols, f.Symbol)
		}
	}
	return symbols
}

func TestOnlyCopiesThatMissAWriteAreFaults(t *testing.T) {
	for _, flags := range []string{"-arch=sm_90", "-arch=sm_90 -O3 -rdc=true", "-arch=sm_90 -O2 -Xcompiler=-fno-pie,-no-pie",
		"-gencode=arch=compute_80,code=[sm_80,compute_80] -gencode=arch=compute_90,code=sm_90 -O2 -shared -Xcompiler=-fPIC"} {
		t.Run(flags, func(t *testing.T) {
			words := strings.Fields(flags)
			reader := build(t, "reader.o", append(words, "-c", "copies/reader.cu")...)
			setter := build(t, "setter.o", append(words, "-c", "copies/setter.cu")...)
			program := build(t, "program", append(words, reader, setter)...)
			archive := build(t, "both.a", "-lib", setter, reader)
			for _, paths := range [][]string{{program}, {program, program}, {reader, setter}, {archive}} {
				r := inspectAll(t, paths...)
				assert.Equal(t, stranded, symbolsWith(r, finding.DuplicateSymbol), paths)
				assert.Contains(t, strings.Join(r.Unchecked, " "), "several copies of has_default, and", paths)
			}
			assert.Regexp(t, `consume reads the one in reader.cu of .*The host uses the one in setter.cu of .*-rdc=true`, inspectAll(t, program).Findings[0].Text)
			assert.Contains(t, inspectAll(t, archive).Findings[0].Text, "both.a(reader.o)")
			assert.Empty(t, inspectAll(t, setter, setter, build(t, "setter.a", "-lib", setter)).Findings)
		})
	}
}

func TestAnExternDeclarationNeedsSeparateCompilation(t *testing.T) {
	r := inspectAll(t, build(t, "program", "-arch=sm_90", "-lineinfo", "copies/owner.cu", "copies/loader.cu"))
	require.Equal(t, []string{"duplicate-symbol picture look", "duplicate-symbol weights weigh"}, found(r))
	assert.Contains(t, r.Findings[0].Text, "-rdc=true")
	assert.Equal(t, 5, r.Findings[1].Line)

	owner := build(t, "owner.o", "-arch=sm_90", "-dc", "copies/owner.cu")
	loader := build(t, "loader.o", "-arch=sm_90", "-dc", "copies/loader.cu")
	linked := build(t, "linked.o", "-arch=sm_90", "-dlink", owner, loader)
	assert.Empty(t, inspectAll(t, owner, loader, linked, build(t, "program", "-arch=sm_90", owner, loader)).Findings)
}

func TestCopiesThatTheCodeDoesNotShowAreNotChecked(t *testing.T) {
	for _, flags := range []string{"-arch=sm_90 -Xlinker=-s", "-arch=sm_90 -G", "-gencode=arch=compute_90,code=compute_90"} {
		r := inspectAll(t, build(t, "program", append(strings.Fields(flags), "copies/owner.cu", "copies/loader.cu")...))
		assert.Empty(t, r.Findings, flags)
		assert.Contains(t, strings.Join(r.Unchecked, " "), "several copies of picture and weights", flags)
	}
}

func TestTheEndOfAHostArrayDoesNotNameTheShadowAfterIt(t *testing.T) {
	writer := compile(t, "writer.o", "-c", "static __device__ int count; __global__ void add() { atomicAdd(&count, 1); }")
	bystander := compile(t, "bystander.o", "-c", "static int own[4]; static __device__ int count; int *end() { return own + 4; }")
	assert.Empty(t, inspectAll(t, writer, bystander).Findings)
}

func TestACopyThatAnIndirectCallSetsIsNoFault(t *testing.T) {
	writer := compile(t, "writer.o", "-c", "static __device__ int state; __global__ void set() { state = 1; }")
	indirect := compile(t, "indirect.o", "-c", `static __device__ int state;
		__device__ void one() { state = 1; }
		__device__ void two() { state = 2; }
		__device__ void (*setters[])() = {one, two};
		__global__ void get(int *out, int i) { setters[i](); *out = state; }`)
	assert.Empty(t, inspectAll(t, writer, indirect).Findings)
}

func TestCopiesInSharedLibraries(t *testing.T) {
	library := build(t, "libsetter.so", "-arch=sm_90", "-shared", "-Xcompiler=-fPIC", "copies/setter.cu")
	dir := filepath.Dir(library)
	link := []string{"-arch=sm_90", "-L" + dir, "-lsetter", "copies/reader.cu"}

	lost := build(t, "program", link...)
	t.Setenv("LD_LIBRARY_PATH", "")
	r := inspectAll(t, lost)
	assert.Empty(t, r.Findings)
	assert.Contains(t, strings.Join(r.Unchecked, " "), "needs libsetter.so, which was not found")

	beside := filepath.Join(dir, "program")
	require.NoError(t, os.Rename(build(t, "program", append(link, `-Xlinker=-rpath,$ORIGIN`)...), beside))
	r = inspectAll(t, beside)
	require.Equal(t, stranded, symbolsWith(r, finding.DuplicateSymbol))
	assert.Regexp(t, `setter.cu of .*libsetter.so. Device symbols never link across shared libraries`, r.Findings[0].Text)
	assert.Equal(t, r.Findings, inspectAll(t, beside, library).Findings)

	t.Setenv("LD_LIBRARY_PATH", dir)
	assert.Equal(t, stranded, symbolsWith(inspectAll(t, lost), finding.DuplicateSymbol))

	// This program's main is in a library, and it has no device code of its own.
	reader := build(t, "libreader.so", append(link, "-shared", "-Xcompiler=-fPIC")...)
	empty := filepath.Join(dir, "empty.c")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	host := build(t, "host", "--no-device-link", empty, "-L"+filepath.Dir(reader), "-lreader", "-Xlinker=-rpath,"+filepath.Dir(reader))
	r = inspectAll(t, host)
	assert.Equal(t, stranded, symbolsWith(r, finding.DuplicateSymbol))
	assert.Len(t, r.Modules, 2)
}
