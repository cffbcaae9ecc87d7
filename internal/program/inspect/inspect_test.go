package inspect

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

func options(t *testing.T, capability int) Options {
	return Options{Arch: capability, Cuobjdump: testenv.Tool(t, "cuda-12.9", "bin", "cuobjdump")}
}

func inspect(t *testing.T, capability int, path string) *Report {
	t.Helper()
	r, err := Files(t.Context(), []string{path}, options(t, capability))
	require.NoError(t, err)
	return r
}

// found lists the findings as "id symbol kernel".
func found(r *Report) (all []string) {
	for _, f := range r.Findings {
		all = append(all, fmt.Sprintf("%s %s %s", f.ID, f.Symbol, f.Kernel))
	}
	return all
}

func TestWhichImagesAGPURuns(t *testing.T) {
	for name, want := range map[string][]int{
		"x.1.sm_80.cubin":   {80, 86, 89},
		"x.1.sm_86.cubin":   {86, 89},
		"x.1.sm_90a.cubin":  {90},
		"x.1.sm_100f.cubin": {100, 103},
		"x.1.sm_89.ptx":     {89, 90, 100, 103, 120},
		"x.1.sm_100a.ptx":   {100},
	} {
		a, ok := archOf(name)
		require.True(t, ok)
		var got []int
		for _, capability := range []int{75, 80, 86, 87, 89, 90, 100, 103, 120} {
			if a.runsOn(capability) {
				got = append(got, capability)
			}
		}
		assert.Equal(t, want, got, name)
	}
}

func TestParseArch(t *testing.T) {
	for text, want := range map[string]int{"sm_90": 90, "SM_90a": 90, "8.6": 86, "120": 120, "12.0": 120, "compute_75": 75, "9": 0, "12": 0, "": 0, "hopper": 0} {
		got, err := ParseArch(text)
		assert.Equal(t, want, got, text)
		assert.Equal(t, want == 0, err != nil, text)
	}
}

func TestAShippedImageThatIsLinkedForSomeGPUsOnly(t *testing.T) {
	path := testenv.Root("kernels", "images", "extern_linked.fatbin")
	assert.Empty(t, inspect(t, 89, path).Findings)
	r := inspect(t, 110, path)
	assert.Equal(t, []string{"no-image  "}, found(r))
	assert.Contains(t, r.Document().String(), "code=sm_110")
}

func TestFilesWithNothingToRead(t *testing.T) {
	dir := t.TempDir()
	image, err := os.ReadFile(testenv.Root("kernels", "images", "symbols.fatbin"))
	require.NoError(t, err)
	for name, content := range map[string][]byte{"empty": nil, "blur.cu": []byte("__constant__ int x;"), "-cut.fatbin": image[:1000]} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o666))
	}
	t.Chdir(dir)
	for path, want := range map[string]string{os.Args[0]: "no device code", "empty": "no device code", "blur.cu": "compile it",
		"-cut.fatbin": "-cut.fatbin: ", ".": "not a file", "absent": "absent: no such file"} {
		_, err := Files(t.Context(), []string{path}, options(t, 0))
		assert.ErrorContains(t, err, want)
	}
}

func TestAFileWithNoDeviceCodeHidesNoOther(t *testing.T) {
	image := testenv.Root("kernels", "images", "extern_linked.fatbin")
	r, err := Files(t.Context(), []string{os.Args[0], image}, options(t, 0))
	require.ErrorContains(t, err, os.Args[0]+": it holds no device code")
	assert.Equal(t, inspect(t, 0, image), r)
}
