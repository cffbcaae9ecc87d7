package answer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
)

func TestSymbolVsMemcpyPairsWithinProcesses(t *testing.T) {
	for _, tc := range []struct {
		extra   float64
		verdict stat.Verdict
		words   string
	}{
		{2000, stat.Slower, "Yes, by 2 µs per call, or 10.8%."},
		{-2000, stat.Faster, "No, it is faster by 2 µs per call, or 10.8%."},
		{100, stat.Slower, "Yes, by 100 ns per call, or 0.5%."},
		{0, stat.Same, "No, not measurably."},
	} {
		run := newHostRun(10)
		for size, extra := range map[int]float64{4: 9e4, 1024: tc.extra, 65536: 9e4} {
			// The processes differ by far more than the arms do.
			run.addEach(catalog.SeriesUpload, "", catalog.ArmToConstant, size, func(p int) float64 { return 5000 + 3000*float64(p) + extra })
			run.addEach(catalog.SeriesUpload, "", catalog.ArmToMalloc, size, func(p int) float64 { return 5000 + 3000*float64(p) })
		}
		a := sole(t, copyAnswers(&run.Run))
		assert.Equal(t, tc.verdict, a.Verdict)
		assert.Equal(t, []float64{tc.extra, tc.extra, tc.extra}, []float64{*a.Low, *a.Value, *a.High})
		assert.Equal(t, tc.words, a.Reply)
		assert.Contains(t, a.Finding, "1 KiB after a warm-up, for which to-buffer takes 18.5 µs")
	}
}

func TestADifferenceWithinTheFloorIsNone(t *testing.T) {
	for extra, want := range map[float64]stat.Verdict{40: stat.Same, 60: stat.Slower, -60: stat.Faster} {
		run := newHostRun(6)
		run.add(catalog.SeriesControl, "", catalog.ArmFloor, 0, 45)
		run.add(catalog.SeriesUpload, "", catalog.ArmToConstant, 4096, 8000+extra)
		run.add(catalog.SeriesUpload, "", catalog.ArmToMalloc, 4096, 8000)
		assert.Equal(t, want, sole(t, copyAnswers(&run.Run)).Verdict, extra)
	}
}

func TestSymbolVsMemcpyFromOneProcess(t *testing.T) {
	run := newHostRun(1)
	run.add(catalog.SeriesUpload, "", catalog.ArmToConstant, 4096, 7000)
	run.add(catalog.SeriesUpload, "", catalog.ArmToMalloc, 4096, 5000)
	a := sole(t, copyAnswers(&run.Run))
	assert.Equal(t, stat.Inconclusive, a.Verdict)
	assert.Equal(t, 2000.0, *a.Value)
	assert.Nil(t, a.Low)
	assert.Contains(t, a.Text, "--processes 6")
}

func TestSymbolVsMemcpyWithoutAnArm(t *testing.T) {
	run := newHostRun(6)
	run.add(catalog.SeriesUpload, "", catalog.ArmToMalloc, 4096, 5000)
	assert.Empty(t, copyAnswers(&run.Run), "the question was not asked")

	failed := run.add(catalog.SeriesUpload, "", catalog.ArmToConstant, 4096, 7000)
	failed.Status = result.Failed
	a := sole(t, copyAnswers(&run.Run))
	assert.Equal(t, stat.Inconclusive, a.Verdict)
	assert.Nil(t, a.Value)
	assert.Contains(t, a.Text, failed.Name+" failed")
}

func TestCopyDetailsSeparateLookUpFromDestination(t *testing.T) {
	run := newHostRun(6)
	for arm, ns := range map[string]float64{
		catalog.ArmToConstant: 6000, catalog.ArmToLookup: 6500, catalog.ArmToAddress: 5000, catalog.ArmToMalloc: 5000,
	} {
		run.add(catalog.SeriesUpload, "", arm, 4096, ns)
	}
	for panel, ns := range map[string]float64{"sync": 190e3, "async": 3e3} {
		run.add(catalog.SeriesUploadBusy, panel, catalog.ArmToConstant, 4096, ns)
		run.add(catalog.SeriesUploadBusy, panel, catalog.ArmKernel, 4096, 200e3)
	}
	details := strings.Join(sole(t, copyAnswers(&run.Run)).Details, "\n")
	assert.Contains(t, details, "passing a symbol, at 4 KiB: to-constant is slower than to-address by 1 µs")
	assert.Contains(t, details, "the address for every copy, at 4 KiB: to-lookup is slower than to-address by 1.5 µs")
	assert.Contains(t, details, "the destination, at 4 KiB: to-address is as fast as to-buffer")
	assert.Contains(t, details, "(sync, 4 KiB), to-constant blocks the host for 190 µs")
	assert.Contains(t, details, "(async, 4 KiB), to-constant does not wait for the kernel, and returns in 3 µs")
}

func TestTheSavedAddressIsAdvisedOnlyWhereItHelps(t *testing.T) {
	for address, advice := range map[float64]string{5100: "call cudaGetSymbolAddress once", 5900: "small updates into one copy"} {
		run := newHostRun(6)
		for arm, ns := range map[string]float64{catalog.ArmToConstant: 6000, catalog.ArmToAddress: address, catalog.ArmToMalloc: 5000} {
			run.add(catalog.SeriesUpload, "", arm, 4096, ns)
		}
		assert.Contains(t, sole(t, copyAnswers(&run.Run)).Advice, advice)
	}
}

func TestFitsSideBySideSpanTheSameSizes(t *testing.T) {
	run := newHostRun(6)
	for _, size := range []int{4, 4096, 65536} {
		run.add(catalog.SeriesUpload, "", "short", size, 5000+float64(size)/5)
		run.add(catalog.SeriesUpload, "", "long", size, 5000+float64(size)/5)
	}
	run.add(catalog.SeriesUpload, "", "long", 4<<20, 400e3)
	fits := Fits(&run.Run, catalog.SeriesUpload, "")
	require.Len(t, fits, 2)
	assert.Equal(t, strings.Replace(fits[0], "short", "long", 1), fits[1])
}

func TestBusyDetailsNeedARunningKernel(t *testing.T) {
	run := newHostRun(6)
	run.add(catalog.SeriesUploadBusy, "", catalog.ArmToConstant, 4096, 5000)
	run.add(catalog.SeriesUploadBusy, "", catalog.ArmKernel, 4096, 1000)
	assert.Equal(t, []string{"Kernels had finished by the time their launch returned, so no copy had to wait for one."}, busyDetails(&run.Run))
}

func TestFits(t *testing.T) {
	run := newHostRun(6)
	for _, size := range []int{4, 4096, 65536, 4 << 20} {
		run.add(catalog.SeriesUploadPinned, "a", "line", size, 5000+float64(size)/10)
		run.add(catalog.SeriesUploadPinned, "a", "flat", size, 3000)
		run.add(catalog.SeriesUploadPinned, "a", "step", size, 5000+float64(size)/10+40e3*float64(min(size/65536, 1)))
		run.add(catalog.SeriesUploadPinned, "b", "elsewhere", size, 1)
		run.add(catalog.SeriesUpdate, "", "no copy", size, 1)
	}
	run.add(catalog.SeriesUploadPinned, "a", "two sizes", 4, 1000)
	run.add(catalog.SeriesUploadPinned, "a", "two sizes", 8, 2000)

	fits := Fits(&run.Run, catalog.SeriesUploadPinned, "a")
	assert.Equal(t, []string{
		"Up to 4 MiB, line takes 5 µs per call, plus the time to move the data at 10 GB/s.",
		"Up to 4 MiB, flat takes 3 µs per call, with no clear growth over these sizes.",
	}, fits, "no line fits the step")
	assert.Empty(t, Fits(&run.Run, catalog.SeriesUpdate, ""))
}
