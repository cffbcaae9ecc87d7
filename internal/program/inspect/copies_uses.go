package inspect

import (
	"context"
	"slices"

	"gpubench/internal/cubin"
	"gpubench/internal/program/sass"
)

// deviceUse is what a module's code does with a variable.
type deviceUse struct {
	// reader and writer name some function that surely does so, or are empty.
	reader, writer string
	// mayRead and mayWrite are false only where the code shows that nothing does so.
	mayRead, mayWrite bool
	// opaque says that the code does not show its uses at all.
	opaque bool
}

// findUses disassembles the modules of some copies, and notes what they do with each.
func (in *inspection) findUses(ctx context.Context, copies []*variableCopy) error {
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
		c.deviceUse = useOf(c.Variable, im.Kernels, code.Code)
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
	use := deviceUse{writer: code.Writes.Stored[v.Name], mayRead: escapes || v.Constant && len(code.Uncalled) > 0}
	use.mayWrite = use.writer != "" || escapes && !v.Constant
	for _, kernel := range kernels {
		for _, u := range code.Uses[kernel] {
			if !slices.Contains(u.Variables, v.Name) {
				continue
			}
			use.mayRead = true
			if use.reader == "" && len(u.Variables) == 1 && (v.Constant || u.Access == sass.Load) {
				use.reader = kernel
			}
		}
	}
	return use
}
