package cubin

import (
	"encoding/binary"
	"errors"
)

// A kernel's .nv.info section is a run of attributes: a format byte, an id byte
// and 16 bits, which in the sized format count the bytes that follow.
const (
	formatSized = 4
	// A parameter's value has its ordinal at byte 4 and its size in the word at
	// byte 8: in the top 14 bits, or in the low 16 for a kernel with over 4 KiB.
	attributeParam      = 0x17
	attributeLargeParam = 0x45
	paramValueBytes     = 12
)

var errAttributes = errors.New("its attributes are missing or damaged")

// Params returns the size in bytes of each of a kernel's parameters.
func (f *File) Params(kernel string) ([]int, error) {
	info := f.elf.Section(".nv.info." + kernel)
	if info == nil {
		return nil, errAttributes
	}
	data, err := info.Data()
	if err != nil {
		return nil, err
	}
	sizes := map[int]int{}
	for len(data) >= 4 {
		format, id, length := data[0], data[1], int(binary.LittleEndian.Uint16(data[2:]))
		data = data[4:]
		if format != formatSized {
			continue
		}
		if length > len(data) {
			return nil, errAttributes
		}
		if length == paramValueBytes {
			ordinal, word := int(binary.LittleEndian.Uint16(data[4:])), binary.LittleEndian.Uint32(data[8:])
			switch id {
			case attributeParam:
				sizes[ordinal] = int(word >> 18)
			case attributeLargeParam:
				sizes[ordinal] = int(word & 0xFFFF)
			}
		}
		data = data[length:]
	}
	var params []int
	for ordinal := range len(sizes) {
		if sizes[ordinal] == 0 {
			return nil, errAttributes
		}
		params = append(params, sizes[ordinal])
	}
	return params, nil
}
