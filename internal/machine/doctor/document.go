package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gpubench/cuda"
	"gpubench/internal/backend"
	"gpubench/internal/backend/origin"
	"gpubench/internal/machine/discover"
	"gpubench/internal/machine/nvml"
	"gpubench/internal/machine/probe"
	"gpubench/internal/render/document"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// Document returns the findings for a reader.
func (f *Findings) Document() *document.Document {
	return &document.Document{Title: "gpubench " + f.Tool + " on " + f.Platform, Blocks: []document.Block{
		section("Which commands will work here", f.commandRows),
		section("What those commands need", f.requirementRows),
		section("NVIDIA's libraries", f.libraryRows),
		section("CUDA devices", f.deviceRows),
		section("OpenCL devices", f.openCLRows),
		section("What a run would measure", f.choiceRows),
		section("What will disturb measurements", f.disturbanceRows),
	}}
}

// rows gathers a section's facts. One with no text is not shown.
type rows document.Facts

func (r *rows) add(label, text string) { *r = append(*r, document.Fact{Label: label, Text: text}) }

func section(heading string, fill func(*rows)) document.Section {
	var r rows
	fill(&r)
	return document.Section{Heading: heading, Blocks: []document.Block{document.Facts(r)}}
}

// list joins the parts that are not empty.
func list(parts ...string) string { return prose.Join(", ", parts...) }

// known formats value, unless it is zero.
func known[T comparable](format string, value T) string {
	var zero T
	if value == zero {
		return ""
	}
	return fmt.Sprintf(format, value)
}

var (
	commandWords     = map[Status]string{Ready: "Will work.", Limited: "Will work in part.", Unavailable: "Will not work.", Unchecked: "Not checked."}
	requirementWords = map[Status]string{Ready: "Works", Unavailable: "Unavailable", Unchecked: "Not checked"}
	requirementNames = map[RequirementID]string{GPU: "GPU", CUPTI: "CUPTI", Cuobjdump: "cuobjdump", NVCC: "nvcc", Sandbox: "sandbox", Slurm: "Slurm"}
)

func (f *Findings) commandRows(out *rows) {
	for _, c := range f.Commands {
		out.add(c.Name, prose.Join(" ", commandWords[c.Status], c.Detail))
	}
	out.add("others", "check, list and ab need what run needs. So does gate when it measures, but it never falls back from the cuda back end. "+
		"report, compare and history only read files, and work anywhere.")
}

func (f *Findings) requirementRows(out *rows) {
	for _, r := range f.Requirements {
		out.add(requirementNames[r.ID], requirementWords[r.Status]+": "+r.Detail+".")
	}
}

func where(l discover.Library) string { return l.Path + " (" + l.Source + ")" }

func (f *Findings) libraryRows(out *rows) {
	if d := f.Driver; d == nil {
		out.add("driver", "not found")
	} else {
		out.add("driver", list(where(d.Library), known("supports CUDA %s", d.Supports)))
		out.add("", d.Problem)
	}
	out.addCopies("runtime", f.Runtimes)
	out.addCopies("CUPTI", f.CUPTIs)
	if f.NVML == nil {
		out.add("NVML", "not found, so gpubench cannot see a GPU's clocks, its throttling or other processes that use it")
	} else {
		out.add("NVML", list(where(f.NVML.Library), known("driver release %s", f.NVML.Release)))
	}
}

func (r *rows) addCopies(label string, copies []Runtime) {
	if len(copies) == 0 {
		r.add(label, "not found")
	}
	for _, c := range copies {
		r.add(label, list(where(c.Library), known("which cannot be used because %s", c.Unfit)))
	}
}

func (f *Findings) deviceRows(out *rows) {
	if len(f.Devices) == 0 {
		out.add("", "There are none.")
	}
	for _, d := range f.Devices {
		name := origin.KindOf(d.Emulated, false).Aside(d.Name)
		out.add(fmt.Sprint(d.Ordinal), list(name, known("sm_%d", d.Capability), known("%d SMs", d.Multiprocessors), d.PCI, d.UUID))
		out.add("", imagesText(d.Images))
		if s := d.State; s != nil {
			out.add("", list(known("SM clock %d MHz", s.SMClockMHz), known("maximum SM clock %d MHz", s.MaxSMClockMHz),
				known("memory clock %d MHz", s.MemoryClockMHz), known("PCIe generation %d at present", s.PCIeGeneration),
				known("%d PCIe lanes", s.PCIeWidth), others(s)))
		}
	}
}

func imagesText(images map[string]Fit) string {
	byFit := map[Fit][]string{}
	for _, name := range slices.Sorted(maps.Keys(images)) {
		byFit[images[name]] = append(byFit[images[name]], name)
	}
	parts := []string{fmt.Sprintf("%d of gpubench's %d fatbins have machine code for this GPU.", len(byFit[Cubin]), len(images))}
	if names := byFit[PTX]; len(names) > 0 {
		parts = append(parts, "The driver will JIT-compile the PTX of "+prose.List(names)+".")
	}
	if names := byFit[None]; len(names) > 0 {
		parts = append(parts, "There is no code for it in "+prose.List(names)+", so the cases that use those kernels are skipped.")
	}
	return strings.Join(parts, " ")
}

func (f *Findings) openCLRows(out *rows) {
	out.add("loader", f.OpenCL.Library)
	out.add("", known("There are none: %s.", f.OpenCL.Problem))
	for _, d := range f.OpenCL.Devices {
		kind := "GPU"
		if d.CPU {
			kind = "CPU"
		}
		out.add(fmt.Sprint(d.Ordinal), list(d.Name, kind, known("%d compute units", d.Multiprocessors), d.PCI))
	}
}

func (f *Findings) choiceRows(out *rows) {
	c := f.Choice
	if c == nil {
		out.add("", "Nothing can be measured: "+f.Problem+".")
		return
	}
	name := origin.KindOf(c.Emulated, false).Aside(c.Backend)
	out.add("back end", list(name, c.Library, known("version %s", c.Runtime)))
	out.add("because", c.Why)
	var ordinals, missing []string
	for _, d := range c.Devices {
		ordinals = append(ordinals, fmt.Sprint(d.Ordinal))
	}
	out.add("devices", list(ordinals...))
	for _, notice := range c.Notices {
		out.add("", notice)
	}
	for _, call := range cuda.Calls() {
		if _, lacking := c.Missing[call]; lacking {
			missing = append(missing, call.String())
		}
	}
	out.add("lacks", known("This back end has no %s, so the cases that need them are skipped.", prose.List(missing)))
	if len(c.Pinned) > 0 {
		out.add("CPUs", fmt.Sprintf("The measuring processes will be pinned to the %s nearest to device %s.", units.Count(len(c.Pinned), "CPU"), ordinals[0]))
	}
	if c.SelfTest != nil {
		out.add("self-test", "FAILED: "+c.SelfTest.Message)
	} else {
		out.add("self-test", "passed: on each device, a kernel read back the data that was copied to a __constant__ symbol")
	}
}

func (f *Findings) disturbanceRows(out *rows) {
	if f.Choice == nil {
		return
	}
	for _, d := range f.Disturbances {
		out.add("warning", d.Cause)
		out.add("remedy", d.Remedy)
	}
	switch {
	case !backend.IsNVIDIA(f.Choice.Backend):
		out.add("", "This was not checked, because doctor can check it only for the cuda and driver back ends.")
	case !slices.ContainsFunc(f.Devices, func(d Device) bool { return d.State != nil }):
		out.add("unknown", "Clocks, throttling and other processes were not checked, because NVML is missing or does not list these devices.")
	case !slices.ContainsFunc(f.Disturbances, func(d probe.Disturbance) bool { return d.ID == probe.UnlockedClocks }):
		out.add("unknown", "NVML does not report whether the clocks are locked. For steadier times, lock them with `sudo nvidia-smi -lgc MHZ`.")
	}
}

func others(s *nvml.GPU) string {
	if s.OthersUnknown {
		return list("other processes: unknown", known("%d%% busy", s.BusyPercent))
	}
	return known("other processes: %d", s.OtherProcesses)
}
