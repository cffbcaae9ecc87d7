package catalog

// Read. The main metric of a latency or divergence case is UnitCycles, or
// UnitLoadTime on a device with no cycle counter.
const (
	// SeriesLatency sweeps the working set, with an arm for each memory.
	SeriesLatency = "latency"
	// SeriesDivergence sweeps the distinct addresses in a warp.
	SeriesDivergence = "divergence"
	// SeriesLookup, which has the two panels below, and SeriesCoefficients fill
	// the whole device. Their main metric is UnitReadRate.
	SeriesLookup       = "lookup"
	SeriesCoefficients = "coefficients"
	// SeriesTable fills the device too, and sweeps the size of the table. It has a
	// panel for each way of indexing, and its metric is UnitReadRate.
	SeriesTable = "table"
	// SeriesCost fills the device too. It has an arm for each of CostCurves, and sweeps a thread's reads.
	SeriesCost = "cost"
	// SeriesCaches has an arm for each cache. Its metrics are UnitCycles for a hit,
	// UnitMissCycles, and those of the three sizes and the ways that the cache shows.
	SeriesCaches = "caches"
	// SeriesSharing has a panel for each memory whose cached lines are watched, named
	// as its arm is, and an arm for each memory that is read meanwhile.
	SeriesSharing = "sharing"
	// SeriesClock has the one arm ArmClock, with UnitClockCost and UnitClockRate.
	SeriesClock = "clock"

	PanelUniform   = "uniform indices"
	PanelScattered = "scattered indices"

	// The ways of indexing, as in the names of cases and as panels.
	IndexingFixed     = "fixed"
	IndexingUniform   = "uniform"
	IndexingPerThread = "per-thread"
	PanelFixed        = "fixed offsets, unrolled"
	PanelLoop         = "a loop, all threads at one address"
	PanelPerThread    = "an index for each thread"

	CacheUniform   = "uniform"
	CacheConstant  = "constant-l1"
	CacheConstant2 = "constant-l1.5"
	CacheL1        = "l1"
	CacheReadOnly  = "read-only"
	CacheTexture   = "texture"
	// CacheL2 is the near half of an L2 that has a CacheFarL2.
	CacheL2    = "l2"
	CacheFarL2 = "l2-far"

	ArmConstant = "constant"
	ArmUniform  = "uniform"
	ArmGlobal   = "global"
	ArmLDG      = "ldg"
	ArmIndirect = "indirect"
	ArmShared   = "shared"
	ArmParam    = "param"
	ArmTexture  = "texture"
	// ArmUniformWords reads each word of a line, where ArmUniform enters a new line with each load.
	ArmUniformWords    = "uniform-words"
	ArmConstantPointer = "constant-pointer"
	ArmClock           = "clock"

	UnitCycles     = "cycles/load"
	UnitLoadTime   = "ns/load"
	UnitColdCycles = "cold-cycles/load"
	UnitMissCycles = "cycles/miss"
	UnitCacheSize  = "cache-bytes"
	UnitLineSize   = "line-bytes"
	UnitFetchSize  = "fetch-bytes"
	UnitWays       = "ways"
	UnitPushedOut  = "percent-evicted"
	// UnitReadRate counts each thread's reads, in thousand millions a second.
	UnitReadRate = "Greads/s"
	// UnitOperationRate is the same for arithmetic.
	UnitOperationRate = "Gops/s"
	// UnitWarpCycles is one multiprocessor's cycles for each read by a warp.
	UnitWarpCycles = "cycles/warp-read"
	UnitClockCost  = "cycles/round"
	UnitClockRate  = "MHz"
)
