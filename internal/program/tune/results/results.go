// Package results decides whether a variant of a program computes what the
// original does. Only the data that came back from the device, or files that the
// user named, can show that it does. Other files and printed text can only show
// that it does not, since they may hold no result at all.
package results

import (
	"maps"
	"slices"
	"strings"
)

// Outcome is what one run produced.
type Outcome struct {
	// Device has the data that came back from the device, in order.
	Device []Blob
	// Computed says that some of it is not blank, and can be a kernel's work.
	Computed bool
	// Unseen words the routes by which more may have come back.
	Unseen []string
	// Indirect says that a kernel can print, or shares memory with the host, of
	// which Device has only the last state. So the text may show what Device does not.
	Indirect bool

	Files          map[string]Blob
	Stdout, Stderr Blob
}

// Status is one of the three ends of a comparison. The values go from the best.
type Status int

// The statuses.
const (
	Match Status = iota
	NotChecked
	Differ
)

// Verdict is a Status with its cause.
type Verdict struct {
	Status Status
	// Why follows the variant's name in a sentence, and holds none of the user's data.
	Why string
	// Example quotes the user's data and names the user's files.
	Example string
}

// Comparison holds a variant's runs to the original's.
type Comparison struct {
	Store     *Store
	Originals []Outcome
	// Named lists the files that the user says hold the results.
	Named []string
	// SameHostCode says that the variant differs only in its device code.
	SameHostCode bool
}

// Judge returns the worst verdict among a variant's runs.
func (c Comparison) Judge(runs []Outcome) (Verdict, error) {
	var worst Verdict
	for i, run := range runs {
		if slices.ContainsFunc(runs[:i], run.equal) {
			continue
		}
		j := judgement{Comparison: c, variant: run, verdict: worst}
		j.judge()
		worst = j.verdict
		if j.err != nil || worst.Status == Differ {
			return worst, j.err
		}
	}
	return worst, nil
}

func (o Outcome) equal(other Outcome) bool {
	return slices.Equal(o.Device, other.Device) && slices.Equal(o.Unseen, other.Unseen) && maps.Equal(o.Files, other.Files) &&
		o.Stdout == other.Stdout && o.Stderr == other.Stderr
}

// judgement is the comparison of one run.
type judgement struct {
	Comparison
	variant Outcome
	// byDevice and byFiles say whether the device's data, and the named files, show it to be right.
	byDevice, byFiles bool
	// sameInput says that the same host code got the very same data from the device.
	// What it then writes differently comes from a clock, or from the build.
	sameInput bool
	verdict   Verdict
	err       error
}

// part compares one part of a run with that of some of the original's runs.
type part func(originals []Outcome, variant Outcome) (difference, error)

func (j *judgement) compare(p part) difference {
	d, err := p(j.Originals, j.variant)
	if err != nil {
		j.err = err
	}
	return d
}

func (j *judgement) doubt(why, example string) {
	if j.verdict.Status < NotChecked {
		j.verdict = Verdict{NotChecked, why, example}
	}
}

// refuse first tries the part on each of the original's runs against the others.
// If it finds as large a difference there, it shows nothing about the variant.
func (j *judgement) refuse(p part, d difference, why string) {
	if j.verdict.Status == Differ {
		return
	}
	for i := 0; i < len(j.Originals) && len(j.Originals) > 1; i++ {
		own, err := p(slices.Delete(slices.Clone(j.Originals), i, i+1), j.Originals[i])
		if err != nil {
			j.err = err
		}
		if own.agreement >= d.agreement {
			j.doubt(why+", but so does one of the original's own runs", d.example)
			return
		}
	}
	j.verdict = Verdict{Differ, why, d.example}
}

func (j *judgement) judge() {
	device := j.compare(j.device)
	lack := j.deviceLacks(device)
	j.byDevice, j.byFiles = lack == "", j.namedFilesMatch()
	j.sameInput = j.SameHostCode && j.byDevice && device.agreement == identical && !j.variant.Indirect
	// A variant may bring its results back in other pieces, and still write the same files.
	if device.agreement >= strayed && (device.agreement != reshaped || !j.byFiles) {
		j.refuse(j.device, device, "gets other data back from the device")
	}
	if !j.byDevice && !j.byFiles {
		j.doubt(lack, "")
	}
	for _, name := range slices.Sorted(maps.Keys(j.Originals[0].Files)) {
		j.judgeFile(name)
	}
	if !j.sameInput {
		j.judgePrinted("standard output", func(o Outcome) Blob { return o.Stdout })
		j.judgePrinted("standard error", func(o Outcome) Blob { return o.Stderr })
	}
}

func (j *judgement) device(originals []Outcome, variant Outcome) (difference, error) {
	return j.Store.compareDevice(each(originals, func(o Outcome) []Blob { return o.Device }), variant.Device)
}

// deviceLacks says why the device's data cannot show that the variant is right, or is empty.
func (j *judgement) deviceLacks(d difference) string {
	for _, o := range append([]Outcome{j.variant}, j.Originals...) {
		if len(o.Unseen) > 0 {
			return "may get results back in a way that tune cannot see (" + strings.Join(o.Unseen, "; ") + ")"
		}
	}
	switch {
	case !j.Originals[0].Computed:
		return "gets no result back from the device, or only zeros"
	case d.agreement == biased:
		return "gets data back from the device that are all slightly larger or smaller than the original's, which need not be rounding"
	case d.agreement > similar:
		return "gets data back from the device that vary too much between the original's own runs to be compared"
	}
	return ""
}

func (j *judgement) file(name string) part {
	return func(originals []Outcome, variant Outcome) (difference, error) {
		if slices.ContainsFunc(originals, func(o Outcome) bool { return !o.wrote(name) }) {
			return difference{agreement: noisy}, nil
		}
		if !variant.wrote(name) {
			return difference{reshaped, name + " is not written"}, nil
		}
		d, err := j.Store.compareContent(each(originals, func(o Outcome) Blob { return o.Files[name] }), variant.Files[name])
		d.example = name + " has " + d.example
		return d, err
	}
}

func (o Outcome) wrote(name string) bool {
	_, ok := o.Files[name]
	return ok
}

func (j *judgement) namedFilesMatch() bool {
	return slices.ContainsFunc(j.Named, func(name string) bool { return !j.variant.Files[name].Blank() }) &&
		!slices.ContainsFunc(j.Named, func(name string) bool { return j.compare(j.file(name)).agreement > similar })
}

func (j *judgement) judgeFile(name string) {
	named := slices.Contains(j.Named, name)
	switch d := j.compare(j.file(name)); {
	case d.agreement >= changed && j.sameInput && !named:
		j.doubt("writes a file differently, although it gets the same data from the device", d.example)
	case d.agreement >= changed, d.agreement == strayed && named && !j.byDevice:
		j.refuse(j.file(name), d, "writes a file differently")
	default:
		j.judgeVarying(d, "in a file")
	}
}

func (j *judgement) judgePrinted(stream string, of func(Outcome) Blob) {
	printed := func(originals []Outcome, variant Outcome) (difference, error) {
		return j.Store.compareContent(each(originals, of), of(variant))
	}
	switch d := j.compare(printed); {
	case d.agreement == reshaped:
		j.refuse(printed, d, "prints other text on "+stream)
	case d.agreement == changed && !j.byDevice && !j.byFiles && !j.SameHostCode:
		j.refuse(printed, d, "prints another number on "+stream)
	case d.agreement == changed:
		// It may be a timing with few digits.
		j.doubt("prints another number on "+stream+", where the original always prints the same", d.example)
	default:
		j.judgeVarying(d, "on "+stream)
	}
}

// judgeVarying passes over numbers that vary between the original's runs, as
// timings do, unless they may be results that nothing else has shown.
func (j *judgement) judgeVarying(d difference, where string) {
	if d.agreement > similar && j.variant.Indirect && !j.byFiles && !j.SameHostCode {
		j.doubt("has numbers "+where+" that vary from run to run, and that may be results from managed or pinned memory, or from a kernel's printf", d.example)
	}
}

func each[T any](outcomes []Outcome, of func(Outcome) T) []T {
	parts := make([]T, len(outcomes))
	for i, o := range outcomes {
		parts[i] = of(o)
	}
	return parts
}
