package cuda_test

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/kernels"
)

func TestOpeningTheWrongLibrary(t *testing.T) {
	assert.ErrorContains(t, errorOf(cuda.OpenRuntime("/no/such/libcudart.so", nil)), "cannot load /no/such/libcudart.so")
	assert.ErrorContains(t, errorOf(cuda.OpenRuntime(libcuda.path(t), nil)), "libcuda.so.1 is not a CUDA runtime library")
	assert.ErrorContains(t, errorOf(cuda.OpenDriver(libcudart.path(t), nil)), "libcudart.so.12 is not NVIDIA's driver library")
}

// A cold start times these steps apart, so none may do the work of the next.
func TestEachPhaseWaitsForItsFirstNeed(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		r := l.start(t)
		r.API()
		src := r.host(8, cuda.Pageable)
		assert.Empty(t, r.lines())
		table := r.constant()
		r.bind(kernels.Spin, "spin", cuda.PtrArg(0), u32(0), u32(0))
		assert.Empty(t, withPrefix(r.lines(), "cu"))
		r.ok(errorOf(r.DeviceCount()))
		assert.Empty(t, withPrefix(r.lines(), "#"))
		r.ok(r.Free(0))
		assert.Equal(t, []string{"# context 0"}, withPrefix(r.lines(), "#"))
		for _, want := range [][]string{{"# module 0"}, nil} {
			r.ok(r.MemcpyToSymbol(table, src.Ptr, 8, 0, cuda.HostToDevice))
			assert.Equal(t, want, withPrefix(r.lines(), "#"))
		}
		r.ok(r.SetDevice(1))
		assert.Equal(t, []string{"# context 1"}, withPrefix(r.lines(), "#"))
		r.ok(errorOf(r.GetSymbolAddress(table)))
		assert.Equal(t, []string{"# module 1"}, withPrefix(r.lines(), "#"))
	})
}

// notInStandIns holds the calls that only the emulator and a GPU test.
var notInStandIns = []cuda.Call{
	cuda.CallGraphAddKernelNode, cuda.CallGraphExecKernelNodeSetParams, cuda.CallCreateTextureObject, cuda.CallDestroyTextureObject,
}

func TestAMissingExportCostsOnlyItsCalls(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		prefix := pick(l, "cuda", "cu")
		r := l.start(t, "-"+prefix+"GraphInstantiateWithFlags", "-"+prefix+"DeviceGetPCIBusId", "-"+prefix+"GetErrorName")
		assert.ElementsMatch(t, append([]cuda.Call{cuda.CallStreamBeginCapture, cuda.CallStreamEndCapture}, notInStandIns...),
			slices.Collect(maps.Keys(r.API().Missing)))
		err := r.StreamBeginCapture(r.stream())
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		assert.ErrorContains(t, err, "does not export "+prefix+"GraphInstantiateWithFlags")
		d, err := r.Device(0)
		r.ok(err)
		assert.Empty(t, d.PCI)
		assert.Equal(t, make([]byte, 4), r.peekConstant(0, 4))
	})
}

func TestNoMissingExportPanics(t *testing.T) {
	for _, without := range []string{"cuCtxGetCurrent", "cuCtxSetCurrent", "cuDeviceGet", "cuDriverGetVersion", "cuDeviceGetCount"} {
		r := libcuda.start(t, "-"+without)
		r.Nop()
		err := errors.Join(errorOf(r.Versions()), errorOf(r.Device(0)), errorOf(r.Malloc(8)), r.SetDevice(1))
		r.Nop()
		assert.ErrorIs(t, err, errors.ErrUnsupported, without)
	}
}

func TestPropertiesUnderTheirNameInCUDA13(t *testing.T) {
	r := libcudart.start(t, "-cudaGetDeviceProperties_v2")
	assert.ElementsMatch(t, notInStandIns, slices.Collect(maps.Keys(r.API().Missing)))
	d, err := r.Device(1)
	r.ok(err)
	assert.Equal(t, "stand-in device (sm_86)", d.Name)
}

func TestTheDriverIsNeverPassedOffAsTheRuntime(t *testing.T) {
	api := libcuda.start(t).API()
	for _, call := range cuda.Calls() {
		for kind := cuda.HostToHost; kind <= cuda.Inferred; kind++ {
			assert.Regexp(t, `^cu[A-Z][A-Za-z]+$`, api.CopyName(call, kind))
		}
	}
	assert.Equal(t, "cuMemcpyHtoD", api.Name(cuda.CallMemcpyToSymbol))
	assert.Equal(t, "cuMemcpyDtoD", api.CopyName(cuda.CallMemcpyToSymbol, cuda.DeviceToDevice))
	assert.Equal(t, "cuMemcpyDtoH", api.CopyName(cuda.CallMemcpy, cuda.DeviceToHost))
	assert.Equal(t, "cuMemcpyDtoH", api.CopyName(cuda.CallMemcpyFromSymbol, cuda.DeviceToHost))
	assert.Equal(t, "cuMemAlloc memory", api.Word(cuda.TermAllocated))
	assert.ErrorIs(t, api.Offers(cuda.SymbolCalls), errors.ErrUnsupported)
}

func TestBrokenMachines(t *testing.T) {
	for _, c := range []struct{ setting, runtime, driver string }{
		{"STANDIN_DRIVER=stub", "cudaMalloc: cudaErrorStubLibrary (34)", "cuInit: CUDA_ERROR_STUB_LIBRARY (34)"},
		{"STANDIN_DRIVER=0", "cudaMalloc: cudaErrorInsufficientDriver (35)", "cuInit: CUDA_ERROR_NO_DEVICE (100)"},
		{"CUDA_VISIBLE_DEVICES=", "cudaMalloc: cudaErrorNoDevice (100)", "cuInit: CUDA_ERROR_NO_DEVICE (100)"},
		{"STANDIN_BUSY=0", "cudaMalloc: cudaErrorDevicesUnavailable (46)", "cuDevicePrimaryCtxRetain: CUDA_ERROR_DEVICE_UNAVAILABLE (46)"},
		{"STANDIN_FAIL=cudaMalloc=803,cuInit=803", "cudaMalloc: cudaErrorSystemDriverMismatch (803)", "cuInit: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH (803)"},
		// Codes that only the library has a name for, and one that nothing has.
		{"STANDIN_FAIL=cudaMalloc=102,cuMemAlloc=102", "cudaMalloc: cudaErrorDeviceNotLicensed (102)", "cuMemAlloc: CUDA_ERROR_DEVICE_NOT_LICENSED (102)"},
		{"STANDIN_FAIL=cudaMalloc=777,cuMemAlloc=777", "cudaMalloc: unrecognized error code (777)", "cuMemAlloc: unrecognised CUDA error (777)"},
	} {
		t.Run(c.setting, func(t *testing.T) {
			onBoth(t, func(t *testing.T, l library) {
				r := l.start(t, c.setting)
				for range 2 {
					assert.EqualError(t, errorOf(r.Malloc(8)), pick(l, c.runtime, c.driver))
				}
			})
		})
	}
}

func TestAFailureLeavesNoLastError(t *testing.T) {
	r := libcudart.start(t, "STANDIN_PEERS=0")
	lib, err := ffi.Open(r.API().Library)
	r.ok(err)
	r.fails(cudaerr.PeerAccessUnsupported, r.EnablePeerAccess(1))
	assert.Zero(t, int32(lib.Lookup("cudaPeekAtLastError").Call()))
}

func TestAFailedDriverCallIsNotRepeated(t *testing.T) {
	r := libcuda.start(t, "STANDIN_FAIL=cuMemAlloc=2")
	r.ok(r.SetDevice(0))
	r.fails(cudaerr.MemoryAllocation, errorOf(r.Malloc(8)))
	assert.Len(t, withPrefix(r.lines(), "cuMemAlloc"), 1)
}

func TestAnImageThatDoesNotFitHurtsOnlyItsUsers(t *testing.T) {
	launchLarge := func(r *rig) error {
		_, out := r.mapped(8184)
		return r.LaunchKernel(r.bind(kernels.LargeParams, "params_8192", out, cuda.Arg{Value: make([]byte, 8184)}), 0)
	}
	onBoth(t, func(t *testing.T, l library) {
		r := l.start(t, "STANDIN_CAPABILITY=60,86", "CUDA_MODULE_LOADING=EAGER")
		r.module(kernels.LargeParams)
		r.fails(cudaerr.NoKernelImageForDevice, launchLarge(r))
		assert.Equal(t, make([]byte, 4), r.peekConstant(0, 4))
		r.ok(r.SetDevice(1))
		r.ok(launchLarge(r))

		r = l.start(t, "STANDIN_CAPABILITY=86", "STANDIN_DRIVER=12000")
		err := errorOf(r.Register(kernels.LargeParams))
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		assert.ErrorContains(t, err, "this one is for 12.0")
		assert.Empty(t, withPrefix(r.lines(), "# register"))
		assert.Equal(t, make([]byte, 4), r.peekConstant(0, 4))

		r = l.start(t, "STANDIN_DRIVER=12080", "CUDA_FORCE_PTX_JIT=1")
		r.fails(cudaerr.UnsupportedPtxVersion, errorOf(r.GetSymbolAddress(r.constant())))
		r.malloc(8)
	})
}

func TestADamagedImageNeverReachesTheLibrary(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		r, whole := l.start(t), kernels.Spin.Fatbin
		for _, fatbin := range [][]byte{whole[:len(whole)-1], whole[:10], whole[1:], []byte(kernels.Spin.PTX[0])} {
			r.fails(cudaerr.InvalidKernelImage, errorOf(r.Register(&cuda.Image{Name: "mine", Fatbin: fatbin})))
		}
		assert.ErrorIs(t, errorOf(r.Register(&cuda.Image{Name: "mine"})), errors.ErrUnsupported)
		r.fails(cudaerr.InvalidValue, errorOf(r.Register(nil)))
		assert.Empty(t, withPrefix(r.lines(), "# register"))
	})
}

func TestRegistrationKeepsNothingOfGos(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		r, image := l.start(t), *kernels.Spin
		image.Fatbin = append([]byte{0}, image.Fatbin...)[1:] // not aligned
		r.module(&image)
		clear(image.Fatbin)
		assert.Equal(t, []byte{9, 0, 0, 0}, r.output(&image, "spin", 4, u32(9), u32(0)))
	})
}

func TestASymbolDeclaredWronglyIsAnError(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		r, image := l.start(t), *kernels.Pointer
		image.Symbols = []cuda.SymbolSpec{{Name: "buffer_pointer", Bytes: 64}, {Name: "absent", Bytes: 4}}
		for _, symbol := range r.module(&image).Symbols {
			assert.Error(t, r.MemcpyToSymbol(symbol, r.host(4, cuda.Pageable).Ptr, 4, 0, cuda.HostToDevice))
		}
	})
}

// The stand-ins take each size and memory space from the image, and so check the manifest.
func TestEveryShippedSymbolAndKernelIsFound(t *testing.T) {
	// The stand-ins must run these. A case with any other kernel is skipped on them.
	run := []*cuda.Image{kernels.Symbols, kernels.Spin, kernels.Params, kernels.LargeParams, kernels.Fill, kernels.Pointer, kernels.ExternLinked, kernels.ExternOwner, kernels.ExternUser}
	onBoth(t, func(t *testing.T, l library) {
		r := l.start(t)
		for _, image := range kernels.All() {
			module := r.module(image)
			for _, symbol := range module.Symbols {
				r.ok(errorOf(r.GetSymbolAddress(symbol)))
			}
			for _, spec := range image.Kernels {
				var args []cuda.Arg
				for _, bytes := range spec.Params {
					args = append(args, cuda.Arg{Value: make([]byte, bytes)})
				}
				// Nothing waits for the launch, so it never runs with these arguments.
				err := r.LaunchKernel(r.bind(image, spec.Name, args...), cuda.DefaultStream)
				if slices.Contains(run, image) {
					require.NoError(t, err, "add %s to internal/testing/standin/src/kernels.cc", spec.Name)
				} else if err != nil {
					require.ErrorIs(t, err, errors.ErrUnsupported, spec.Name)
				}
			}
		}
	})
}
