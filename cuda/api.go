package cuda

import "cmp"

// API describes what a back end can do and what its calls are really named.
// It is plain data, so a process that never loads the back end can plan with it.
type API struct {
	// Backend is "cuda", "driver", "opencl" or "emu".
	Backend string `json:"backend"`
	// Library is the path of the loaded library, if there is one.
	Library string `json:"library,omitempty"`
	// Names holds the function behind each call, where that is not the CUDA
	// runtime's. For a copy it is the one that copies from host to device.
	Names map[Call]string `json:"names,omitempty"`
	// Directed holds the function behind a copy in another direction, where it
	// differs from the one in Names.
	Directed map[Kind]map[Call]string `json:"directed,omitempty"`
	// Missing holds the calls that the back end lacks, each with the reason.
	Missing map[Call]string `json:"missing,omitempty"`
	// Lacks holds the features that the back end lacks, each with the reason.
	Lacks map[Feature]string `json:"lacks,omitempty"`
	// Terms holds the back end's own words, where they are not CUDA's.
	Terms map[Term]string `json:"terms,omitempty"`
	// Replays says that Runtime.Record works on this back end and platform.
	Replays bool `json:"replays,omitempty"`
}

// Feature is an ability of a back end that is not one call.
type Feature string

// The features that experiments and checks depend on.
const (
	// DeviceSymbols: __device__ variables exist, apart from allocated memory.
	DeviceSymbols Feature = "__device__ symbols"
	// SymbolCalls: the library itself resolves and bounds-checks a symbol in a
	// copy call. Without it, a copy to a symbol is a copy to a known address.
	SymbolCalls Feature = "symbol copy calls"
	// CurrentDevice: the library itself keeps a current device, so that
	// switching between existing contexts is a real call.
	CurrentDevice Feature = "a current device"
	// SeveralContexts: one device can hold more than one context; see Runtime.ContextCreate.
	SeveralContexts Feature = "several contexts on one device"
	// SlicedBuffers: many launches can each write their own part of one allocation.
	SlicedBuffers Feature = "kernels that write parts of one buffer"
	// CycleCounter: kernels can read the device's clock.
	CycleCounter Feature = "a cycle counter"
	// Warps: threads run in warps of 32.
	Warps Feature = "warps"
	// LoadingModes: modules load lazily or eagerly on request.
	LoadingModes Feature = "lazy and eager loading"
	// Cubins: device code ships compiled, so that no JIT need run.
	Cubins Feature = "precompiled device code"
	// JIT: the driver can compile device code, and caches the outcome.
	JIT Feature = "a JIT compiler"
)

// Term is a thing that back ends name differently. Its value is CUDA's word.
type Term string

// The terms used in labels and answers.
const (
	TermConstant     Term = "__constant__"
	TermAllocated    Term = "cudaMalloc memory"
	TermDriverInit   Term = "driver initialisation"
	TermLibraryLoad  Term = "library load"
	TermRegistration Term = "registration"
	TermFirstSymbol  Term = "first symbol access"
	TermJIT          Term = "PTX JIT"
	TermStream       Term = "stream"
)

// Name returns the function that c really calls, such as "cudaMemcpyToSymbol"
// or "cuMemcpyHtoD".
func (a API) Name(c Call) string {
	if name, ok := a.Names[c]; ok {
		return name
	}
	if c == CallCtxCreate {
		return "cu" + c.String()
	}
	return "cuda" + c.String()
}

// CopyName returns the function that the copy c calls in this direction.
func (a API) CopyName(c Call, kind Kind) string { return cmp.Or(a.Directed[kind][c], a.Name(c)) }

// Word returns the back end's word for t.
func (a API) Word(t Term) string { return cmp.Or(a.Terms[t], string(t)) }

// Require returns an *UnsupportedError for the first of calls that is missing.
func (a API) Require(calls ...Call) error {
	for _, c := range calls {
		if reason, ok := a.Missing[c]; ok {
			return &UnsupportedError{What: a.Name(c), Reason: reason}
		}
	}
	return nil
}

// Offers returns an *UnsupportedError for the first of features that is lacking.
func (a API) Offers(features ...Feature) error {
	for _, f := range features {
		if reason, ok := a.Lacks[f]; ok {
			return &UnsupportedError{What: string(f), Reason: reason}
		}
	}
	return nil
}
