package cuda

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"
)

// OnlyFor returns the image as nvcc would have built it for one architecture
// and no PTX. The image must have a cubin for arch.
func (im *Image) OnlyFor(arch int) (*Image, error) {
	entries, err := fatbinEntries(im.Fatbin)
	if err != nil {
		return nil, fmt.Errorf("image %s: %w", im.Name, err)
	}
	for _, entry := range entries {
		if entry.Kind == entryCubin && int(entry.Arch) == arch {
			return &Image{
				Name: fmt.Sprintf("%s for sm_%d", im.Name, arch), Fatbin: fatbinOf(entry.whole), Archs: []int{arch},
				Symbols: im.Symbols, Kernels: im.Kernels,
			}, nil
		}
	}
	return nil, fmt.Errorf("image %s has no cubin for sm_%d", im.Name, arch)
}

// ptxHeader is the header of a PTX entry as nvcc writes it, with no options for
// the compiler.
type ptxHeader struct {
	Kind, Version    uint16
	HeaderBytes      uint32
	PayloadBytes     uint64
	_                uint32
	OptionsAt        uint32
	Minor, Major     uint16
	Arch             uint32
	_                [8]byte
	Flags            uint64
	_                [16]byte
	OptionsTextAt    uint32
	OptionsTextBytes uint32
	_                [8]byte
}

var ptxOpening = regexp.MustCompile(`(?m)^\s*\.version (\d{1,2})\.(\d{1,2})\s+\.target sm_(\d{2,3})\b`)

// PTXImage returns an image that holds only this PTX, which the driver compiles
// when the image is first used. symbols and kernels declare what is in it.
func PTXImage(name, ptx string, symbols []SymbolSpec, kernels []KernelSpec) (*Image, error) {
	opening := ptxOpening.FindStringSubmatch(ptx)
	if opening == nil {
		return nil, fmt.Errorf("image %s: the PTX does not open with .version and .target", name)
	}
	number := func(group int) uint16 {
		n, _ := strconv.ParseUint(opening[group], 10, 16) // at most three digits
		return uint16(n)
	}
	const entryVersion, optionsAt, linux64 = 0x0101, 64, 0x11
	text := make([]byte, (len(ptx)+8)&^7) // ends in NUL
	copy(text, ptx)
	entry, err := binary.Append(nil, binary.LittleEndian, ptxHeader{
		Kind: entryPTX, Version: entryVersion, HeaderBytes: uint32(binary.Size(ptxHeader{})), PayloadBytes: uint64(len(text)),
		Major: number(1), Minor: number(2), Arch: uint32(number(3)), Flags: linux64,
		OptionsAt: optionsAt, OptionsTextAt: optionsAt + 8,
	})
	return &Image{
		Name: name, Fatbin: fatbinOf(append(entry, text...)), PTXArch: int(number(3)), PTX: []string{ptx},
		Symbols: symbols, Kernels: kernels,
	}, err
}

// fatbinOf returns a fatbin that holds these entries.
func fatbinOf(entries []byte) []byte {
	header := fatbinHeader{Magic: fatbinMagic, Version: 1, HeaderBytes: uint16(binary.Size(fatbinHeader{})), EntryBytes: uint64(len(entries))}
	fatbin, _ := binary.Append(nil, binary.LittleEndian, header) // its size is fixed
	return append(fatbin, entries...)
}
