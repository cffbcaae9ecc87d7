package results

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"io"
	"os"

	"gpubench/internal/text/units"
)

// maxKept bounds the store's file. Past it, only a digest is kept, which still shows equal data to be equal.
const maxKept = 8 * units.GiB

// Store keeps each distinct content once, in one file.
type Store struct {
	file  *os.File
	size  int64
	seed  maphash.Seed
	known map[uint64]Blob
}

// Blob is a content in a Store. Equal contents have equal Blobs.
type Blob struct {
	digest uint64
	// bag is a digest of its words that does not depend on their order.
	bag          uint64
	offset, size int64
	kept         bool
	nonzero      bool
}

// Blank reports whether it has nothing but zeros, as memory that no kernel wrote.
func (b Blob) Blank() bool { return !b.nonzero }

// NewStore creates the file at path.
func NewStore(path string) (*Store, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return &Store{file: file, seed: maphash.MakeSeed(), known: map[uint64]Blob{}}, nil
}

// Close leaves the file to the caller.
func (s *Store) Close() error { return s.file.Close() }

// Add takes in a content.
func (s *Store) Add(content *io.SectionReader) (Blob, error) {
	var summary summary
	summary.SetSeed(s.seed)
	size, err := io.Copy(&summary, content)
	if err != nil {
		return Blob{}, err
	}
	if known, ok := s.known[summary.Sum64()]; ok {
		return known, nil
	}
	b := Blob{digest: summary.Sum64(), bag: summary.bag, offset: s.size, size: size, nonzero: summary.nonzero, kept: s.size+size <= maxKept}
	if b.kept {
		if _, err := io.Copy(s.file, io.NewSectionReader(content, 0, size)); err != nil {
			return Blob{}, err
		}
		s.size += size
	}
	s.known[b.digest] = b
	return b, nil
}

// summary is what is learnt of a content as it passes.
type summary struct {
	maphash.Hash
	bag     uint64
	nonzero bool
}

func (s *summary) Write(p []byte) (int, error) {
	s.nonzero = s.nonzero || bytes.Count(p, []byte{0}) < len(p)
	// io.Copy gives whole words, except at the end.
	for rest := p; len(rest) >= 4; rest = rest[4:] {
		mixed := uint64(binary.LittleEndian.Uint32(rest)) * 0x9e3779b97f4a7c15
		s.bag += mixed * (mixed>>32 | 1)
	}
	return s.Hash.Write(p)
}

// read returns up to size bytes of a kept Blob, from offset.
func (s *Store) read(b Blob, offset, size int64) ([]byte, error) {
	data := make([]byte, min(size, b.size-offset))
	_, err := s.file.ReadAt(data, b.offset+offset)
	return data, err
}
