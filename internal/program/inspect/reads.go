package inspect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// parameter begins the name of a table that is a kernel's parameter.
const parameter = "parameter "

var kinds = []Kind{sass.Fixed: Fixed, sass.Uniform: Uniform, sass.PerThread: PerThread}

// addCode reports what the kernels of an image read.
func (in *inspection) addCode(im image, code moduleCode) {
	for _, kernel := range im.Kernels {
		k := kernelCode{sass.SourceName(kernel), code.Profiles[kernel], code.lines}
		for _, reading := range k.Reads {
			in.addRead(k, reading, in.modelFor(im))
		}
		for _, copied := range k.Copies {
			in.addLocalCopy(k, copied)
		}
		for _, u := range code.Uses[kernel] {
			if u.Access >= sass.Load && im.IsConstant(u.Variables[0]) {
				in.skip("%s takes the address of %s, and what it reads through that is a global load.", k.name, sass.SourceName(u.Variables[0]))
			}
		}
	}
	if len(in.Kernels) > 0 {
		return
	}
	in.skipUnread(im, code)
	for _, function := range code.Uncalled {
		in.skip("Some code in %s reads constant memory, and is reached only by a virtual or indirect call, or from another file.", sass.SourceName(function))
	}
}

// skipUnread notes the constants that no code is seen to read. Machine code does not show a read through a pointer.
func (in *inspection) skipUnread(im image, code moduleCode) {
	read := map[string]bool{}
	for _, uses := range code.Uses {
		for _, u := range uses {
			for _, name := range u.Variables {
				read[name] = true
			}
		}
	}
	for _, v := range im.Variables {
		if v.Constant && !read[v.Name] && len(code.Uses) > 0 && len(code.Uncalled) == 0 && !im.Debug {
			in.skip("No kernel is seen to read %s: it is unused, or read through its address.", sass.SourceName(v.Name))
		}
	}
}

// kernelCode is a kernel, named as in the source.
type kernelCode struct {
	name string
	sass.Profile
	lines sass.Lines
}

// read names a table, and the place where the kernel reaches it.
func (k kernelCode) read(table int, spot sass.Spot) Read {
	read := Read{Kernel: k.name, Place: k.lines[spot]}
	if table < 0 {
		return read
	}
	switch t := k.Tables[table]; {
	case t.Param > 0:
		read.Symbol = fmt.Sprint(parameter, t.Param)
	case len(t.Variables) == 1:
		read.Symbol = sass.SourceName(t.Variables[0])
	default:
		for _, name := range t.Variables {
			read.Candidates = append(read.Candidates, sass.SourceName(name))
		}
	}
	return read
}

// modelFor returns the measurements of the GPU that an image is read for, or nil.
func (in *inspection) modelFor(im image) *readcost.Model {
	capability := im.capability
	if im.runsOn(in.Arch) {
		capability = in.Arch
	}
	model := in.Model
	if model == nil || model.Capability != capability {
		model = readcost.Shipped(capability)
	}
	if model == nil {
		in.skip("There are no measurements for sm_%d, so nothing is estimated for it. "+
			"On such a GPU, run `gpubench run --only Read --out DIR`, and then give `--results DIR` to inspect.", capability)
		return nil
	}
	if !slices.Contains(in.MeasuredOn, model.Device) {
		in.MeasuredOn = append(in.MeasuredOn, model.Device)
	}
	return model
}

func (in *inspection) addRead(k kernelCode, reading sass.Reading, model *readcost.Model) {
	read := k.read(reading.Table, reading.Spot)
	read.Kind, read.Advice = kinds[reading.Access], readcost.Unknown
	id := finding.SlowRead
	switch {
	case !reading.Walked:
		read.Reason = "Its code could not be followed as far as this read."
		in.skip("The code of %s could not be followed as far as its read of %s, so that has no estimate.", k.name, read.Which())
	case model == nil:
		read.Reason = "This architecture was not measured."
	default:
		estimate := model.Estimate(k.Warps, reading.Table)
		read.Advice, read.Ratio, read.Reason = estimate.Advice, estimate.Ratio, estimate.Reason
		if reading.Covered > 0 {
			read.Reason += fmt.Sprintf(" A loop's bound is not in the machine code, so the loop is assumed to cover %s.", units.Size(reading.Covered))
		} else if reading.Open {
			read.Reason += " A loop's bound is not in the machine code, so the count of loads is a guess."
		}
		if estimate.Instruction == readcost.Uniform {
			id = finding.LoopedUniform
		}
	}
	in.Reads = append(in.Reads, read)

	if read.Kind == PerThread {
		id = finding.PerThreadIndex
	}
	switch {
	case read.WorthMoving():
		in.warn(id, read, "%s is estimated to be %s with %s in global memory. %s %s.", k.name, units.Speed(read.Ratio), read.Which(), read.Reason, read.Fix())
	case read.Advice == readcost.Unknown && read.Kind == PerThread:
		in.warn(id, read, "%s reads %s at an index that differs within a warp, and constant memory serves one address at a time. "+
			"`gpubench tune` measures what that costs. %s.", k.name, read.Which(), read.Fix())
	}
}

func (in *inspection) addLocalCopy(k kernelCode, copied sass.LocalCopy) {
	const cost = "Each thread writes its own copy, and local memory is as slow as global memory."
	read, size := k.read(copied.Table, copied.Spot), units.Size(copied.Bytes)
	switch {
	case copied.Table < 0:
		in.warn(finding.LocalCopy, read, "%s builds a table of %s in local memory. %s Declare the table static const, or __device__ const at file scope.", k.name, size, cost)
	case copied.Indexes:
		in.warn(finding.LocalCopy, read, "%s indexes an array with entries of %s, which the compiler does not know, and so keeps the array in local memory. "+
			"Each thread writes %s there, which is as slow as global memory. "+
			"If the entries never change, declare %[2]s __device__ const with an initialiser, and unroll the loop.", k.name, read.Which(), size)
	case k.Tables[copied.Table].Param > 0:
		in.warn(finding.LocalCopy, read, "%s copies %s of %s to local memory, as it must if it changes the parameter or uses its address. %s "+
			"If the kernel only reads it, declare it const __grid_constant__.", k.name, size, read.Which(), cost)
	default:
		in.warn(finding.LocalCopy, read, "%s copies %s of %s to local memory. %s Use a reference in place of the copy.", k.name, size, read.Which(), cost)
	}
}

// ParameterNumber returns the number of the parameter that a read's symbol names, or 0 for a variable.
func ParameterNumber(symbol string) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(symbol, parameter)) // no variable's name is a number
	return number
}

// WorthMoving reports whether global memory is estimated to save a fifth of the kernel's time.
func (r Read) WorthMoving() bool { return r.Advice == readcost.Global && r.Ratio < 0.8 }

// Fix words the move to global memory.
func (r Read) Fix() string {
	fix := "Declare the table __device__"
	if strings.HasPrefix(r.Symbol, parameter) {
		fix = "Put the table in global memory and pass a pointer"
	}
	if r.Kind == PerThread {
		fix += ", or copy it to shared memory"
	}
	return fix
}

// Which words the symbol of a read.
func (r Read) Which() string {
	const maxShown = 3
	switch {
	case r.Symbol != "":
		return r.Symbol
	case len(r.Candidates) == 0:
		return "a symbol that the code does not show"
	}
	return "one of " + prose.Some(r.Candidates, maxShown)
}
