package inspect

import (
	"cmp"
	"context"
	"slices"

	"gpubench/internal/cubin"
	"gpubench/internal/program/sass"
)

// deviceUse is what a module's code does with a variable.
type deviceUse struct {
	// reader and writer name some function that surely does so, or are empty. They are among the launched if any is.
	reader, writer string
	// launched lists the module's kernels that host code is seen to reach.
	launched []string
	// mayRead and mayWrite are false only where the code shows that nothing does so.
	mayRead, mayWrite bool
	// opaque says that the code does not show its uses at all.
	opaque bool
}

// findUses disassembles the modules of some copies, and notes what they do with each.
func (in *inspection) findUses(ctx context.Context, copies []*variableCopy, host func() *launches) error {
	for _, c := range copies {
		im, code := c.image(), &c.file.code[c.module]
		if im.ptx || im.Debug {
			c.deviceUse = deviceUse{mayRead: true, mayWrite: !c.Constant, opaque: true}
			continue
		}
		if !code.studied {
			functions, err := in.tool.Disassemble(ctx, im.Cubin)
			if err != nil {
				return err
			}
			code.Code, code.studied = im.Study(functions), true
		}
		var launched []string
		if slices.ContainsFunc(copies, (*variableCopy).unnamed) { // only such a copy can be at fault
			launched = slices.DeleteFunc(slices.Clone(im.Kernels), func(kernel string) bool { return !host().has(c, kernel) })
		}
		c.deviceUse = useOf(c.Variable, slices.Concat(launched, im.Kernels), code.Code)
		c.launched = launched
		if c.Constant || c.reader == "" || c.mayWrite || im.relocatable {
			continue
		}
		// A function that is called only through a pointer may still write it.
		if code.effects == nil {
			effects, err := in.tool.Effects(ctx, im.Cubin, im.Kernels)
			if err != nil {
				return err
			}
			code.effects = &effects
		}
		c.mayWrite = slices.Contains(code.effects.Hidden, c.Name)
	}
	return nil
}

func useOf(v cubin.Variable, kernels []string, code sass.Code) deviceUse {
	escapes := slices.Contains(code.Writes.Escaped, v.Name)
	use := deviceUse{mayRead: escapes || v.Constant && len(code.Uncalled) > 0}
	for _, kernel := range kernels {
		for _, u := range code.Uses[kernel] {
			if !slices.Contains(u.Variables, v.Name) {
				continue
			}
			use.mayRead = true
			if use.reader == "" && len(u.Variables) == 1 && (v.Constant || u.Access == sass.Load) {
				use.reader = kernel
			}
			if use.writer == "" && !v.Constant && (u.Access == sass.Store || u.Access == sass.Atomic) {
				use.writer = kernel
			}
		}
	}
	use.writer = cmp.Or(use.writer, code.Writes.Stored[v.Name])
	use.mayWrite = use.writer != "" || escapes && !v.Constant
	return use
}
