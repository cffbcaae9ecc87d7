package cubin

import (
	"encoding/binary"
	"errors"
	"slices"
)

// A kernel's .nv.info section is a run of attributes: a format byte, an id byte
// and 16 bits, which in the sized format count the bytes that follow.
const (
	formatSized = 4
	// The bank's value has the offset of the first parameter at byte 4.
	attributeBank  = 0x0a
	bankValueBytes = 8
	// A parameter's value has its ordinal at byte 4, its offset at byte 6, and its size in
	// the word at byte 8: in the top 14 bits, or in the low 16 for a kernel with over 4 KiB.
	attributeParam      = 0x17
	attributeLargeParam = 0x45
	paramValueBytes     = 12
	// A frame's value, in the module's own section, has its size at byte 4.
	attributeFrame  = 0x11
	frameValueBytes = 8
)

var errAttributes = errors.New("its attributes are missing or damaged")

// attribute is one in the sized format.
type attribute struct {
	id    byte
	value []byte
}

// attributes reports false for a section that is missing or damaged.
func (f *File) attributes(section string) (all []attribute, ok bool) {
	data := f.Data(section)
	for rest := data; len(rest) >= 4; {
		format, id, length := rest[0], rest[1], int(binary.LittleEndian.Uint16(rest[2:]))
		rest = rest[4:]
		if format != formatSized {
			continue
		}
		if length > len(rest) {
			return nil, false
		}
		all, rest = append(all, attribute{id, rest[:length]}), rest[length:]
	}
	return all, data != nil
}

// UsesLocalMemory reports whether any function has a stack frame.
func (f *File) UsesLocalMemory() bool {
	all, _ := f.attributes(".nv.info") // a module without them has no functions
	return slices.ContainsFunc(all, func(a attribute) bool {
		return a.id == attributeFrame && len(a.value) == frameValueBytes && binary.LittleEndian.Uint32(a.value[4:]) > 0
	})
}

// Param is where a kernel's parameter lies in constant bank 0.
type Param struct{ Offset, Bytes int }

// Params returns a kernel's parameters, in order.
func (f *File) Params(kernel string) ([]Param, error) {
	all, ok := f.attributes(".nv.info." + kernel)
	if !ok {
		return nil, errAttributes
	}
	found, start := map[int]Param{}, 0
	for _, a := range all {
		if a.id == attributeBank && len(a.value) == bankValueBytes {
			start = int(binary.LittleEndian.Uint16(a.value[4:]))
		}
		if len(a.value) == paramValueBytes {
			ordinal, offset := int(binary.LittleEndian.Uint16(a.value[4:])), int(binary.LittleEndian.Uint16(a.value[6:]))
			word := binary.LittleEndian.Uint32(a.value[8:])
			switch a.id {
			case attributeParam:
				found[ordinal] = Param{offset, int(word >> 18)}
			case attributeLargeParam:
				found[ordinal] = Param{offset, int(word & 0xFFFF)}
			}
		}
	}
	var params []Param
	for ordinal := range len(found) {
		p := found[ordinal]
		if p.Bytes == 0 {
			return nil, errAttributes
		}
		params = append(params, Param{start + p.Offset, p.Bytes})
	}
	return params, nil
}
