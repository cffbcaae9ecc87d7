package trace

// event is one thing that a traced process did. inject/inject.h has the same
// layout, kinds and flags.
type event struct {
	Kind   kind   `json:"kind"`
	Flags  flags  `json:"flags,omitempty"`
	Status uint32 `json:"status,omitempty"`
	Thread uint64 `json:"thread,omitempty"`
	// Site names the call and its callers.
	Site    uint64 `json:"site,omitempty"`
	Context uint64 `json:"context,omitempty"`
	Stream  uint64 `json:"stream,omitempty"`
	// With a Graph, the event is the work of its Node, and happens at each launch.
	Graph  uint64 `json:"graph,omitempty"`
	Node   uint64 `json:"node,omitempty"`
	Module uint64 `json:"module,omitempty"`
	Object uint64 `json:"object,omitempty"`
	Offset uint64 `json:"offset,omitempty"`
	Bytes  uint64 `json:"bytes,omitempty"`
	Hash   uint64 `json:"hash,omitempty"`
	// Start is on CUPTI's clock, or for a context's beginning and the exit on the system's.
	Start int64 `json:"start,omitempty"`
	NS    int64 `json:"ns,omitempty"`
	// Text follows a named event in the ring.
	Text string `json:"text,omitempty"`
}

type kind uint16

const (
	named      kind = iota + 1 // Object stands for Text from here on
	refused                    // CUPTI cannot be used: Status is a refusal, and Object names the cause
	deviceUsed                 // Object names a GPU, of the capability Status, that holds Bytes threads
	unfollowed                 // Object names something that may write to symbols or order work unseen
	callFailed                 // the call that Object names returned Status; with no name, a kernel has failed
	threadEnded
	exited // every changed shadow has been reported

	contextMade   // on the device Status
	contextShared // Context is a green one, which shares the primary context of the device Status
	contextEnded
	moduleLoaded   // Object names a saved cubin, and Status numbers the load
	moduleUnloaded // the load that Status numbers

	symbolFound   // Object stands for a variable of Bytes in Module, which Hash names
	symbolEnded   // Object's module or context is gone
	symbolExposed // the program took Object's address
	shadowChanged // the host's variable at Offset in the file that Object names is no longer zero

	wrote // Bytes at Offset in Object, in NS; Hash identifies the value if it can, and Status numbers a comparison
	read  // likewise
	// A copy of Bytes at Offset returned Status. Object names the variable if that is known. Hash names
	// the address that the call was given, and Module the one that lies there.
	copyFailed
	compared // the upload with the comparison Status changed its bytes if Object is 1

	launched // Object names a kernel of Module
	timed    // the kernel that Object names ran for NS, with Bytes threads in blocks Offset wide

	streamMade
	streamEnded
	streamDone  // the host has waited for Stream
	contextDone // and for Context, or with none for all
	barrier     // other work in the legacy stream, which orders the blocking streams around it

	// A mark is a CUDA event, and Object is its handle.
	marked
	contextMarked // it follows all the work of Context, or with none of all contexts
	markAwaited
	markDone
	markEnded

	nodeMade      // Site captured or added Node
	graphMade     // Graph's nodes and edges follow
	nodeFound     // the work of Node follows
	edgeFound     // Node comes after the node Object
	nodeReplaced  // the new work of Node follows
	nodeSwitched  // Node is enabled if Object is 1
	graphLaunched // Object is the graph
	graphEnded    // likewise

	// These come only where results are kept.
	resultDue    // piece number Object will be saved, and Hash names what it is
	resultSaved  // piece number Object is Bytes at Offset in the file that Hash names
	devicePrints // a module calls printf
	fileLoaded   // Object names an executable or a library
	uploadSaved  // a write to the start of Object is Bytes at Offset in the file that Hash names
)

type flags uint16

const (
	waits        flags = 1 << iota // the call returned only when earlier work in its stream had ended
	lands                          // and when its own had
	fills                          // a memset, and no copy
	strided                        // it leaves gaps among its bytes
	byAddress                      // a plain copy, and no symbol call
	madeContext                    // the call had to create the context
	loadedModule                   // the call had to load the symbol's module
	byReset
	nonBlocking
	assumed  // it is not known to be a wait, and Object names the call
	snapshot // the bytes were taken from the host during the call, and Hash is a keyed digest of them
	region   // managed or pinned memory, as it was at its end
	staging  // likewise, but the program copies to or from it
)

func (e *event) has(f flags) bool { return e.Flags&f != 0 }

// The refusals that have an error of their own.
const (
	refusedNoCUPTI = iota + 1
	refusedProfiled
)
