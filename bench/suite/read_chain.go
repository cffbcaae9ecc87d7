package suite

import (
	"encoding/binary"
	"math/rand/v2"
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
	// order lists the groups as they are visited, and rank is its inverse.
	order, rank []int
	// idle is the offset of a link to itself, which is no part of the cycle.
	idle int
}

// newChain draws a cycle. Its idle link follows the last line, except in a chain
// that fills the constant bank, where it takes that line's last word.
func newChain(shape chainShape, random *rand.Rand) *chain {
	c := &chain{chainShape: shape, order: random.Perm(shape.lines / shape.layers), idle: shape.bytes()}
	if c.idle == constantChainBytes {
		c.idle -= shape.linkBytes
	}
	c.rank = make([]int, len(c.order))
	for i, group := range c.order {
		c.rank[group] = i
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

// encoded returns the whole chain, as encode writes it.
func (c *chain) encoded(base uint64) []byte {
	data := make([]byte, c.extent())
	c.encode(data, 0, base)
	return data
}

// encode writes the links that lie in part, which starts at the offset from, on a
// line. Each link is base plus the offset of the next.
func (c *chain) encode(part []byte, from int, base uint64) {
	put := func(at, target int) {
		if c.linkBytes == 8 {
			binary.LittleEndian.PutUint64(part[at-from:], base+uint64(target))
		} else {
			binary.LittleEndian.PutUint32(part[at-from:], uint32(base)+uint32(target))
		}
	}
	end, layers := from+len(part), c.layers
	for line := from / c.lineBytes; line < c.lines && line*c.lineBytes < end; line++ {
		next := c.offset(line%layers*len(c.order) + c.rank[line/layers] + 1)
		for column := range c.width {
			put(line*c.lineBytes+column*c.linkBytes, next+column*c.linkBytes)
		}
	}
	if from <= c.idle && c.idle < end {
		put(c.idle, c.idle)
	}
}
