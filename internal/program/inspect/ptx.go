package inspect

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpubench/internal/cubin"
	"gpubench/internal/program/sass"
)

var (
	ptxTarget   = regexp.MustCompile(`^\.target (sm_\d+[af]?)`)
	ptxVariable = regexp.MustCompile(`^(?:\.visible |\.weak )?\.(const|global) (?:\.attribute\S+ )?\.align (\d{1,9}) \.[a-z]+(\d{1,3}) ([\w]+)(?:\[(\d{1,15})\])?( =)?`)
	ptxKernel   = regexp.MustCompile(`^(?:\.visible |\.weak )?\.entry ([\w$]+)`)
)

// openPTX reads the declarations of PTX, as nvcc lays them out. Its architecture is zero if it has none.
func openPTX(path string) (image, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return image{}, fmt.Errorf("its PTX cannot be read: %w", err)
	}
	im := image{Cubin: &sass.Cubin{}}
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, ".") {
			continue
		}
		if m := ptxTarget.FindStringSubmatch(line); m != nil {
			im.arch, _ = archOf(m[1] + ".ptx")
		} else if m := ptxKernel.FindStringSubmatch(line); m != nil {
			im.Kernels = append(im.Kernels, m[1])
		} else if m := ptxVariable.FindStringSubmatch(line); m != nil && !cubin.CompilerMade(m[4]) {
			alignment, _ := strconv.Atoi(m[2])
			bits, _ := strconv.Atoi(m[3])
			count, _ := strconv.Atoi(m[5]) // a scalar has none
			v := cubin.Variable{Name: m[4], Constant: m[1] == "const", Bytes: bits / 8 * max(count, 1), Initialised: m[6] != ""}
			im.Variables = append(im.Variables, v)
			if v.Constant {
				im.ConstantBytes = alignUp(im.ConstantBytes, max(alignment, 1)) + v.Bytes
			}
		}
	}
	slices.Sort(im.Kernels)
	return im, nil
}
