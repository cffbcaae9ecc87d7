package cuda_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/kernels"
)

func (r *rig) device(ordinal int) cuda.Device {
	d, err := r.Device(ordinal)
	r.ok(err)
	return d
}

func TestEachContextHasItsOwnSymbols(t *testing.T) {
	test := func(r *rig) {
		contexts, err := cuda.AddContexts(r.Runtime, r.device(1), 3)
		r.ok(err)
		assert.Equal(r.t, []int{1, 2, 3}, contexts)
		assert.Equal(r.t, []string{"# context 1", "# context 1", "# context 1"}, withPrefix(r.lines(), "#"))
		for i, context := range contexts {
			r.ok(r.SetDevice(context))
			assert.Equal(r.t, make([]byte, 8), r.peekConstant(0, 8))
			r.ok(r.MemcpyToSymbol(r.constant(), r.pattern(8, cuda.Pinned, i+1).Ptr, 8, 0, cuda.HostToDevice))
		}
		for i, context := range contexts {
			r.ok(r.SetDevice(context))
			assert.Equal(r.t, r.pattern(8, cuda.Pinned, i+1).Bytes, r.peekConstant(0, 8))
		}
		r.fails(cudaerr.InvalidDevice, r.SetDevice(4))
		count, err := r.DeviceCount()
		r.ok(err)
		assert.Equal(r.t, 2, count)
	}
	onBoth(t, func(t *testing.T, l library) { test(l.start(t)) })
	t.Run("before CUDA 12.5", func(t *testing.T) { test(libcudart.start(t, "-cudaGetDriverEntryPointByVersion")) })
}

func TestAGPUThatTakesNoSecondContextSaysWhy(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		for setting, reason := range map[string]string{
			"STANDIN_EXCLUSIVE=1":        "exclusive compute mode",
			"STANDIN_FAIL=cuCtxCreate=2": "the GPU takes no more: cuCtxCreate",
		} {
			t.Run(setting, func(t *testing.T) {
				r := l.start(t, setting)
				err := errorOf(cuda.AddContexts(r.Runtime, r.device(0), 2))
				assert.ErrorIs(t, err, errors.ErrUnsupported)
				assert.ErrorContains(t, err, reason)
			})
		}
	})
}

func TestAResetLoadsModulesAfresh(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		r := l.start(t)
		kept := r.upload(kernels.Symbols, "constant_table", 8)
		kept = bytes.Clone(kept)
		r.ok(r.SetDevice(1))
		assert.Equal(t, r.upload(kernels.Symbols, "constant_table", 8), r.peekConstant(0, 8))
		r.ok(r.DeviceReset())
		assert.Equal(t, make([]byte, 8), r.peekConstant(0, 8))
		assert.Equal(t, r.upload(kernels.Symbols, "constant_table", 8), r.peekConstant(0, 8))
		r.ok(r.SetDevice(0))
		assert.Equal(t, kept, r.peekConstant(0, 8))
	})
}

func TestPeering(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		r := l.start(t)
		event, err := r.EventCreateUntimed()
		r.ok(err)
		r.ok(r.EventRecord(event, cuda.DefaultStream))
		r.ok(r.EventSynchronize(event))
		r.fails(cudaerr.InvalidResourceHandle, errorOf(r.EventElapsedTime(event, event)))

		buffer := r.malloc(8)
		r.ok(r.SetDevice(1))
		r.ok(r.EnablePeerAccess(0))
		r.peekBuffer(buffer, 8)
		r.ok(r.DisablePeerAccess(0))
		r.ok(r.DisablePeerAccess(0))
		_, out := r.mapped(8)
		r.ok(r.LaunchKernel(r.bind(kernels.Symbols, "peek_buffer", out, cuda.PtrArg(buffer), u32(0), u32(8)), cuda.DefaultStream))
		r.fails(cudaerr.IllegalAddress, r.DeviceSynchronize())
	})
}

func TestAMIGInstanceHasItsOwnUUID(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		assert.Equal(t, "MIG-0111a2a3-a4a5-a6a7-a8a9-aaabacadaeaf", l.start(t, "STANDIN_MIG=1").device(1).UUID)
	})
}

func TestOneCubinMakesAnImage(t *testing.T) {
	image, err := kernels.ExternOwner.OnlyFor(75)
	require.NoError(t, err)
	parsed, err := cuda.ParseFatbin(image.Name, image.Fatbin)
	require.NoError(t, err)
	assert.Equal(t, image, parsed)
	assert.Equal(t, []int{75}, parsed.Archs)
	assert.ErrorContains(t, errorOf(kernels.ExternOwner.OnlyFor(35)), "no cubin for sm_35")
}

func TestPTXIsWrappedAsNvccWrapsIt(t *testing.T) {
	const fatbinHeaderBytes = 16
	built, err := cuda.ParseFatbin("built", kernels.ExternOwner.Fatbin)
	require.NoError(t, err)
	image, err := cuda.PTXImage("wrapped", built.PTX[0], nil, nil)
	require.NoError(t, err)
	assert.Equal(t, built.PTXArch, image.PTXArch)
	assert.True(t, bytes.Contains(built.Fatbin, image.Fatbin[fatbinHeaderBytes:]))
	assert.ErrorContains(t, errorOf(cuda.PTXImage("bare", strings.ReplaceAll(built.PTX[0], ".target", ""), nil, nil)), ".version and .target")
}
