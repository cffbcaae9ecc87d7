package opencl

import (
	"errors"
	"fmt"
	"slices"

	"gpubench/cuda"
	"gpubench/internal/ffi"
)

// launch is a kernel with its shape and arguments, for any device.
type launch struct {
	*kernel
	shape cuda.Shape
	args  []cuda.Arg
	// users lists the devices with an instance, under the back end's lock.
	users []*device
}

// instance is a launch on one device: a cl_kernel of its own, which keeps the
// arguments from one enqueue to the next.
type instance struct {
	handle  uintptr
	buffers []*buffer
}

func (b *backend) Bind(handle cuda.Kernel, shape cuda.Shape, args ...cuda.Arg) (cuda.Launch, error) {
	k := b.kernels.Get(handle)
	if k == nil {
		return 0, invalidKernel.explain(b.cl.SetKernelArg.name, "no such kernel")
	}
	if shape.Blocks < 1 || shape.Threads < 1 {
		return 0, b.refuse(cuda.CallLaunchKernel, invalidGlobalWorkSize, k.Name+" has an empty range")
	}
	l := &launch{kernel: k, shape: shape, args: slices.Clone(args)}
	sizes := make([]int, len(args))
	for i, arg := range args {
		sizes[i] = len(arg.Value)
		if arg.At == 0 {
			l.args[i].Value = slices.Clone(arg.Value)
		}
	}
	if !slices.Equal(sizes, k.Params) {
		return 0, invalidKernelArgs.explain(b.cl.SetKernelArg.name,
			fmt.Sprintf("%s takes arguments of %v bytes, not %v", k.Name, k.Params, sizes))
	}
	return b.launches.Add(l), nil
}

func (b *backend) Unbind(handle cuda.Launch) {
	l := b.launches.Remove(handle)
	if l == nil {
		return
	}
	b.mu.Lock()
	users := l.users
	b.mu.Unlock()
	for _, d := range users {
		d.Lock()
		b.cl.ReleaseKernel.status(d.instances[l].handle)
		delete(d.instances, l)
		d.Unlock()
	}
}

func (b *backend) LaunchKernel(handle cuda.Launch, s cuda.Stream) error {
	q, err := b.enterStream(cuda.CallLaunchKernel, s)
	if err != nil {
		return err
	}
	d := q.device
	defer d.Unlock()
	l := b.launches.Get(handle)
	in, err := b.instance(d, l)
	if err != nil {
		return err
	}
	for _, m := range in.buffers {
		if m.handle == 0 {
			return b.refuse(cuda.CallLaunchKernel, invalidMemObject, "an argument of "+l.Name+" has been freed")
		}
		if err := m.unmap(q); err != nil {
			return err
		}
	}
	for i, arg := range l.args {
		if arg.At == 0 {
			continue
		}
		if err := b.cl.SetKernelArg.call(in.handle, uintptr(i), uintptr(len(arg.Value)), uintptr(arg.At)); err != nil {
			return err
		}
	}
	global := d.scratch.list[0].holding(uintptr(l.shape.Blocks * l.shape.Threads))
	local := d.scratch.list[1].holding(uintptr(l.shape.Threads))
	if err := q.enqueue(&b.cl.EnqueueNDRangeKernel, in.handle, 1, 0, global, local); err != nil {
		return err
	}
	return q.flush()
}

// instance returns l's instance on d, which the first call creates.
func (b *backend) instance(d *device, l *launch) (*instance, error) {
	if in, ok := d.instances[l]; ok {
		return in, nil
	}
	if l == nil {
		return nil, b.refuse(cuda.CallLaunchKernel, invalidKernel, "no such launch")
	}
	handle, err := d.newKernel(l.kernel)
	if err != nil {
		return nil, err
	}
	in := &instance{handle: handle}
	err = b.setArgs(d, in, l.args)
	if err == nil {
		err = b.setConstants(d, in, l.kernel)
	}
	if err != nil {
		return nil, errors.Join(err, b.cl.ReleaseKernel.call(handle))
	}
	d.instances[l] = in
	b.mu.Lock()
	defer b.mu.Unlock()
	l.users = append(l.users, d)
	return in, nil
}

func (d *device) newKernel(k *kernel) (uintptr, error) {
	program, err := d.program(k.module.Image)
	if err != nil {
		return 0, err
	}
	var handle uintptr
	err = ffi.Lend([]byte(k.Name), func(name uintptr) (err error) {
		handle, err = d.cl.CreateKernel.create(d.scratch, program, name)
		return err
	})
	if status(d.scratch.status.get()) == invalidKernelName {
		return 0, &cuda.UnsupportedError{What: "kernel " + k.Name, Reason: "it has no OpenCL counterpart on this device"}
	}
	return handle, err
}

func (b *backend) setArgs(d *device, in *instance, args []cuda.Arg) error {
	for i, arg := range args {
		var err error
		if arg.Pointer {
			err = b.setPointer(d, in, i, cuda.Ptr(info(arg.Value).number()))
		} else {
			err = ffi.Lend(slices.Clone(arg.Value), func(value uintptr) error {
				return b.cl.SetKernelArg.call(in.handle, uintptr(i), uintptr(len(arg.Value)), value)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *backend) setPointer(d *device, in *instance, index int, p cuda.Ptr) error {
	var memory uintptr
	if p != 0 {
		m, offset := b.locate(p)
		if m == nil || m.device != d || offset > m.bytes {
			return invalidMemObject.explain(b.cl.SetKernelArg.name,
				fmt.Sprintf("argument %d lies in no buffer of this device", index))
		}
		var err error
		memory, err = m.from(offset)
		if err != nil {
			return err
		}
		in.buffers = append(in.buffers, m)
	}
	return b.cl.SetKernelArg.call(in.handle, uintptr(index), wordBytes, d.scratch.value.holding(memory))
}

// setConstants binds each parameter beyond those of the CUDA kernel to the
// buffer of the symbol with its name.
func (b *backend) setConstants(d *device, in *instance, k *kernel) error {
	count, err := b.cl.GetKernelInfo.query(d.scratch, in.handle, kernelNumArgs)
	if err != nil {
		return err
	}
	for i := len(k.Params); i < count.number(); i++ {
		name, err := b.cl.GetKernelArgInfo.query(d.scratch, in.handle, uintptr(i), kernelArgName)
		if err != nil {
			return err
		}
		handle, err := k.module.Symbol(name.text())
		if err != nil {
			return fmt.Errorf("parameter %d of kernel %s: %w", i, k.Name, err)
		}
		m, err := b.constant(d, b.symbols.Get(handle))
		if err != nil {
			return err
		}
		if err := b.setPointer(d, in, i, m.base); err != nil {
			return err
		}
	}
	return nil
}

func (b *backend) BindGrid(k cuda.Kernel, grid cuda.Grid, args ...cuda.Arg) (cuda.Launch, error) {
	shape, err := grid.Shape()
	if err != nil {
		return 0, err
	}
	return b.Bind(k, shape, args...)
}
