// Package verify proves that the right bytes reached the right place.
package verify

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"sync/atomic"
)

var generation atomic.Uint64

// Fill writes a new pattern. It differs in every byte from each of the 254
// patterns before it, does not repeat along its length, and never starts with 0.
func Fill(buffer []byte) {
	stamp := (generation.Add(1)%255 + 1) * 0x0101010101010101
	var word [8]byte
	for i := 0; i < len(buffer); i += len(word) {
		mixed := uint64(i) * 0x9E3779B97F4A7C15
		binary.LittleEndian.PutUint64(word[:], mixed^mixed>>29^stamp)
		if len(buffer)-i >= len(word) {
			*(*[8]byte)(buffer[i:]) = word
		} else {
			copy(buffer[i:], word[:])
		}
	}
}

// Mismatch is the first wrong byte of a delivery.
type Mismatch struct {
	Offset    int
	Got, Want byte
	// Call, if set, is the function that delivered it.
	Call string
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("wrong byte at offset %d: got 0x%02x, want 0x%02x", m.Offset, m.Got, m.Want)
}

// Equal returns a *Mismatch unless got starts with want.
func Equal(got, want []byte) error { return equalFrom(0, got, want) }

func equalFrom(base int, got, want []byte) error {
	if bytes.Equal(got[:len(want)], want) {
		return nil
	}
	i := 0
	for got[i] == want[i] {
		i++
	}
	return &Mismatch{Offset: base + i, Got: got[i], Want: want[i]}
}

// Spoil makes buffer differ from want in every byte, so that a delivery that
// never happens cannot pass.
func Spoil(buffer, want []byte) {
	i := 0
	for ; i+8 <= len(want); i += 8 {
		binary.LittleEndian.PutUint64(buffer[i:], ^binary.LittleEndian.Uint64(want[i:]))
	}
	for ; i < len(want); i++ {
		buffer[i] = ^want[i]
	}
}
