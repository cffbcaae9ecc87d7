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
	"gpubench/internal/text/safe"
	"gpubench/internal/text/wrap"
)

// Text returns the findings for a terminal.
func (f *Findings) Text() string {
	var p page
	fmt.Fprintf(&p, "gpubench %s on %s\n", safe.Line(f.Tool), f.Platform)
	f.writeLibraries(&p)
	f.writeDevices(&p)
	f.writeOpenCL(&p)
	f.writeChoice(&p)
	f.writeDisturbances(&p)
	return p.String()
}

// page is headings, each over rows of a label and a wrapped text.
type page struct{ strings.Builder }

func (p *page) heading(title string) { p.WriteString("\n" + title + "\n") }

// row writes nothing for an empty text.
func (p *page) row(label, text string) {
	const width = 12
	if text != "" {
		lines := wrap.Paragraph(fmt.Sprintf("  %-*s", width, label), strings.Repeat(" ", 2+width), safe.Line(text))
		p.WriteString(strings.TrimRight(lines, "\n") + "\n")
	}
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

func (f *Findings) writeLibraries(p *page) {
	p.heading("NVIDIA's libraries")
	if d := f.Driver; d == nil {
		p.row("driver", "not found")
	} else {
		p.row("driver", list(where(d.Library), known("supports CUDA %s", d.Supports)))
		p.row("", d.Problem)
	}
	if len(f.Runtimes) == 0 {
		p.row("runtime", "not found")
	}
	for _, r := range f.Runtimes {
		p.row("runtime", list(where(r.Library), known("unusable: %s", r.Unfit)))
	}
	if f.NVML == nil {
		p.row("NVML", "not found, so clocks, throttling and other users of a GPU go unseen")
	} else {
		p.row("NVML", list(where(f.NVML.Library), known("driver release %s", f.NVML.Release)))
	}
}

func (f *Findings) writeDevices(p *page) {
	p.heading("CUDA devices")
	if len(f.Devices) == 0 {
		p.row("", "none")
	}
	for _, d := range f.Devices {
		name := origin.KindOf(d.Emulated, false).Aside(d.Name)
		p.row(fmt.Sprint(d.Ordinal), list(name, known("sm_%d", d.Capability), known("%d SMs", d.Multiprocessors), d.PCI, d.UUID))
		p.row("", imagesText(d.Images))
		if s := d.State; s != nil {
			p.row("", list(known("SM clock %d MHz", s.SMClockMHz), known("at most %d MHz", s.MaxSMClockMHz),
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

func (f *Findings) writeOpenCL(p *page) {
	p.heading("OpenCL devices")
	p.row("loader", f.OpenCL.Library)
	p.row("", known("none: %s", f.OpenCL.Problem))
	for _, d := range f.OpenCL.Devices {
		kind := "GPU"
		if d.CPU {
			kind = "CPU"
		}
		p.row(fmt.Sprint(d.Ordinal), list(d.Name, kind, known("%d compute units", d.Multiprocessors), d.PCI))
	}
}

func (f *Findings) writeChoice(p *page) {
	p.heading("What a run would measure")
	c := f.Choice
	if c == nil {
		p.row("nothing", f.Problem)
		return
	}
	name := origin.KindOf(c.Emulated, false).Aside(c.Backend)
	p.row("back end", list(name, c.Library, known("version %s", c.Runtime)))
	p.row("because", c.Why)
	var ordinals, missing []string
	for _, d := range c.Devices {
		ordinals = append(ordinals, fmt.Sprint(d.Ordinal))
	}
	p.row("devices", list(ordinals...))
	for _, notice := range c.Notices {
		p.row("", notice)
	}
	for _, call := range cuda.Calls() {
		if _, lacking := c.Missing[call]; lacking {
			missing = append(missing, call.String())
		}
	}
	p.row("lacks", known("%s; cases that need them are skipped", list(missing...)))
	if len(c.Pinned) > 0 {
		p.row("CPUs", fmt.Sprintf("workers keep to those near device %s, %d in all", ordinals[0], len(c.Pinned)))
	}
	if c.SelfTest != nil {
		p.row("self-test", "FAILED: "+c.SelfTest.Message)
	} else {
		p.row("self-test", "passed: on each device a kernel read back what was written to constant memory")
	}
}

func (f *Findings) writeDisturbances(p *page) {
	if f.Choice == nil {
		return
	}
	p.heading("What will disturb measurements")
	for _, d := range f.Disturbances {
		p.row("warning", d.Cause)
		p.row("  remedy", d.Remedy)
	}
	switch {
	case !backend.IsNVIDIA(f.Choice.Backend):
		p.row("", "not examined: only the cuda and driver back ends can be")
	case !slices.ContainsFunc(f.Devices, func(d Device) bool { return d.State != nil }):
		p.row("unknown", "clocks, throttling and other processes, since NVML has no view of these devices")
	case !slices.ContainsFunc(f.Disturbances, func(d probe.Disturbance) bool { return d.ID == probe.UnlockedClocks }):
		p.row("unknown", "whether clocks are locked, which NVML does not say; `sudo nvidia-smi -lgc MHZ` locks them")
	}
}

func others(s *nvml.GPU) string {
	if s.OthersUnknown {
		return list("other processes: unknown", known("%d%% busy", s.BusyPercent))
	}
	return known("other processes: %d", s.OtherProcesses)
}
