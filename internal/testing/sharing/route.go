package sharing

// action is what an access does to a symbol.
type action int

const (
	upload action = iota
	memset
	store
	load
	download
)

// blocking says what is known to be complete when a call returns. The zero value is a call that never waits.
type blocking int

const (
	// mayBlockBefore calls may wait for earlier work, and return before their own data lands.
	mayBlockBefore blocking = iota + 1
	mayBlock
	blocks
)

// route is a way to read or write a symbol.
type route struct {
	name     string
	action   action
	blocking blocking
	// call is the route in a stream, and node the same in a graph that is built by hand.
	// A route with no node is never captured either. source.call fills in the $ words.
	call, node string
	// synchronous calls take no stream, and so use the legacy stream.
	synchronous bool
	// staged copies have a pinned source that gets its values only after the copy was queued.
	staged bool
}

var routes = []*route{
	{name: "ToSymbol from pageable", action: upload, synchronous: true, blocking: mayBlock,
		call: "cudaMemcpyToSymbol($symbol, r.pageable + at, $bytes, $offset)"},
	{name: "ToSymbol from pinned", action: upload, synchronous: true, blocking: blocks,
		call: "cudaMemcpyToSymbol($symbol, r.pinned + at, $bytes, $offset)"},
	{name: "ToSymbol from device", action: upload, synchronous: true, blocking: mayBlockBefore,
		call: "cudaMemcpyToSymbol($symbol, r.device + at, $bytes, $offset, cudaMemcpyDeviceToDevice)"},
	{name: "Memcpy to the address", action: upload, synchronous: true, blocking: mayBlock,
		call: "cudaMemcpy($address, r.pageable + at, $bytes, cudaMemcpyHostToDevice)"},
	{name: "ToSymbolAsync from pageable", action: upload, blocking: mayBlock,
		call: "cudaMemcpyToSymbolAsync($symbol, r.pageable + at, $bytes, $offset, cudaMemcpyHostToDevice, stream)"},
	{name: "ToSymbolAsync from pinned", action: upload,
		call: "cudaMemcpyToSymbolAsync($symbol, r.pinned + at, $bytes, $offset, cudaMemcpyHostToDevice, stream)",
		node: "cudaGraphAddMemcpyNodeToSymbol($node, $symbol, r.pinned + at, $bytes, $offset, cudaMemcpyHostToDevice)"},
	{name: "ToSymbolAsync from device", action: upload,
		call: "cudaMemcpyToSymbolAsync($symbol, r.device + at, $bytes, $offset, cudaMemcpyDeviceToDevice, stream)",
		node: "cudaGraphAddMemcpyNodeToSymbol($node, $symbol, r.device + at, $bytes, $offset, cudaMemcpyDeviceToDevice)"},
	{name: "MemcpyAsync to the address", action: upload,
		call: "cudaMemcpyAsync($address, r.pinned + at, $bytes, cudaMemcpyDefault, stream)",
		node: "cudaGraphAddMemcpyNode1D($node, $address, r.pinned + at, $bytes, cudaMemcpyHostToDevice)"},
	stagedUpload,
	{name: "Memset", action: memset, synchronous: true, blocking: mayBlockBefore,
		call: "cudaMemset($address, at % 256, $bytes)"},
	{name: "MemsetAsync", action: memset,
		call: "cudaMemsetAsync($address, at % 256, $bytes, stream)",
		node: "add_memset(r, $address, at % 256, $bytes)"},
	{name: "kernel that stores", action: store,
		call: "($kernel<<<1, 1, 0, stream>>>(nullptr, at), cudaGetLastError())",
		node: "add_kernel(r, $kernel, nullptr, at)"},
	{name: "kernel that loads", action: load,
		call: "($kernel<<<1, 1, 0, stream>>>(r.device_results + at, $argument), cudaGetLastError())",
		node: "add_kernel(r, $kernel, r.device_results + at, $argument)"},
	{name: "FromSymbol", action: download, synchronous: true, blocking: blocks,
		call: "cudaMemcpyFromSymbol(r.pageable_results + at, $symbol, $bytes, $offset)"},
	{name: "FromSymbolAsync to pageable", action: download, blocking: mayBlock,
		call: "cudaMemcpyFromSymbolAsync(r.pageable_results + at, $symbol, $bytes, $offset, cudaMemcpyDeviceToHost, stream)"},
	{name: "FromSymbolAsync to pinned", action: download,
		call: "cudaMemcpyFromSymbolAsync(r.pinned_results + at, $symbol, $bytes, $offset, cudaMemcpyDeviceToHost, stream)",
		node: "cudaGraphAddMemcpyNodeFromSymbol($node, r.pinned_results + at, $symbol, $bytes, $offset, cudaMemcpyDeviceToHost)"},
	{name: "MemcpyAsync from the address", action: download,
		call: "cudaMemcpyAsync(r.pinned_results + at, $address, $bytes, cudaMemcpyDeviceToHost, stream)",
		node: "cudaGraphAddMemcpyNode1D($node, r.pinned_results + at, $address, $bytes, cudaMemcpyDeviceToHost)"},
}

var stagedUpload = &route{name: "ToSymbolAsync from a late source", action: upload, staged: true,
	call: "cudaMemcpyToSymbolAsync($symbol, r.staged + $staging, $bytes, $offset, cudaMemcpyHostToDevice, stream)"}

// indexing is how a kernel that loads finds its words.
type indexing int

const (
	fixedWords indexing = iota
	slotArgument
	countArgument
)

// access is one read or write of a part of a symbol.
type access struct {
	part
	route *route
	// at is the first value of a write, whose words count up from it, or the first result of a read.
	at       int
	indexing indexing
	// graphOnly gives the access a kernel that is never launched outside a graph.
	graphOnly bool
}

func (a access) writes() bool { return a.route.action < load }

func (a access) conflicts(b access) bool { return a.overlaps(b.part) && (a.writes() || b.writes()) }

// value is what a write puts in its word i.
func (a access) value(i int) uint32 {
	if a.route.action == memset {
		return uint32(a.at%256) * 0x01010101
	}
	return uint32(a.at + i)
}

// staging is where a staged copy's source is. Two copies share a source only if they conflict, and so are ordered.
func (a access) staging() int { return a.symbol.index*maxWords + a.first }
