package cuda

import (
	"cmp"
	"errors"
	"fmt"

	"gpubench/internal/ffi/cudaerr"
)

// Error is a call that the library refused or that failed on the device.
type Error struct {
	// Func is the function that was really called.
	Func string
	// Code is the cudaError_t of the failure, or the nearest one. It compares
	// with the numbers in NVIDIA's headers, and prints as their names.
	Code cudaerr.Code
	// Native is the library's own name and number for the failure, where the
	// library is not the CUDA runtime: "CL_OUT_OF_RESOURCES (-5)".
	Native string
	// Detail is anything more that is known.
	Detail string
}

func (e *Error) Error() string {
	text := e.Func + ": " + e.Name()
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	return text
}

// Name returns the failure's name and number, as its library has them.
func (e *Error) Name() string { return cmp.Or(e.Native, fmt.Sprintf("%s (%d)", e.Code, int32(e.Code))) }

// Is makes NotSupported match errors.ErrUnsupported.
func (e *Error) Is(target error) bool {
	return target == errors.ErrUnsupported && e.Code == cudaerr.NotSupported
}

// CodeOf returns the code of the *Error in err's chain, or 0 for none.
func CodeOf(err error) cudaerr.Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return cudaerr.Success
}

// UnsupportedError is something that a back end or device cannot do. It
// matches errors.ErrUnsupported, and a case that meets it is skipped.
type UnsupportedError struct {
	What   string
	Reason string
}

func (e *UnsupportedError) Error() string { return "needs " + e.What + ": " + e.Reason }

// Unwrap returns errors.ErrUnsupported.
func (e *UnsupportedError) Unwrap() error { return errors.ErrUnsupported }
