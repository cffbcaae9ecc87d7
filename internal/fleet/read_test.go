package fleet

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

func TestGatheredFilesAreNamedByHostOrElseByPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, host := range map[string]string{
		"x/a/results.json": "alpha", "x/a/device-1/results.json": "alpha", "x/b.json": "beta",
		"x/c/results.json": "pod", "x/c/device-1/results.json": "pod", "x/d.json": "pod", "x/e.json": "",
	} {
		run := tiny(host)
		run.Environment.Devices[0].Ordinal = strings.Count(path, "device-1")
		save(t, filepath.FromSlash(path), run)
	}
	members, err := Gather(t.Context(), strings.Fields("x/a x/b.json x/c/device-1 x/c/ x/d.json x/e.json ./x/b.json"), nil, false, nil)
	require.NoError(t, err)
	var labels []string
	for _, m := range members {
		for _, gpu := range m.GPUs {
			labels = append(labels, gpu.Label)
		}
	}
	assert.Equal(t, []string{"alpha GPU 0", "alpha GPU 1", "beta", "c GPU 0", "c GPU 1", "d", "e"}, labels)

	require.NoError(t, os.Mkdir(filepath.Join("x", "f"), 0o700))
	whole, err := Gather(t.Context(), []string{"x"}, nil, true, nil)
	require.NoError(t, err)
	require.Len(t, whole, len(members)+1, "a folder of runs stands for its entries")
	assert.Contains(t, whole[len(members)].Failure, filepath.Join("x", "f", resultsFile))

	for cause, paths := range map[string][]string{
		filepath.Join("x", "f", resultsFile): {"x/f"}, "absent.json": {"x/a", "absent.json"}, "only once": {"-", "-"},
		"10001 results are more": slices.Repeat([]string{"absent.json"}, MaxResults+1),
	} {
		_, err := Gather(t.Context(), paths, nil, true, nil)
		assert.ErrorContains(t, err, cause)
	}
}

func TestADamagedFileCostsOnlyItsNodeIfAsked(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, filepath.Join("a", resultsFile), tiny("alpha"))
	save(t, filepath.Join("b", resultsFile), tiny("beta"))
	require.NoError(t, os.Mkdir("c", 0o700))
	require.NoError(t, os.Mkdir(filepath.Join("b", "device-1"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join("b", "device-1", resultsFile), []byte(`{"format":`), 0o600))

	_, err := Gather(t.Context(), []string{"a", "b"}, nil, false, nil)
	require.ErrorContains(t, err, "device-1")
	members, err := Gather(t.Context(), []string{"a", "b", "c"}, nil, true, nil)
	require.NoError(t, err)
	require.Len(t, members, 3)
	for i, want := range []string{"^alpha: $", "^beta: b.device-1.results.json", "^c: .*c.results.json"} {
		assert.Regexp(t, want, members[i].Name+": "+members[i].Fault())
	}

	assert.Equal(t, 1, FurtherGPUs([]string{"a", "b"}))
	assert.Zero(t, FurtherGPUs([]string{"b", filepath.Join("b", "device-1")}))
}

func TestANodeThatFellBackOnTheEmulatorFailsAmongRealOnes(t *testing.T) {
	run, path := tiny("lost"), filepath.Join(t.TempDir(), resultsFile)
	run.Environment.Backend, run.Emulated = "emu", true
	save(t, path, run)
	members, err := Gather(t.Context(), []string{path, testenv.H100(t, "repeat-1")}, nil, true, nil)
	require.NoError(t, err)
	assert.Contains(t, members[0].Fault(), "ran on no GPU")
	assert.Empty(t, members[1].Fault())

	members, err = Gather(t.Context(), []string{path}, nil, true, nil)
	require.NoError(t, err)
	assert.Empty(t, members[0].Fault())
}
