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
)

// Document returns the findings for a reader.
func (f *Findings) Document() *document.Document {
	return &document.Document{Title: "gpubench " + f.Tool + " on " + f.Platform, Blocks: []document.Block{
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
func list(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// known formats value, unless it is zero.
func known[T comparable](format string, value T) string {
	var zero T
	if value == zero {
		return ""
	}
	return fmt.Sprintf(format, value)
}

func where(l discover.Library) string { return l.Path + " (" + l.Source + ")" }

func (f *Findings) libraryRows(out *rows) {
	if d := f.Driver; d == nil {
		out.add("driver", "not found")
	} else {
		out.add("driver", list(where(d.Library), known("supports CUDA %s", d.Supports)))
		out.add("", d.Problem)
	}
	if len(f.Runtimes) == 0 {
		out.add("runtime", "not found")
	}
	for _, r := range f.Runtimes {
		out.add("runtime", list(where(r.Library), known("unusable: %s", r.Unfit)))
	}
	if f.NVML == nil {
		out.add("NVML", "not found, so clocks, throttling and other users of a GPU go unseen")
	} else {
		out.add("NVML", list(where(f.NVML.Library), known("driver release %s", f.NVML.Release)))
	}
}

func (f *Findings) deviceRows(out *rows) {
	if len(f.Devices) == 0 {
		out.add("", "none")
	}
	for _, d := range f.Devices {
		name := origin.KindOf(d.Emulated, false).Aside(d.Name)
		out.add(fmt.Sprint(d.Ordinal), list(name, known("sm_%d", d.Capability), known("%d SMs", d.Multiprocessors), d.PCI, d.UUID))
		out.add("", imagesText(d.Images))
		if s := d.State; s != nil {
			out.add("", list(known("SM clock %d MHz", s.SMClockMHz), known("at most %d MHz", s.MaxSMClockMHz),
				known("memory clock %d MHz", s.MemoryClockMHz), known("PCIe generation %d at present", s.PCIeGeneration),
				known("%d lanes", s.PCIeWidth), others(s)))
		}
	}
}

func imagesText(images map[string]Fit) string {
	byFit := map[Fit][]string{}
	for _, name := range slices.Sorted(maps.Keys(images)) {
		byFit[images[name]] = append(byFit[images[name]], name)
	}
	parts := []string{fmt.Sprintf("%d of %d images have compiled code for it", len(byFit[Cubin]), len(images))}
	if names := byFit[PTX]; len(names) > 0 {
		parts = append(parts, "the driver must compile the PTX of "+list(names...))
	}
	if names := byFit[None]; len(names) > 0 {
		parts = append(parts, "there is no code in "+list(names...))
	}
	return strings.Join(parts, "; ")
}

func (f *Findings) openCLRows(out *rows) {
	out.add("loader", f.OpenCL.Library)
	out.add("", known("none: %s", f.OpenCL.Problem))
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
		out.add("nothing", f.Problem)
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
	out.add("lacks", known("%s; cases that need them are skipped", list(missing...)))
	if len(c.Pinned) > 0 {
		out.add("CPUs", fmt.Sprintf("workers keep to those near device %s, %d in all", ordinals[0], len(c.Pinned)))
	}
	if c.SelfTest != nil {
		out.add("self-test", "FAILED: "+c.SelfTest.Message)
	} else {
		out.add("self-test", "passed: on each device a kernel read back what was written to constant memory")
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
		out.add("", "not examined: only the cuda and driver back ends can be")
	case !slices.ContainsFunc(f.Devices, func(d Device) bool { return d.State != nil }):
		out.add("unknown", "clocks, throttling and other processes, since NVML has no view of these devices")
	case !slices.ContainsFunc(f.Disturbances, func(d probe.Disturbance) bool { return d.ID == probe.UnlockedClocks }):
		out.add("unknown", "whether clocks are locked, which NVML does not say; `sudo nvidia-smi -lgc MHZ` locks them")
	}
}

func others(s *nvml.GPU) string {
	if s.OthersUnknown {
		return list("other processes: unknown", known("%d%% busy", s.BusyPercent))
	}
	return known("other processes: %d", s.OtherProcesses)
}
