package suite

import (
	"slices"
	"strconv"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/text/units"
)

// copyStyle is everything about a copy but its place on the device and its size.
type copyStyle struct {
	kind cuda.Kind
	// host is the kind of memory at the host's end, if there is one.
	host  cuda.HostKind
	async bool
	until copyEnd
	// busy queues the copy behind a running kernel.
	busy   bool
	offset int
}

// copyEnd says what a copy's time covers.
type copyEnd string

const (
	// untilDone is the call and the synchronise that follows it.
	untilDone copyEnd = "done"
	// untilReturn is the call alone, after which the data may still be on its way.
	untilReturn copyEnd = "return"
	// untilEvent is the device's time between events before and after the copy.
	untilEvent copyEnd = "event"
)

// fieldOffset is where a struct's second int lies: off every wider alignment.
const fieldOffset = 4

// copySweep is one style of copy, to or from some places, at some sizes.
type copySweep struct {
	style  copyStyle
	places []place
	sizes  []int
}

func planCopy(p *bench.Plan) {
	p.Method("Each sample is one copy, made once the context, the device code and the buffers exist. " +
		"Time to completion includes the synchronise that follows the call, which is the same for every row of a table. " +
		"Time to return leaves it out, so the data may still be on its way. " +
		"Where events time a copy, all three are queued behind a kernel, so that the GPU does not wait for the host. A kernel checks every upload.")
	p.Series(catalog.SeriesUpload, "Upload from pageable memory, to completion")
	p.Series(catalog.SeriesUploadReturn, "Upload from pageable memory, until the call returns")
	p.Series(catalog.SeriesUploadPinned, "Upload from pinned memory")
	p.Series(catalog.SeriesUploadAsync, "Asynchronous upload")
	p.Series(catalog.SeriesUploadDevice, "Asynchronous upload, timed by events on the GPU")
	p.Series(catalog.SeriesUploadOffset, "Upload at a non-zero offset")
	p.Series(catalog.SeriesUploadBusy, "Upload behind a running kernel, until the call returns")
	if p.Full {
		p.Series(catalog.SeriesUploadQueued, "Upload behind a running kernel, until both are complete")
	}
	p.Series(catalog.SeriesDownload, "Download")
	p.Series(catalog.SeriesOnDevice, "Copy within the device")

	sweeps := defaultCopySweeps()
	if p.Full {
		sweeps = fullCopySweeps()
	}
	asked := len(p.Sizes()) > 0
	for _, sweep := range sweeps {
		for _, size := range p.Sizes(sweep.sizes...) {
			for _, at := range sweep.places {
				// A default sweep just ends where a place is full.
				if asked || at.holds(sweep.style.offset, size) == nil {
					p.Add(copyCase(p.API, sweep.style, at, size))
				}
			}
			if sweep.style.busy {
				p.Add(kernelAloneCase(p.API, sweep.style, size))
			}
		}
	}
}

// defaultCopySweeps varies one thing at a time from the plain upload.
func defaultCopySweeps() []copySweep {
	const up, pinned = cuda.HostToDevice, cuda.Pinned
	pair := []place{inConstant, inBuffer}
	three := []int{4, 4 * units.KiB, 64 * units.KiB}
	one := []int{4 * units.KiB}
	return []copySweep{
		{copyStyle{kind: up, until: untilDone}, allPlaces, []int{4, 256, 4 * units.KiB, 16 * units.KiB, 64 * units.KiB, 512 * units.KiB, 4 * units.MiB}},
		{copyStyle{kind: up, until: untilReturn}, pair, three},
		{copyStyle{kind: up, host: pinned, until: untilDone}, pair, append(slices.Clone(three), 512*units.KiB)},
		{copyStyle{kind: up, host: pinned, until: untilReturn}, pair, three},
		{copyStyle{kind: up, async: true, until: untilDone}, pair, three},
		{copyStyle{kind: up, async: true, until: untilReturn}, pair, three},
		{copyStyle{kind: up, host: pinned, async: true, until: untilDone}, pair, three},
		{copyStyle{kind: up, host: pinned, async: true, until: untilReturn}, pair, three},
		{copyStyle{kind: up, host: pinned, async: true, until: untilEvent}, pair, three},
		{copyStyle{kind: up, until: untilDone, offset: fieldOffset}, pair, []int{4, 4 * units.KiB, 16 * units.KiB}},
		{copyStyle{kind: up, until: untilReturn, busy: true}, pair, one},
		{copyStyle{kind: up, host: pinned, async: true, until: untilReturn, busy: true}, pair, one},
		{copyStyle{kind: cuda.DeviceToHost, until: untilDone}, []place{inConstant, byLookup, inBuffer}, three},
		{copyStyle{kind: cuda.DeviceToDevice, until: untilDone}, pair, three},
	}
}

// fullCopySweeps is every style that exists, at every place.
func fullCopySweeps() []copySweep {
	styles := []copyStyle{{}}
	styles = vary(styles, func(s *copyStyle, v cuda.Kind) { s.kind = v }, cuda.HostToDevice, cuda.DeviceToHost, cuda.DeviceToDevice)
	styles = vary(styles, func(s *copyStyle, v bool) { s.busy = v }, false, true)
	styles = vary(styles, func(s *copyStyle, v int) { s.offset = v }, 0, fieldOffset)
	styles = vary(styles, func(s *copyStyle, v bool) { s.async = v }, false, true)
	styles = vary(styles, func(s *copyStyle, v cuda.HostKind) { s.host = v }, cuda.Pageable, cuda.Pinned)
	styles = vary(styles, func(s *copyStyle, v copyEnd) { s.until = v }, untilDone, untilReturn, untilEvent)
	small := []int{4, 256, units.KiB, 4 * units.KiB, 16 * units.KiB, 64 * units.KiB}
	large := []int{512 * units.KiB, 4 * units.MiB}
	var sweeps []copySweep
	for _, s := range styles {
		switch {
		case !s.exists():
		case s.offset != 0 || s.busy: // these bear on small copies
			sweeps = append(sweeps, copySweep{s, allPlaces, small})
		default:
			sweeps = append(sweeps, copySweep{s, allPlaces, slices.Concat(small, large)})
		}
	}
	return sweeps
}

// vary returns each style once for each of values.
func vary[T any](styles []copyStyle, set func(*copyStyle, T), values ...T) []copyStyle {
	var varied []copyStyle
	for _, s := range styles {
		for _, v := range values {
			set(&s, v)
			varied = append(varied, s)
		}
	}
	return varied
}

// exists reports whether the style's parts make sense together.
func (s copyStyle) exists() bool {
	switch {
	case s.until == untilEvent && (!s.async || s.busy):
		return false
	case s.kind == cuda.DeviceToHost: // it has completed when it returns
		return !s.async && !s.busy && s.until == untilDone
	case s.kind == cuda.DeviceToDevice:
		return !s.busy && s.host == cuda.Pageable && s.until != untilEvent
	}
	return true
}

func (s copyStyle) series() string {
	switch {
	case s.kind == cuda.DeviceToHost:
		return catalog.SeriesDownload
	case s.kind == cuda.DeviceToDevice:
		return catalog.SeriesOnDevice
	case s.busy && s.until == untilReturn:
		return catalog.SeriesUploadBusy
	case s.busy:
		return catalog.SeriesUploadQueued
	case s.until == untilEvent:
		return catalog.SeriesUploadDevice
	case s.offset != 0:
		return catalog.SeriesUploadOffset
	case s.async:
		return catalog.SeriesUploadAsync
	case s.host == cuda.Pinned:
		return catalog.SeriesUploadPinned
	case s.until == untilReturn:
		return catalog.SeriesUploadReturn
	}
	return catalog.SeriesUpload
}

// panel tells the style from the others in its series.
func (s copyStyle) panel() string {
	series := s.series()
	if series == catalog.SeriesUpload || series == catalog.SeriesUploadReturn {
		return ""
	}
	words := "synchronous"
	if s.async {
		words = "asynchronous"
	}
	if s.kind != cuda.DeviceToDevice {
		words = s.otherEnd() + ", " + words
	}
	if s.offset != 0 {
		words += ", at offset " + strconv.Itoa(s.offset)
	}
	switch {
	case s.busy || s.until == untilEvent:
		return words
	case s.until == untilReturn:
		return words + ", to return"
	}
	return words + ", to completion"
}

// otherEnd names the memory at the end of the copy that is not the place.
func (s copyStyle) otherEnd() string {
	switch {
	case s.kind == cuda.DeviceToDevice:
		return inBuffer.name
	case s.host == cuda.Pinned:
		return "pinned"
	}
	return "pageable"
}

func (s copyStyle) axes(call, at string) []bench.Axis {
	from, to, mode := s.otherEnd(), at, "sync"
	if s.kind == cuda.DeviceToHost {
		from, to = to, from
	}
	if s.async {
		mode = "async"
	}
	axes := []bench.Axis{{Key: "call", Value: call}, {Key: "from", Value: from}, {Key: "to", Value: to}, {Key: "mode", Value: mode}, {Key: "until", Value: string(s.until)}}
	if s.busy {
		axes = append(axes, bench.Axis{Key: "behind", Value: "kernel"})
	}
	if s.offset != 0 {
		axes = append(axes, bench.Axis{Key: "offset", Value: strconv.Itoa(s.offset)})
	}
	return axes
}

func copyCase(api cuda.API, s copyStyle, at place, size int) bench.Case {
	call := at.call(s)
	c := bench.Case{
		Axes:   s.axes(api.CopyName(call, s.kind), at.name),
		Series: s.series(), Panel: s.panel(), Arm: at.to, Label: at.label(api, s),
		X:       bench.BySize("size", size),
		Calls:   []cuda.Call{call, s.waitCall()},
		Skip:    at.usable(api, s.offset, size),
		Detail:  s != plainUpload || size > 64*units.KiB || at == inDevice || at == byLookup,
		Spread:  size <= maxSpreadBytes && !s.followsKernel(),
		Prepare: func(e *bench.Env) (bench.Trial, error) { return prepareCopy(e, s, at, size) },
	}
	if s.kind == cuda.DeviceToHost {
		c.Arm = at.from
	}
	if at.reach == lookedUpOnce || at.reach == lookedUpEachTime {
		c.Calls = append(c.Calls, cuda.CallGetSymbolAddress)
	}
	if s.followsKernel() {
		c.Calls = append(c.Calls, cuda.CallLaunchKernel)
	}
	switch {
	case s.until == untilEvent:
		c.Calls = append(c.Calls, cuda.CallEventRecord, cuda.CallEventElapsedTime)
		c.Metrics = []bench.Metric{{Unit: catalog.UnitDeviceTime, Better: result.Lower}}
	case s.until == untilDone && !s.busy:
		c.Bytes = size
	}
	return c
}

// kernelAloneCase measures what is left of the kernel when a busy copy starts.
func kernelAloneCase(api cuda.API, s copyStyle, size int) bench.Case {
	wait := api.Name(s.waitCall())
	return bench.Case{
		Axes:   s.axes(wait, "nothing"),
		Series: s.series(), Panel: s.panel(), Arm: catalog.ArmKernel, Label: "the kernel alone, by " + wait,
		X:       bench.BySize("size", size),
		Calls:   []cuda.Call{cuda.CallLaunchKernel, s.waitCall()},
		Detail:  true,
		Prepare: func(e *bench.Env) (bench.Trial, error) { return prepareKernelAlone(e, s) },
	}
}
