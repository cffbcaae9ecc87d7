package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/program/finding"
	"gpubench/internal/program/hostcode"
	"gpubench/internal/program/sass"
	"gpubench/internal/text/units"
)

// failure is the failed copies of one place. The driver and the runtime number their errors alike.
type failure struct {
	site      site
	code      cudaerr.Code
	byAddress bool
	// name is the variable's if the driver knew it. given is the address that the call
	// was given for it, and behind the pointer that lies there.
	name, given, behind string
}

// failed counts a failure, and has the bytes that the first asked for.
type failed struct {
	tally
	asked span
	at    int64
}

// noSymbol stands for the argument of a symbol call that is in no file's data.
const noSymbol = "(not a symbol)"

func (p *process) fail(e *event) {
	f := entry(p.failures, failure{site{call: e.Site}, cudaerr.Code(e.Status), e.has(byAddress), p.names[e.Object], p.names[e.Hash], p.names[e.Module]})
	if f.calls == 0 {
		p.now++
		f.asked, f.at = span{e.Offset, e.Offset + e.Bytes}, p.now
	}
	f.add(e.NS)
}

func (j *judge) checkFailures() {
	earlier := func(a, b failure) int { return cmp.Compare(j.failures[a].at, j.failures[b].at) }
	for _, f := range slices.SortedFunc(maps.Keys(j.failures), earlier) {
		count := j.failures[f]
		id, symbol, cause := j.explain(f, count.asked)
		if id == "" {
			continue
		}
		row := j.row(symbol)
		row.Failed, row.HostNS = row.Failed+count.calls, row.HostNS+count.ns
		call, _ := j.callers(f.site.call)
		if id == finding.FailedCopy && !strings.Contains(call, "FromSymbol") {
			j.failedWrites[symbol] = cmp.Or(j.failedWrites[symbol], f.site)
		}
		times := ""
		if count.calls > 1 {
			times = " " + units.Count(int(count.calls), "time")
		}
		j.accuse(id, symbol, party{site: f.site}, party{}, fmt.Sprintf("%s failed%s with %s (%d). %s", call, times, f.code, f.code, cause))
	}
}

// explain returns the symbol that a failed call was meant for, and its cause and fix. The id is empty if it was meant for none.
func (j *judge) explain(f failure, asked span) (id finding.ID, symbol, cause string) {
	host, offset, onHost := j.hostVariable(f.given)
	if f.byAddress && f.name == "" {
		if !onHost || j.deviceBytes(host.Name) == 0 || f.code != cudaerr.InvalidValue {
			return "", "", ""
		}
		return finding.HostShadow, host.Name, fmt.Sprintf("In host code, the address of %s is that of a placeholder in host memory, and not of the variable on the device. "+
			"Use cudaMemcpyToSymbol(%[1]s, …) or cudaMemcpyFromSymbol, with no &, or get the address with cudaGetSymbolAddress.", host.Name)
	}
	symbol = cmp.Or(sass.SourceName(f.name), host.Name)
	if f.code == cudaerr.InvalidSymbol {
		if meant, how := j.meant(f); meant != "" && j.deviceBytes(host.Name) == 0 {
			return finding.FailedCopy, meant, fmt.Sprintf("It was given %s of %s. Pass %[2]s itself, with no &, cast or quotes.", how, meant)
		}
		if offset > 0 {
			return finding.FailedCopy, symbol, fmt.Sprintf("It was given an address inside %s. Pass %[1]s itself, with an offset of %d.", symbol, offset)
		}
		if onHost && j.deviceBytes(host.Name) > 0 {
			return finding.DuplicateSymbol, symbol, fmt.Sprintf("Another file defines %s on the device, and the %[1]s of this file is not that one: "+
				"without -rdc=true, nvcc takes an extern declaration for a second variable. Build with -rdc=true, or make the copy in the file that defines it.", symbol)
		}
	}
	if given, inFile := parseAddress(f.given); symbol == "" && inFile {
		symbol = given.String()
	}
	symbol = cmp.Or(symbol, noSymbol)
	size := cmp.Or(j.deviceBytes(symbol), host.Bytes)
	if f.code == cudaerr.InvalidValue && size > 0 && asked.to > size {
		return finding.FailedCopy, symbol, fmt.Sprintf("It asks for %s at offset %d, and %s has %s. Keep the offset and the size within the symbol, "+
			"and check that the host's data has the symbol's type: part of a double is not a float.",
			units.Count(int(asked.bytes()), "byte"), asked.from, symbol, units.Count(int(size), "byte"))
	}
	return finding.FailedCopy, symbol, remedy(f.code, symbol)
}

// meant returns the variable whose address or name a call was given in its place.
func (j *judge) meant(f failure) (name, how string) {
	if v, _, found := j.hostVariable(f.behind); found && j.deviceBytes(v.Name) > 0 {
		return v.Name, "the address"
	}
	for _, text := range []string{f.given, f.behind} {
		if at, inFile := parseAddress(text); inFile {
			literal := j.files.literal(at)
			if slices.ContainsFunc(j.files.variables(at.file), func(v hostcode.Variable) bool { return v.Name == literal }) || j.deviceBytes(literal) > 0 {
				return literal, "the name"
			}
		}
	}
	if f.name != "" && f.given == "" {
		return sass.SourceName(f.name), "the device address"
	}
	if v, _, found := j.hostVariable(f.behind); found && f.given == "" {
		return v.Name, "the address"
	}
	return "", ""
}

// hostVariable returns the variable that holds an address, and the offset in it.
func (j *judge) hostVariable(text string) (v hostcode.Variable, offset uint64, found bool) {
	if at, inFile := parseAddress(text); inFile {
		for _, v := range j.files.variables(at.file) {
			if at.offset-v.Address < v.Bytes {
				return v, at.offset - v.Address, true
			}
		}
	}
	return v, 0, false
}

// deviceBytes returns the size of a variable that some module defines, or 0.
func (j *judge) deviceBytes(name string) uint64 {
	for in := range j.allInstances() {
		if in.name == name {
			return in.bytes
		}
	}
	return 0
}

func remedy(code cudaerr.Code, symbol string) string {
	switch {
	case code == cudaerr.NoKernelImageForDevice:
		return "The program has no code for this GPU, and so no " + symbol + ". Build it with -arch=native, or add this GPU's -gencode."
	case code == cudaerr.InvalidSymbol && symbol == noSymbol:
		return "Its argument is no __constant__ or __device__ variable. Pass the variable itself, or use cudaMemcpy for memory from cudaMalloc."
	case code == cudaerr.InvalidSymbol:
		return "The device has no definition of " + symbol + ". Declare it __constant__ or __device__, build with -rdc=true if it is extern, " +
			"and check with `gpubench inspect` that the program has code for this GPU."
	case code == cudaerr.InvalidValue:
		return "Pass a valid pointer, and keep the offset and the size within " + symbol + "."
	case code == cudaerr.InvalidMemcpyDirection:
		return "Pass a direction that fits the call, or cudaMemcpyDefault."
	case code.Sticky():
		return "An earlier kernel faulted. Find it with compute-sanitizer."
	}
	return "Check the result of this call and of those before it."
}
