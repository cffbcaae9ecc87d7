package experiment

import (
	"cmp"

	"gpubench/cuda"
	"gpubench/internal/text/units"
)

// On an H100, work is slower until 4 MiB have gone through its stream: copies of
// 4 KiB by 6%, and of 64 KiB by 46%. Waiting does not end that, and a short series
// cannot tell it from a steady state. Larger copies may take another way.
const (
	warmBytes = 8 * units.MiB
	warmCopy  = 64 * units.KiB
)

// WarmStream brings a stream of the current device to its steady speed, in a few
// milliseconds. The harness has done so for the first device's default stream.
//
// It is a part of native timing, and does nothing elsewhere. A call that fails
// only ends it: the cases that need that call will say so.
func (e *Env) WarmStream(stream cuda.Stream) {
	rt := e.Runtime
	if !rt.API().Replays {
		return
	}
	own := Env{Runtime: rt}
	defer func() { _ = own.Release() }()
	source, hostErr := own.Host(warmCopy, cuda.Pageable)
	buffer, err := own.Malloc(warmCopy)
	err = cmp.Or(hostErr, err)
	for sent := 0; err == nil && sent < warmBytes; sent += warmCopy {
		err = cmp.Or(rt.MemcpyAsync(buffer, source.Ptr, warmCopy, cuda.HostToDevice, stream), rt.StreamSynchronize(stream))
	}
}
