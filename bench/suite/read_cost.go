package suite

import (
	"cmp"
	"fmt"
	"math/bits"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

// planReadCosts measures what inspect's estimates rest on.
func planReadCosts(p *bench.Plan, memories []readMemory) {
	p.Series(catalog.SeriesCost, "Whole-device throughput by instruction, width and stride")
	for _, curve := range catalog.CostCurves {
		for _, reads := range curve.Reads {
			// Software takes seconds over these, and says nothing of instructions.
			if p.Devices[0].Emulated() && !p.Full {
				break
			}
			p.Add(costCase(p, memories, curve.CostCurve, reads))
		}
	}
}

func costCase(p *bench.Plan, memories []readMemory, curve catalog.CostCurve, reads int) bench.Case {
	m := memoryNamed(memories, catalog.ArmConstant)
	if curve.Instruction == catalog.InstructionGlobal {
		m = memoryNamed(memories, catalog.ArmGlobal)
	}
	c := readCase(m, catalog.SeriesCost)
	c.Axes[1] = bench.Axis{Key: "instruction", Value: curve.Instruction}
	c.Arm, c.Label, c.Panel = curve.Arm(), curve.Instruction, "arithmetic"
	c.X, c.Metrics = bench.ByCount("operations", reads), []bench.Metric{{Unit: catalog.UnitOperationRate, Better: result.Higher}}
	if curve.Width > 0 {
		c.Axes = append(c.Axes, bench.Axis{Key: "width", Value: fmt.Sprint(curve.Width)}, bench.Axis{Key: "stride", Value: fmt.Sprint(curve.Stride)})
		c.Label, c.Panel = fmt.Sprintf("%s at a stride of %s", units.Size(curve.Width), units.Size(curve.Stride)), curve.Instruction+" loads"
		c.X, c.Metrics[0].Unit = bench.ByCount("reads", reads), catalog.UnitReadRate
	}
	if curve.Addresses > 1 {
		c.Axes = append(c.Axes, bench.Axis{Key: "addresses", Value: fmt.Sprint(curve.Addresses)}, bench.Axis{Key: "spread", Value: fmt.Sprint(curve.Spread)})
		c.Label += fmt.Sprintf(", at %d addresses %s apart", curve.Addresses, units.Size(curve.Spread))
	}
	c.Detail = !curve.InRule()
	c.Calls = append(c.Calls, cuda.CallEventElapsedTime)
	c.Skip = cmp.Or(c.Skip, needCapability(p.Devices[0], 50, "a choice of instruction"))
	c.Prepare = func(e *bench.Env) (bench.Trial, error) { return prepareTable(e, m, costJob(curve, reads)) }
	return c
}

// costJob follows kernels/read_cost.cu.
func costJob(curve catalog.CostCurve, reads int) tableJob {
	width, stride, spread := max(curve.Width/4, 1), curve.Stride/4, curve.Spread/4
	return tableJob{
		image: kernels.ReadCost, symbol: "cost_words", kernel: fmt.Sprintf("%s_%d_%d", curve.Instruction, curve.Width, curve.Stride),
		args:  []cuda.Arg{cuda.Uint32Arg(uint32(reads)), cuda.Uint32Arg(uint32(curve.Addresses - 1)), cuda.Uint32Arg(uint32(spread / width))},
		words: (curve.Addresses-1)*spread + (reads-1)*stride + width, operations: reads,
		result: func(table []float32, thread int) float32 {
			if curve.Instruction == catalog.InstructionSpecial {
				return populationCounts(int(table[0]), thread, reads)
			}
			coefficients := make([]float32, reads)
			for i := range coefficients {
				for _, word := range table[thread%curve.Addresses*spread+i*stride:][:width] {
					coefficients[i] += word
				}
			}
			return alternatingSum(coefficients, thread)
		},
	}
}

func populationCounts(word, sum, times int) float32 {
	for range times {
		sum = bits.OnesCount(uint(sum)) + word
	}
	return float32(sum)
}
