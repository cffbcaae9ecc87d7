package ffi

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func libc(t testing.TB) *Library {
	t.Helper()
	lib, err := Open("libc.so.6")
	require.NoError(t, err)
	return lib
}

func TestOpenNamesTheCause(t *testing.T) {
	text := filepath.Join(t.TempDir(), "notes.so")
	require.NoError(t, os.WriteFile(text, []byte(strings.Repeat("not a library\n", 99)), 0o600))
	for path, want := range map[string]string{
		"":            "no path given",
		"a\x00b":      "NUL byte",
		"/no/such.so": "cannot load /no/such.so: cannot open shared object file",
		text:          "invalid ELF header",
	} {
		_, err := Open(path)
		assert.ErrorContains(t, err, want)
	}
}

func TestLookupAndPath(t *testing.T) {
	lib := libc(t)
	assert.NotZero(t, lib.Lookup("labs"))
	assert.Zero(t, lib.Lookup("no_such_function"))
	assert.True(t, filepath.IsAbs(lib.Path()), lib.Path())
	assert.FileExists(t, lib.Path())
}

func TestArgumentsBeyondTheRegistersArrive(t *testing.T) {
	out, err := Alloc(100)
	require.NoError(t, err)
	format, err := CString("%d %d %d %d %d %d %d %d %d")
	require.NoError(t, err)
	libc(t).Lookup("snprintf").Call(Addr(out), 100, format, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	assert.Equal(t, "1 2 3 4 5 6 7 8 9", GoString(Addr(out)))
	assert.NoError(t, Free(out))
}

func TestCallGoWritesIntoGoMemory(t *testing.T) {
	var word uint32
	libc(t).Lookup("memset").CallGo(uintptr(unsafe.Pointer(&word)), 0xAB, 4)
	assert.Equal(t, uint32(0xABABABAB), word)
}

func TestCallAllocatesNothing(t *testing.T) {
	labs := libc(t).Lookup("labs")
	assert.Zero(t, testing.AllocsPerRun(1000, func() { labs.Call(7, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10) }))
}

// Every depth makes a fresh goroutine's stack grow at another point of the call.
func TestCallsFromManyGrowingStacks(t *testing.T) {
	labs := libc(t).Lookup("labs")
	var descend func(depth, n uintptr) uintptr
	descend = func(depth, n uintptr) uintptr {
		if depth == 0 {
			return labs.Call(-n)
		}
		return descend(depth-1, n)
	}
	var all sync.WaitGroup
	for n := range uintptr(2000) {
		all.Go(func() { assert.Equal(t, n, descend(n, n)) })
	}
	all.Wait()
}

func TestAlloc(t *testing.T) {
	for _, size := range []int{0, 1, 5000} {
		block, err := Alloc(size)
		require.NoError(t, err)
		assert.Equal(t, make([]byte, size), block)
		assert.NotZero(t, Addr(block))
		assert.Zero(t, Addr(block)%uintptr(os.Getpagesize()))
		assert.NoError(t, Free(block))
	}
	for _, size := range []int{-1, 1 << 62} {
		_, err := Alloc(size)
		assert.ErrorContains(t, err, "cannot allocate")
	}
}

func TestKeptStringsAreAlignedAndEnd(t *testing.T) {
	held := map[uintptr]string{}
	for _, n := range []int{0, 15, 16, 17, 70_000, 3} {
		text := strings.Repeat("x", n)
		addr, err := CString(text)
		require.NoError(t, err)
		assert.Zero(t, addr%16)
		held[addr] = text
	}
	require.Len(t, held, 6)
	for addr, text := range held {
		assert.Equal(t, text, GoString(addr))
	}
}

func BenchmarkCall(b *testing.B) {
	labs := libc(b).Lookup("labs")
	b.ReportAllocs()
	for b.Loop() {
		labs.Call(1, 2, 3, 4, 5)
	}
}

func TestScratchIsZeroedAndAligned(t *testing.T) {
	memset := libc(t).Lookup("memset")
	for range 3 {
		s := Borrow()
		assert.Zero(t, *s)
		assert.Zero(t, s.Addr(0)%16)
		memset.Call(s.Addr(0), 1, unsafe.Sizeof(*s))
		assert.Equal(t, uint64(0x0101010101010101), s.Return())
	}
}
