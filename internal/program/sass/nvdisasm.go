package sass

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	archFlag  = regexp.MustCompile(`EF_CUDA_SM(\d+)|\.target\s+sm_(\d+)`)
	labelLine = regexp.MustCompile(`^(\S+):\s*$`)
	// A reference is a label or a relocation, and ends an operand. A remark follows the operands.
	reference = regexp.MustCompile("(?:`|\\d+@\\w+)\\(([^,;]*)\\)")
	remark    = regexp.MustCompile(`\(\*".*"\*\)`)
)

// DisassembleOnly returns some functions of a linked cubin, and those whose address their code
// holds. It runs nvdisasm once, which "cuobjdump -fun" would do for each function.
func (tool Cuobjdump) DisassembleOnly(ctx context.Context, c *Cubin, functions []string) ([]Kernel, error) {
	var indices []string
	for _, name := range c.withCallees(functions) {
		indices = append(indices, strconv.Itoa(c.Functions[name]))
	}
	if len(indices) == 0 {
		return nil, nil
	}
	cmd := exec.CommandContext(ctx, tool.nvdisasm(), "--print-code", "--no-dataflow", "--cuda-function-index", strings.Join(indices, ","), c.Path)
	listing, err := outputOf(ctx, cmd)
	return Parse(withoutLabels(listing)), err
}

// withCallees returns those of some names that are functions of c, and all that their relocations lead to.
func (c *Cubin) withCallees(names []string) (all []string) {
	seen := map[string]bool{}
	for pending := slices.Clone(names); len(pending) > 0; pending = pending[1:] {
		name := pending[0]
		if seen[name] || c.Functions[name] == 0 {
			continue
		}
		seen[name] = true
		all = append(all, name)
		for _, r := range c.Relocations(".text." + name) {
			pending = append(pending, r.Symbol)
		}
	}
	return all
}

// withoutLabels rewrites a listing of nvdisasm as cuobjdump would print it: with
// an address for each label, and with 0 for what the loader fills in.
func withoutLabels(listing string) string {
	addresses := labelAddresses(listing)
	var out strings.Builder
	if m := archFlag.FindStringSubmatch(listing); m != nil {
		fmt.Fprintf(&out, "code for sm_%s\n", m[1]+m[2])
	}
	for line := range strings.Lines(listing) {
		if m := sectionLine.FindStringSubmatch(line); m != nil {
			line = "Function : " + m[1] + "\n"
		}
		if strings.Contains(line, "(") {
			line = reference.ReplaceAllStringFunc(remark.ReplaceAllString(line, ""), func(text string) string {
				return fmt.Sprintf("%#x", addresses[reference.FindStringSubmatch(text)[1]])
			})
		}
		out.WriteString(line)
	}
	return out.String()
}

func labelAddresses(listing string) map[string]int64 {
	addresses := map[string]int64{}
	var labels []string
	for line := range strings.Lines(listing) {
		if m := labelLine.FindStringSubmatch(line); m != nil {
			labels = append(labels, m[1])
		}
		if len(labels) == 0 {
			continue
		}
		if m := codeLine.FindStringSubmatch(line); m != nil {
			for _, label := range labels {
				addresses[label], _ = strconv.ParseInt(m[1], 16, 0) // the pattern admits only digits
			}
			labels = nil
		}
	}
	return addresses
}
