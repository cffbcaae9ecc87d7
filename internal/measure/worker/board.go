package worker

import (
	"errors"
	"os"
	"sync/atomic"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"gpubench/cuda"
)

// board is the memory that a child shares with its parent. Writing it takes no
// system call, and it can still be read once the child is dead.
type board struct {
	stage atomic.Int32
	beats atomic.Uint32
	step  atomic.Int32
	trace cuda.Trace
	// done holds the bits of a float64.
	done atomic.Uint64
}

// takeCall returns the latest call that the child entered since the last take,
// or 0. Clearing the trace makes the child record even a repeat of that call, so
// every call shows as progress and none pays for a counter.
func (b *board) takeCall() cuda.Call { return cuda.Call((*atomic.Uint32)(&b.trace).Swap(0)) }

// The stages of a child. It starts at 0.
const (
	serving = iota + 1
	finished
)

// mapBoard maps the board in the file at path, which it creates if need be.
func mapBoard(path string) (b *board, unmap func() error, err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if info, err := file.Stat(); err != nil || info.Size() == 0 {
		if _, err := file.Write(make([]byte, unsafe.Sizeof(board{}))); err != nil {
			return nil, nil, err
		}
	}
	memory, err := mmap.Map(file, mmap.RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	return (*board)(unsafe.Pointer(&memory[0])), memory.Unmap, nil
}
