package readcost

import (
	"math"
	"slices"

	"gpubench/internal/answer/catalog"
)

// The costs here are nanoseconds of the whole device, for one instruction of one warp.

var instructionNames = []string{Immediate: catalog.InstructionImmediate, Uniform: catalog.InstructionUniform, Indexed: catalog.InstructionIndexed}

func (p Point) each() float64 { return p.Nanoseconds / float64(p.Reads) }

// last returns the cost at a curve's greatest count.
func (m *Model) last(curve catalog.CostCurve) float64 {
	points := m.Curves[curve.Arm()]
	return points[len(points)-1].each()
}

// floor is the time of a warp that does next to nothing.
func (m *Model) floor() float64 {
	return m.Curves[catalog.Strided(catalog.InstructionGlobal, wordBytes).Arm()][0].Nanoseconds
}

func (m *Model) hit(instruction Instruction) float64 {
	return m.Curves[catalog.Strided(instructionNames[instruction], wordBytes).Arm()][0].each()
}

// hits returns the time of a stream that never misses.
func (m *Model) hits(s stream) float64 {
	if s.instruction != Indexed {
		return s.loads * m.hit(s.instruction)
	}
	turn := m.last(catalog.Divergent(catalog.InstructionIndexed, warpThreads, wordBytes)) / warpThreads
	wide := m.last(catalog.Wide(catalog.InstructionIndexed, 2*wordBytes))
	return (s.loads-s.wideLoads)*m.hit(Indexed) + s.wideLoads*wide + (s.turns-s.loads)*turn
}

// misses returns the time that a stream loses to misses. It finds the measured
// kernels that enter a new line as often, touch as many lines, and crowd the sets as much.
func (p placement) misses(s stream) float64 {
	lines, turns, strides := p.all.lines, s.turns, []int{4, 16, 64}
	switch {
	case p.all.overflows(p.Cache):
	case s.instruction == Uniform && p.uniform.overflows(p.UniformCache):
		lines = p.uniform.lines
	default:
		return 0
	}
	if s.steps() {
		turns = s.words // the measured loop has two words in a load, and counts each
	} else if s.instruction == Uniform {
		strides = []int{8, 32, 64}
	}
	// Warps share their misses only as far as they read the same lines.
	entering := min(1, s.entries/turns*float64(p.all.lines)/float64(p.all.own))
	line := float64(p.Cache.LineBytes)
	cost := p.atStride(s.instruction, strides, line*entering, lines)
	if p.all.overflows(p.Cache) {
		crowded := p.atStride(s.instruction, []int{64, 256, 512}, line*p.all.crowding(p.Cache), lines)
		cost += entering * max(0, crowded-p.atLines(s.instruction, 64, lines))
	}
	return turns * max(0, cost-p.hit(s.instruction))
}

func (m *Model) atStride(instruction Instruction, measured []int, stride float64, lines int) float64 {
	var xs, costs []float64
	for _, s := range measured {
		xs, costs = append(xs, float64(s)), append(costs, m.atLines(instruction, s, lines))
	}
	return interpolate(xs, costs, stride)
}

// atLines returns the cost of a load at a measured stride, over more lines than fit.
func (m *Model) atLines(instruction Instruction, stride, lines int) float64 {
	points := m.Curves[catalog.Strided(instructionNames[instruction], stride).Arm()]
	if stride == wordBytes && len(points) > 1 {
		points = points[1:]
	}
	var xs, costs []float64
	for _, p := range points {
		xs, costs = append(xs, float64(p.Reads*min(stride, m.Cache.LineBytes)/m.Cache.LineBytes)), append(costs, p.each())
	}
	return interpolate(xs, costs, float64(lines))
}

// interpolate joins points by straight lines on logarithmic axes, and is flat beyond them.
func interpolate(xs, ys []float64, x float64) float64 {
	i, _ := slices.BinarySearch(xs, x)
	switch i {
	case 0:
		return ys[0]
	case len(xs):
		return ys[i-1]
	}
	return ys[i-1] * math.Pow(ys[i]/ys[i-1], math.Log(x/xs[i-1])/math.Log(xs[i]/xs[i-1]))
}

// globalWord is the cost of a word of global memory that a whole warp reads.
func (m *Model) globalWord() float64 {
	return m.last(catalog.Strided(catalog.InstructionGlobal, wordBytes))
}

// asGlobal returns what a load would cost from global memory.
func (m *Model) asGlobal(load Load) float64 {
	word := m.globalWord()
	if load.Bytes > wordBytes {
		word = m.last(catalog.Wide(catalog.InstructionGlobal, 2*wordBytes)) / 2
	}
	perConflict := m.last(catalog.Divergent(catalog.InstructionGlobal, warpThreads, globalLineBytes)) / warpThreads
	perLine := m.last(catalog.Divergent(catalog.InstructionGlobal, warpThreads, globalLineBytes+wordBytes)) / warpThreads
	lines, conflicts := load.spread()
	return load.Times * load.words() * max(word, float64(conflicts)*perConflict, float64(lines)*perLine)
}
