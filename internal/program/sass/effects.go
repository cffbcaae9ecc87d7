package sass

import "context"

// Effects is what some kernels of a module do with its variables.
type Effects struct {
	// Uses is by kernel, and covers the functions that each calls.
	Uses map[string][]Use `json:"uses"`
	// Unfollowed lists the kernels that make an indirect call or a launch, so that their Uses may be incomplete.
	Unfollowed []string `json:"unfollowed,omitempty"`
	// Hidden lists the variables that may be written in ways that Uses does not show.
	Hidden []string `json:"hidden,omitempty"`
}

// Effects disassembles as much of a cubin as some of its kernels can run.
func (tool Cuobjdump) Effects(ctx context.Context, c *Cubin, kernels []string) (Effects, error) {
	all, err := tool.Uses(ctx, c)
	effects := Effects{Uses: map[string][]Use{}}
	for _, kernel := range kernels {
		effects.Uses[kernel] = all[kernel]
	}
	return effects, err
}
