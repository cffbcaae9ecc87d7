package cuda

import (
	"encoding/binary"
	"math"
)

// Shape is the extent of a one-dimensional launch. Grid describes any other.
type Shape struct {
	Blocks  int
	Threads int // per block
}

// Arg is one kernel argument.
type Arg struct {
	// Value is the argument as the kernel receives it. Bind copies it, unless
	// At is set.
	Value []byte
	// Pointer says that Value is a device address.
	Pointer bool
	// At, if not zero, is the host address of Value, which every launch then
	// reads afresh.
	At Ptr
}

// PtrArg passes a device address.
func PtrArg(p Ptr) Arg {
	return Arg{Value: binary.LittleEndian.AppendUint64(nil, uint64(p)), Pointer: true}
}

// Uint32Arg passes an unsigned int.
func Uint32Arg(v uint32) Arg { return Arg{Value: binary.LittleEndian.AppendUint32(nil, v)} }

// Uint64Arg passes an unsigned long long.
func Uint64Arg(v uint64) Arg { return Arg{Value: binary.LittleEndian.AppendUint64(nil, v)} }

// Int32Arg passes an int.
func Int32Arg(v int32) Arg { return Uint32Arg(uint32(v)) }

// Float32Arg passes a float.
func Float32Arg(v float32) Arg { return Uint32Arg(math.Float32bits(v)) }

// Float64Arg passes a double.
func Float64Arg(v float64) Arg { return Uint64Arg(math.Float64bits(v)) }

// HostArg passes h by value, as it stands at each launch. h must outlive the
// Launch.
func HostArg(h Host) Arg { return Arg{Value: h.Bytes, At: h.Ptr} }
