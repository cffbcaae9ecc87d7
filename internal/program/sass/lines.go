package sass

import (
	"context"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"gpubench/internal/program/finding"
)

// Lines has the place in the source of each instruction.
type Lines map[Spot]finding.Place

var (
	sectionLine = regexp.MustCompile(`^\.text\.(\S+):`)
	sourceLine  = regexp.MustCompile(`^\s*//## File "(.*?)", line (\d+)`)
)

// Lines returns none for a cubin that was built without -lineinfo or -G.
func (tool Cuobjdump) Lines(ctx context.Context, c *Cubin) (Lines, error) {
	if c.Data(".debug_line") == nil {
		return nil, nil
	}
	listing, err := outputOf(ctx, exec.CommandContext(ctx, tool.nvdisasm(), "--print-code", "--print-line-info", c.Path))
	lines := Lines{}
	var function string
	var place finding.Place
	for line := range strings.Lines(listing) {
		if m := codeLine.FindStringSubmatch(line); m != nil {
			address, _ := strconv.ParseInt(m[1], 16, 0) // the pattern admits only digits
			lines[Spot{function, int(address)}] = place
		} else if m := sourceLine.FindStringSubmatch(line); m != nil {
			place.File = m[1]
			place.Line, _ = strconv.Atoi(m[2])
		} else if m := sectionLine.FindStringSubmatch(line); m != nil {
			function = m[1] // the place is printed only when it changes
		}
	}
	return lines, err
}
