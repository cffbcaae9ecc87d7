package suite

import (
	"cmp"
	"math/bits"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

// These follow kernels/read_table.cu and its header.
const (
	storingBlocks   = 64
	tableLookups    = 64
	paramTableBytes = 2 * units.KiB
	// The longest unrolled reads: of constant and plain global memory, and of the others.
	longUnrollBytes, shortUnrollBytes = 8 * units.KiB, 2 * units.KiB
)

// indexing is a way for a kernel to pick the words of a table that it reads.
type indexing struct {
	name, panel string
	// kernel is the name of its kernels, before the memory's.
	kernel string
	// sizes are measured by default, and fullSizes in full.
	sizes, fullSizes []int
	// reads returns how many words of a table each thread reads, and result what it stores.
	reads  func(words int) int
	result func(table []float32, thread int) float32
}

func doublings(from, to int) (sizes []int) {
	for size := from; size <= to; size *= 2 {
		sizes = append(sizes, size)
	}
	return sizes
}

var indexings = []indexing{
	{
		name: catalog.IndexingFixed, panel: catalog.PanelFixed, kernel: "fixed",
		sizes: doublings(64, longUnrollBytes), fullSizes: doublings(64, longUnrollBytes),
		reads: func(words int) int { return words }, result: alternatingSum,
	}, {
		name: catalog.IndexingUniform, panel: catalog.PanelLoop, kernel: "loop",
		sizes:     []int{64, 128, 256, 384, 512, units.KiB, 4 * units.KiB, 16 * units.KiB},
		fullSizes: readGrid(2, constantChainBytes),
		reads:     func(words int) int { return words }, result: alternatingSum,
	}, {
		name: catalog.IndexingPerThread, panel: catalog.PanelPerThread, kernel: "scattered",
		sizes: []int{64, 256, units.KiB, 4 * units.KiB, 16 * units.KiB}, fullSizes: doublings(64, constantChainBytes),
		reads: func(int) int { return tableLookups }, result: scatteredSum,
	},
}

// alternatingSum is the table as a polynomial at 1, or in odd threads at -1.
func alternatingSum(table []float32, thread int) (sum float32) {
	x := float32(1 - 2*(thread%2))
	for _, word := range table {
		sum = sum*x + word
	}
	return sum
}

func scatteredSum(table []float32, thread int) (sum float32) {
	state, shift := uint32(thread*thread)*2654435761, bits.LeadingZeros32(uint32(len(table)))+1
	for range tableLookups {
		state = state*1664525 + 1013904223
		sum += table[state>>shift]
	}
	return sum
}

// capacity returns the largest table that is read from a memory, or 0 if none is.
func (way indexing) capacity(arm string) int {
	largest := map[string]int{
		catalog.ArmConstant: constantChainBytes, catalog.ArmGlobal: constantChainBytes,
		catalog.ArmLDG: constantChainBytes, catalog.ArmTexture: constantChainBytes,
		catalog.ArmShared: sharedChainBytes, catalog.ArmParam: paramTableBytes,
	}[arm]
	if way.name == catalog.IndexingFixed && arm != catalog.ArmConstant && arm != catalog.ArmGlobal {
		return min(largest, shortUnrollBytes)
	}
	return largest
}

func planReadTables(p *bench.Plan, memories []readMemory) {
	p.Series(catalog.SeriesTable, "Whole-device throughput by table size")
	for _, way := range indexings {
		sizes := way.sizes
		if p.Full {
			sizes = way.fullSizes
		}
		for _, size := range sizes {
			// Software takes seconds over the large tables, and says nothing of memories.
			if size > 256 && p.Devices[0].Emulated() && !p.Full {
				break
			}
			for _, m := range memories {
				if size > way.capacity(m.arm) {
					continue
				}
				c := readCase(m, catalog.SeriesTable, bench.Axis{Key: "indexing", Value: way.name})
				c.Panel, c.X, c.Detail = way.panel, bench.BySize("size", size), !m.answers()
				c.Calls = append(c.Calls, cuda.CallEventElapsedTime)
				c.Metrics = []bench.Metric{{Unit: catalog.UnitReadRate, Better: result.Higher}}
				c.Skip = cmp.Or(c.Skip, m.noChase)
				if m.arm == catalog.ArmParam {
					c.Skip = cmp.Or(c.Skip, needCapability(p.Devices[0], 35, "a table in kernel parameters"))
				}
				c.Prepare = func(e *bench.Env) (bench.Trial, error) { return prepareTable(e, m, way.job(m, size)) }
				p.Add(c)
			}
		}
	}
}

// job returns the kernel that reads a table of size bytes from m in this way.
func (way indexing) job(m readMemory, size int) tableJob {
	words := size / 4
	return tableJob{
		image: kernels.ReadTable, symbol: "table_words", kernel: way.kernel + "_" + m.arm, args: []cuda.Arg{cuda.Uint32Arg(uint32(words))},
		words: words, operations: way.reads(words), result: way.result,
	}
}
