package trace

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The layout of a ring, as in inject/ring.c: three counters, and then the slots.
const (
	counterBytes = 64
	slotBytes    = 112
	slots        = 1 << 16
	ringBytes    = 3*counterBytes + slots*slotBytes
)

// ring is the file through which one process sends its events.
type ring struct {
	file                  *os.File
	memory                []byte
	written, read, closed *atomic.Uint64
}

func openRing(path string) (*ring, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	memory, err := unix.Mmap(int(file.Fd()), 0, ringBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	counter := func(i int) *atomic.Uint64 { return (*atomic.Uint64)(unsafe.Pointer(&memory[i*counterBytes])) }
	return &ring{file, memory, counter(0), counter(1), counter(2)}, nil
}

func (r *ring) slot(at uint64) []byte {
	return r.memory[3*counterBytes+at%slots*slotBytes:][:slotBytes]
}

// drain passes on the events that are waiting, and returns how many slots they took.
func (r *ring) drain(handle func(*event)) uint64 {
	start := r.read.Load()
	end := min(r.written.Load(), start+slots)
	var e event
	for at := start; at < end; {
		slot, le := r.slot(at), binary.LittleEndian
		at++
		word := func(i int) uint64 { return le.Uint64(slot[8*i:]) }
		e = event{Kind: kind(le.Uint16(slot)), Flags: flags(le.Uint16(slot[2:])), Status: le.Uint32(slot[4:]),
			Thread: word(1), Site: word(2), Context: word(3), Stream: word(4), Graph: word(5), Node: word(6), Module: word(7),
			Object: word(8), Offset: word(9), Bytes: word(10), Hash: word(11), Start: int64(word(12)), NS: int64(word(13))}
		if e.Kind == named {
			var text []byte
			for ; uint64(len(text)) < e.Bytes && at < end; at++ {
				text = append(text, r.slot(at)[:min(slotBytes, e.Bytes-uint64(len(text)))]...)
			}
			e.Text = string(text)
		}
		handle(&e)
	}
	r.read.Store(end)
	return end - start
}

// abandoned reports whether the process that writes has ended or become another program.
func (r *ring) abandoned() bool {
	return unix.Flock(int(r.file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
}

// gone is abandoned for a kernel that drops the lock of a file that is only
// mapped. The file's name starts with the process's id.
func (r *ring) gone() bool {
	id, _, _ := strings.Cut(filepath.Base(r.file.Name()), "-")
	pid, err := strconv.Atoi(id)
	return r.abandoned() && (err != nil || errors.Is(unix.Kill(pid, 0), unix.ESRCH))
}

// close tells the process to send no more, and frees the ring.
func (r *ring) close() error {
	r.closed.Store(1)
	return errors.Join(unix.Munmap(r.memory), r.file.Close(), os.Remove(r.file.Name()))
}
