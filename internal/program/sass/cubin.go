package sass

import (
	"fmt"
	"os"
	"slices"

	"gpubench/internal/cubin"
)

// Cubin is a cubin in a file, where cuobjdump can read it.
type Cubin struct {
	cubin.File
	Path string
}

// OpenCubin reads the tables of a cubin.
func OpenCubin(path string) (*Cubin, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := cubin.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("its machine code is damaged: %w", err)
	}
	return &Cubin{File: *file, Path: path}, nil
}

// IsConstant reports whether a variable lies in constant memory.
func (c *Cubin) IsConstant(name string) bool {
	return slices.ContainsFunc(c.Variables, func(v cubin.Variable) bool { return v.Name == name && v.Constant })
}

// MayHaveTables reports whether the cubin has a constant, a large parameter or local memory.
func (c *Cubin) MayHaveTables() bool {
	return len(newModule(c).constants) > 0 || c.UsesLocalMemory() || slices.ContainsFunc(c.Kernels, func(kernel string) bool {
		return len(c.paramTables(kernel)) > 0
	})
}

func (c *Cubin) paramTables(kernel string) (tables []Table) {
	params, _ := c.Params(kernel) // code that lacks them has no such tables to report
	for i, param := range params {
		if param.Bytes > scalarParamBytes {
			tables = append(tables, Table{Param: i + 1, bank: paramBank, from: param.Offset, to: param.Offset + param.Bytes})
		}
	}
	return tables
}
