package doctor

import (
	"slices"

	"gpubench/internal/text/prose"
)

// Command says whether one of gpubench's commands will work here.
type Command struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Missing lists the requirements that are Unavailable to it.
	Missing []RequirementID `json:"missing"`
	// Detail says in sentences why it is not Ready.
	Detail string `json:"detail,omitempty"`
}

// needs is what one command asks for before it starts.
type needs struct {
	command  string
	required []RequirementID
	// optional is what it can do without, and without says at what cost.
	optional RequirementID
	without  string
}

var commandNeeds = []needs{
	{command: "inspect", required: []RequirementID{Cuobjdump}},
	{command: "trace", required: []RequirementID{GPU, CUPTI},
		optional: Cuobjdump, without: "Without cuobjdump, it cannot check how kernels read and write symbols."},
	{command: "tune", required: []RequirementID{GPU, CUPTI, Cuobjdump, NVCC},
		optional: Sandbox, without: "Without the sandbox, it runs only with --no-sandbox."},
	{command: "fleet", required: []RequirementID{Slurm}},
}

// inSentence names each requirement after "It needs".
var inSentence = map[RequirementID]string{
	GPU: "an NVIDIA GPU", CUPTI: "CUPTI", Cuobjdump: "cuobjdump", NVCC: "a working nvcc", Sandbox: "the sandbox", Slurm: "Slurm",
}

func (f *Findings) commands() []Command {
	commands := []Command{f.runCommand()}
	for _, n := range commandNeeds {
		commands = append(commands, n.judge(f.Requirements))
	}
	return commands
}

// runCommand judges run, whose needs the probe has tried.
func (f *Findings) runCommand() Command {
	run := Command{Name: "run", Status: Ready, Missing: []RequirementID{}}
	switch c := f.Choice; {
	case c == nil:
		run.Status, run.Detail = Unavailable, "Nothing can be measured: "+f.Problem+"."
	case c.SelfTest != nil:
		run.Status, run.Detail = Unavailable, "The self-test failed: "+c.SelfTest.Message+"."
	case c.fallback:
		run.Status, run.Detail = Limited, prose.Sentence(c.Why)
	case c.Emulated:
		run.Status, run.Detail = Limited, "The device is emulated, so its numbers say nothing about a real GPU."
	}
	if run.Status != Ready {
		run.Missing = having(f.Requirements, Unavailable, GPU)
	}
	return run
}

func (n needs) judge(found []Requirement) Command {
	c := Command{Name: n.command, Status: Ready, Missing: having(found, Unavailable, append(slices.Clone(n.required), n.optional)...)}
	lacking, unchecked := having(found, Unavailable, n.required...), having(found, Unchecked, n.required...)
	switch {
	case len(lacking) > 0:
		c.Status, c.Detail = Unavailable, "It needs "+named(lacking)+"."
	case len(unchecked) > 0:
		c.Status, c.Detail = Unchecked, "It needs "+named(unchecked)+", which was found but not tried."
	case len(c.Missing) > 0:
		c.Status, c.Detail = Limited, n.without
	}
	return c
}

// having returns those of ids whose requirement has a status.
func having(found []Requirement, status Status, ids ...RequirementID) []RequirementID {
	matching := []RequirementID{}
	for _, r := range found {
		if r.Status == status && slices.Contains(ids, r.ID) {
			matching = append(matching, r.ID)
		}
	}
	return matching
}

func named(ids []RequirementID) string {
	var names []string
	for _, id := range ids {
		names = append(names, inSentence[id])
	}
	return prose.List(names)
}
