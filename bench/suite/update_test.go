package suite

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/measure/verify"
)

func TestEveryUpdateDeliversAndIsChecked(t *testing.T) {
	r := newHostRig(t)
	r.Sizes = []int{1, 16, 17, 100, 4096, 4097, 32764}
	r.proveCases("^Update/(kernel=filling/)?way=")
	r.Sizes = []int{17, 256}
	r.proveCases("^Update/.*mode=pipelined/")
	r.Sizes = []int{16, 32, 64, 128, 256, 512, 1024, 2048, 8192, 16384}
	r.proveCases("^Update/(way=params|kernel=filling/way=(params|buffer|constant))/")
	r.Sizes = []int{70001}
	r.proveCases("^Update/way=buffer")
}

// Steps in flight that share a pinned source read one another's values.
func TestAPipelinedStepWithLaterValuesFails(t *testing.T) {
	r := newHostRig(t)
	r.worker.Runtime, r.worker.Devices = r.rt, r.Devices
	echo, err := newEchoKernel(r.worker, 64, 64, 3)
	require.NoError(t, err)
	fill, err := newFillKernel(r.worker, 64)
	require.NoError(t, err)
	for kernel, want := range map[updateKernel]string{echo: "step 2 of 3: wrong byte", fill: "the kernel's output: wrong byte"} {
		u := &update{env: r.worker, kernel: kernel, pattern: make([]byte, 64+valueSets*valueShift)}
		sample := inTurn(kernel.begin, u.run, func() error { return kernel.check(3, u.values) })
		verify.Fill(u.pattern)
		require.NoError(t, u.byCopy(updateWay{at: inConstant, style: pinnedUpload, graph: true}, 64, 3))
		require.NoError(t, sample())

		second := u.steps[1]
		u.steps[1].deliver = inTurn(second.deliver, func() error { copy(second.source, u.values(2)); return nil })
		assert.ErrorContains(t, sample(), want)
	}
}

func TestUpdateLeavesBulkDataToCopy(t *testing.T) {
	r := newHostRig(t)
	r.Sizes = []int{maxUpdate, maxUpdate + 1}
	cases := r.cases("^Update/way=buffer/")
	assert.NoError(t, cases[0].Skip)
	assert.ErrorContains(t, cases[1].Skip, "needs at most 16 MiB")
}

func TestParametersFitTheDevice(t *testing.T) {
	volta := cuda.Device{Name: "V100", Capability: 70, ParamBytes: 32764}
	oldDriver := cuda.Device{Name: "V100", Capability: 70, ParamBytes: 4096}
	small := cuda.Device{Name: "small", ParamBytes: 1000}

	assert.NoError(t, paramsFit(volta, 32764))
	assert.NoError(t, paramsFit(oldDriver, 4096))
	assert.NoError(t, paramsFit(small, 512))
	assert.EqualError(t, paramsFit(volta, 32765), "needs 32765 B of kernel parameters: V100 takes at most 32764 B")
	assert.ErrorContains(t, paramsFit(oldDriver, 4097), "at most 4 KiB")
	assert.ErrorContains(t, paramsFit(cuda.Device{Capability: 61, ParamBytes: 32764}, 4097), "at most 4 KiB")
	assert.ErrorContains(t, paramsFit(small, 513), "needs 1 KiB")
}

func TestLargeParametersWithNoImageAreSkipped(t *testing.T) {
	r := newHostRig(t, "fail.LaunchKernel=209")
	assert.ErrorIs(t, r.try(r.cases("way=params/.*size=32764B")[0]), errors.ErrUnsupported)

	err := r.try(r.cases("way=params/.*size=4KiB")[0])
	assert.Equal(t, cudaerr.NoKernelImageForDevice, cuda.CodeOf(err), "the small kernels are not optional")
}
