package gpu

import (
	"encoding/binary"
	"math"
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/machine/discover"
	"gpubench/internal/testing/testenv"
)

// The launches run in a process of their own: a context left in this one would
// disturb the other tests.
func TestGridsSharedMemoryAndFloatsReachAKernel(t *testing.T) {
	testenv.GPU(t)
	const fatbinVariable, cudartVariable = "GPUBENCH_TEST_FATBIN", "GPUBENCH_TEST_CUDART"
	if os.Getenv(fatbinVariable) == "" {
		t.Setenv(cudartVariable, cudart(t))
		t.Setenv(fatbinVariable, compile(t, "grid.cu", "-fatbin", "--no-compress"))
		self, err := os.Executable()
		require.NoError(t, err)
		assert.Contains(t, output(t, self, "-test.v", "-test.run", "^"+t.Name()+"$"), "--- PASS")
		return
	}
	fatbin, err := os.ReadFile(os.Getenv(fatbinVariable))
	require.NoError(t, err)
	image, err := cuda.ParseFatbin("grid", fatbin)
	require.NoError(t, err)
	driver, _ := discover.Host().Driver()
	for path, open := range map[string]func(string, *cuda.Trace) (cuda.Runtime, error){
		os.Getenv(cudartVariable): cuda.OpenRuntime, driver.Path: cuda.OpenDriver,
	} {
		rt, err := open(path, nil)
		require.NoError(t, err)
		launchGrids(t, rt, image)
	}
}

func launchGrids(t *testing.T, rt cuda.Runtime, image *cuda.Image) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	require.NoError(t, rt.SetDevice(0))
	const count = 2 * 3 * 4 * 7 * 6 * 5
	host, err := rt.MallocHost(8*(count+1), cuda.Mapped)
	require.NoError(t, err)
	out, err := rt.MapHost(host)
	require.NoError(t, err)

	// The first needs more than a kernel has unasked, and must outlast the binding of the second.
	var launches []cuda.Launch
	for _, shared := range []int{60 << 10, 1 << 10} {
		grid := cuda.Grid{Blocks: cuda.Dim3{X: 2, Y: 3, Z: 4}, Threads: cuda.Dim3{X: 7, Y: 6, Z: 5}, SharedBytes: shared}
		launch, err := (&bench.Env{Runtime: rt}).BindGrid(image, "number", grid,
			cuda.PtrArg(out), cuda.Float32Arg(1.5), cuda.Float64Arg(0.25), cuda.Int32Arg(-3), cuda.Uint32Arg(uint32(shared/4)))
		require.NoError(t, err)
		launches = append(launches, launch)
	}
	value := func(i int) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(host.Bytes[8*i:])) }
	for _, launch := range launches {
		clear(host.Bytes)
		require.NoError(t, rt.LaunchKernel(launch, cuda.DefaultStream))
		require.NoError(t, rt.AwaitHost(host))
		for i := range count {
			require.Equal(t, 1.5*float64(i)+0.25-3, value(i), "%s: element %d", rt.API().Backend, i)
		}
		assert.Equal(t, 234765.0, value(count), "the extents that the kernel saw")
	}
}
