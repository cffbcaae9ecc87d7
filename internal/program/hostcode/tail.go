package hostcode

// An optimised function that ends in a call jumps instead, and so leaves no frame on the stack.
// DWARF 5 lists every call with its target, which shows the jumps that lie between two frames.

import (
	"debug/dwarf"
	"debug/elf"
	"slices"
	"strings"
)

// directCall is a call or a jump to a function that the compiler knew.
type directCall struct {
	// address lies within the instruction.
	address uint64
	callee  dwarf.Offset
	jumps   bool
}

func readCall(e *dwarf.Entry) (call directCall, direct bool) {
	call.jumps, _ = e.Val(dwarf.AttrCallTailCall).(bool)
	call.address, _ = e.Val(dwarf.AttrCallPC).(uint64)
	if next, given := e.Val(dwarf.AttrCallReturnPC).(uint64); given {
		call.address = next - 1
	}
	call.callee, direct = e.Val(dwarf.AttrCallOrigin).(dwarf.Offset)
	return call, direct
}

// jumps returns the addresses of the jumps by which the call at an address reached
// a function, from the last. It returns none unless there is just one way.
func (f *File) jumps(address uint64, reached string) []uint64 {
	const maxJumps = 4
	var ways [][]uint64
	var follow func(call directCall, way []uint64)
	follow = func(call directCall, way []uint64) {
		name, body := f.target(call)
		// A call in a thread's own default stream has a suffix.
		if plain, _, _ := strings.Cut(name, "_pt"); name == reached || plain == reached {
			ways = append(ways, way)
			return
		}
		for _, next := range f.unitAt(body.Value).direct {
			if next.jumps && next.address-body.Value < body.Size && len(way) < maxJumps {
				follow(next, slices.Concat([]uint64{next.address}, way))
			}
		}
	}
	for _, call := range f.unitAt(address).direct {
		if call.address == address {
			follow(call, nil)
		}
	}
	if len(ways) != 1 {
		return nil
	}
	return ways[0]
}

// target returns the name of the function that a call goes to, and its symbol if the file has its code.
func (f *File) target(call directCall) (string, elf.Symbol) {
	data, _ := f.debug() // the call was read from it
	reader := data.Reader()
	reader.Seek(call.callee)
	if e, err := reader.Next(); err == nil && e != nil {
		if ranges, _ := data.Ranges(e); len(ranges) > 0 { // a declaration has none
			body := f.functionAt(ranges[0][0])
			return sourceName(body.Name), body
		}
	}
	name := linkerName(data, call.callee)
	i := slices.IndexFunc(f.symbols, func(s elf.Symbol) bool { return s.Name == name })
	if i < 0 {
		return sourceName(name), elf.Symbol{}
	}
	return sourceName(name), f.symbols[i]
}
