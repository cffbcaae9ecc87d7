package opencl

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/kernels"
)

func TestNoLoader(t *testing.T) {
	_, err := open(filepath.Join(t.TempDir(), "libOpenCL.so.1"), nil, nil)
	assert.ErrorIs(t, err, ErrNoLoader)
	if runtime.GOOS == "linux" {
		_, err = open("libc.so.6", nil, nil)
		assert.ErrorContains(t, err, "no loader for OpenCL 1.2 or later: it lacks cl")
	}
}

// The loader reads its drivers once, so each machine takes a process.
func TestNoPlatformOrDevice(t *testing.T) {
	if want := os.Getenv(childVariable); want != "" {
		rt, err := Open(nil, nil)
		require.NoError(t, err)
		_, err = rt.DeviceCount()
		assert.ErrorContains(t, err, want)
		assert.Equal(t, cudaerr.NoDevice, cuda.CodeOf(err))
		assert.Equal(t, err, rt.DeviceSynchronize())
		return
	}
	newRig(t)
	for setting, want := range map[string]string{
		"OCL_ICD_VENDORS=" + t.TempDir(): "CL_PLATFORM_NOT_FOUND_KHR (-1001): the loader found no OpenCL driver",
		"POCL_DEVICES=none":              "CL_DEVICE_NOT_FOUND (-1): no OpenCL platform has an available GPU or CPU",
	} {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), setting, childVariable+"="+want)
		output, err := child.CombinedOutput()
		assert.NoError(t, err, "%s", output)
	}
}

func TestDescribesPoCL(t *testing.T) {
	r := newRig(t)
	count, err := r.DeviceCount()
	r.ok(err)
	assert.Equal(t, 2, count)
	d, err := r.Device(1)
	r.ok(err)
	assert.True(t, d.CPU)
	assert.False(t, d.Emulated())
	assert.Equal(t, 1, d.Ordinal)
	assert.NotEmpty(t, d.Name)
	assert.Positive(t, d.Multiprocessors)
	assert.GreaterOrEqual(t, d.ParamBytes, 1024)
	versions, err := r.Versions()
	r.ok(err)
	assert.Regexp(t, `^\d\.\d$`, versions.Runtime)
	assert.Regexp(t, `^Portable Computing Language \d`, versions.Driver)
	assert.FileExists(t, r.API().Library)
	assert.Equal(t, cudaerr.InvalidDevice, cuda.CodeOf(r.SetDevice(2)))
	assert.Equal(t, cudaerr.InvalidDevice, cuda.CodeOf(r.SetDevice(-1)))
}

// The phases of a cold start depend on each step doing its own work and no more.
func TestNothingHappensBeforeItIsNeeded(t *testing.T) {
	r := newRig(t)
	d, err := r.Runtime.(*backend).device(0)
	r.ok(err)
	table := r.symbol("constant_table")
	src := r.host(4, cuda.Pageable, 1)
	r.bind(kernels.Symbols, "peek_constant", cuda.PtrArg(0), number(0), number(0))
	assert.Zero(t, d.context)
	r.ok(r.SetDevice(0))
	assert.NotZero(t, d.context)
	r.ok(r.MemcpyToSymbol(table, src.Ptr, 4, 0, cuda.HostToDevice))
	assert.Empty(t, d.programs)
	_, err = r.GetSymbolAddress(table)
	r.ok(err)
	assert.Len(t, d.programs, 1)
}

func TestEachThreadHasItsOwnDeviceAndEachDeviceItsOwnSymbol(t *testing.T) {
	r := newRig(t)
	table := r.symbol("constant_table")
	first, second := r.host(100, cuda.Pageable, 1), r.host(100, cuda.Pageable, 2)
	r.ok(r.SetDevice(1))
	r.ok(r.MemcpyToSymbol(table, second.Ptr, 100, 0, cuda.HostToDevice))
	r.ok(r.SetDevice(0))
	assert.Equal(t, make([]byte, 100), r.peekConstant(0, 100))

	r.ok(r.SetDevice(1))
	var other sync.WaitGroup
	other.Go(func() { // on another thread, as this one is locked
		assert.NoError(t, r.MemcpyToSymbol(table, first.Ptr, 100, 0, cuda.HostToDevice))
	})
	other.Wait()
	assert.Equal(t, second.Bytes, r.peekConstant(0, 100))
	r.ok(r.SetDevice(0))
	assert.Equal(t, first.Bytes, r.peekConstant(0, 100))
}

func TestThreadsShareTheBackEnd(t *testing.T) {
	r := newRig(t)
	table := r.symbol("constant_table")
	var all sync.WaitGroup
	for n := range 4 {
		src, dst := r.host(64, cuda.Pageable, byte(n+1)), r.host(64, cuda.Pageable, 0)
		all.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			for range 20 {
				assert.NoError(t, errors.Join(r.SetDevice(n%2),
					r.MemcpyToSymbolAsync(table, src.Ptr, 64, 64*n, cuda.HostToDevice, cuda.DefaultStream),
					r.MemcpyFromSymbol(dst.Ptr, table, 64, 64*n, cuda.DeviceToHost), r.DeviceSynchronize()))
			}
			assert.Equal(t, src.Bytes, dst.Bytes)
		})
	}
	all.Wait()
}

func TestEveryCallIsNamedOrMissing(t *testing.T) {
	r := newRig(t)
	api := r.API()
	functions := new(loader).functions()
	for _, call := range cuda.Calls() {
		name, named := api.Names[call]
		missing := api.Require(call) != nil
		assert.True(t, named || missing, call)
		if !missing && strings.HasPrefix(name, "cl") {
			assert.Contains(t, functions, name)
		}
	}
	_, endCapture := r.StreamEndCapture(0)
	_, addNode := r.GraphAddKernelNode(0)
	_, addContext := r.ContextCreate(0)
	_, addTexture := r.CreateTextureObject(0, 4)
	_, record := r.Record(r.DeviceSynchronize)
	for _, err := range []error{
		addNode, r.GraphExecKernelNodeSetParams(cuda.KernelNode{}, 0),
		addContext, r.DeviceReset(), addTexture, r.DestroyTextureObject(0), record,
		r.EnablePeerAccess(1), r.DisablePeerAccess(1), r.MemcpyPeerAsync(0, 1, 0, 0, 4, 0),
		r.StreamBeginCapture(0), endCapture, r.GraphLaunch(0, 0), r.GraphDestroy(0),
		r.MemcpyToSymbol(r.symbol("device_table"), 1, 4, 0, cuda.HostToDevice),
	} {
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		assert.ErrorContains(t, err, "OpenCL")
	}
}

func TestEnvironMovesTheCacheOnlyOnRequest(t *testing.T) {
	assert.Empty(t, Environ(cuda.Startup{Loading: cuda.Lazy}, "dir"))
	newRig(t).peekConstant(0, 4)
	programs, err := filepath.Glob(filepath.Join(os.Getenv("POCL_CACHE_DIR"), "*", "*", "program.bc"))
	require.NoError(t, err)
	assert.NotEmpty(t, programs)
}

// discrete builds testdata/discrete.c and returns its path.
func discrete(t *testing.T) string {
	t.Helper()
	newRig(t)
	compiler(t, 120, "")
	path := filepath.Join(t.TempDir(), "libdiscrete.so")
	output, err := exec.Command("gcc", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o", path,
		"testdata/discrete.c", "-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

func TestOnAMachineWithACard(t *testing.T) {
	path := discrete(t)
	t.Run("the GPU comes first", func(t *testing.T) {
		r := rigOn(t, path)
		gpu, err := r.Device(0)
		r.ok(err)
		assert.False(t, gpu.CPU)
		assert.Equal(t, "Stand-in card (gfx0)", gpu.Name)
		assert.Equal(t, "0001:3b:02.3", gpu.PCI)
		assert.Equal(t, "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f", gpu.UUID)
		versions, err := r.Versions()
		r.ok(err)
		assert.Contains(t, versions.Driver, "Card platform")
		r.ok(errors.Join(r.SetDevice(0), r.SetDevice(1)))
	})
	t.Run("visible devices are renumbered", func(t *testing.T) {
		rt, err := open(path, []int{1}, nil)
		require.NoError(t, err)
		d, err := rt.Device(0)
		require.NoError(t, err)
		assert.True(t, d.CPU)
		assert.ErrorContains(t, rt.SetDevice(1), "no device 1")
		rt, err = open(path, []int{0, 2}, nil)
		require.NoError(t, err)
		_, err = rt.DeviceCount()
		assert.ErrorContains(t, err, "no device 2: OpenCL has 2")
	})
	t.Run("mapped memory is coherent both ways", func(t *testing.T) {
		r := rigOn(t, path)
		src, out := r.host(16, cuda.Pageable, 0), r.host(32, cuda.Mapped, 0)
		peek := r.bind(kernels.Symbols, "peek_constant", r.mapHost(out), number(0), number(16))
		for round := range byte(3) {
			fill(src.Bytes, round)
			fill(out.Bytes, 100+round)
			want := append(append([]byte(nil), src.Bytes...), out.Bytes[16:]...)
			r.ok(r.MemcpyToSymbol(r.symbol("constant_table"), src.Ptr, 16, 0, cuda.HostToDevice))
			r.ok(r.LaunchKernel(peek, cuda.DefaultStream))
			r.ok(r.AwaitHost(out))
			assert.Equal(t, want, out.Bytes)
		}
	})
	t.Run("asynchronous work is flushed", func(t *testing.T) {
		r := rigOn(t, path)
		library, err := ffi.Open(path)
		r.ok(err)
		heldBack := library.Lookup("held_back")
		s, dst := r.stream(), r.malloc(4)
		r.ok(r.MemcpyAsync(dst, r.host(4, cuda.Pinned, 1).Ptr, 4, cuda.HostToDevice, s))
		assert.Zero(t, int32(heldBack.Call()))
		r.ok(r.LaunchKernel(r.bind(kernels.Symbols, "peek_constant", cuda.PtrArg(dst), number(0), number(4)), s))
		assert.Zero(t, int32(heldBack.Call()))
	})
}
