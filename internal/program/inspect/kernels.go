package inspect

import (
	"context"
	"slices"
	"strings"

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

// functions disassembles an image, or where the Options name kernels only those and what they call.
func (in *inspection) functions(ctx context.Context, im image) ([]sass.Kernel, error) {
	if len(in.Kernels) == 0 {
		return in.tool.Disassemble(ctx, im.Cubin)
	}
	names := slices.Clone(im.Kernels)
	for i := 0; i < len(names); i++ {
		for _, r := range im.Relocations(".text." + names[i]) {
			if r.Function && !slices.Contains(names, r.Symbol) {
				names = append(names, r.Symbol)
			}
		}
	}
	// Linux limits one argument to 128 KiB, and a template's name can take several.
	const maxNamesPerRun = 16
	var functions []sass.Kernel
	for some := range slices.Chunk(names, maxNamesPerRun) {
		listing, err := in.tool.Run(ctx, "", "-sass", "-fun", strings.Join(some, ","), im.Path)
		if err != nil {
			return nil, err
		}
		functions = append(functions, sass.Parse(listing)...)
	}
	return functions, nil
}
