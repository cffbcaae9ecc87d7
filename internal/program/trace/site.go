package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gpubench/internal/program/finding"
)

// parseAddress reads "OFFSET FILE", as inject/sites.c writes it.
func parseAddress(text string) (address, bool) {
	number, file, _ := strings.Cut(text, " ")
	offset, err := strconv.ParseUint(number, 16, 64)
	return address{file, offset}, err == nil
}

func (a address) String() string { return fmt.Sprintf("%s+%#x", filepath.Base(a.file), a.offset) }

// callers returns a site's call, and the return addresses above it that are not in NVIDIA's libraries.
func (p *process) callers(name uint64) (string, []address) { return parseSite(p.names[name]) }

func parseSite(text string) (call string, addresses []address) {
	lines := strings.Split(text, "\n")
	for _, line := range lines[1:] {
		at, ok := parseAddress(line)
		library, _, _ := strings.Cut(filepath.Base(at.file), ".")
		if ok && !slices.Contains([]string{"libcuda", "libcudart", "libcupti"}, library) {
			addresses = append(addresses, at)
		}
	}
	call, _, _ = strings.Cut(lines[0], "_pt")
	call, _, _ = strings.Cut(call, "_v")
	return call, addresses
}

// stack returns the program's frames above a call, from the innermost. k is the kernel that the call launches, if any.
func (j *judge) stack(name uint64, k *kernel) (call string, frames []finding.Place) {
	call, addresses := j.callers(name)
	frames = framesAbove(call, addresses, j.files)
	for i, frame := range slices.Backward(frames) {
		if isWrapper(frame, call, k) {
			return call, frames[i+1:]
		}
	}
	return call, frames
}

func framesAbove(call string, addresses []address, from files) (frames []finding.Place) {
	reached := call
	for _, at := range addresses {
		for _, frame := range from.frames(at, reached) {
			if frame.File == "" {
				frame.Address = at.String()
			}
			frames, reached = append(frames, frame), frame.Function
		}
	}
	return frames
}

// isWrapper reports whether a frame is the runtime's, its header's, or one that nvcc wrote for a launch.
func isWrapper(frame finding.Place, call string, k *kernel) bool {
	function, _, _ := strings.Cut(frame.Function, "<")
	if function == call || filepath.Base(frame.File) == "cuda_runtime.h" || strings.Contains(function, "__device_stub_") {
		return true
	}
	if k == nil || function == "" {
		return false
	}
	// The host has a function of the kernel's name. Debug information may leave out its namespace.
	kernel, _, _ := strings.Cut(k.name, "<")
	return kernel == function || strings.HasSuffix(kernel, "::"+function)
}

// locate returns a call and its place. A file in the current folder is named from there.
func (j *judge) locate(name uint64, k *kernel) finding.Site {
	call, frames := j.stack(name, k)
	located := finding.Site{Call: call}
	if len(frames) > 0 {
		located.Place = frames[0]
		located.File = fromHere(located.File)
	}
	return located
}

func fromHere(path string) string {
	dir, _ := os.Getwd() // without it, the path stays as it is
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// where words a site's place, to follow a verb or the call's name.
func (j *judge) where(s site, k *kernel) string {
	text := at(j.locate(s.call, k).Place)
	if s.launch != 0 {
		text += " in the graph that is launched" + at(j.locate(s.launch, nil).Place)
	}
	return text
}

func at(place finding.Place) string {
	if place == (finding.Place{}) {
		return ""
	}
	return " at " + place.String()
}

// called words a call, as in "cudaMemcpyToSymbol at blur.cu:12 in main".
func (j *judge) called(s site) string { return j.locate(s.call, nil).Call + j.where(s, nil) }

// launchOf words a launch, as in "blur (launched at blur.cu:13 in main)".
func (j *judge) launchOf(k *kernel, s site) string {
	verb := "launched"
	if s.launch != 0 {
		verb = "added"
	}
	if where := j.where(s, k); where != "" {
		return k.name + " (" + verb + where + ")"
	}
	return k.name
}

// words names a party.
func (j *judge) words(p party) string {
	if p.kernel != nil {
		return j.launchOf(p.kernel, p.site)
	}
	return j.called(p.site)
}
