package opencl

import (
	"time"

	"gpubench/cuda"
)

// missing is the answer to each call that API lists as missing.
func (b *backend) missing(call cuda.Call) error {
	b.trace.Enter(call)
	return b.API().Require(call)
}

func (b *backend) EnablePeerAccess(int) error { return b.missing(cuda.CallDeviceEnablePeerAccess) }

func (b *backend) DisablePeerAccess(int) error { return b.missing(cuda.CallDeviceDisablePeerAccess) }

func (b *backend) MemcpyPeerAsync(cuda.Ptr, int, cuda.Ptr, int, int, cuda.Stream) error {
	return b.missing(cuda.CallMemcpyPeerAsync)
}

func (b *backend) StreamBeginCapture(cuda.Stream) error {
	return b.missing(cuda.CallStreamBeginCapture)
}

func (b *backend) StreamEndCapture(cuda.Stream) (cuda.Graph, error) {
	return 0, b.missing(cuda.CallStreamEndCapture)
}

func (b *backend) GraphLaunch(cuda.Graph, cuda.Stream) error { return b.missing(cuda.CallGraphLaunch) }

func (b *backend) GraphDestroy(cuda.Graph) error { return b.missing(cuda.CallGraphDestroy) }

func (b *backend) GraphAddKernelNode(cuda.Launch) (cuda.KernelNode, error) {
	return cuda.KernelNode{}, b.missing(cuda.CallGraphAddKernelNode)
}

func (b *backend) GraphExecKernelNodeSetParams(cuda.KernelNode, cuda.Launch) error {
	return b.missing(cuda.CallGraphExecKernelNodeSetParams)
}

func (b *backend) ContextCreate(int) (int, error) { return 0, b.missing(cuda.CallCtxCreate) }

func (b *backend) DeviceReset() error { return b.missing(cuda.CallDeviceReset) }

func (b *backend) CreateTextureObject(cuda.Ptr, int) (cuda.Texture, error) {
	return 0, b.missing(cuda.CallCreateTextureObject)
}

func (b *backend) DestroyTextureObject(cuda.Texture) error {
	return b.missing(cuda.CallDestroyTextureObject)
}

func (b *backend) Record(func() error) (func() (time.Duration, error), error) {
	return nil, &cuda.UnsupportedError{What: "native timing", Reason: "the OpenCL back end is timed from Go"}
}
