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
	// DevicePrints says that a kernel can print.
	DevicePrints bool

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
	verdict Verdict
	err     error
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
	byDevice, byFiles := lack == "", j.namedFilesMatch()
	// A variant may bring its results back in other pieces, and still write the same files.
	if device.agreement >= strayed && (device.agreement != reshaped || !byFiles) {
		j.refuse(j.device, device, "gets other data back from the device")
	}
	if !byDevice && !byFiles {
		j.doubt(lack, "")
	}
	for _, name := range slices.Sorted(maps.Keys(j.Originals[0].Files)) {
		j.judgeFile(name, byDevice)
	}
	// The same host code, given the same bytes, prints the same but for its timings.
	if j.SameHostCode && byDevice && device.agreement == identical {
		return
	}
	j.judgePrinted("standard output", func(o Outcome) Blob { return o.Stdout }, byDevice || byFiles)
	j.judgePrinted("standard error", func(o Outcome) Blob { return o.Stderr }, byDevice || byFiles)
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

// judgeFile passes over what varies between the original's runs, as a timing
// does, unless nothing but this file can show the results.
func (j *judgement) judgeFile(name string, byDevice bool) {
	d := j.compare(j.file(name))
	if d.agreement >= changed || d.agreement == strayed && slices.Contains(j.Named, name) && !byDevice {
		j.refuse(j.file(name), d, "writes a file differently")
	}
}

func (j *judgement) judgePrinted(stream string, of func(Outcome) Blob, matched bool) {
	printed := func(originals []Outcome, variant Outcome) (difference, error) {
		return j.Store.compareContent(each(originals, of), of(variant))
	}
	switch d := j.compare(printed); {
	case d.agreement == reshaped:
		j.refuse(printed, d, "prints other text on "+stream)
	case d.agreement == changed && !matched && !j.SameHostCode:
		j.refuse(printed, d, "prints another number on "+stream)
	case d.agreement == changed:
		// It may be a timing with few digits.
		j.doubt("prints another number on "+stream+", where the original always prints the same", d.example)
	case d.agreement > similar && j.variant.DevicePrints && !j.SameHostCode:
		j.doubt("has a kernel that can print, and numbers on "+stream+" that vary from run to run", d.example)
	}
}

func each[T any](outcomes []Outcome, of func(Outcome) T) []T {
	parts := make([]T, len(outcomes))
	for i, o := range outcomes {
		parts[i] = of(o)
	}
	return parts
}
