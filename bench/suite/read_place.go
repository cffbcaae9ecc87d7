package suite

import (
	"encoding/binary"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

// A chase follows whatever it finds, and a wrong link would fault the device. So
// a kernel reads back every upload here before any chase runs on it.

// expectAt has a kernel check that the memory at p holds want at offset.
func expectAt(e *bench.Env, p cuda.Ptr, offset int, want []byte) error {
	return deviceMemory{env: e, ptr: p}.expect(offset, want)
}

// fillSymbol arranges for an upload before every sample, since arms that take
// turns share the symbol.
func (c *chase) fillSymbol(name string, contents func(address cuda.Ptr) []byte) error {
	rt := c.env.Runtime
	symbol, err := c.env.Symbol(c.image, name)
	if err != nil {
		return err
	}
	address, err := rt.GetSymbolAddress(symbol)
	if err != nil {
		return err
	}
	data := contents(address)
	source, err := c.env.Host(len(data), cuda.Pageable)
	if err != nil {
		return err
	}
	copy(source.Bytes, data)
	fill := func() error {
		if err := rt.MemcpyToSymbol(symbol, source.Ptr, len(data), 0, cuda.HostToDevice); err != nil {
			return err
		}
		return blame(expectAt(c.env, address, 0, data), rt.API().Name(cuda.CallMemcpyToSymbol))
	}
	c.before = append(c.before, fill)
	return fill()
}

func (c *chase) placeConstant() error {
	return c.fillSymbol("chain_table", func(cuda.Ptr) []byte { return c.chain.encoded(0) })
}

// placeConstantPointer hands the kernel for global memory the constant table's address.
func (c *chase) placeConstantPointer() error {
	return c.fillSymbol("chain_table", func(address cuda.Ptr) []byte {
		c.args, c.sweeps = []cuda.Arg{cuda.PtrArg(address)}, true
		return c.chain.encoded(uint64(address))
	})
}

func (c *chase) placeParam() error {
	table := make([]byte, paramChainBytes+c.chain.linkBytes)
	copy(table, c.chain.encoded(0))
	c.args = []cuda.Arg{{Value: table}}
	return nil
}

func (c *chase) placeShared() error {
	buffer, err := c.allocate()
	if err != nil {
		return err
	}
	c.args = []cuda.Arg{cuda.PtrArg(buffer)}
	return c.upload(buffer, c.chain.encoded(0))
}

// placeTexture counts links in words, as tex1Dfetch does.
func (c *chase) placeTexture() error {
	buffer, err := c.allocate()
	if err != nil {
		return err
	}
	data := c.chain.encoded(0)
	for at := 0; at < len(data); at += c.chain.lineBytes {
		binary.LittleEndian.PutUint32(data[at:], binary.LittleEndian.Uint32(data[at:])/4)
	}
	binary.LittleEndian.PutUint32(data[c.chain.idle:], uint32(c.chain.idle/4))
	texture, err := textureOver(c.env, buffer, len(data))
	if err != nil {
		return err
	}
	c.args = []cuda.Arg{texture}
	return c.upload(buffer, data)
}

func (c *chase) placeGlobal() error {
	buffer, err := c.placePointers()
	c.args = []cuda.Arg{cuda.PtrArg(buffer)}
	return err
}

func (c *chase) placeIndirect() error {
	buffer, err := c.placePointers()
	if err != nil {
		return err
	}
	return c.fillSymbol("chain_pointer", func(cuda.Ptr) []byte { return cuda.PtrArg(buffer).Value })
}

// placePointers puts the chain in new device memory, with pointers for links.
func (c *chase) placePointers() (cuda.Ptr, error) {
	buffer, err := c.allocate()
	c.sweeps = true
	switch {
	case err != nil:
		return 0, err
	case c.chain.layers > 1:
		return buffer, c.linkOnDevice(buffer)
	}
	return buffer, c.upload(buffer, c.chain.encoded(uint64(buffer)))
}

// allocate returns device memory for the chain. Too little free memory skips the
// case: the device may be another program's too.
func (c *chase) allocate() (cuda.Ptr, error) {
	buffer, err := c.env.Malloc(c.chain.bytes() + globalLineBytes)
	if cuda.CodeOf(err) == cudaerr.MemoryAllocation {
		return 0, &cuda.UnsupportedError{What: units.Size(c.chain.bytes()) + " of free device memory", Reason: err.Error()}
	}
	return buffer, err
}

// upload copies data to buffer and checks it.
func (c *chase) upload(buffer cuda.Ptr, data []byte) error {
	source, err := c.env.Host(len(data), cuda.Pageable)
	if err != nil {
		return err
	}
	copy(source.Bytes, data)
	if err := c.env.Runtime.Memcpy(buffer, source.Ptr, len(data), cuda.HostToDevice); err != nil {
		return err
	}
	check := func() error { return expectAt(c.env, buffer, 0, data) }
	if c.chain.hasColdLap() {
		// Each cold lap then starts from L2, whatever the other arms have read.
		c.before = append(c.before, check)
	}
	return check()
}

// linkOnDevice has a kernel write a layered chain, from the order of its groups.
// The idle link is its last, and shows that it ran.
func (c *chase) linkOnDevice(buffer cuda.Ptr) error {
	order := c.chain.order
	next := make([]int, len(order))
	for i, group := range order {
		next[group] = order[(i+1)%len(order)]
	}
	table, err := c.env.Malloc(4 * len(next))
	if err != nil {
		return err
	}
	if err := c.upload(table, words(next...)); err != nil {
		return err
	}
	shape := cuda.Shape{Blocks: fillBlocks * max(c.device.device.Multiprocessors, 1), Threads: fillThreads}
	args := []cuda.Arg{
		cuda.PtrArg(buffer), cuda.Uint64Arg(uint64(buffer)), c.chain.layout(c.chain.layers), cuda.PtrArg(table), cuda.Uint32Arg(uint32(order[0])),
	}
	if err := c.device.run(kernelRun{kernels.ReadLatency, "link_chain", shape, args}); err != nil {
		return err
	}
	return expectAt(c.env, buffer, c.chain.idle, cuda.PtrArg(buffer.Add(c.chain.idle)).Value)
}

// textureOver returns a kernel's argument for a texture of the words at p.
func textureOver(e *bench.Env, p cuda.Ptr, bytes int) (cuda.Arg, error) {
	texture, err := e.Runtime.CreateTextureObject(p, bytes)
	texture, err = bench.Keep(e, texture, err, e.Runtime.DestroyTextureObject)
	return cuda.Uint64Arg(uint64(texture)), err
}
