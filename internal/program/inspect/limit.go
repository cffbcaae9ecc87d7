package inspect

import (
	"fmt"
	"slices"

	"gpubench/internal/cubin"
	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

const (
	bankBytes = 64 * units.KiB
	nearLimit = bankBytes * 4 / 5
	// linkAlignment is the most that nvlink aligns a variable to, once it must pack the bank.
	linkAlignment = 8
)

// constant is a variable in constant memory, with the file that defines it.
type constant struct {
	cubin.Variable
	file string
}

// bank is variables that share 64 KiB.
type bank []constant

func bankOf(file string, im image) (b bank) {
	for _, v := range im.Variables {
		if v.Constant {
			b = append(b, constant{v, file})
		}
	}
	return b
}

// bytes adds up the variables, each rounded up to a multiple of alignment.
func (b bank) bytes(alignment int) (sum int) {
	for _, c := range b {
		sum += alignUp(c.Bytes, alignment)
	}
	return sum
}

func alignUp(n, alignment int) int { return (n + alignment - 1) / alignment * alignment }

// largest names the largest table, and lists the largest few with their sizes and files.
func (b bank) largest() (name, list string) {
	sorted := slices.SortedStableFunc(slices.Values(b), func(x, y constant) int { return y.Bytes - x.Bytes })
	var items []string
	for _, c := range sorted {
		items = append(items, fmt.Sprintf("%s (%s, in %s)", sass.SourceName(c.Name), units.Size(c.Bytes), c.file))
	}
	return sass.SourceName(sorted[0].Name), prose.Some(items, maxListed)
}

// checkLimit looks at one module. Only PTX can be over the limit, since ptxas refuses to compile it.
func (in *inspection) checkLimit(m Module, im image) {
	switch {
	case m.ConstantBytes > bankBytes:
		name, list := bankOf(m.File, im).largest()
		in.warn(finding.OverLimit, Read{Symbol: name}, "A module of %s needs %s of constant memory, which is %s more than the %s that it has, so it cannot be compiled or loaded. "+
			"It holds %s. Declare a table __device__, or move one to a source file of its own that is built without -rdc.",
			m.File, units.Size(m.ConstantBytes), units.Size(m.ConstantBytes-bankBytes), units.Size(bankBytes), list)
	case m.ConstantBytes >= nearLimit:
		in.warn(finding.NearLimit, Read{Symbol: m.Constants[0]}, "A module of %s fills %s of its %s of constant memory, and will not build past that. "+
			"Declare its largest table, %s, __device__, or move it to a source file of its own that is built without -rdc.",
			m.File, units.Size(m.ConstantBytes), units.Size(bankBytes), m.Constants[0])
	}
}

// linkedBank returns the constants that nvlink would put in one bank. It takes every member of
// an archive and every unused variable, and keeps one of each inline or template variable.
func linkedBank(files []*input, links func(*input, image) bool) (b bank) {
	seen := map[string]bool{}
	for _, file := range files {
		for _, im := range file.chosen {
			for _, c := range bankOf(file.fileOf(im), im) {
				if links(file, im) && !seen[c.Name] {
					seen[c.Name] = true
					b = append(b, c)
				}
			}
		}
	}
	return b
}

// checkLinkedLimit looks at the modules that await linking.
func (in *inspection) checkLinkedLimit(files []*input) {
	sure := linkedBank(files, func(_ *input, im image) bool { return im.relocatable })
	possible := linkedBank(files, func(file *input, im image) bool {
		return im.relocatable || im.ptx && file.host.object && im.ConstantBytes <= bankBytes
	})
	mains := 0
	for _, file := range files {
		mains += file.host.mains
	}
	switch need := sure.bytes(1); {
	case need > bankBytes && mains > 1:
		in.skip("The objects hold %s of constants, but %d of them define main, so they are not one program. "+
			"Name the objects of one program to see whether they fit in %s.", units.Size(need), mains, units.Size(bankBytes))
	case need > bankBytes:
		name, list := sure.largest()
		in.warn(finding.OverLimit, Read{Symbol: name}, "The objects built with -rdc need %s of constant memory once linked, which is %s more than the %s that they share, so nvlink fails. "+
			"They hold %s. Declare a table __device__, or build a file that shares no device symbol without -rdc, which gives it a bank of its own.",
			units.Size(need), units.Size(need-bankBytes), units.Size(bankBytes), list)
	case sure.bytes(linkAlignment) > bankBytes:
		in.skip("The objects built with -rdc hold %d bytes of constants, so it depends on nvlink's padding whether they fit in %d.", need, bankBytes)
	case possible.bytes(1) > bankBytes:
		in.skip("The objects hold more than %s of constants, but some have only PTX, which is not taken to share a bank. "+
			"Build them with -arch=sm_90 or the like to see whether they fit once linked.", units.Size(bankBytes))
	}
}
