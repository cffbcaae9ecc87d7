package probe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/backend"
	"gpubench/internal/ffi/clock"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/measure/fault"
	"gpubench/internal/measure/verify"
	"gpubench/internal/measure/worker"
	"gpubench/kernels"
)

const selfTestBytes = 4096

// trial asks a worker to select devices and test them.
type trial struct {
	Backend backend.Config
	Devices []int
}

// verdict is a trial's outcome so far. Its Devices are the selected ones.
type verdict struct {
	Inventory
	// LeftOut says why devices that the user did not name are not among Devices.
	LeftOut     []string
	ContextTime time.Duration
	SelfTest    *result.Failure
	// Code is the error that failed the self-test, or Success if no call did.
	Code cudaerr.Code
}

var testTask = worker.Task[trial, verdict]("self-test")

// unusable is why a device cannot be measured at all, and what to do.
type unusable struct{ cause, next string }

func (u unusable) Error() string { return u.cause + "; " + u.next }

// serveTest sends its verdict before each device's test as well as at the end,
// in case a test kills it.
func serveTest(t trial, link *worker.Link[verdict]) error {
	rt, inventory := open(t.Backend, link.Trace())
	v := verdict{Inventory: inventory}
	if v.Refusal != nil {
		return link.Send(v)
	}
	var err error
	v.Devices, err = inventory.selection(t.Devices)
	if err != nil {
		return err
	}
	var causes []string
	for i := 0; i < len(v.Devices) && v.SelfTest == nil; {
		if err := link.Send(v); err != nil {
			return err
		}
		contextTime, err := selfTest(rt, v.Devices[i])
		if u, ok := errors.AsType[unusable](err); ok {
			causes = append(causes, u.cause)
			if len(t.Devices) > 0 || len(v.Devices) == 1 {
				return unusable{strings.Join(causes, "; "), u.next}
			}
			v.Devices, v.LeftOut = slices.Delete(v.Devices, i, i+1), append(v.LeftOut, "left out: "+err.Error())
			continue
		}
		if err != nil {
			v.SelfTest, v.Code = fault.Describe(err, v.API, v.API.Name(cuda.CallMemcpyToSymbol)), cuda.CodeOf(err)
			v.SelfTest.Message = fmt.Sprintf("on device %d, %s", v.Devices[i].Ordinal, v.SelfTest.Message)
		}
		v.ContextTime = cmp.Or(v.ContextTime, contextTime)
		i++
	}
	return link.Send(v)
}

// selection returns the devices with these ordinals. For none it returns every
// GPU, or failing that every CPU, since one run does not mix the two.
func (v Inventory) selection(ordinals []int) ([]cuda.Device, error) {
	if len(ordinals) == 0 {
		gpus := slices.ContainsFunc(v.Devices, isGPU)
		return slices.DeleteFunc(slices.Clone(v.Devices), func(d cuda.Device) bool { return isGPU(d) != gpus }), nil
	}
	var devices []cuda.Device
	for _, ordinal := range ordinals {
		if ordinal >= len(v.Devices) {
			have := fmt.Sprintf("devices 0 to %d", len(v.Devices)-1)
			if len(v.Devices) == 1 {
				have = "only device 0"
			}
			return nil, fmt.Errorf("no device %d: the %s back end has %s", ordinal, v.API.Backend, have)
		}
		devices = append(devices, v.Devices[ordinal])
		if v.Devices[ordinal].CPU != devices[0].CPU {
			return nil, fmt.Errorf("devices %d and %d are a GPU and a CPU: measure them in separate runs, so that a CPU's times cannot be mistaken for a GPU's",
				ordinals[0], ordinal)
		}
	}
	return devices, nil
}

// selfTest writes a pattern to a symbol and reads it back through a kernel.
// Nothing less proves that an image was registered: a bad one still gets a
// handle, and its launches can succeed.
func selfTest(rt cuda.Runtime, d cuda.Device) (contextTime time.Duration, err error) {
	if backend.IsNVIDIA(rt.API().Backend) && !kernels.Symbols.Fits(d.Capability) {
		oldest := slices.Min(kernels.Symbols.Archs)
		return 0, unusable{fmt.Sprintf("device %d (%s) has an unsupported architecture: its compute capability is %d.%d, and the kernels need %d.%d or higher",
			d.Ordinal, d.Name, d.Capability/10, d.Capability%10, oldest/10, oldest%10), "choose a newer GPU with --devices"}
	}
	module, err := rt.Register(kernels.Symbols)
	if err != nil {
		return 0, err
	}
	table, err := module.Symbol(verify.ConstantTable)
	if err != nil {
		return 0, err
	}
	start := clock.Now()
	if err := rt.SetDevice(d.Ordinal); err != nil {
		return 0, contextError(rt.API(), d, err)
	}
	reader, err := verify.NewReader(rt)
	if err != nil {
		return 0, err
	}
	contextTime = clock.Now() - start
	pattern, err := rt.MallocHost(selfTestBytes, cuda.Pageable)
	if err != nil {
		return contextTime, err
	}
	verify.Fill(pattern.Bytes)
	if err := rt.MemcpyToSymbol(table, pattern.Ptr, selfTestBytes, 0, cuda.HostToDevice); err != nil {
		return contextTime, err
	}
	return contextTime, reader.Constant(0, pattern.Bytes)
}

// contextError returns err, which came of creating d's context, as unusable if
// other processes are the cause.
func contextError(api cuda.API, d cuda.Device, err error) error {
	var state string
	switch code := cuda.CodeOf(err); {
	case code == cudaerr.DevicesUnavailable || code == cudaerr.DeviceAlreadyInUse:
		state = "is busy, or its compute mode allows no new context"
	case code == cudaerr.MemoryAllocation && backend.IsNVIDIA(api.Backend):
		state = "is busy, with no memory left for a context"
	default:
		return err
	}
	return unusable{fmt.Sprintf("device %d (%s) %s (%v)", d.Ordinal, d.Name, state, err), cudaerr.DevicesUnavailable.Advice().Next}
}
