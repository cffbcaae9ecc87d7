package hostcode

import (
	"cmp"
	"debug/dwarf"
	"slices"

	"gpubench/internal/program/finding"
)

// unit is the debug information of one source file.
type unit struct {
	lines []lineRange
	// calls has the inlined calls, each after those that hold it.
	calls  []inlinedCall
	direct []directCall
}

type lineRange struct {
	from, to uint64
	place    finding.Place
}

type inlinedCall struct {
	ranges [][2]uint64
	callee dwarf.Offset
	place  finding.Place
}

// unitAt returns an empty unit for an address that has no debug information.
func (f *File) unitAt(address uint64) *unit {
	data, err := f.debug()
	if err != nil {
		return new(unit)
	}
	reader := data.Reader()
	top, err := reader.SeekPC(address)
	if err != nil {
		return new(unit)
	}
	if f.units[top.Offset] == nil {
		f.units[top.Offset] = readUnit(data, top, reader)
	}
	return f.units[top.Offset]
}

// inlined returns at least one frame. The last has no function.
func (f *File) inlined(address uint64) []finding.Place {
	frames, u := []finding.Place{{}}, f.unitAt(address)
	data, _ := f.debug() // without it, the unit is empty
	if i := slices.IndexFunc(u.lines, func(l lineRange) bool { return l.from <= address && address < l.to }); i >= 0 {
		frames[0] = u.lines[i].place
	}
	for _, call := range slices.Backward(u.calls) {
		if slices.ContainsFunc(call.ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] }) {
			frames[len(frames)-1].Function = sourceName(linkerName(data, call.callee))
			frames = append(frames, call.place)
		}
	}
	return frames
}

// readUnit takes a reader that stands at the unit's first child. It keeps what it has read if it meets damage.
func readUnit(data *dwarf.Data, top *dwarf.Entry, reader *dwarf.Reader) *unit {
	u := new(unit)
	lines, err := data.LineReader(top)
	if err != nil || lines == nil {
		return u
	}
	var previous, row dwarf.LineEntry
	for lines.Next(&row) == nil {
		if previous.File != nil && !previous.EndSequence && previous.Line > 0 {
			u.lines = append(u.lines, lineRange{previous.Address, row.Address, finding.Place{File: previous.File.Name, Line: previous.Line}})
		}
		previous = row
	}
	files := lines.Files()
	for {
		e, err := reader.Next()
		if err != nil || e == nil || e.Tag == dwarf.TagCompileUnit {
			return u
		}
		if call, direct := readCall(e); direct {
			u.direct = append(u.direct, call)
		}
		if e.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		var call inlinedCall
		call.ranges, _ = data.Ranges(e) // with none, it holds no address
		call.callee, _ = e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		file, _ := e.Val(dwarf.AttrCallFile).(int64)
		line, _ := e.Val(dwarf.AttrCallLine).(int64)
		if uint64(file) < uint64(len(files)) && files[file] != nil {
			call.place = finding.Place{File: files[file].Name, Line: int(line)}
		}
		u.calls = append(u.calls, call)
	}
}

// linkerName follows a function's entry to its declaration, which has the name.
func linkerName(data *dwarf.Data, at dwarf.Offset) string {
	const maxHops = 4
	reader := data.Reader()
	for range maxHops {
		reader.Seek(at)
		e, err := reader.Next()
		if err != nil || e == nil {
			break
		}
		for _, attribute := range []dwarf.Attr{dwarf.AttrLinkageName, dwarf.AttrName} {
			if name, ok := e.Val(attribute).(string); ok {
				return name
			}
		}
		at, _ = cmp.Or(e.Val(dwarf.AttrSpecification), e.Val(dwarf.AttrAbstractOrigin)).(dwarf.Offset)
	}
	return ""
}
