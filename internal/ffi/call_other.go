//go:build unix && (!linux || !(amd64 || arm64))

package ffi

import (
	"sync"

	"github.com/ebitengine/purego"
)

// argLists spares call an allocation, since SyscallN's arguments escape.
var argLists = sync.Pool{New: func() any { return new([maxArgs]uintptr) }}

func call(f uintptr, args []uintptr) uintptr {
	list := argLists.Get().(*[maxArgs]uintptr)
	copy(list[:len(args)], args)
	result, _, _ := purego.SyscallN(f, list[:len(args)]...)
	argLists.Put(list)
	return result
}
