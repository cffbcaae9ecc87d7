package trace

// event is one thing that a traced process did. inject/inject.h has the same
// layout, kinds and flags.
type event struct {
	Kind    kind   `json:"kind"`
	Flags   flags  `json:"flags,omitempty"`
	Status  uint32 `json:"status,omitempty"`
	Context uint64 `json:"context,omitempty"`
	Stream  uint64 `json:"stream,omitempty"`
	Object  uint64 `json:"object,omitempty"`
	Offset  uint64 `json:"offset,omitempty"`
	Bytes   uint64 `json:"bytes,omitempty"`
	Hash    uint64 `json:"hash,omitempty"`
	NS      int64  `json:"ns,omitempty"`
	// Text follows a named event in the ring.
	Text string `json:"text,omitempty"`
}

type kind uint16

const (
	named        kind = iota + 1 // Object stands for Text from here on
	refused                      // CUPTI cannot be used: Status is a refusal, and Object names the cause
	deviceUsed                   // Object names a GPU
	moduleLoaded                 // Object names a saved cubin

	contextEnded
	symbolFound   // Object stands for a variable of Bytes in Context, which Hash names
	symbolEnded   // Object's module or context is gone
	symbolExposed // the program took Object's address

	wrote   // Bytes at Offset in Object, in NS
	read    // likewise
	touched // Object was written by something other than a plain copy
	failed  // a copy returned Status; Object names the variable, or its shadow is at Offset in the file that Hash names

	launched // Object names the kernel, or is 0 for a graph
	timed    // the kernel that Object names ran for NS

	streamMade
	streamEnded
	downloading // Stream will write to pinned host memory
	streamDone  // the host has waited for Stream
	contextDone

	// A mark is a CUDA event, and Object is its handle.
	marked
	markAwaited
	markDone
	markEnded

	barrier // other work in the legacy stream, which orders the blocking streams around it

	// These come only where results are kept.
	resultDue    // piece number Object will be saved, and Hash names what it is
	resultSaved  // piece number Object is Bytes at Offset in the file that Hash names
	callFailed   // the call that Object names returned Status; with no name, a kernel has failed
	devicePrints // a module calls printf
	fileLoaded   // Object names an executable or a library
)

type flags uint16

const (
	async       flags = 1 << iota
	hashed            // Hash is a keyed digest of the bytes written
	byAddress         // a plain copy, and no symbol call
	captured          // it went into a graph, and has not run
	madeContext       // the call had to create the context
	byReset
	nonBlocking
	loadedModule // the call had to load the symbol's module
	region       // managed or pinned memory, as it was at its end
	staging      // likewise, but the program copies to or from it
)

func (e *event) has(f flags) bool { return e.Flags&f != 0 }

// The refusals that have an error of their own.
const (
	refusedNoCUPTI = iota + 1
	refusedProfiled
)
