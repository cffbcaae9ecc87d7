package readcost

import (
	"math"

	"gpubench/internal/answer/catalog"
)

// Advice is where a table should live.
type Advice string

// The kinds of advice. Scripts rely on the values.
const (
	Constant Advice = "constant"
	Global   Advice = "global"
	Either   Advice = "either"
	Unknown  Advice = "unknown"
)

// These belong to the model's form, and to no GPU. They were chosen on generated kernels.
const (
	// overlapPower joins the times of units that work side by side. At 1 they would add up, and at infinity only the longest would count.
	overlapPower = 3
	// A global load takes globalSlots of issue for each word, and a thread's 64-bit
	// address takes addressSlots more than an offset into constant memory does.
	globalSlots, addressSlots = 1.5, 3
	// A table that takes less than minShare of a kernel's time in both memories is not worth moving.
	minShare = 0.07
)

// Estimate is what one table's place means for one kernel.
type Estimate struct {
	Advice Advice
	// Ratio is the kernel's time with the table in global memory, over its time with it in constant memory.
	Ratio float64
	// Reason is the cause, in whole sentences.
	Reason string
	// Instruction makes the loads that cost most.
	Instruction Instruction
}

// placement is a kernel with some of its tables in constant memory.
type placement struct {
	*Model
	warps        []Warp
	all, uniform footprint
	// moved is the table that is in global memory, or -1.
	moved int
}

func (m *Model) place(warps []Warp, moved int) placement {
	return placement{
		Model: m, warps: warps, moved: moved,
		all:     footprintOf(warps, m.Cache, func(l Load) bool { return l.Table != moved }),
		uniform: footprintOf(warps, m.UniformCache, func(l Load) bool { return l.Table != moved && l.Instruction == Uniform }),
	}
}

func (p placement) streams(table int) []stream {
	return streamsOf(p.warps[0], table, p.Cache.LineBytes)
}

func (p placement) constantTime(s stream) float64 { return p.hits(s) + p.misses(s) }

func (p placement) globalTime(table int) (time float64) {
	for _, load := range p.warps[0].Loads {
		if load.Table == table {
			time += p.asGlobal(load)
		}
	}
	return time
}

// time is the whole device's time for each warp. Indexed loads and global loads
// each have a unit of their own. Any other load that misses holds up the warp's issue.
func (p placement) time() float64 {
	work, tables := p.warps[0].Work, map[int]bool{}
	var indexed, stalls float64
	for _, load := range p.warps[0].Loads {
		if tables[load.Table] {
			continue
		}
		tables[load.Table] = true
		if load.Table != p.moved {
			work[Memory] += float64(p.warps[0].Spills[load.Table]) / wordBytes
		}
		for _, s := range p.streams(load.Table) {
			switch {
			case load.Table == p.moved:
				work[Issue] += globalSlots*s.words - s.loads
				if s.instruction == Indexed {
					work[Issue] += addressSlots * s.bases
				}
			case s.instruction == Indexed:
				indexed += p.constantTime(s)
			default:
				stalls += p.misses(s)
			}
		}
	}
	arithmetic := max(
		work[Issue]*p.last(catalog.Arithmetic(catalog.InstructionFloat)),
		work[Double]*p.last(catalog.Arithmetic(catalog.InstructionDouble)),
		work[Special]*p.last(catalog.Arithmetic(catalog.InstructionSpecial)))
	return overlap(p.floor(), arithmetic+stalls, indexed, work[Memory]*p.globalWord()+p.globalTime(p.moved))
}

func overlap(times ...float64) (total float64) {
	for _, time := range times {
		total += math.Pow(time, overlapPower)
	}
	return math.Pow(total, 1.0/overlapPower)
}

// Estimate judges a table that the first of a kernel's warps reads. The other warps
// show which lines it shares the caches with. The kernel is taken to fill the device.
func (m *Model) Estimate(warps []Warp, table int) Estimate {
	now := m.place(warps, -1)
	before, after := now.time(), m.place(warps, table).time()
	var costliest stream
	most, total := 0.0, float64(warps[0].Spills[table])/wordBytes*m.globalWord()
	for _, s := range now.streams(table) {
		time := now.constantTime(s)
		if time > most {
			costliest, most = s, time
		}
		total += time
	}
	e := Estimate{Advice: Global, Ratio: after / before, Instruction: costliest.instruction}
	// The model knows throughput alone. A global load also has a latency, which a hit in constant memory beats.
	minor := max(total, now.globalTime(table)) < minShare*min(before, after)
	switch {
	case minor && (costliest.diverges() || now.misses(costliest) > 0):
		e.Advice = Either
	case minor || after >= before:
		e.Advice = Constant
	}
	e.Reason = now.reason(table, costliest, e.Advice)
	return e
}
