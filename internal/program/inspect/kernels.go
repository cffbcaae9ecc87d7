package inspect

import (
	"context"
	"slices"

	"gpubench/internal/program/sass"
)

// narrow returns an image that has only the kernels that the Options ask for.
func (o Options) narrow(im image) image {
	if len(o.Kernels) == 0 {
		return im
	}
	narrowed := *im.Cubin
	narrowed.Kernels = slices.DeleteFunc(slices.Clone(im.Kernels), func(kernel string) bool { return !slices.Contains(o.Kernels, kernel) })
	im.Cubin = &narrowed
	return im
}

// functions disassembles an image, or of a linked one only the kernels that the Options name and what they call.
func (in *inspection) functions(ctx context.Context, im image) ([]sass.Kernel, error) {
	if len(in.Kernels) == 0 || im.relocatable {
		return in.tool.Disassemble(ctx, im.Cubin)
	}
	return in.tool.DisassembleOnly(ctx, im.Cubin, im.Kernels)
}
