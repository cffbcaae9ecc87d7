package suite

import (
	"encoding/binary"

	"gpubench/bench/experiment"
	"gpubench/cuda"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

// A chase follows whatever it finds, and a wrong link would fault the device. So
// a kernel reads back every upload here before any chase runs on it.

// chainStaging returns the worker's buffer through which chains are uploaded. A
// synchronous copy has finished with pageable memory when it returns.
func chainStaging(e *experiment.Env) (cuda.Host, error) {
	return experiment.Shared(e, "chain staging", func(e *experiment.Env) (cuda.Host, error) { return e.Host(units.MiB, cuda.Pageable) })
}

// expectAt has a kernel check that the memory at p holds want at offset.
func expectAt(e *experiment.Env, p cuda.Ptr, offset int, want []byte) error {
	return deviceMemory{env: e, ptr: p}.expect(offset, want)
}

// fillSymbol arranges for an upload before every sample, since arms that take
// turns share the symbol.
func (c *chase) fillSymbol(name string, data []byte) error {
	rt := c.env.Runtime
	symbol, err := c.env.Symbol(kernels.ReadLatency, name)
	if err != nil {
		return err
	}
	address, err := rt.GetSymbolAddress(symbol)
	if err != nil {
		return err
	}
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

func (c *chase) placeConstant() error { return c.fillSymbol("chain_table", c.chain.encoded(0)) }

func (c *chase) placeParam() error {
	table := make([]byte, paramChainBytes+c.chain.linkBytes)
	c.chain.encode(table, 0, 0)
	c.args = []cuda.Arg{{Value: table}}
	return nil
}

func (c *chase) placeShared() error {
	buffer, err := c.upload(false)
	c.args = []cuda.Arg{cuda.PtrArg(buffer)}
	return err
}

func (c *chase) placeGlobal() error {
	buffer, err := c.upload(true)
	c.args, c.sweeps = []cuda.Arg{cuda.PtrArg(buffer)}, true
	return err
}

func (c *chase) placeIndirect() error {
	buffer, err := c.upload(true)
	if err != nil {
		return err
	}
	c.sweeps = true
	return c.fillSymbol("chain_pointer", binary.LittleEndian.AppendUint64(nil, uint64(buffer)))
}

// upload puts the chain in new device memory, with pointers or offsets for links.
// Too little free memory skips the case: the device may be another program's too.
func (c *chase) upload(pointers bool) (cuda.Ptr, error) {
	staging, err := chainStaging(c.env)
	if err != nil {
		return 0, err
	}
	bytes := c.chain.bytes() + c.chain.lineBytes
	buffer, err := c.env.Malloc(bytes)
	if cuda.CodeOf(err) == cuda.MemoryAllocation {
		return 0, &cuda.UnsupportedError{What: units.Size(c.chain.bytes()) + " of free device memory", Reason: err.Error()}
	}
	var base uint64
	if pointers {
		base = uint64(buffer)
	}
	for from := 0; err == nil && from < bytes; from += len(staging.Bytes) {
		part := staging.Bytes[:min(bytes-from, len(staging.Bytes))]
		clear(part)
		c.chain.encode(part, from, base)
		if err = c.env.Runtime.Memcpy(buffer.Add(from), staging.Ptr, len(part), cuda.HostToDevice); err == nil {
			err = expectAt(c.env, buffer, from, part)
		}
	}
	if c.chain.hasColdLap() {
		// Each cold lap then starts from L2, whatever the other arms have read.
		want := c.chain.encoded(base)
		c.before = append(c.before, func() error { return expectAt(c.env, buffer, 0, want) })
	}
	return buffer, err
}
