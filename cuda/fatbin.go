package cuda

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/cubin"
)

// A fatbin is a header and a run of entries, each a header and a payload.
const (
	fatbinMagic = 0xBA55ED50

	entryPTX   = 1
	entryCubin = 2
	// entryCompressed has the flags for LZ4 and for zstd.
	entryCompressed = 0x2000 | 0x8000
)

type fatbinHeader struct {
	Magic       uint32
	Version     uint16
	HeaderBytes uint16
	EntryBytes  uint64
}

type entryHeader struct {
	Kind         uint16
	_            uint16
	HeaderBytes  uint32
	PayloadBytes uint64
	_            [12]byte
	Arch         uint32
	_            [8]byte
	Flags        uint64
}

type fatbinEntry struct {
	entryHeader
	// whole is the header and the payload.
	whole, payload []byte
}

var errFatbinDamaged = errors.New("the fatbin is cut short or damaged")

// ParseFatbin describes the output of "nvcc -fatbin --no-compress", which must
// hold at least one cubin. Symbols and kernels are those of the oldest cubin,
// sorted by name; a kernel that is not extern "C" has its mangled name. The
// emulator gets the oldest PTX. The Image keeps fatbin, which must not change.
func ParseFatbin(name string, fatbin []byte) (*Image, error) {
	image := &Image{Name: name, Fatbin: fatbin}
	if err := image.describe(); err != nil {
		return nil, fmt.Errorf("image %s: %w", name, err)
	}
	return image, nil
}

func (im *Image) describe() error {
	entries, err := fatbinEntries(im.Fatbin)
	if err != nil {
		return err
	}
	slices.SortStableFunc(entries, func(a, b fatbinEntry) int { return int(a.Arch) - int(b.Arch) })
	var oldest []byte
	for _, entry := range entries {
		switch {
		case entry.Flags&entryCompressed != 0:
			return errors.New("the fatbin is compressed: build it with nvcc --no-compress")
		case entry.Kind == entryCubin:
			if len(im.Archs) == 0 {
				oldest = entry.payload
			}
			im.Archs = append(im.Archs, int(entry.Arch))
		case entry.Kind == entryPTX && im.PTX == nil:
			im.PTXArch = int(entry.Arch)
			im.PTX = []string{string(bytes.TrimRight(entry.payload, "\x00"))}
		}
	}
	if len(im.Archs) == 0 {
		return errors.New("the fatbin holds no cubin: build it for a real architecture, as with nvcc -arch=sm_75")
	}
	im.Archs = slices.Compact(im.Archs)
	if err := im.declare(oldest); err != nil {
		return fmt.Errorf("cubin for sm_%d: %w", im.Archs[0], err)
	}
	return nil
}

// declare lists the variables and kernels of a cubin.
func (im *Image) declare(data []byte) error {
	file, err := cubin.Parse(data)
	if err != nil {
		return err
	}
	for _, v := range file.Variables {
		im.Symbols = append(im.Symbols, SymbolSpec{Name: v.Name, Bytes: v.Bytes, Constant: v.Constant})
	}
	slices.SortFunc(im.Symbols, func(a, b SymbolSpec) int { return strings.Compare(a.Name, b.Name) })
	for _, name := range file.Kernels {
		params, err := file.Params(name)
		if err != nil {
			return fmt.Errorf("kernel %s: %w", name, err)
		}
		kernel := KernelSpec{Name: name}
		for _, p := range params {
			kernel.Params = append(kernel.Params, p.Bytes)
		}
		im.Kernels = append(im.Kernels, kernel)
	}
	return nil
}

func fatbinEntries(fatbin []byte) ([]fatbinEntry, error) {
	var header fatbinHeader
	size, err := binary.Decode(fatbin, binary.LittleEndian, &header)
	if err != nil || header.Magic != fatbinMagic {
		return nil, errors.New("not a fatbin: build one with nvcc -fatbin --no-compress")
	}
	rest, _, ok := cutPayload(fatbin, size, uint64(header.HeaderBytes), header.EntryBytes)
	var entries []fatbinEntry
	for ok && len(rest) > 0 {
		var entry fatbinEntry
		size, err = binary.Decode(rest, binary.LittleEndian, &entry.entryHeader)
		if err != nil {
			return nil, errFatbinDamaged
		}
		start := rest
		entry.payload, rest, ok = cutPayload(rest, size, uint64(entry.HeaderBytes), entry.PayloadBytes)
		entry.whole = start[:len(start)-len(rest)]
		entries = append(entries, entry)
	}
	if !ok {
		return nil, errFatbinDamaged
	}
	return entries, nil
}

// cutPayload returns the payload that follows a header of no fewer than minHeader
// bytes, and what follows that. It fails where the sizes do not fit data.
func cutPayload(data []byte, minHeader int, headerBytes, payloadBytes uint64) (payload, rest []byte, ok bool) {
	size := uint64(len(data))
	if headerBytes < uint64(minHeader) || headerBytes > size || payloadBytes > size-headerBytes {
		return nil, nil, false
	}
	return data[headerBytes:][:payloadBytes], data[headerBytes+payloadBytes:], true
}
