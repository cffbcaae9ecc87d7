package tune

import (
	"errors"
	"slices"

	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/inspect"
	"gpubench/internal/program/tune/source"
	"gpubench/internal/text/units"
)

// Edit is a kind of change to a symbol.
type Edit string

// The edits.
const (
	ToGlobal     Edit = "global"
	ToConstant   Edit = "constant"
	MadeConst    Edit = "const"
	GridConstant Edit = "grid-constant"
	Aligned      Edit = "aligned"
	Unrolled     Edit = "unrolled"
	ToShared     Edit = "shared"
	CompileTime  Edit = "compile-time"
)

func (e Edit) moves() bool { return e == ToGlobal || e == ToConstant }

// recipe says when an edit can gain, and how it is made.
type recipe struct {
	to Edit
	// name follows the symbol's in the name of a variant, how follows "It was tried", and action is the advice for a symbol.
	name, how, action string
	helps             func(*candidate) bool
	// steps returns the changes to the source, or why they cannot be shown to be safe.
	steps func(*tuner, *candidate) ([]source.Edit, error)
}

// recipes come from the simplest patch, which is preferred where two gain alike.
var recipes = []recipe{
	{MadeConst, "made const", "as const", "declare %s const", (*candidate).mayBeConst, (*tuner).makeConst},
	{GridConstant, "made __grid_constant__", "as __grid_constant__", "declare %s const __grid_constant__", (*candidate).isParameter, (*tuner).gridConstant},
	{ToGlobal, "to global", "in global memory", "make %s __device__", mayLeave(inspect.Constant), (*tuner).move},
	{ToConstant, "to constant", "in constant memory", "make %s __constant__", mayLeave(inspect.Global), (*tuner).move},
	{Aligned, "aligned in global", "aligned in global memory", "align %s to 16 bytes in global memory", (*candidate).mayLoadWider, (*tuner).align},
	{Unrolled, "unrolled", "with its loops unrolled", "unroll the loops that index %s", (*candidate).mayFold, (*tuner).unroll},
	{ToShared, "to shared", "in shared memory", "copy %s to shared memory", (*candidate).mayLoadWider, (*tuner).stage},
	{CompileTime, "at compile time", "as a compile-time table", "give %s its values at compile time", (*candidate).mayBeFixed, (*tuner).fix},
}

func recipeOf(to Edit) recipe {
	return recipes[slices.IndexFunc(recipes, func(r recipe) bool { return r.to == to })]
}

const (
	maxScalarBytes = 8
	// A table within one line of the constant cache cannot miss it twice.
	lineBytes = 64
	// A larger table would leave a kernel little of its 48 KiB of shared memory.
	maxStagedBytes = 32 * units.KiB
)

func (c *candidate) isTable() bool { return c.bytes > maxScalarBytes }

func (c *candidate) isParameter() bool { return c.parameter > 0 }

func (c *candidate) mayBeConst() bool { return c.isTable() && !c.Settable }

func (c *candidate) mayBeFixed() bool { return c.mayFold() && c.Settable }

func mayLeave(space inspect.Space) func(*candidate) bool {
	return func(c *candidate) bool { return c.Space == space && c.mayReadFaster() }
}

func (c *candidate) indexed() bool {
	return slices.ContainsFunc(c.reads, func(r inspect.Read) bool { return r.Kind != inspect.Fixed })
}

// mayReadFaster reports whether another memory could serve its reads faster. Constant
// memory is the best for reads at fixed offsets, unless they are many enough to miss its cache.
func (c *candidate) mayReadFaster() bool {
	mayMiss := slices.ContainsFunc(c.reads, func(r inspect.Read) bool {
		return r.Advice == readcost.Global || r.Advice == readcost.Unknown && c.bytes > lineBytes
	})
	return c.asked || c.isTable() && (len(c.reads) == 0 || c.indexed() || mayMiss)
}

func (c *candidate) mayLoadWider() bool { return c.isTable() && c.mayReadFaster() }

// mayFold reports whether the compiler might know the index of a read, or use its value as one.
func (c *candidate) mayFold() bool {
	scattered := len(c.reads) > 0 && !slices.ContainsFunc(c.reads, func(r inspect.Read) bool { return r.Kind != inspect.PerThread })
	return c.isTable() && (c.copied || c.mayReadFaster() && !scattered)
}

func (t *tuner) move(c *candidate) ([]source.Edit, error) {
	if room := t.constantRoom(); c.Space == inspect.Global && c.bytes > room {
		return nil, errors.New("it does not fit in the " + units.Size(room) + " of constant memory that is free")
	}
	return []source.Edit{source.Move{Symbol: c.Symbol}}, nil
}

func (t *tuner) makeConst(c *candidate) ([]source.Edit, error) {
	return []source.Edit{source.Const{Symbol: c.Symbol}}, t.onlyRead(c)
}

func (t *tuner) gridConstant(c *candidate) ([]source.Edit, error) {
	return []source.Edit{source.GridConstant{Kernel: c.Users[0], Number: c.parameter}}, nil
}

// constFirst makes a table const where that is safe, since it can only help the edits that follow.
func (t *tuner) constFirst(c *candidate) []source.Edit {
	steps, unsafe := t.makeConst(c)
	if _, err := t.project.Changes(steps...); c.Settable || unsafe != nil || err != nil {
		return nil
	}
	return steps
}

// inGlobal returns a symbol as it is in global memory, and the move that puts it there.
func (c *candidate) inGlobal() (source.Symbol, []source.Edit) {
	if c.Space == inspect.Global {
		return c.Symbol, nil
	}
	moved := c.Symbol
	moved.Space = inspect.Global
	return moved, []source.Edit{source.Move{Symbol: c.Symbol}}
}

func (t *tuner) align(c *candidate) ([]source.Edit, error) {
	s, move := c.inGlobal()
	return slices.Concat(t.constFirst(c), move, []source.Edit{source.Align{Symbol: s}}), nil
}

func (t *tuner) unroll(c *candidate) ([]source.Edit, error) {
	return append(t.constFirst(c), source.Unroll{Symbol: c.Symbol}), nil
}

// stage fills the copy from global memory, since the threads each fetch another part.
func (t *tuner) stage(c *candidate) ([]source.Edit, error) {
	if c.bytes > maxStagedBytes {
		return nil, errors.New("it is larger than " + units.Size(maxStagedBytes))
	}
	s, move := c.inGlobal()
	return append(move, source.Align{Symbol: s}, source.Stage{Symbol: s, Kernels: c.Users}), t.onlyRead(c)
}

func (t *tuner) fix(c *candidate) ([]source.Edit, error) {
	values, unchanged := t.baseline.uploads[c.label()]
	if !unchanged || len(c.compiled) > 1 {
		return nil, errors.New("the host is not seen to give it one value and no other")
	}
	steps := []source.Edit{source.Unroll{Symbol: c.Symbol}}
	if _, err := t.project.Changes(steps...); err != nil {
		steps = nil
	}
	return append(steps, source.Fix{Symbol: c.Symbol, Values: []byte(values)}), t.onlyRead(c)
}
