// Package fault turns an error into the record that results keep of it.
package fault

import (
	"cmp"
	"errors"
	"strings"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/backend/origin"
	"gpubench/internal/measure/verify"
	"gpubench/internal/measure/worker"
)

// Describe records err. Wrong data is blamed on the function named suspect,
// which may be empty, unless it names its own.
func Describe(err error, api cuda.API, suspect string) *result.Failure {
	f := &result.Failure{Kind: result.Errored, Message: strings.ReplaceAll(err.Error(), "\n", "; ")}
	if refused, ok := errors.AsType[*cuda.Error](err); ok {
		f.Call, f.Error = refused.Func, refused.Name()
		if origin.Backend(api.Backend).NVIDIA {
			f.Message += ": " + refused.Code.Advice().String()
		}
	}
	if mismatch, ok := errors.AsType[*verify.Mismatch](err); ok {
		suspect = cmp.Or(mismatch.Call, suspect)
		f.Kind, f.Call, f.Offset = result.WrongData, suspect, &mismatch.Offset
		if suspect != "" {
			f.Message = suspect + ": " + f.Message
		}
	}
	if death, ok := errors.AsType[*worker.Death](err); ok {
		f.Kind, f.Output = result.Crashed, death.Output
		if death.Hung > 0 {
			f.Kind = result.Hung
		}
		if death.Call != 0 {
			f.Call = api.Name(death.Call)
			f.Message = f.Call + ": " + f.Message
		}
	}
	return f
}
