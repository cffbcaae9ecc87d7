package inspect

import (
	"bytes"
	"encoding/binary"
	"os"
)

// copyWithShortNames copies a file, and cuts the names of its images. cuobjdump
// extracts an image under its name, and that of linked code lists every source
// file, which can be more than a file system allows.
func copyWithShortNames(from, to string) error {
	const (
		magic = "\x50\xed\x55\xba\x01\x00\x10\x00"
		// A fatbin's header ends with the size of its entries. An entry's header has these fields.
		fatbinHeaderBytes                                  = 16
		headerSizeAt, dataSizeAt, nameOffsetAt, nameSizeAt = 4, 8, 32, 36
		minEntryBytes, maxNameBytes                        = 48, 100
	)
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	for fatbin := range bytes.SplitSeq(data, []byte(magic)) {
		entry := fatbin[min(fatbinHeaderBytes-len(magic), len(fatbin)):]
		for len(entry) >= minEntryBytes {
			field := func(at int) int { return int(binary.LittleEndian.Uint32(entry[at:])) }
			header, size := field(headerSizeAt), field(headerSizeAt)+field(dataSizeAt)
			if header < minEntryBytes || size > len(entry) {
				break
			}
			if field(nameSizeAt) > maxNameBytes && field(nameOffsetAt)+field(nameSizeAt) <= header {
				entry[field(nameOffsetAt)+maxNameBytes] = 0
				binary.LittleEndian.PutUint32(entry[nameSizeAt:], maxNameBytes)
			}
			entry = entry[size:]
		}
	}
	return os.WriteFile(to, data, 0o600)
}
