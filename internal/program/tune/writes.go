package tune

import (
	"errors"
	"fmt"
	"slices"

	"gpubench/internal/program/inspect"
	"gpubench/internal/text/units"
)

const constantBank = 64 * units.KiB

// A table that a kernel writes must stay in global memory, also where this run
// never launches that kernel. The original's machine code shows each store that
// it can follow. Where it loses an address, the compiler is asked: nvcc turns a
// store to a constant into a trap, or if it cannot tell, into a generic store.

// constantRoom is what a table may take of the bank. With several modules it is not known which is its own, and the compiler will tell.
func (t *tuner) constantRoom() int {
	if modules := t.original.code.Modules; len(modules) == 1 && len(t.Sources) == 1 {
		return constantBank - modules[0].ConstantBytes
	}
	return constantBank
}

// unfit says why a __device__ variable is no table that kernels only read, or is empty.
func (t *tuner) unfit(c *candidate) string {
	if c.Space != inspect.Global {
		return ""
	}
	if word := t.project.Qualifier(c.Symbol, "__managed__", "__shared__", "volatile"); word != "" {
		return "it is " + word
	}
	for _, name := range c.compiled {
		if writer, written := t.original.code.Writes.Stored[name]; written {
			return writer + " writes it"
		}
	}
	if c.addressDoubt != "" && !c.asked {
		return c.addressDoubt + "; to time it all the same, name it with --symbol"
	}
	return ""
}

// addressDoubt says why no build can show that kernels only read a table, or is empty.
func (t *tuner) addressDoubt(c *candidate) string {
	exposed := func(name string) bool {
		return t.baseline.first != nil && slices.Contains(t.baseline.first.Results.Exposed, name)
	}
	switch {
	case t.project.ReadOnly(c.Symbol):
		return ""
	case t.project.AsksForAddress(c.Symbol) || slices.ContainsFunc(c.compiled, exposed):
		return "the host takes its address, through which a kernel may write it"
	case t.project.Conditional(c.Symbol):
		return "code under an #if names it, and may write it in another build"
	}
	for _, name := range c.compiled {
		if module, hidden := t.original.code.Writes.Unread[name]; hidden {
			return module + " does not show whether a kernel writes it"
		}
	}
	return ""
}

// escapesIn reports whether some code passes its address on to where it cannot be followed.
func (c *candidate) escapesIn(code *inspect.Report) bool {
	return slices.ContainsFunc(c.compiled, func(name string) bool { return slices.Contains(code.Writes.Escaped, name) })
}

// onlyRead fails unless the original's machine code shows every use of a table, and each is a read.
// An edit that no compiler would refuse for a write needs that.
func (t *tuner) onlyRead(c *candidate) error {
	switch {
	case t.project.Qualifier(c.Symbol, "volatile") != "":
		return errors.New("it is volatile")
	case c.Opaque || c.escapesIn(t.original.code):
		return errors.New("the machine code does not show all of its uses")
	case c.addressDoubt != "":
		return errors.New(c.addressDoubt)
	}
	return nil
}

// checkWrites looks at a build that makes tables constant. It refuses one in
// which a table is written, and leaves a doubt where one may be.
func (t *tuner) checkWrites(b *build) error {
	before, after := t.original.code.Writes, b.code.Writes
	for _, trial := range b.trials {
		c := trial.candidate
		if trial.to != ToConstant || t.project.ReadOnly(c.Symbol) {
			continue
		}
		if after.Traps > before.Traps {
			return refusal{errors.New("compiles to a trap, so a kernel writes a table that it moves")}
		}
		doubt := c.addressDoubt
		if doubt == "" && c.escapesIn(t.original.code) && (after.Traps > 0 || after.GenericStores) {
			doubt = "a kernel passes its address on, to where it may be written"
		}
		if doubt != "" {
			b.doubt = fmt.Sprintf("cannot be shown to only read %s: %s", c.label(), doubt)
		}
	}
	return nil
}
