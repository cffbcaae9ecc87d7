package suite

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"gpubench/cuda"
)

// layerLines is about the lines in each layer of a chain that has several.
const layerLines = 1024

// chainShape is the layout of a chain of links.
type chainShape struct {
	lines, lineBytes, linkBytes int
	// layers is how many times a lap crosses the chain's memory.
	layers int
	// width is the number of chains that run side by side, in adjacent links.
	width int
	// warp says that a whole warp chases, and not one thread.
	warp bool
	// ordered says that a lap takes the lines in order, and not at random.
	ordered bool
}

// workingSet returns the shape of one thread's chain through this many bytes.
func workingSet(bytes, lineBytes, linkBytes int) chainShape {
	return chainShape{lines: bytes / lineBytes, lineBytes: lineBytes, linkBytes: linkBytes, layers: 1, width: 1}
}

// layered returns s in layers, for a chain too long to lap. They are odd in
// number, since lines at a stride of a power of two would crowd into a few of a
// cache's sets. It drops the lines left over, about one in a thousand at most.
func (s chainShape) layered() chainShape {
	s.layers = s.lines/layerLines | 1
	s.lines -= s.lines % s.layers
	return s
}

func (s chainShape) inOrder() chainShape {
	s.ordered = true
	return s
}

// warpRows returns the shape of a warp's chain at this many adjacent addresses.
// Its four rows, of a link for each thread, lie well inside any first cache.
func warpRows(addresses, linkBytes int) chainShape {
	return chainShape{lines: 4, lineBytes: warpThreads * linkBytes, linkBytes: linkBytes, layers: 1, width: addresses, warp: true}
}

func (s chainShape) bytes() int { return s.lines * s.lineBytes }

func (s chainShape) hasColdLap() bool { return s.layers == 1 && !s.warp }

// chain is one cycle through every line of a working set.
//
// The lines form equal groups of neighbours. A lap visits the first line of each
// group, in random order, then the second line of each, and so on; each of those
// passes is a layer. A short chain has one layer, and is a plain random cycle. In
// a long one, any stretch is spread over all the pages, and a kernel can read the
// lines in lap order without following the links.
type chain struct {
	chainShape
	// order lists the groups as they are visited.
	order []int
	// idle is the offset of a link to itself, which is no part of the cycle.
	idle int
}

// newChain draws a cycle. Its idle link follows the last line, except in a chain
// that fills the constant bank, where it takes that line's last word.
func newChain(shape chainShape, random *rand.Rand) *chain {
	c := &chain{chainShape: shape, order: random.Perm(shape.lines / shape.layers), idle: shape.bytes()}
	if shape.ordered {
		slices.Sort(c.order)
	}
	if c.idle == constantChainBytes {
		c.idle -= shape.linkBytes
	}
	return c
}

// extent returns the size of the chain with its idle link.
func (c *chain) extent() int { return c.idle + c.linkBytes }

// offset returns where a chase is after this many steps from the cycle's head.
func (c *chain) offset(step int) int {
	step %= c.lines
	layer, group := step/len(c.order), c.order[step%len(c.order)]
	return (group*c.layers + layer) * c.lineBytes
}

// encoded returns the whole chain. Each link is base plus the offset of the next.
func (c *chain) encoded(base uint64) []byte {
	data := make([]byte, c.extent())
	put := func(at, target int) {
		if c.linkBytes == 8 {
			binary.LittleEndian.PutUint64(data[at:], base+uint64(target))
		} else {
			binary.LittleEndian.PutUint32(data[at:], uint32(base)+uint32(target))
		}
	}
	for step := range c.lines {
		at, next := c.offset(step), c.offset(step+1)
		for column := range c.width {
			put(at+column*c.linkBytes, next+column*c.linkBytes)
		}
	}
	put(c.idle, c.idle)
	return data
}

// layout returns the Layout of kernels/read_latency.cu, with this many layers.
func (c *chain) layout(layers int) cuda.Arg {
	return cuda.Arg{Value: words(len(c.order), layers, c.lineBytes)}
}

// words encodes numbers as a kernel's unsigned ints.
func words(numbers ...int) (data []byte) {
	for _, n := range numbers {
		data = binary.LittleEndian.AppendUint32(data, uint32(n))
	}
	return data
}
