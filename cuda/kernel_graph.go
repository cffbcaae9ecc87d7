package cuda

import (
	"cmp"
	"encoding/binary"

	"gpubench/internal/ffi"
)

// KernelNode is a kernel in an instantiated graph.
type KernelNode struct {
	Graph Graph
	// handle is the node in the graph that was instantiated, and function its kernel.
	handle, function uintptr
}

// nodeParamsBytes holds a cudaKernelNodeParams or a CUDA_KERNEL_NODE_PARAMS,
// which is the same with two more fields that may be zero.
const nodeParamsBytes = 80

// nodeParams describes l in the block that it keeps for this, and returns that.
func (l *launch) nodeParams(function uintptr) uintptr {
	block := l.args[len(l.args)-nodeParamsBytes:]
	binary.NativeEndian.PutUint64(block, uint64(function))
	b, t := l.grid.Blocks, l.grid.Threads
	for i, extent := range [...]int{b.X, b.Y, b.Z, t.X, t.Y, t.Z, l.grid.SharedBytes} {
		binary.NativeEndian.PutUint32(block[8+4*i:], uint32(extent))
	}
	binary.NativeEndian.PutUint64(block[40:], uint64(ffi.Addr(l.args)))
	return ffi.Addr(block)
}

func (r *libcudart) GraphAddKernelNode(handle Launch) (KernelNode, error) {
	l := r.launches.Get(uint64(handle))
	if l == nil {
		return KernelNode{}, r.unbound(handle)
	}
	return r.kernelGraph(l, l.kernel.key)
}

func (d *libcuda) GraphAddKernelNode(handle Launch) (KernelNode, error) {
	ordinal, err := d.begin(CallGraphAddKernelNode)
	if err != nil {
		return KernelNode{}, err
	}
	l := d.launches.Get(uint64(handle))
	if l == nil {
		return KernelNode{}, d.unbound(handle)
	}
	function, err := d.loadKernel(l.kernel, ordinal)
	if err != nil {
		return KernelNode{}, err
	}
	return d.kernelGraph(l, function)
}

func (b *binding) kernelGraph(l *launch, function uintptr) (KernelNode, error) {
	const c = CallGraphAddKernelNode
	graph, err := b.create(c, &b.graphCreate, 0)
	if err != nil {
		return KernelNode{}, err
	}
	out := ffi.Borrow()
	err = b.call(c, &b.addKernelNode, out.Addr(0), uintptr(graph), 0, 0, l.nodeParams(function))
	node, instance := uintptr(out.Return()), uint64(0)
	if err == nil {
		instance, err = b.create(c, &b.instantiate, uintptr(graph), 0)
	}
	if err != nil {
		return KernelNode{}, cmp.Or(err, b.call(c, &b.graphDestroy, uintptr(graph)))
	}
	b.graphSources.Store(Graph(instance), uintptr(graph))
	return KernelNode{Graph(instance), node, function}, nil
}

func (b *binding) GraphExecKernelNodeSetParams(n KernelNode, handle Launch) error {
	l := b.launches.Get(uint64(handle))
	if l == nil {
		return b.unbound(handle)
	}
	return b.call(CallGraphExecKernelNodeSetParams, &b.setNodeParams, uintptr(n.Graph), n.handle, l.nodeParams(n.function))
}
