package suite

import (
	"errors"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/measure/verify"
)

// blame names the call behind wrong data, where that is not the call under test.
func blame(err error, call string) error {
	if mismatch, ok := errors.AsType[*verify.Mismatch](err); ok {
		mismatch.Call = call
	}
	return err
}

// refill returns a Trial.Renew that puts a new pattern in h.
func refill(h cuda.Host) func() error {
	return func() error { verify.Fill(h.Bytes); return nil }
}

// inTurn returns a function that runs steps until one fails.
func inTurn(steps ...func() error) func() error {
	return func() error {
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	}
}

// skipIfUnloadable turns a driver's refusal to load optional device code into a
// skip, and returns any other error as it is.
func skipIfUnloadable(err error) error {
	switch cuda.CodeOf(err) {
	case cudaerr.NoKernelImageForDevice, cudaerr.UnsupportedPtxVersion, cudaerr.JitCompilerNotFound, cudaerr.JitCompilationDisabled:
		return &cuda.UnsupportedError{What: "device code that this driver and device can load", Reason: err.Error()}
	}
	return err
}
